"""Orders a call on a GPU with the other work of its arrays' libraries."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from . import _core
from ._libraries import Library

if TYPE_CHECKING:
    from ._view import View

#: A library, and a GPU on which it has a current stream.
Place = tuple[Library, int]


def places_of(views: Iterable[View]) -> list[Place]:
    """Where those of the views that are on a GPU belong, each once and in their order."""
    places: list[Place] = []
    for view in views:
        device = view.device
        if device is not None and (view._library, device) not in places:
            places.append((view._library, device))
    return places


def follow(later: Place, later_stream: int, earlier: Place, earlier_stream: int) -> None:
    """Makes one stream wait for the work that is now in another."""
    if (later[1], later_stream) != (earlier[1], earlier_stream):
        with earlier[0].using(earlier[1]):
            event = _core.record_event(earlier[1], earlier_stream)
        with later[0].using(later[1]):
            _core.wait_for_event(later_stream, event)


def run_ordered(places: list[Place], launch: Callable[[int], None]) -> tuple[int, Any]:
    """Launches on the current stream of the first place, and returns that stream.

    The other places' streams come before the work, which may read what they write, and also after
    it, since they may free or overwrite what it reads.
    """
    if not places:
        launch(0)
        return 0, None
    first = library, device = places[0]
    stream = library.stream(device)
    others = [(place, place[0].stream(place[1])[0]) for place in places[1:]]
    for place, handle in others:
        follow(first, stream[0], place, handle)
    launch(stream[0])
    if any(library.waits for library, _ in places):
        _core.synchronize(stream[0])
    else:
        for place, handle in others:
            follow(place, handle, first, stream[0])
    return stream
