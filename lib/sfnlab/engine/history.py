"""An execution's events. They are kept small, and given AWS's form only when they are read."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

from sfnlab.asl.language.failures import Fatal

MOST_EVENTS = 25_000
LAST_EVENTS = {"ExecutionSucceeded", "ExecutionFailed", "ExecutionAborted", "ExecutionTimedOut"}
DATA_FIELDS = "input", "output", "assignedVariables"

type Details = dict[str, Any] | None


class Event(NamedTuple):
    kind: str
    previous: int
    time: float
    details: Details


class History:
    """An Express execution's is not kept, and has no limit."""

    __slots__ = "_events", "_now", "count", "listener"

    def __init__(self, now: Callable[[], float], is_kept: bool) -> None:
        self._now, self.count = now, 0
        self._events: list[tuple[str, int, float, Details]] | None = [] if is_kept else None
        self.listener: Callable[[int, Event], None] | None = None

    def add(self, kind: str, previous: int, details: Details = None) -> int:
        """Returns the event's id. The last place is kept for the event that ends the execution."""
        event = kind, previous, self._now(), details
        if self._events is not None:
            if self.count >= MOST_EVENTS - 1 and kind not in LAST_EVENTS:
                cause = (
                    f"The execution reached the maximum number of history events ({MOST_EVENTS})."
                )
                raise Fatal("States.Runtime", cause)
            self._events.append(event)
        self.count += 1
        if self.listener:
            self.listener(self.count, Event(*event))
        return self.count

    def event(self, number: int, with_data: bool = True) -> dict[str, Any]:
        kind, previous, time, details = (self._events or [])[number - 1]
        event = {
            "timestamp": round(time, 3),
            "type": kind,
            "id": number,
            "previousEventId": previous,
        }
        if details is not None:
            event[_details_key(kind)] = shown(details, with_data)
        return event


def shown(details: dict[str, Any], with_data: bool) -> dict[str, Any]:
    if not with_data:
        hidden = *DATA_FIELDS, "parameters"
        return {name: value for name, value in details.items() if name not in hidden}
    return details | {
        f"{name}Details": {"truncated": False} for name in DATA_FIELDS if name in details
    }


@functools.cache
def _details_key(kind: str) -> str:
    for ending in "Entered", "Exited":
        if kind.endswith(ending):
            return f"state{ending}EventDetails"
    return f"{kind[0].lower()}{kind[1:]}EventDetails"
