"""G.711 for every sample, against the segments of the standard's tables."""

import numpy as np

import formats
from harness import TestCase

# The steps of each segment on the 16-bit scale, and where its first interval starts.
STEPS = {"ulaw": [8 << segment for segment in range(8)], "alaw": [16, *(16 << i for i in range(7))]}
FIRST = {"ulaw": -4, "alaw": 0}
INVERTED = {"ulaw": 0x7F, "alaw": 0x55}


class G711(TestCase):
    def test_every_sample_gets_the_code_of_its_interval(self):
        samples = np.arange(-32768, 32768).astype(np.int16)
        # G.191's codec takes the one's complement of a negative sample.
        magnitudes = np.where(samples < 0, ~samples, samples)
        for name, steps in STEPS.items():
            ends = FIRST[name] + np.cumsum(np.repeat(steps, 16))
            interval = np.minimum(np.searchsorted(ends, magnitudes, side="right"), 127)
            wanted = (interval | (samples >= 0) << 7) ^ INVERTED[name]
            np.testing.assert_array_equal(formats.encode(name, samples, samples.size), wanted)
