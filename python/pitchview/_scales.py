"""Scales and zero points computed from the data."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Unpack

from . import _core
from ._conversions import ShapeLike, new_output, output
from ._dtypes import dtype
from ._jobs import Job, operation
from ._libraries import as_view
from ._options import PARAMS, Array, Blocks, Options, block_sizes, prepare
from ._results import allocate, as_shape

if TYPE_CHECKING:
    from ._view import View

Method = Literal["absmax", "minmax", "mx", "pow2", "range"]


class Scales(NamedTuple):
    """The parameters of a quantization. `promote(codes, **scales._asdict())` undoes it."""

    scale: Any
    zero_point: Any
    offset: Any
    global_scale: Any
    block: Any


class Quantized(NamedTuple):
    """What `quantize_auto` returns."""

    codes: Any
    scales: Scales


def _names_a_type(given: Any) -> bool:
    return isinstance(given, str | type) or "dtype" in type(given).__name__.lower()


def _is_indexed(options: Any) -> bool:
    return options.get("src_index") is not None or options.get("dst_index") is not None


def _add_outputs(options: Any, method: str, target: Any, packed: View, beside: View) -> Scales:
    """Makes an array for each parameter that is given as a type, or that the method needs."""
    method = method.lower() if isinstance(method, str) else method
    defaults = {"scale": "e8m0" if method == "mx" else "f32"}
    if method == "minmax":
        defaults["zero_point"] = "f32" if options.get("low_bits") is not None else target
    elif method == "range":
        defaults["offset"] = "f32"
    block, given = options.get("block"), {}
    for key in PARAMS:
        param = defaults.get(key) if options.get(key) is None else options[key]
        param, own_block = param if isinstance(param, Blocks) else (param, block)
        if _names_a_type(param):
            shape: tuple[int, ...] = ()
            if own_block is not None and key != "global_scale":
                sizes = zip(packed.shape, block_sizes(own_block, packed.shape), strict=True)
                shape = tuple(-(-extent // size) for extent, size in sizes)
            component = dtype(param).removeprefix("c")
            view, param = allocate(shape, component, beside, has_gaps=_is_indexed(options))
            options[key] = Blocks(view, own_block)
        given[key] = param if own_block is block else Blocks(param, own_block)
    return Scales(**given, block=block)


@operation
def quantize_auto(
    x: Array,
    /,
    to: Any = None,
    *,
    method: Method = "absmax",
    out: Array = None,
    shape: ShapeLike = None,
    **options: Unpack[Options],
) -> Job:
    """Compute scales from the data and `quantize` with them. Returns `Quantized`.

    `block` says which elements share a scale: by default all, with 32 each 32 of a row, and with
    -1 each row. `scale`, `zero_point`, `offset` and `global_scale` are each an array to write, or
    the type of a new one. Those that the method needs default to f32, but for the e8m0 scales of
    "mx" and the zero points of "minmax", which have the type of the codes.
    """
    src = as_view(x)
    if out is None:
        dst, out = new_output(src.shape if shape is None else as_shape(shape), to, src, options)
    else:
        dst = output(out, to, shape)
    # Parameters are indexed as the packed side is.
    packed = dst if _is_indexed(options) and dst.dtype.bits != src.dtype.bits else src
    beside = dst if dst.device is not None and src.device is None else src
    scales = _add_outputs(options, method, dst.dtype, packed, beside)
    made = Job(_core.QUANTIZE_AUTO, dst, src, prepare(options, dst, src, packed, True), method)
    made.result = Quantized(out, scales)
    return made


@operation
def compute_scales(
    x: Array, /, to: Any, *, method: Method = "absmax", **options: Unpack[Options]
) -> Job:
    """Return the `Scales` that `quantize_auto` would, without quantizing."""
    src = as_view(x)
    scales = _add_outputs(options, method, dtype(to), src, src)
    ready = prepare(options, None, src, src, True)
    made = Job(_core.COMPUTE_SCALES, None, src, ready, method, dtype(to).code)
    made.result = scales
    return made
