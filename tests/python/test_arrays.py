"""Padding, indices, tables, missing values and exact integer offsets against the model."""

import numpy as np
import pitchview as pv

import cases
import model
import test_numbers
from harness import DEVICE, Array
from model import Options, Type

FLAGS = ["conjugate", "symmetric", "no_saturate", "f64"]
WHOLE = [name for name in cases.COMMON_INTEGERS if name[1:] != "1"]


def expected(op, to, source, codes, opt):
    if op == pv.promote:
        return model.promote(to, source, codes, opt)
    return (model.quantize if op == pv.quantize else model.convert)(to, source, codes, opt)[0]


class ArrayTest(test_numbers.ParameterTest):
    def some_call(self, shape):
        """An op, its two types, its options, and the library's views of their parameters."""
        op = self.pick([pv.convert, pv.promote, pv.quantize])
        to, source = self.dress(self.pick(cases.COMMON), self.pick(cases.COMMON))
        opt = self.some_options(FLAGS)
        views = {} if op == pv.convert else self.add_parameters(opt, shape, to.complex)
        return op, to, source, opt, views

    def some_missing(self, kind):
        low, high = map(int, kind.limits())
        return self.pick([low, high, low + 1, 0, 1])

    def plant(self, source, codes, missing):
        planted = self.rng.random(codes.shape) < 0.1
        return np.where(planted, np.uint64(missing % (1 << source.bits)), codes)


class Tables(ArrayTest):
    def test_any_table_in_convert_and_promote(self):
        for number in range(200):
            op = self.pick([pv.convert, pv.promote])
            name = self.pick("ui") + str(self.pick([1, 2, 3, 4, 8, 8, 10, 12, 12, 16]))
            to, source = self.dress(self.pick(cases.COMMON), name)
            entries = Type(self.pick(cases.COMMON) + self.pick(["", "", "be"]))
            shape, opt = cases.some_shape(self.rng), self.some_options(FLAGS)
            opt.table = (entries, cases.hard_codes(self.rng, entries, (1 << source.bits,)))
            views = self.add_parameters(opt, shape, to.complex) if op == pv.promote else {}
            codes = cases.hard_codes(self.rng, source, shape)
            with self.subTest(number, op=op.__name__, types=(source.name, entries.name, to.name)):
                self.check(op, to, source, codes, opt, **views)


class Missing(ArrayTest):
    def test_read_as_nan_and_written_for_nan(self):
        for number in range(400):
            op = self.pick([pv.convert, pv.promote, pv.quantize])
            names = [self.pick(WHOLE), self.pick(WHOLE + cases.FLOATS)]
            to, source = self.dress(*self.rng.permutation(names))
            shape, opt = cases.some_shape(self.rng), self.some_options(FLAGS)
            opt.missing = self.some_missing(source if to.is_float else to)
            views = {} if op == pv.convert else self.add_parameters(opt, shape, to.complex)
            codes = cases.hard_codes(self.rng, source, shape)
            codes = codes if source.is_float else self.plant(source, codes, opt.missing)
            with self.subTest(
                number, op=op.__name__, types=(source.name, to.name), missing=opt.missing
            ):
                self.check(op, to, source, codes, opt, **views)

    def test_it_comes_before_levels_and_a_table(self):
        f32, source = Type("f32"), Type("i4")
        codes = np.arange(80, dtype=np.uint64) % 16
        levels = self.some_levels(4)
        self.check(pv.promote, f32, source, codes, Options(levels=levels, missing=-3))
        self.check(
            pv.convert, f32, source, codes, Options(table=(f32, levels.view("u4")), missing=-3)
        )


class ExactIntegers(ArrayTest):
    def test_whole_zero_points_and_offsets(self):
        numbers = [2.0**31, -(2.0**31), 2.0**63, -(2.0**63), 2.0**24 + 1, 2.0**53 - 1, -5.0]
        wide = ["i32", "u32", "i64", "u64", "i24"]
        for number in range(250):
            op = self.pick([pv.promote, pv.quantize])
            to, source = self.dress(*(self.pick(self.pick([wide, cases.INTEGERS])) for _ in "ab"))
            shape, opt, views = (int(self.rng.integers(1, 4)), 70), self.some_options(FLAGS), {}
            for name in self.pick([["offset"], ["zero_point"], ["offset", "zero_point"]]):
                setattr(opt, name, self.pick(numbers))
                if self.rng.random() < 0.5:
                    kind = Type(self.pick(wide))
                    blocks, entries = cases.some_blocks(self.rng, shape)
                    stored = cases.hard_codes(self.rng, kind, entries)
                    views[name] = pv.Blocks(Array(kind.name, entries, stored).view, blocks)
                    setattr(opt, name, cases.spread(kind.decode(stored), blocks, shape, to.complex))
                    opt.integer_views |= {name}
            codes = cases.hard_codes(self.rng, source, shape)
            with self.subTest(number, op=op.__name__, types=(source.name, to.name)):
                self.check(op, to, source, codes, opt, **views)


class Padding(ArrayTest):
    def test_any_call_into_a_longer_array(self):
        for number in range(250):
            shape = self.pick([cases.some_shape(self.rng), (50, 3), (33, 12)])
            padded = tuple(extent + self.pick([0, 0, 1, 4, 7]) for extent in shape)
            op, to, source, opt, views = self.some_call(shape)
            # The rules do not say whether the -1 and +1 of i1 can be missing.
            if to.base in WHOLE and source.base != "i1" and self.rng.random() < 0.2:
                opt.missing = self.some_missing(to)
            value = self.pick([0, 255, -1.5, 0.3, 1e9, -np.inf, np.nan])
            codes = cases.hard_codes(self.rng, source, shape)
            wanted = model.pad(to, expected(op, to, source, codes, opt), padded, value, opt)
            dst = Array(to.name, padded, None, self.pick([0, 3]))
            options = cases.library_options(opt, pad_value=value, **views)
            with self.subTest(
                number, op=op.__name__, types=(source.name, to.name), shape=shape, pad=value
            ):
                op(Array(source.name, shape, codes).view, out=dst.view, **options)
                self.assert_codes(to.name, dst.codes(), wanted)


class Indices(ArrayTest):
    def some_index(self, count, extent, repeats):
        """Returns the positions, with some negative, and the library's view of them."""
        kind = Type(self.pick(["i64", "i32", "i16be", "u16", "i12"]))
        index = self.rng.choice(extent, count, replace=repeats)
        index = np.where(kind.signed & (self.rng.random(count) < 0.15), -1 - index, index)
        return index, Array(kind.name, (count,), cases.codes_near(kind, index)).view

    def check_steps(self, number):
        steps = list(self.pick([(9, 5, 40), (37, 64), (150,)]))
        axis = int(self.rng.integers(len(steps)))
        op = self.pick([pv.convert, pv.promote, pv.quantize])
        to, source = self.dress(self.pick(cases.COMMON), self.pick(cases.COMMON))
        opt, views, shapes, places = self.some_options(FLAGS), {"index_axis": axis}, {}, {}
        indexed = self.pick([["src"], ["dst"], ["src", "dst"]])
        for side in ("src", "dst"):
            shapes[side], places[side] = steps.copy(), np.arange(steps[axis])
            if side in indexed:
                shapes[side][axis] += int(self.rng.integers(0, 20))
                places[side], views[f"{side}_index"] = self.some_index(
                    steps[axis], shapes[side][axis], repeats=side == "src"
                )
        if op != pv.convert:
            packed = "dst" if op == pv.quantize and to.bits != source.bits else "src"
            entries = [self.pick([1, extent]) for extent in shapes[packed]]
            scale = self.rng.lognormal(size=entries).astype(np.float32)
            views["scale"] = Array.of(scale).view
            scale = np.broadcast_to(scale, shapes[packed]).take(places[packed], axis, mode="clip")
            opt.scale = scale[..., None] if to.complex else scale

        codes = cases.hard_codes(self.rng, source, shapes["src"])
        wanted = cases.hard_codes(self.rng, to, shapes["dst"])
        src, dst = Array(source.name, shapes["src"], codes), Array(to.name, shapes["dst"], wanted)
        results = expected(op, to, source, codes.take(places["src"], axis, mode="clip"), opt)
        runs = (places["src"] >= 0) & (places["dst"] >= 0)
        np.moveaxis(wanted, axis, 0)[places["dst"][runs]] = np.moveaxis(results, axis, 0)[runs]
        # Steps that an index places may not share a byte. Rows are padded to whole ones.
        shares_bytes = "dst" in indexed and axis == len(steps) - 1 and pv.dtype(to.name).bits % 8
        options = cases.library_options(opt, **views)
        with self.subTest(
            number, op=op.__name__, types=(source.name, to.name), axis=axis, indexed=indexed
        ):
            if shares_bytes:
                self.assertRaises(pv.Error, op, src.view, out=dst.view, **options)
            else:
                op(src.view, out=dst.view, **options)
                self.assert_codes(to.name, dst.codes(), wanted)

    def test_taking_and_putting(self):
        for number in range(300):
            self.check_steps(number)

    def test_an_index_that_is_too_large(self):
        src, dst = Array.of(np.float32([[1, 2], [3, 4]])), Array.of(np.zeros((3, 2), np.float32))
        index, counter = Array.of(np.int64([1, 2**40, 0])), Array("u64", (), 0)
        options = {"src_index": index.view, "clipped": counter.view}
        if DEVICE is None:
            self.assertRaises(pv.Error, pv.convert, src.view, out=dst.view, **options)
            self.assertEqual(dst.numpy("f4").tolist(), [[0, 0]] * 3)
        else:
            pv.convert(src.view, out=dst.view, **options)
            self.assertEqual(dst.numpy("f4").tolist(), [[3, 4], [0, 0], [1, 2]])
            self.assertEqual(counter.codes(), 1)
