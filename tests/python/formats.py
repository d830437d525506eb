"""pv_decode() and pv_encode() on NumPy arrays, in the memory space under test."""

import numpy as np
import pitchview as pv

from harness import Array


def decode(name, rows, count, type_name="f32"):
    """Returns an Array with `count` values for each row of bytes."""
    values = Array(type_name, (*rows.shape[:-1], count), padding_bytes=16)
    pv.decode(Array.of(rows).view, name, out=values.view)
    return values


def encode(name, values, row_bytes):
    """Returns the rows of bytes, whose spare bits are zero."""
    rows = Array.of(np.zeros((*values.shape[:-1], row_bytes), np.uint8))
    pv.encode(Array.of(values).view, name, out=rows.view)
    return rows.numpy("u1")
