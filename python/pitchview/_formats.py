"""Named formats, and records of bit fields."""

from __future__ import annotations

import functools
import itertools
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

from . import _core
from ._conversions import new_output, output
from ._dtypes import DType, dtype, dtype_of_code
from ._errors import Error
from ._jobs import Job, operation
from ._libraries import as_view
from ._options import Array, Options, prepare

if TYPE_CHECKING:
    from ._view import View


class Format(NamedTuple):
    """What `format_info` reports; see `pv_format_info`."""

    name: str
    summary: str
    group_bytes: int
    group_values: int
    dtype: DType  #: The narrowest C type that holds every value.
    value_dtype: DType | None  #: The type that every value has, if there is one.
    encodes: bool
    is_plain: bool
    is_scaled: bool
    has_gaps: bool


@functools.lru_cache(256)
def format_info(format: str, /) -> Format:
    """Describe a named format, or a record such as "record:2:u11-15,u5-10,u0-4"."""
    name, summary, group_bytes, group_values, wide, own, *flags = _core.describe_format(format)
    own = dtype_of_code(own) if own else None
    return Format(name, summary, group_bytes, group_values, dtype_of_code(wide), own, *flags)


def formats() -> list[Format]:
    """List the named formats."""
    names = itertools.takewhile(bool, map(_core.format_name, itertools.count()))
    return [format_info(name) for name in names]


def _row_length(rows: View) -> int:
    if rows.ndim == 0:
        raise Error("a format's rows lie along the last axis, and this has none", "PV_ERR_SHAPE")
    return rows.shape[-1]


def _count_in(raw: View, info: Format) -> int:
    groups, rest = divmod(_row_length(raw), info.group_bytes)
    if rest and raw.dtype == "u8":
        raise Error(
            f"rows of {raw.shape[-1]} bytes are not whole groups of {info.group_bytes}, as "
            f"{info.name} has; if they are padded, give the values of a row as `count`",
            "PV_ERR_SHAPE",
        )
    return groups * info.group_values


@operation
def decode(
    raw: Array,
    /,
    format: str,
    to: Any = None,
    *,
    out: Array = None,
    count: int | None = None,
    **options: Unpack[Options],
) -> Job:
    """Decode u8 bytes, with a row along the last axis, into values: by default the format's type.

    `count` is the values in a row, where its bytes hold more. A complex element takes two. The
    options act as in `promote`.
    """
    src = as_view(raw)
    if out is None:
        info = format_info(format)
        to = info.dtype if to is None else to
        count = _count_in(src, info) if count is None else count
        length, rest = divmod(count, 2 if dtype(to).is_complex else 1)
        if rest:
            raise Error(f"a row of {count} values is not whole complex elements", "PV_ERR_SHAPE")
        dst, out = new_output((*src.shape[:-1], length), to, src, options)
    else:
        dst = output(out, to)
        if count is not None and count != _row_length(dst) * (1 + dst.dtype.is_complex):
            raise Error(f"count is {count}, but out has the shape {dst.shape}", "PV_ERR_SHAPE")
    made = Job(_core.DECODE, dst, src, prepare(options, dst, src, dst), format)
    made.result = out
    return made


@operation
def encode(values: Array, /, format: str, *, out: Array = None, **options: Unpack[Options]) -> Job:
    """Encode values, with a row along the last axis, into u8 bytes. Options act as in `quantize`.

    Bits that hold no value are zero in a new array, and are left alone in `out`.
    """
    src = as_view(values)
    if out is None:
        info = format_info(format)
        count = _row_length(src) * (1 + src.dtype.is_complex)
        shape = (*src.shape[:-1], _core.row_bytes(format, count))
        has_gaps = info.has_gaps or count % info.group_values != 0
        dst, out = new_output(shape, "u8", src, options, has_gaps)
    else:
        dst = as_view(out)
    made = Job(_core.ENCODE, dst, src, prepare(options, dst, src, src), format)
    made.result = out
    return made
