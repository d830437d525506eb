"""The suite `formats`: decoding to f32 beside gguf and baseband. Each call makes its own result."""

from __future__ import annotations

import importlib
from dataclasses import dataclass
from typing import Any

import numpy as np
import pitchview as pv
from contenders import Call, NumPy
from devices import Device
from measure import Match, differing_bytes
from workloads import chosen

MOVED_BYTES = 100_000_000
ROW_VALUES = 1536
# A Mark 5B payload has this size, and a VDIF one may.
PAYLOAD_BYTES = 10000
GGUF = ("q4_0", "q4_1", "q5_0", "q5_1", "q8_0", "tq2_0", "gguf_mxfp4")
GGUF_DECODED = ("q2_k", "q3_k", "q4_k", "q5_k", "q6_k", "iq4_nl", "iq4_xs")
RADIO = ("vdif1", "vdif2", "vdif4", "vdif8", "mark5b1", "mark5b2")


@dataclass
class Job:
    name: str
    moved_bytes: int


def _gguf_call(name: str, rows: Any) -> Call:
    gguf = importlib.import_module("gguf")
    kind = gguf.GGMLQuantizationType[name.removeprefix("gguf_").upper()]
    return lambda: gguf.dequantize(rows, kind)


def _baseband_call(name: str, rows: Any) -> Call:
    """A payload's decoder on all the words at once, which spares it any cost for each frame."""
    module = importlib.import_module(f"baseband.{name[:-1]}")
    payload = module.VDIFPayload if name.startswith("vdif") else module.Mark5BPayload
    decoder, words = payload._decoders[int(name[-1])], rows.reshape(-1).view("<u4")
    return lambda: decoder(words)


def match_of(job: Job, _device: Device) -> Match:
    info, is_radio = pv.format_info(job.name), job.name in RADIO
    row_bytes = PAYLOAD_BYTES if is_radio else pv.row_bytes(job.name, ROW_VALUES)
    moved_by_row = row_bytes + 4 * row_bytes // info.group_bytes * info.group_values
    count = -(-job.moved_bytes // moved_by_row)
    rows = np.random.default_rng(1).integers(0, 256, (count, row_bytes), np.uint8)
    if not is_radio:
        # Any byte may be part of a scale. With these bits, each is finite and none is subnormal.
        rows = rows & 0x3F | 0x20

    def ours() -> list[Any]:
        return [pv.decode(rows, job.name, "f32", threads=1).reshape(-1).view(np.uint8)]

    def bind_peer(peer: NumPy) -> Call | None:
        if (peer.module == "baseband") != is_radio:
            return None
        return (_baseband_call if is_radio else _gguf_call)(job.name, rows)

    return Match(job.name, count * moved_by_row, lambda: ours, bind_peer, differing_bytes)


def load(size: float, only: str | None) -> list[Job]:
    moved = max(int(size * MOVED_BYTES), 1)
    return [Job(name, moved) for name in chosen((*GGUF, *GGUF_DECODED, *RADIO), only)]
