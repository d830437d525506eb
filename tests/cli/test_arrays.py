"""--crop, --take, --to-shape, --to-start, --table, --missing and --compute range, case by case."""

import subprocess
from pathlib import Path

import numpy as np

from bits import camera_rows
from command_case import CommandCase


class KnownResults(CommandCase):
    def check(self, line, stdin, wanted):
        self.assert_same(np.frombuffer(self.ok(line, stdin), wanted.dtype), wanted, line)

    def test_unsigned_integers_of_fits_are_exact(self):
        for bits, text, values in [
            (32, "80000001 800003E8", [1, 1000]),
            (64, "8000000000000001 7FFFFFFFFFFFFFFF", [1, 2**64 - 1]),
        ]:
            stored, wanted = bytes.fromhex(text), np.array(values, f"u{bits // 8}")
            for options in [f"--offset {1 << bits - 1}", f"--scale 1 --offset {1 << bits - 1}.0"]:
                self.check(f"promote - - --type i{bits}be --to u{bits} {options}", stored, wanted)
                line = f"quantize - - --type u{bits} --to i{bits}be {options}"
                self.assertEqual(self.ok(line, wanted.tobytes()), stored)

    def test_whole_numbers_that_no_double_holds(self):
        for options, wanted in [
            ("--offset 9223372036854775807", 2**63 + 4),
            ("--offset 18446744073709551605", 2**64 - 6),
            ("--zero-point -9007199254740993", 2**53 + 6),
        ]:
            self.check(f"promote - - --type u8 --to u64 {options}", b"\5", np.uint64([wanted]))

    def test_a_missing_code_is_nan(self):
        line = "promote - - --type i16be --missing -32767 --scale 0.5"
        got = np.frombuffer(self.ok(line, bytes.fromhex("8001 0002")), np.float32)
        np.testing.assert_array_equal(got, [np.nan, 1])

    def test_nan_is_the_missing_code_and_data_stays_clear_of_it(self):
        line = "quantize - - --type f32 --to i16 --scale 0.5 --offset 10 --missing -32768"
        values = np.float32([np.nan, 10, 11, -1e9])
        self.check(line, values.tobytes(), np.int16([-32768, 0, 2, -32767]))
        line = "convert - - --type f32 --to u64 --missing 18446744073709551615"
        self.check(line, np.float32([np.nan, np.inf]).tobytes(), np.uint64([2**64 - 1, 2**64 - 2]))

    def test_values_get_the_codes_of_their_own_range(self):
        line = (
            "quantize - - --type f32 --to u8 --compute range --scale-out s.npy --offset-out o.npy"
        )
        self.check(line, np.float32([280, 280.25, 281]).tobytes(), np.uint8([0, 64, 255]))
        self.assert_same("s.npy", np.float32([1]) / 255)
        self.assert_same("o.npy", np.float32([280]))

    def test_the_last_entry_of_a_12_bit_table(self):
        np.save("table", np.arange(4096, dtype=np.uint16) * 3)
        line = "convert - - --type i12 --shape 1 --table table.npy"
        self.check(line, b"\xff\x0f", np.uint16([3 * 4095]))

    def test_100000_rows_by_index(self):
        rows = self.rng.integers(0, 256, (100_000, 16), np.uint8)
        index = self.rng.permutation(len(rows))
        np.save("in", rows)
        np.save("index", index)
        self.ok("convert in.npy out.npy --take index.npy")
        self.assert_same("out.npy", rows[index])


class Choosing(CommandCase):
    def setUp(self):
        super().setUp()
        self.x = np.arange(6 * 8 * 3, dtype=np.int16).reshape(6, 8, 3)
        np.save("x", self.x)

    def check(self, options, wanted, stdin=b"", verb="convert"):
        self.ok(f"{verb} x.npy out.npy {options}", stdin)
        self.assert_same("out.npy", wanted, options)

    def test_crops_as_numpy_writes_them(self):
        for text, wanted in [
            ("0:4,:,::2", self.x[0:4, :, ::2]),
            ("'[1:-1, -3:]'", self.x[1:-1, -3:]),
            ("1:, :2", self.x[1:, :2]),
            ("...,::-1", self.x[..., ::-1]),
            ("4:1:-2,...,1:", self.x[4:1:-2, ..., 1:]),
            ("2,-1", self.x[2:3, -1:]),
            ("3:3", self.x[3:3]),
        ]:
            self.check(f"--crop {text}", wanted)

    def test_lists_as_people_save_them(self):
        index = np.array([5, 0, 0, 3])
        np.save("column", index[:, None].astype(">u2"))
        np.save("row", np.array([index], np.float64))
        np.savetxt("numpy.txt", index, header="rows")
        Path("sheet.csv").write_bytes(b"\xef\xbb\xbf5\r\n0\r\n0\r\n3\r\n")
        Path("printed").write_text("[5 0\n 0 3]")
        Path("raw").write_bytes(b"head" + index.astype("<i4").tobytes())
        files = ["column.npy", "row.npy", "numpy.txt", "sheet.csv", "printed", "5,0,0,3", "-"]
        for given in [*files, "raw --take-type i32 --take-start 4"]:
            self.check(f"--take {given}", self.x[index], b"5\n0\n0\n3\n")
        self.check("--take 2,1,0 --take-axis -1", self.x[..., ::-1])
        self.check("--take 4", self.x[4:5])
        self.check("--take -", self.x[:0])

    def test_a_negative_index_leaves_padding(self):
        self.check("--take 1,-1", np.stack([self.x[1], 0 * self.x[1]]))
        self.check("--take -1,1 --pad 9", np.stack([0 * self.x[1] + 9, self.x[1]]))
        self.ok("convert x.npy out.npy --take -1,5 --to i8 --clipped", says="clipped 16 of 24 ")

    def test_padding(self):
        rgba = np.pad(self.x, [(0, 0), (0, 0), (0, 1)], constant_values=255)
        self.check("--to-shape -1,-1,4 --pad 255", rgba)
        self.check("--to-shape 4,6,8 --axes 2,0,1 --pad 255", rgba.transpose(2, 0, 1))
        self.check("--to-shape 6x8x4 --pad nan --missing 255", rgba)
        self.check("--crop :0 --to-shape 1,-1,-1 --pad 7", np.full((1, 8, 3), 7, np.int16))

    def test_a_start_for_the_output(self):
        self.assertEqual(self.ok("convert - - --type u8 --to-start 3", b"ab"), b"\0\0\0ab")
        self.ok("convert - out --type u8 --to-start 4bit", b"\x21\x43")
        self.assertEqual(Path("out").read_bytes(), b"\x10\x32\x04")

    def test_tables(self):
        self.assertEqual(
            self.ok("convert - - --type u2 --to u8 --table 9,8,7,6", b"\xe4"), b"\t\b\7\6"
        )
        pixels = self.rng.integers(0, 1024, (3, 10))
        curve = self.rng.normal(size=1024).astype(np.float16)
        curve.tofile("curve")
        line = "- out.npy --type raw10 --shape 3,10 --table curve --table-type f16"
        self.ok(f"convert {line}", camera_rows(pixels, "raw10").tobytes())
        self.assert_same("out.npy", curve[pixels])
        self.ok(f"promote {line} --scale 3", camera_rows(pixels, "raw10").tobytes())
        self.assert_same("out.npy", curve[pixels].astype(np.float32) * 3)

    def test_scales_in_blocks_are_cropped_with_their_codes(self):
        scale = self.rng.random((6, 2, 1), np.float32)
        np.save("scale", scale)
        values = self.x * np.repeat(scale, 4, axis=1)
        options = "--scale scale.npy --block 1,4,all"
        self.check(
            f"{options} --crop ::-2,4:7 --take 2,0", values[::-2, 4:7][[2, 0]], verb="promote"
        )
        self.refused(2, f"promote x.npy out.npy {options} --crop :,1:", "start there at a multiple")
        self.refused(2, f"promote x.npy o {options} --take 0 --take-axis 1", "would break up")

    def test_the_head_of_an_endless_pipe(self):
        for options in ["--crop 2:5", "--take 0,7,900000"]:
            with subprocess.Popen(["yes", "abc"], stdout=subprocess.PIPE) as endless:
                line = f"convert - - --type u8 --shape -1,4 --memory 64K {options}"
                self.assertEqual(self.ok(line, endless.stdout), b"abc\n" * 3)

    def test_refusals_write_nothing(self):
        np.save("late", np.r_[np.zeros(9000, int), 6])
        np.save("mask", np.ones(6, bool))
        np.save("square", np.zeros((2, 2), int))
        Path("columns.csv").write_text("0,1\n2,3\n")
        Path("named.csv").write_text("row\n1\n")
        Path("raw").write_bytes(bytes(8))
        Path("out").write_bytes(b"old")
        for options, says in [
            ("--take late.npy --memory 4K", "entry 9000 of late.npy is 6, but axis 0 has extent 6"),
            ("--take 4 --crop :4", "axis 0 has extent 4"),
            ("--take 1e30", "but axis 0 has extent 6"),
            ("--take 0.5", "no whole number"),
            ("--take mask.npy", "is a mask"),
            ("--take square.npy", "one row or one column"),
            ("--take columns.csv", "several rows and columns"),
            ("--take named.csv", "'row' where number 1 should be"),
            ("--take raw", "such as --take-type i64"),
            ("--take 0 --take-axis 3", "has 3 axes"),
            ("--take-axis 1", "needs --take"),
            ("--take -1 --to rgb565", "cannot be padded"),
            ("--crop 0:7", "has 7 on axis 0, whose extent is 6"),
            ("--crop :,-9:", "has -9 on axis 1"),
            ("--crop 4:2", "needs a negative step"),
            ("--crop ::0", "start:stop:step"),
            ("--crop :,:,:,:", "has 4 ranges"),
            ("--to-shape 6,8", "each of the 3 axes"),
            ("--to-shape 6,7,3", "it only pads"),
            ("--to-shape 6,8,4 --to rgb565", "cannot pad rgb565"),
            ("--missing 0 --to ulaw", "codes of one type"),
            ("--to-shape 0x800000000000000,8,3", "overflows"),
            ("--pad 1", "needs --to-shape"),
            ("--pad white --to-shape 6,8,4", "takes a number"),
            ("--to raw10 --to-start 3bit", "whole bytes"),
            ("--table 1,2,3", "has 3 entries, but i16 needs one for each of its 65536"),
            ("--missing 40000", "which i16 cannot hold"),
            ("--missing -1 --to u64", "-1, which u64 cannot hold"),
            ("--missing 18446744073709551615", "which i16 cannot hold"),
            ("--missing nan", "takes the integer"),
        ]:
            self.refused(2, f"convert x.npy out {options}", says)
        piped = self.call("convert x.npy - --take late.npy --memory 4K")
        self.assertEqual((piped.returncode, piped.stdout), (2, b""))
        self.refused(2, "convert x.npy out.npy --to-start 4", "is for a raw file")
        self.refused(2, "convert raw out --type f32 --missing 0", "says no data with NaN")
        self.refused(2, "convert raw out --type f32 --table 0,1", "at most 16 bits")
        self.refused(2, "convert raw out --type ulaw --table 0,1", "codes of one type")
        line = "quantize x.npy out --to u8 --scale-out s --compute"
        self.refused(2, f"{line} range", "needs --offset-out")
        self.refused(2, f"{line} absmax --offset-out o", "is for --compute range")
        self.refused(2, f"{line} absmax --take -1", "has no scale for that")
        line = "convert - out --type u8 --shape -1,2"
        self.refused(2, f"{line} --take 2,0", "axis 0 has extent 2", b"abcd")
        self.refused(1, f"{line} --take 0,2", "too short", b"abcd")
        self.refused(2, f"{line} --crop 3:", "whose extent is 2", b"abcd")
        self.refused(1, f"{line} --take 1,0 --memory 1K", "out of order", bytes(4000))


class Ranges(CommandCase):
    def test_each_channel_there_and_back_in_one_pass_or_two(self):
        x = (800 + self.rng.normal(size=(400, 30))).astype(np.float32)
        x[self.rng.random(x.shape) < 0.02] = np.nan
        np.save("x", x)
        low, high = np.nanmin(x, 0, keepdims=True), np.nanmax(x, 0, keepdims=True)
        scale = (high - low) / np.float32(254)
        codes = np.where(np.isnan(x), 255, np.rint((x - low) / scale)).astype(np.uint8)
        for memory in ["256M", "40K"]:
            self.ok(
                "quantize x.npy q.npy --to u8 --compute range --block all,1 --missing 255 "
                f"--scale-out s.npy --offset-out o.npy --memory {memory}"
            )
            self.assert_same("s.npy", scale)
            self.assert_same("o.npy", low)
            self.assert_same("q.npy", codes)
        self.ok("promote q.npy y.npy --scale s.npy --offset o.npy --missing 255")
        np.testing.assert_array_equal(
            np.load("y.npy"), np.where(np.isnan(x), x, codes * scale + low)
        )

    def test_blocks_on_more_axes_than_a_view_can_split(self):
        x = self.rng.integers(-9999, 9999, (300, 1, 1, 1, 2, 4, 4, 5), np.int16)
        np.save("x", x)
        self.ok(
            "quantize x.npy q --to i8 --compute absmax --block all,1,1,1,1,2,2,2 --scale-out s.npy "
            "--memory 64K"
        )
        amax = np.abs(x).max(0, keepdims=True)
        for axis in (5, 6, 7):
            amax = np.maximum.reduceat(amax, np.arange(0, x.shape[axis], 2), axis)
        self.assert_same("s.npy", amax / np.float32(127))
