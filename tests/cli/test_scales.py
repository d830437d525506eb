"""Computed scales: their values, their files, and reading them back."""

from pathlib import Path

import numpy as np

from command_case import CommandCase

E2M1 = np.float32([0, 0.5, 1, 1.5, 2, 3, 4, 6])


class Scales(CommandCase):
    def setUp(self):
        super().setUp()
        self.x = self.rng.normal(size=(24, 96)).astype(np.float32)
        np.save("x", self.x)

    def block_maxima(self, size):
        return np.abs(self.x).reshape(24, -1, size).max(axis=2)

    def test_absmax_for_the_array_and_each_axis(self):
        for block, axis in [("", None), ("--block 1,all", 1), ("--block all,1", 0)]:
            scale = np.abs(self.x).max(axis=axis, keepdims=True) / np.float32(127)
            for memory in ["256M", "48K"]:
                self.ok(
                    f"quantize x.npy q.npy --to i8 --compute absmax {block} --scale-out s.npy "
                    f"--memory {memory}"
                )
                self.assert_same("s.npy", scale)
                self.assert_same("q.npy", np.rint(self.x / scale).astype(np.int8))

    def test_minmax_there_and_back(self):
        self.ok(
            "quantize x.npy q.u4 --to u4 --compute minmax --block 1,all --scale-out s.npy "
            "--zero-point-out z.npy"
        )
        low, high = self.x.min(1, keepdims=True), self.x.max(1, keepdims=True)
        scale = (high - low) / np.float32(15)
        zero = np.rint(-low / scale)
        self.assert_same("s.npy", scale)
        self.assert_same("z.npy", zero.astype(np.uint8))
        self.ok("promote q.u4 y.npy --type u4 --shape -1,96 --scale s.npy --zero-point z.npy")
        codes = np.clip(np.rint(self.x / scale) + zero, 0, 15)
        self.assert_same("y.npy", (codes - zero) * scale)

    def test_mx_scales_raw_and_in_npy(self):
        exponent = np.floor(np.log2(self.block_maxima(32))) - 2
        line = "quantize x.npy q --to e2m1 --compute mx --block 1,32 --scale-out"
        self.ok(f"{line} s.npy")
        self.ok(f"{line} s.e8m0")
        self.assert_same("s.npy", np.float32(2) ** exponent)
        self.assertEqual(Path("s.e8m0").read_bytes(), (exponent + 127).astype("u1").tobytes())

        scale = np.repeat(np.load("s.npy"), 32, axis=1)
        nearest = E2M1[np.abs(np.abs(self.x / scale)[..., None] - E2M1).argmin(-1)]
        for file in ["s.npy", "s.e8m0 --scale-type e8m0"]:
            self.ok(f"promote q y.npy --type e2m1 --shape 24,96 --block 1,32 --scale {file}")
            self.assert_same("y.npy", np.copysign(nearest, self.x) * scale)

    def test_pow2_goes_with_the_outputs_axes(self):
        self.ok(
            "quantize x.npy q.npy --to i8 --compute pow2 --block 1,32 --axes 1,0 "
            "--scale-out s.npy --scale-type f16"
        )
        scale = 2 ** np.ceil(np.log2(self.block_maxima(32) / 127))
        self.assert_same("s.npy", scale.astype(np.float16).T)

    def test_nvfp4_there_and_back(self):
        self.ok(
            "quantize x.npy q --to e2m1 --compute absmax --block 1,16 --scale-out s.npy "
            "--global-scale-out g.npy"
        )
        whole = np.abs(self.x).max() / np.float32(6) / np.float32(448)
        self.assert_same("g.npy", np.array(whole))
        fraction, exponent = np.frexp(self.block_maxima(16) / np.float32(6) / whole)
        self.assert_same("s.npy", np.ldexp(np.rint(fraction * 16) / 16, exponent))

        self.ok(
            "promote q y.npy --type e2m1 --shape 24,96 --block 1,16 --scale s.npy "
            "--global-scale g.npy"
        )
        scale = np.repeat(np.load("s.npy"), 16, axis=1) * whole
        nearest = E2M1[np.abs(np.abs(self.x / scale)[..., None] - E2M1).argmin(-1)]
        self.assert_same("y.npy", np.copysign(nearest, self.x) * scale)

    def test_an_empty_input_still_has_a_scale(self):
        self.ok("quantize - q.npy --type f32 --to i8 --compute absmax --scale-out s.npy")
        self.assert_same("q.npy", np.zeros(0, np.int8))
        self.assert_same("s.npy", np.float32([2.0**-149]))
