"""Formats and records as --type and --to, against records that NumPy takes apart bit by bit."""

from pathlib import Path

import numpy as np

from command_case import CommandCase

WFDB = "record:3:i0-11,i12-15+16-23"
MIXED = "record:5:i3-9,u20-24+0-2,u30-39"


def fields_of(record):
    """The bits of each value from its lowest, with whether it is signed."""
    for value in record.split(":")[2].split(","):
        ranges = [[int(end) for end in text.split("-")] for text in value[1:].split("+")]
        yield value[0] == "i", [bit for a, b in ranges[::-1] for bit in range(a, b + 1)]


def encoded(record, values):
    """Rows of whole records, with each value saturated."""
    fields = list(fields_of(record))
    groups = values.reshape(-1, len(fields))
    bits = np.zeros((len(groups), 8 * int(record.split(":")[1])), np.uint8)
    for column, (signed, places) in zip(groups.T, fields, strict=True):
        top = 2 ** (len(places) - signed)
        codes = np.clip(column, -top * signed, top - 1).astype(np.int64)
        bits[:, places] = codes[:, None] >> np.arange(len(places)) & 1
    return np.packbits(bits, axis=1, bitorder="little").reshape(*values.shape[:-1], -1)


class Formats(CommandCase):
    def test_known_bytes(self):
        for options, text, wanted in [
            ("--type record:4:i1-10,i17-26,i27-31+11-15", "0218FC0F", np.int16([1, -2, 35])),
            ("--type record:4:i0-9,i10-19,i20-29", "01F83F020500", np.int16([1, -2, 35, 5])),
            (
                "--type record:4:u16-19+26-31,u8-13+20-23,u0-7+14-15 --shape -1,4",
                "00C02004 00000010",
                np.uint16([[1, 2, 3, 4]]),
            ),
            ("--type DPX10", "FFC02807", np.uint16([1023, 2, 513])),
            ("--type record:4:i16-31,i0-15 --to cf32", "02000100", np.complex64([1 + 2j])),
            ("--type ulaw", "FF80", np.int16([0, 32124])),
            ("--type vdif1 --shape 1,3 --start 1", "EE05", np.float32([[1, -1, 1]])),
        ]:
            Path("in").write_bytes(bytes.fromhex(text))
            for source in ("in", "-"):
                self.ok(f"convert {source} out.npy {options}", bytes.fromhex(text))
                self.assert_same("out.npy", wanted, options)

    def test_known_bytes_are_written(self):
        for line, given, wanted in [
            ("convert --type i16 --to ulaw", "0000", "FF"),
            ("convert --type i16 --to alaw", "0000", "D5"),
            ("convert --type ulaw --to alaw", "FF80", "D5AA"),
            ("quantize --type i8 --to vdif2 --scale 10", "CEF80932", "E4"),
            ("convert --type ci8 --to record:4:i16-31,i0-15", "0102", "02000100"),
            ("pack --type u8 --to rgb565 --align-msb", "FF0408", "21F8"),
            ("unpack --type rgb565 --align-msb", "FFFF", "F8FCF8"),
            ("convert --type u8 --to record:4:u0-9,u10-19,u20-29", "01020305", "010830000500"),
            ("convert --type u8 --shape 1,3 --to dpx10 --to-pitch 6", "010203", "0040200C0000"),
        ]:
            command, options = line.split(" ", 1)
            got = self.ok(f"{command} - - {options}", bytes.fromhex(given))
            self.assertEqual(got.hex().upper(), wanted, line)

    def test_any_tiles_give_the_same_bytes(self):
        values = self.rng.integers(-2048, 2048, (3 * 70, 2 * 999))
        Path("in").write_bytes(encoded(WFDB, values).tobytes())
        turned = encoded(MIXED, values.T).tobytes()
        for memory in ("64K", "256M"):
            line = f"convert in - --type {WFDB} --to {MIXED} --memory {memory}"
            self.assertEqual(self.ok(f"{line} --shape -1,1998 --axes 1,0"), turned)
            for source in ("in", "-"):
                got = self.ok(line.replace(" in ", f" {source} "), Path("in").read_bytes())
                self.assertEqual(got, encoded(MIXED, values.ravel()).tobytes())

    def test_parameters_and_the_count_follow_a_transposed_output(self):
        values = np.float32(self.rng.normal(0, 300, (300, 50)))
        values[7, 7] = np.inf
        scales = np.float32(self.rng.uniform(0.5, 2, (60, 1)))
        np.save("in.npy", values)
        np.save("scales.npy", scales)
        whole = np.rint(values / np.repeat(scales, 5, axis=0)).T
        inside = (whole >= np.resize([-64, 0, 0], 300)) & (whole <= np.resize([63, 255, 1023], 300))
        got = self.ok(
            f"quantize in.npy - --to {MIXED} --scale scales.npy --block 5,1 --axes 1,0 --clipped "
            "--memory 64K",
            says=f"clipped {np.sum(~inside)} of",
        )
        self.assertEqual(got, encoded(MIXED, whole).tobytes())

    def test_random_rounding_is_that_of_a_plain_array(self):
        np.save("in.npy", np.float32(self.rng.uniform(0, 60, (90, 600))))
        line = "quantize in.npy - --round stochastic --seed 5 --axes 1,0"
        plain = np.frombuffer(self.ok(f"{line} --to u8"), np.uint8).reshape(600, 90)
        got = self.ok(f"{line} --to {MIXED} --memory 64K")
        self.assertEqual(got, encoded(MIXED, np.int64(plain)).tobytes())

    def test_wrong_calls(self):
        Path("in").write_bytes(bytes(288))
        for line, says in [
            ("convert in out --type record:2:u0-7,u7-9", "twice"),
            ("convert in out --type q4_kk", "did you mean q4_k"),
            ("convert in out --type q4_0 --shape -1,40", "whole blocks of 32"),
            ("convert in out --type u8 --shape -1,36 --to q8_0", "whole blocks of 32"),
            ("unpack in out --type ulaw", "use convert"),
            ("pack in out --type i16 --to vdif2", "use convert"),
            ("pack in out --type f32 --to rgb565", "integer"),
            ("promote in out --type u8 --to q8_0", "use convert or quantize"),
            ("quantize in out --type f32 --to q8_0 --scale 2", "of its own"),
            ("quantize in out --type u8 --to q8_0 --compute absmax --scale-out s", "own scales"),
            ("convert in out --type rgb565 --shape 3 --to cu8", "in pairs"),
        ]:
            self.refused(2, line, says)
        self.refused(1, "convert in out --type u8 --shape 256 --to q4_k", "can only be decoded")

    def test_a_pipe_that_ends_inside_a_block_writes_nothing(self):
        self.refused(1, "convert - out --type u8 --to q8_0", "whole blocks of 32", bytes(40))
