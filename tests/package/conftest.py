"""Skips the tests whose marks name something that is not here, and gives the array libraries."""

import importlib.util
import os

import numpy as np
import pitchview as pv
import pytest

from kinds import KINDS

# JAX would otherwise take three quarters of the GPU's memory.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def pytest_collection_modifyitems(items):
    """JAX comes last. Seconds after its use, a thread waits for a stream, which ends a capture."""
    items.sort(key=lambda item: item.get_closest_marker("jax") is not None)


def pytest_runtest_setup(item):
    marks = {mark.name for mark in item.iter_markers()}
    if "gpu" in marks and pv.device_count() == 0:
        pytest.skip("there is no GPU")
    if "samples" in marks and not os.environ.get("PV_SAMPLES"):
        pytest.skip("PV_SAMPLES is not set")
    for name in marks & {"torch", "cupy", "jax"}:
        if not importlib.util.find_spec(name):
            pytest.skip(f"{name} is not installed")


def _param(kind):
    return pytest.param(kind, id=kind.__name__, marks=[getattr(pytest.mark, m) for m in kind.marks])


@pytest.fixture(params=[_param(kind) for kind in KINDS])
def kind(request):
    """Each array library on each device."""
    return request.param()


@pytest.fixture
def rng():
    return np.random.default_rng(int(os.environ.get("PV_SEED", "1"), 0))
