"""Batches of jobs, and plans that are checked once and run many times."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, ParamSpec, Self

from . import _core
from ._errors import Error
from ._jobs import Explanation, Job, job
from ._libraries import as_view
from ._options import Array, with_rank
from ._scales import Quantized
from ._streams import Place, places_of, run_ordered

if TYPE_CHECKING:
    from ._view import View

P = ParamSpec("P")

# The plans that were dropped while a graph was capturing their work.
_kept_for_graphs: list[Plan] = []


def _places(jobs: tuple[Job, ...]) -> list[Place]:
    for index, given in enumerate(jobs):
        if not isinstance(given, Job):
            raise TypeError(f"job {index} is a {type(given).__name__}; make it with pv.job()")
    return places_of(view for one in jobs for view in one._operands.values())


def run_many(jobs: Iterable[Job], /) -> list[Any]:
    """Run jobs as one batch, which takes a GPU a few launches, and return their results.

    All run on the CPU or all on one GPU. They run in no fixed order, so none may write what
    another touches.
    """
    jobs = tuple(jobs)
    run_ordered(_places(jobs), partial(_core.run_many, jobs))
    return [one.result for one in jobs]


class Plan(_core.Prepared):
    """A job, or a batch of them, that is checked, scheduled and compiled once.

    It keeps its arrays alive, and any number of threads may run it at once. Keep it for as long
    as a CUDA graph that has captured it. Dropping it waits for its work on a GPU.
    """

    __slots__ = ("_is_batch", "_jobs", "_places", "_streams")
    __module__ = "pitchview"

    _is_batch: bool
    _jobs: tuple[Job, ...]
    _places: list[Place]
    _streams: dict[int, Any]

    def __new__(cls, jobs: Job | Iterable[Job], /) -> Self:
        listed = (jobs,) if isinstance(jobs, Job) else tuple(jobs)
        places = _places(listed)
        outputs = (one._operands.get("dst") for one in listed)
        if any(dst is not None and dst._library.is_immutable for dst in outputs):
            raise Error("each run of a plan writes its output, and a JAX array cannot be written")
        self = super().__new__(cls, listed)
        self._is_batch, self._jobs = not isinstance(jobs, Job), listed
        self._places, self._streams = places, {}
        return self

    def __del__(self) -> None:
        try:
            for handle in getattr(self, "_streams", ()):
                _core.synchronize(handle)
        except Error:
            _kept_for_graphs.append(self)

    def _run(self, launch: Callable[[int], None], views: Iterable[View]) -> None:
        if not self._places:
            launch(0)
            return
        places = places_of(views)
        places += [place for place in self._places if place not in places]
        handle, owner = run_ordered(places, launch)
        self._streams[handle] = owner

    def run(self, x: Array = None, /, *, out: Array = None, **changes: Any) -> Any:
        """Run it, and return what the call would: for a batch, a list.

        `x`, `out` and any array among the options take the place of those that were planned, and
        must have their types and layouts. `seed` and `first_index` can change too. Without `out`,
        every run writes the same array. A batch takes no changes.
        """
        given = {"dst": out, "src": x, **changes}
        planned = self._jobs[0]._operands if len(self._jobs) == 1 else {}
        views = {
            key: with_rank(as_view(array), planned[key].ndim) if key in changes else as_view(array)
            for key, array in given.items()
            if key in planned and array is not None
        }
        numbers = {key: value for key, value in given.items() if value is not None}
        self._run(partial(self._launch, numbers | views), views.values())
        results = [one.result for one in self._jobs]
        if len(results) == 1 and isinstance(results[0], Quantized):
            codes, scales = results[0]
            moved = {key: numbers[key] for key in scales._fields if key in numbers}
            results = [Quantized(codes if out is None else out, scales._replace(**moved))]
        elif out is not None:
            results = [out]
        return results if self._is_batch else results[0]

    def run_many(self, xs: Iterable[Array], /, *, outs: Iterable[Array]) -> list[Any]:
        """Run a plan of one job on each pair of an input and an output, as one batch."""
        outs = list(outs)
        dsts, srcs = tuple(map(as_view, outs)), tuple(map(as_view, xs))
        self._run(partial(self._launch_pairs, dsts, srcs), dsts + srcs)
        return outs

    def explain(self) -> Explanation:
        """Say which kernel it runs, and why not a faster one."""
        return Explanation(*self._explain())


def plan(function: Callable[P, Any], /, *args: P.args, **kwargs: P.kwargs) -> Plan:
    """Make a `Plan` of `function(*args, **kwargs)`: `plan(pv.promote, x, out=y, scale=2)`."""
    return Plan(job(function, *args, **kwargs))
