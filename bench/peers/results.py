"""The rows of the results file, and the table that sums them up."""

from __future__ import annotations

import csv
import statistics
from dataclasses import dataclass
from pathlib import Path

OURS = "pitchview"


@dataclass
class Row:
    """One contender on one workload. `ratio` is its share of a dense copy's speed."""

    workload: str
    contender: str
    version: str
    device: str
    check: str  # "passed", "wrong" or "failed"; only a row that passed is counted
    differing: float = 0  # the share of its output bytes that differ from pitchview's
    seconds: float = 0
    ratio: float = 0
    copy_gbps: float = 0


def read(path: Path) -> list[Row]:
    with path.open(newline="") as file:
        lines = list(csv.reader(file))[1:]
    return [Row(a, b, c, d, e, *map(float, numbers)) for a, b, c, d, e, *numbers in lines]


def ratios_by_contender(rows: list[Row]) -> dict[str, dict[str, float]]:
    ratios: dict[str, dict[str, float]] = {}
    for row in rows:
        if row.check == "passed":
            ratios.setdefault(row.contender, {})[row.workload] = row.ratio
    return ratios


def _line(label: str, cells: list[str]) -> str:
    return f"{label:<15}" + "".join(f"{cell:>14}" for cell in cells)


def heading(contenders: list[str]) -> str:
    return _line("", [*contenders, "ours / best"])


def workload_line(rows: list[Row], contenders: list[str]) -> str:
    cells = {
        r.contender: f"{r.ratio:.3f}" if r.check == "passed" else r.check.upper() for r in rows
    }
    passed = {row.contender: row.ratio for row in rows if row.check == "passed"}
    ours = passed.pop(OURS, None)
    lead = f"{ours / max(passed.values()):.2f}" if ours and passed else "-"
    return _line(rows[0].workload, [*(cells.get(name, "-") for name in contenders), lead])


def mean_line(rows: list[Row], contenders: list[str]) -> str:
    """Each mean is followed by the number of workloads that it covers."""
    means = {
        name: f"{statistics.geometric_mean(ratios.values()):.3f} ({len(ratios)})"
        for name, ratios in ratios_by_contender(rows).items()
    }
    return _line("geometric mean", [means.get(name, "-") for name in contenders])
