"""Calls on a GPU are ordered on the caller's stream, do not wait, and can be captured.

A kernel that spins until the host releases it stands in front of each producer. Work in any other
stream would then read the old values, and a call that waited would only return when it gives up.
"""

import contextlib

import numpy as np
import pitchview as pv
import pytest

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.torch,
    pytest.mark.cupy,
    pytest.mark.filterwarnings("ignore:ExternalStream"),
]

GATE = """extern "C" __global__ void gate(volatile int *state) {
    const long long start = clock64();
    while (state[0] == 0 && clock64() - start < 10000000000LL) {}
    state[1] = 1;
}"""
COUNT = 1 << 16


@contextlib.contextmanager
def held(handle):
    """Nothing that is queued in the stream runs before the block ends."""
    import cupy
    import cupyx

    state = cupyx.zeros_pinned(2, np.int32)
    kernel = cupy.RawKernel(GATE, "gate")
    with cupy.cuda.ExternalStream(handle):
        kernel((1,), (1,), (np.uint64(state.ctypes.data),))
    try:
        yield
        assert state[1] == 0, "a call waited for the stream"
    finally:
        state[0] = 1
        cupy.cuda.Device().synchronize()


class Torch:
    def __init__(self):
        import torch

        self.xp, stream = torch, torch.cuda.Stream()
        self.handle, self.current = stream.cuda_stream, lambda: torch.cuda.stream(stream)

    def zeros(self):
        return self.xp.zeros(COUNT, device="cuda")


class CuPy:
    def __init__(self):
        import cupy

        self.xp, stream = cupy, cupy.cuda.Stream(non_blocking=True)
        self.handle, self.current = stream.ptr, lambda: stream

    def zeros(self):
        return self.xp.zeros(COUNT, "f4")


def by_calls(x):
    return pv.promote(pv.quantize(x, "i4", scale=0.5), scale=2.0)


def by_batch(x):
    codes = pv.run_many([pv.job(pv.quantize, x, "i8", scale=0.5) for _ in range(3)])
    return pv.promote(codes[2], scale=2.0)


def by_computed_scales(x):
    codes, scales = pv.quantize_auto(x, "i8", method="pow2", block=32)
    return pv.promote(codes, **scales._asdict()) * 4


def by_statistics(x):
    return x * 0 + pv.measure(x).max * 4


WAYS = (by_calls, by_batch, by_computed_scales, by_statistics)


def twice_on_a_side_stream(side, work):
    """The first time loads kernels and fills allocators, both of which may wait for the GPU."""
    for is_held in (False, True):
        with side.current():
            x = side.zeros()
            with held(side.handle) if is_held else contextlib.nullcontext():
                x += 3
                total = work(x).sum()
                x += 1
            assert float(total) == 12 * COUNT
            del x, total


@pytest.mark.parametrize("library", [Torch, CuPy])
@pytest.mark.parametrize("way", WAYS)
def test_a_producer_and_a_consumer_on_a_side_stream(library, way):
    twice_on_a_side_stream(library(), way)


@pytest.mark.parametrize("library", [Torch, CuPy])
def test_a_plan_on_a_side_stream(library):
    side = library()
    plan = pv.plan(pv.promote, side.zeros(), scale=4.0)
    twice_on_a_side_stream(side, plan.run)


@pytest.mark.parametrize(("first", "second"), [(Torch, CuPy), (CuPy, Torch)])
def test_two_libraries_streams_are_joined_before_and_after(first, second):
    producer, consumer = first(), second()
    for holding in (None, producer, consumer):
        with producer.current(), consumer.current():
            x, y = producer.zeros(), consumer.zeros()
            with held(holding.handle) if holding else contextlib.nullcontext():
                x += 3
                total = pv.promote(x, out=y, scale=4.0).sum()
                x += 1
            assert float(total) == 12 * COUNT
            del x, y, total


def test_exporting_a_view_orders_the_receivers_stream():
    producer, consumer = Torch(), CuPy()
    for is_held in (False, True):
        with producer.current(), consumer.current():
            x = producer.zeros()
            with held(producer.handle) if is_held else contextlib.nullcontext():
                x += 3
                total = consumer.xp.from_dlpack(pv.view(x)).sum()
            assert float(total) == 3 * COUNT
            del x, total


@pytest.mark.parametrize("way", [*WAYS, None])
@pytest.mark.parametrize("specialize_bytes", [0, None])
def test_inside_a_graph(way, specialize_bytes):
    import torch

    x = torch.zeros(COUNT, device="cuda")
    way = way or pv.plan(pv.promote, x, scale=4.0).run
    graph = torch.cuda.CUDAGraph()
    previous = pv.set_specialize_bytes(specialize_bytes)
    try:
        with torch.cuda.graph(graph):
            y = way(x)
    finally:
        pv.set_specialize_bytes(previous)
    for value in (3, -2):
        x.fill_(value)
        graph.replay()
        assert y.unique().tolist() == [4 * value]


def test_the_librarys_own_memory_may_be_dropped_during_a_capture():
    import torch

    x, own = torch.ones(COUNT, device="cuda"), pv.empty(COUNT, "u8", device=0)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        del own
        y = by_calls(x)
    graph.replay()
    assert y.unique().tolist() == [4]


def test_dropping_a_batch_waits_for_its_work():
    side = Torch()
    with side.current():
        xs = [side.zeros() + n for n in range(8)]
        plan = pv.Plan(pv.job(pv.convert, x, "i16") for x in xs)
        side.xp.cuda._sleep(200_000_000)
        results = plan.run()
        del plan
        assert side.xp.cuda.current_stream().query()
        assert [result.unique().tolist() for result in results] == [[n] for n in range(8)]


def test_large_jobs_compile_unless_told_not_to():
    import torch

    def compiles(count, **options):
        x = torch.empty(count, dtype=torch.uint8, device="cuda")
        return pv.job(pv.promote, pv.view(x, "u4"), **options).explain().compiled

    assert compiles(1 << 24) and not compiles(1 << 24, specialize=False)
    assert not compiles(1 << 10) and compiles(1 << 10, specialize=True)
    x = torch.arange(256, dtype=torch.uint8, device="cuda").repeat(1 << 16)
    assert pv.plan(pv.promote, x).explain().compiled
    assert torch.equal(pv.promote(x, scale=0.5), x * 0.5)
    previous = pv.set_specialize_bytes(None)
    assert not compiles(1 << 24)
    pv.set_specialize_bytes(previous)


def test_an_unknown_producer_of_dlpack():
    class Foreign:
        def __init__(self, tensor):
            self.__dlpack__ = tensor.__dlpack__

    side = Torch()
    with side.current():
        x = side.zeros()
        side.xp.cuda._sleep(100_000_000)
        result = pv.promote(Foreign(x + 3), scale=4.0)
    assert result.device == 0 and set(result.tolist()) == {12}
