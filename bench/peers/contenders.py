"""The other libraries, each behind the same few calls."""

from __future__ import annotations

import importlib
import importlib.metadata
import os
from collections.abc import Callable
from typing import Any

import shortcuts
from devices import Buffer, Device
from expressions import EXPRESSIONS
from workloads import Input, Workload, numpy_dtype

Array = Any
Call = Callable[[], Any]


class NumPy:
    """Also the base of the others, which change what they spell differently."""

    module = "numpy"
    unable: tuple[str, ...] = ()

    def __init__(self, device: Device) -> None:
        self.device = device
        self.xp = importlib.import_module(self.module)

    def version(self) -> str:
        return str(importlib.import_module(self.module.split(".")[0]).__version__)

    def cast(self, x: Array, name: str) -> Array:
        return x.astype(numpy_dtype(name))

    def view(self, x: Array, name: str) -> Array:
        return x.view(numpy_dtype(name))

    def arange(self, count: int, _beside: Array) -> Array:
        return self.xp.arange(count, dtype=self.xp.uint8)

    def dense(self, x: Array) -> Array:
        return self.xp.ascontiguousarray(x)

    def borrow(self, buffer: Buffer) -> Array:
        return self.xp.from_dlpack(buffer)

    def compile(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return function

    def wait(self, _result: Any) -> None:
        self.device.wait()

    def release(self) -> None:
        """Gives back pooled memory, to leave room for the next library."""

    def typed(self, buffer: Buffer, spec: Input) -> Array:
        return self.view(self.borrow(buffer), spec.storage).reshape(spec.shape)

    def as_buffer(self, array: Array) -> Buffer:
        flat = self.view(array.reshape(-1), "uint8")
        self.wait(flat)
        return self.device.adopt(flat)

    def bind(self, work: Workload, buffers: dict[str, Buffer]) -> Call | None:
        """A call that does the workload and returns its outputs, or None if it cannot be done."""
        if work.name in self.unable:
            return None
        arrays = {key: self.typed(buffers[key], spec) for key, spec in work.inputs.items()}
        expression, crop, numbers = EXPRESSIONS[work.name], work.crop, work.numbers

        def function(x: Array, **params: Array) -> Any:
            return expression(self, x[crop], **params, **numbers)

        compiled = self.compile(function)
        return lambda: compiled(**arrays)


class NumPyShortcuts(NumPy):
    def __init__(self, device: Device) -> None:
        super().__init__(device)
        self.shortcuts = shortcuts.NUMPY

    def bind(self, work: Workload, buffers: dict[str, Buffer]) -> Call | None:
        shortcut = self.shortcuts.get(work.name)
        if shortcut is None:
            return None
        arrays = {key: self.typed(buffers[key], spec) for key, spec in work.inputs.items()}
        rows = arrays.pop("x")[work.crop]
        out = self.device.repeat(work.inputs["x"].pattern, work.output_bytes()[0])
        return lambda: shortcut(rows, out, **arrays, **work.numbers)


class OpenCV(NumPyShortcuts):
    def __init__(self, device: Device) -> None:
        super().__init__(device)
        self.cv2 = importlib.import_module("cv2")
        self.cv2.setNumThreads(1)
        self.shortcuts = shortcuts.opencv(self.cv2)

    def version(self) -> str:
        return str(self.cv2.__version__)


class Gguf(NumPy):
    module = "gguf"

    def version(self) -> str:
        return importlib.metadata.version(self.module)


class Baseband(NumPy):
    module = "baseband"


class CuPy(NumPy):
    module = "cupy"
    unable = ("quant_e4m3",)  # It has no 8-bit floats.

    def release(self) -> None:
        self.xp.get_default_memory_pool().free_all_blocks()


class Jax(NumPy):
    module = "jax.numpy"

    def __init__(self, device: Device) -> None:
        # JAX would otherwise take three quarters of the GPU's memory.
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        super().__init__(device)
        self.jax = importlib.import_module("jax")

    def dense(self, x: Array) -> Array:
        return x

    def compile(self, function: Callable[..., Any]) -> Callable[..., Any]:
        compiled: Callable[..., Any] = self.jax.jit(function)
        return compiled

    def wait(self, result: Any) -> None:
        self.jax.block_until_ready(result)


class Torch(NumPy):
    module = "torch"

    def __init__(self, device: Device) -> None:
        super().__init__(device)
        if not device.on_gpu:
            self.xp.set_num_threads(1)

    def cast(self, x: Array, name: str) -> Array:
        return x.to(getattr(self.xp, name))

    def view(self, x: Array, name: str) -> Array:
        return x.view(getattr(self.xp, name))

    def arange(self, count: int, beside: Array) -> Array:
        return self.xp.arange(count, dtype=self.xp.uint8, device=beside.device)

    def dense(self, x: Array) -> Array:
        return x.contiguous()

    def borrow(self, buffer: Buffer) -> Array:
        return self.xp.as_tensor(buffer)

    def release(self) -> None:
        self.xp.cuda.empty_cache()


class TorchCompile(Torch):
    def __init__(self, device: Device) -> None:
        # Several processes compile at once here, and none needs a pool of its own.
        os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")
        super().__init__(device)

    def compile(self, function: Callable[..., Any]) -> Callable[..., Any]:
        # Every workload is the same Python function to the compiler, which limits its variants.
        self.xp.compiler.reset()
        # Launch shapes chosen while other processes shared the GPU must not be kept.
        options = {"autotune_local_cache": False}
        compiled: Callable[..., Any] = self.xp.compile(
            function, fullgraph=True, dynamic=False, options=options
        )
        return compiled


PEERS: dict[str, type[NumPy]] = {
    "torch": Torch,
    "cupy": CuPy,
    "jax": Jax,
    "torch.compile": TorchCompile,
    "numpy": NumPy,
    "numpy.tuned": NumPyShortcuts,
    "opencv": OpenCV,
    "gguf": Gguf,
    "baseband": Baseband,
}
