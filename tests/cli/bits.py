"""Strided arrays of codes of any width, a bit at a time."""

import numpy as np


def positions(shape, steps, start, width, big_endian):
    """The place in the stream of each bit of each element, lowest bit first."""
    places = np.full(shape, start, np.int64)
    for index, step in zip(np.indices(shape), steps, strict=True):
        places += index * step
    within = np.arange(width)
    return places[..., None] + (within[::-1] if big_endian else within)


def read_codes(data, shape, steps, start, width, big_endian=False):
    stream = np.unpackbits(
        np.frombuffer(data, np.uint8), bitorder="big" if big_endian else "little"
    )
    found = stream[positions(shape, steps, start, width, big_endian)].astype(np.int64)
    return (found << np.arange(width)).sum(axis=-1)


def write_codes(codes, steps, width, big_endian=False):
    """The bytes of an array whose padding is zero, the last row's too."""
    size = max([width, *(n * step for n, step in zip(codes.shape, steps, strict=True))])
    stream = np.zeros(size, np.uint8)
    places = positions(codes.shape, steps, 0, width, big_endian)
    stream[places] = codes.astype(np.int64)[..., None] >> np.arange(width) & 1
    return np.packbits(stream, bitorder="big" if big_endian else "little").tobytes()


# Pixels and bytes in a group; the step of the high bytes; the width, start and step of the rest.
PACKINGS = {
    "raw10": (4, 5, 8, 2, 32, 2),
    "raw12": (2, 3, 8, 4, 16, 4),
    "raw14": (4, 7, 8, 6, 32, 6),
    "mono10packed": (2, 3, 16, 2, 8, 4),
    "mono12packed": (2, 3, 16, 4, 8, 4),
}


def camera_rows(pixels, packing):
    """The packed bytes of each row of a 2D array."""
    count, size, high_step, low, low_start, low_step = PACKINGS[packing]
    groups = np.pad(pixels, [(0, 0), (0, -pixels.shape[1] % count)]).astype(np.int64)
    groups = groups.reshape(len(pixels), -1, count)
    place = np.arange(count)
    words = (groups >> low << place * high_step).sum(-1)
    words += (groups % (1 << low) << low_start + place * low_step).sum(-1)
    return (words[..., None] >> 8 * np.arange(size)).astype(np.uint8).reshape(len(pixels), -1)
