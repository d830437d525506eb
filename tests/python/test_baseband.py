"""The radio formats against baseband's payloads."""

import unittest

import numpy as np

import formats
from harness import TestCase

try:
    from baseband import mark5b, vdif
except ImportError as error:
    raise unittest.SkipTest(f"{error}; install tests/requirements.txt") from error

PAYLOAD_BYTES = 10000
FORMATS = {f"vdif{bits}": (vdif.VDIFPayload, bits) for bits in (1, 2, 4, 8)} | {
    f"mark5b{bits}": (mark5b.Mark5BPayload, bits) for bits in (1, 2)
}


class Baseband(TestCase):
    def payloads(self):
        for name, (kind, bits) in FORMATS.items():
            data = self.rng.integers(0, 256, PAYLOAD_BYTES, np.uint8)
            yield name, data, kind(data.view("<u4"), sample_shape=(1,), bps=bits)

    def test_any_bytes_decode_to_the_same_bits_and_encode_again(self):
        for name, data, payload in self.payloads():
            wanted = payload.data.ravel()
            with self.subTest(name):
                self.assert_bits(formats.decode(name, data, wanted.size), wanted)
                np.testing.assert_array_equal(formats.encode(name, wanted, data.size), data)

    def test_noise_gets_the_nearest_level(self):
        for name, data, payload in self.payloads():
            levels = np.unique(payload.data).astype(np.float64)
            middles = np.float32((levels[1:] + levels[:-1]) / 2)
            beside = [np.nextafter(middles, end) for end in np.float32([-9, 9])]
            near = np.concatenate([middles, *beside])
            noise = np.float32(self.rng.normal(0, 2, payload.size))
            noise[self.rng.choice(noise.size, near.size, replace=False)] = near
            wanted = levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, noise)]
            with self.subTest(name):
                payload.words[:] = formats.encode(name, noise, data.size).view("<u4")
                np.testing.assert_array_equal(payload.data.ravel(), wanted)
