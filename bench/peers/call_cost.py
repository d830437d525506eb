#!/usr/bin/env python3
"""Times what the Python package adds to a small conversion with `out=`, in microseconds.

The C call is timed through the extension's bare entry, with its arguments already prepared.
"""

from __future__ import annotations

import argparse
import importlib
import statistics
import time
from collections.abc import Callable
from typing import Any

import pitchview as pv

CALLS = 200
MAKERS: dict[str, Callable[[Any, str], Any]] = {
    "numpy": lambda xp, name: xp.ones((8, 8), name),
    "torch": lambda xp, name: xp.ones((8, 8), dtype=getattr(xp, name)),
    "torch.cuda": lambda xp, name: xp.ones((8, 8), dtype=getattr(xp, name), device="cuda"),
    "cupy": lambda xp, name: xp.ones((8, 8), name),
}


def microseconds(call: Callable[[], Any], out: Any) -> float:
    start = time.perf_counter()
    for _ in range(CALLS):
        call()
    seconds = time.perf_counter() - start
    # Reading the result empties a GPU's queue, so that no later call waits for room in it.
    if float(out.sum()) != 32:
        raise RuntimeError("the conversion gave a wrong result")
    return 1e6 * seconds / CALLS


def report(name: str, repeats: int) -> None:
    xp = importlib.import_module(name.split(".")[0])
    x, out = MAKERS[name](xp, "uint8"), MAKERS[name](xp, "float32")
    job = pv.job(pv.promote, x, out=out, scale=0.5)
    calls = (
        lambda: job._launch(0),
        lambda: pv.promote(x, out=out, scale=0.5),
        lambda: pv.promote(x, scale=0.5),
    )
    samples = [[microseconds(call, out) for call in calls] for _ in range(repeats)]
    in_c, whole, allocating = map(statistics.median, zip(*samples, strict=True))
    print(f"{name:<12}{in_c:>10.2f}{whole:>10.2f}{whole - in_c:>10.2f}{allocating:>12.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("libraries", nargs="+", choices=tuple(MAKERS))
    parser.add_argument("--repeats", type=int, default=200, help="samples for each median")
    args = parser.parse_args()
    print(f"{'':<12}{'C':>10}{'Python':>10}{'added':>10}{'no out=':>12}")
    for name in args.libraries:
        report(name, args.repeats)


if __name__ == "__main__":
    main()
