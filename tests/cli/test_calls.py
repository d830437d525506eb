"""Spellings that are forgiven, calls that are wrong, and the help."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np

from command_case import COMMAND, CommandCase

ROOT = Path(__file__).resolve().parents[2]


class Calls(CommandCase):
    def setUp(self):
        super().setUp()
        Path("in").write_bytes(bytes(range(48)))
        np.save("x", np.ones((4, 6), np.float32))

    def test_spellings(self):
        wanted = np.arange(48, dtype=np.float32).reshape(3, 16)[:, 2:12]
        usual = "convert in out.npy --type u8 --shape 3,10 --pitch 16 --start 2 --to f32"
        for old, *news in [
            ("u8", "U8", "uint8", "UInt8"),
            ("--to f32", "--to=f32", "--to Float32", "--to f32 --device CPU --threads 0x2"),
            ("3,10", "3x10", "3X10", "3\u00d710", "'3 x 10'", "'3, 10'", "3, 10", "'(3, 10)'"),
            ("3,10", "[3,10]", "0x3,0xA", "0x3x0xa", "03,010", "'3 10'"),
            ("16", "0x10", "128bit", "0x80bit", "'128 bits'", "16,1", "16bytes", "'(16,)'"),
            ("convert in out.npy", "CONVERT in out.npy", "promote --zero_point=-0 in out.npy"),
            ("convert in out.npy", "convert --memory 1MiB in --round EVEN out.npy"),
        ]:
            for new in news:
                self.ok(usual.replace(old, new))
                self.assert_same("out.npy", wanted, new)
                os.remove("out.npy")

    def test_names_that_look_like_options(self):
        self.ok("convert --type u8 -- in --help")
        self.assertEqual(Path("--help").read_bytes(), bytes(range(48)))

    def test_wrong_calls(self):
        np.save("row", np.ones(6))
        raw, npy = "convert in out --type u8", "quantize x.npy out --to i4"
        for line, says in [
            ("", "usage"),
            ("cnvert in out", "unknown command 'cnvert'"),
            ("convert in", "needs an input and an output"),
            ("show", "needs a file"),
            ("info now", "one argument too many"),
            ("convert in out", "needs its element type"),
            ("pack in out --type u8", "--to"),
            (f"{raw} --shpe 3", "did you mean --shape?"),
            (f"{raw} --colour", "unknown option --colour"),
            (f"{raw} --to", "--to needs a value"),
            (f"{raw} --to --f64", "--to needs a value"),
            (f"{raw} --f64=1", "takes no value"),
            (f"{raw} --to u33", "unknown type 'u33'"),
            (f"{raw} --to cf32", "--type cu8"),
            (f"{raw} --scale 2", "is for promote and quantize"),
            (f"{raw} --round nearest", "even|away"),
            (f"{raw} --device gpu", "cpu, cuda or cuda:N"),
            (f"{raw} --threads -1", "whole number"),
            (f"{raw} --seed 18446744073709551616", "whole number"),
            (f"{raw} --memory 256", "from 1K"),
            (f"{raw} --shape 3,-1", "only the first"),
            (f"{raw} --shape -1,0", "-1 and 0"),
            (f"{raw} --shape 3,,4", "'3,,4'"),
            (f"{raw} --shape 3,", "'3,'"),
            (f"{raw} --shape 3.5", "'3.5'"),
            (f"{raw} --shape 1,1,1,1,1,1,1,1,1", "at most 8 axes"),
            (f"{raw} --shape 4000000000,4000000000", "overflows"),
            (f"{raw} --shape 99999999999999999999", "it takes extents"),
            (f"{raw} --shape 3 --pitch 1,1", "2 values"),
            (f"{raw} --shape 3,4 --pitch -4", "begins 8 bytes before the file"),
            (f"{raw} --pitch 0", "positive first --pitch"),
            (f"{raw} --start -1", "0 or more"),
            (f"{raw} --shape 3,4 --axes 1,1", "each of the input's 2 axes once"),
            (f"{raw} --shape 3,4 --to f32 --to-pitch 4", "pitches count bytes"),
            (f"{raw} --shape 3,4 --to-pitch -4", "step of -4 bytes"),
            ("convert in out --type ci4 --to f32", "use --to cf32"),
            ("unpack in out --type u8 --to u4", "use pack"),
            ("unpack in out --type u4 --to i8 --align-msb", "with --align-msb both"),
            ("promote in out --type u2 --levels 1,2,3", "need 4 levels"),
            ("promote in out --type u1 --levels 1,nan", "finite"),
            ("promote - out --type u8 --scale -", "only one input"),
            ("convert x.npy out.npy --to bf16", "use --to f32"),
            ("convert x.npy out.npy --to raw10", "a packed format"),
            ("convert x.npy out.npy --to-pitch 32", "padding"),
            ("convert x.npy out --type u8", "brings its own"),
            ("convert x.npy out --shape 6,4", "f32 [4, 6]"),
            (f"{npy} --scale 0", "not zero"),
            (f"{npy} --scale 0,5", "neither a number"),
            (f"{npy} --scale in", "--scale-type"),
            (f"{npy} --scale 2 --scale-type f16", "names none"),
            (f"{npy} --scale row.npy", "must have the input's 2 axes"),
            (f"{npy} --scale x.npy --block 1,4", "must have 1 or 2"),
            (f"{npy} --scale x.npy --block 4", "one for each"),
            (f"{npy} --scale x.npy --block 1,0", "1 or more"),
            (f"{npy} --global-scale x.npy", "single number"),
            (f"{npy} --block 1,2", "--block needs"),
            (f"{npy} --scale-out s", "--compute"),
            (f"{npy} --compute absmax", "--scale-out"),
            (f"{npy} --compute minmax --scale-out s", "--zero-point-out"),
            (f"{npy} --compute mx --scale-out s --scale 2", "drop one"),
            (f"{npy} --compute mx --scale-out s --gain", "no --offset or --gain"),
            (f"{npy} --compute mx --scale-out s --scale-type u8", "float type"),
            (f"{npy} --compute mx --scale-out ./out", "two outputs"),
            (f"{npy} --compute mx --scale-out x.npy", "is the input"),
        ]:
            with self.subTest(line):
                self.refused(2, line, says)

    def test_failures(self):
        Path("cut.npy").write_bytes(Path("x.npy").read_bytes()[:-1])
        Path("text.npy").write_text("not an array at all")
        np.save("objects", np.array([{}]))
        for line, says in [
            ("convert none out --type u8", "cannot open none: No such file"),
            ("convert . out --type u8", "Is a directory"),
            ("convert in none/out --type u8", "cannot create none/out"),
            ("convert in . --type u8", "Is a directory"),
            (
                "convert in out --type u8 --shape 4,10 --pitch 16",
                "needs 58 bytes, and there are 48",
            ),
            ("convert in out --type u8 --shape -1,50", "needs 50 bytes, and there are 48"),
            ("convert in out --type u8 --start 60", "needs 61 bytes, and there are 48"),
            ("convert cut.npy out", "needs 224 bytes, and there are 223"),
            ("convert text.npy out", "no .npy file"),
            ("convert objects.npy out", "'|O'"),
            ("convert x.npy out --device cuda:99", "--device"),
            ("promote x.npy out --scale none.npy", "cannot open none.npy"),
            ("promote x.npy out --scale in --scale-type f32", "check --block"),
        ]:
            with self.subTest(line):
                self.refused(1, line, says)

    def test_bytes_left_over(self):
        for options, rows, says in [
            ("--shape -1,10", 4, "8 bytes left over"),
            ("--shape -1,10 --pitch 15", 3, "3 bytes left over"),
            ("--shape -1,13 --pitch 15 --start 2", 3, "1 byte left over"),
            ("--shape -1,10 --pitch 16", 3, ""),
            ("--shape -1,10 --pitch 19", 3, ""),
            ("--shape -1,10 --pitch 16 --start 4", 3, ""),
            ("--shape -1,10 --start 48", 0, ""),
            ("--shape 2,10", 2, ""),
        ]:
            for source in ["in", "-"]:
                self.ok(f"convert {source} out.npy --type u8 {options}", bytes(48), says)
                self.assertEqual(len(np.load("out.npy")), rows, options)

    def test_a_pitch_in_elements_is_pointed_out(self):
        self.ok("convert in out --type u16 --shape 2,8 --pitch 8", says="a row takes 16")

    def test_info_and_version(self):
        version = self.ok("--version").decode()
        self.assertRegex(version, r"^pitchview \d+\.\d+\.\d+\n$")
        info = self.ok("info", env={**os.environ, "PITCHVIEW_ISA": "scalar"}).decode()
        self.assertTrue(info.startswith(version + "instruction set: scalar\n"), info)
        self.assertIn("GPU", info)
        info = self.ok("info", env={**os.environ, "PITCHVIEW_NVRTC": "none"}).decode()
        self.assertRegex(info, r"compiled kernels.*: no \(.*(PITCHVIEW_NVRTC is none|CUDA)")

    def test_every_option_is_documented(self):
        table = (ROOT / "src/cli/args/options.c").read_text()
        options = set(re.findall(r'\{"(--[a-z0-9-]+)"', table))
        self.assertIn("--shape", options)
        like_scales = {o for o in options if re.search(r"(point|offset|global.*)-(ty|pi|st)", o)}
        for text in [
            self.ok("convert --nonsense --help").decode(),
            (ROOT / "docs/pitchview.1").read_text().replace("\\-", "-"),
            (ROOT / "docs/command.md").read_text(),
        ]:
            self.assertEqual(options - like_scales - set(re.findall(r"--[a-z0-9-]+", text)), set())

    def test_the_examples_in_the_help_run(self):
        Path("frame.raw").write_bytes(bytes(1080 * 2400))
        Path("scan.vdif").write_bytes(bytes(2 * 5032))
        Path("radio.iq").write_bytes(bytes(10))
        np.save("w", np.ones((2, 64), np.float32))
        np.save("bgr", np.uint8([[[1, 2, 3]]]))
        examples = self.ok("--help").decode().split("Examples:")[1]
        script = "\n".join(line for line in examples.splitlines() if line.startswith("    "))
        if b"PNG: no" in self.ok("info"):
            script = script.replace("--png frame.png", "")
        shell = ["sh", "-ec", 'pitchview() { "$0" "$@"; }\n' + script, COMMAND]
        subprocess.run(shell, check=True, stdout=subprocess.DEVNULL)
        self.assertEqual(np.load("frame.npy").shape, (1080, 1920))
        self.assertEqual(np.load("scan.npy").shape, (2, 20000))
        self.assert_same("rgba.npy", np.uint8([[[3, 2, 1, 255]]]))
        self.assert_same("scales.npy", np.full((2, 2), 0.25, np.float32))
        self.assertEqual(np.fromfile("iq.cf32", np.complex64).tolist(), [-127.5 - 127.5j] * 5)
