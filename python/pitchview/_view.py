"""The view as Python sees it: an array that slices, transposes and prints at any element width."""

from __future__ import annotations

import importlib
import operator
import struct
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

from . import _core
from ._conversions import fill
from ._dtypes import DType, dtype, dtype_of_code, holder, like
from ._errors import Error
from ._jobs import run_now
from ._libraries import PLAIN, as_view
from ._options import as_axis
from ._results import allocate, as_shape, dense_steps
from ._streams import follow
from ._wrapping import view

# As in NumPy, a view of over so many elements prints only so many at each end of an axis.
_PRINT_THRESHOLD = 1000
_PRINT_EDGE = 3


def _expanded(key: Any, rank: int) -> list[Any]:
    """An index with its Ellipsis written out."""
    keys = list(key) if isinstance(key, tuple) else [key]
    dots = [place for place, item in enumerate(keys) if item is Ellipsis]
    spare = rank - sum(item is not None and item is not Ellipsis for item in keys)
    if len(dots) > 1 or spare < 0:
        raise IndexError(f"too many indices, or ellipses, for a view with {rank} axes")
    if dots:
        keys[dots[0] : dots[0] + 1] = [slice(None)] * spare
    return keys


def _nested(items: list[Any], shape: tuple[int, ...]) -> Any:
    if len(shape) <= 1:
        return items if shape else items[0]
    each = len(items) // max(shape[0], 1)
    return [_nested(items[i * each : (i + 1) * each], shape[1:]) for i in range(shape[0])]


def _copy_corners(dst: View, src: View, axis: int = 0) -> None:
    """Copies both ends of each axis on which `dst` is the shorter."""
    if axis == src.ndim:
        run_now(_core.COPY, dst, src)
        return
    is_whole = dst.shape[axis] == src.shape[axis]
    for end in [slice(None)] if is_whole else [slice(_PRINT_EDGE), slice(-_PRINT_EDGE, None)]:
        key = (slice(None),) * axis + (end,)
        _copy_corners(dst._select(key), src._select(key), axis + 1)


class View(_core.Span):
    """A strided array of any element width, in memory that it keeps alive. It comes from `view`.

    Indexing takes integers, slices, None and Ellipsis, and copies nothing. An index for every axis
    gives a Python number. `numpy.asarray` shares its memory if NumPy has its type and layout, and
    otherwise gives its values in the next wider type.
    """

    __slots__ = ()
    __module__ = "pitchview"

    @property
    def dtype(self) -> DType:
        """The element type."""
        return dtype_of_code(self._code)

    @property
    def T(self) -> View:
        """The view with its axes reversed."""
        return self.transpose()

    def transpose(self, *axes: Any) -> View:
        """Reorder the axes, as NumPy does. By default they are reversed."""
        order = as_shape(axes[0] if len(axes) == 1 else axes or range(self.ndim)[::-1])
        return self._permute([as_axis(axis, self.ndim) for axis in order])

    def reshape(self, *shape: Any) -> View:
        """Give it another shape, in which one extent may be -1. It never copies."""
        return self._reshape(as_shape(shape[0] if len(shape) == 1 else shape))

    def broadcast_to(self, shape: Any) -> View:
        """Repeat it by NumPy's rule, with steps of zero."""
        return self._broadcast(as_shape(shape))

    def reinterpret(self, to: Any) -> View:
        """Read the same bits as another type. For another width, the last axis changes length."""
        return self._reinterpret(dtype(to).code)

    def _select(self, key: Any) -> View:
        part, axis = self, 0
        for item in _expanded(key, self.ndim):
            if item is None:
                part = part._reshape((*part.shape[:axis], 1, *part.shape[axis:]))
            elif isinstance(item, slice):
                kept = range(part.shape[axis])[item]
                step = kept.step if len(kept) > 1 else 1
                ends = (kept[0], kept[-1] + (1 if step > 0 else -1)) if kept else (0, 0)
                part = part._slice(axis, (*ends, step))
            elif isinstance(item, bool) or not hasattr(item, "__index__"):
                raise IndexError("an index must be an integer or a slice; src_index= takes lists")
            else:
                index, extent = operator.index(item), part.shape[axis]
                if not -extent <= index < extent:
                    raise IndexError(f"index {index} is out of bounds for an axis of {extent}")
                part = part._index(axis, index % extent)
                continue
            axis += 1
        return part

    def __getitem__(self, key: Any) -> Any:
        part = self._select(key)
        has_dots = any(item is Ellipsis for item in (key if isinstance(key, tuple) else [key]))
        return part if part.ndim or has_dots else part.tolist()

    def __setitem__(self, key: Any, value: Any) -> None:
        part = self._select(key)
        if isinstance(value, int | float | complex):
            fill(part, value)
        else:
            run_now(_core.CONVERT, part, as_view(value)._broadcast(part.shape))

    def __len__(self) -> int:
        if self.ndim == 0:
            raise TypeError("a view with no axes has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))

    def _dense_bytes(self, kind: DType) -> bytearray:
        """Its values in host memory, converted to `kind` and with no gaps."""
        data = bytearray(-(-self.size * kind.bits // 8))
        dst = as_view(data)._lay_out(kind.code, self.shape, dense_steps(self.shape, kind.bits), 0)
        run_now(_core.COPY if kind is self.dtype else _core.CONVERT, dst, self)
        return data

    def tobytes(self) -> bytes:
        """Return its elements' bits in row-major order, with no gaps between the rows."""
        return bytes(self._dense_bytes(self.dtype))

    def tolist(self) -> Any:
        """Return its values as nested lists of Python numbers."""
        kind, name, letter = self.dtype, "f64", "d"
        if kind.is_integer and not kind.is_complex:
            name, letter = ("u64", "Q") if kind.startswith("u") else ("i64", "q")
        rows = struct.iter_unpack(
            letter * (1 + kind.is_complex), self._dense_bytes(like(kind, name))
        )
        return _nested([complex(*row) if kind.is_complex else row[0] for row in rows], self.shape)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        np = importlib.import_module("numpy")
        native = PLAIN.home(None).native(self.dtype)
        on_bytes = not any(bits % 8 for bits in (self.bit_offset, *self.step_bits))
        if native is not None and on_bytes and self.device is None and self.size:
            layout = {
                "version": 3,
                "data": (self.address, self.readonly),
                "typestr": f"|V{self.dtype.bits // 8}",
                "shape": self.shape,
                "strides": tuple(bits // 8 for bits in self.step_bits),
            }
            shared = np.asarray(SimpleNamespace(__array_interface__=layout, owner=self))
            return np.array(shared.view(native), dtype, copy=copy or None)
        if copy is False:
            raise Error(f"NumPy cannot share this view of {self.dtype}", "PV_ERR_UNSUPPORTED")
        dst, array = allocate(self.shape, holder(self.dtype) if native is None else native, None)
        run_now(_core.CONVERT, dst, self)
        return np.asarray(array, dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _core.dlpack_device(self)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        if copy or (dl_device is not None and tuple(dl_device) != self.__dlpack_device__()):
            raise BufferError("a view is only exported in place; see pv.copy()")
        if self.device is not None and stream != -1:
            place = self._library, self.device
            # DLPack calls the default stream None or 1.
            handle = 0 if stream is None or stream == 1 else stream
            follow(place, handle, place, self._library.stream(self.device)[0])
        return _core.to_dlpack(self, max_version is not None and max_version[0] >= 1)

    def __reduce__(self) -> Any:
        """A pickle or a copy holds the values, dense and in host memory."""
        return view, (self._dense_bytes(self.dtype), str(self.dtype), self.shape)

    def __str__(self) -> str:
        shown, edge = self, _PRINT_EDGE if self.size > _PRINT_THRESHOLD else 0
        if self.device is not None:
            shape = tuple(min(extent, 2 * edge + 1) if edge else extent for extent in self.shape)
            shown, _ = allocate(shape, self.dtype, None)
            _copy_corners(shown, self)
        return shown._print(edge)

    def __repr__(self) -> str:
        values = "\n".join(line and "     " + line for line in str(self).split("\n")).lstrip()
        where = "" if self.device is None else f", device={self.device}"
        return f"View({values}, dtype={self.dtype}, shape={self.shape}{where})"
