"""Inputs larger than the command's 256 MiB go through in less."""

import os
import subprocess

import numpy as np

from command_case import CommandCase

SIDE = 9000  # of a square of f32: 309 MiB
LIMIT_KIB = 256 << 10


class Memory(CommandCase):
    def setUp(self):
        super().setUp()
        with open("in", "wb") as file:
            file.truncate(4 * SIDE * SIDE)
            file.seek(4 * (8000 * SIDE + 17))
            file.write(np.float32(5).tobytes())

    def peak_kib(self, line, piped):
        line += f" --type f32 --shape {SIDE},{SIDE} --to i8"
        with subprocess.Popen(
            ["cat", "in" if piped else os.devnull], stdout=subprocess.PIPE
        ) as cat:
            child = subprocess.Popen(self.words(line), stdin=cat.stdout)
            _, child.returncode, usage = os.wait4(child.pid, 0)
        self.assertEqual(child.returncode, 0, line)
        return usage.ru_maxrss

    def test_files_and_pipes(self):
        for line, place, value in [
            ("convert in out --axes 1,0", 17 * SIDE + 8000, 5),
            ("convert - out", 8000 * SIDE + 17, 5),
            ("convert - out --axes 1,0", 17 * SIDE + 8000, 5),
            ("quantize in out --compute absmax --block all,1 --scale-out s", 8000 * SIDE + 17, 127),
        ]:
            self.assertLess(self.peak_kib(line, piped=" - " in line), LIMIT_KIB, line)
            got = np.fromfile("out", np.int8)
            self.assertEqual((got.size, np.count_nonzero(got), got[place]), (SIDE * SIDE, 1, value))
            del got

    def test_indices_and_padding(self):
        np.save("index", np.arange(SIDE)[::-1])
        self.assertLess(self.peak_kib("convert in out --take index.npy", piped=False), LIMIT_KIB)
        got = np.fromfile("out", np.int8)
        self.assertEqual((np.count_nonzero(got), got[999 * SIDE + 17]), (1, 5))
        del got
        line = f"convert in {os.devnull} --crop :1,:1 --to-shape {SIDE},{4 * SIDE}"
        self.assertLess(self.peak_kib(line, piped=False), LIMIT_KIB)
