"""What a pipe can and cannot do, and what a terminal sees."""

import os
import pty
import re
import select
import subprocess
from pathlib import Path

import numpy as np

from command_case import CommandCase

ARRAY = (np.arange(600 * 500) % 251).astype(np.uint8).reshape(600, 500)
DATA = ARRAY.tobytes()
SMALL = "--type u8 --memory 64K"


class Pipes(CommandCase):
    def test_what_streams(self):
        """Each input is several times the memory allowed."""
        frames = ARRAY.reshape(-1, 20, 50)
        for options, wanted in [
            ("--shape -1,500", ARRAY),
            ("--shape 600,500 --axes 1,0", ARRAY.T),
            ("--shape -1,20,50 --axes 0,2,1", frames.transpose(0, 2, 1)),
            ("--shape -1,500 --pitch 500,-1 --start 499", ARRAY[:, ::-1]),
            ("--shape 3,5 --pitch 100000 --start 90000", ARRAY[180::200, :5]),
        ]:
            self.ok(f"convert - out.npy {SMALL} {options}", DATA)
            self.assert_same("out.npy", wanted, options)

    def test_a_live_pipe_is_passed_on_as_it_arrives(self):
        """Each piece must come out before the next goes in, and all must equal a file's result."""
        scales = "--to i8 --compute absmax --scale-out s --block 2,all"
        for command, options, sent, expected in [
            ("convert", "--type u8", 1, 1),
            ("convert", "--type u8 --shape -1,5,7 --to u16 --axes 0,2,1", 35, 70),
            ("convert", "--type u8 --shape 6,10 --pitch 16 --start 6", 16, 10),
            ("unpack", "--type raw10 --shape -1,8", 10, 16),
            ("unpack", "--type raw10 --shape 24", 5, 8),
            ("convert", "--type u12 --to i4 --round stochastic", 3, 1),
            ("quantize", f"--type u8 --shape -1,9 {scales}", 18, 18),
        ]:
            data, got = DATA[: 6 * sent], b""
            words = self.words(f"{command} - - {options}")
            pipe = subprocess.PIPE
            with subprocess.Popen(words, stdin=pipe, stdout=pipe, bufsize=0) as process:
                for piece in range(6):
                    process.stdin.write(data[piece * sent :][:sent])
                    while len(got) < (piece + 1) * expected:
                        self.assertTrue(select.select([process.stdout], [], [], 60)[0], options)
                        more = process.stdout.read(4096)
                        self.assertTrue(more, options)
                        got += more
                got += process.communicate()[0]
            Path("in").write_bytes(data)
            self.assertEqual(process.returncode, 0)
            self.assertEqual(got, self.ok(f"{command} in - {options}"), options)

    def test_scales_for_each_row_stream(self):
        self.ok(
            f"quantize - out {SMALL} --shape -1,500 --to u1 --compute absmax --block 1,all "
            "--scale-out s.npy",
            DATA,
        )
        self.assert_same("s.npy", np.full((600, 1), 250, np.float32))

    def test_what_does_not_is_refused_with_the_reason(self):
        scale = "--to u4 --compute absmax --scale-out s"
        for line, says in [
            ("convert - - --shape 600,500 --axes 1,0", "transpose"),
            ("convert - out --shape -1,500 --axes 1,0", "give the first extent"),
            ("convert - - --shape 600,500 --pitch -500 --start 299500", "out of order"),
            ("convert - out --shape -1,100000", "read whole"),
            (f"quantize - out {scale}", "a scale is computed from all of its block"),
            (f"quantize - out {scale} --block 4 --global-scale-out g", "a global scale"),
        ]:
            self.refused(1, f"{line} {SMALL}", says, DATA)
            self.assertEqual(self.call(f"{line} {SMALL}", DATA).stdout, b"")

    def test_planes_are_not_interleaved_a_byte_at_a_time(self):
        line = "convert - out --type u8 --shape 3,400000 --axes 1,0 --memory"
        self.refused(1, f"{line} 1M", "transpose", DATA * 4)
        self.ok(f"{line} 4M", DATA * 4)
        wanted = np.frombuffer(DATA * 4, np.uint8).reshape(3, -1).T
        self.assertTrue(Path("out").read_bytes() == wanted.tobytes())

    def transpose_into_a_pipe(self, temporary_folder):
        """Returns the output, and the number of reads that the command made."""
        with subprocess.Popen(
            self.words("convert in - --type u8 --shape 8000,300 --axes 1,0 --memory 256K"),
            stdout=subprocess.PIPE,
            env=os.environ | {"TMPDIR": temporary_folder},
        ) as child:
            got = child.stdout.read()
            os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
            counters = Path(f"/proc/{child.pid}/io")
            reads = counters.exists() and re.search(r"syscr: (\d+)", counters.read_text())
        self.assertEqual(child.returncode, 0)
        return got, reads and int(reads[1])

    def test_a_large_transpose_into_a_pipe_reads_in_long_runs(self):
        Path("in").write_bytes(DATA * 8)
        wanted = np.frombuffer(DATA * 8, np.uint8).reshape(8000, 300).T.tobytes()
        got, reads = self.transpose_into_a_pipe(os.getcwd())
        self.assertTrue(got == wanted)
        self.assertEqual(os.listdir(), ["in"])
        got, reads_without_a_file = self.transpose_into_a_pipe("missing")
        self.assertTrue(got == wanted)
        if not reads:
            self.skipTest("this kernel does not count a process's reads")
        self.assertLess(5 * reads, reads_without_a_file)

    def test_a_pipe_that_fits_can_do_anything(self):
        got = self.ok("convert - - --type u8 --shape -1,500 --axes 1,0", DATA)
        self.assertTrue(got == ARRAY.T.tobytes())

    def test_a_single_record_may_share_its_pitch(self):
        got = self.ok("convert - - --type u8 --shape -1,3 --to-pitch 2,2", b"abc")
        self.assertEqual(got, b"a\0b\0c\0")

    def test_a_pipe_that_ends_early(self):
        says = "needs 300500 bytes, and there are 300000"
        self.refused(1, f"convert - out {SMALL} --shape 601,500", says, DATA)

    def test_a_file_on_standard_input_is_read_from_where_it_stands(self):
        Path("in").write_bytes(b"header" + DATA)
        with open("in", "rb", buffering=0) as file:
            file.seek(6)
            got = self.ok(f"convert - - {SMALL} --shape -1,500 --axes 1,0", file)
        self.assertTrue(got == ARRAY.T.tobytes())

    def test_npy_through_a_pipe(self):
        np.save("in", ARRAY)
        np.save("two", np.float32(2))
        self.assertTrue(self.ok("convert - - --memory 64K", Path("in.npy").read_bytes()) == DATA)
        self.ok("promote in.npy out.npy --scale -", Path("two.npy").read_bytes())
        self.assert_same("out.npy", ARRAY * np.float32(2))

    def terminal(self):
        ends = pty.openpty()
        for end in ends:
            self.addCleanup(os.close, end)
        return ends

    def test_a_terminal_gets_a_progress_bar(self):
        screen, terminal = self.terminal()
        line = f"convert - out {SMALL} --shape 600,500"
        subprocess.run(self.words(line), input=DATA, stderr=terminal, check=True)
        os.write(terminal, b"$")
        shown = b""
        while not shown.endswith(b"$"):
            shown += os.read(screen, 4096)
        self.assertRegex(shown, rb"^\rconvert \[[# ]+\] +\d+% .*\r\x1b\[K\$$")

    def test_a_terminal_is_no_place_for_data(self):
        _, terminal = self.terminal()
        self.refused(2, "convert - - --type u8", "output is a terminal", b"a", stdout=terminal)
        self.refused(2, "convert - out --type u8", "input is a terminal", terminal)
