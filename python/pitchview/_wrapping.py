"""Views over memory that the caller has, and new arrays."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from . import _dtypes
from ._conversions import ShapeLike
from ._errors import Error
from ._libraries import Shape, as_view
from ._options import Array
from ._results import allocate, as_shape, dense_steps

if TYPE_CHECKING:
    from ._view import View


def _steps(shape: Shape, bits: int, outer_steps: Shape) -> list[int]:
    """The steps that are given for the first axes, and dense ones for the rest."""
    if len(outer_steps) > len(shape):
        raise Error(f"there are {len(outer_steps)} pitches for {len(shape)} axes", "PV_ERR_SHAPE")
    return [*outer_steps, *dense_steps(shape[len(outer_steps) :], bits)]


def _reach_bits(shape: Shape, steps: list[int], bits: int) -> int:
    """The bits from the start of the first element to the end of the highest."""
    return bits + sum(max((n - 1) * step, 0) for n, step in zip(shape, steps, strict=True))


def _first_extent(shape: Shape, steps: list[int], bits: int, room_bits: int) -> int:
    """How many indices of the first axis fit. Data that ends inside one is refused."""
    step, each = steps[0], _reach_bits(shape[1:], steps[1:], bits)
    if step <= 0 or 0 in shape:
        raise Error("an extent of -1 needs a positive step and no empty axis", "PV_ERR_SHAPE")
    count = max((room_bits - each) // step + 1, 0)
    if step >= each and room_bits - count * step >= 8:
        raise Error(
            f"the data ends {(room_bits - count * step) // 8} bytes into index {count} of the "
            f"first axis; to leave those out, give its extent as {count} and not as -1",
            "PV_ERR_SHAPE",
        )
    return count


def view(
    data: Array,
    /,
    dtype: Any = None,
    shape: ShapeLike = None,
    *,
    pitch: ShapeLike = None,
    start: int = 0,
    step_bits: ShapeLike = None,
    start_bits: int = 0,
) -> View:
    """Describe the memory of `data`, without copying it.

    Alone, `data` keeps its type and shape. With only `dtype`, each row's bits are read as that
    type. With any of the others, `data` is taken as plain bytes:

    shape
        The extents. The first may be -1, for as many as there are.
    pitch, step_bits
        The bytes, or the bits, between neighbours on the first axes. The others are dense.
    start, start_bits
        Where the first element is: so many bytes and bits into `data`.
    """
    whole = as_view(data)
    kind = whole.dtype if dtype is None else _dtypes.dtype(dtype)
    if shape is None and pitch is None and step_bits is None and not start and not start_bits:
        return whole if kind is whole.dtype else whole._reinterpret(kind.code)
    if pitch is not None and step_bits is not None:
        raise Error("pitch and step_bits say the same thing; give one of them")
    extents = as_shape(-1 if shape is None else shape)
    outer = () if step_bits is None else as_shape(step_bits)
    outer = outer if pitch is None else tuple(8 * each for each in as_shape(pitch))
    steps = _steps(extents, kind.bits, outer)
    first_bit = 8 * operator.index(start) + operator.index(start_bits)
    if -1 in extents[1:]:
        raise Error(f"shape is {extents}; only its first extent may be -1", "PV_ERR_SHAPE")
    if extents[:1] == (-1,):
        room_bits = whole.size * whole.dtype.bits - first_bit
        if room_bits < 0:
            raise Error(f"the start is {-room_bits} bits past the data's end", "PV_ERR_RANGE")
        extents = (_first_extent(extents, steps, kind.bits, room_bits), *extents[1:])
    return whole._lay_out(kind.code, extents, steps, first_bit)


def empty(
    shape: int | Iterable[int], /, dtype: Any, *, like: Array = None, device: int | None = None
) -> Any:
    """Make an array of any type, with unspecified contents, as a call makes its result.

    It is of the same kind as `like`, and on its device. Otherwise it is NumPy's, or with `device`
    a `View` of the library's own memory on that GPU.
    """
    if like is not None and device is not None:
        raise Error("like already says which device; give one of the two")
    return allocate(as_shape(shape), dtype, None if like is None else as_view(like), device)[1]
