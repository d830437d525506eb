#!/usr/bin/env python3
"""Times a suite of jobs in pitchview and in other array libraries, in one run."""

from __future__ import annotations

import argparse
import csv
import dataclasses
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import array_jobs
import array_match
import format_jobs
import measure
import results
import workloads
from contenders import PEERS, NumPy
from devices import Cpu, Device, Gpu

Work = workloads.Workload | array_jobs.Job | format_jobs.Job

DEFAULT_PEERS = {
    "workloads": {"cpu": "numpy,numpy.tuned,opencv", "cuda": "torch,cupy,jax,torch.compile"},
    "arrays": {"cpu": "numpy,torch", "cuda": "torch,cupy"},
    "formats": {"cpu": "gguf,baseband"},
}
CHOICES = {
    "workloads": tuple(name for name in PEERS if name not in ("gguf", "baseband")),
    "arrays": ("numpy", "torch", "cupy"),
    "formats": ("gguf", "baseband"),
}
# These keep compiled kernels on disk; the number is the workloads given to each warming process.
WARMED_PEERS = {"torch.compile": 2, "cupy": 3}
WARMING_LIMIT_SECONDS = 75


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", nargs="?", choices=tuple(DEFAULT_PEERS), default="workloads")
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--peers", help=f"with commas between, from: {' '.join(PEERS)}")
    parser.add_argument("--filter", help="only the workloads with these names or shell patterns")
    parser.add_argument("--size", type=float, default=1, help="multiplies the bytes moved")
    parser.add_argument("--repeats", type=int, default=5, help="samples for each median")
    parser.add_argument("--csv", type=Path, default=Path(os.devnull), help="where results go too")
    parser.add_argument("--warm", action="store_true", help="only fill the peers' kernel caches")
    args = parser.parse_args()
    if args.device not in DEFAULT_PEERS[args.suite]:
        parser.error(f"the peers of {args.suite} run on the CPU alone")
    args.peers = (args.peers or DEFAULT_PEERS[args.suite][args.device]).split(",")
    args.program = args.build / "bench" / "pitchview-bench"
    if unknown := [name for name in args.peers if name not in CHOICES[args.suite]]:
        parser.error(
            f"--peers has {unknown[0]!r}; the choices are {', '.join(CHOICES[args.suite])}"
        )
    if args.repeats < 1:
        parser.error(f"--repeats is {args.repeats}; it must be at least 1")
    if args.suite == "workloads" and not args.program.is_file():
        parser.error(f"{args.program} is missing; build it, or give its build folder with --build")
    return args


def start_warming(args: argparse.Namespace, names: list[str]) -> list[subprocess.Popen[bytes]]:
    """Compiling takes seconds for each workload, so other processes do it side by side."""
    common = [f"--build={args.build}", f"--device={args.device}", f"--size={args.size}", "--warm"]
    processes = []
    for peer, share in WARMED_PEERS.items():
        count = min(-(-len(names) // share), os.cpu_count() or 1) if peer in args.peers else 0
        for first in range(count):
            own = [f"--peers={peer}", f"--filter={','.join(names[first::count])}"]
            command = [sys.executable, __file__, args.suite, *common, *own]
            # The timed run meets any failure again, and reports it.
            processes.append(subprocess.Popen(command, stderr=subprocess.DEVNULL))
    return processes


def finish_warming(processes: list[subprocess.Popen[bytes]], deadline: float) -> None:
    for process in processes:
        try:
            process.wait(max(deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def load_peers(names: list[str], device: Device) -> dict[str, NumPy]:
    peers = {}
    for name in names:
        try:
            peers[name] = PEERS[name](device)
        except Exception as error:  # A library may also fail to find its own parts, or a GPU.
            print(f"SKIPPED {name}: {error}", file=sys.stderr)
    return peers


def matches(works: Sequence[Work], device: Device) -> Iterator[measure.Match]:
    """Each one's buffers are made only when its turn comes."""
    for work in works:
        if isinstance(work, array_jobs.Job):
            yield array_match.match_of(work, device)
        elif isinstance(work, format_jobs.Job):
            yield format_jobs.match_of(work, device)
        else:
            yield measure.match_of(work, device)


def warm(works: Sequence[Work], device: Device, peers: dict[str, NumPy]) -> None:
    for match in matches(works, device):
        for peer in peers.values():
            if call := match.bind_peer(peer):
                peer.wait(call())
            peer.release()


def load_works(args: argparse.Namespace) -> Sequence[Work]:
    if args.suite == "arrays":
        return array_jobs.load(args.device, args.size, args.filter)
    if args.suite == "formats":
        return format_jobs.load(args.size, args.filter)
    return workloads.load(args.program, args.device, args.size, args.filter)


def compare(
    args: argparse.Namespace,
    works: Sequence[Work],
    device: Device,
    peers: dict[str, NumPy],
) -> list[results.Row]:
    contest = measure.Contest(device, peers, args.size, args.repeats)
    names = [results.OURS, *peers]
    versions = ", ".join(f"{name} {peer.version()}" for name, peer in peers.items())
    print(f"shares of a dense copy on {device.name()}; {versions}")
    print(results.heading(names), flush=True)
    rows: list[results.Row] = []
    with args.csv.open("w", newline="", buffering=1) as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(field.name for field in dataclasses.fields(results.Row))
        for match in matches(works, device):
            new_rows = contest.run(match)
            writer.writerows(map(dataclasses.astuple, new_rows))
            print(results.workload_line(new_rows, names), flush=True)
            rows += new_rows
    print(results.mean_line(rows, names))
    for work in works:
        if isinstance(work, array_jobs.Job) and work.note:
            print(f"{work.name}: {work.note}")
    return rows


def main() -> int:
    start = time.monotonic()
    args = parse_arguments()
    try:
        works = load_works(args)
    except subprocess.CalledProcessError as error:
        return error.returncode
    if not works:
        print(f"--filter is {args.filter!r}, which matches no job", file=sys.stderr)
        return 2
    warming = [] if args.warm else start_warming(args, [work.name for work in works])
    try:
        device = Gpu() if args.device == "cuda" else Cpu()
        peers = load_peers(args.peers, device)
    finally:
        finish_warming(warming, start + WARMING_LIMIT_SECONDS)
    if not peers:
        print("none of the peers is installed, so nothing could check the output", file=sys.stderr)
        return 1
    if args.warm:
        warm(works, device, peers)
        return 0
    print(f"ready after {time.monotonic() - start:.0f} s", file=sys.stderr)
    rows = compare(args, works, device, peers)
    print(f"the copy ran at {max(row.copy_gbps for row in rows):.1f} GB/s at best")
    print(f"done after {time.monotonic() - start:.0f} s", file=sys.stderr)
    return int(any(row.check != "passed" for row in rows))


if __name__ == "__main__":
    sys.exit(main())
