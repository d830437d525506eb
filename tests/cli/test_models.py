"""Safetensors and GGUF files, written and read by those formats' own packages."""

import json
import resource
import struct
import unittest
from pathlib import Path

import numpy as np

from command_case import CommandCase

try:
    import gguf
    import ml_dtypes
    import safetensors.numpy
except ImportError as error:
    raise unittest.SkipTest(f"{error}; install tests/requirements.txt") from error

NUMPY_TYPES = ["u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8", "c8"]
ENCODED = ["Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q8_0", "TQ2_0", "MXFP4"]
DECODED = [*ENCODED, "Q2_K", "Q3_K", "Q4_K", "Q5_K", "Q6_K", "IQ4_NL", "IQ4_XS"]
SMALL_FLOATS = {
    "bf16": ("BF16", ml_dtypes.bfloat16),
    "e4m3fn": ("F8_E4M3", ml_dtypes.float8_e4m3fn),
    "e5m2": ("F8_E5M2", ml_dtypes.float8_e5m2),
    "e4m3fnuz": ("F8_E4M3FNUZ", ml_dtypes.float8_e4m3fnuz),
    "e5m2fnuz": ("F8_E5M2FNUZ", ml_dtypes.float8_e5m2fnuz),
}


def read_tensors(path):
    return dict(safetensors.deserialize(Path(path).read_bytes()))


def write_header(path, header, data=b""):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    Path(path).write_bytes(struct.pack("<Q", len(text)) + text + data)


def entry(dtype="U8", shape=(4,), offsets=(0, 4)):
    return {"dtype": dtype, "shape": shape, "data_offsets": offsets}


class Safetensors(CommandCase):
    def setUp(self):
        super().setUp()
        if b"safetensors: no" in self.ok("info"):
            self.skipTest("built without json-c")
        self.w = self.rng.normal(size=(37, 64)).astype(np.float32)
        self.scale = np.abs(self.w).max(axis=1, keepdims=True)
        tensors = {"a.weight": self.w, "a.scale": self.scale}
        safetensors.numpy.save_file(tensors, "m.safetensors", {"note": "x" * 100_000})

    def test_every_type_and_rank_goes_both_ways(self):
        shapes = [(), (0, 3), (5,), (70, 3, 11), (1,) * 8]
        tensors = {
            f'{code}:{i} "é"/.npy': np.array(self.rng.uniform(0, 100, shape), code)
            for code in NUMPY_TYPES
            for i, shape in enumerate(shapes)
        }
        safetensors.numpy.save_file(tensors, "all.SafeTensors")
        for name, wanted in tensors.items():
            self.ok(f"convert 'all.SafeTensors:{name}' out.safetensors --memory 4K")
            self.assert_same(safetensors.numpy.load_file("out.safetensors")["tensor"], wanted, name)

    def test_small_floats_go_both_ways_and_keep_the_name(self):
        for ours, (theirs, dtype) in SMALL_FLOATS.items():
            self.ok(f"convert m.safetensors:a.weight out.safetensors --to {ours} --axes 1,0")
            wanted = self.w.T.astype(dtype).copy()
            got = read_tensors("out.safetensors")["a.weight"]
            self.assertEqual((got["dtype"], got["shape"]), (theirs, [64, 37]))
            self.assertEqual(bytes(got["data"]), wanted.tobytes())
            self.ok("convert out.safetensors back.npy --to f32")
            self.assert_same("back.npy", wanted.astype(np.float32))

    def test_mxfp4_and_its_scales(self):
        quantize = "quantize m.safetensors:a.weight {} --to e2m1 --compute mx --block 1,32"
        self.ok(quantize.format("q.safetensors") + " --scale-out s.safetensors")
        self.ok(quantize.format("q") + " --scale-out s")
        for path, name, dtype in [("q", "a.weight", "F4"), ("s", "tensor", "F8_E8M0")]:
            got = read_tensors(f"{path}.safetensors")[name]
            self.assertEqual((got["dtype"], bytes(got["data"])), (dtype, Path(path).read_bytes()))
        self.ok("promote q.safetensors a.npy --scale s.safetensors --block 1,32")
        self.ok(
            "promote q b.npy --type e2m1 --shape 37,64 --scale s --scale-type e8m0 --block 1,32"
        )
        self.assert_same("a.npy", np.load("b.npy"))

    def test_a_parameter_is_a_tensor(self):
        self.ok("promote m.safetensors:a.weight out.npy --scale m.safetensors:a.scale")
        self.assert_same("out.npy", self.w * self.scale)

    def test_a_pipe_of_unknown_length_and_complex_integers(self):
        data = self.rng.integers(-128, 128, (12345, 2), np.int8)
        for letters in range(1, 66, 8):
            shape = ",1" * (letters % 7)
            self.ok(
                f"convert - c.safetensors --type ci8 --shape -1{shape} --memory 4K", data.tobytes()
            )
            got = safetensors.numpy.load_file("c.safetensors")["tensor"]
            self.assert_same(got, data.reshape(-1, *[1] * (letters % 7), 2))
        self.ok("convert c.safetensors:tensor c.npy --type ci8 --to cf32")
        self.assert_same(np.load("c.npy").ravel(), data.astype(np.float32).view("c8").ravel())

    def test_show_lists_tensors_whose_starts_read_them(self):
        head, *rows = self.ok("show m.safetensors").decode().splitlines()
        self.assertEqual(head.split(), ["name", "type", "shape", "start"])
        listed = {row.split()[0]: row.split()[1:] for row in rows}
        self.assertEqual(set(listed), {"a.weight", "a.scale"})
        self.assertEqual(listed["a.weight"][:3], ["f32", "[37,", "64]"])
        start = listed["a.weight"][3]
        self.ok(f"convert m.safetensors raw.npy --type f32 --shape 37,64 --start {start}")
        self.assert_same("raw.npy", self.w)
        self.assertIn(b"shape   [37, 1]", self.ok("show m.safetensors:a.scale"))

    def test_a_file_with_the_whole_name_wins(self):
        Path("m.safetensors:a.scale").write_bytes(b"abc")
        self.assertEqual(self.ok("convert m.safetensors:a.scale - --type u8"), b"abc")

    def test_wrong_calls(self):
        weight = "convert m.safetensors:a.weight"
        for status, line, says in [
            (2, "convert m.safetensors out", "has 2 tensors; name one"),
            (2, "convert m.safetensors:a out", "has no tensor 'a'"),
            (1, "convert n.safetensors:a out", "cannot open n.safetensors"),
            (2, f"{weight} out --type f16", "brings its own type"),
            (2, f"{weight} m.safetensors", "other tensors, which would be lost"),
            (2, f"{weight} o.safetensors --to i4", "use --to i8"),
            (2, f"{weight} o.safetensors --to f32be", "use --to f32"),
            (2, f"{weight} o.safetensors --to-pitch 512", "cannot hold the padding"),
            (1, "convert m.safetensors:a.scale o.safetensors --to e2m1", "an even number"),
        ]:
            self.refused(status, line, says)

    def test_wrong_headers(self):
        twice = b'{"a": %s, "a": %s}' % ((json.dumps(entry()).encode(),) * 2)
        for header, says in [
            ({"a": entry(), "b": entry(offsets=(4, 8))}, "the tensor 'b' ends at byte"),
            ({"a": entry(shape=(5,))}, "do not fit"),
            ({"a": entry(shape=(2**62, 2**62))}, "do not fit"),
            ({"a": entry(offsets=(-4, 0))}, "do not fit"),
            ({"a": entry(shape=(2**70,), offsets=(0, 2**70))}, "ends at byte"),
            ({"a": entry(shape=(-2, -2))}, "other than an extent"),
            ({"a": entry(shape=(4.0,))}, "other than an extent"),
            ({"a": entry(shape=(4, *[1] * 8))}, "has 9 axes"),
            ({"a": entry("F3")}, "has the type F3"),
            ({"a": None}, "lacks its dtype"),
            ([], "an object should begin"),
            (twice, "several tensors named"),
            (twice[:-1], "the object's end"),
            (twice + b"x", "follows its end"),
        ]:
            write_header("bad.safetensors", header, b"1234")
            self.refused(1, "convert bad.safetensors:a out", says)

    def test_a_cut_file(self):
        whole = Path("m.safetensors").read_bytes()
        for size, says in [(0, "is empty"), (7, "no safetensors"), (99, "cut"), (-1, "cut")]:
            Path("cut.safetensors").write_bytes(whole[:size])
            self.refused(1, "show cut.safetensors", says)

    def test_a_header_of_many_small_values_takes_little_memory(self):
        write_header("big.safetensors", b'{"a": [' + b"{}," * 5_000_000 + b"{}]}")
        self.refused(1, "show big.safetensors", "longer than 4096 bytes")
        self.refused(1, "show big.safetensors --memory 16M", "raise --memory")
        self.assertLess(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, 256 << 10)


class Gguf(CommandCase):
    def write(self, tensors, alignment=None):
        writer = gguf.GGUFWriter("m.gguf", "llama")
        if alignment:
            writer.add_custom_alignment(alignment)
        writer.add_token_list([f"token {i}" for i in range(5000)])
        writer.add_array("nested", [[1.5, 2.5], [3.5]])
        for name, (data, raw_dtype) in tensors.items():
            writer.add_tensor(name, data, raw_dtype=raw_dtype)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()

    def test_every_element_type(self):
        values = self.rng.uniform(-100, 100, (3, 5, 7))
        tensors = {code: values.astype(code) for code in ["i1", "i2", "i4", "i8", "f2", "f4", "f8"]}
        brain = values.astype(ml_dtypes.bfloat16)
        given = {name: (data, None) for name, data in tensors.items()}
        given["bf16"] = (brain.view(np.uint8), gguf.GGMLQuantizationType.BF16)
        for alignment in [None, 8, 4096]:
            self.write(given, alignment)
            for name, wanted in tensors.items():
                self.ok(f"convert m.gguf:{name} out.npy")
                self.assert_same("out.npy", wanted)
            self.assertEqual(self.ok("convert m.gguf:bf16 -"), brain.tobytes())

    def test_every_block_type_is_listed_and_measured(self):
        for kind, (values, size) in gguf.GGML_QUANT_SIZES.items():
            if values == 1 or kind.name == "Q8_1":
                continue
            self.write({"w": (np.zeros((32, 3 * size), np.uint8), kind)})
            start = gguf.GGUFReader("m.gguf").tensors[0].data_offset
            row = self.ok("show m.gguf").decode().splitlines()[1]
            name = "gguf_mxfp4" if kind.name == "MXFP4" else kind.name.lower()
            self.assertEqual(row.split(), f"w {name} [32, {3 * values}] {start}".split())
            if kind.name not in DECODED:
                self.refused(1, "convert m.gguf:w out", f"--start {start}")
            Path("m.gguf").write_bytes(Path("m.gguf").read_bytes()[:-1])
            self.refused(1, "show m.gguf", f"ends at byte {start + 96 * size}")

    def test_block_types_are_decoded(self):
        for name in DECODED:
            kind = gguf.GGMLQuantizationType[name]
            values, size = gguf.GGML_QUANT_SIZES[kind]
            # Without bit 6 of a byte, no scale is NaN.
            data = self.rng.integers(0, 256, (3, 40, 768 // values * size), np.uint8) & 0xBF
            wanted = gguf.dequantize(data, kind)
            self.write({"w": (data, kind)})
            self.assertEqual(self.ok("convert m.gguf:w -"), wanted.tobytes())
            self.ok("convert m.gguf:w out.npy --axes 2,0,1 --memory 256K")
            self.assert_same("out.npy", wanted.transpose(2, 0, 1), name)
            self.assertIn("shape   [3, 40, 768]", self.ok("show m.gguf:w").decode())
        self.refused(2, "promote m.gguf:w out --scale m.gguf:w", "is stored as iq4_xs")
        self.refused(2, "convert m.gguf:w out --type q4_0", "brings its own type")

    def test_block_types_are_encoded(self):
        weights = np.float32(self.rng.normal(size=(512, 70)))
        np.save("w.npy", weights)
        for name in ENCODED:
            wanted = gguf.quantize(weights.T.copy(), gguf.GGMLQuantizationType[name])
            to = "gguf_mxfp4" if name == "MXFP4" else name
            got = self.ok(f"quantize w.npy - --to {to} --axes 1,0 --memory 64K")
            self.assertEqual(got, wanted.tobytes(), name)

    def test_wrong_headers(self):
        def head(tensors=0, keys=0):
            return b"GGUF" + struct.pack("<IQQ", 3, tensors, keys)

        def name(text):
            return struct.pack("<Q", len(text)) + text

        key = head(keys=1) + name(b"k")
        tensor = head(tensors=1) + name(b"t")
        for header, says in [
            (b"<html>", "is no GGUF file"),
            (b"GGUF\1\0\0\0", "version 1"),
            (b"GGUF\0\0\0\3", "big-endian"),
            (head(tensors=2**64 - 1, keys=2**64 - 1), "past the file's end"),
            (head(keys=1) + struct.pack("<Q", 2**63), "a name is longer"),
            (key + struct.pack("<I", 13), "unknown type"),
            (key + struct.pack("<IIQ", 9, 8, 2**61), "past the file's end"),
            (key + struct.pack("<I", 9) + struct.pack("<IQ", 9, 1) * 20, "nested too deeply"),
            (head(keys=1) + name(b"general.alignment") + struct.pack("<II", 4, 0), "alignment"),
            (tensor + struct.pack("<I", 2**31), "more than 64 axes"),
            (tensor + struct.pack("<IQQIQ", 2, 2**40, 2**40, 0, 0), "impossibly large"),
            (tensor + struct.pack("<IQIQ", 1, 33, 2, 0), "not whole blocks"),
            (tensor + struct.pack("<IQIQ", 1, 1, 0, 2**63), "ends at byte"),
        ]:
            Path("bad.gguf").write_bytes(header + bytes(64))
            self.refused(1, "show bad.gguf", says)

    def test_a_header_that_claims_a_huge_file_is_not_read_through(self):
        with open("huge.gguf", "wb") as file:
            file.write(b"GGUF" + struct.pack("<IQQ", 3, 0, 2**28))
            file.truncate(2**32)
        done = self.call("show huge.gguf")
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"longer than 256 MiB", done.stderr)
