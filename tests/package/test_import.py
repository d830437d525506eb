"""What importing does and does not do, each in a new interpreter."""

import ast
import doctest
import subprocess
import sys
from pathlib import Path

import pitchview as pv
import pytest

LIBRARIES = ("numpy", "ml_dtypes", "torch", "cupy", "jax")


def printed_by(program):
    return subprocess.check_output([sys.executable, "-c", program], text=True).strip()


def test_it_works_with_no_array_library():
    assert (
        printed_by(f"""
import sys
sys.modules.update(dict.fromkeys({LIBRARIES}))
import pitchview as pv
result = pv.promote(pv.view(b"\\x21", "u4"), scale=0.5)
print(result, type(result.base).__name__, pv.measure(result).max)
""")
        == "[0.5   1] bytearray 1"
    )


def test_it_imports_no_array_library():
    assert printed_by(f"import sys, pitchview; print(sys.modules.keys() & {LIBRARIES})") == "set()"


def test_the_narrow_floats_are_views_without_ml_dtypes():
    assert (
        printed_by("""
import sys
sys.modules["ml_dtypes"] = None
import pitchview as pv
result = pv.convert([1.5], "bf16")
print(result.dtype, result.base.tolist())
""")
        == "bf16 [192, 63]"
    )


@pytest.mark.gpu
def test_neither_importing_nor_work_on_the_cpu_loads_the_driver():
    assert (
        printed_by("""
import pitchview as pv
pv.convert(bytes(1 << 20), "f32")
print("libcuda.so" in open("/proc/self/maps").read(), end=" ")
pv.device_count()
print("libcuda.so" in open("/proc/self/maps").read())
""")
        == "False True"
    )


def test_types_and_docstrings_ship():
    folder = Path(pv.__file__).parent
    assert (folder / "py.typed").exists()
    stub = ast.parse((folder / "_core.pyi").read_text()).body
    declared = {getattr(node, "name", None) or node.target.id for node in stub[4:]}
    assert declared == {name for name in vars(pv._core) if not name.startswith("__")}
    assert [name for name in pv.__all__ if not getattr(pv, name).__doc__] == []
    assert doctest.testmod(pv) == (0, 3)
