"""QuantizeLinear and DequantizeLinear, against the onnx package's reference evaluator."""

import itertools

import ml_dtypes
import numpy as np
import pitchview as pv
from onnx import TensorProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator

import recipes
from harness import Array, Memory, TestCase
from model import Type

TYPES = {
    "u4": TensorProto.UINT4,
    "i4": TensorProto.INT4,
    "u8": TensorProto.UINT8,
    "i8": TensorProto.INT8,
    "u16": TensorProto.UINT16,
    "i16": TensorProto.INT16,
    "e4m3fn": TensorProto.FLOAT8E4M3FN,
    "e5m2": TensorProto.FLOAT8E5M2,
    "e4m3fnuz": TensorProto.FLOAT8E4M3FNUZ,
    "e5m2fnuz": TensorProto.FLOAT8E5M2FNUZ,
    "e2m1": TensorProto.FLOAT4E2M1,
}
SHAPE = (5, 7, 75)
# The axis and the block size: per tensor, per axis, and blocked with a short last block.
GROUPINGS = ((None, 0), (0, 0), (1, 0), (2, 0), (0, 2), (1, 3), (2, 16), (-1, 0), (-1, 32))


def evaluate(operator, *inputs, **attributes):
    feeds = {f"input{i}": array for i, array in enumerate(inputs) if array is not None}
    graph = helper.make_graph(
        [helper.make_node(operator, list(feeds), ["y"], **attributes)],
        operator,
        [helper.make_empty_tensor_value_info(name) for name in feeds],
        [helper.make_empty_tensor_value_info("y")],
    )
    onnx_model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 23)])
    return ReferenceEvaluator(onnx_model).run(None, feeds)[0]


class Grouping:
    """One way to share parameters, in ONNX's terms and in the library's."""

    def __init__(self, axis, block_size):
        self.axis, self.block_size = axis, block_size
        self.attributes = {} if axis is None else {"axis": axis, "block_size": block_size}
        self.blocks = [1] * len(SHAPE) if block_size else list(SHAPE)
        if axis is not None:
            self.blocks[axis] = block_size or 1
        self.entries = [-(-n // block) for n, block in zip(SHAPE, self.blocks, strict=True)]
        self.onnx_shape = self.entries if block_size else () if axis is None else (SHAPE[axis],)

    def param(self, array, type_name):
        if array is None:
            return None
        return pv.Blocks(Array.of(array.reshape(self.entries), type_name).view, self.blocks)


class LinearQuantization(TestCase):
    def check(self, name, grouping, with_zero_point):
        peer = helper.tensor_dtype_to_np_dtype(TYPES[name])
        low, high = map(float, Type(name).limits())
        exact = self.rng.random(grouping.onnx_shape) < 0.5
        scale = np.where(exact, 0.25, self.rng.lognormal(-2, 1, grouping.onnx_shape)).astype("f4")
        zero_point = None
        if with_zero_point:
            zero_point = np.asarray(self.rng.integers(low, high + 1, scale.shape)).astype(peer)
        # Halves, so that exact scales give ties, and some of them out of range.
        steps = np.rint(self.rng.uniform(-high, high, SHAPE) * 2.4) / 2
        steps = np.where(self.rng.random(SHAPE) < 0.5, steps, self.rng.normal(size=SHAPE))
        x = np.float32(steps / 4)

        src, dst, back = Array.of(x), Array(name, SHAPE), Array("f32", SHAPE)
        opt = {
            "scale": grouping.param(scale, "f32"),
            "zero_point": grouping.param(zero_point, name),
        }
        attributes = grouping.attributes
        y = evaluate("QuantizeLinear", x, scale, zero_point, output_dtype=TYPES[name], **attributes)
        pv.quantize(src.view, out=dst.view, **opt)
        self.assert_bits(dst, y, x)
        pv.promote(dst.view, out=back.view, **opt)
        self.assert_bits(back, evaluate("DequantizeLinear", y, scale, zero_point, **attributes))

        # The recipe, on the bytes of a serialized tensor.
        raw_data = numpy_helper.from_array(y).raw_data
        stored = Memory(bytes(len(raw_data)))
        params = Array.of(scale), Array.of(zero_point, name) if with_zero_point else None
        arguments = stored, pv.dtype(name), *params, grouping.axis or 0, grouping.block_size
        recipes.encode("onnx_linear", src, *arguments)
        self.assertEqual(stored.read().tobytes(), raw_data)
        self.assert_bits(recipes.decode("onnx_linear", "f32", SHAPE, *arguments), back.numpy("f4"))

    def test_per_tensor_per_axis_and_blocked(self):
        for name, (axis, block_size) in itertools.product(TYPES, GROUPINGS):
            for with_zero_point in (False, True) if Type(name).is_whole else (False,):
                with self.subTest(name, axis=axis, block=block_size, zero_point=with_zero_point):
                    self.check(name, Grouping(axis, block_size), with_zero_point)

    def test_the_recipe_refuses_an_axis_that_is_not_there(self):
        arguments = Memory(bytes(4)), pv.dtype("u8"), Array.of(np.float32([1, 2])), None
        for axis in (2, -3):
            with self.assertRaisesRegex(pv.Error, "axis"):
                recipes.decode("onnx_linear", "f32", (2, 2), *arguments, axis, 0)

    def test_overflow_without_saturation(self):
        x = np.float32(self.rng.normal(size=300) * 10.0 ** self.rng.integers(1, 6, 300))
        for name in ("e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz"):
            scale = np.array(0.7, np.float32)
            y = evaluate("QuantizeLinear", x, scale, output_dtype=TYPES[name], saturate=0)
            dst, opt = Array(name, x.shape), {"scale": 0.7, "no_saturate": True}
            pv.quantize(Array.of(x).view, out=dst.view, **opt)
            with self.subTest(name):
                self.assertFalse(np.isfinite(y.astype(np.float32)).all())
                self.assert_bits(dst, y, x)

    def test_dequantizing_to_half_precision(self):
        grouping = Grouping(2, 32)
        y = self.rng.integers(-8, 8, SHAPE).astype(ml_dtypes.int4)
        for name, peer in (("f16", np.float16), ("bf16", ml_dtypes.bfloat16)):
            scale = self.rng.lognormal(-2, 1, grouping.entries).astype(peer)
            dst, opt = Array(name, SHAPE), {"scale": grouping.param(scale, name)}
            pv.promote(Array.of(y, "i4").view, out=dst.view, **opt)
            with self.subTest(name):
                self.assert_bits(dst, evaluate("DequantizeLinear", y, scale, **grouping.attributes))
