"""Computed scales against the formulas of docs/numbers.md, in NumPy."""

import itertools

import numpy as np
import pitchview as pv

import cases
import model
from harness import Array, TestCase
from model import Options, Type

METHODS = ("absmax", "minmax", "mx", "pow2", "range")


def block_ranges(values, blocks, with_zero):
    """The lowest and highest of each block's finite values, and 0 if it is asked for or alone."""
    low = high = np.where(np.isfinite(values), values, np.nan)
    for axis, block in enumerate(blocks):
        starts = np.arange(0, values.shape[axis], block)
        low, high = np.fmin.reduceat(low, starts, axis), np.fmax.reduceat(high, starts, axis)
    components = tuple(range(len(blocks), values.ndim))
    low, high = np.fmin.reduce(low, components), np.fmax.reduce(high, components)
    low, high = np.nan_to_num(low) + 0, np.nan_to_num(high) + 0
    return (np.minimum(low, 0), np.maximum(high, 0)) if with_zero else (low, high)


def floor_log2(values):
    return np.frexp(values)[1] - 1


def ideal_scale(method, low, high, qmin, qmax):
    amax = np.maximum(-low, high)
    if method in ("minmax", "range"):
        return (high - low) / (qmax - qmin)
    if method == "mx":
        power = np.ldexp(model.EXACT(1), floor_log2(amax) - floor_log2(qmax))
        return np.where(amax > 0, power, 0)
    scale = amax / qmax
    if method == "absmax":
        return scale
    fraction, exponent = np.frexp(scale)
    keeps = (fraction == 0.5) | (scale == 0) | np.isinf(scale)
    return np.where(keeps, scale, np.ldexp(model.EXACT(1), exponent))


def stored(kind, scale, real):
    """The codes of scales, clamped to the positive, finite range of their type."""
    bounds = Type("f32") if kind.bits == 64 and real == np.float32 else kind
    smallest = bounds.decode(0 if kind.base == "e8m0" else 1)
    return model.encode(kind, np.clip(scale, smallest, bounds.limits()[1]), Options())[0]


class ComputedScales(TestCase):
    def some_codes(self, source, shape):
        """Rows of very different sizes, with zeros, NaN and Inf among them."""
        if self.rng.random() < 0.2:
            return cases.hard_codes(self.rng, source, shape)
        shape = (*shape, 2) if source.complex else shape
        values = self.rng.normal(self.pick([0, 0, 5, -5]), 1, shape)
        values *= self.rng.choice(
            [0, 1e-41, 1e-6, 0.02, 1, 1, 300], (shape[0],) + (1,) * (len(shape) - 1)
        )
        odd = self.rng.choice([np.nan, np.inf, -np.inf], shape)
        return cases.codes_near(source, np.where(self.rng.random(shape) < 0.01, odd, values))

    def check(self, method, to, source, scale_type, shape, blocks, opt):
        codes = self.some_codes(source, shape)
        real = model.arithmetic_type(to, source, opt)
        values = model.conjugate(source, model.read(source, codes, opt).astype(real), opt)
        low, high = block_ranges(values, blocks, method != "range")
        qmin, qmax = (real(limit) for limit in model.data_limits(to, opt))
        if opt.levels is not None:
            levels = opt.levels if method == "range" else np.abs(opt.levels)
            qmin, qmax = real(levels.min()), real(levels.max())
        qmin, qmax = qmin - real(opt.zero_point or 0), qmax - real(opt.zero_point or 0)
        scale_codes = stored(scale_type, ideal_scale(method, low, high, qmin, qmax), real)
        scale = scale_type.decode(scale_codes).astype(real)
        wanted = {"scale": (scale_type, scale_codes)}
        if method == "minmax":
            zero_point = np.clip(np.rint(qmin - low / scale), qmin, qmax)
            wanted["zero_point"] = (Type(to.base), cases.codes_near(to, zero_point))
        if method == "range":
            offset = low - qmin * scale + 0
            # The rules do not say what an f64 holds of an offset whose arithmetic overflowed.
            kind = Type(self.pick(["f32", "bf16", "f64" if np.isfinite(offset).all() else "f32"]))
            wanted["offset"] = (kind, cases.codes_near(kind, np.clip(offset, *kind.limits())))
        for name, (kind, entries) in wanted.items():
            setattr(opt, name, cases.spread(kind.decode(entries), blocks, shape, to.complex))

        src, dst = Array(source.name, shape, codes), Array(to.name, shape)
        for fused in (False, True):
            arrays = {name: Array(kind.name, low.shape) for name, (kind, _) in wanted.items()}
            views = {name: pv.Blocks(array.view, blocks) for name, array in arrays.items()}
            options = cases.library_options(opt, **views)
            if fused:
                pv.quantize_auto(src.view, out=dst.view, method=method, **options)
            else:
                pv.compute_scales(src.view, to.name, method=method, **options)
            for name, (kind, entries) in wanted.items():
                self.assert_codes(kind.name, arrays[name].codes(), entries, np.maximum(-low, high))
        self.assert_codes(to.name, dst.codes(), model.quantize(to, source, codes, opt)[0], values)

    def test_each_method_per_tensor_axis_and_block(self):
        shape = (6, 200)
        groupings = (shape, (1, 200), (6, 1), (1, 32), (4, 16))
        for method, blocks, to in itertools.product(METHODS, groupings, ("i8", "u4", "e2m1")):
            if method not in ("minmax", "range") or Type(to).is_whole:
                scale_type = Type("e8m0" if method in ("mx", "pow2") else "f32")
                with self.subTest(method=method, blocks=blocks, to=to):
                    self.check(method, Type(to), Type("f32"), scale_type, shape, blocks, Options())

    def test_any_types_and_options(self):
        integers = ["u2", "u4", "i4", "u8", "i8", "i12", "u16", "i32"]
        floats = ["i1", "e2m1", "e2m3", "e3m2", "e4m3fn", "e5m2", "e4m3fnuz", "f16"]
        for number in range(500):
            method, prefix = self.pick(METHODS), self.pick(["", "", "", "c"])
            takes_floats = method not in ("minmax", "range")
            to = Type(prefix + self.pick(integers + floats * takes_floats))
            source = Type(prefix + self.pick(["f32", "f32", "bf16", "f16", "f64", "i16"]))
            scale_type = Type(self.pick(["f32", "f16", "bf16", "e8m0", "e4m3fn", "f64"]))
            flags = (flag for flag in ("symmetric", "conjugate", "f64") if self.rng.random() < 0.2)
            opt = Options(flags=frozenset(flags), rounding=self.pick(["even"] * 4 + ["stochastic"]))
            if method != "minmax" and to.base == "u4":
                opt.zero_point = self.pick([None, 8, 7.5])
                if opt.zero_point is None:
                    opt.levels = self.rng.normal(size=16).astype(np.float32)
            if to.is_whole and opt.levels is None and not prefix and self.rng.random() < 0.2:
                opt.missing = int(self.pick([*to.limits(), 1]))
            shape = cases.some_shape(self.rng)
            blocks, _ = cases.some_blocks(self.rng, shape)
            names = (source.name, to.name, scale_type.name)
            with self.subTest(number, method=method, types=names, shape=shape, blocks=blocks):
                self.check(method, to, source, scale_type, shape, blocks, opt)

    def test_nvfp4(self):
        f32, e4m3, e2m1, blocks = Type("f32"), Type("e4m3fn"), Type("e2m1"), (1, 16)
        for size, given in itertools.product((0, 1e-36, 0.02, 1e30), (None, 0.001)):
            shape = (9, 200)
            x = (self.rng.normal(size=shape) * self.rng.lognormal(0, 3, (9, 1)) * size).astype("f4")
            amax = np.maximum.reduceat(np.abs(x), np.arange(0, 200, 16), axis=1)
            computed = max(amax.max() / np.float32(6) / np.float32(448), np.finfo("f4").tiny)
            global_scale = np.float32(given or computed)
            scale_codes = stored(e4m3, amax / np.float32(6) / global_scale, np.float32)
            scale = cases.spread(e4m3.decode(scale_codes), blocks, shape, False)
            opt = Options(scale=scale, global_scale=global_scale)

            dst, scales, top = Array("e2m1", shape), Array("e4m3fn", amax.shape), Array("f32", ())
            options = {"scale": pv.Blocks(scales.view, blocks), "global_scale": given or top.view}
            with self.subTest(size=size, given=given):
                pv.quantize_auto(Array.of(x).view, out=dst.view, method="absmax", **options)
                self.assertEqual(top.numpy("f4") == global_scale, given is None)
                self.assert_codes("e4m3fn", scales.codes(), scale_codes)
                self.assert_codes(
                    "e2m1", dst.codes(), model.quantize(e2m1, f32, x.view("u4"), opt)[0]
                )
