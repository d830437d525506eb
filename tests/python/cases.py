"""Types, values and shapes for the tests that compare the library with the model."""

import dataclasses

import numpy as np

import model
from harness import Array

INTEGERS = [f"{sign}{bits}" for sign in "ui" for bits in (*range(1, 33), 64)]
COMMON_INTEGERS = [f"{sign}{bits}" for sign in "ui" for bits in (1, 2, 4, 8, 12, 16, 24, 32, 64)]
FLOATS = list(model.FLOATS)
COMMON = COMMON_INTEGERS + FLOATS
FLAG_NAMES = {"gain": "scale_is_gain", "f64": "math_f64"}

_POWERS = model.EXACT(2) ** np.array([1, 2, 3, 4, 7, 8, 11, 15, 16, 23, 24, 31, 32, 53, 63, 64])
_EDGES = np.concatenate(
    [
        np.add.outer(_POWERS, [-1, -0.5, 0, 0.5, 1]).ravel(),
        # Rounding these through f32 or f64 first gives a tie, and then the wrong side of it.
        [1 + 2**-8 + 2**-40, 1 + 2**-11 + 2**-40, model.EXACT(2**60 + 2**36) + 1],
        [0, 0.25, 0.5 - 2**-25, 0.5, 0.75, 1, 464, 465, 61440, 65520, 2**-127, 1.5 * 2**-128],
        [2**-149, 1e-300, 3.4e38, 1e300, np.inf, np.nan],
    ]
)


def codes_near(kind, values):
    return model.encode(kind, values, model.Options(flags=frozenset({"no_saturate"})))[0]


def hard_codes(rng, kind, shape):
    """A mix of random bits, the edges of other types, ties and ordinary numbers."""
    shape = (*shape, 2) if kind.complex else tuple(shape)
    values = np.choose(
        rng.integers(3, size=shape),
        [
            rng.choice(_EDGES, shape) * rng.choice([-1, 1], shape),
            rng.integers(-160, 160, shape) / 8,
            rng.normal(size=shape) * 10.0 ** rng.integers(-3, 4, shape),
        ],
    )
    any_bits = rng.integers(0, (1 << kind.bits) - 1, shape, np.uint64, endpoint=True)
    return np.where(rng.random(shape) < 0.25, any_bits, codes_near(kind, values))


def some_shape(rng):
    """Mostly rows with a vector body and a tail; now and then enough for the large paths."""
    if rng.random() < 0.03:
        return (int(rng.integers(17, 40)), int(rng.choice([1024, 2077])))
    leading = rng.integers(1, 5, rng.integers(3))
    return (*map(int, leading), int(rng.choice([rng.integers(1, 300), 128, 256])))


def some_blocks(rng, shape):
    """Block sizes, and the entries that they need; some axes have a single entry."""
    blocks = [int(rng.choice([1, 2, 3, 16, 32, extent, extent])) for extent in shape]
    return blocks, [-(-extent // block) for extent, block in zip(shape, blocks, strict=True)]


def spread(entries, blocks, shape, is_complex):
    """Gives each component the entry of its block."""
    spots = np.ix_(*(np.arange(n) // block for n, block in zip(shape, blocks, strict=True)))
    return entries[spots][..., None] if is_complex else entries[spots]


def library_options(opt, **replaced):
    """The keywords for a model.Options; parameters that are arrays come in `replaced`."""
    members = {field.name: getattr(opt, field.name) for field in dataclasses.fields(opt)}
    members |= {FLAG_NAMES.get(flag, flag): True for flag in members.pop("flags")}
    if opt.table is not None:
        kind, codes = opt.table
        members["table"] = Array(kind.name, codes.shape, codes).view
    del members["integer_views"]
    return members | replaced


def run(op, to, source, codes, opt, count_clipped=False, **replaced):
    """Gives the library's codes, and its count of clipped components if that is asked for."""
    shape = codes.shape[:-1] if source.complex else codes.shape
    padding_bytes = (0, 3, 16)[codes.size % 3]
    src = Array(source.name, shape, codes, padding_bytes)
    dst = Array(to.name, shape, None, padding_bytes)
    counter = Array("u64", (), 1000) if count_clipped else None
    options = library_options(opt, clipped=counter and counter.view, **replaced)
    op(src.view, out=dst.view, **options)
    return dst.codes(), counter and int(counter.codes()) - 1000
