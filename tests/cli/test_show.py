"""pitchview show: its text and its pictures."""

import struct
import zlib
from pathlib import Path

import numpy as np

from command_case import CommandCase


def predict(kind, left, up, corner):
    paeth = min([left, up, corner], key=lambda value: abs(left + up - corner - value))
    return [0, left, up, (left + up) // 2, paeth][kind]


def read_png(data):
    """Decodes 8-bit grey or RGB, as rows x columns x channels."""
    chunks, at = {}, 8
    while at < len(data):
        size, name = struct.unpack_from(">I4s", data, at)
        chunks[name] = chunks.get(name, b"") + data[at + 8 : at + 8 + size]
        at += size + 12
    columns, rows, _, colour = struct.unpack_from(">IIBB", chunks[b"IHDR"])
    channels = 3 if colour == 2 else 1
    lines = np.frombuffer(zlib.decompress(chunks[b"IDAT"]), np.uint8).reshape(rows, -1).astype(int)
    image = np.zeros((rows + 1, columns + 1, channels), int)
    for y, x, c in np.ndindex(rows, columns, channels):
        guess = predict(lines[y, 0], image[y + 1, x, c], image[y, x + 1, c], image[y, x, c])
        image[y + 1, x + 1, c] = (lines[y, 1 + x * channels + c] + guess) % 256
    return image[1:, 1:].astype(np.uint8)


class Text(CommandCase):
    def test_the_formats_are_listed(self):
        lines = [line.split() for line in self.ok("formats").decode().splitlines()]
        self.assertIn(["v210", "12", "16"], [words[:3] for words in lines])
        self.assertIn(["q4_k", "only)"], [words[:1] + words[-1:] for words in lines])

    def test_layout_range_and_corners(self):
        data = np.arange(2 * 8 * 10, dtype=np.uint8).tobytes()
        wanted = """\
type    u8
shape   [2, 8, 7]
pitch   [80, 10, 1]
start   1
end     158 of 160 bytes
range   1 to 157
mean    79
std     46.14109
slice   [1, :, :]
[[ 81  82  83 ...  85  86  87]
 [ 91  92  93 ...  95  96  97]
 [101 102 103 ... 105 106 107]
 ...
 [131 132 133 ... 135 136 137]
 [141 142 143 ... 145 146 147]
 [151 152 153 ... 155 156 157]]
"""
        Path("in").write_bytes(data)
        options = "--type u8 --shape -1,8,7 --pitch 80,10 --start 1 --slice 1,:,:"
        for line in [f"show in {options}", f"show in {options} --memory 1K", f"show - {options}"]:
            self.assertEqual(self.ok(line, data).decode(), wanted)

    def test_other_kinds_of_array(self):
        for array, says in [
            (np.float32([1.5, np.nan, -np.inf, -2]), "1.5, with 1 NaN and 1 Inf\nmean    -0.25\n"),
            (np.uint64([2**64 - 1, 2**63 + 1]), "9223372036854775809 to 18446744073709551615"),
            (np.complex64([1 - 2j, 3j]), "mean    0.5+0.5i\nstd     2.54951\n"),
            (np.arange(6).reshape(1, 2, 3), "slice   [:, :, 2]\n[[2 5]]\n"),
            (np.float32([np.nan]), "no finite value"),
            (np.complex64([1 - 2j, 3j]), "[1-2i 0+3i]"),
            (np.uint32(4000000001), "slice   []\n4000000001\n"),
            (np.zeros((0, 4)), "shape   [0, 4]"),
        ]:
            np.save("in", array)
            self.assertIn(says, self.ok("show in.npy").decode())
        self.assertIn(b"[4bit]\nstart   4bit", self.ok("show - --type i4 --start 4bit", b"ab"))

    def test_tiles_are_joined_without_loss(self):
        array = 1e9 + self.rng.normal(size=(300, 70)) + np.linspace(0, 9, 300)[:, None]
        np.save("in", array)
        for memory in ["256M", "4K"]:
            text = self.ok(f"show in.npy --memory {memory}").decode()
            found = dict(line.split(maxsplit=1) for line in text.splitlines() if line[0].isalpha())
            self.assertAlmostEqual(float(found["mean"]), array.mean(), delta=0.01)
            self.assertEqual(found["std"], f"{array.astype(np.longdouble).std():.7g}")

    def test_a_crop_and_a_missing_code(self):
        np.save("in", np.int16([[7, 7, 7], [-99, 2, 4]]))
        text = self.ok("show in.npy --crop 1: --missing -99").decode()
        self.assertIn(
            "cropped [1, 3]\nrange   2 to 4, with 1 missing\nmean    3\nstd     1\n", text
        )
        self.refused(2, "show in.npy --missing 99999", "i16 cannot hold")

    def test_wrong_slices(self):
        np.save("in", np.zeros((2, 4, 5)))
        self.refused(2, "show in.npy --slice :,:", "each of the 3 axes")
        self.refused(2, "show in.npy --slice 2,:,:", "whose extent is 2")
        self.refused(2, "show in.npy --slice :,:,:", "3 colons")


class Pictures(CommandCase):
    def setUp(self):
        super().setUp()
        if b"PNG: no" in self.ok("info"):
            self.skipTest("built without libpng")
        self.pixels = self.rng.integers(0, 256, (30, 41, 3), dtype=np.uint8)
        self.pixels[0, 0], self.pixels[0, 2] = 0, 255

    def picture(self, array, options=""):
        np.save("in", array)
        self.ok(f"show in.npy --png out.png {options}")
        return read_png(Path("out.png").read_bytes())

    def test_colour_and_grey(self):
        self.assert_same(self.picture(self.pixels, "--memory 64K"), self.pixels)
        self.assert_same(self.picture(self.pixels.transpose(2, 0, 1), "--slice :,:,:"), self.pixels)
        self.assert_same(
            self.picture(self.pixels * 0.5 - 9, "--slice :,:,1"), self.pixels[..., 1:2]
        )

    def test_a_large_slice_is_thinned(self):
        grey = self.pixels[..., 0]
        self.assert_same(self.picture(grey, "--memory 4K")[..., 0], grey[::2, ::2])

    def test_magnitudes_and_values_that_are_not_finite(self):
        got = self.picture(np.complex64([0, 3 + 4j, 1j, np.nan, np.inf]))
        self.assertEqual(got.ravel().tolist(), [0, 255, 51, 0, 255])

    def test_the_input_is_not_drawn_over(self):
        np.save("in", self.pixels)
        self.refused(2, "show in.npy --png in.npy", "is the input")
