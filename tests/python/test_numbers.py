"""The five conversions against the model."""

import itertools

import numpy as np
import pitchview as pv

import cases
import model
from harness import Array, TestCase
from model import Options, Type


class ModelTest(TestCase):
    def check(self, op, to, source, codes, opt, **replaced):
        if op == pv.promote:
            wanted, clipped = model.promote(to, source, codes, opt), np.zeros(1)
        else:
            function = model.quantize if op == pv.quantize else model.convert
            wanted, clipped = function(to, source, codes, opt)
        # Counting may take another path, so both are run.
        for counts in (False, True):
            got, count = cases.run(op, to, source, codes, opt, counts, **replaced)
            self.assert_codes(to.name, got, wanted, source.decode(codes))
        self.assertEqual(count, clipped.sum(), "clipped")

    def dress(self, *names):
        """Makes the types complex or not, each in either bit order."""
        prefix = self.pick(["", "", "c"])
        return [Type(prefix + name + self.pick(["", "", "be"])) for name in names]

    def some_options(self, flags):
        return Options(
            rounding=self.pick(("even",) * 3 + model.ROUNDINGS),
            flags=frozenset(flag for flag in flags if self.rng.random() < 0.25),
            seed=int(self.rng.integers(1 << 63)),
            first_index=self.pick([0, 12345, (1 << 32) - 7, (1 << 64) - 7]),
        )


class Converting(ModelTest):
    def test_every_pair_of_common_types(self):
        for source in map(Type, cases.COMMON):
            codes = cases.hard_codes(self.rng, source, (3, 277))
            for to in map(Type, cases.COMMON):
                with self.subTest(source=source.name, to=to.name):
                    self.check(pv.convert, to, source, codes, Options())

    def test_each_rounding_mode(self):
        for source in map(Type, ["f32", "f64", "bf16", "i64"]):
            codes = cases.hard_codes(self.rng, source, (2, 277))
            for to, mode in itertools.product(map(Type, cases.COMMON), model.ROUNDINGS[1:]):
                with self.subTest(source=source.name, to=to.name, mode=mode):
                    self.check(pv.convert, to, source, codes, Options(rounding=mode, seed=5))

    def test_any_types_with_any_flags(self):
        for number in range(500):
            names = [self.pick(self.pick([cases.INTEGERS, cases.FLOATS])) for _ in range(2)]
            to, source = self.dress(*names)
            opt = self.some_options(["conjugate", "symmetric", "no_saturate", "f64"])
            codes = cases.hard_codes(self.rng, source, cases.some_shape(self.rng))
            with self.subTest(number, source=source.name, to=to.name, opt=opt):
                self.check(pv.convert, to, source, codes, opt)

    def test_unpacking_and_packing(self):
        for number in range(400):
            names = self.pick([cases.INTEGERS, cases.COMMON_INTEGERS])
            to, source = self.dress(self.pick(names), self.pick(names))
            opt = self.some_options(["conjugate", "symmetric"])
            if to.signed == source.signed and number % 3:
                opt.flags |= {"align_msb"}
            codes = cases.hard_codes(self.rng, source, cases.some_shape(self.rng))
            with self.subTest(number, source=source.name, to=to.name, opt=opt):
                self.check(pv.unpack if to.bits >= source.bits else pv.pack, to, source, codes, opt)


class ParameterTest(ModelTest):
    def parameter_values(self, name, shape):
        if name == "zero_point":
            return self.rng.integers(-20, 130, shape) + self.pick([0, 0, 0.5, 0.3])
        if name == "offset":
            return self.rng.normal(size=shape) * 4
        exact = 2.0 ** self.rng.integers(-3, 4, shape)
        return self.pick([exact, self.rng.lognormal(size=shape)]) * self.pick([1, 1, 1, -1])

    def add_parameters(self, opt, shape, is_complex):
        """Sets some of the model's parameters, and returns the library's views of them."""
        views = {}
        chances = {"scale": 0.8, "zero_point": 0.5, "offset": 0.25, "global_scale": 0.15}
        for name in (name for name in chances if self.rng.random() < chances[name]):
            if self.rng.random() < 0.5:
                setattr(opt, name, float(self.parameter_values(name, ())))
                continue
            kind = Type(self.pick(["f32", "f32", "f16", "bf16be", "f64", "e8m0", "e4m3fn", "u4"]))
            uniform = name == "global_scale" or self.rng.random() < 0.1
            blocks, entries = ((), ()) if uniform else cases.some_blocks(self.rng, shape)
            codes = cases.codes_near(kind, self.parameter_values(name, entries))
            views[name] = pv.Blocks(Array(kind.name, entries, codes).view, blocks)
            values = kind.decode(codes)
            opt.integer_views |= set() if kind.is_float else {name}
            setattr(
                opt, name, values if uniform else cases.spread(values, blocks, shape, is_complex)
            )
        return views

    def some_levels(self, bits):
        """Unsorted, with repeats, and with midpoints that the data hits."""
        grid = self.rng.integers(-40, 40, 1 << bits) / 4
        return self.pick([grid, self.rng.normal(size=1 << bits) * 5]).astype(np.float32)


class Arithmetic(ParameterTest):
    def check_many(self, op):
        for number in range(700):
            coded = self.pick(self.pick([cases.INTEGERS, cases.COMMON, ["u2", "i4", "u8", "i8"]]))
            plain = self.pick(self.pick([cases.COMMON, ["f32", "f32", "f16", "bf16", "f64"]]))
            coded, plain = self.dress(coded, plain)
            to, source = (plain, coded) if op == pv.promote else (coded, plain)
            shape = cases.some_shape(self.rng)
            opt = self.some_options(["conjugate", "symmetric", "gain", "no_saturate", "f64"])
            if not coded.is_float and coded.bits <= 8 and self.rng.random() < 0.3:
                opt.levels = self.some_levels(coded.bits)
            views = self.add_parameters(opt, shape, to.complex)
            codes = cases.hard_codes(self.rng, source, shape)
            with self.subTest(number, source=source.name, to=to.name, shape=shape):
                self.check(op, to, source, codes, opt, **views)

    def test_promoting(self):
        self.check_many(pv.promote)

    def test_quantizing(self):
        self.check_many(pv.quantize)

    def test_a_midpoint_that_no_double_holds(self):
        for tiny, wanted in ((2.0**-100, 0), (-(2.0**-100), 1)):
            opt = Options(levels=np.float32([tiny, 2]))
            codes = np.full(67, 1, np.float32).view(np.uint32)
            got, _ = cases.run(pv.quantize, Type("u1"), Type("f32"), codes, opt)
            self.assert_codes("u1", got, np.full(67, wanted))

    def test_codes_in_two_pieces(self):
        shape, f32 = (3, 131), Type("f32")
        for sign, high_bits, low_bits in itertools.product("ui", (1, 4, 8, 16), (1, 2, 4, 16)):
            whole = Type(f"{sign}{high_bits + low_bits}")
            opt = Options(scale=0.3, zero_point=1)
            codes = cases.hard_codes(self.rng, f32, shape)
            high, low = Array(f"{sign}{high_bits}", shape), Array(f"u{low_bits}", shape)
            values, options = (
                Array("f32", shape, codes),
                cases.library_options(opt, low_bits=low.view),
            )
            with self.subTest(high=high.type.name, low=low.type.name):
                pv.quantize(values.view, out=high.view, **options)
                wanted, _ = model.quantize(whole, f32, codes, opt)
                self.assert_codes(whole.name, high.codes() << low_bits | low.codes(), wanted)
                pv.promote(high.view, out=values.view, **options)
                self.assert_codes("f32", values.codes(), model.promote(f32, whole, wanted, opt))


class Stochastic(TestCase):
    def round(self, values, to="i32", **members):
        opt = Options(rounding="stochastic", **members)
        codes, _ = cases.run(pv.convert, Type(to), Type("f64"), values.view(np.uint64), opt)
        return Type(to).decode(codes).astype(np.float64)

    def test_seed_0_draws_the_published_splitmix64_sequence(self):
        published = [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F]
        draws = np.array([word >> 40 for word in published])
        self.assertEqual(model.draws(0, 0, (3,)).tolist(), draws.tolist())
        self.assertEqual(self.round(draws / 2**24).tolist(), [0, 0, 0])
        self.assertEqual(self.round((draws + 1) / 2**24).tolist(), [1, 1, 1])
        self.assertEqual(self.round((draws + 1) / -(2**24)).tolist(), [-1, -1, -1])

    def test_chunks_add_up_to_the_whole(self):
        values = self.rng.normal(size=1000)
        cuts = itertools.pairwise([0, 1, 334, 1000])
        chunks = [self.round(values[a:b], "e4m3fn", seed=9, first_index=a) for a, b in cuts]
        self.assertEqual(
            np.concatenate(chunks).tolist(), self.round(values, "e4m3fn", seed=9).tolist()
        )

    def test_the_mean_is_the_value(self):
        count = 40000
        for to, value, gap in (("i8", -2.3, 1), ("e2m1", 4.5, 2), ("bf16", 1 + 2**-10, 2**-7)):
            mean = self.round(np.full(count, value), to, seed=3).mean()
            self.assertAlmostEqual(mean, value, delta=4 * gap / 2 / count**0.5)
