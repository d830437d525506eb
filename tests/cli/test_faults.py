"""Each allocation and CUDA call of a run fails in turn. It needs the command with failing.c."""

import itertools
import os
from pathlib import Path

import numpy as np

from command_case import CommandCase

ARRAY = np.arange(-32, 32, dtype=np.float32).reshape(4, 16)
LINES = [
    "convert - out --type f32 --shape 4,16 --axes 1,0 --to i8 --clipped",
    "quantize in.npy out --to u4 --compute minmax --block all,1 --scale-out s --zero-point-out z",
    "quantize in.npy out --to u2 --levels levels.npy --scale in.npy",
    "convert - out --type u2 --shape 4,16 --table levels.npy --take 3,-1,0 --to-shape 4,17",
]


class Faults(CommandCase):
    def fail_in_turn(self, line, variable, says):
        """A run gives the right files, or says why not and leaves the old ones."""
        before = self.snapshot()
        self.assertEqual(self.call(line, ARRAY.tobytes()).returncode, 0, line)
        wanted = self.snapshot()
        failures = 0
        for turn in itertools.count():
            for name in wanted.keys() - before.keys():
                Path(name).unlink(missing_ok=True)
            Path("out").write_bytes(before["out"])
            done = self.call(line, ARRAY.tobytes(), env=os.environ | {variable: str(turn)})
            note = f"{variable}={turn} {line}\n{done.stderr.decode()}"
            self.assertIn(done.returncode, [0, 1], note)
            self.assertEqual(self.snapshot(), before if done.returncode else wanted, note)
            if b"nothing left to fail" in done.stderr:
                break
            if done.returncode:
                self.assertRegex(done.stderr.decode(), says, note)
                failures += 1
        self.assertGreater(failures, 2, line)

    def fail_each_line(self, variable, says):
        np.save("in", ARRAY)
        np.save("levels", np.float32([-3, -1, 1, 3]))
        for line in LINES:
            Path("out").write_bytes(b"old")
            self.fail_in_turn(line, variable, says)

    def test_every_host_allocation_may_fail(self):
        self.fail_each_line("PV_FAIL_HOST", "out of host memory|Cannot allocate memory")

    def test_every_cuda_call_may_fail(self):
        self.fail_each_line("PV_FAIL_CUDA", "cudaError")
