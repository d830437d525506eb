"""A workload as one call to pitchview, through ctypes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pitchview_ctypes as pv
from devices import Buffer, Device
from workloads import Workload

POISON = np.full(4096, 0xA5, np.uint8)


def _param(work: Workload, key: str, addresses: dict[str, int], space: int) -> Any:
    param = work.params[key]
    if "dtype" not in param:
        return param["value"]
    shape, record_bits = work.param_shape(key), param["embedded_step_bits"]
    steps = [record_bits] + [0] * (len(shape) - 1) if record_bits else None
    address = addresses["x" if record_bits else key]
    return pv.view(address, param["dtype"], shape, steps, 0, space), param["block"]


def bind(work: Workload, buffers: dict[str, Buffer], device: Device) -> Callable[[], list[Buffer]]:
    """A call that does the workload, on the default stream, and returns its output buffers."""
    spec, space = work.spec, pv.DEVICE if device.on_gpu else pv.HOST
    outputs = [device.repeat(POISON, size) for size in work.output_bytes()]
    named = {**buffers, **dict(zip(("dst", "scale"), outputs, strict=False))}
    addresses = {key: device.address(buffer) for key, buffer in named.items()}
    src, dst = (
        pv.view(
            addresses[key], side["dtype"], work.extent, side["step_bits"], side["start_bits"], space
        )
        for key, side in (("x", spec["src"]), ("dst", spec["dst"]))
    )
    params = {key: _param(work, key, addresses, space) for key in work.params}
    options = pv.options(**params, levels=spec.get("levels"), threads=0 if device.on_gpu else 1)

    def call() -> list[Buffer]:
        if work.computes_scale:
            pv.lib.pv_quantize_auto(dst, src, spec["method"], options, None)
        else:
            pv.lib.pv_run(getattr(pv, spec["op"].upper()), dst, src, options, None)
        return outputs

    return call
