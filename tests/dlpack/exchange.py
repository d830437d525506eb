"""Pass arrays both ways between pitchview and another library, without a copy.

    PITCHVIEW_LIBRARY=libpitchview.so python3 exchange.py numpy|torch|torch-cpu|cupy BRIDGE.so

The exit status is 77 if that library, or the GPU that it needs, is not here.
"""

import ctypes as c
import gc
import importlib
import sys
import unittest
from pathlib import Path

try:
    import numpy as np
except ModuleNotFoundError as missing:
    print(f"skipped: {missing}")
    sys.exit(77)

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "python"))
import pitchview_ctypes as pv

COMMON_TYPES = [
    "uint8",
    "int8",
    "int16",
    "int32",
    "int64",
    "float16",
    "float32",
    "float64",
    "complex64",
    "complex128",
]

capsule_pointer = c.PYFUNCTYPE(c.c_void_p, c.py_object, c.c_char_p)(
    ("PyCapsule_GetPointer", c.pythonapi)
)
new_capsule = c.PYFUNCTYPE(c.py_object, c.c_void_p, c.c_char_p, c.c_void_p)(
    ("PyCapsule_New", c.pythonapi)
)


class NumPy:
    name, space, types = "numpy", pv.HOST, (*COMMON_TYPES, "uint16", "uint32", "uint64")

    def __init__(self):
        self.module = importlib.import_module(self.name)

    def array(self, values, type_name):
        return self.module.asarray(values.astype(type_name))

    def values(self, array):
        return np.asarray(array, np.complex128)

    def address(self, array):
        return array.ctypes.data

    def wait(self):
        pass


class CuPy(NumPy):
    name, space = "cupy", pv.DEVICE

    def values(self, array):
        return super().values(array.get())

    def address(self, array):
        return array.data.ptr

    def wait(self):
        self.module.cuda.runtime.deviceSynchronize()


class TorchOnCpu(NumPy):
    name, device = "torch", "cpu"
    types = (*COMMON_TYPES, "bfloat16", "float8_e4m3fn", "float8_e5m2")

    def array(self, values, type_name):
        return self.module.from_numpy(values).to(getattr(self.module, type_name)).to(self.device)

    def values(self, array):
        array = array.cpu()
        return super().values((array if array.is_complex() else array.double()).numpy())

    def address(self, array):
        return array.data_ptr()


class Torch(TorchOnCpu):
    space, device = pv.DEVICE, "cuda"

    def wait(self):
        self.module.cuda.synchronize()


class Bridge:
    def __init__(self, path):
        self.loaded = c.CDLL(str(Path(path).resolve()))
        self.loaded.pvt_is_versioned.restype = c.c_bool
        self.versioned = self.loaded.pvt_is_versioned()
        self.capsule_name = b"dltensor_versioned" if self.versioned else b"dltensor"

    def call(self, name, *arguments):
        status = getattr(self.loaded, name)(*arguments)
        if status != 0:
            raise pv.Error(status, pv.lib.pv_last_error().decode())

    def view_of(self, array):
        """A view of the peer's array, which keeps the capsule alive."""
        view = pv.View()
        view.capsule = array.__dlpack__(**({"max_version": (1, 0)} if self.versioned else {}))
        peer.wait()
        tensor = c.c_void_p(capsule_pointer(view.capsule, self.capsule_name))
        self.call("pvt_import", c.byref(view), tensor)
        return view


class Offer:
    """A view as the peer's from_dlpack() wants it."""

    def __init__(self, view):
        self.view, self.releases = view, c.c_int32(0)

    def __dlpack_device__(self):
        return (2 if self.view.space == pv.DEVICE else 1, 0)

    def __dlpack__(self, **_):
        pv.lib.pv_stream_sync(None)
        tensor = c.c_void_p()
        bridge.call("pvt_export", c.byref(tensor), c.byref(self.view), c.byref(self.releases))
        return new_capsule(tensor, bridge.capsule_name, None)


def numbers(type_name):
    """Values that every type holds exactly."""
    values = (np.arange(60.0) * 3 % 7).reshape(3, 4, 5)
    return values + 1j * values[::-1] if "complex" in type_name else values


def widest(type_name):
    return "complex128" if "complex" in type_name else "float64"


def layouts():
    yield "dense", lambda a: a
    yield "cropped", lambda a: a[1:, ::2, 1:4]
    yield "transposed", lambda a: a.swapaxes(0, 2)
    yield "no axes", lambda a: a[1, 2, 3, ...]
    yield "empty", lambda a: a[:, :0]
    if peer.name != "torch":
        yield "flipped", lambda a: a[::-1, :, ::-2]


class Exchange(unittest.TestCase):
    def test_we_read_the_peers_arrays(self):
        for type_name in peer.types:
            for layout, select in layouts():
                with self.subTest(type_name=type_name, layout=layout):
                    array = select(peer.array(numbers(type_name), type_name))
                    wanted = select(numbers(type_name))
                    view = bridge.view_of(array)
                    self.assertEqual((view.dtype, view.space), (pv.dtype(type_name), peer.space))
                    if wanted.size:
                        self.assertEqual(view.data, peer.address(array))
                    got = np.full(wanted.shape, -1, widest(type_name))
                    pv.lib.pv_convert(pv.view_of(got), view, None, None)
                    np.testing.assert_array_equal(got, wanted)

    def test_we_write_into_the_peers_array(self):
        array = peer.array(np.full((2, 7), 9.0), "float16")
        packed = np.array([0xE1, 0xA7, 0xC3, 0xA5], np.uint8)
        src = pv.view(packed.ctypes.data, "i4", (2, 3), (16, 4))
        pv.lib.pv_promote(bridge.view_of(array[:, 1::2]), src, pv.options(scale=0.5), None)
        pv.lib.pv_stream_sync(None)
        wanted = [[9, 0.5, 9, -1, 9, 3.5, 9], [9, 1.5, 9, -2, 9, 2.5, 9]]
        np.testing.assert_array_equal(peer.values(array), wanted)

    def test_the_peer_reads_and_releases_our_padded_arrays(self):
        for type_name in peer.types:
            with self.subTest(type_name=type_name):
                wanted = numbers(type_name)
                buffer = pv.alloc(type_name, wanted.shape, peer.space, row_align=256)
                self.addCleanup(pv.lib.pv_free, buffer)
                pv.lib.pv_convert(buffer.view, pv.view_of(wanted), None, None)
                offer = Offer(buffer.view)
                array = peer.module.from_dlpack(offer)
                self.assertEqual(peer.address(array), buffer.view.data)
                self.assertEqual(str(array.dtype).removeprefix("torch."), type_name)
                np.testing.assert_array_equal(peer.values(array), wanted)
                self.assertEqual(offer.releases.value, 0)
                del array
                gc.collect()
                self.assertEqual(offer.releases.value, 1)

    def test_bool_arrives_as_u8(self):
        view = bridge.view_of(peer.array(np.array([1.0, 0.0, 1.0]), "bool"))
        got = np.full(3, 9, np.uint8)
        pv.lib.pv_copy(pv.view_of(got), view, None)
        self.assertEqual(got.tolist(), [1, 0, 1])


class ExchangeWithNumPy(Exchange):
    def test_a_negative_pitch(self):
        values = np.arange(6, dtype=np.int32)
        offer = Offer(pv.view_of(values[::-1]))
        self.assertEqual(np.from_dlpack(offer).tolist(), [5, 4, 3, 2, 1, 0])

    def test_read_only_is_kept_or_refused(self):
        values = np.arange(6, dtype=np.int32)
        values.flags.writeable = False
        offer = Offer(pv.view_of(values))
        offer.view.flags = pv.READ_ONLY
        if bridge.versioned:
            self.assertFalse(np.from_dlpack(offer).flags.writeable)
            self.assertEqual(bridge.view_of(values).flags, pv.READ_ONLY)
        else:
            self.assertRaisesRegex(pv.Error, "PV_READ_ONLY", np.from_dlpack, offer)


def skip(reason):
    print(f"skipped: {reason}")
    sys.exit(77)


if __name__ == "__main__":
    peers = {"numpy": NumPy, "cupy": CuPy, "torch": Torch, "torch-cpu": TorchOnCpu}
    if len(sys.argv) != 3 or sys.argv[1] not in peers:
        sys.exit(__doc__)
    chosen = peers[sys.argv[1]]
    if chosen.space == pv.DEVICE and pv.lib.pv_device_count() == 0:
        skip("there is no GPU")
    try:
        peer = chosen()
    except ModuleNotFoundError as missing:
        skip(missing)
    bridge = Bridge(sys.argv[2])
    print(f"{peer.name} {peer.module.__version__}, {bridge.capsule_name.decode()}", flush=True)
    unittest.main(
        argv=sys.argv[:1], defaultTest="ExchangeWithNumPy" if chosen is NumPy else "Exchange"
    )
