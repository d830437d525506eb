"""Types, sizes, numbers and descriptors, as other tools have taught people to write them."""

import subprocess
from pathlib import Path

import numpy as np

from command_case import COMMAND, CommandCase


class Spellings(CommandCase):
    def setUp(self):
        super().setUp()
        Path("in").write_bytes(bytes(range(256)) * 32)

    def test_types(self):
        for typed, ours in [
            *[("ci16_le", "ci16"), ("ri16_be", "i16be"), ("cf32_le", "cf32"), ("ru8", "u8")],
            *[("s16le", "i16"), ("S32BE", "i32be"), ("f32le", "f32"), ("s8", "i8"), ("cs8", "ci8")],
            *[("<f4", "f32"), (">i2", "i16be"), ("|u1", "u8"), ("<c8", "cf32"), ("<u4", "u32")],
            *[("fp16", "f16"), ("FP32", "f32"), ("u4", "u4"), ("bfloat16", "bf16")],
        ]:
            first_line = self.ok(f"show in --type '{typed}'").decode().splitlines()[0]
            self.assertEqual(first_line.split(), ["type", ours], typed)

    def test_an_unknown_type_gets_the_nearest_name(self):
        for typed, nearest in [("e4m3", "e4m3fn"), ("flaot32", "float32"), ("row10", "raw10")]:
            self.refused(2, f"show in --type {typed}", f"did you mean {nearest}?")
        self.refused(2, "show in --type quaternion", "unknown type 'quaternion'; the types are")

    def test_sizes(self):
        for pitch in ["4KiB", "4k"]:
            line = f"show in --type u8 --shape 2,3 --pitch {pitch} --start 1K --memory 1.5G"
            self.assertIn(b"pitch   [4096, 1]\nstart   1024\n", self.ok(line))
        self.refused(2, "show in --type u8 --pitch 4kB", "--pitch is '4kB'")
        self.refused(2, "show in --type u8 --memory 0.5K", "from 1K")

    def test_a_fraction(self):
        self.ok("promote in out.npy --type u8 --scale 1/255")
        wanted = np.fromfile("in", np.uint8) * np.float32(1 / 255)
        self.assert_same("out.npy", wanted)
        self.refused(2, "promote in out.npy --type u8 --scale 1/0", "neither a number")
        Path("1").mkdir()
        Path("1/255").write_bytes(b"\2")
        self.ok("promote in out.npy --type u8 --scale 1/255 --scale-type u8")
        self.assert_same("out.npy", np.fromfile("in", np.uint8) * np.float32(2))

    def test_a_descriptor_is_written_where_it_stands(self):
        for name in ["-", "/dev/stdout", "/dev/fd/1", "/dev/stderr", "/proc/self/fd/3"]:
            line = f'(echo a; "$0" convert in {name} --type u8; echo b) >log 2>&1 3>&1'
            subprocess.run(["sh", "-ec", line, COMMAND], check=True)
            self.assertEqual(Path("log").read_bytes(), b"a\n" + Path("in").read_bytes() + b"b\n")

    def test_show_refuses_endless_repeats(self):
        self.refused(2, "show in --type u8 --shape 1000000000,1000000 --pitch 0,0", "repeat")
