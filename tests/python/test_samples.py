"""Formats and the recipes of docs/recipes.md on real files, whose values other decoders gave."""

import os
import unittest
from pathlib import Path

import numpy as np
import pitchview as pv

import formats
import recipes
import test_gguf
import test_recipes
from harness import Array, Memory

FOLDER = Path(os.environ.get("PV_SAMPLES", ""))

# Each file's recipe, and what its header says.
FILES = {
    "lwa_drx_4bit_complex.dat": ("drx",),
    "guppi_8bit_complex.raw": ("guppi", 6400, 1024),
    "sigproc_2bit.fil": ("sigproc", 351, 2),
    "psrfits_4bit_head.sf": ("psrfits_4bit", 30952, 37608, 44264),
    "bmp_1bit.bmp": ("bmp_1bit", 62),
    "bmp_24bit.bmp": ("bmp_24bit", 54),
    "tiff_12bit.tif": ("tiff_12bit", 8),
    "wav_24bit_be.wav": ("wav_24bit", 44, pv.dtype("i24be")),
}


def expected(name):
    return np.ascontiguousarray(np.load((FOLDER / name).with_suffix(".expected.npy")))


def payload(name, start_bytes):
    return (FOLDER / name).read_bytes()[start_bytes:]


@unittest.skipUnless(os.environ.get("PV_SAMPLES"), "PV_SAMPLES is not set")
class Samples(test_recipes.RecipeTest):
    def test_files_decode_and_encode_to_the_same_bytes(self):
        for file_name, (name, *arguments) in FILES.items():
            wanted = expected(file_name)
            type_name = f"{wanted.dtype.kind}{8 * wanted.itemsize}"
            if wanted.dtype == np.complex64:
                type_name, wanted = "cf32", wanted[..., None].view(np.float32)
            with self.subTest(file_name):
                self.check_both_ways(name, arguments, payload(file_name, 0), type_name, wanted)

    def test_files_in_named_formats(self):
        for file_name, name, pitch, start in (
            ("vdif_2bit.vdif", "vdif2", 5032, 32),
            ("vdif_4bit_complex.vdif", "vdif4", 1056, 32),
            ("generated_v210.v210", "v210", 384, 0),
            ("generated_gguf_q4_0.gguf", "q4_0", 4736, 128),
        ):
            rows = np.frombuffer(payload(file_name, 0), np.uint8).reshape(-1, pitch)[:, start:]
            wanted = expected(file_name).reshape(len(rows), -1)
            wanted = wanted.view(np.float32) if wanted.dtype == np.complex64 else wanted
            type_name = f"{wanted.dtype.kind}{8 * wanted.itemsize}"
            with self.subTest(file_name):
                self.assert_bits(formats.decode(name, rows, wanted.shape[1], type_name), wanted)
                np.testing.assert_array_equal(formats.encode(name, wanted, rows.shape[1]), rows)

    def test_blocks_that_ggml_made_of_a_real_model(self):
        source = np.load(FOLDER / "gguf" / "source.npy")
        for name in test_gguf.DECODED:
            rows = np.frombuffer(payload(f"gguf/{name}.bin", 0), np.uint8).reshape(len(source), -1)
            ours = test_gguf.format_name(name)
            with self.subTest(name):
                got = formats.decode(ours, rows, source.shape[1])
                self.assert_bits(got, expected(f"gguf/{name}.bin"))
                if name in test_gguf.ENCODED:
                    np.testing.assert_array_equal(formats.encode(ours, source, rows.shape[1]), rows)

    def test_onnx_int4(self):
        name = "onnx_int4_5x5.pb"
        arguments = (Memory(payload(name, 15)), pv.dtype("i4"), Array.of(np.float32(1)), None, 0, 0)
        self.assert_bits(recipes.decode("onnx_linear", "i8", (5, 5), *arguments), expected(name))

    def test_onnx_blocked(self):
        name, shape, entries = "onnx_dequant_blocked", (1, 4, 3, 2), (1, 2, 3, 2)
        scale = np.frombuffer(payload(f"{name}.scale.pb", 21), "f4", 12)
        zero_point = np.frombuffer(payload(f"{name}.zero_point.pb", 26), "u1", 12)
        params = [Array.of(param.reshape(entries)) for param in (scale, zero_point)]
        data = Memory(payload(f"{name}.pb", 15))
        got = recipes.decode("onnx_linear", "f32", shape, data, pv.dtype("u8"), *params, 1, 2)
        self.assert_bits(got, expected(name).reshape(shape))
