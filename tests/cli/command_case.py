"""A test case that runs the command in an empty folder of its own."""

import os
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

COMMAND = os.path.abspath(os.environ["PITCHVIEW_COMMAND"])
ON_GPU = os.environ.get("PV_TEST_GPU") == "1"
SEED = int(os.environ.get("PV_SEED", "1"))
TIMEOUT_SECONDS = 300


def commas(values):
    return ",".join(str(value) for value in values)


def in_bits(steps):
    return commas(f"{step}bit" for step in steps)


class CommandCase(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="pitchview-cli-")
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)
        self.rng = np.random.default_rng(SEED)

    def words(self, line):
        return [COMMAND, *shlex.split(line), *(["--device", "cuda"] if ON_GPU else [])]

    def call(self, line, stdin=b"", **more):
        more.setdefault("stdout", subprocess.PIPE)
        more["input" if isinstance(stdin, bytes) else "stdin"] = stdin
        return subprocess.run(
            self.words(line), stderr=subprocess.PIPE, timeout=TIMEOUT_SECONDS, check=False, **more
        )

    def ok(self, line, stdin=b"", says="", **more):
        """Returns standard output. Standard error holds `says`, or is empty."""
        done = self.call(line, stdin, **more)
        self.assertEqual(done.returncode, 0, f"{line}\n{done.stderr.decode()}")
        if says:
            self.assertIn(says, done.stderr.decode(), line)
        else:
            self.assertEqual(done.stderr.decode(), "", line)
        return done.stdout

    def refused(self, status, line, says, stdin=b"", **more):
        """The call fails with this status and message, and changes no file."""
        before = self.snapshot()
        done = self.call(line, stdin, **more)
        self.assertEqual(done.returncode, status, f"{line}\n{done.stderr.decode()}")
        self.assertIn(says, done.stderr.decode(), line)
        self.assertEqual(self.snapshot(), before, line)

    def snapshot(self):
        return {path.name: path.is_file() and path.read_bytes() for path in Path().iterdir()}

    def assert_same(self, got, wanted, note=""):
        """The same type, shape and bits. `got` may be the name of a .npy file."""
        got = np.load(got) if isinstance(got, str) else got
        self.assertEqual((got.dtype, got.shape), (wanted.dtype, wanted.shape), note)
        np.testing.assert_array_equal(got, wanted, note)
        self.assertTrue(got.tobytes() == wanted.tobytes(), f"the bits differ: {note}")
