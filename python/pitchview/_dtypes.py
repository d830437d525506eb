"""Element types, and what the array libraries call them."""

from __future__ import annotations

import functools
import importlib
from typing import Any

from . import _core
from ._errors import Error

# Types of the array libraries whose names the C library does not read.
_ALIASES = {"bool": "u8", "complex32": "cf16", "bcomplex32": "cbf16"}


class DType(str):
    """An element type. It is its own name, such as "u12be", with these attributes."""

    code: int  #: The `pv_dtype`.
    bits: int  #: The width of a whole element: 8 for "ci4".
    is_integer: bool
    is_complex: bool
    is_big_endian: bool


@functools.cache
def dtype_of_code(code: int) -> DType:
    facts = _core.describe_dtype(code)
    found = DType(facts[0])
    found.code = code
    found.bits, found.is_integer, found.is_complex, found.is_big_endian = facts[1:]
    return found


def _name_of(given: Any) -> str:
    if isinstance(given, type):
        given = importlib.import_module("numpy").dtype(given)
    name = str(getattr(given, "name", given)).removeprefix("torch.")
    if name == "int1":
        raise Error("int1 holds 0 and -1, and i1 holds -1 and +1; use uint1", "PV_ERR_TYPE")
    return _ALIASES.get(name, name) + ("be" if getattr(given, "byteorder", "") == ">" else "")


@functools.cache
def dtype(given: Any, /) -> DType:
    """The type of a name such as "u12be", "bf16" or "float32", or of an array library's dtype."""
    return dtype_of_code(_core.parse_dtype(given if isinstance(given, str) else _name_of(given)))


def dtype_or_none(given: Any) -> DType | None:
    try:
        return dtype(given)
    except Error:
        return None


def like(kind: DType, component: str) -> DType:
    """The type of that component which is complex if `kind` is."""
    return dtype("c" + component if kind.is_complex else component)


def component_bits(kind: DType) -> int:
    return kind.bits // 2 if kind.is_complex else kind.bits


@functools.cache
def holder(kind: DType) -> DType:
    """The narrowest type of NumPy's that has every value of `kind`, but for "ci64" and "cu64"."""
    bits = component_bits(kind)
    if kind.is_complex:
        return dtype("cf32" if bits <= (24 if kind.is_integer else 32) else "cf64")
    if kind.is_integer:
        return whole_bytes(kind)
    return dtype(f"f{bits}" if kind.startswith("f") else "f32")


def whole_bytes(kind: DType) -> DType:
    """The integer type of 8, 16, 32 or 64 bits and the same sign that is next to `kind`."""
    bits = max(8, 1 << (component_bits(kind) - 1).bit_length())
    return like(kind, f"{'u' if 'u' in kind[:2] else 'i'}{bits}")
