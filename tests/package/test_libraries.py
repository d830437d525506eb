"""Each array library's arrays go in, and the same kind comes out on the same device."""

import gc

import numpy as np
import pitchview as pv
import pytest
from numpy.testing import assert_array_equal

from kinds import numpy_type

PACKED = np.uint8([0xE1, 0xA7, 0xC3, 0xA5])
LAYOUTS = (
    lambda a: a,
    lambda a: a[1:, ::2, 1:4],
    lambda a: a.swapaxes(0, 2),
    lambda a: a[1, 2, 3, ...],
    lambda a: a[:, :0],
)


def numbers(name):
    """Values that every type holds exactly."""
    values = 2.0 ** (np.arange(60) * 3 % 7).reshape(3, 4, 5)
    return (values + 1j * values[::-1] if "complex" in name else values).astype(numpy_type(name))


def test_every_type_goes_in_in_every_layout(kind):
    for name in kind.types:
        wide = np.complex64 if "complex" in name else np.float32
        for select in LAYOUTS:
            array, wanted = select(kind.array(numbers(name))), select(numbers(name)).astype(wide)
            seen = pv.view(array)
            assert (seen.dtype, seen.device, seen.shape) == (
                pv.dtype(name),
                kind.device,
                wanted.shape,
            )
            assert_array_equal(pv.convert(array, out=np.full(wanted.shape, -1, wide)), wanted)


def test_every_type_comes_out(kind):
    for name in kind.types:
        source = kind.array(numbers("complex64" if "complex" in name else "float32"))
        result = pv.convert(source, name)
        assert kind.values(result).dtype == numpy_type(name)
        assert kind.values(result).tobytes() == numbers(name).tobytes()
        assert pv.convert(source, result.dtype).dtype == result.dtype


def test_a_type_that_the_library_lacks_is_a_view_over_its_bytes(kind):
    codes = pv.quantize(kind.array(np.float32([[1, -2, 7], [3, -4, 5]])), "i4")
    assert isinstance(codes, pv.View)
    assert (codes.readonly, codes.device) == (not kind.is_writable, kind.device)
    assert kind.values(codes.base).tolist() == [[0xE1, 0x07], [0xC3, 0x05]]
    assert kind.values(pv.unpack(codes.T)).tolist() == [[1, 3], [-2, -4], [7, 5]]


def test_out_is_written_in_place_or_refused(kind):
    rows = pv.view(kind.array(PACKED), "i4", (2, 3), pitch=2)
    whole = kind.array(np.full((2, 7), 9, np.float16))
    part = whole[:, 1::2]
    if not kind.is_writable:
        with pytest.raises(pv.Error, match="read-only"):
            pv.promote(rows, out=part)
        with pytest.raises(pv.Error, match="JAX"):
            pv.plan(pv.promote, rows)
        return
    assert pv.promote(rows, out=part, scale=0.5) is part
    assert kind.values(whole).tolist() == [[9, 0.5, 9, -1, 9, 3.5, 9], [9, 1.5, 9, -2, 9, 2.5, 9]]


def test_results_do_not_share_memory(kind):
    for shape in ((), (1,), (5,)):
        results = [pv.convert(kind.array(np.full(shape, n, np.int8)), "f32") for n in range(4)]
        assert [kind.values(result).max() for result in results] == [0, 1, 2, 3]


def test_parameters_may_be_its_own_arrays_or_lists(kind):
    x = kind.array(np.int8([[1, 2, 3], [4, 5, 6]]))
    for given in (kind.array, np.array, np.ndarray.tolist):
        scale, index = given(np.float32([1, 10, 100])), given(np.int32([1, -1, 0]))
        got = pv.promote(x, scale=scale, src_index=index)
        assert kind.values(got).tolist() == [[4, 50, 600], [0, 0, 0], [1, 20, 300]]


def test_scales_statistics_and_formats(kind, rng):
    host = rng.normal(size=(6, 64)).astype(np.float32)
    x = kind.array(host)
    codes, scales = pv.quantize_auto(x, "e2m1", method="mx", block=32)
    wanted = pv.quantize_auto(host, "e2m1", method="mx", block=32)
    back = pv.promote(codes, **scales._asdict())
    assert_array_equal(kind.values(back), pv.promote(wanted.codes, **wanted.scales._asdict()))
    stats = pv.measure(x, axis=0)
    assert_array_equal(kind.values(stats.max), host.max(0))
    assert_array_equal(kind.values(stats.count), [6] * 64)
    np.testing.assert_allclose(kind.values(stats.std), host.astype("f8").std(0), rtol=1e-6)
    raw = pv.encode(x, "q8_0")
    assert_array_equal(kind.values(raw), pv.encode(host, "q8_0"))
    assert_array_equal(kind.values(pv.decode(raw, "q8_0")), pv.decode(kind.values(raw), "q8_0"))


def test_a_view_prints_the_same_wherever_it_is(kind):
    for count in (6, 6000):
        host = np.arange(count, dtype=np.uint8).reshape(2, -1)
        assert str(pv.view(kind.array(host), "u4").T) == str(pv.view(host, "u4").T)


def test_the_library_takes_a_view_through_dlpack_and_keeps_it_alive(kind):
    if kind.module == "jax":
        owner = pv.empty(64, "f32", device=kind.device)
        from_dlpack = kind.xp.numpy.from_dlpack
    else:
        owner = kind.array(np.zeros(64, np.float32))
        from_dlpack = kind.xp.from_dlpack
    taken = from_dlpack(pv.convert(list(range(64)), out=pv.view(owner)).reshape(8, 8).T)
    del owner
    gc.collect()
    assert_array_equal(kind.values(taken), np.arange(64).reshape(8, 8).T)


def test_bool_is_read_as_u8(kind):
    assert kind.values(pv.copy(kind.array(np.array([True, False])))).tolist() == [1, 0]


@pytest.mark.torch
def test_pytorchs_pairs_of_fp4():
    import torch

    codes = pv.quantize(torch.tensor([[0.5, 1, -6, 3]]), "e2m1")
    pairs = torch.from_dlpack(codes)
    assert (pairs.dtype, pairs.shape) == (torch.float4_e2m1fn_x2, (1, 2))
    assert pv.promote(pairs).tolist() == [[0.5, 1, -6, 3]]


@pytest.mark.torch
def test_tensors_whose_memory_is_not_their_values():
    import torch

    waves = torch.tensor([1 + 2j])
    for tensor in (waves.conj(), waves.conj().imag):
        with pytest.raises(pv.Error, match="resolve_conj"):
            pv.copy(tensor)
    for tensor in (torch.eye(3).to_sparse(), torch.empty(3, device="meta")):
        with pytest.raises(pv.Error):
            pv.copy(tensor)
    weights = torch.nn.Parameter(torch.ones(3))
    assert pv.quantize(weights, "i8", scale=0.5).tolist() == [2, 2, 2]


@pytest.mark.jax
def test_what_jax_cannot_hold():
    import jax

    x = jax.numpy.arange(3.0)
    wide = pv.convert(x, "i64")
    assert isinstance(wide, pv.View) and wide.tolist() == [0, 1, 2]
    pv.convert(x, "i8")
    with pytest.raises(TypeError, match="outside jit"):
        jax.jit(lambda traced: pv.convert(traced, "i8"))(x)
    x.delete()
    with pytest.raises(RuntimeError, match="deleted"):
        pv.convert(x, "i8")
