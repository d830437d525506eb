"""On a CPU, the calls that an expert in NumPy or OpenCV would use in place of the expression.

Each takes the source's rows, and a byte array to write into, and returns the result.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import ml_dtypes
import numpy as np

Array = Any
Shortcuts = dict[str, Callable[..., Array]]


@cache
def _fields_of_bytes(bits: int) -> Array:
    return (np.arange(256)[:, None] >> np.arange(0, 8, bits)) & ((1 << bits) - 1)


def _look_up(x: Array, out: Array, values: Array) -> Array:
    """Decodes a byte at a time through a table, given the value of each code."""
    table = values[_fields_of_bytes(len(values).bit_length() - 1)]
    rows = out.view(values.dtype).reshape(*x.shape, -1)
    return np.take(table, x.view(np.uint8), axis=0, out=rows, mode="wrap")


def _like(x: Array, out: Array, dtype: Any) -> Array:
    return out.view(dtype).reshape(x.shape)


def _cast(x: Array, out: Array, dtype: Any) -> Array:
    result = _like(x, out, dtype)
    np.copyto(result, x, casting="unsafe")
    return result


def _normalize_planes(x: Array, out: Array, scale: Array, zero_point: Array) -> Array:
    planes = np.moveaxis(x.reshape(*x.shape[:2], -1, 3), 3, 1)
    result = np.subtract(planes, zero_point.reshape(3, 1, 1), out=_like(planes, out, np.float32))
    return np.multiply(result, scale.reshape(3, 1, 1), out=result)


NUMPY: Shortcuts = {
    "unpack_ci4": lambda x, out: _look_up(x, out, np.r_[0:8, -8:0].astype(np.int8)),
    "unpack_i1": lambda x, out: _look_up(x, out, np.array([-1, 1], np.int8)),
    "promote_vdif": lambda x, out, levels: _look_up(x, out, levels),
    "promote_u8": lambda x, out, scale: np.multiply(
        x, np.float32(scale), out=_like(x, out, np.float32)
    ),
    "promote_odd": lambda x, out: _cast(x, out, np.float32),
    "promote_narrow": lambda x, out: _cast(x, out, np.float32),
    "cast_bf16": lambda x, out: _cast(x, out, ml_dtypes.bfloat16),
    "quant_i1": lambda x, _: np.packbits(x >= 0, axis=-1, bitorder="little"),
    "hwc_to_chw": _normalize_planes,
    "transpose_f32": lambda x, out: _cast(x.T, out, np.float32),
}


def opencv(cv2: Any) -> Shortcuts:
    """OpenCV's Python binding has no convertTo(), so its arithmetic calls stand in."""

    def to_float(x: Array, out: Array, scale: float = 1) -> Array:
        result = _like(x, out, np.float32)
        for plane, target in zip(x, result, strict=True) if x.ndim == 3 else [(x, result)]:
            cv2.addWeighted(plane, np.float32(scale).item(), plane, 0, 0, target, cv2.CV_32F)
        return result

    def to_int8(x: Array, out: Array, scale: float) -> Array:
        return cv2.multiply(x, 1 / scale, dst=_like(x, out, np.int8), dtype=cv2.CV_8S)

    return {
        "promote_u8": to_float,
        "promote_odd": to_float,
        "promote_narrow": to_float,
        "quant_i8": to_int8,
        "transpose_f32": lambda x, out: cv2.transpose(x, dst=_like(x.T, out, np.float32)),
    }
