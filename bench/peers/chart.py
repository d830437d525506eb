#!/usr/bin/env python3
"""Draws the results that compare.py wrote: a bar for pitchview, and a mark for each peer."""

from __future__ import annotations

import argparse
import statistics
from pathlib import Path
from typing import Any

import matplotlib
import results
from matplotlib.figure import Figure

MEAN = "geometric mean"
# Colours that stay apart for colour-blind readers (Okabe and Ito), each with a shape of its own.
MARKS = (("#D55E00", "s"), ("#009E73", "^"), ("#CC79A7", "D"), ("#000000", "o"), ("#E69F00", "v"))
BAR_COLOUR = "#A6D3F0"


def draw_ours(axes: Any, ratios: dict[str, float], places: dict[str, float], label_x: float) -> Any:
    for name, ratio in ratios.items():
        axes.text(label_x, places[name], f"{ratio:.2f}", va="center", ha="right")
    rows = [places[name] for name in ratios]
    return axes.barh(rows, list(ratios.values()), 0.72, color=BAR_COLOUR, label=results.OURS)


def draw(rows: list[results.Row]) -> Figure:
    ratios = results.ratios_by_contender(rows)
    names = list(dict.fromkeys(row.workload for row in rows))
    places = {name: float(place) for place, name in enumerate(names)} | {MEAN: len(names) + 0.5}
    for own in ratios.values():
        own[MEAN] = statistics.geometric_mean(own.values())
    right = max(1, *(ratio for own in ratios.values() for ratio in own.values())) * 1.1
    versions = {row.contender: row.version.split("+")[0] for row in rows}

    figure = Figure(figsize=(8, 1.5 + 0.27 * len(places)), layout="constrained")
    axes = figure.subplots()
    handles = [draw_ours(axes, ratios.pop(results.OURS, {}), places, right)]
    for number, (peer, own) in enumerate(ratios.items()):
        colour, shape = MARKS[number % len(MARKS)]
        covered = len(own) - 1
        label = f"{peer} {versions[peer]}" + (f" ({covered})" if covered < len(names) else "")
        values, heights = list(own.values()), [places[name] for name in own]
        handles += axes.plot(values, heights, shape, color=colour, ms=5, label=label, clip_on=False)
    axes.axvline(1, color="#777777", linewidth=0.8, linestyle="--")
    axes.set_yticks(list(places.values()), list(places))
    axes.set_xlim(0, right)
    axes.set_ylim(places[MEAN] + 0.7, -0.7)
    copy_gbps = statistics.median(row.copy_gbps for row in rows if row.copy_gbps)
    axes.set_xlabel(f"Speed as a share of a dense copy ({copy_gbps:.0f} GB/s) on {rows[0].device}")
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(
        handles=handles,
        loc="outside upper center",
        ncols=6,
        frameon=False,
        columnspacing=1,
        handletextpad=0.3,
    )
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", type=Path, help="from compare.py --csv")
    parser.add_argument("picture", type=Path, help="the file to write: .svg or .png")
    args = parser.parse_args()
    try:
        rows = results.read(args.csv)
    except (OSError, TypeError, ValueError) as error:
        parser.error(f"{args.csv} is not a file from compare.py --csv: {error}")
    if not any(row.check == "passed" for row in rows):
        parser.error(f"{args.csv} has no result that passed its check")
    # The same results then give the same file.
    matplotlib.rcParams.update({"svg.hashsalt": "pitchview", "font.size": 9})
    draw(rows).savefig(args.picture, metadata={"Date": None})


if __name__ == "__main__":
    main()
