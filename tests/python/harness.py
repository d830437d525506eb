"""Arrays in the memory space under test: the host's, or that of GPU 0 if PV_TEST_GPU is 1."""

import math
import os
import unittest

import numpy as np
import pitchview as pv

import model

DEVICE = 0 if os.environ.get("PV_TEST_GPU") == "1" else None
POISON = 0xAA


class Memory:
    """A copy of some bytes, on DEVICE."""

    def __init__(self, content):
        host = np.frombuffer(content, np.uint8)
        self.view = pv.copy(host, out=pv.view(pv.empty(host.size, "u8", device=DEVICE)))
        self.size = host.size

    def read(self):
        return np.array(self.view)


class Array:
    """An array whose rows are padded with POISON. It is written and read as codes: unsigned
    integers that hold each component's bits, with a last axis of 2 if the type is complex."""

    def __init__(self, type_name, shape, codes=None, padding_bytes=3):
        self.type = model.Type(type_name)
        self.shape = tuple(shape)
        self.code_shape = (*shape, 2) if self.type.complex else self.shape
        rows = math.prod(shape[:-1])
        self.row_bits = math.prod(self.code_shape) // rows * self.type.bits
        pitch = -(-self.row_bits // 8) + padding_bytes
        self.order = "big" if self.type.big_endian else "little"
        self.word = ">u8" if self.type.big_endian else "<u8"
        self.blank = self._bits(np.full((rows, pitch), POISON, np.uint8))
        stream = self.blank.copy()
        if codes is not None:
            words = np.asarray(codes).astype(self.word)
            bits = self._bits(words.reshape(-1, 1).view(np.uint8))[:, self._used_bits()]
            stream[:, : self.row_bits] = bits.reshape(rows, -1)
        self.memory = Memory(np.packbits(stream, bitorder=self.order))
        steps = [8 * pitch * math.prod(shape[axis + 1 : -1]) for axis in range(len(shape) - 1)]
        self.view = pv.view(self.memory.view, type_name, shape, step_bits=steps)

    @classmethod
    def of(cls, array, type_name=None):
        """From a real NumPy array, whose bits are the codes."""
        array = np.asarray(array)
        type_name = type_name or f"{array.dtype.kind}{8 * array.itemsize}"
        return cls(type_name, array.shape, array.view(f"u{array.itemsize}"))

    def _bits(self, rows):
        return np.unpackbits(rows, axis=1, bitorder=self.order)

    def _used_bits(self):
        return slice(64 - self.type.bits, 64) if self.type.big_endian else slice(self.type.bits)

    def codes(self):
        stream = self._bits(self.memory.read().reshape(len(self.blank), -1))
        if not np.array_equal(stream[:, self.row_bits :], self.blank[:, self.row_bits :]):
            raise AssertionError(f"the padding of a {self.type.name} array was written")
        bits = np.zeros((math.prod(self.code_shape), 64), np.uint8)
        bits[:, self._used_bits()] = stream[:, : self.row_bits].reshape(len(bits), -1)
        words = np.packbits(bits, bitorder=self.order).view(self.word)
        return words.astype(np.uint64).reshape(self.code_shape)

    def numpy(self, dtype):
        """The codes as the bits of a NumPy type."""
        return self.codes().astype(f"u{np.dtype(dtype).itemsize}").view(dtype)


class TestCase(unittest.TestCase):
    def setUp(self):
        if DEVICE is not None and pv.device_count() == 0:
            self.skipTest("there is no GPU")
        self.rng = np.random.default_rng(int(os.environ.get("PV_SEED", "1"), 0))
        # Overflow and NaN are inputs here, not accidents.
        self.addCleanup(np.seterr, **np.seterr(all="ignore"))

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def assert_codes(self, type_name, got, wanted, inputs=None):
        """The same codes, where any NaN is any other."""
        self.assertEqual(np.shape(got), np.shape(wanted))
        got, wanted = np.ravel(got).astype(np.uint64), np.ravel(wanted).astype(np.uint64)
        kind = model.Type(type_name)
        wrong = np.flatnonzero(got != wanted)
        wrong = wrong[~(np.isnan(kind.decode(got[wrong])) & np.isnan(kind.decode(wanted[wrong])))]
        if wrong.size:
            at = wrong[0]
            source = "" if inputs is None else f", from {np.ravel(inputs)[at]!r}"
            self.fail(
                f"{wrong.size} of {got.size} {type_name} codes differ; number {at} is "
                f"{got[at]:#x}, not {wanted[at]:#x}{source}"
            )

    def assert_bits(self, array, wanted, inputs=None):
        """An Array holds the bits of a real NumPy array."""
        self.assertEqual(max(array.type.bits, 8), 8 * wanted.itemsize)
        codes = wanted.view(f"u{wanted.itemsize}") & ((1 << array.type.bits) - 1)
        self.assert_codes(array.type.name, array.codes(), codes, inputs)
