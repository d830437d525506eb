"""The suite `arrays`: padding, indices, a table and statistics, each in the peers' plain ways."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from workloads import PATTERN_BYTES, SOURCE_DEVIATION, Input, chosen, random_pattern, storage_of

Array = Any
# A way takes the library's module, an output that it may use, and the inputs by name.
Way = Callable[..., Any]

MOVED_BYTES = {"cpu": 100_000_000, "cuda": 1 << 30}
MEASURED_ROW = 4096
STATISTICS = ("min", "max", "mean", "std")


@dataclass
class Job:
    """`src` and `dst` are a type and a shape. `inputs["x"]` is the source as the peers get it."""

    name: str
    src: tuple[str, tuple[int, ...]]
    dst: tuple[str, tuple[int, ...]]
    inputs: dict[str, Input]
    numpy_ways: list[Way]  # CuPy spells them in the same way
    torch_ways: list[Way]
    pad_value: float | None = None
    measures: bool = False  # then there is a `dst` for each of STATISTICS
    note: str = ""
    own_inputs: dict[str, Input] = field(default_factory=dict)  # where pitchview's differ


def _random(type_name: str, shape: tuple[int, ...]) -> Input:
    storage = storage_of(type_name)
    return Input(storage, shape, random_pattern(storage, 0, SOURCE_DEVIATION))


def _exactly(array: Array) -> Input:
    return Input(array.dtype.name, array.shape, array.view(np.uint8))


def _padding(name: str, to: str, lengths: tuple[int, int], value: int, moved: int) -> Job:
    short, long = lengths
    rows = moved // (short + long * np.dtype(storage_of(to)).itemsize)

    def in_two_parts(_xp: Any, out: Array, x: Array) -> Array:
        out[:, :short] = x
        out[:, short:] = value
        return out

    def by_torch_pad(torch: Any, out: Array, x: Array) -> Array:
        return torch.nn.functional.pad(x.to(out.dtype), (0, long - short), value=value)

    def by_torch_cat(torch: Any, out: Array, x: Array) -> Array:
        padding = out.new_full((1, 1), value).expand(rows, long - short)
        return torch.cat([x.to(out.dtype), padding], dim=1, out=out)

    inputs = {"x": _random("u8", (rows, short))}
    torch_ways: list[Way] = [in_two_parts, by_torch_pad, by_torch_cat]
    src, dst = ("u8", (rows, short)), (to, (rows, long))
    return Job(name, src, dst, inputs, [in_two_parts], torch_ways, pad_value=value)


def _shuffled_rows(row_bytes: int, moved: int) -> tuple[tuple[int, int], Input]:
    """The shape of rows that are so long as `f16`, and an index that names each once."""
    rows = max(moved // (3 * row_bytes), 1)
    return (rows, row_bytes // 2), _exactly(np.random.default_rng(2).permutation(rows))


def _take(name: str, row_bytes: int, moved: int) -> Job:
    shape, index = _shuffled_rows(row_bytes, moved)

    def by_indexing(_xp: Any, out: Array, x: Array, src_index: Array) -> Array:
        out[...] = x[src_index]
        return out

    numpy_ways: list[Way] = [
        by_indexing,
        lambda xp, _, x, src_index: x.take(src_index, axis=0).astype(xp.float32),
    ]
    torch_ways: list[Way] = [
        by_indexing,
        lambda _torch, out, x, src_index: out.copy_(x.index_select(0, src_index)),
    ]
    inputs = {"x": _random("f16", shape), "src_index": index}
    return Job(name, ("f16", shape), ("f32", shape), inputs, numpy_ways, torch_ways)


def _put(name: str, row_bytes: int, moved: int) -> Job:
    shape, index = _shuffled_rows(row_bytes, moved)

    def assigning(convert: Callable[[Array], Array]) -> Way:
        def way(_xp: Any, out: Array, x: Array, dst_index: Array) -> Array:
            out[dst_index] = convert(x)
            return out

        return way

    numpy_ways = [assigning(lambda x: x), assigning(lambda x: x.astype(np.float16))]
    torch_ways: list[Way] = [
        assigning(lambda x: x.half()),
        lambda _torch, out, x, dst_index: out.index_copy_(0, dst_index, x.half()),
    ]
    inputs = {"x": _random("f32", shape), "dst_index": index}
    return Job(name, ("f32", shape), ("f16", shape), inputs, numpy_ways, torch_ways)


def _table(name: str, moved: int) -> Job:
    count = moved // 7 * 2
    codes = np.random.default_rng(3).integers(0, 4096, PATTERN_BYTES, dtype=np.int16)
    first, second = codes[0::2], codes[1::2]
    packed = np.stack([first, first >> 8 | second << 4, second >> 4], axis=1).astype(np.uint8)
    # PyTorch can do little with uint16, so the peers hold the same bits as int16.
    curve = (np.linspace(0, 1, 4096) ** 0.45 * 65535).astype(np.uint16).view(np.int16)
    inputs = {"x": Input("int16", (count,), codes.view(np.uint8)), "table": _exactly(curve)}
    numpy_ways: list[Way] = [
        lambda _xp, _, x, table: table[x],
        lambda _xp, _, x, table: table.take(x),
    ]
    torch_ways: list[Way] = [
        lambda _torch, _, x, table: table[x.int()],
        lambda torch, out, x, table: torch.index_select(table, 0, x.int(), out=out),
    ]
    job = Job(name, ("u12", (count,)), ("u16", (count,)), inputs, numpy_ways, torch_ways)
    job.own_inputs = {"x": Input("uint8", (count // 2 * 3,), packed.ravel())}
    job.note = "the peers cannot read u12, and get the codes already unpacked in 16 bits"
    return job


def _measure(name: str, type_name: str, axis: int | None, moved: int) -> Job:
    row_bytes = MEASURED_ROW * np.dtype(storage_of(type_name)).itemsize
    shape = (max(moved // row_bytes, 2), MEASURED_ROW)
    kept = tuple(1 if axis in (None, place) else extent for place, extent in enumerate(shape))

    def by_numpy(xp: Any, _out: Array, x: Array) -> tuple[Array, ...]:
        # NumPy has no fast arithmetic on f16, so one conversion first is its best way.
        x = x.astype(xp.float32) if xp is np and x.dtype == np.float16 else x
        mean = x.mean(axis, dtype=xp.float32, keepdims=True)
        if xp is np or axis is None:
            # NumPy's std() would find the mean again, and this lets CuPy use its plain sum.
            distance = x - mean
            std = xp.sqrt(xp.square(distance, out=distance).mean(axis))
        else:
            std = x.std(axis, dtype=xp.float32)
        return x.min(axis), x.max(axis), mean, std

    def by_torch(torch: Any, _out: Array, x: Array) -> tuple[Array, ...]:
        low, high = torch.aminmax(x, dim=axis)
        std, mean = torch.std_mean(x if x.is_floating_point() else x.float(), axis, correction=0)
        return low, high, mean, std

    def by_torch_apart(torch: Any, _out: Array, x: Array) -> tuple[Array, ...]:
        axes = (0, 1) if axis is None else axis
        x = x if x.is_floating_point() and x.is_cuda else x.float()
        mean = x.mean(axes, keepdim=True)
        return x.amin(axes), x.amax(axes), mean, (x - mean).square_().mean(axes).sqrt()

    inputs = {"x": _random(type_name, shape)}
    src, dst = (type_name, shape), ("f32", kept)
    return Job(name, src, dst, inputs, [by_numpy], [by_torch, by_torch_apart], measures=True)


_MAKERS: dict[str, Callable[..., Job]] = {
    "rgb_to_rgba": partial(_padding, to="u8", lengths=(3, 4), value=255),
    "pad_12_to_16": partial(_padding, to="f32", lengths=(12, 16), value=0),
    "take_256": partial(_take, row_bytes=256),
    "take_4096": partial(_take, row_bytes=4096),
    "put_256": partial(_put, row_bytes=256),
    "put_4096": partial(_put, row_bytes=4096),
    "table_u12": _table,
    **{
        f"stats_{type_name}_{label}": partial(_measure, type_name=type_name, axis=axis)
        for type_name in ("f32", "f16", "u8")
        for label, axis in (("all", None), ("rows", 1), ("cols", 0))
    },
}


def load(device: str, size: float, only: str | None) -> list[Job]:
    moved = max(int(size * MOVED_BYTES[device]), 4096)
    return [_MAKERS[name](name, moved=moved) for name in chosen(_MAKERS, only)]
