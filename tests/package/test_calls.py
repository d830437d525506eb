"""Each keyword reaches the library, and results get the shapes and types that the manual says."""

import sys
import threading

import ml_dtypes
import numpy as np
import pitchview as pv
import pytest
from numpy.testing import assert_allclose, assert_array_equal

HALVES = [-2.5, -1.5, 0.5, 1.5]
NAN = float("nan")
CASES = [
    (pv.quantize, HALVES, "i8", {"rounding": "even"}, [-2, -2, 0, 2]),
    (pv.quantize, HALVES, "i8", {"rounding": "away"}, [-3, -2, 1, 2]),
    (pv.quantize, HALVES, "i8", {"rounding": "Zero"}, [-2, -1, 0, 1]),
    (pv.quantize, HALVES, "i8", {"rounding": "down"}, [-3, -2, 0, 1]),
    (pv.quantize, HALVES, "i8", {"rounding": "up"}, [-2, -1, 1, 2]),
    (pv.promote, [3], "f32", {"scale": 2, "zero_point": np.int8(1), "offset": 0.5}, [4.5]),
    (pv.promote, [3], "f32", {"scale": np.float32(2), "global_scale": [4.0]}, [24]),
    (pv.promote, [3], "f32", {"scale": 2, "scale_is_gain": True, "offset": None}, [1.5]),
    (pv.promote, [[1] * 5], "u8", {"scale": [[1, 2, 3]], "block": 2}, [[1, 1, 2, 2, 3]]),
    (
        pv.promote,
        [1] * 4,
        "u8",
        {"scale": pv.Blocks([1, 2], 2), "offset": [0, 1, 2, 3]},
        [1, 2, 4, 5],
    ),
    (pv.promote, pv.view(b"\x1b", "u2"), "i8", {"levels": np.float32([5, 6, 7, 8])}, [8, 7, 6, 5]),
    (pv.convert, pv.view(b"\x1b", "u2"), "i8", {"table": [5, 6, 7, 8]}, [8, 7, 6, 5]),
    (pv.unpack, pv.view(b"\x21", "u4"), "u8", {"low_bits": pv.view(b"\x43", "u4")}, [0x13, 0x24]),
    (pv.unpack, pv.view(b"\x21", "u4"), None, {"align_msb": True}, [0x10, 0x20]),
    (pv.promote, [1 + 2j], None, {"conjugate": True}, [1 - 2j]),
    (pv.pack, [-200], "i8", {"symmetric": True, "threads": 1}, [-127]),
    (pv.convert, [1e9], "e5m2", {"no_saturate": True}, [np.inf]),
    (pv.promote, np.int32([2**24 + 1]), "i32", {"scale": 3.0, "math_f64": True}, [3 * 2**24 + 3]),
    (pv.convert, [[1, 2]], "u8", {"shape": (2, 3), "pad_value": 9}, [[1, 2, 9], [9, 9, 9]]),
    (pv.convert, [1], "u8", {"shape": 2, "pad": True}, [1, 0]),
    (pv.convert, [[1, 2]], "u8", {"src_index": [1, 1, 0], "index_axis": -1}, [[2, 2, 1]]),
    (pv.convert, [1, -9], "f32", {"missing": -9}, [1, NAN]),
    (pv.convert, [NAN], "u64", {"missing": 2**64 - 1}, [2**64 - 1]),
]


@pytest.mark.parametrize(("function", "x", "to", "options", "wanted"), CASES)
def test_a_keyword(function, x, to, options, wanted):
    assert_array_equal(function(x, to, **options), wanted)


def test_the_typed_options_are_all_known():
    assert pv.convert([1], "u8", **dict.fromkeys(pv.Options.__annotations__)).tolist() == [1]


def test_outputs_among_the_options():
    out, clipped = np.zeros(3, np.uint8), np.zeros(1, np.uint64)
    pv.quantize([300.0, 4.0], out=out, dst_index=[2, 0], clipped=clipped)
    assert (out.tolist(), clipped.tolist()) == ([4, 0, 255], [1])


def test_stochastic_rounding_in_chunks():
    x, options = np.full(1000, 0.5), {"rounding": "stochastic", "seed": 2**64 - 1}
    whole = pv.quantize(x, "u8", **options)
    assert 400 < whole.sum() < 600
    assert_array_equal(pv.quantize(x[600:], "u8", first_index=600, **options), whole[600:])
    assert (pv.quantize(x, "u8", rounding="stochastic") != whole).any()


def test_default_types():
    assert pv.unpack(pv.view(bytes(3), "i12be")).dtype == np.int16
    assert pv.promote(pv.view(bytes(1), "ci4")).dtype == np.complex64
    assert pv.promote([2**40 + 1], scale=1.0).tolist() == [2**40 + 1]
    assert pv.unpack(pv.view(bytes(1), "cu4")).dtype == "cu8"
    assert pv.decode(bytes(5), "raw10").dtype == np.uint16
    assert pv.convert([1.5], "bf16").dtype == ml_dtypes.bfloat16
    assert pv.convert([1.5], np.float16).dtype == np.float16


def test_formats():
    record = "record:3:i0-11,i12-15+16-23"
    assert pv.decode(bytes.fromhex("23F1FE"), record).tolist() == [291, -2]
    assert pv.decode(bytes.fromhex("23F1FE"), record, "cf32").tolist() == [291 - 2j]
    assert pv.decode(bytes.fromhex("23F1FE00"), record, count=1, scale=2).tolist() == [582]
    assert pv.encode([291 - 2j], record).tobytes().hex() == "23f1fe"
    assert pv.row_bytes("RAW10", 5) == 10
    listed = {info.name: info for info in pv.formats()}
    assert listed["q4_k"] == pv.format_info("Q4_K")
    assert (listed["q4_k"].group_bytes, listed["q4_k"].group_values) == (144, 256)
    assert listed["v210"].has_gaps and listed["raw10"].value_dtype == "u10"


def test_bits_that_no_value_has_are_zero_in_a_new_array():
    for _ in range(3):
        np.full(20, 255, np.uint8)  # NumPy hands these bytes out again.
        assert not pv.encode(np.zeros((4, 3)), "raw10").any()
        np.full(16, 255, np.uint8)
        assert not pv.encode(np.zeros(12), "v210").any()
        np.full(8, 255, np.uint8)
        assert not pv.pack(np.zeros((4, 3), int), "u3").base.any()


@pytest.mark.parametrize(
    ("to", "options", "written"),
    [
        ("i8", {}, {"scale": ()}),
        ("i4", {"block": -1, "scale": "f16"}, {"scale": (4, 1)}),
        ("i8", {"block": (-1, 1), "method": "pow2"}, {"scale": (1, 70)}),
        ("e4m3fn", {"block": 32, "method": "mx"}, {"scale": (4, 3)}),
        ("u4", {"block": (2, 16), "method": "minmax"}, {"scale": (2, 5), "zero_point": (2, 5)}),
        ("u4", {"block": 16, "method": "range"}, {"scale": (4, 5), "offset": (4, 5)}),
        (
            "e2m1",
            {"block": 16, "scale": "e4m3fn", "global_scale": np.float32},
            {"scale": (4, 5), "global_scale": ()},
        ),
    ],
)
def test_computed_scales_take_an_array_there_and_back(to, options, written, rng):
    x = rng.uniform(-100, 100, (4, 70)).astype(np.float32)
    codes, scales = pv.quantize_auto(x, to, **options)
    arrays = {key: a for key, a in scales._asdict().items() if hasattr(a, "shape")}
    assert {key: array.shape for key, array in arrays.items()} == written
    assert_allclose(pv.promote(codes, **scales._asdict()), x, atol=18)
    alone = pv.compute_scales(x, to, **options)
    assert pv.view(pv.quantize(x, to, **alone._asdict())).tobytes() == pv.view(codes).tobytes()


def test_computed_scales_into_given_arrays():
    scale, out = np.zeros((2, 1), np.float16), np.zeros((2, 2), np.int8)
    codes, scales = pv.quantize_auto([[127, 1], [-4, 254]], out=out, scale=scale)
    assert codes is out and scales.scale is scale
    assert (scale.tolist(), out.tolist()) == ([[1], [2]], [[127, 1], [-2, 127]])


def test_new_scales_follow_an_index_and_are_zero_where_it_writes_none():
    cache = np.zeros((3, 2), np.int8)
    np.full(3, 9, np.float32)  # NumPy hands these bytes out again.
    _, scales = pv.quantize_auto([[254.0, 2.0]], out=cache, dst_index=[1], block=-1)
    assert (cache[1].tolist(), scales.scale.tolist()) == ([127, 1], [[0], [2], [0]])


@pytest.mark.parametrize("axis", [None, 0, -1, (0, 2), ()])
@pytest.mark.parametrize("keepdims", [False, True])
def test_statistics_have_numpys_shapes(axis, keepdims, rng):
    x = rng.integers(-8, 8, (3, 4, 5))
    stats = pv.measure(pv.pack(x, "i4"), axis, keepdims=keepdims)
    for name in ("min", "max", "mean", "std"):
        wanted = getattr(np, name)(x, axis, keepdims=keepdims)
        assert getattr(stats, name).shape == wanted.shape
        assert_allclose(getattr(stats, name), wanted, atol=1e-12)
    assert stats.min.dtype == np.int8 and stats.count.sum() == x.size


def test_statistics_with_options_and_out():
    assert_array_equal(pv.measure([[7, 7], [7, 2]], 1, missing=7).max, [NAN, 2])
    assert pv.measure(pv.view(b"\x1b", "u2"), levels=[0.5, 1, 2, 3]).min == 0.5
    out = pv.Stats(mean=np.zeros(2, np.float16))
    assert pv.measure([[1, 2], [3, 5]], 0, out=out).mean.tolist() == [2, 3.5]


def test_other_threads_run_during_a_call():
    """With so long an interval, another thread gets a turn only if this one gives up the GIL."""
    x, out, seen = np.ones(1 << 22, np.uint8), np.zeros(1 << 22, np.float32), []
    jobs = [pv.job(pv.promote, x, out=out)]
    for work in (jobs[0].run, pv.Plan(jobs).run, lambda: pv.run_many(jobs)):
        go = threading.Event()
        thread = threading.Thread(target=lambda go=go: (go.wait(), seen.append(True)))
        interval = sys.getswitchinterval()
        sys.setswitchinterval(1000)
        try:
            thread.start()
            go.set()
            assert any(work() is not None and seen for _ in range(2000))
        finally:
            sys.setswitchinterval(interval)
            thread.join()
        seen.clear()
