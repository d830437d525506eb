"""Each option gives the values that it should."""

from pathlib import Path

import numpy as np

from command_case import CommandCase


def floats(*values):
    return np.array(values, np.float32).tobytes()


def splitmix(state):
    state = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ state >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return state ^ state >> np.uint64(31)


class Values(CommandCase):
    def test_known_bytes(self):
        halves = floats(0.5, 1.5, -2.5, -0.25)
        rows = [
            ("unpack --type i2", "e4", "00 01 fe ff"),
            ("unpack --type ci4be --conjugate", "0f 2d", "00 01 02 03"),
            ("unpack --type u4 --align-msb", "21", "10 20"),
            ("unpack --type u10", "01 08 30 c0 ff", "01 00 02 00 03 00 ff 03"),
            ("unpack --type raw10 --shape 1,3", "01 02 03 00 39", "05 00 0a 00 0f 00"),
            ("pack --type raw10 --shape 4 --to u8 --align-msb", "01 02 03 04 ff", "01 02 03 04"),
            ("pack --type i8 --to i4 --shape 2,3", "01 fe 07 03 fc 05", "e1 37 5c"),
            ("pack --type i8 --to i4 --shape 2,3 --to-pitch 3", "01fe0703fc05", "e10700c30500"),
            ("pack --type i8 --to i4 --symmetric", "80 7f", "79"),
            ("convert --type f32 --to i8", halves, "00 02 fe 00"),
            ("convert --type f32 --to i8 --round away", halves, "01 02 fd 00"),
            ("convert --type f32 --to i8 --round zero", halves, "00 01 fe 00"),
            ("convert --type f32 --to i8 --round down", halves, "00 01 fd ff"),
            ("convert --type f32 --to i8 --round up", halves, "01 02 fe 00"),
            ("convert --type f32 --to e5m2", floats(1, 1e9), "3c 7b"),
            ("convert --type f32 --to e5m2 --no-saturate", floats(1, 1e9), "3c 7c"),
            ("promote --type u8 --zero-point 1 --scale -2 --offset .5", "00 03", floats(2.5, -3.5)),
            ("promote --type u8 --scale 4 --specialize", "02", floats(8)),
            ("unpack --type raw10 --shape 1,2 --specialize", "01 02 03 00 39", "05 00 0a 00"),
            ("promote --type u8 --scale 4 --gain", "02", floats(0.5)),
            ("promote --type u8 --scale 4 --global-scale 3", "02", floats(24)),
            ("promote --type u2 --levels -3,-1,1,3", "1b", floats(3, 1, -1, -3)),
            ("promote --type u32 --zero-point 16777216", "01 00 00 01", floats(0)),
            ("promote --type u32 --zero-point 16777216 --f64", "01 00 00 01", floats(1)),
            ("quantize --type f32 --to u2 --levels -3,-1,1,3", floats(9, 0.5, -2, -0.5), "4b"),
            ("quantize --type f32 --to i8 --scale 14", floats(91), "06"),
        ]
        for line, *both in rows:
            data, wanted = (bytes.fromhex(b) if isinstance(b, str) else b for b in both)
            self.assertEqual(self.ok(f"{line} - -", data).hex(), wanted.hex(), line)

    def test_npy_files_are_those_that_numpy_writes(self):
        values = self.rng.integers(0, 100, (3, 4, 5))
        arrays = [values.astype(code) for code in ["u1", ">i2", "<u8", "f2", ">f8", "c8", ">c16"]]
        arrays += [np.asfortranarray(values), np.float32(1.5), np.zeros((0, 5), "i4"), values > 50]
        for number, array in enumerate(arrays):
            with open("in.npy", "wb") as file:
                np.lib.format.write_array(file, np.asarray(array), (1 + number % 3, 0))
            np.save("wanted", np.array(array, "u1" if array.dtype == bool else None, order="C"))
            self.ok("convert in.npy out.npy")
            self.assertEqual(Path("out.npy").read_bytes(), Path("wanted.npy").read_bytes())

    def test_a_complex_integer_goes_to_npy_and_back(self):
        self.ok("unpack - pairs.npy --type ci4 --shape 1,2 --axes 1,0", b"\x21\x98")
        self.assert_same("pairs.npy", np.array([[[1, 2]], [[-8, -7]]], np.int8))
        self.ok("convert pairs.npy out.npy --type ci8 --to complex64")
        self.assert_same("out.npy", np.array([[1 + 2j], [-8 - 7j]], np.complex64))

    def test_levels_from_a_file(self):
        np.save("levels", np.array([0.1, -7]))
        got = self.ok("promote - - --type u1 --shape 2 --levels levels.npy", b"\x01")
        self.assertEqual(got, floats(-7, 0.1))

    def test_clipped_counts_over_all_tiles(self):
        values = np.tile(np.float32([0, 7.4, 7.6, np.nan, -9]), 400)
        line = "quantize - out --type f32 --to i4 --clipped --memory 4K"
        self.ok(line, values.tobytes(), says="clipped 1200 of 2000 values (60%)")

    def test_stochastic_rounding_follows_the_outputs_order(self):
        values = self.rng.integers(0, 1600, (40, 70)) / np.float32(16)
        np.save("in", values.T.astype(np.float32, order="C"))
        index = np.arange(values.size, dtype=np.uint64).reshape(values.shape) + np.uint64(1001)
        draws = splitmix(splitmix(np.uint64([7])) + index * np.uint64(0x9E3779B97F4A7C15))
        goes_up = (draws >> np.uint64(40)) < values % 1 * 2**24
        self.ok(
            "convert in.npy out.npy --to u8 --round stochastic --seed 7 --first-index 1000 "
            "--axes 1,0 --memory 8K"
        )
        self.assert_same("out.npy", (np.floor(values) + goes_up).astype(np.uint8))
