"""GGUF's formats against the gguf package, both ways."""

import ml_dtypes
import numpy as np
from gguf import GGML_QUANT_SIZES, GGMLQuantizationType, quants

import formats
from harness import TestCase

ENCODED = ("Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q8_0", "TQ2_0", "MXFP4")
DECODED = (*ENCODED, "Q2_K", "Q3_K", "Q4_K", "Q5_K", "Q6_K", "IQ4_NL", "IQ4_XS")
ROWS, COUNT = 13, 5 * 256


def format_name(ggml_name):
    return "gguf_mxfp4" if ggml_name == "MXFP4" else ggml_name


def row_bytes(ggml_name):
    values, size = GGML_QUANT_SIZES[GGMLQuantizationType[ggml_name]]
    return COUNT // values * size


class Gguf(TestCase):
    def weights(self):
        """Rows of zeros, of one sign, with many ties, and of very different sizes."""
        weights = self.rng.normal(size=(ROWS, COUNT)) * self.rng.lognormal(-2, 3, (ROWS, 1))
        weights[0], weights[1], weights[2] = 0, np.abs(weights[1]), -np.abs(weights[2])
        weights[3] = self.rng.integers(-16, 17, COUNT) / 4
        weights[4] = weights[4].astype(ml_dtypes.bfloat16)
        return np.float32(weights)

    def test_any_bytes_decode_to_the_same_bits(self):
        for name in DECODED:
            data = self.rng.integers(0, 256, (ROWS, row_bytes(name)), np.uint8)
            wanted = quants.dequantize(data, GGMLQuantizationType[name])
            for to, peer in (("f32", "f4"), ("f16", "f2"), ("bf16", ml_dtypes.bfloat16)):
                with self.subTest(name, to=to):
                    got = formats.decode(format_name(name), data, COUNT, to)
                    self.assert_bits(got, wanted.astype(peer))

    def test_encoding_gives_the_same_bytes(self):
        for name in ENCODED:
            weights = self.weights()
            with self.subTest(name):
                np.testing.assert_array_equal(
                    formats.encode(format_name(name), weights, row_bytes(name)),
                    quants.quantize(weights, GGMLQuantizationType[name]),
                )

    def test_q4_0_does_not_drift(self):
        data = quants.quantize(self.weights(), GGMLQuantizationType.Q4_0)
        first = formats.decode("q4_0", data, COUNT).numpy("f4")
        again = formats.decode("q4_0", formats.encode("q4_0", first, data.shape[1]), COUNT)
        np.testing.assert_array_equal(again.numpy("f4"), first)
