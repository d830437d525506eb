"""docs/numbers.md and docs/arrays.md in NumPy. It shares no code with the library, and works
another way: exact values are long doubles, steps are real float32 or float64 operations, and a
short float is rounded by a search of the values that ml_dtypes gives for its codes."""

import functools
import re
from dataclasses import dataclass, replace

import ml_dtypes
import numpy as np

EXACT = np.longdouble
if np.finfo(EXACT).nmant < 63:
    raise ImportError("the model needs a long double that holds every 64-bit integer")

FLOATS = {
    "f16": (16, np.float16),
    "bf16": (16, ml_dtypes.bfloat16),
    "f32": (32, np.float32),
    "f64": (64, np.float64),
    "e4m3fn": (8, ml_dtypes.float8_e4m3fn),
    "e5m2": (8, ml_dtypes.float8_e5m2),
    "e4m3fnuz": (8, ml_dtypes.float8_e4m3fnuz),
    "e5m2fnuz": (8, ml_dtypes.float8_e5m2fnuz),
    "e2m3": (6, ml_dtypes.float6_e2m3fn),
    "e3m2": (6, ml_dtypes.float6_e3m2fn),
    "e2m1": (4, ml_dtypes.float4_e2m1fn),
    "e8m0": (8, ml_dtypes.float8_e8m0fnu),
}
ROUNDINGS = ("even", "away", "zero", "down", "up", "stochastic")
FLAGS = ("conjugate", "align_msb", "symmetric", "gain", "no_saturate", "f64")


@dataclass
class Options:
    """A parameter is None, a number, or exact values that broadcast against the components.
    Values from a view of an integer type are named in `integer_views`. A table is a Type and codes.
    """

    scale: object = None
    zero_point: object = None
    offset: object = None
    global_scale: object = None
    levels: object = None
    rounding: str = "even"
    flags: frozenset = frozenset()
    seed: int = 0
    first_index: int = 0
    integer_views: frozenset = frozenset()
    table: object = None
    missing: object = None


class Type:
    def __init__(self, name):
        self.name = name
        prefix, self.base, suffix = re.fullmatch(r"(c?)(\w+?)(be)?", name).groups()
        self.complex, self.big_endian = bool(prefix), bool(suffix)
        self.is_float = self.base in FLOATS
        self.is_whole = not self.is_float and self.base != "i1"
        self.signed = self.base[0] == "i"
        self.bits, self.numpy = FLOATS.get(self.base) or (int(self.base[1:]), None)

    def decode(self, codes):
        codes = np.asarray(codes, np.uint64)
        if self.is_float:
            floats = codes.astype(f"u{max(self.bits // 8, 1)}").view(self.numpy)
            return floats.astype(np.float64).astype(EXACT)
        values = codes.astype(EXACT)
        if self.base == "i1":
            return 2 * values - 1
        half = EXACT(2) ** (self.bits - 1)
        return np.where(self.signed & (values >= half), values - 2 * half, values)

    def limits(self, symmetric=False):
        """The lowest and highest finite values."""
        if self.is_float:
            top = EXACT(float(ml_dtypes.finfo(self.numpy).max))
            return -top, top
        if self.base == "i1":
            return EXACT(-1), EXACT(1)
        top = EXACT(2) ** (self.bits - self.signed) - 1
        return (-top - (not symmetric) if self.signed else EXACT(0)), top


def _mix(z):
    z = (z ^ (z >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> 27)) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> 31)


def draws(seed, first_index, shape):
    """The 24-bit draws of stochastic rounding."""
    index = np.arange(np.prod(shape), dtype=np.uint64) + np.uint64(first_index)
    state = _mix(np.array([seed], np.uint64)) + (index + 1) * np.uint64(0x9E3779B97F4A7C15)
    return (_mix(state) >> 40).reshape(shape)


def _goes_up_at_random(fraction, opt):
    return fraction * 2**24 > draws(opt.seed, opt.first_index, fraction.shape)


def round_whole(values, opt):
    plain = {"even": np.rint, "zero": np.trunc, "down": np.floor, "up": np.ceil}
    if opt.rounding in plain:
        return plain[opt.rounding](values)
    fraction, whole = np.modf(np.abs(values))
    up = fraction >= 0.5 if opt.rounding == "away" else _goes_up_at_random(fraction, opt)
    return np.copysign(whole + up, values)


def data_limits(to, opt):
    """The lowest and highest value that data may get, which stop short of the missing value."""
    low, high = to.limits("symmetric" in opt.flags)
    if to.is_whole:
        low, high = low + (opt.missing == int(low)), high - (opt.missing == int(high))
    return low, high


def _encode_whole(to, values, opt):
    low, high = data_limits(to, opt)
    rounded = round_whole(np.where(np.isnan(values), 0, values), opt)
    kept = np.clip(rounded, low, high)
    if opt.missing is not None:
        kept = np.where(np.isnan(values), EXACT(opt.missing), kept)
    codes = np.where(kept < 0, kept + EXACT(2) ** to.bits, kept).astype(np.uint64)
    return codes, np.isnan(values) | (kept != rounded)


@functools.cache
def ladder(base):
    """The finite values of a short float's codes from 0 up, and the one that would come next."""
    kind = Type(base)
    values = kind.decode(np.arange(1 << (8 if base == "e8m0" else kind.bits - 1)))
    values = values[np.isfinite(values)]
    return np.append(values, 2 * values[-1] - (0 if base == "e8m0" else values[-2]))


def _climb(rungs, magnitudes, opt, ties_up):
    magnitudes = np.clip(np.nan_to_num(magnitudes), rungs[0], rungs[-1])
    below = np.minimum(np.searchsorted(rungs, magnitudes, "right") - 1, len(rungs) - 2)
    fraction = (magnitudes - rungs[below]) / (rungs[below + 1] - rungs[below])
    if opt.rounding == "stochastic":
        return below + _goes_up_at_random(fraction, opt)
    return below + ((fraction > 0.5) | ((fraction == 0.5) & (ties_up | (below % 2 == 1))))


def _encode_power(values, opt):
    rungs = np.insert(ladder("e8m0"), 0, EXACT(2) ** -128)
    codes = np.where(np.isnan(values), 255, _climb(rungs, values, opt, ties_up=True) - 1)
    top = np.where(np.isnan(values) | ("no_saturate" in opt.flags), 255, 254)
    return np.clip(codes, 0, top).astype(np.uint64), (codes < 0) | (codes > 254)


def _encode_short_float(to, values, opt):
    rungs = ladder(to.base)
    sign_bit, beyond = 1 << (to.bits - 1), len(rungs) - 1
    codes = _climb(rungs, np.abs(values), opt, ties_up=False)
    clipped = np.isnan(values) | (codes == beyond)
    if to.bits < 8 or (to.bits == 8 and "no_saturate" not in opt.flags):
        codes = np.minimum(codes, beyond - 1)
    # The code after the largest finite one is Inf where there is one, and otherwise a NaN.
    unsigned_zero = to.base.endswith("fnuz")
    codes |= np.where(np.signbit(values) & ~(unsigned_zero & (codes == 0)), sign_bit, 0)
    nan = sign_bit if unsigned_zero or to.bits < 8 else sign_bit - 1
    return np.where(np.isnan(values), nan, codes).astype(np.uint64), clipped


def encode(to, values, opt):
    """Rounds exact values once. Gives the codes, and which of them count as clipped."""
    values = np.asarray(values).astype(EXACT)
    if to.base == "i1":
        return (np.isnan(values) | (values >= 0)).astype(np.uint64), np.isnan(values)
    if to.is_whole:
        return _encode_whole(to, values, opt)
    if to.bits >= 32:
        floats = values.astype(to.numpy)
        return floats.view(f"u{to.bits // 8}").astype(np.uint64), ~np.isfinite(floats)
    if to.base == "e8m0":
        return _encode_power(values, opt)
    return _encode_short_float(to, values, opt)


def conjugate(kind, values, opt):
    if not (kind.complex and "conjugate" in opt.flags):
        return values
    return np.stack([values[..., 0], -values[..., 1]], axis=-1)


def read(source, codes, opt):
    """The exact value that each code stands for."""
    values = source.decode(codes)
    absent = False
    if not source.is_float and opt.missing is not None:
        # `missing` is an int64_t, whose bits a u64 takes.
        as_i64 = (opt.missing + 2**63) % 2**64 - 2**63
        absent = values == EXACT(as_i64 % 2**64 if source.base == "u64" else as_i64)
    if opt.table is not None:
        values = opt.table[0].decode(opt.table[1])[codes]
    return np.where(absent, np.nan, values)


def convert(to, source, codes, opt):
    values = conjugate(source, read(source, codes, opt), opt)
    if "align_msb" in opt.flags:
        growth = max(to.bits, 1 + to.signed) - max(source.bits, 1 + source.signed)
        values = np.floor(values * EXACT(2) ** growth)
    return encode(to, values, opt)


def arithmetic_type(to, source, opt):
    source = source if opt.table is None else opt.table[0]
    return np.float64 if 64 in (to.bits, source.bits) or "f64" in opt.flags else np.float32


def _operands(opt, real):
    """The scale in effect, the zero point and the offset."""
    scale, global_scale, zero_point, offset = (
        None if given is None else np.asarray(given).astype(real)
        for given in (opt.scale, opt.global_scale, opt.zero_point, opt.offset)
    )
    if global_scale is not None:
        scale = global_scale if scale is None else scale * global_scale
    return scale, zero_point, offset


def _has_arithmetic(opt):
    given = (opt.scale, opt.global_scale, opt.zero_point, opt.offset, opt.levels)
    return any(option is not None for option in given)


def _is_exact(to, source, opt):
    """From an integer to an integer, whole zero points and offsets lose nothing."""
    others = (opt.scale, opt.global_scale, opt.levels, opt.table)
    if to.is_float or source.is_float or any(option is not None for option in others):
        return False
    given = {"zero_point": opt.zero_point, "offset": opt.offset}
    return all(
        value is None
        or name in opt.integer_views
        or (isinstance(value, int | float) and float(value).is_integer())
        for name, value in given.items()
    )


def _add_exactly(values, added, subtracted):
    """In Python's integers. A sum that a long double must round is beyond every type's range."""
    as_ints = np.frompyfunc(lambda value: int(value or 0), 1, 1)
    sums = as_ints(np.nan_to_num(values)) + as_ints(added) - as_ints(subtracted)
    high, low = (np.asarray(part).astype(np.int64) for part in (sums >> 32, sums & 0xFFFFFFFF))
    return np.where(np.isnan(values), np.nan, high.astype(EXACT) * 2**32 + low)


def promote(to, source, codes, opt):
    writing = Options(missing=opt.missing)
    if not _has_arithmetic(opt):
        reading = replace(writing, flags=opt.flags & {"conjugate"}, table=opt.table)
        return convert(to, source, codes, reading)[0]
    x = read(source, codes, opt)
    if _is_exact(to, source, opt):
        x = _add_exactly(x, opt.offset, opt.zero_point)
        return encode(to, conjugate(to, x, opt), writing)[0]
    real = arithmetic_type(to, source, opt)
    scale, zero_point, offset = _operands(opt, real)
    x = (x if opt.levels is None else np.where(np.isnan(x), x, opt.levels[codes])).astype(real)
    if zero_point is not None:
        x = x - zero_point
    if scale is not None:
        x = x / scale if "gain" in opt.flags else x * scale
    if offset is not None:
        x = x + offset
    return encode(to, conjugate(to, x, opt), writing)[0]


def _nearest_level(levels, values):
    """The tests keep levels within 2^30 of each other, so that these midpoints are exact."""
    distinct, first_code = np.unique(levels, return_index=True)
    midpoints = (distinct[:-1].astype(EXACT) + distinct[1:]) / 2
    return first_code[np.searchsorted(midpoints, values.astype(EXACT), "left")].astype(np.uint64)


def quantize(to, source, codes, opt):
    if not _has_arithmetic(opt):
        return convert(to, source, codes, opt)
    if _is_exact(to, source, opt):
        x = conjugate(source, read(source, codes, opt), opt)
        return encode(to, _add_exactly(x, opt.zero_point, opt.offset), opt)
    real = arithmetic_type(to, source, opt)
    scale, zero_point, offset = _operands(opt, real)
    t = conjugate(source, read(source, codes, opt).astype(real), opt)
    if offset is not None:
        t = t - offset
    if scale is not None:
        t = t * scale if "gain" in opt.flags else t / scale
    was_nan = np.isnan(t) & (not to.is_float)
    t = np.where(was_nan & (opt.missing is None), real(0), t)
    if zero_point is not None and to.is_whole and opt.levels is None:
        whole = np.floor(zero_point)
        t = round_whole(t + (zero_point - whole), opt) + whole
    elif zero_point is not None:
        t = t + zero_point
    if opt.levels is not None:
        return _nearest_level(opt.levels, t), was_nan
    codes, clipped = encode(to, t, opt)
    return codes, clipped | was_nan


def pad(to, codes, shape, value, opt):
    """Puts the codes at the start of each axis of a larger array, which is set as by a fill."""
    parts = np.array([value, 0] if to.complex else value, EXACT)
    # Only NaN gives the missing value, and a number does not clamp short of it.
    fill = encode(to, parts, Options())[0]
    fill = np.where(np.isnan(parts), encode(to, parts, Options(missing=opt.missing))[0], fill)
    padded = np.broadcast_to(fill, (*shape, *parts.shape)).copy()
    padded[tuple(map(slice, codes.shape))] = codes
    return padded


def measure(source, codes, axes, opt):
    """The statistics by name, as long doubles, with an extent of 1 on the axes that are reduced."""
    x = read(source, codes, opt)
    x = x if opt.levels is None else np.where(np.isnan(x), x, opt.levels[codes])
    over = {"axis": tuple(axes), "keepdims": True}
    counted = ~np.isnan(x)
    count = counted.sum(**over)
    mean = x.sum(**over, where=counted) / count
    # The second term takes out what the mean's own rounding adds.
    distance = x - mean
    variance = (distance**2).sum(**over, where=counted) / count
    variance -= (distance.sum(**over, where=counted) / count) ** 2
    return {
        "min": np.fmin.reduce(x, **over),
        "max": np.fmax.reduce(x, **over),
        "mean": mean,
        "std": np.sqrt(np.maximum(variance, 0)),
        "count": count.astype(EXACT),
    }
