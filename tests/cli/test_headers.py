"""A file's header is read, or else it is named; it never becomes data in silence."""

from pathlib import Path

import numpy as np

from command_case import CommandCase

CONTAINERS = ["a.wav", "a.FITS", "a.tif", "a.npz", "a.Png", "a.dcm", "a.h5", "a.nc"]


class Headers(CommandCase):
    def test_a_npy_file_with_a_type_is_the_same_on_a_pipe_and_under_any_name(self):
        pairs = self.rng.integers(-128, 128, (50, 2), np.int8)
        np.save("in", pairs)
        whole = Path("in.npy").read_bytes()
        Path("in.dat").write_bytes(whole)
        wanted = pairs.astype(np.float32).tobytes()
        for name in ["in.npy", "in.dat", "-"]:
            self.assertEqual(self.ok(f"convert {name} - --type ci8 --to cf32", whole), wanted)
        self.assertEqual(self.ok("convert - - --type u8 --start 0", whole), whole)

    def test_a_npy_file_of_bytes_takes_a_packing(self):
        np.save("in", np.array([[0x00, 0x01, 0x80, 0xFF, 0xE4]] * 3, np.uint8))
        self.ok("unpack in.npy out.npy --type raw10 --shape 3,4")
        self.assert_same("out.npy", np.array([[0, 5, 514, 1023]] * 3, np.uint16))
        self.refused(2, "unpack in.npy out.npy --type raw12", "not whole groups of raw12")
        np.save("in", np.zeros((3, 5), np.uint16))
        self.refused(2, "unpack in.npy out.npy --type raw10", "brings its own type")

    def test_a_npy_file_of_ml_dtypes_is_read_with_its_type(self):
        for code, name, data, wanted in [
            ("<V2", "bf16", b"\x80\x3f\x20\xc0", [1, -2.5]),
            ("<V1", "e4m3fn", b"\x38\xc2", [1, -2.5]),
            ("<f1", "e5m2", b"\x3c\xc1", [1, -2.5]),
            ("<V1", "i4", b"\x01\x0e", [1, -2]),
        ]:
            with open("in.npy", "wb") as file:
                header = {"descr": code, "fortran_order": False, "shape": (2,)}
                np.lib.format.write_array_header_1_0(file, header)
                file.write(data)
            self.ok(f"convert in.npy out.npy --type {name} --to f32")
            self.assert_same("out.npy", np.array(wanted, np.float32))
            for wrong in ["", "--type f32"]:
                self.refused(1, f"convert in.npy out.npy {wrong}", "a type of ml_dtypes")

    def test_another_format_is_named(self):
        for name in CONTAINERS:
            Path(name).write_bytes(b"headdata")
            header = f"{Path(name).suffix.lower()} header"
            self.refused(2, f"convert {name} out", f"has a {header}")
            self.assertEqual(self.ok(f"convert {name} - --type u8", says=header), b"headdata")
            self.assertEqual(self.ok(f"convert {name} - --type u8 --start 4"), b"data")
            self.ok(f"convert - {name} --type u8", b"raw", says=f"gets no {header}")
            self.assertEqual(Path(name).read_bytes(), b"raw")
        self.ok("convert - m.safetensors:w --type u8", b"raw", says="raw file of that whole name")
