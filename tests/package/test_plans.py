"""Jobs, batches and plans."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pitchview as pv
import pytest
from numpy.testing import assert_array_equal


def test_a_batch_of_unlike_jobs(kind):
    x = kind.array(np.int8([1, 2, 3]))
    jobs = [
        pv.job(pv.promote, x, scale=2),
        pv.job(pv.decode, kind.array(np.uint8([0xFF])), "ulaw"),
        pv.job(pv.quantize_auto, x, "i8", method="pow2"),
    ]
    for run in (pv.run_many, *[lambda jobs: pv.Plan(jobs).run()] * kind.is_writable):
        doubled, silence, quantized = run(jobs)
        assert kind.values(doubled).tolist() == [2, 4, 6]
        assert kind.values(silence).tolist() == [0]
        assert kind.values(quantized.codes).tolist() == [32, 64, 96]
    assert pv.run_many([]) == []


def test_a_refused_batch_names_its_job_and_writes_nothing():
    out = np.zeros(2)
    jobs = [pv.job(pv.convert, [1, 2], out=out), pv.job(pv.convert, [1], out=np.zeros(3))]
    for run in (pv.run_many, pv.Plan):
        with pytest.raises(pv.Error, match=r"^job 1: "):
            run(jobs)
        with pytest.raises(pv.Error, match="cannot be planned"):
            run([pv.job(pv.measure, [1])])
        with pytest.raises(TypeError, match=r"pv\.job"):
            run([out])
    assert not out.any()


def test_a_plan_runs_on_other_arrays(kind):
    x, other = kind.array(np.int8([[1, 2]])), kind.array(np.int8([[3, 4]]))
    outs = [pv.empty((1, 2), "f32", device=kind.device) for _ in range(3)]
    plan = pv.plan(pv.promote, x, out=outs[0], scale=kind.array(np.float32([1, 10])))
    assert plan.run() is outs[0] and outs[0].tolist() == [[1, 20]]
    assert plan.run(other).tolist() == [[3, 40]]
    assert plan.run(out=outs[1], scale=kind.array(np.float32([2, 2]))).tolist() == [[2, 4]]
    assert [y.tolist() for y in plan.run_many([other, x], outs=outs[1:])] == [[[3, 40]], [[1, 20]]]
    assert plan.explain().device == kind.device
    assert plan.explain().kernel.startswith("cpu." if kind.device is None else "gpu.")


def test_a_plan_takes_a_new_seed_and_new_scales():
    x = np.full(200, 0.5)
    plan = pv.plan(pv.quantize, x, "u8", rounding="stochastic")
    wanted = pv.quantize(x, "u8", rounding="stochastic", seed=4, first_index=9)
    assert_array_equal(plan.run(seed=4, first_index=9), wanted)
    scale = np.zeros((), np.float32)
    result = pv.plan(pv.quantize_auto, x, "i8").run(x * 508, scale=scale)
    assert result.scales.scale is scale and scale == 2 and (result.codes == 127).all()


def test_many_threads_share_a_plan():
    plan = pv.plan(pv.promote, np.zeros(5000, np.int16), scale=2)

    def run(n):
        return set(plan.run(np.full(5000, n, np.int16), out=np.empty(5000, np.float32)))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, range(100))) == [{2 * n} for n in range(100)]


def test_a_plan_refuses_arrays_that_are_not_like_its_own():
    x, fixed = np.zeros((2, 4), np.float32), np.zeros((2, 4), np.int8)
    fixed.flags.writeable = False
    plan = pv.plan(pv.quantize_auto, x, "i8")
    for other in (x[:1], x.astype("f2"), np.asfortranarray(x), x.reshape(-1)):
        with pytest.raises(pv.Error, match="but the plan was made for"):
            plan.run(other)
    for changes in ({"out": fixed}, {"scale": np.float32(1)}):
        with pytest.raises(pv.Error, match="read-only"):
            plan.run(**changes)
    for changes in ({"offset": x}, {"scale": None, "table": [1]}):
        with pytest.raises(pv.Error, match="planned array"):
            plan.run(**changes)
    with pytest.raises(TypeError, match="rounding"):
        plan.run(rounding="up")
    with pytest.raises(pv.Error, match="2 inputs but 1 outputs"):
        plan.run_many([x, x], outs=[fixed])
    with pytest.raises(pv.Error, match="read-only"):
        plan.run_many([x], outs=[fixed])
    with pytest.raises(pv.Error, match="one job"):
        pv.Plan([pv.job(pv.copy, x), pv.job(pv.copy, x)]).run(x)


def test_explaining():
    x = np.zeros((64, 64), np.int16)
    assert pv.job(pv.convert, x, "f32").explain().path == "rows"
    assert pv.job(pv.convert, x.T, "f32").explain().path == "tiled"
    with pytest.raises(TypeError, match="operations"):
        pv.job(pv.view, x)
