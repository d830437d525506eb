"""pv_measure() against NumPy in long double."""

import numpy as np
import pitchview as pv

import cases
import model
from harness import Array, TestCase
from model import EXACT, Options, Type

F64 = Type("f64")
# A sum of n terms in f64 may be off by n of its roundings, and these have far fewer in a row.
TOLERANCE = 2.0**-40


class Statistics(TestCase):
    def measure(self, source, codes, shape, opt, types):
        outputs = {name: Array(kind.name, shape) for name, kind in types.items()}
        stats = pv.Stats(**{name: output.view for name, output in outputs.items()})
        src = Array(source.name, codes.shape, codes, self.pick([0, 3]))
        axes = [axis for axis in range(codes.ndim) if not shape or shape[axis] == 1]
        pv.measure(src.view, axes, keepdims=True, out=stats, **cases.library_options(opt))
        return {name: output.codes() for name, output in outputs.items()}

    def assert_near(self, got, wanted, error, name):
        """Within the error and one rounding, or the same Inf or NaN."""
        got, rounded = F64.decode(got).reshape(wanted.shape), wanted.astype(np.float64)
        is_near = np.abs(got - wanted) <= error + np.spacing(np.abs(rounded))
        good = is_near | (got == rounded) | (np.isnan(got) & np.isnan(wanted))
        self.assertTrue(good.all(), f"{name} is {got[~good][:3]}, not {wanted[~good][:3]}")

    def check(self, source, codes, axes, opt):
        wanted = model.measure(source, codes, axes, opt)
        is_total = len(axes) == codes.ndim and self.rng.random() < 0.5
        shape = () if is_total else wanted["min"].shape
        extreme = self.pick([F64, source, Type(self.pick(cases.COMMON))])
        types = {"min": extreme, "max": extreme, "mean": F64, "std": F64, "count": Type("i64")}
        if self.rng.random() < 0.5:  # Fewer outputs may take another path.
            types = {name: types[name] for name in self.rng.choice(list(types), 2)}
        got = self.measure(source, codes, shape, opt, types)
        for name in got.keys() & {"min", "max", "count"}:
            exact = model.encode(types[name], wanted[name] + 0, Options())[0]
            self.assert_codes(types[name].name, got[name].ravel(), exact.ravel(), wanted[name])
        # The errors are measured by the spread, so that a large mean excuses nothing.
        if "mean" in got:
            error = TOLERANCE * (wanted["max"] - wanted["min"])
            self.assert_near(got["mean"], wanted["mean"], np.nan_to_num(error, posinf=0), "mean")
        if "std" in got:
            self.assert_near(got["std"], wanted["std"], TOLERANCE * wanted["std"], "std")

    def some_axes(self, rank):
        return [axis for axis in range(rank) if self.rng.random() < 0.6]

    def some_shape(self):
        narrow = (int(self.rng.integers(2, 900)), int(self.rng.integers(2, 5)))
        return self.pick([cases.some_shape(self.rng), cases.some_shape(self.rng), narrow])

    def test_any_type_over_any_axes(self):
        for number in range(400):
            source = Type(self.pick([*cases.COMMON, "f32", "f16", "u8"]) + self.pick(["", "be"]))
            shape, opt = self.some_shape(), Options()
            codes = cases.hard_codes(self.rng, source, shape)
            # Most cases have no Inf, which would hide the rest, and none has squares beyond f64.
            values = np.abs(source.decode(codes))
            is_kept = (values < 1e100) & (values > 1e-100) | np.isnan(values)
            codes = np.where(is_kept | (np.isinf(values) & (number % 8 == 0)), codes, np.uint64(0))
            if source.is_whole and self.rng.random() < 0.3:
                opt.missing = int(source.decode(codes.flat[0]))
            if not source.is_float and source.bits <= 8 and self.rng.random() < 0.3:
                opt.levels = self.rng.normal(size=1 << source.bits).astype(np.float32)
            axes = self.some_axes(len(shape))
            with self.subTest(number, source=source.name, shape=shape, axes=axes):
                self.check(source, codes, axes, opt)

    def test_a_large_mean_costs_no_digits(self):
        for name, mean in [("f32", 1e6), ("f64", 1e14), ("u32", 4e9), ("i64", -(2.0**62))]:
            for axes in ([0], [1], [0, 1]):
                values = EXACT(mean) + self.rng.normal(0, 3, (300, 257))
                with self.subTest(name, axes=axes):
                    self.check(Type(name), cases.codes_near(Type(name), values), axes, Options())

    def test_a_first_value_far_from_the_rest(self):
        values = 1000 + self.rng.normal(size=200_000).astype(np.float32)
        values[0] = -1e5
        for _ in range(4):
            self.check(Type("f32"), values.view(np.uint32), [0], Options())

    def test_nothing_to_count_and_infinities(self):
        rows = np.float32([[np.nan] * 3, [1, np.inf, 2], [-np.inf, np.inf, 0], [np.nan, 5, np.nan]])
        types = dict.fromkeys(("min", "max", "mean", "std", "count"), F64)
        got = self.measure(Type("f32"), rows.view(np.uint32), (4, 1), Options(), types)
        np.testing.assert_array_equal(
            np.hstack([F64.decode(codes) for codes in got.values()]),
            [
                [np.nan, np.nan, np.nan, np.nan, 0],
                [1, np.inf, np.inf, np.nan, 3],
                [-np.inf, np.inf, np.nan, np.nan, 3],
                [5, 5, 5, 0, 1],
            ],
        )
