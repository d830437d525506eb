"""A job is one operation with all its arguments. Every call makes one, and runs it."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, ParamSpec

from . import _core
from ._errors import Error
from ._streams import places_of, run_ordered

if TYPE_CHECKING:
    from ._view import View

P = ParamSpec("P")


class Explanation(NamedTuple):
    """How a job or a plan runs; see `pv_explanation`."""

    kernel: str  #: The kernel that does most of the work, such as "gpu.rows".
    reason: str  #: Why no faster kernel takes the job, or "".
    path: str  #: "empty", "rows", "tiled" or "general".
    device: int | None
    rank: int
    row_length: int
    launches: int
    compiled: bool
    staged: bool
    temporary: bool


class Job(_core.Call):
    """A call that has not run yet, for `run_many` and `Plan`. It comes from `job`."""

    __slots__ = ("result",)
    __module__ = "pitchview"

    result: Any  #: What the call returns. It holds nothing useful until the job has run.

    def run(self) -> Any:
        """Do the work, and return `result`."""
        first: Any = self._first_on_gpu
        if first is None:
            self._launch(0)
        elif self._has_many_places or first._library.waits:
            run_ordered(places_of(self._operands.values()), self._launch)
        else:
            self._launch(first._library.stream(first.device)[0])
        return self.result

    def explain(self) -> Explanation:
        """Say how `run` would do a conversion or a copy. For the others, see `Plan.explain`."""
        if not _core.CONVERT <= self._op <= _core.COPY:
            raise Error("only a conversion or a copy can be explained without a plan")
        return Explanation(*self._explain())


def run_now(op: int, dst: View, src: View, **options: Any) -> None:
    """For the package's own small copies, which are not worth compiling."""
    step = Job(op, dst, src, {"specialize": False, **options})
    step.result = None
    step.run()


#: For each public operation, the function that makes a job of the same arguments.
JOB_MAKERS: dict[Callable[..., Any], Callable[..., Job]] = {}


def operation(prepare: Callable[P, Job]) -> Callable[P, Any]:
    """Turns a function that makes a job into one that also runs it."""

    @functools.wraps(prepare)
    def call(*args: P.args, **kwargs: P.kwargs) -> Any:
        return prepare(*args, **kwargs).run()

    # The two functions share their annotations, and help() shows those of the call.
    prepare.__annotations__["return"] = "Any"
    JOB_MAKERS[call] = prepare
    return call


def job(function: Callable[P, Any], /, *args: P.args, **kwargs: P.kwargs) -> Job:
    """Prepare `function(*args, **kwargs)` without running it: `job(pv.promote, x, scale=2)`."""
    if function not in JOB_MAKERS:
        raise TypeError(f"{function!r} is not one of pitchview's operations, such as pv.convert")
    return JOB_MAKERS[function](*args, **kwargs)


def set_specialize_bytes(size: float | None, /) -> float:
    """Set the bytes, read plus written, from which a call on a GPU compiles its own kernel.

    That pauses once for each new shape, and gives the same bits. None means never. It starts at
    32 MiB, and a call's `specialize=` overrides it. Returns the previous size.
    """
    return _core.set_specialize_bytes(math.inf if size is None else size)
