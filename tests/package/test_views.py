"""A View against NumPy, at every width, and the memory that it keeps alive."""

import array
import copy
import ctypes
import gc
import mmap
import pickle
import weakref

import ml_dtypes
import numpy as np
import pitchview as pv
import pytest
from numpy.testing import assert_array_equal


def some_key(rng, shape):
    key = []
    for extent in shape[: rng.integers(len(shape) + 1)]:
        ends = [rng.choice([None, *range(-extent - 2, extent + 3)]) for _ in range(2)]
        step = rng.choice([None, 1, -1, 2, -3, 2**70])
        is_index = extent and rng.random() < 0.25
        key.append(rng.integers(-extent, extent) if is_index else slice(*ends, step))
    if rng.random() < 0.3:
        key.insert(rng.integers(len(key) + 1), None)
    return (*key, ...)


@pytest.mark.parametrize("name", ["u1", "i3", "u4be", "u8", "i12", "u16be", "i24", "u64", "i64"])
def test_slices_and_transposes_as_numpy_does(name, rng):
    bits, wide = pv.dtype(name).bits, np.uint64 if name[0] == "u" else np.int64
    low = 0 if name[0] == "u" else -(2 ** (bits - 1))
    for _ in range(60):
        wanted = rng.integers(low, low + 2**bits, (4, 5, 7), wide)
        view = pv.view(pv.pack(wanted, name))
        for _ in range(3):
            key = some_key(rng, wanted.shape)
            axes = rng.permutation(wanted[key].ndim)
            view, wanted = view[key].transpose(axes), wanted[key].transpose(axes)
            assert (view.shape, view.size) == (wanted.shape, wanted.size)
            assert view.tolist() == wanted.tolist()
            assert_array_equal(np.asarray(view.T), wanted.T)


def test_elements_and_assignment():
    data = bytearray(b"\xff" * 5)
    view = pv.view(data, "u4", (2, 3), pitch=3)
    view[0] = [1, 2, 3]
    view[1, ::2] = 7
    view[..., 1] = np.float32([4.4, 99])
    assert data.hex() == "41f3fff7f7"
    assert (view[0, -1], len(view), [list(row) for row in view]) == (3, 2, [[1, 4, 3], [7, 15, 7]])
    assert pv.fill(pv.view(np.zeros(1, "u8")), 2**64 - 3)[0] == 2**64 - 3
    assert pv.fill(pv.view(bytearray(1), "ci4"), 2 - 3j)[0] == 2 - 3j
    for key in (2, (0, 0, 0), [0], 1.0, True, (..., ...), 2**80):
        with pytest.raises(IndexError):
            view[key]


def test_reshaping_and_retyping():
    view = pv.view(bytes.fromhex("21436587"), "u4")
    assert view.reshape(2, -1).tolist() == [[1, 2, 3, 4], [5, 6, 7, 8]]
    assert view.reinterpret("u16be").tolist() == [0x2143, 0x6587]
    assert view.reshape((4, 2)).as_complex().tolist() == [1 + 2j, 3 + 4j, 5 + 6j, 7 + 8j]
    assert view.reinterpret("cu4").as_real().shape == (4, 2)
    assert view[1:3].broadcast_to((2, 2)).step_bits == (0, 4)
    assert (view[1:].bit_offset, view[1:4].tobytes().hex()) == (4, "3204")
    with pytest.raises(pv.Error):
        view.reshape(2, 4).T.reshape(8)


def test_printing():
    view = pv.view(bytes.fromhex("E1A7C3A5"), "i4", (2, 3), pitch=2)
    assert str(view) == "[[ 1 -2  7]\n [ 3 -4  5]]"
    assert repr(view) == "View([[ 1 -2  7]\n      [ 3 -4  5]], dtype=i4, shape=(2, 3))"
    assert str(pv.view(b"\xe4" * 1000, "u2")) == "[0 1 2 ... 1 2 3]"
    assert repr(view[:0]) == "View([], dtype=i4, shape=(0, 3))"


def test_frames_with_headers():
    data = (b"\xff" * 3 + b"\xe4\x1b") * 4
    frames = pv.view(data, "u2", shape=(-1, 8), pitch=(5,), start=3)
    assert frames.tolist() == [[0, 1, 2, 3, 3, 2, 1, 0]] * 4
    assert pv.view(data[3:], "u2", (-1, 8), pitch=5).shape == (4, 8)
    assert pv.view(data, "u3", 2, step_bits=-4, start=3, start_bits=4).tolist() == [6, 4]
    with pytest.raises(pv.Error, match=r"ends 1 bytes into index 3 .* as 3"):
        pv.view(data[:-1], "u2", (-1, 8), pitch=5, start=3)
    with pytest.raises(pv.Error, match="20"):
        pv.view(data, "u2", (5, 8), pitch=5, start=3)


def test_plain_buffers_give_numpy_arrays():
    for data in (
        array.array("h", [1, -2]),
        (ctypes.c_int16.__ctype_be__ * 2)(1, -2),
        memoryview(array.array("d", [1, 0, -2]))[::2],
        memoryview(np.array([1, -2], ">f2")),
        [1, -2],
    ):
        result = pv.convert(data, "f32")
        assert type(result) is np.ndarray and result.tolist() == [1, -2]
    assert pv.copy(memoryview(np.complex64([1 + 2j]))).tolist() == [1 + 2j]
    assert pv.copy(((ctypes.c_uint8 * 2) * 2)((1, 2), (3, 4))).tolist() == [[1, 2], [3, 4]]
    assert pv.convert(np.float32(2.5), "i8").shape == ()


def test_mapped_files_are_not_copied(tmp_path):
    path = tmp_path / "samples"
    path.write_bytes(bytes(8))
    mapped = np.memmap(path, np.uint8, "r+")
    view = pv.view(mapped, "u4")
    assert view.address == mapped.ctypes.data
    view[1::2] = 5
    assert path.read_bytes() == b"\x50" * 8
    with path.open("rb") as file:
        plain = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    part = pv.view(plain, "u4")[1:3]
    view[2] = 9
    assert (part.readonly, part.tolist()) == (True, [5, 9])
    with pytest.raises(BufferError):
        plain.close()
    del part
    plain.close()


def test_it_keeps_its_array_alive_and_no_longer():
    owner = np.arange(8, dtype=np.uint8)
    alive = weakref.ref(owner)
    view = pv.view(owner, "u4")[::2]
    shared = np.asarray(pv.view(owner)[::-2])
    exported = np.from_dlpack(pv.view(owner))
    unused = pv.view(owner).__dlpack__()
    plan = pv.plan(pv.promote, [1.0] * 8, scale=owner)
    assert np.shares_memory(shared, owner) and np.shares_memory(exported, owner)
    del owner
    holders = [view, shared, exported, unused, plan]
    del view, shared, exported, unused, plan
    while holders:
        gc.collect()
        assert alive() is not None
        holders.pop()
    assert alive() is None


def test_read_only_survives_export():
    view = pv.view(b"ab")
    assert not np.asarray(view).flags.writeable and not np.from_dlpack(view).flags.writeable
    with pytest.raises(BufferError, match="PV_READ_ONLY"):
        view.__dlpack__()
    with pytest.raises(BufferError, match="no u12"):
        np.from_dlpack(pv.view(bytearray(3), "u12"))


def test_producers_of_dlpack_old_and_new():
    class Old:
        def __dlpack__(self, stream=None):
            return np.int16([1, 2, 3])[::-1].__dlpack__()

    class New:
        def __dlpack__(self, **keywords):
            return np.frombuffer(b"ab", np.uint8).__dlpack__(**keywords)

    assert pv.copy(Old()).tolist() == [3, 2, 1]
    assert pv.view(New()).readonly


@pytest.mark.parametrize("name", ["int2", "uint4", "int4", "float4_e2m1fn", "float6_e3m2fn"])
def test_narrow_types_of_ml_dtypes_take_a_byte_each(name):
    native = getattr(ml_dtypes, name)
    values = np.float32([0, 1, 1, 0] if name[0] == "u" else [0, 1, -2, -1])
    assert pv.convert(values.astype(native), "f32").tolist() == values.tolist()
    result = pv.convert(values, native)
    assert result.dtype == native and result.astype("f4").tolist() == values.tolist()
    assert isinstance(pv.convert(values, name), pv.View)


def test_byte_order():
    assert pv.convert(np.array([258], ">u2"), "u16").tolist() == [258]
    result = pv.convert([258], "u16be")
    assert (result.dtype.str, result.tobytes()) == (">u2", b"\x01\x02")


def test_pickles_and_copies_hold_the_values():
    view = pv.view(bytearray.fromhex("214365"), "u4")[::-2]
    again = [pickle.loads(pickle.dumps(view)), copy.deepcopy(view)]
    view[0] = 0
    assert [(each.dtype, each.tolist()) for each in again] == [("u4", [6, 4, 2])] * 2
    assert pickle.loads(pickle.dumps(view.dtype)).bits == 4
