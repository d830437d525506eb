"""The byte buffers that all contenders share: NumPy's on the CPU, and PyTorch's on the GPU."""

from __future__ import annotations

import ctypes
import importlib
import platform
import re
import time
from pathlib import Path
from typing import Any

import numpy as np

Buffer = Any

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


class Cpu:
    on_gpu = False
    copy_bytes = 100_000_000
    # One thread's time leaves out the turns that other programs take.
    clock = staticmethod(time.process_time)

    def __init__(self) -> None:
        # The C library keeps what is freed, so that no peer's temporaries pay for page faults.
        libc = ctypes.CDLL(None)
        if hasattr(libc, "mallopt"):
            libc.mallopt(_M_MMAP_MAX, 0)
            libc.mallopt(_M_TRIM_THRESHOLD, -1)

    def name(self) -> str:
        info = Path("/proc/cpuinfo")
        found = re.search(r"model name\s*: (.*)", info.read_text() if info.exists() else "")
        return (found[1] if found else platform.machine()) + ", one thread"

    def repeat(self, pattern: Buffer, size_bytes: int) -> Buffer:
        memory = np.empty(size_bytes + 63, np.uint8)
        buffer = memory[-memory.ctypes.data % 64 :][:size_bytes]
        buffer[:] = np.tile(pattern, -(-size_bytes // pattern.size))[:size_bytes]
        return buffer

    def adopt(self, array: Any) -> Buffer:
        return np.from_dlpack(array)

    def on_host(self, buffer: Buffer) -> Any:
        return buffer

    def copy(self, target: Buffer, source: Buffer) -> None:
        np.copyto(target, source)

    def count_differences(self, first: Buffer, second: Buffer) -> int:
        return int(np.count_nonzero(first != second))

    def wait(self) -> None:
        """Work on the CPU is done when it returns."""


class Gpu:
    on_gpu = True
    copy_bytes = 1 << 30
    clock = staticmethod(time.perf_counter)

    def __init__(self) -> None:
        self.torch = importlib.import_module("torch")
        self.device = self.torch.device("cuda")

    def name(self) -> str:
        return str(self.torch.cuda.get_device_name())

    def repeat(self, pattern: Buffer, size_bytes: int) -> Buffer:
        tile = self.torch.tensor(pattern, device=self.device)
        return tile.repeat(-(-size_bytes // pattern.size))[:size_bytes]

    def adopt(self, array: Any) -> Buffer:
        return array if self.torch.is_tensor(array) else self.torch.from_dlpack(array)

    def on_host(self, buffer: Buffer) -> Any:
        return buffer.cpu().numpy()

    def copy(self, target: Buffer, source: Buffer) -> None:
        target.copy_(source)

    def count_differences(self, first: Buffer, second: Buffer) -> int:
        # Summing booleans widens them to 64 bits, so a part at a time.
        parts = zip(first.split(1 << 27), second.split(1 << 27), strict=True)
        return sum(int((a != b).sum()) for a, b in parts)

    def wait(self) -> None:
        self.torch.cuda.synchronize()


Device = Cpu | Gpu
