"""The video and sound formats, and the recipes for video, against FFmpeg."""

import shutil
import subprocess
import unittest

import numpy as np

import formats
import recipes
from harness import Array, Memory, TestCase

HEIGHT, WIDTH = 6, 100
SIZE = f"-s {WIDTH}x{HEIGHT}"
PLANES = {"v210_y": WIDTH, "v210_cb": WIDTH // 2, "v210_cr": WIDTH // 2}


def ffmpeg(data, source, target, dtype="u1"):
    words = f"ffmpeg -v error {source} -i - {target} -".split()
    done = subprocess.run(words, input=data.tobytes(), stdout=subprocess.PIPE, check=True)
    return np.frombuffer(done.stdout, dtype)


def reformat(data, source, target):
    return ffmpeg(data, f"-f rawvideo -pix_fmt {source} {SIZE}", f"-f rawvideo -pix_fmt {target}")


@unittest.skipUnless(shutil.which("ffmpeg"), "ffmpeg is not installed")
class Ffmpeg(TestCase):
    def noise(self, *shape):
        return self.rng.integers(0, 256, shape, np.uint8)

    def test_v210_decodes_to_the_same_planes(self):
        rows = self.noise(HEIGHT, -(-WIDTH // 48) * 128)
        planes = ffmpeg(rows, f"-f v210 {SIZE}", "-f rawvideo -pix_fmt yuv422p10le", "<u2")
        wanted = np.split(planes, [HEIGHT * WIDTH, HEIGHT * WIDTH * 3 // 2])
        together = formats.decode("v210", rows, 2 * WIDTH, "u16").numpy("u2")
        parts = (together[:, 1::2], together[:, 0::4], together[:, 2::4])
        for (name, count), plane, part in zip(PLANES.items(), wanted, parts, strict=True):
            self.assert_bits(formats.decode(name, rows, count, "u16"), plane.reshape(HEIGHT, -1))
            np.testing.assert_array_equal(part.ravel(), plane)

    def test_v210_encodes_to_the_same_bytes(self):
        # FFmpeg clamps the codes that video keeps for synchronization.
        planes = [self.rng.integers(4, 1020, (HEIGHT, n), np.uint16) for n in PLANES.values()]
        wanted = ffmpeg(
            np.concatenate([plane.ravel() for plane in planes]),
            f"-f rawvideo -pix_fmt yuv422p10le {SIZE}",
            "-c:v v210 -f rawvideo",
        ).reshape(HEIGHT, -1)
        got = sum(
            formats.encode(name, plane, wanted.shape[1])
            for name, plane in zip(PLANES, planes, strict=True)
        )
        np.testing.assert_array_equal(got, wanted)

    def test_rgb565(self):
        rows = self.noise(HEIGHT, 2 * WIDTH)
        wanted = reformat(rows, "rgb565le", "rgb24").reshape(-1, 3) >> np.uint8([3, 2, 3])
        got = formats.decode("rgb565", rows, 3 * WIDTH, "u8")
        self.assert_bits(got, wanted.reshape(HEIGHT, -1))

    def test_dpx10(self):
        green, blue, red = planes = self.rng.integers(0, 1024, (3, HEIGHT, WIDTH), np.uint16)
        file = ffmpeg(
            planes.astype(">u2"), f"-f rawvideo -pix_fmt gbrp10be {SIZE}", "-c:v dpx -f image2pipe"
        )
        rows = file[-4 * HEIGHT * WIDTH :].reshape(HEIGHT, -1)
        wanted = np.stack([red, green, blue], axis=-1).reshape(HEIGHT, -1)
        self.assert_bits(formats.decode("dpx10", rows, 3 * WIDTH, "u16"), wanted)
        np.testing.assert_array_equal(formats.encode("dpx10", wanted, 4 * WIDTH), rows)

    def test_every_code_of_g711(self):
        codes = np.arange(256, dtype=np.uint8)
        for name, peer in (("ulaw", "mulaw"), ("alaw", "alaw")):
            wanted = ffmpeg(codes, f"-f {peer}", "-f s16le", "<i2")
            self.assert_bits(formats.decode(name, codes, 256, "i16"), wanted)

    def test_nv12_and_yuyv(self):
        for name, peer, planar, chroma_rows, pitch in (
            ("nv12", "nv12", "yuv420p", HEIGHT // 2, WIDTH),
            ("yuyv", "yuyv422", "yuv422p", HEIGHT, 2 * WIDTH),
        ):
            frame = self.noise((HEIGHT + chroma_rows) * WIDTH)
            cb, cr = (Array("u8", (chroma_rows, WIDTH // 2)) for _ in range(2))
            y = recipes.decode(name, "u8", (HEIGHT, WIDTH), cb, cr, Memory(frame), pitch)
            got = np.concatenate([plane.numpy("u1").ravel() for plane in (y, cb, cr)])
            np.testing.assert_array_equal(got, reformat(frame, peer, planar))
            again = Memory(bytes(frame.size))
            recipes.encode(name, y, cb, cr, again, pitch)
            np.testing.assert_array_equal(again.read(), frame)
