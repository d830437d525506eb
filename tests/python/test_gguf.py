"""The GGUF recipes against the gguf package, both ways."""

import numpy as np
from gguf import GGML_QUANT_SIZES, GGMLQuantizationType, quants

import recipes
from harness import Array, Memory, TestCase, pv

TYPES = [GGMLQuantizationType[name] for name in ("Q4_0", "Q4_1", "Q5_0", "Q8_0", "MXFP4")]
SHAPE = (37, 33 * 32)


def recipe(qtype):
    return f"gguf_{qtype.name.lower()}"


def block_bytes(qtype):
    return GGML_QUANT_SIZES[qtype][1]


def half_step(qtype, blocks):
    """The most that a weight may be off, as the recipes choose their scales."""
    low, high = np.minimum(blocks.min(1), 0), np.maximum(blocks.max(1), 0)
    amax = np.maximum(-low, high)
    steps = {"Q4_0": amax / 7, "Q4_1": (high - low) / 15, "Q5_0": amax / 15, "Q8_0": amax / 127}
    # An MX scale leaves the largest weight below 8, and e2m1 ends at 6.
    return amax / 4 if qtype.name == "MXFP4" else steps[qtype.name] / 2


class Gguf(TestCase):
    def weights(self):
        weights = self.rng.normal(size=SHAPE) * self.rng.uniform(0.02, 3, (SHAPE[0], 1))
        weights[0], weights[1], weights[2] = 0, np.abs(weights[1]), -np.abs(weights[2])
        return np.float32(weights)

    def check_decoding(self, qtype, data):
        wanted = quants.dequantize(data, qtype)
        for name, peer in (("f32", np.float32), ("f16", np.float16)):
            with self.subTest(qtype.name, to=name):
                got = recipes.decode(recipe(qtype), name, SHAPE, Memory(data))
                self.assert_bits(got, wanted.astype(peer))

    def test_we_read_what_gguf_writes(self):
        for qtype in TYPES:
            self.check_decoding(qtype, quants.quantize(self.weights(), qtype))

    def test_we_read_any_bytes_as_gguf_does(self):
        for qtype in TYPES:
            data = self.rng.integers(0, 256, (np.prod(SHAPE) // 32, block_bytes(qtype)), np.uint8)
            if qtype.name == "MXFP4":
                data[:, 0] %= 255  # the scale that is a NaN to OCP
            self.check_decoding(qtype, data.reshape(SHAPE[0], -1))

    def test_gguf_reads_what_we_write(self):
        for qtype in TYPES:
            weights = self.weights()
            stored = Memory(b"\xaa" * (weights.size // 32 * block_bytes(qtype)))
            recipes.encode(recipe(qtype), Array.of(weights), stored)
            data = stored.read().reshape(SHAPE[0], -1)
            self.check_decoding(qtype, data)
            error = np.abs(quants.dequantize(data, qtype) - weights).reshape(-1, 32).max(1)
            with self.subTest(qtype.name):
                # The 2% is for the rounding of the scale and the offset to f16.
                self.assertTrue((error <= 1.02 * half_step(qtype, weights.reshape(-1, 32))).all())

    def test_we_write_the_same_mxfp4_values_as_gguf(self):
        weights, qtype = self.weights(), GGMLQuantizationType.MXFP4
        theirs = quants.quantize(weights, qtype)
        stored = Memory(bytes(theirs.size))
        recipes.encode("gguf_mxfp4", Array.of(weights), stored)
        ours = stored.read().reshape(theirs.shape)
        np.testing.assert_array_equal(ours[:, ::17], theirs[:, ::17])
        np.testing.assert_array_equal(
            quants.dequantize(ours, qtype), quants.dequantize(theirs, qtype)
        )

    def test_a_short_tensor_is_refused(self):
        with self.assertRaisesRegex(pv.Error, "35"):
            recipes.decode("gguf_q4_0", "f32", (1, 64), Memory(bytes(35)))
