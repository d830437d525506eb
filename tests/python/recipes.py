"""Calls the functions of docs/recipes.md, which the build compiles into a library of their own.

PV_RECIPES holds its path.
"""

import ctypes as c
import os

import pitchview as pv

from harness import DEVICE, Array, Memory

PV_HOST, PV_DEVICE = 0, 2
DECODE, ENCODE = range(2)


class _Blob(c.Structure):
    _fields_ = (("data", c.c_void_p), ("size_bytes", c.c_int64), ("space", c.c_int32))


_library = c.CDLL(os.environ["PV_RECIPES"])
_library.pv_last_error.restype = c.c_char_p


def _argument(given):
    if isinstance(given, Memory):
        return _Blob(given.view.address, given.size, PV_HOST if DEVICE is None else PV_DEVICE)
    if isinstance(given, Array):
        return c.c_void_p(given.view.struct_address)
    if isinstance(given, pv.DType):
        return given.code
    if isinstance(given, float):
        return c.c_double(given)
    # Integers of both widths are passed in the same register or slot.
    return c.c_int64(given) if isinstance(given, int) else given


def call(name, way, *arguments):
    """An Array is passed as a view, and a Memory as a blob."""
    status = getattr(_library, name)(way, *map(_argument, arguments))
    if status != 0:
        raise pv.Error(_library.pv_last_error().decode())


def decode(name, type_name, shape, *arguments):
    values = Array(type_name, shape)
    call(name, DECODE, values, *arguments)
    return values


def encode(name, values, *arguments):
    call(name, ENCODE, values, *arguments)
