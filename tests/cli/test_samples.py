"""Real files, from the folder that PV_SAMPLES names, against what other decoders give."""

import json
import os
import shlex
import unittest
from pathlib import Path

import numpy as np

from command_case import CommandCase, commas, in_bits

FOLDER = Path(os.environ.get("PV_SAMPLES", "")).resolve()


def path_of(entry):
    return shlex.quote(str(FOLDER / entry["file"]))


def layout_options(entry, prefix):
    return (
        f" {prefix}type {entry['type']} {prefix}start {entry['start_bytes']}"
        f" {prefix}pitch {in_bits(entry['steps_bits'])}"
    )


def options_of(sample):
    line = layout_options(sample, "--") + f" --shape {commas(sample['shape'])} --to {sample['to']}"
    for key in ["scale", "zero_point", "offset"]:
        option, value = "--" + key.replace("_", "-"), sample.get(key)
        if isinstance(value, dict):
            line += f" {option} {path_of(value)}" + layout_options(value, option + "-")
        elif value is not None:
            line += f" {option} {value}"
    return line + (f" --levels {commas(sample['levels'])}" if "levels" in sample else "")


@unittest.skipUnless(os.environ.get("PV_SAMPLES"), "PV_SAMPLES is not set")
class Samples(CommandCase):
    def test_each_decodes_bit_for_bit(self):
        manifest = json.loads((FOLDER / "manifest.json").read_text())
        samples = manifest["samples"] if isinstance(manifest, dict) else manifest
        self.assertTrue(samples)
        for sample in samples:
            with self.subTest(sample["file"]):
                wanted = np.load(FOLDER / sample["expected"])
                self.ok(f"promote {path_of(sample)} out.npy {options_of(sample)}")
                self.assert_same("out.npy", wanted)
                data = (FOLDER / sample["file"]).read_bytes()
                piped = self.ok(f"promote - - {options_of(sample)} --memory 1M", data)
                self.assertTrue(piped == wanted.tobytes())
