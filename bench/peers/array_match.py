"""Binds a job of the suite `arrays` to buffers, for pitchview and for each peer."""

from __future__ import annotations

import math
import sys
from functools import partial
from typing import Any

import numpy as np
import pitchview as pv
from array_jobs import STATISTICS, Job
from contenders import Call, NumPy
from devices import Buffer, Device
from measure import Match, Timer, differing_bytes
from ours import POISON
from workloads import Input

# A peer's statistic may be off by this share of the deviation: some sum in f32, or answer in f16.
TOLERANCE = 5e-3

_STORAGE = {"u8": "uint8", "u16": "int16", "f16": "float16", "f32": "float32"}


def _size_bytes(array: tuple[str, tuple[int, ...]]) -> int:
    return math.prod(array[1]) * pv.dtype(array[0]).bits // 8


def _bind_ours(job: Job, buffers: dict[str, Buffer], device: Device) -> Call:
    own = buffers | {
        key: device.repeat(spec.pattern, spec.size_bytes) for key, spec in job.own_inputs.items()
    }
    count = len(STATISTICS) if job.measures else 1
    outputs = [device.repeat(POISON, _size_bytes(job.dst)) for _ in range(count)]
    src = pv.view(own["x"], *job.src)
    dsts = [pv.view(output, *job.dst) for output in outputs]
    options: dict[str, Any] = {
        key: pv.view(own[key], "u16" if key == "table" else "i64", spec.shape)
        for key, spec in job.inputs.items()
        if key != "x"
    }
    options |= {"pad_value": job.pad_value, "threads": 0 if device.on_gpu else 1}
    axes = [axis for axis, extent in enumerate(job.dst[1]) if extent == 1] if job.dst[1] else None

    def call() -> list[Buffer]:
        if job.measures:
            pv.measure(src, axes, out=pv.Stats(*dsts), **options)
        else:
            pv.convert(src, out=dsts[0], **options)
        return outputs

    return call


def _bind_peer(job: Job, buffers: dict[str, Buffer], peer: NumPy) -> Call:
    """The fastest of the job's ways for this peer, by one trial of each."""
    output = Input(_STORAGE[job.dst[0]], job.dst[1], POISON)
    arrays = {key: peer.typed(buffers[key], spec) for key, spec in job.inputs.items()}
    out = peer.typed(peer.device.repeat(POISON, output.size_bytes), output)
    ways = job.torch_ways if peer.module == "torch" else job.numpy_ways
    calls: list[Call] = [partial(way, peer.xp, out, **arrays) for way in ways]
    if len(calls) == 1:
        return calls[0]
    trials: list[tuple[float, Call]] = []
    for call in calls:
        try:
            if peer.device.on_gpu:
                peer.wait(call())  # The first call loads or compiles its kernels.
            trials.append((Timer(call, peer.wait, peer.device).time(1), call))
        except Exception as error:
            if call is calls[-1] and not trials:
                raise
            print(f"one way of {peer.module} on {job.name} failed: {error}", file=sys.stderr)
    # What a losing way wrote must not pass for the winner's result.
    out[...] = 0
    return min(trials, key=lambda trial: trial[0])[1]


def _differing_statistics(peer: NumPy, result: Any, expected: list[Buffer]) -> float:
    theirs = [peer.as_buffer(peer.cast(statistic, "float32")) for statistic in result]
    got, wanted = (
        np.stack([peer.device.on_host(buffer).view(np.float32) for buffer in buffers])
        for buffers in (theirs, expected)
    )
    allowed = TOLERANCE * got[STATISTICS.index("std")] * np.array([[0], [0], [1], [1]])
    return float(1 - np.mean(np.abs(got - wanted) <= allowed))


def match_of(job: Job, device: Device) -> Match:
    buffers = {
        key: device.repeat(spec.pattern, spec.size_bytes) for key, spec in job.inputs.items()
    }
    device.wait()
    moved_bytes = _size_bytes(job.src) + (0 if job.measures else _size_bytes(job.dst))
    return Match(
        job.name,
        moved_bytes,
        partial(_bind_ours, job, buffers, device),
        partial(_bind_peer, job, buffers),
        _differing_statistics if job.measures else differing_bytes,
    )
