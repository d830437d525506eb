"""Checks and times every contender on one workload."""

from __future__ import annotations

import math
import statistics
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import ours
import pitchview as pv
from contenders import Call, NumPy
from devices import Buffer, Device
from results import OURS, Row
from workloads import Workload, random_pattern

# Peers may multiply by a reciprocal where pitchview divides, which moves a rare tie.
MAX_DIFFERING = 1e-3
# A GPU sample lasts about this long, so that the one wait at its end costs little.
SAMPLE_SECONDS = 0.01
MAX_BATCH = 32
# A call that takes longer than this is timed only once.
SLOW_SECONDS = 0.15


@dataclass
class Timer:
    call: Callable[[], Any]
    wait: Callable[[Any], None]
    device: Device
    batch: int = 0
    samples: list[float] = field(default_factory=list)

    def time(self, calls: int) -> float:
        start = self.device.clock()
        for _ in range(calls - 1):
            self.call()
        self.wait(self.call())
        return (self.device.clock() - start) / calls

    def sample(self) -> None:
        if not self.batch:
            once = self.time(1)
            self.batch = math.ceil(SAMPLE_SECONDS / max(once, SAMPLE_SECONDS / MAX_BATCH))
            self.samples += [once] if once > SLOW_SECONDS else []
        if not self.samples or min(self.samples) <= SLOW_SECONDS:
            self.samples.append(self.time(self.batch))

    def median(self) -> float:
        return statistics.median(self.samples)


@dataclass
class Match:
    """One job with its inputs in place: how each contender does it, and how to compare outputs."""

    name: str
    moved_bytes: int
    bind_ours: Callable[[], Call]
    bind_peer: Callable[[NumPy], Call | None]
    differing: Callable[[NumPy, Any, list[Buffer]], float]


@contextmanager
def _failure_marks(row: Row) -> Iterator[None]:
    """One library's failure must not cost the others their results."""
    try:
        yield
    except Exception as error:
        row.check = "failed"
        message = " ".join(str(error).split())[:300]
        print(
            f"{row.contender} on {row.workload}: {type(error).__name__}: {message}", file=sys.stderr
        )


def differing_bytes(peer: NumPy, result: Any, expected: list[Buffer]) -> float:
    outputs = result if isinstance(result, tuple) else (result,)
    shares = []
    for output, wanted in zip(outputs, expected, strict=True):
        got = peer.as_buffer(output)
        if got.shape != wanted.shape:
            return 1
        shares.append(peer.device.count_differences(got, wanted) / wanted.shape[0])
    return max(shares)


def match_of(work: Workload, device: Device) -> Match:
    buffers = {
        key: device.repeat(spec.pattern, spec.size_bytes) for key, spec in work.inputs.items()
    }
    device.wait()
    return Match(
        work.name,
        work.spec["bytes"],
        partial(ours.bind, work, buffers, device),
        lambda peer: peer.bind(work, buffers),
        differing_bytes,
    )


class Contest:
    def __init__(self, device: Device, peers: dict[str, NumPy], size: float, repeats: int) -> None:
        self.device, self.peers, self.repeats = device, peers, repeats
        self.copy_bytes = math.ceil(size * device.copy_bytes)
        self.copy_buffers: list[Buffer] = []

    def _own_timer(self, call: Callable[[], Any]) -> Timer:
        return Timer(call, lambda _: self.device.wait(), self.device)

    def _copy_timer(self) -> Timer:
        pattern = random_pattern("uint8", 0, 0)
        while len(self.copy_buffers) < 2:
            self.copy_buffers.append(self.device.repeat(pattern, self.copy_bytes))
        return self._own_timer(lambda: self.device.copy(*self.copy_buffers))

    def _time_in_turns(self, work: Match, entrants: list[tuple[Row, Timer]]) -> None:
        copy = self._copy_timer()
        for _ in range(self.repeats):
            copy.sample()
            for row, timer in entrants:
                if row.check != "failed":
                    with _failure_marks(row):
                        timer.sample()
        copy_rate = 2 * self.copy_bytes / copy.median()
        for row, timer in entrants:
            if row.check != "failed":
                row.seconds, row.copy_gbps = timer.median(), round(copy_rate / 1e9, 2)
                row.ratio = round(work.moved_bytes / row.seconds / copy_rate, 4)

    def run(self, work: Match) -> list[Row]:
        rows = [Row(work.name, OURS, pv.__version__, self.device.name(), "passed")]
        with _failure_marks(rows[0]):
            our_call = work.bind_ours()
            expected = our_call()
            self.device.wait()
        if rows[0].check == "failed":
            return rows
        entrants = [(rows[0], self._own_timer(our_call))]
        for name, peer in self.peers.items():
            row = Row(work.name, name, peer.version(), self.device.name(), "passed")
            with _failure_marks(row):
                call = work.bind_peer(peer)
                if call is None:
                    continue
                row.differing = work.differing(peer, call(), expected)
                row.check = "passed" if row.differing <= MAX_DIFFERING else "wrong"
                entrants.append((row, Timer(call, peer.wait, self.device)))
            rows.append(row)
            peer.release()
        # pitchview's own output stands only if some peer agrees with it.
        if len(entrants) > 1 and all(row.check == "wrong" for row, _ in entrants[1:]):
            rows[0].check = "wrong"
        self._time_in_turns(work, entrants)
        for peer in self.peers.values():
            peer.release()
        return rows
