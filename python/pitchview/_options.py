"""The keywords of a call, and their way from what users write to what the extension reads."""

from __future__ import annotations

import numbers
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypedDict

from . import _core
from ._errors import Error
from ._jobs import run_now
from ._libraries import Shape, as_view
from ._results import allocate, as_shape

if TYPE_CHECKING:
    from ._view import View

Array = Any  #: Anything with DLPack or the buffer protocol, a `View`, or a list of numbers.
Block = int | Sequence[int]

PARAMS = ("scale", "zero_point", "offset", "global_scale")
_LISTS = ("src_index", "dst_index", "table")
_NUMBERS = frozenset((float, int, type(None)))


class Blocks(NamedTuple):
    """A parameter with block sizes of its own, in place of the call's `block`."""

    array: Array
    block: Block


class Options(TypedDict, total=False):
    """The keywords of every operation. They are the members and flags of C's `pv_options`.

    scale, zero_point, offset, global_scale
        A number, or an array that broadcasts against the values as in NumPy, or `Blocks`.
    block
        How many elements share an entry of those arrays: a size for each axis, counted from the
        last, of which -1 is the whole axis. 32 means (1, ..., 1, 32).
    levels
        The value of each code of an integer type of at most 8 bits.
    table
        The same as an array of any type, for a source of at most 16 bits.
    low_bits
        An array with the low bits of each code of the packed side.
    rounding, seed, first_index
        "even", "away", "zero", "down", "up" or "stochastic"; the key of the last; and the index
        of the first component in the whole, for work in chunks.
    clipped
        A u64 array of one element, to which the count of clipped components is added.
    src_index, dst_index, index_axis
        Along that axis, step k reads src_index[k] and writes dst_index[k]. A negative index
        skips its step, and does not count from the end.
    pad_value, pad
        Either lets the output be longer than the input, and sets the rest: to the value, or 0.
    missing
        The integer that stands for NaN.
    conjugate, align_msb, symmetric, scale_is_gain, no_saturate, math_f64
        The flags PV_CONJUGATE and so on.
    specialize
        Whether to compile a GPU kernel for this shape. By default large jobs do.
    threads
        CPU threads. By default the size decides.
    """

    scale: float | Array | Blocks
    zero_point: float | Array | Blocks
    offset: float | Array | Blocks
    global_scale: float | Array
    block: Block | None
    levels: Sequence[float] | Array
    table: Array
    low_bits: Array
    rounding: Literal["even", "away", "zero", "down", "up", "stochastic"]
    seed: int
    first_index: int
    clipped: Array
    src_index: Array
    dst_index: Array
    index_axis: int
    pad_value: float | None
    pad: bool
    missing: int | None
    conjugate: bool
    align_msb: bool
    symmetric: bool
    scale_is_gain: bool
    no_saturate: bool
    math_f64: bool
    specialize: bool | None
    threads: int


def as_axis(axis: int, rank: int) -> int:
    """An axis that may count from the last."""
    if not -rank <= axis < rank:
        raise Error(f"axis {axis} is out of range for an array with {rank} axes", "PV_ERR_RANGE")
    return axis % rank


def block_sizes(block: Block, shape: Shape) -> Shape:
    sizes = as_shape(block)
    if len(sizes) > len(shape) or any(size < 1 and size != -1 for size in sizes):
        raise Error(
            f"block is {block}; it must be at most {len(shape)} sizes, each positive or -1",
            "PV_ERR_SHAPE",
        )
    sizes = (1,) * (len(shape) - len(sizes)) + sizes
    return tuple(max(n, 1) if size == -1 else size for size, n in zip(sizes, shape, strict=True))


def with_rank(view: View, rank: int) -> View:
    """Gives a parameter leading axes of extent 1, or takes all its axes if they are such."""
    if view.ndim == 0 or view.ndim == rank or (view.ndim > rank and view.size != 1):
        return view
    return view._reshape(((1,) * rank + view.shape)[-rank:] if rank else ())


def _on_device_of(view: View, beside: View) -> View:
    if view.device is not None or beside.device is None:
        return view
    copied, _ = allocate(view.shape, view.dtype, beside)
    run_now(_core.COPY, copied, view)
    return copied._with_readonly(True)


def _is_number(given: Any) -> bool:
    return type(given) in _NUMBERS or isinstance(given, numbers.Real)


def prepare(options: Any, dst: View | None, src: View, values: View, writes: bool = False) -> Any:
    """Puts views in place of the arrays among `options`, which is changed and returned.

    Parameters follow the axes of `values`. Unless the call `writes` them, those in host memory are
    copied to the GPU on which it runs, as are its indices and table.
    """
    beside = dst if dst is not None and dst.device is not None else src
    common_block = options.pop("block", None)
    for key, given in options.items():
        if key in PARAMS and not _is_number(given):
            array, block = given if isinstance(given, Blocks) else (given, common_block)
            view = with_rank(as_view(array), 0 if key == "global_scale" else values.ndim)
            sizes = () if block is None or view.ndim == 0 else block_sizes(block, values.shape)
            options[key] = (view if writes else _on_device_of(view, beside), sizes)
        elif given is None or key in PARAMS:
            continue
        elif key in _LISTS:
            options[key] = _on_device_of(as_view(given), beside)
        elif key == "low_bits":
            options[key] = as_view(given)
        elif key == "clipped":
            options[key] = with_rank(as_view(given), 0)
        elif key == "index_axis" and given != 0:
            options[key] = as_axis(given, values.ndim)
        elif key == "levels" and hasattr(given, "tolist"):
            options[key] = given.tolist()
    return options
