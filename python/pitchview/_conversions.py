"""The five conversions, copy and fill."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeVar, Unpack

from . import _core
from ._dtypes import component_bits, dtype, like, whole_bytes
from ._errors import Error
from ._jobs import JOB_MAKERS, Job, run_now
from ._libraries import Shape, as_view, view_of_numbers
from ._options import Array, Options, as_axis, prepare
from ._results import allocate, as_shape

if TYPE_CHECKING:
    from ._view import View

ShapeLike = int | Iterable[int] | None
Function = TypeVar("Function", bound=Callable[..., Any])


def output(out: Array, to: Any, shape: ShapeLike = None) -> View:
    """The view of `out`, which must agree with what else the caller has said of the result."""
    dst = as_view(out)
    if to is not None and dtype(to).code != dst._code:
        raise Error(f"the type asked for is {dtype(to)}, but out is {dst.dtype}", "PV_ERR_TYPE")
    if shape is not None and as_shape(shape) != dst.shape:
        raise Error(f"shape is {shape}, but out has {dst.shape}", "PV_ERR_SHAPE")
    return dst


def new_output(
    shape: Shape, to: Any, src: View, options: Any, has_gaps: bool = False
) -> tuple[View, Any]:
    """A result for a source of that shape, with zeros wherever the call may not write."""
    if to is None:
        raise TypeError("the result needs a type: give `to`, or an array as `out`")
    if options.get("dst_index") is not None:
        raise Error("dst_index needs `out`, the array that it writes into")
    if options.get("src_index") is not None:
        options["src_index"] = index = as_view(options["src_index"])
        axis = as_axis(options.get("index_axis") or 0, len(shape))
        shape, has_gaps = (*shape[:axis], index.size, *shape[axis + 1 :]), True
    return allocate(shape, to, src, has_gaps=has_gaps)


def _default_type(op: int, src: View) -> Any:
    if op == _core.UNPACK:
        return whole_bytes(src.dtype) if src.dtype.is_integer else src.dtype
    if op == _core.PROMOTE:
        return like(src.dtype, "f64" if component_bits(src.dtype) == 64 else "f32")
    return src.dtype if op == _core.COPY else None


def _job(op: int, x: Array, to: Any, out: Array, shape: ShapeLike, options: Any) -> Job:
    src = as_view(x)
    if out is None:
        to = _default_type(op, src) if to is None else to
        dst, out = new_output(src.shape if shape is None else as_shape(shape), to, src, options)
    else:
        dst = as_view(out) if to is None and shape is None else output(out, to, shape)
    made = Job(
        op, dst, src, options if _core.are_plain(options) else prepare(options, dst, src, src)
    )
    made.result = out
    return made


def _conversion(op: int) -> Callable[[Function], Function]:
    """`operation` for a function that runs its own job, which spares small calls a wrapper."""

    def make(
        x: Array, /, to: Any = None, *, out: Array = None, shape: ShapeLike = None, **options: Any
    ) -> Job:
        return _job(op, x, to, out, shape, options)

    def register(function: Function) -> Function:
        JOB_MAKERS[function] = make
        return function

    return register


@_conversion(_core.CONVERT)
def convert(
    x: Array,
    /,
    to: Any = None,
    *,
    out: Array = None,
    shape: ShapeLike = None,
    **options: Unpack[Options],
) -> Any:
    """Round each element's exact value once to the type `to`. Integers saturate.

    `to` is a name such as "u12be", or an array library's dtype. With `out`, the result is written
    there and returned, and may be on another device. `shape` is that of a padded result.
    """
    return _job(_core.CONVERT, x, to, out, shape, options).run()


@_conversion(_core.UNPACK)
def unpack(
    x: Array,
    /,
    to: Any = None,
    *,
    out: Array = None,
    shape: ShapeLike = None,
    **options: Unpack[Options],
) -> Any:
    """`convert` from integers to wider ones: by default the next of 8, 16, 32 and 64 bits."""
    return _job(_core.UNPACK, x, to, out, shape, options).run()


@_conversion(_core.PACK)
def pack(
    x: Array,
    /,
    to: Any = None,
    *,
    out: Array = None,
    shape: ShapeLike = None,
    **options: Unpack[Options],
) -> Any:
    """`convert` from integers to narrower ones. A new array's rows each start on a byte."""
    return _job(_core.PACK, x, to, out, shape, options).run()


@_conversion(_core.PROMOTE)
def promote(
    x: Array,
    /,
    to: Any = None,
    *,
    out: Array = None,
    shape: ShapeLike = None,
    **options: Unpack[Options],
) -> Any:
    """Compute `(x - zero_point) * scale + offset`, then `convert`: by default to f32.

    From 64 bits the default is f64, and a complex input gives a complex result. With `levels`, x
    is `levels[code]`.
    """
    return _job(_core.PROMOTE, x, to, out, shape, options).run()


@_conversion(_core.QUANTIZE)
def quantize(
    x: Array,
    /,
    to: Any = None,
    *,
    out: Array = None,
    shape: ShapeLike = None,
    **options: Unpack[Options],
) -> Any:
    """Undo `promote`: compute `clamp(round((x - offset) / scale) + zero_point)`."""
    return _job(_core.QUANTIZE, x, to, out, shape, options).run()


@_conversion(_core.COPY)
def copy(
    x: Array, /, *, out: Array = None, shape: ShapeLike = None, **options: Unpack[Options]
) -> Any:
    """Copy each element's bits, between any layouts and devices. It takes padding and indices."""
    return _job(_core.COPY, x, None, out, shape, options).run()


def fill(out: Array, value: Any, /) -> Any:
    """Set each element of `out` to a number, converted as by `convert`, and return `out`."""
    dst = as_view(out)
    is_huge = hasattr(value, "__index__") and abs(int(value)) > 2**53
    if not is_huge and isinstance(value, numbers.Real):
        run_now(_core.FILL, dst, dst, pad_value=value)
    else:  # A double cannot hold it.
        number = complex(value) if dst.dtype.is_complex else value
        run_now(_core.CONVERT, dst, view_of_numbers([number])._reshape(())._broadcast(dst.shape))
    return out
