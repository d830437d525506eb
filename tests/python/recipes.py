"""Calls the functions of docs/recipes.md, which the build compiles into a library of their own.

It is found beside libpitchview, as the build leaves it, or else through PV_RECIPES.
"""

import ctypes as c
import os
from pathlib import Path

from harness import SPACE, Array, Memory, lib, pv

DECODE, ENCODE = range(2)


class _Blob(c.Structure):
    _fields_ = (("data", c.c_void_p), ("size_bytes", c.c_int64), ("space", c.c_int32))


_beside = Path(os.environ["PITCHVIEW_LIBRARY"]).resolve().with_name("pitchview_recipes.so")
_library = c.CDLL(os.environ.get("PV_RECIPES") or str(_beside))


def _argument(given):
    if isinstance(given, Memory):
        return _Blob(given.address, given.size, SPACE)
    if isinstance(given, Array):
        return c.byref(given.view)
    if isinstance(given, float):
        return c.c_double(given)
    # Integers of both widths are passed in the same register or slot.
    return c.c_int64(given) if isinstance(given, int) else given


def call(name, way, *arguments):
    """An Array is passed as a view, and a Memory as a blob."""
    status = getattr(_library, name)(way, *map(_argument, arguments))
    if status != 0:
        raise pv.Error(status, lib.pv_last_error().decode())


def decode(name, type_name, shape, *arguments):
    values = Array(type_name, shape)
    call(name, DECODE, values, *arguments)
    return values


def encode(name, values, *arguments):
    call(name, ENCODE, values, *arguments)
