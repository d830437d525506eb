"""Bad input raises with a message that names the cause, and writes nothing."""

import pickle
import sys

import ml_dtypes
import numpy as np
import pitchview as pv
import pytest

X = np.zeros((2, 3), np.float32)
ERRORS = [
    (lambda: pv.convert(b"ab", out=b"cd"), "dst is read-only"),
    (lambda: pv.convert(X, out=np.broadcast_to(X, (2, 3))), "read-only"),
    (lambda: pv.convert(X, out=np.zeros((3, 2))), r"\[3, 2\].*\[2, 3\]"),
    (lambda: pv.unpack(X, "i32"), "f32"),
    (lambda: pv.convert(X, "cf32"), "complex"),
    (lambda: pv.convert(X, "u99"), "unknown type 'u99'"),
    (lambda: pv.convert(X, "é" * 21 + "x"), "unknown type"),
    (lambda: pv.convert(X, "i8", out=X), "out is f32"),
    (lambda: pv.convert(X, out=X, shape=(2, 4)), "out has"),
    (lambda: pv.convert(X, "i8", shape=(2, -4)), "negative"),
    (lambda: pv.convert(X, "i8", scale=2), "scale"),
    (lambda: pv.view(np.array([None]), "u8"), "unknown type 'object'"),
    (lambda: pv.view(memoryview(np.array([None])), "u8"), "not numbers"),
    (lambda: pv.copy(np.zeros(1, "M8[s]")), "datetime"),
    (lambda: pv.copy(np.zeros(1, ml_dtypes.float8_e4m3)), "float8_e4m3"),
    (lambda: pv.copy(np.zeros(1, ml_dtypes.int1)), "0 and -1"),
    (lambda: pv.copy(np.zeros((1,) * 9)), "8 axes"),
    (lambda: pv.copy([[1], [2, 3]]), "differ in length"),
    (lambda: pv.copy(["1"]), "numbers"),
    (lambda: pv.view(X.T, "u8", 4), "row-major"),
    (lambda: pv.view(X, "u8", 25), "24"),
    (lambda: pv.view(X, "u8", 2**64), "64-bit"),
    (lambda: pv.view(X, "u8", (2**40, 2**40)), "overflow"),
    (lambda: pv.view(X, "u8", 1, start=-1), "-8"),
    (lambda: pv.view(X, "u8", start=25), "past the data's end"),
    (lambda: pv.view(X, "u8", (2, -1)), "first extent"),
    (lambda: pv.view(X, "u8", 2, pitch=(1, 1)), "2 pitches for 1 axes"),
    (lambda: pv.view(X).transpose(0), "1 axes are named"),
    (lambda: pv.quantize(X, "i8", rounding="nearest"), "'nearest'.*'even', 'away'"),
    (lambda: pv.quantize(X, "i8", seed=-1), "seed is -1"),
    (lambda: pv.quantize(X, "i8", threads=2**40), "threads"),
    (lambda: pv.quantize(X, "i8", missing=0.5), "missing is 0.5"),
    (lambda: pv.quantize(X, "u2", levels=[1, 2]), "level_count"),
    (lambda: pv.quantize(X, "i8", scale=[1, 2]), "scale"),
    (lambda: pv.quantize(X, "i8", scale=[1], block=0), "block is 0"),
    (lambda: pv.quantize(X, "i8", src_index=[2]), "src_index"),
    (lambda: pv.quantize(X, "i8", dst_index=[1, 0]), "needs `out`"),
    (lambda: pv.quantize_auto(X, "i8", method="best"), "'absmax'"),
    (lambda: pv.quantize_auto(X, "i8", scale=[1.0]), "read-only"),
    (lambda: pv.decode(bytes(6), "raw10"), "whole groups of 5.*count"),
    (lambda: pv.decode(bytes(5), "raw10", count=8), "need 10"),
    (lambda: pv.decode(X, "raw10"), "must be u8"),
    (lambda: pv.decode(bytes(5), "raw11"), "raw11"),
    (lambda: pv.encode(np.zeros(256), "q4_k"), "q4_k"),
    (lambda: pv.measure(X, 2), "axis 2"),
    (lambda: pv.measure(X, 0, out=pv.Stats(min=np.zeros(2))), r"min has the shape \(2,\)"),
]


@pytest.mark.parametrize(("call", "message"), ERRORS, ids=range(len(ERRORS)))
def test_a_refusal(call, message):
    with pytest.raises(pv.Error, match=message):
        call()
    assert not X.any()


def test_an_error_is_a_value_error_with_a_status():
    with pytest.raises(ValueError) as caught:
        pv.convert(X, out=np.zeros(1))
    assert pickle.loads(pickle.dumps(caught.value)).status == "PV_ERR_SHAPE"


def test_mistakes_of_python_are_type_errors():
    for call, message in (
        (lambda: pv.convert(X), "needs a type"),
        (lambda: pv.convert("file.bin", "u8"), "str has neither"),
        (lambda: pv.convert(X, "u8", scael=2), "'scael'"),
        (lambda: pv.convert(X, "u8", mean=X), "'mean'"),
        (pv.View, "cannot create"),
    ):
        with pytest.raises(TypeError, match=message):
            call()


def test_any_arguments_raise_or_work_and_leak_no_reference(rng):
    array = np.ones((2, 4), np.float32)
    values = [None, -1, 0, 3, 2**70, 0.5, float("nan"), 1j, "", "u4", "q8_0", "a\0b", b"ab", (), {}]
    values += [(1, 2), [[1.0]], [[]], object(), ..., array, array[:0], np.uint8([1, 0]), np.int8]
    values += [pv.view(bytearray(4), "u4", (2, 4)), pv.Blocks(array, (1, 1)), pv.Stats(array)]
    functions = [pv.convert, pv.promote, pv.quantize, pv.pack, pv.decode, pv.encode, pv.measure]
    functions += [pv.quantize_auto, pv.compute_scales, pv.view, pv.fill, pv.empty, pv.copy]
    keys = [*pv.Options.__annotations__, "out", "out", "shape", "method", "pitch", "count"]
    references, worked = sys.getrefcount(array), 0

    def pick(choices):
        return choices[rng.integers(len(choices))]

    for _ in range(20000):
        arguments = [pick([array, pick(values)]), pick(["u4", "f32", "raw10", pick(values)])]
        options = {pick(keys): pick(values) for _ in range(rng.integers(3))}
        try:
            pick(functions)(*arguments, **options)
            worked += 1
        except (ValueError, TypeError, OverflowError, BufferError):
            pass
    del arguments, options
    assert worked > 1000 and sys.getrefcount(array) == references
