"""The array libraries: how each shows its memory, makes an array, and names its current stream.

None is imported until one of its arrays has been seen, but for NumPy as the home of results.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import importlib.util
import math
import struct
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from . import _core
from ._dtypes import DType, dtype, dtype_or_none
from ._errors import Error

if TYPE_CHECKING:
    from ._view import View

Shape = tuple[int, ...]

_DLPACK_VERSION = (1, 1)
_NO_ORDERING = -1


def _by_dtype(natives: Iterable[Any]) -> dict[DType, Any]:
    """Those of a library's types that have the same bits as one of ours."""
    found = ((dtype_or_none(native), native) for native in natives if "bool" not in str(native))
    return {kind: native for kind, native in found if kind and kind.bits >= 8}


@functools.cache
def _numpy_types() -> dict[DType, Any]:
    np = importlib.import_module("numpy")
    return _by_dtype(map(np.dtype, "BHILbhilefdFD"))


@functools.cache
def _ml_types() -> dict[DType, Any]:
    if not importlib.util.find_spec("ml_dtypes"):
        return {}
    module = importlib.import_module("ml_dtypes")
    return _by_dtype(getattr(module, name) for name in dir(module) if "float" in name)


class Library:
    """The base serves plain buffers and unknown producers of DLPack, where NumPy cannot."""

    #: It has no stream to order on, so a call on a GPU waits for its own work.
    waits = True
    #: Its arrays must not change once the caller has seen them.
    is_immutable = False

    def view(self, array: Any) -> View:
        try:
            capsule = array.__dlpack__(stream=None, max_version=_DLPACK_VERSION)
        except TypeError:  # It is from before DLPack 1.
            capsule = array.__dlpack__(stream=None)
        return _core.from_dlpack(array, self, capsule)

    def home(self, device: int | None) -> Library:
        """The library that makes the results."""
        has_numpy = device is None and (
            sys.modules.get("numpy") or importlib.util.find_spec("numpy")
        )
        return _library("numpy") if has_numpy else self

    def native(self, kind: DType, spelled: Any = None) -> Any:
        """Its own dtype for a result, or None. `spelled` is what the caller wrote for it."""
        return None

    def empty(self, shape: Shape, native: Any, beside: View | None, device: int | None) -> View:
        """A new array, of bytes if it has no types. It is on the device of `beside`, if given."""
        if device is not None:
            return _core.allocate_on_gpu(self, device, shape)
        return _view_buffer(bytearray(math.prod(shape)))._reshape(shape)

    def stream(self, device: int) -> tuple[int, Any]:
        """The handle of its current stream, and what keeps that alive."""
        return 0, None

    def using(self, device: int) -> contextlib.AbstractContextManager[Any]:
        """Makes a GPU the current one, which is whose default stream the handle 0 means."""
        return contextlib.nullcontext()


class _Known(Library):
    def __init__(self, name: str) -> None:
        self.module = importlib.import_module(name)

    def home(self, device: int | None) -> Library:
        return self


class _Codes(dict[Any, int]):
    def __missing__(self, native: Any) -> int:
        return self.setdefault(native, dtype(native).code)


class _NumPy(_Known):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.view = _core.buffer_importer(self, _Codes())  # type: ignore[assignment]

    def native(self, kind: DType, spelled: Any = None) -> Any:
        if kind.bits < 8 and isinstance(spelled, type | self.module.dtype):
            return spelled  # ml_dtypes keeps each of its narrow elements in a byte.
        if kind.is_big_endian:
            little = _numpy_types().get(dtype(kind.removesuffix("be")))
            return None if little is None or kind.bits == 8 else little.newbyteorder(">")
        found = _numpy_types().get(kind)
        return _ml_types().get(kind) if found is None and not kind.is_integer else found

    def empty(self, shape: Shape, native: Any, beside: View | None, device: int | None) -> View:
        make = self.module.empty if dtype(native).bits >= 8 else self.module.zeros
        return self.view(make(shape, native))


class _Torch(_Known):
    waits = False

    def __init__(self, name: str) -> None:
        super().__init__(name)
        torch = self.module
        self.types = _by_dtype(x for x in vars(torch).values() if isinstance(x, torch.dtype))
        self.unusual_codes = {dtype(name).code for name in ("e2m1", "cf16", "cf32", "cf64")}
        # Tensor.__dlpack__() costs more than a whole small call, and may order streams.
        self.to_dlpack = importlib.import_module("torch.utils.dlpack").to_dlpack

    def view(self, array: Any) -> View:
        try:
            view = _core.from_dlpack(array, self, self.to_dlpack(array))
        except (RuntimeError, BufferError) as error:
            raise Error(f"PyTorch cannot share this tensor: {error}", "PV_ERR_TYPE") from None
        if view._code not in self.unusual_codes and not array.is_neg():
            return view
        if array.is_conj() or array.is_neg():
            raise Error(
                "the tensor's memory lacks a pending conj() or negation; call resolve_conj() and "
                "resolve_neg() on it"
            )
        # The two halves of each float4_e2m1fn_x2 arrive as one more axis.
        return view._reshape((*view.shape[:-2], -1)) if view.ndim > array.ndim else view

    def native(self, kind: DType, spelled: Any = None) -> Any:
        return self.types.get(kind)

    def empty(self, shape: Shape, native: Any, beside: View | None, device: int | None) -> View:
        where = "cpu" if device is None else device
        return self.view(self.module.empty(shape, dtype=native, device=where))

    def stream(self, device: int) -> tuple[int, Any]:
        # The public torch.cuda.current_stream() takes microseconds. Triton calls this one too.
        return self.module._C._cuda_getCurrentRawStream(device), None

    def using(self, device: int) -> Any:
        return self.module.cuda.device(device)


class _CuPy(_Known):
    waits = False

    def view(self, array: Any) -> View:
        capsule = array.__dlpack__(stream=_NO_ORDERING, max_version=_DLPACK_VERSION)
        return _core.from_dlpack(array, self, capsule)

    def native(self, kind: DType, spelled: Any = None) -> Any:
        has_bf16 = int(self.module.__version__.split(".")[0]) >= 14
        return (_ml_types() if kind == "bf16" and has_bf16 else _numpy_types()).get(kind)

    def empty(self, shape: Shape, native: Any, beside: View | None, device: int | None) -> View:
        assert device is not None
        with self.using(device):
            return self.view(self.module.empty(shape, native))

    def stream(self, device: int) -> tuple[int, Any]:
        current = self.module.cuda.get_current_stream(device)
        return current.ptr, current

    def using(self, device: int) -> Any:
        return self.module.cuda.Device(device)


class _Jax(_Known):
    is_immutable = True

    def view(self, array: Any) -> View:
        if isinstance(array, self.module.core.Tracer):
            raise TypeError("a traced JAX array has no memory yet; convert outside jit and grad")
        capsule = array.block_until_ready().__dlpack__()
        return _core.from_dlpack(array, self, capsule)._with_readonly(True)

    def native(self, kind: DType, spelled: Any = None) -> Any:
        found = (_numpy_types() | _ml_types()).get(kind)
        # JAX has 64-bit types only with jax_enable_x64.
        return found if found and self.module.dtypes.canonicalize_dtype(found) == found else None

    def empty(self, shape: Shape, native: Any, beside: View | None, device: int | None) -> View:
        assert beside is not None
        return self.view(self.module.numpy.zeros(shape, native, device=beside.base.device))


PLAIN = Library()

# Each library's module, and its class of arrays there.
_KNOWN = {
    "numpy": (_NumPy, "ndarray"),
    "torch": (_Torch, "Tensor"),
    "cupy": (_CuPy, "ndarray"),
    "jax": (_Jax, "Array"),
}


@functools.cache
def _library(name: str) -> Library:
    return _KNOWN[name][0](name)


@functools.cache
def _dtype_of_struct(format: str, itemsize: int) -> DType:
    """The type of a buffer's items, from their spelling in the struct module."""
    letters = format.lstrip("@=<>!")
    kinds = {"u": "BHILQNc?", "i": "bhilqn", "f": "efd"}
    name = next((name for name, known in kinds.items() if letters[-1:] in known), None)
    if name is None or letters[:-1] not in ("", "Z"):
        raise Error(f"the buffer's items, {format!r}, are not numbers", "PV_ERR_TYPE")
    name = f"c{name}{4 * itemsize}" if letters[0] == "Z" else f"{name}{8 * itemsize}"
    return dtype(name + "be" if format[0] in ">!" and itemsize > 1 else name)


def _view_buffer(data: Any) -> View:
    with memoryview(data) as items:
        kind = _dtype_of_struct(items.format, items.itemsize)
    return _core.from_buffer(data, PLAIN, kind.code)


def view_of_numbers(numbers: list[Any] | tuple[Any, ...]) -> View:
    """A view of a nested list, as the first of i64, u64, f64 and cf64 that can take it."""
    shape, flat = [len(numbers)], list(numbers)
    while flat and isinstance(flat[0], list | tuple):
        shape.append(len(flat[0]))
        if any(not isinstance(row, list | tuple) or len(row) != shape[-1] for row in flat):
            raise Error("the rows of the list differ in length", "PV_ERR_SHAPE")
        flat = [item for row in flat for item in row]
    name, letter = "f64", "d"
    if all(hasattr(item, "__index__") for item in flat):
        name, letter = ("u64", "Q") if max(flat, default=0) >> 63 > 0 else ("i64", "q")
    elif any(isinstance(item, complex) for item in flat):
        name, flat = "cf64", [part for item in flat for part in (item.real, item.imag)]
    try:
        data = struct.pack(f"{len(flat)}{letter}", *flat)
    except struct.error as error:
        raise Error(f"the list must hold numbers that fit 64 bits: {error}") from None
    return _view_buffer(data)._reinterpret(dtype(name).code)._reshape(shape)


def _find_importer(array: Any) -> Callable[[Any], View]:
    if isinstance(array, _core.Span):
        return lambda view: view
    for name, (_, class_name) in _KNOWN.items():
        if isinstance(array, getattr(sys.modules.get(name), class_name, ())):
            return _library(name).view
    if isinstance(array, getattr(sys.modules.get("numpy"), "generic", ())):
        return lambda scalar: as_view(sys.modules["numpy"].asarray(scalar))._with_readonly(True)
    if hasattr(array, "__dlpack__"):
        return PLAIN.view
    if isinstance(array, list | tuple):
        return view_of_numbers
    try:
        memoryview(array).release()
    except TypeError:
        raise TypeError(
            f"a {type(array).__name__} has neither DLPack nor the buffer protocol, so it is not "
            "an array in memory"
        ) from None
    return _view_buffer


class _Importers(dict[type, Callable[[Any], "View"]]):
    def learn(self, array: Any) -> View:
        """Views the first array of its type."""
        return self.setdefault(type(array), _find_importer(array))(array)


#: Gives a view of the memory of any input.
as_view = _core.dispatcher(_Importers())
