"""Random layouts, through files and pipes, with so little memory that they take many tiles."""

import os
from pathlib import Path

import numpy as np

from bits import PACKINGS, camera_rows, read_codes, write_codes
from command_case import ON_GPU, CommandCase, commas, in_bits

# Each run on a GPU spends a second on starting CUDA.
CASES = int(os.environ.get("PV_CASES", "6" if ON_GPU else "150"))


class Tiles(CommandCase):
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
                may_refuse = source == "-" or "--block" in line
                if not (may_refuse and done.returncode == 1 and b"raise --memory" in done.stderr):
                    break
            self.assertEqual((done.returncode, done.stderr), (0, b""), line)
            yield line, done.stdout if target == "-" else Path("out").read_bytes()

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

    def draw_blocks(self, shape):
        return [int(self.rng.choice([1, 1, 2, 3, 7, 32, n, n + 1])) for n in shape]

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
            options = (
                f"--type {kind} --shape {commas([self.rng.choice([-1, shape[0]]), *shape[1:]])} "
                f"--to {'c' * (components - 1)}{self.rng.choice(['i4', 'u3', 'i8'])} --conjugate "
                f"--compute {self.rng.choice(['absmax', 'minmax', 'mx', 'pow2'])} "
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
