"""pv_decode() and pv_encode() on NumPy arrays, in the memory space under test."""

import numpy as np

from harness import Array, lib


def decode(name, rows, count, type_name="f32"):
    """Returns an Array with `count` values for each row of bytes."""
    values = Array(type_name, (*rows.shape[:-1], count), padding_bytes=16)
    lib.pv_decode(values.view, Array.of(rows).view, name.encode(), None, None)
    return values


def encode(name, values, row_bytes):
    """Returns the rows of bytes, whose spare bits are zero."""
    rows = Array.of(np.zeros((*values.shape[:-1], row_bytes), np.uint8))
    lib.pv_encode(rows.view, Array.of(values).view, name.encode(), None, None)
    return rows.numpy("u1")
