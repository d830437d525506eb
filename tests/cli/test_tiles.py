"""Random layouts, through files and pipes, with so little memory that they take many tiles."""

import os
from pathlib import Path

import numpy as np

from bits import PACKINGS, camera_rows, read_codes, write_codes
from command_case import ON_GPU, CommandCase, commas, in_bits

# Each run on a GPU spends a second on starting CUDA.
CASES = int(os.environ.get("PV_CASES", "6" if ON_GPU else "150"))


class TileCase(CommandCase):
    def draw_shape(self):
        rank = self.rng.integers(1, 5)
        most = [3000, 90, 22, 10][rank - 1]
        return [int(n) for n in self.rng.integers(1, most, rank)]

    def draw_steps(self, shape, width, order):
        steps, inside = [0] * len(shape), width
        for axis in reversed(order):
            steps[axis] = inside + int(self.rng.choice([0, 0, 0, 3, 8, 77]))
            inside = steps[axis] * shape[axis]
        return steps

    def draw_order(self, rank):
        return list(self.rng.permutation(rank) if self.rng.random() < 0.5 else range(rank))

    def draw_input(self, shape, width, big_endian):
        """Returns the file, its codes and its options."""
        steps = self.draw_steps(shape, width, self.draw_order(len(shape)))
        steps = [step * int(self.rng.choice([1] * 8 + [-1, -1, 0])) for step in steps]
        reach = [(n - 1) * step for n, step in zip(shape, steps, strict=True)]
        start = int(self.rng.integers(0, 200)) - sum(min(r, 0) for r in reach)
        data = self.rng.bytes((start + sum(max(r, 0) for r in reach) + width + 7) // 8)
        is_open = steps[0] >= 8 and self.rng.random() < 0.5
        options = (
            f"--type u{width}{'be' * big_endian} --pitch {in_bits(steps)} --start {start}bit "
            f"--shape {commas([-1, *shape[1:]] if is_open else shape)}"
        )
        return data, read_codes(data, shape, steps, start, width, big_endian), options

    def through_each_route(self, verb, data, options):
        """Yields the output between files and pipes. A pipe that is refused gets more memory."""
        Path("in").write_bytes(data)
        for source, target in [("in", "out"), ("in", "-"), ("-", "out"), ("-", "-")]:
            for memory in [self.rng.choice(["1K", "2K", "8K"]), "16K", "64K", "1M"]:
                line = f"{verb} {source} {target} {options} --memory {memory}"
                done = self.call(line, data)
                may_refuse = (
                    source == "-" or "--block" in line or (target == "-" and "--take" in line)
                )
                if not (may_refuse and done.returncode == 1 and b"raise --memory" in done.stderr):
                    break
            self.assertEqual((done.returncode, done.stderr), (0, b""), line)
            yield line, done.stdout if target == "-" else Path("out").read_bytes()

    def draw_blocks(self, shape):
        return [int(self.rng.choice([1, 1, 2, 3, 7, 32, n, n + 1])) for n in shape]


class Tiles(TileCase):
    def test_any_layout_to_any_other(self):
        for _ in range(CASES):
            shape = self.draw_shape()
            widths = [int(w) for w in self.rng.choice([1, 2, 3, 4, 8, 8, 10, 16, 24], 2)]
            from_big, to_big = (bool(b) for b in self.rng.random(2) < 0.3)
            data, codes, options = self.draw_input(shape, widths[0], from_big)
            axes = self.draw_order(len(shape))
            codes = np.minimum(codes.transpose(axes), (1 << widths[1]) - 1)
            options += f" --to u{widths[1]}{'be' * to_big} --axes {commas(axes)}"
            steps = [widths[1] * int(np.prod(codes.shape[a + 1 :])) for a in range(len(shape))]
            if self.rng.random() < 0.5:
                steps = self.draw_steps(codes.shape, widths[1], self.draw_order(len(shape)))
                options += f" --to-pitch {in_bits(steps)}"
            wanted = write_codes(codes, steps, widths[1], to_big)
            for line, got in self.through_each_route("convert", data, options):
                self.assertTrue(got == wanted, line)

    def test_parameters_follow_their_blocks(self):
        for _ in range(CASES // 2):
            shape = self.draw_shape()
            blocks = self.draw_blocks(shape)
            data, codes, options = self.draw_input(shape, 4, False)
            spread = []
            for name in ["zero", "scale"]:
                entries = [-(-n // b) for n, b in zip(shape, blocks, strict=True)]
                entries = [1 if self.rng.random() < 0.3 else n for n in entries]
                values = self.rng.random(entries, np.float32)
                np.save(name, np.asfortranarray(values) if self.rng.random() < 0.3 else values)
                index = zip(np.indices(shape), blocks, entries, strict=True)
                spread.append(values[tuple(i // b % n for i, b, n in index)])
            axes = self.draw_order(len(shape))
            wanted = ((codes.astype(np.float32) - spread[0]) * spread[1]).transpose(axes)
            options += " --zero-point zero.npy --scale scale.npy"
            options += f" --block {commas(blocks)} --axes {commas(axes)}"
            for line, got in self.through_each_route("promote", data, options):
                self.assertTrue(got == wanted.tobytes(), line)

    def test_scales_and_dice_do_not_depend_on_the_tiles(self):
        for _ in range(CASES // 2):
            shape = self.draw_shape()
            kind, components = [("f32", 1), ("cf32", 2), ("f64", 1)][self.rng.integers(3)]
            values = self.rng.normal(size=[*shape, components])
            values[self.rng.random(values.shape) < 0.01] = self.rng.choice([np.nan, np.inf, 9])
            data = values.astype("f8" if kind == "f64" else "f4").tobytes()
            blocks = [b if self.rng.random() < 0.7 else "all" for b in self.draw_blocks(shape)]
            method = self.rng.choice(
                ["absmax", "minmax", "mx", "pow2", "range --offset-out offset"]
            )
            options = (
                f"--type {kind} --shape {commas([self.rng.choice([-1, shape[0]]), *shape[1:]])} "
                f"--to {'c' * (components - 1)}{self.rng.choice(['i4', 'u3', 'i8'])} --conjugate "
                f"--compute {method} "
                f"--block {commas(blocks)} --axes {commas(self.draw_order(len(shape)))} "
                f"--round {self.rng.choice(['even', 'stochastic'])} --seed 5 "
                "--scale-out scale.npy --zero-point-out zero "
            ) + ("--global-scale-out global" if self.rng.random() < 0.3 else "")
            Path("in").write_bytes(data)
            self.ok(f"quantize in out {options}")
            wanted = self.snapshot()
            for line, got in self.through_each_route("quantize", data, options):
                found = {**self.snapshot(), "out": got}
                self.assertEqual([name for name in wanted if found[name] != wanted[name]], [], line)

    def test_camera_packings_at_any_width(self):
        for _ in range(CASES // 4):
            shape = [int(self.rng.integers(1, 9)), int(self.rng.integers(1, 700))]
            before, after = self.rng.choice(list(PACKINGS), 2)
            pixels = self.rng.integers(0, 1024, shape)
            rows = camera_rows(pixels, before)
            data = np.pad(rows, [(0, 0), (0, 3)], constant_values=255).tobytes()
            axes = self.draw_order(2)
            wanted = np.pad(camera_rows(pixels.transpose(axes), after), [(0, 0), (0, 2)])
            options = (
                f"--type {before} --shape {self.rng.choice([-1, shape[0]])},{shape[1]} "
                f"--pitch {rows.shape[1] + 3} --to {after} --to-pitch {wanted.shape[1]} "
                f"--axes {commas(axes)}"
            )
            for line, got in self.through_each_route("convert", data, options):
                self.assertTrue(got == wanted.tobytes(), line)


class Selections(TileCase):
    """--crop, --take and --to-shape together, each in about half of the cases."""

    def draw_crop(self, shape):
        ranges, texts = [], []
        for n in shape:
            step = int(self.rng.choice([1, 1, 1, 2, 5, -1, -3]))
            low, high = sorted(int(end) for end in self.rng.integers(0, n, 2))
            ends = [low, high + 1] if step > 0 else [high, low - 1]
            ends = [self.rng.choice([None, end, end - n]) if 0 <= end < n else None for end in ends]
            ranges.append(slice(*ends, step) if self.rng.random() < 0.6 else slice(None))
            parts = (ranges[-1].start, ranges[-1].stop, ranges[-1].step)
            texts.append(":".join("" if part is None else str(part) for part in parts))
        return tuple(ranges), f" --crop {','.join(texts)}"

    def draw_selection(self, shape, may_skip=True):
        """Returns a function that selects from an array, a mask of what is skipped, and options."""
        crop, options = self.draw_crop(shape) if self.rng.random() < 0.6 else ((), "")
        cropped = np.zeros(shape, bool)[crop]
        if self.rng.random() < 0.4:
            return lambda array: array[crop], cropped, options
        axis = int(self.rng.integers(len(shape)))
        index = self.rng.integers(0, cropped.shape[axis], self.rng.integers(1, 2 * shape[axis] + 1))
        index = np.sort(index) if self.rng.random() < 0.4 else index
        if may_skip and self.rng.random() < 0.4:
            index[self.rng.random(index.size) < 0.2] = -1
        np.save("index", index)
        skipped = cropped.take(index, axis)
        np.moveaxis(skipped, axis, 0)[index < 0] = True
        options += f" --take index.npy --take-axis {axis}"
        return lambda array: array[crop].take(index, axis), skipped, options

    def draw_output(self, values, skipped, axes=None):
        """Returns the values transposed and padded with 1, and the options that do so."""
        axes = axes or self.draw_order(values.ndim)
        values = np.where(skipped, 1, values).transpose(axes)
        more = self.rng.choice([0, 0, 1, 9], values.ndim) * (self.rng.random() < 0.6)
        values = np.pad(values, [(0, n) for n in more], constant_values=1)
        shape = commas(n if extra else -1 for n, extra in zip(values.shape, more, strict=True))
        return values, f" --axes {commas(axes)} --to-shape {shape} --pad 1"

    def test_any_layout(self):
        for _ in range(CASES // 3):
            shape = self.draw_shape()
            width, to_width = (int(w) for w in self.rng.choice([1, 3, 4, 8, 8, 10, 24], 2))
            data, codes, options = self.draw_input(shape, width, bool(self.rng.random() < 0.3))
            select, skipped, selection = self.draw_selection(shape)
            codes, output = self.draw_output(np.minimum(select(codes), 2**to_width - 1), skipped)
            steps = [to_width * int(np.prod(codes.shape[a + 1 :])) for a in range(len(shape))]
            start = int(self.rng.choice([0, 0, 5]))
            wanted = bytes(start) + write_codes(codes, steps, to_width)
            options += f"{selection}{output} --to u{to_width} --to-start {start}"
            for line, got in self.through_each_route("convert", data, options):
                self.assertTrue(got == wanted, line)

    def test_formats_on_both_sides(self):
        for _ in range(CASES // 6):
            shape = [int(self.rng.integers(1, 9)), 4 * int(self.rng.integers(1, 170))]
            before, after = self.rng.choice(list(PACKINGS), 2)
            pixels = self.rng.integers(0, 1024, shape)
            data = camera_rows(pixels, before).tobytes()
            pixels = pixels.ravel() if self.rng.random() < 0.3 else pixels
            select, skipped, selection = self.draw_selection(pixels.shape)
            wanted, output = self.draw_output(select(pixels), skipped)
            first = self.rng.choice([-1, len(pixels)])
            options = f"--type {before} --shape {commas([first, *pixels.shape[1:]])} --to {after}"
            for line, got in self.through_each_route("convert", data, options + selection + output):
                self.assertTrue(got == camera_rows(np.atleast_2d(wanted), after).tobytes(), line)

    def test_the_parameters_of_promote_are_selected_too(self):
        for _ in range(CASES // 6):
            shape = self.draw_shape()
            data, codes, options = self.draw_input(shape, 4, False)
            scale = self.rng.random([self.rng.choice([1, n]) for n in shape], np.float32)
            np.save("scale", scale)
            select, skipped, selection = self.draw_selection(shape)
            wanted, output = self.draw_output(select(codes.astype(np.float32) * scale), skipped)
            options += f" --scale scale.npy{selection}{output}"
            for line, got in self.through_each_route("promote", data, options):
                self.assertTrue(got == wanted.tobytes(), line)

    def test_quantizing_is_as_if_the_selection_were_the_input(self):
        for _ in range(CASES // 6):
            shape, computes = self.draw_shape(), bool(self.rng.random() < 0.6)
            values = self.rng.normal(size=shape).astype(np.float32)
            select, skipped, selection = self.draw_selection(shape, may_skip=not computes)
            blocks = self.draw_blocks(skipped.shape)
            entries = [-(-n // b) for n, b in zip(skipped.shape, blocks, strict=True)]
            np.save("given", self.rng.random(entries, np.float32))
            np.save("selected", select(values))
            common = f"--to i8 --block {commas(blocks)} --round "
            common += self.rng.choice(["even", "stochastic"])
            common += " --compute range --scale-out s --offset-out o" * computes
            common += " --scale given.npy" * (not computes)
            axes = self.draw_order(len(shape))
            self.ok(f"quantize selected.npy whole.npy {common} --axes {commas(axes)}")
            files = self.snapshot()
            codes = np.load("whole.npy").transpose(np.argsort(axes))
            wanted, output = self.draw_output(codes, skipped, axes)
            options = f"--type f32 --shape {commas([-1, *shape[1:]])} {common}{selection}{output}"
            for line, got in self.through_each_route("quantize", values.tobytes(), options):
                self.assertTrue(got == wanted.tobytes(), line)
                for name in "so" * computes:
                    self.assertTrue(Path(name).read_bytes() == files[name], line)
