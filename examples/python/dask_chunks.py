"""Quantize a file of f32, of any size, to 4 bits a value with stochastic rounding.

python dask_chunks.py samples.f32 samples.i4
"""

import sys

# [chunks]
import dask
import numpy as np
import pitchview as pv


def quantize_chunk(source: str, target: str, first: int, count: int) -> None:
    values = np.memmap(source, np.float32, "r")[first : first + count]
    codes = pv.view(np.memmap(target, np.uint8, "r+"), "i4")[first : first + len(values)]
    pv.quantize(values, out=codes, scale=0.5, rounding="stochastic", first_index=first, threads=1)


def quantize_file(source: str, target: str, chunk: int = 1 << 24) -> None:
    """`chunk` is even, so that no two tasks write the same byte."""
    total = len(np.memmap(source, np.float32, "r"))
    np.memmap(target, np.uint8, "w+", shape=(total + 1) // 2)
    task = dask.delayed(quantize_chunk)
    dask.compute(*(task(source, target, first, chunk) for first in range(0, total, chunk)))
    # [chunks]


if __name__ == "__main__":
    quantize_file(sys.argv[1], sys.argv[2])
