"""Run clang-tidy once on each file, with its flags in a build.

A file that the build leaves out borrows the flags of a neighbour.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

# The checks of .clang-tidy that the kernels are spared. They are listed here because a .clang-tidy
# in src/cuda would also spare the host's C files, which lie beside the kernels.
NOT_FOR_KERNELS = [
    # Offsets within a thread block's work are 32-bit on purpose: 64-bit multiplication takes a GPU
    # several instructions.
    "bugprone-implicit-widening-of-multiplication-result",
    # Each of these two judges a template by one of its instances.
    "bugprone-branch-clone",
    "readability-non-const-parameter",
    # It cannot know that a launch has no extent or block of 0.
    "clang-analyzer-core.DivideZero",
]

# The steps that the analyser may take in each function. Its default, 225000, is mostly spent on
# unrolling the same loops, and would not fit CI's time.
ANALYZER_STEPS = 50000


def first_commands(build: Path) -> list[dict[str, str]]:
    """Give one entry a file, since clang-tidy would check it again for each target that has it."""
    entries: dict[str, dict[str, str]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        if "nvcc" not in entry["command"].split()[0]:
            entries.setdefault(entry["file"], entry)
    return list(entries.values())


def is_clean(database: str, file: str) -> bool:
    command = ["clang-tidy-14", "--quiet", "-p", database, file]
    # The builds use GCC, which has warnings that Clang does not know.
    command.append("--extra-arg=-Wno-unknown-warning-option")
    for argument in ("-Xclang", "-analyzer-config", "-Xclang", f"max-nodes={ANALYZER_STEPS}"):
        command.append(f"--extra-arg={argument}")
    if not file.endswith(".c"):
        # CMake passes no flag for C++17, since it is GCC's default. Clang 14's is C++14.
        command.append("--extra-arg-before=-std=gnu++17")
    if file.endswith(".cu"):
        command.append("--checks=" + ",".join(f"-{check}" for check in NOT_FOR_KERNELS))
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, end="", flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("files", nargs="+")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as database, ThreadPoolExecutor(args.jobs) as pool:
        Path(database, "compile_commands.json").write_text(json.dumps(first_commands(args.build)))
        clean = list(pool.map(partial(is_clean, database), args.files))
    print(f"clang-tidy: {sum(clean)} of {len(clean)} files are clean")
    return 0 if all(clean) else 1


if __name__ == "__main__":
    sys.exit(main())
