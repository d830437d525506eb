"""An output appears whole or not at all, whatever it is and whatever goes wrong."""

import itertools
import os
import resource
import signal
import stat
import subprocess
from pathlib import Path

import numpy as np

from command_case import CommandCase

DATA = bytes(range(256)) * 64


class Files(CommandCase):
    def setUp(self):
        super().setUp()
        Path("in").write_bytes(DATA)
        Path("out").write_bytes(b"old")

    def test_no_room_keeps_every_old_file(self):
        def limit_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

        # The limit would also cut short, and so spoil, the counters of a build for coverage.
        no_counters = os.environ | {"GCOV_PREFIX": os.devnull}
        for line in [
            "convert in out --type u8 --memory 4K",
            "convert in new --type u8",
            "convert in out --type u8 --shape 1,1 --to-pitch 5001",
            "quantize in out --type u8 --to u1 --compute mx --block 1 --scale-out new",
        ]:
            self.refused(1, line, "File too large", preexec_fn=limit_files, env=no_counters)

    def test_a_full_device_is_reported(self):
        with open("/dev/full", "wb") as full:
            for line in ["convert in - --type u8", "show in --type u8", "--help"]:
                self.refused(1, line, "No space left", stdout=full)

    def test_a_signal_keeps_the_old_file(self):
        before = self.snapshot()
        for number in [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]:
            with subprocess.Popen(
                self.words("convert - out --type u8 --memory 64K"),
                stdin=subprocess.PIPE,
                preexec_fn=lambda number=number: signal.signal(number, signal.SIG_DFL),
            ) as child:
                # This is more than a pipe holds, so it returns when most has been converted.
                child.stdin.write(DATA * 100)
                child.stdin.flush()
                self.assertEqual(Path("out").read_bytes(), b"old")
                child.send_signal(number)
                self.assertEqual(child.wait(), -number)
            self.assertEqual(self.snapshot(), before)

    def test_an_output_and_its_scales_appear_together_or_not_at_all(self):
        line = (
            "quantize - out --type u8 --shape -1,256 --to u4 --compute minmax --block 1,256"
            " --scale-out scale --zero-point-out zero --memory 64K"
        )
        names = ["out", "scale", "zero"]
        for blocked, others_exist in itertools.product(names, [False, True]):
            for name in names:
                Path(name).unlink(missing_ok=True)
                if others_exist and name != blocked:
                    Path(name).write_bytes(b"old " + name.encode())
            wanted = self.snapshot() | {blocked: False}
            with subprocess.Popen(
                self.words(line), stdin=subprocess.PIPE, stderr=subprocess.PIPE
            ) as child:
                # This is more than a pipe holds, so the outputs are open when it returns.
                child.stdin.write(DATA * 100)
                child.stdin.flush()
                os.mkdir(blocked)
                _, said = child.communicate()
            self.assertEqual(child.returncode, 1)
            self.assertRegex(said.decode(), f"{blocked}.* directory")
            self.assertEqual(self.snapshot(), wanted)
            os.rmdir(blocked)

        self.ok(line, DATA)
        sizes = {name: len(content) for name, content in self.snapshot().items()}
        self.assertEqual(sizes, {"in": len(DATA), "out": len(DATA) // 2, "scale": 256, "zero": 32})

    def test_the_input_can_be_the_output(self):
        self.ok("convert in in --type u8 --shape 64,256 --axes 1,0 --to u16 --memory 4K")
        wanted = np.frombuffer(DATA, np.uint8).reshape(64, 256).T.astype("<u2")
        self.assertTrue(Path("in").read_bytes() == wanted.tobytes())

    def test_a_link_is_followed_and_permissions_are_kept(self):
        os.chmod("out", 0o640)
        os.mkdir("folder")
        os.symlink("../out", "folder/link")
        self.ok("convert in folder/link --type u8")
        self.assertTrue(Path("folder/link").is_symlink())
        self.assertEqual(Path("out").read_bytes(), DATA)
        self.assertEqual(stat.S_IMODE(os.stat("out").st_mode), 0o640)

    def test_a_fifo_is_written_and_stays_one(self):
        os.mkfifo("fifo.npy")
        reader = os.open("fifo.npy", os.O_RDONLY | os.O_NONBLOCK)
        self.addCleanup(os.close, reader)
        self.ok("convert - fifo.npy --type u8 --shape -1,256", DATA)
        np.save("wanted", np.frombuffer(DATA, np.uint8).reshape(64, 256))
        self.assertEqual(os.read(reader, 1 << 16), Path("wanted.npy").read_bytes())
        self.assertTrue(Path("fifo.npy").is_fifo())

    def test_the_null_device_takes_what_is_not_wanted(self):
        self.ok("quantize in /dev/null --type u8 --to u4 --compute absmax --scale-out s.npy")
        self.assert_same("s.npy", np.float32([17]))
        self.assertTrue(Path("/dev/null").is_char_device())

    def test_standard_output_may_be_a_file_opened_to_append(self):
        for name in ["-", "/dev/fd/1"]:
            with open("out", "ab") as file:
                self.ok(f"convert in {name} --type u8 --shape 2", stdout=file)
        self.assertEqual(Path("out").read_bytes(), b"old\0\1\0\1")

    def test_a_warning_does_not_land_in_the_output(self):
        self.ok("convert - out --type u16", b"abc", preexec_fn=lambda: os.close(2))
        self.assertEqual(Path("out").read_bytes(), b"ab")
