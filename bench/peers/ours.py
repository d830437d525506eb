"""A workload as one call to pitchview's Python package."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pitchview as pv
from devices import Buffer, Device
from workloads import Workload

POISON = np.full(4096, 0xA5, np.uint8)
METHODS = ("absmax", "minmax", "mx", "pow2", "range")  # by their numbers in C


def _param(work: Workload, key: str, buffers: dict[str, Buffer]) -> Any:
    param = work.params[key]
    if "dtype" not in param:
        return param["value"]
    record_bits = param["embedded_step_bits"]
    buffer = buffers["x" if record_bits else key]
    view = pv.view(buffer, param["dtype"], work.param_shape(key), step_bits=record_bits or None)
    return pv.Blocks(view, [size or -1 for size in param["block"]])


def bind(work: Workload, buffers: dict[str, Buffer], device: Device) -> Callable[[], list[Buffer]]:
    """A call that does the workload, on the current stream, and returns its output buffers."""
    spec = work.spec
    outputs = [device.repeat(POISON, size) for size in work.output_bytes()]
    named = {**buffers, **dict(zip(("dst", "scale"), outputs, strict=False))}
    src, dst = (
        pv.view(
            named[key],
            side["dtype"],
            work.extent,
            step_bits=side["step_bits"],
            start_bits=side["start_bits"],
        )
        for key, side in (("x", spec["src"]), ("dst", spec["dst"]))
    )
    options = {key: _param(work, key, named) for key in work.params}
    options |= {"levels": spec.get("levels"), "threads": 0 if device.on_gpu else 1}
    if work.computes_scale:
        options["method"] = METHODS[spec["method"]]
    function = getattr(pv, spec["op"])

    def call() -> list[Buffer]:
        function(src, out=dst, **options)
        return outputs

    return call
