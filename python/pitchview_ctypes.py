"""The ctypes binding through which the tests and benchmarks call the shared library.

PITCHVIEW_LIBRARY holds the library's path. A C function keeps its name and its arguments, as in
`lib.pv_convert(dst, src, None, None)`; one that returns a status raises Error when it fails.
Views own nothing here either: keep the arrays behind them alive.
"""

from __future__ import annotations

import ctypes as c
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

MAX_RANK = 8
HOST, PINNED, DEVICE, MANAGED = range(4)
READ_ONLY = 1
CONVERT, UNPACK, PACK, PROMOTE, QUANTIZE, COPY = range(6)
ROUND_EVEN, ROUND_AWAY, ROUND_ZERO, ROUND_DOWN, ROUND_UP, ROUND_STOCHASTIC = range(6)
CONJUGATE, ALIGN_MSB, SYMMETRIC, SCALE_IS_GAIN, NO_SATURATE, MATH_F64 = (1 << i for i in range(6))
SPECIALIZE, PAD, MISSING = (1 << i for i in range(6, 9))
METHOD_ABSMAX, METHOD_MINMAX, METHOD_MX, METHOD_POW2, METHOD_RANGE = range(5)
_PARAM_VALUE, _PARAM_VIEW = 1, 2


class View(c.Structure):
    _fields_ = (
        ("data", c.c_void_p),
        ("dtype", c.c_uint32),
        ("space", c.c_int32),
        ("device", c.c_int32),
        ("rank", c.c_int32),
        ("extent", c.c_int64 * MAX_RANK),
        ("pitch", c.c_int64 * MAX_RANK),
        ("pitch_bits", c.c_uint8 * MAX_RANK),
        ("bit_offset", c.c_uint8),
        ("reserved_bytes", c.c_uint8 * 3),
        ("flags", c.c_uint32),
        ("reserved", c.c_uint64 * 3),
    )


class Param(c.Structure):
    _fields_ = (
        ("kind", c.c_int32),
        ("reserved", c.c_uint32),
        ("value", c.c_double),
        ("view", c.POINTER(View)),
        ("block", c.c_int64 * MAX_RANK),
    )


class Options(c.Structure):
    _fields_ = (
        ("scale", Param),
        ("zero_point", Param),
        ("offset", Param),
        ("global_scale", Param),
        ("levels", c.POINTER(c.c_float)),
        ("low_bits", c.POINTER(View)),
        ("clipped", c.POINTER(View)),
        ("seed", c.c_uint64),
        ("first_index", c.c_uint64),
        ("level_count", c.c_int32),
        ("rounding", c.c_int32),
        ("flags", c.c_uint32),
        ("threads", c.c_int32),
        ("pad_value", c.c_double),
        ("src_index", c.POINTER(View)),
        ("dst_index", c.POINTER(View)),
        ("table", c.POINTER(View)),
        ("missing", c.c_int64),
        ("index_axis", c.c_int32),
        ("reserved_half", c.c_uint32),
        ("reserved", c.c_uint64 * 2),
    )


class Stats(c.Structure):
    _fields_ = (
        ("min", c.POINTER(View)),
        ("max", c.POINTER(View)),
        ("mean", c.POINTER(View)),
        ("std", c.POINTER(View)),
        ("count", c.POINTER(View)),
        ("reserved", c.c_uint64 * 3),
    )


class Buffer(c.Structure):
    _fields_ = (
        ("view", View),
        ("memory", c.c_void_p),
        ("size_bytes", c.c_int64),
        ("reserved", c.c_uint64 * 4),
        ("private_", c.c_uint64 * 4),
    )


class Error(Exception):
    """A failed call, with its pv_status and the library's message."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


_VIEW, _OPTIONS, _BUFFER = c.POINTER(View), c.POINTER(Options), c.POINTER(Buffer)
_I32, _I64, _DTYPE, _STREAM = c.c_int32, c.c_int64, c.c_uint32, c.c_void_p
_CONVERSION = (_VIEW, _VIEW, _OPTIONS, _STREAM)
_FORMAT = (_VIEW, _VIEW, c.c_char_p, _OPTIONS, _STREAM)

# The arguments of the functions that return a status.
_CHECKED: dict[str, tuple[Any, ...]] = {
    "pv_alloc": (_BUFFER, _DTYPE, _I32, _I32, _I32, c.POINTER(_I64), _I64),
    "pv_camera_pack": _FORMAT,
    "pv_camera_unpack": _FORMAT,
    "pv_compute_scales": (_VIEW, _DTYPE, _I32, _OPTIONS, _STREAM),
    "pv_convert": _CONVERSION,
    "pv_copy": (_VIEW, _VIEW, _STREAM),
    "pv_decode": _FORMAT,
    "pv_dtype_parse": (c.POINTER(_DTYPE), c.c_char_p),
    "pv_encode": _FORMAT,
    "pv_fill": (_VIEW, c.c_double, _STREAM),
    "pv_free": (_BUFFER,),
    "pv_measure": (c.POINTER(Stats), _VIEW, _OPTIONS, _STREAM),
    "pv_pack": _CONVERSION,
    "pv_promote": _CONVERSION,
    "pv_quantize": _CONVERSION,
    "pv_quantize_auto": (_VIEW, _VIEW, _I32, _OPTIONS, _STREAM),
    "pv_run": (_I32, *_CONVERSION),
    "pv_stream_sync": (_STREAM,),
    "pv_unpack": _CONVERSION,
}

# The results of the functions that take no arguments.
_QUERIES: dict[str, Any] = {
    "pv_isa": c.c_char_p,
    "pv_device_count": _I32,
    "pv_last_error": c.c_char_p,
    "pv_version": c.c_char_p,
}


def _raise_on_failure(status: int, _function: Any, _arguments: Any) -> int:
    if status != 0:
        raise Error(status, lib.pv_last_error().decode())
    return status


class _Library:
    """Declares each function when it is first used."""

    def __init__(self) -> None:
        path = os.environ.get("PITCHVIEW_LIBRARY")
        if not path:
            raise ImportError("PITCHVIEW_LIBRARY is not set; give it the path of libpitchview.so")
        self._loaded = c.CDLL(os.path.abspath(path))

    def __getattr__(self, name: str) -> Any:
        if name not in _CHECKED and name not in _QUERIES:
            raise AttributeError(f"{name} is not declared in {__file__}")
        function = getattr(self._loaded, name)
        function.argtypes = _CHECKED.get(name, ())
        function.restype = _QUERIES.get(name, _I32)
        if name in _CHECKED:
            function.errcheck = _raise_on_failure
        setattr(self, name, function)
        return function


lib = _Library()


def dtype(name: str) -> int:
    """The pv_dtype of a name such as "u12be" or "float32"."""
    result = _DTYPE()
    lib.pv_dtype_parse(result, name.encode())
    return result.value


def dtype_bits(name: str) -> int:
    """The width of a whole element, as pv_dtype_bits() gives it."""
    code = dtype(name)
    return (code & 0xFF) * (2 if code & 0x4000 else 1)


def dense_steps(type_name: str, shape: Sequence[int]) -> list[int]:
    """The steps, in bits, of a row-major array without padding."""
    steps = [dtype_bits(type_name)]
    for extent in reversed(shape):
        steps.insert(0, steps[0] * extent)
    return steps[1:]


def view(
    address: int,
    type_name: str,
    shape: Sequence[int],
    steps_bits: Sequence[int] | None = None,
    start_bits: int = 0,
    space: int = HOST,
) -> View:
    """A view of the memory at `address`; it is dense unless steps are given."""
    result = View(data=address + start_bits // 8, dtype=dtype(type_name), space=space)
    result.rank, result.bit_offset = len(shape), start_bits % 8
    steps = dense_steps(type_name, shape) if steps_bits is None else steps_bits
    for axis, (extent, step) in enumerate(zip(shape, steps, strict=True)):
        result.extent[axis] = extent
        result.pitch[axis], result.pitch_bits[axis] = divmod(step, 8)
    return result


def view_of(array: np.ndarray, type_name: str | None = None) -> View:
    """A view of a NumPy array, of its own type unless another is named."""
    steps = [8 * stride for stride in array.strides]
    return view(array.ctypes.data, type_name or array.dtype.name, array.shape, steps)


def alloc(type_name: str, shape: Sequence[int], space: int, row_align: int = 0) -> Buffer:
    """pv_alloc() on GPU 0. Give the result to `lib.pv_free`."""
    buffer = Buffer()
    extent = (_I64 * MAX_RANK)(*shape)
    lib.pv_alloc(buffer, dtype(type_name), space, 0, len(shape), extent, row_align)
    return buffer


def _param(given: float | View | tuple[View, Sequence[int]]) -> Param:
    if isinstance(given, View):
        given = (given, ())
    if isinstance(given, tuple):
        block = (_I64 * MAX_RANK)(*given[1])
        return Param(kind=_PARAM_VIEW, view=c.pointer(given[0]), block=block)
    return Param(kind=_PARAM_VALUE, value=given)


def options(**members: Any) -> Options:
    """A pv_options from its members' names; one given as None keeps its default.

    A parameter is a number, a View, or a pair of a View and its block sizes. `levels` is a
    sequence of floats, and `low_bits`, `clipped`, the indices and `table` are Views.
    """
    result = Options()
    types = {field[0]: field[1] for field in Options._fields_}
    for name, given in members.items():
        if given is None:
            continue
        if types[name] is Param:
            setattr(result, name, _param(given))
        elif types[name] is _VIEW:
            setattr(result, name, c.pointer(given))
        elif name == "levels":
            result.levels = (c.c_float * len(given))(*given)
            result.level_count = len(given)
        else:
            setattr(result, name, given)
    return result


def stats(**views: View) -> Stats:
    """A pv_stats from its members' names."""
    return Stats(**{name: c.pointer(given) for name, given in views.items()})
