"""Moves values between NumPy and each array library, by that library's own means."""

import importlib

import ml_dtypes
import numpy as np

FP8 = ("float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e5m2fnuz", "float8_e8m0fnu")
NARROW = ("uint8", "int8", "uint16", "int16", "uint32", "int32", "float16", "float32", "complex64")
WIDE = ("uint64", "int64", "float64", "complex128")


def numpy_type(name):
    return np.dtype(getattr(ml_dtypes, name, name))


class NumPy:
    marks, module, device, is_writable = (), "numpy", None, True
    types = (*NARROW, *WIDE, "bfloat16", *FP8)

    def __init__(self):
        self.xp = importlib.import_module(self.module)

    def array(self, values):
        return self.xp.array(values)

    def values(self, array):
        assert self.owns(array)
        return np.asarray(array)

    def owns(self, array):
        return type(array) is self.xp.ndarray


class CuPy(NumPy):
    marks, module, device = ("cupy", "gpu"), "cupy", 0
    types = (*NARROW, *WIDE, "bfloat16")

    def values(self, array):
        assert self.owns(array)
        return array.get()


class Torch(NumPy):
    marks, module, where = ("torch",), "torch", "cpu"

    def array(self, values):
        values = np.asarray(values)
        data = self.xp.tensor(values.reshape(-1).copy().view(np.uint8), device=self.where)
        return data.view(getattr(self.xp, values.dtype.name)).reshape(values.shape)

    def values(self, array):
        assert self.owns(array)
        data = array.cpu().contiguous().reshape(-1).view(self.xp.uint8).numpy()
        return data.view(numpy_type(str(array.dtype).removeprefix("torch."))).reshape(array.shape)

    def owns(self, array):
        return self.xp.is_tensor(array) and array.device.type == self.where


class TorchOnGpu(Torch):
    marks, device, where = ("torch", "gpu"), 0, "cuda"


class Jax(NumPy):
    marks, module, where, is_writable = ("jax",), "jax", "cpu", False
    types = (*NARROW, "bfloat16", *FP8)

    def array(self, values):
        return self.xp.device_put(np.array(values), self.xp.devices(self.where)[0])

    def owns(self, array):
        return isinstance(array, self.xp.Array) and array.device.platform == self.where


class JaxOnGpu(Jax):
    marks, device, where = ("jax", "gpu"), 0, "gpu"


KINDS = (NumPy, Torch, Jax, TorchOnGpu, CuPy, JaxOnGpu)
