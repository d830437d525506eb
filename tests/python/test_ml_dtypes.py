"""Every code and every rounding boundary of the short types, against NumPy and ml_dtypes."""

import ml_dtypes
import numpy as np
import pitchview as pv

from harness import Array, TestCase
from model import FLOATS

SHORT_FLOATS = {name: peer for name, peer in FLOATS.items() if peer[0] <= 16}
INTEGERS = {
    "u2": ml_dtypes.uint2,
    "i2": ml_dtypes.int2,
    "u4": ml_dtypes.uint4,
    "i4": ml_dtypes.int4,
    "u8": np.uint8,
    "i8": np.int8,
    "u16": np.uint16,
    "i16": np.int16,
}


def every_code(bits):
    """Often enough that each lies in the body of a long row as well as in its tail."""
    return np.resize(np.arange(1 << bits), max(1 << bits, 1024) + 3).astype(f"u{-(-bits // 8)}")


def around(values):
    values = np.float32(values)
    return np.concatenate([np.nextafter(values, -np.inf), values, np.nextafter(values, np.inf)])


def convert(to, src, **options):
    dst = Array(to, src.shape)
    pv.convert(src.view, out=dst.view, **options)
    return dst


class Decoding(TestCase):
    def test_every_code_of_the_types_that_the_peers_have(self):
        peers = INTEGERS | {name: peer for name, (_, peer) in SHORT_FLOATS.items()}
        for name, peer in peers.items():
            codes = every_code(pv.dtype(name).bits)
            for stored_as in (name, name + "be"):
                for to, wide in (("f32", np.float32), ("f64", np.float64)):
                    with self.subTest(stored_as, to=to):
                        got = convert(to, Array.of(codes, stored_as))
                        self.assert_bits(got, codes.view(peer).astype(wide), codes)

    def test_every_code_of_every_integer_width(self):
        for bits in range(1, 17):
            codes = every_code(bits)
            extended = codes.astype(np.int32) << (32 - bits) >> (32 - bits)
            signed = np.where(codes, 1, -1) if bits == 1 else extended
            for name, values in ((f"u{bits}", codes), (f"i{bits}", signed)):
                with self.subTest(name):
                    self.assert_bits(convert("f32", Array.of(codes, name)), np.float32(values))


class Encoding(TestCase):
    def boundaries(self, bits, peer):
        """Each value and each midpoint with their f32 neighbours, up to the one that overflows."""
        values = every_code(bits).view(peer).astype(np.float64)
        values = np.unique(np.abs(values[np.isfinite(values)]))
        values = np.append(values, 2 * values[-1] - values[-2])
        return around(np.concatenate([values, (values[:-1] + values[1:]) / 2]))

    def test_floats_at_every_boundary(self):
        for name, (bits, peer) in SHORT_FLOATS.items():
            if name == "e8m0":
                continue
            x = np.append(self.boundaries(bits, peer), np.float32([3e38, np.inf]))
            x = np.concatenate([x, -x])
            top = np.float32(ml_dtypes.finfo(peer).max if bits <= 8 else np.inf)
            with self.subTest(name):
                src = Array.of(x)
                self.assert_bits(convert(name, src), np.clip(x, -top, top).astype(peer), x)
                self.assert_bits(convert(name, src, no_saturate=True), x.astype(peer), x)

    def test_e8m0_at_every_boundary(self):
        peer = ml_dtypes.float8_e8m0fnu
        x = self.boundaries(8, peer)
        got = convert("e8m0", Array.of(x), no_saturate=True)
        self.assert_bits(got, x.astype(peer), x)

    def test_integers_at_every_boundary(self):
        for bits in range(1, 17):
            half = 1 << (bits - 1)
            ranges = {f"u{bits}": (0, 2 * half - 1), f"i{bits}": (-half, half - 1)}
            for name, (low, high) in ranges.items():
                x = around(np.arange(low - 2, high + 2) + 0.5)
                wanted = np.clip(np.rint(x), low, high).astype(np.int64) & (2 * half - 1)
                if name == "i1":
                    x = around([-1, 0, -0.0, 1])
                    wanted = x >= 0
                with self.subTest(name):
                    self.assert_codes(name, convert(name, Array.of(x)).codes(), wanted, x)
