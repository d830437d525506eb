"""Makes the arrays that calls return."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from . import _core
from ._dtypes import dtype
from ._errors import Error
from ._jobs import run_now
from ._libraries import PLAIN, Shape

if TYPE_CHECKING:
    from ._view import View


def as_shape(given: int | Iterable[int]) -> Shape:
    return tuple(map(operator.index, given if isinstance(given, Iterable) else [given]))


def dense_steps(shape: Sequence[int], last_step: int) -> list[int]:
    """The steps of a row-major array."""
    steps = [last_step] if shape else []
    for extent in reversed(shape[1:]):
        steps.insert(0, steps[0] * extent)
    return steps


def allocate(
    shape: Shape, to: Any, beside: View | None, device: int | None = None, has_gaps: bool = False
) -> tuple[View, Any]:
    """A writable view of a new array of the same kind as `beside`, and what the caller gets.

    That is the array itself or, if its library lacks the type, a view over an array of bytes in
    which each row starts on a byte. It is cleared if there are bits that no call will write.
    """
    kind = dtype(to)
    if min(shape, default=0) < 0:
        raise Error(f"the shape {shape} has a negative extent", "PV_ERR_SHAPE")
    if beside is not None:
        device = beside.device
    library = (PLAIN if beside is None else beside._library).home(device)
    native = library.native(kind, to)
    if native is not None:
        whole = view = library.empty(shape, native, beside, device)
        result = view.base
    else:
        row_bits = kind.bits * (shape[-1] if shape else 1)
        row_bytes, has_gaps = -(-row_bits // 8), has_gaps or row_bits % 8 != 0
        whole = library.empty((*shape[:-1], row_bytes), library.native(dtype("u8")), beside, device)
        steps = [*dense_steps(shape[:-1], 8 * row_bytes), kind.bits]
        result = view = whole._lay_out(kind.code, shape, steps, 0)
    if has_gaps:
        whole = whole._with_readonly(False)
        run_now(_core.FILL, whole, whole)
    return view._with_readonly(False) if library.is_immutable else view, result
