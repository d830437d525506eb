"""Each workload as the plain array expression that a user would write.

One text serves NumPy, CuPy, JAX and PyTorch: `lib.xp` is the library's module, and `lib` covers
the few calls that they spell differently. `x` holds the source's rows without their padding.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

Array = Any
Library = Any


def _interleave(lib: Library, first: Array, second: Array) -> Array:
    return lib.xp.stack([first, second], -1)


def _pack_nibbles(codes: Array) -> Array:
    return (codes[..., 0::2] & 15) | (codes[..., 1::2] << 4)


def unpack_ci4(lib: Library, x: Array) -> Array:
    return _interleave(lib, (x << 4) >> 4, x >> 4)


def unpack_i1(lib: Library, x: Array) -> Array:
    return lib.cast((x[..., None] >> lib.arange(8, x)) & 1, "int8") * 2 - 1


def unpack_u12(lib: Library, x: Array) -> Array:
    a, b, c = (lib.cast(x[:, first::3], "int16") for first in range(3))
    return _interleave(lib, a | ((b & 15) << 8), (b >> 4) | (c << 4))


def promote_vdif(lib: Library, x: Array, levels: Array) -> Array:
    return levels[lib.cast((x[..., None] >> (2 * lib.arange(4, x))) & 3, "int32")]


def promote_u8(lib: Library, x: Array, scale: float) -> Array:
    return lib.cast(x, "float32") * scale


def promote_plain(lib: Library, x: Array) -> Array:
    return lib.cast(x, "float32")


def dequant_u4(lib: Library, x: Array, scale: Array, zero_point: float) -> Array:
    codes = _interleave(lib, x & 15, x >> 4).reshape(*scale.shape, -1)
    return (lib.cast(codes, "float16") - zero_point) * scale[..., None]


def dequant_q4_0(lib: Library, x: Array, zero_point: float) -> Array:
    codes = lib.xp.concatenate([x[:, 2:] & 15, x[:, 2:] >> 4], -1)
    return (lib.cast(codes, "float16") - zero_point) * lib.view(x, "float16")[:, :1]


def cast_bf16(lib: Library, x: Array) -> Array:
    return lib.cast(x, "bfloat16")


def quant_i8(lib: Library, x: Array, scale: float) -> Array:
    return lib.cast(lib.xp.clip(lib.xp.round(x / scale), -128, 127), "int8")


def quant_i4(lib: Library, x: Array, scale: float) -> Array:
    return _pack_nibbles(lib.cast(lib.xp.clip(lib.xp.round(x / scale), -8, 7), "int8"))


def quant_i1(lib: Library, x: Array) -> Array:
    bits = lib.cast(x >= 0, "uint8").reshape(x.shape[0], -1, 8)
    return (bits << lib.arange(8, x)).sum(-1, dtype=bits.dtype)


def quant_e4m3(lib: Library, x: Array, scale: Array) -> Array:
    return lib.cast(lib.xp.clip(lib.cast(x, "float32") / scale, -448, 448), "float8_e4m3fn")


def quant_mxfp4(lib: Library, x: Array) -> tuple[Array, Array]:
    blocks = lib.cast(x, "float32").reshape(x.shape[0], -1, 32)
    exponent = (lib.view(lib.xp.amax(abs(blocks), -1), "int32") >> 23) - 2
    size = abs(blocks) / lib.view(exponent << 23, "float32")[..., None]
    codes = lib.cast(blocks < 0, "uint8") << 3
    # The midpoints between the eight magnitudes; a tie goes to the even code.
    for code, midpoint in enumerate((0.25, 0.75, 1.25, 1.75, 2.5, 3.5, 5.0)):
        codes = codes + lib.cast(size >= midpoint if code % 2 else size > midpoint, "uint8")
    return _pack_nibbles(codes), lib.cast(exponent, "uint8")


def corner_turn(lib: Library, x: Array) -> Array:
    return lib.dense(lib.cast(unpack_ci4(lib, x.T), "float16"))


def hwc_to_chw(lib: Library, x: Array, scale: Array, zero_point: Array) -> Array:
    pixels = lib.cast(x.reshape(*x.shape[:2], -1, 3), "float32")
    return lib.dense(lib.xp.moveaxis((pixels - zero_point) * scale, 3, 1))


def transpose_f32(lib: Library, x: Array) -> Array:
    return lib.dense(x.T)


EXPRESSIONS: dict[str, Callable[..., Any]] = {
    "unpack_ci4": unpack_ci4,
    "unpack_i1": unpack_i1,
    "unpack_u12": unpack_u12,
    "promote_vdif": promote_vdif,
    "promote_u8": promote_u8,
    "promote_odd": promote_plain,
    "promote_narrow": promote_plain,
    "dequant_u4": dequant_u4,
    "dequant_q4_0": dequant_q4_0,
    "cast_bf16": cast_bf16,
    "quant_i8": quant_i8,
    "quant_i4": quant_i4,
    "quant_i1": quant_i1,
    "quant_e4m3": quant_e4m3,
    "quant_mxfp4": quant_mxfp4,
    "corner_turn": corner_turn,
    "hwc_to_chw": hwc_to_chw,
    "transpose_f32": transpose_f32,
}
