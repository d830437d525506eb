"""Exact, fast conversion of strided arrays of any element width, on the CPU or a GPU.

    >>> import pitchview as pv
    >>> rows = pv.view(bytes.fromhex("E1A7C3A5"), "i4", shape=(2, 3), pitch=2)
    >>> pv.promote(rows, "f32", scale=0.5).tolist()
    [[0.5, -1.0, 3.5], [1.5, -2.0, 2.5]]

An input is anything with DLPack or the buffer protocol, or a `View`. A result is the same kind of
array (NumPy, PyTorch, CuPy or JAX) on the same device, or a `View` if that library lacks its type.
Work on a GPU is ordered on the library's current stream. Type names count bits: "u2" is two bits
wide, not two bytes. `Options` lists the keywords, and a refusal raises `Error`.
"""

from . import _core
from ._conversions import convert, copy, fill, pack, promote, quantize, unpack
from ._core import device_count, gpu_platform, isa, row_bytes
from ._dtypes import DType, dtype
from ._errors import Error
from ._formats import Format, decode, encode, format_info, formats
from ._jobs import Explanation, Job, job, set_specialize_bytes
from ._options import Blocks, Options
from ._plans import Plan, plan, run_many
from ._scales import Quantized, Scales, compute_scales, quantize_auto
from ._statistics import Stats, measure
from ._view import View
from ._wrapping import empty, view

_core.set_classes(Error, View)

__version__ = _core.version()

__all__ = [
    "Blocks",
    "DType",
    "Error",
    "Explanation",
    "Format",
    "Job",
    "Options",
    "Plan",
    "Quantized",
    "Scales",
    "Stats",
    "View",
    "compute_scales",
    "convert",
    "copy",
    "decode",
    "device_count",
    "dtype",
    "empty",
    "encode",
    "fill",
    "format_info",
    "formats",
    "gpu_platform",
    "isa",
    "job",
    "measure",
    "pack",
    "plan",
    "promote",
    "quantize",
    "quantize_auto",
    "row_bytes",
    "run_many",
    "set_specialize_bytes",
    "unpack",
    "view",
]
