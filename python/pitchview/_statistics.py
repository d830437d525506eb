"""The minimum, maximum, mean, deviation and count of an array."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

from . import _core
from ._dtypes import DType, dtype, holder
from ._errors import Error
from ._jobs import Job, operation
from ._libraries import Shape, as_view
from ._options import Array, Options, as_axis, prepare
from ._results import allocate, as_shape

if TYPE_CHECKING:
    from ._view import View


class Stats(NamedTuple):
    """What `measure` returns. As its `out`, the members that are None are not computed."""

    min: Any = None
    max: Any = None
    mean: Any = None
    std: Any = None
    count: Any = None  # type: ignore[assignment]


def _types(src: View, options: Any) -> Iterable[DType]:
    """Extremes keep their type unless they can be NaN or a level. JAX may lack 64-bit types."""
    changes_values = any(options.get(key) is not None for key in ("levels", "missing", "low_bits"))
    extreme = "f64" if changes_values else holder(src.dtype)
    library = src._library.home(src.device)
    for kind in map(dtype, (extreme, extreme, "f64", "f64", "i64")):
        narrow = dtype(kind.replace("64", "32"))
        yield narrow if library.native(kind) is None and library.native(narrow) else kind


def _with_kept_axes(view: View, name: str, shapes: tuple[Shape, Shape]) -> View:
    if view.shape not in (*shapes, () if view.size == 1 else shapes[0]):
        raise Error(f"{name} has the shape {view.shape}; it must be {shapes[0]}", "PV_ERR_SHAPE")
    return view._reshape(shapes[1])


@operation
def measure(
    x: Array,
    /,
    axis: int | Iterable[int] | None = None,
    *,
    keepdims: bool = False,
    out: Stats | None = None,
    **options: Unpack[Options],
) -> Job:
    """Return the `Stats` of a real array in one pass, over all its axes or those named.

    NaN and the `missing` value are left out, and `levels` apply. `std` is the population's. With
    nothing to count, the others are NaN, which in an integer array is 0.
    """
    src = as_view(x)
    axes = range(src.ndim) if axis is None else [as_axis(a, src.ndim) for a in as_shape(axis)]
    kept = tuple(1 if a in axes else extent for a, extent in enumerate(src.shape))
    shape = kept if keepdims else tuple(n for a, n in enumerate(src.shape) if a not in axes)
    if out is None:
        views, arrays = zip(*(allocate(shape, to, src) for to in _types(src, options)), strict=True)
        out = Stats(*arrays)
    else:
        views = tuple(None if array is None else as_view(array) for array in Stats(*out))
    ready = prepare(options, None, src, src)
    for name, view in zip(Stats._fields, views, strict=True):
        if view is not None:
            ready[name] = _with_kept_axes(view, name, (shape, kept))
    made = Job(_core.MEASURE, None, src, ready)
    made.result = out
    return made
