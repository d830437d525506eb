"""The reference workloads, as pitchview-bench describes them, and random inputs for them."""

from __future__ import annotations

import fnmatch
import json
import math
import re
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np

# An input repeats this many random bytes: whole floats, times a prime that divides no pitch.
PATTERN_BYTES = 8 * 32749
SOURCE_DEVIATION = 3

# How an array library holds each source or parameter type. Other packed types are plain bytes.
_STORAGE = {"f32": "float32", "f16": "float16", "bf16": "bfloat16", "i16": "int16", "ci4": "int8"}


def storage_of(type_name: str) -> str:
    return _STORAGE.get(type_name, "uint8")


def numpy_dtype(name: str) -> np.dtype[Any]:
    return np.dtype(getattr(ml_dtypes, name, name))


def bits_of(type_name: str) -> int:
    small_floats = {"e2m1": 4, "e4m3fn": 8, "e8m0": 8}
    bits = small_floats.get(type_name) or int(re.sub(r"\D", "", type_name))
    return 2 * bits if type_name.startswith("c") else bits


@dataclass
class Input:
    """A dense array, with any padding among its elements, that repeats `pattern`."""

    storage: str
    shape: tuple[int, ...]
    pattern: np.ndarray[Any, Any] = field(repr=False)

    @property
    def size_bytes(self) -> int:
        return math.prod(self.shape) * numpy_dtype(self.storage).itemsize


def random_pattern(storage: str, mean: float, deviation: float) -> np.ndarray[Any, Any]:
    random = np.random.default_rng(1)
    if "float" not in storage:
        return random.integers(0, 256, PATTERN_BYTES, dtype=np.uint8)
    dtype = numpy_dtype(storage)
    bell = random.standard_normal(PATTERN_BYTES // dtype.itemsize).clip(-3.5, 3.5)
    return (mean + deviation * bell).astype(dtype).view(np.uint8)


class Workload:
    """`inputs["x"]` is the whole padded source, and `crop` picks its rows of elements."""

    def __init__(self, spec: dict[str, Any]) -> None:
        self.spec = spec
        self.name: str = spec["name"]
        self.extent: list[int] = spec["extent"]
        self.params: dict[str, Any] = {
            key: spec[key] for key in ("scale", "zero_point") if key in spec
        }
        self.numbers = {key: p["value"] for key, p in self.params.items() if "dtype" not in p}
        self.computes_scale: bool = spec["op"] == "quantize_auto"
        self.inputs: dict[str, Input] = {}
        self.crop = self._add_source()
        for key, param in self.params.items():
            if "dtype" in param and not param["embedded_step_bits"] and not self.computes_scale:
                storage = storage_of(param["dtype"])
                pattern = random_pattern(storage, param["value"], param["value"] / 8)
                self.inputs[key] = Input(storage, self.param_shape(key), pattern)
        if "levels" in spec:
            levels = np.array(spec["levels"], np.float32)
            self.inputs["levels"] = Input("float32", levels.shape, levels.view(np.uint8))

    def _add_source(self) -> tuple[slice, ...]:
        source = self.spec["src"]
        storage = storage_of(source["dtype"])
        unit_bits = 8 * numpy_dtype(storage).itemsize
        # The axes with short steps, such as a pixel's channels, lie within a row.
        steps = [step for step in source["step_bits"][:-1] if step >= 128]
        counts = (
            outer // inner for outer, inner in zip(steps, [*steps[1:], unit_bits], strict=True)
        )
        first = source["start_bits"] // unit_bits
        end = first + math.prod(self.extent[len(steps) :]) * bits_of(source["dtype"]) // unit_bits
        pattern = random_pattern(storage, 0, SOURCE_DEVIATION)
        scale = self.params.get("scale", {})
        if scale.get("embedded_step_bits"):
            # Each record keeps its scale, and every scale must be finite.
            first, pattern = 0, random_pattern(storage_of(scale["dtype"]), 0, scale["value"])
        self.inputs["x"] = Input(storage, (self.extent[0], *counts), pattern)
        return (*(slice(0, extent) for extent in self.extent[: len(steps)]), slice(first, end))

    def param_shape(self, key: str) -> tuple[int, ...]:
        blocks = zip(self.extent, self.params[key]["block"], strict=True)
        return tuple(-(-extent // block) if block else 1 for extent, block in blocks)

    def output_bytes(self) -> list[int]:
        """The size of the converted array, and then that of any computed scales."""
        sizes = [math.prod(self.extent) * bits_of(self.spec["dst"]["dtype"]) // 8]
        return [*sizes, math.prod(self.param_shape("scale"))] if self.computes_scale else sizes


def load(program: Path, device: str, size: float, only: str | None) -> list[Workload]:
    command = [str(program), "workloads", "--describe", f"--device={device}", f"--size={size}"]
    command += [f"--filter={only}"] if only else []
    lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return [Workload(json.loads(line)) for line in lines.splitlines()]


def chosen(names: Iterable[str], only: str | None) -> list[str]:
    """The names that match a pattern of `--only`, or all of them without it."""
    patterns = (only or "*").split(",")
    return [name for name in names if any(fnmatch.fnmatchcase(name, one) for one in patterns)]
