"""The Python of the manual and the README, and the examples that the manual quotes."""

import doctest
import os
import re
import runpy
from pathlib import Path

import numpy as np
import pitchview as pv
import pytest
from numpy.testing import assert_allclose, assert_array_equal

ROOT = Path(__file__).resolve().parents[2]


def example(name):
    return runpy.run_path(str(ROOT / "examples" / "python" / f"{name}.py"))


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_page_prints_what_it_says(page):
    text = re.sub(r"^```$", "", (ROOT / page).read_text(), flags=re.MULTILINE)
    results = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest(text, {}, page, page, 0)
    )
    assert results.attempted > 2 and results.failed == 0


def test_the_spectrum_of_basebands_recording(tmp_path):
    pytest.importorskip("matplotlib")
    vdif = pytest.importorskip("baseband.vdif")
    path = pytest.importorskip("baseband.data").SAMPLE_VDIF
    spectra = example("vdif_spectrum")["plot_spectra"](path, tmp_path / "spectrum.png")
    with vdif.open(path, "rs") as stream:
        samples = stream.read().T.reshape(8, -1, 1000)
    assert list(spectra) == list(range(8))
    wanted = np.mean(np.abs(np.fft.rfft(samples)) ** 2, axis=1) / 1000
    assert_allclose(list(spectra.values()), wanted, rtol=1e-4)
    assert (tmp_path / "spectrum.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.torch
@pytest.mark.samples
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("name", ["Q4_K", "Q6_K", "Q8_0"])
def test_rows_of_a_real_models_tensor(tmp_path, device, name):
    gguf = pytest.importorskip("gguf")
    folder = Path(os.environ["PV_SAMPLES"], "gguf")
    wanted = np.load(folder / f"{name}.expected.npy")
    writer = gguf.GGUFWriter(tmp_path / "model.gguf", "llama")
    rows = np.fromfile(folder / f"{name}.bin", np.uint8).reshape(len(wanted), -1)
    writer.add_tensor("blk.3.ffn_down.weight", rows, raw_dtype=gguf.GGMLQuantizationType[name])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    got = example("gguf_to_gpu")["load"](tmp_path / "model.gguf", "blk.3.ffn_down.weight", device)
    assert got.device.type == device
    assert_array_equal(got.cpu().numpy(), wanted.astype(np.float16))


def test_chunks_under_dask_give_the_bits_of_one_call(tmp_path, rng):
    pytest.importorskip("dask")
    values = rng.normal(size=100_001).astype(np.float32)
    values.tofile(tmp_path / "in")
    example("dask_chunks")["quantize_file"](str(tmp_path / "in"), str(tmp_path / "out"), 7002)
    whole = pv.quantize(values, "i4", scale=0.5, rounding="stochastic")
    assert (tmp_path / "out").read_bytes() == whole.tobytes()
