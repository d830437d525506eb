"""The recipes of docs/recipes.md, without files. Those for ONNX, NV12 and YUYV are beside peers."""

import ml_dtypes
import numpy as np
import pitchview as pv

import recipes
from harness import Array, Memory, TestCase
from model import Type

HEADER = "EE" * 32

# The recipe, its further arguments, the stored bytes and their values. EE is header or padding.
KNOWN = (
    ("drx", [], f"{HEADER} 1F 87 {'EE' * 4126} 20 03", [[[1, -1], [-8, 7]], [[2, 0], [0, 3]]]),
    (
        "guppi",
        [1, 2],
        "EE 01FF EEEE 02FE EEEE  EE 03FD EEEE 7F80",
        np.reshape([1, -1, 2, -2, 3, -3, 127, -128], (2, 2, 1, 1, 2)),
    ),
    ("sigproc", [1, 2], "EE E4 1B", [[0, 1, 2, 3], [3, 2, 1, 0]]),
    ("sigproc", [1, 32], "EE 0000C03F", [[1.5]]),
    (
        "psrfits_4bit",
        [0, 8, 16],
        "41200000 00000000  40000000 3F000000  0F 87",
        [[[-5, 3.75]], [[11, -0.25]]],
    ),
    ("bmp_24bit", [1], "EE 010203EE 040506EE", [[[6, 5, 4]], [[3, 2, 1]]]),
    ("bmp_1bit", [1], "EE AEEEEEEE 6EEEEEEE", [[0, 1, 1], [1, 0, 1]]),
    ("tiff_12bit", [1], "EE ABC123456E FED000001E", [[0xABC, 0x123, 0x456], [0xFED, 0, 1]]),
    ("wav_24bit", [1, pv.dtype("i24")], "EE 000080 FFFF7F", [[-(2**23), 2**23 - 1]]),
    ("wav_24bit", [1, pv.dtype("i24be")], "EE 010203 FFFFFE", [[0x010203], [-2]]),
    ("p010", [5], "C0FF 4000 EE 0080 0010", [[1023, 1], [512, 64]]),
)
COMPLEX = ("drx", "guppi")
NF4_LEVELS = (
    *(-1.0, -0.6961928009986877, -0.5250730514526367, -0.39491748809814453),
    *(-0.28444138169288635, -0.18477343022823334, -0.09105003625154495, 0.0),
    *(0.07958029955625534, 0.16093020141124725, 0.24611230194568634, 0.33791524171829224),
    *(0.44070982933044434, 0.5626170039176941, 0.7229568362236023, 1.0),
)


def unpack(memory, bits, count):
    stream = np.unpackbits(memory.read(), bitorder="little")[: count * bits]
    return np.packbits(stream.reshape(count, bits), axis=1, bitorder="little").ravel()


def words_of(codes, order=range(8)):
    """Packs each 8 of a row into a word, whose nibbles take them in the given order."""
    nibbles = codes.reshape(len(codes), -1, 8)[..., list(order)]
    return np.sum(nibbles << 4 * np.arange(8), axis=-1).astype("<u4", order="C")


def block_maxima(x, block):
    return np.maximum.reduceat(np.abs(x), np.arange(0, x.shape[1], block), axis=1)


class RecipeTest(TestCase):
    def check_both_ways(self, name, arguments, stored, type_name, wanted):
        """Decodes, wipes the samples by encoding zeros, and encodes the same bytes again."""
        is_complex = Type(type_name).complex
        codes = wanted.view(f"u{wanted.itemsize}")
        shape = wanted.shape[:-1] if is_complex else wanted.shape
        memory = Memory(stored)
        self.assert_bits(recipes.decode(name, type_name, shape, memory, *arguments), wanted)
        recipes.encode(name, Array(type_name, shape, np.zeros_like(codes)), memory, *arguments)
        self.assertNotEqual(memory.read().tobytes(), stored)
        recipes.encode(name, Array(type_name, shape, codes), memory, *arguments)
        self.assertEqual(memory.read().tobytes(), stored)


class KnownBytes(RecipeTest):
    def test_radio_images_and_sound(self):
        for name, arguments, text, values in KNOWN:
            with self.subTest(name):
                type_name = "cf32" if name in COMPLEX else "f32"
                self.check_both_ways(
                    name, arguments, bytes.fromhex(text), type_name, np.float32(values)
                )

    def test_fits_unsigned_integers_are_exact(self):
        for bits, text, values in [
            (16, "8001 7FFF", [1, 2**16 - 1]),
            (32, "80000001 800003E8", [1, 1000]),
            (64, "8000000000000001 7FFFFFFFFFFFFFFE", [1, 2**64 - 2]),
        ]:
            wanted = np.array(values, f"u{bits // 8}")
            self.check_both_ways("fits_unsigned", [bits], bytes.fromhex(text), f"u{bits}", wanted)

    def test_fits_blank_is_nan(self):
        stored, wanted = bytes.fromhex("8000 0002"), np.float32([np.nan, 11])
        self.check_both_ways("fits_scaled", [16, 0.5, 10.0, -32768], stored, "f32", wanted)


class Weights(RecipeTest):
    def weights(self):
        """The last block of each row is short, and an odd count leaves half a byte."""
        return np.float32(self.rng.normal(size=(9, 301)) * self.rng.lognormal(0, 2, (9, 1)))

    def test_mx(self):
        # Each element type with the emax of the OCP specification.
        for name, emax in {
            "e2m1": 2,
            "e2m3": 2,
            "e3m2": 4,
            "e4m3fn": 8,
            "e5m2": 15,
            "i8": 0,
        }.items():
            x, kind = self.weights(), Type(name)
            exponent = np.floor(np.log2(block_maxima(np.float64(x), 32))) - emax
            scale = np.repeat(2**exponent, 32, axis=1)[:, : x.shape[1]] / (
                64 if name == "i8" else 1
            )
            scaled = np.clip(x / scale, *map(float, kind.limits()))
            wanted = np.rint(scaled).astype(np.int8) if name == "i8" else scaled.astype(kind.numpy)

            elements, scales = (
                Memory(bytes(-(-x.size * kind.bits // 8))),
                Memory(bytes(exponent.size)),
            )
            with self.subTest(name):
                recipes.encode("mx", Array.of(x), elements, scales, pv.dtype(name))
                self.assertEqual(scales.read().tolist(), (exponent + 127).ravel().tolist())
                self.assert_codes(
                    name, unpack(elements, kind.bits, x.size), wanted.view("u1").ravel()
                )
                back = recipes.decode("mx", "f32", x.shape, elements, scales, pv.dtype(name))
                self.assert_bits(back, np.float32(wanted.astype(np.float64) * scale))

    def test_nvfp4(self):
        x = self.weights()
        amax = block_maxima(x, 16)
        top = amax.max() / np.float32(6) / np.float32(448)
        block_scale = np.clip(amax / np.float32(6) / top, 2**-9, 448).astype(
            ml_dtypes.float8_e4m3fn
        )
        scale = np.repeat(np.float32(block_scale) * top, 16, axis=1)[:, : x.shape[1]]
        wanted = np.clip(x / scale, -6, 6).astype(ml_dtypes.float4_e2m1fn)

        stored = Memory(bytes(-(-x.size // 2))), Memory(bytes(amax.size)), Array("f32", ())
        recipes.encode("nvfp4", Array.of(x), *stored)
        self.assert_codes("e2m1", unpack(stored[0], 4, x.size), wanted.view("u1").ravel())
        self.assertEqual(stored[1].read().tobytes(), block_scale.tobytes())
        self.assertEqual(stored[2].numpy("f4"), top)
        self.assert_bits(
            recipes.decode("nvfp4", "f32", x.shape, *stored), np.float32(wanted) * scale
        )

    def test_nf4(self):
        # What bitsandbytes 0.50.2 gives for quantize_4bit(x, blocksize=64, quant_type="nf4").
        x = np.float32((np.arange(141) * 37 % 101 - 50) / 64 * np.repeat([1, 0.3, 5], 64)[:141])
        packed = bytes.fromhex(
            "04c16e29f3b05d17e29f3c05d18e2af4c16e18e3b05d17e29f3b05d18e2af4c16d18e3b0"
            "4c17e29f3b05d17e2af4c06d18e2a04c16e29f3b05d17e29f3c05d18e2af4c16e18e37"
        )
        absmax = np.float32([0.78125, 0.234375, 3.90625])
        levels = np.float32(NF4_LEVELS)
        codes = np.array([int(digit, 16) for digit in packed.hex()[: x.size]])
        back = recipes.decode("nf4", "f32", x.shape, Memory(packed), Memory(absmax), 64)
        self.assert_bits(back, levels[codes] * np.repeat(absmax, 64)[: x.size])

        # An odd count leaves a nibble over, which bitsandbytes fills with the code of 0.
        stored = Memory(b"\x77" * len(packed)), Memory(bytes(absmax.nbytes))
        recipes.encode("nf4", Array.of(x), *stored, 64)
        self.assertEqual(stored[0].read().tobytes(), packed)
        self.assertEqual(stored[1].read().tobytes(), absmax.tobytes())

    def test_mx_loses_nan(self):
        x = np.float32([[np.nan, 4, *[0] * 30]])
        stored = Memory(bytes(16)), Memory(bytes(1)), pv.dtype("e2m1")
        recipes.encode("mx", Array.of(x), *stored)
        back = recipes.decode("mx", "f32", x.shape, *stored).numpy("f4")
        np.testing.assert_array_equal(back, np.nan_to_num(x))

    def test_nvfp4_with_swizzled_scales(self):
        x = np.float32(self.rng.normal(size=(256, 192)) * self.rng.lognormal(0, 1, (256, 1)))
        plain, tiled = (
            (Memory(bytes(x.size // 2)), Memory(bytes(x.size // 16)), Array("f32", ()))
            for _ in range(2)
        )
        recipes.encode("nvfp4", Array.of(x), *plain)
        recipes.encode("nvfp4_swizzled", Array.of(x), *tiled)
        row, block = np.indices((256, 12))
        tile = row // 128 * 3 + block // 4
        place = 512 * tile + row % 32 * 16 + row % 128 // 32 * 4 + block % 4
        np.testing.assert_array_equal(tiled[1].read()[place.ravel()], plain[1].read())
        np.testing.assert_array_equal(tiled[0].read(), plain[0].read())
        wanted = recipes.decode("nvfp4", "f32", x.shape, *plain).numpy("f4")
        self.assert_bits(recipes.decode("nvfp4_swizzled", "f32", x.shape, *tiled), wanted)

    def test_nf4_maxima(self):
        table = np.float32(np.sort(self.rng.uniform(-1, 1, 256)))
        codes = self.rng.integers(0, 256, 600, np.uint8)
        nested = np.float32([0.5, 0.03, 2])
        arguments = Memory(nested), table.ctypes.data, 0.25
        wanted = table[codes] * np.repeat(nested, 256)[:600] + np.float32(0.25)
        self.check_both_ways("nf4_maxima", arguments, codes.tobytes(), "f32", wanted)

    def grouped(self):
        """The codes of 64 inputs and 24 outputs, with zeros and scales for groups of 32 inputs."""
        scales = np.float16(self.rng.uniform(0.001, 0.1, (2, 24)))
        return self.rng.integers(0, 16, (64, 24)), self.rng.integers(0, 15, (2, 24)), scales

    def test_gptq(self):
        codes, zeros, scales = self.grouped()
        wanted = np.float32(codes - np.repeat(zeros + 1, 32, 0)) * np.repeat(scales, 32, 0)
        arguments = Memory(words_of(zeros)), Memory(scales), 32
        self.check_both_ways("gptq", arguments, words_of(codes.T).T.tobytes(), "f32", wanted)

    def test_awq(self):
        codes, zeros, scales = self.grouped()
        order = (0, 2, 4, 6, 1, 3, 5, 7)
        wanted = np.float32(codes - np.repeat(zeros, 32, 0)) * np.repeat(scales, 32, 0)
        arguments = Memory(words_of(zeros, order)), Memory(scales), 32
        self.check_both_ways("awq", arguments, words_of(codes, order).tobytes(), "f32", wanted)


class Fronthaul(TestCase):
    def test_oran_block_floating_point(self):
        for width in (8, 9, 14):
            exponents = self.rng.integers(0, 17 - width, (20, 1, 1))
            top = 2 ** (width - 1) - 1
            mantissas = self.rng.integers(-top, top + 1, (20, 12, 2))
            mantissas[:, 0, 0] = top
            bits = mantissas[..., None] >> np.arange(width)[::-1] & 1
            stored = np.uint8(np.hstack([exponents[:, 0], np.packbits(bits.reshape(20, -1), 1)]))
            wanted = np.int16(mantissas << exponents)
            scratch = Array("f32", (20, 1))
            got = recipes.decode("oran_bfp", "ci16", (20, 12), Memory(stored), width, scratch)
            self.assert_bits(got, wanted)
            again = Memory(bytes(stored.size))
            recipes.encode("oran_bfp", got, again, width, scratch)
            self.assertEqual(again.read().tobytes(), stored.tobytes())
