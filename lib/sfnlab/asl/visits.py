"""Folds a history's flat list of events into one record for each time a state was entered."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Event = Mapping[str, Any]
Outcome = Literal["running", "waiting", "succeeded", "failed", "timed out", "aborted"]

ENDINGS: dict[str, Outcome] = {
    "ExecutionSucceeded": "succeeded",
    "ExecutionFailed": "failed",
    "ExecutionTimedOut": "timed out",
    "ExecutionAborted": "aborted",
}
CALL_BEGINS = re.compile(r"(Task|LambdaFunction|Activity)Scheduled")
ATTEMPT_BEGINS = re.compile(rf"{CALL_BEGINS.pattern}|(Map|Parallel)StateStarted|MapRunRedriven")
ATTEMPT_ENDS = re.compile(
    r"(?:Task|LambdaFunction|Activity|MapState|ParallelState)(?:Schedule|Start|Submit)?"
    r"(Succeeded|Failed|TimedOut)"
)


@dataclass
class Attempt:
    """One try at a Task, Map or Parallel state."""

    began: Event
    submitted: Event | None = None
    ended: Event | None = None
    outcome: Outcome = "running"


@dataclass(eq=False)
class Visit:
    state: str
    kind: str
    entered: Event
    parent: Visit | None = field(repr=False)  # the Map or Parallel that it runs in
    previous: Visit | None = field(repr=False)  # the visit whose Next led here
    events: list[Event] = field(default_factory=list, repr=False)
    attempts: list[Attempt] = field(default_factory=list)
    ended: Event | None = None
    ending: Outcome = "succeeded"

    @property
    def outcome(self) -> Outcome:
        if self.ended:
            return self.ending
        waiting = self.kind == "Wait" or (self.attempts and self.attempts[-1].outcome == "waiting")
        return "waiting" if waiting else "running"

    @property
    def error(self) -> str:
        event = self.attempts[-1].ended if self.attempts else self.ended
        return str(details(event or {}).get("error") or "")

    def lineage(self) -> Iterator[Visit]:
        visit: Visit | None = self
        while visit:
            yield visit
            visit = visit.parent


def details(event: Event) -> Mapping[str, Any]:
    return next((value for key, value in event.items() if key.endswith("EventDetails")), {})


def in_order(events: Iterable[Event]) -> list[Event]:
    """Oldest first, even when they were fetched with `reverseOrder`."""
    return sorted(events, key=lambda event: event["id"])


def status(events: Iterable[Event]) -> Outcome:
    ordered = in_order(events)
    return ENDINGS.get(ordered[-1]["type"], "running") if ordered else "running"


def visits(events: Iterable[Event]) -> list[Visit]:
    """Branches interleave and few events name their state, so follow `previousEventId`."""
    found: list[Visit] = []
    running: list[Visit] = []
    owners: dict[int, Visit | None] = {}
    for event in in_order(events):
        kind, before = event["type"], owners.get(event.get("previousEventId", 0))
        if kind.endswith("StateEntered"):
            found.append(_enter(event, before))
            running.append(found[-1])
            owner: Visit | None = found[-1]
        elif kind == "ExecutionRedriven":
            running = _reopen(found)
            owners[event["id"]] = next((v for v in reversed(found) if not v.parent), None)
            continue
        elif kind.startswith("Execution"):
            owners[event["id"]] = before
            if kind in ENDINGS:
                _interrupt(running, event, ENDINGS[kind], culprit=before)
            continue
        else:
            owner = _owner(event, before, running)
        owners[event["id"]] = owner
        if owner:
            owner.events.append(event)
            _apply(event, owner, running)
    return found


def _reopen(found: list[Visit]) -> list[Visit]:
    """A redrive goes on with each visit that had no exit. A Fail state is entered anew."""
    reopened: dict[Visit, float] = {}  # with the event that began its last attempt
    for visit in found:
        has_exited = visit.ended and visit.ended["type"].endswith("StateExited")
        is_current = not visit.parent or visit.entered["id"] > reopened.get(visit.parent, math.inf)
        if is_current and not has_exited and visit.kind != "Fail":
            visit.ended = None
            last = visit.attempts[-1] if visit.attempts else Attempt(visit.entered)
            reopened[visit] = last.began["id"]
            has_map_run = any(event["type"] == "MapRunStarted" for event in visit.events)
            if visit.kind != "Task" and not has_map_run:  # Those two begin a new attempt.
                last.ended, last.outcome = None, "running"
    return list(reopened)


def _enter(event: Event, before: Visit | None) -> Visit:
    name, kind = str(details(event).get("name", "")), event["type"].removesuffix("StateEntered")
    if before and before.kind in ("Map", "Parallel") and not before.ended:
        return Visit(name, kind, event, parent=before, previous=None)
    return Visit(name, kind, event, parent=before.parent if before else None, previous=before)


def _owner(event: Event, before: Visit | None, running: list[Visit]) -> Visit | None:
    kind, name = event["type"], details(event).get("name")
    lineage = list(before.lineage()) if before else []
    if (name and kind.endswith("StateExited")) or (name and kind.startswith("MapIteration")):
        named = (visit for visit in lineage + running if visit.state == name and not visit.ended)
        return next(named, None)
    if kind.startswith(("Map", "Parallel")):
        containers = [visit for visit in lineage if kind.startswith(visit.kind)]
        if ATTEMPT_ENDS.fullmatch(kind):
            containers = [v for v in containers if not (v.attempts and v.attempts[-1].ended)]
        return next((visit for visit in containers if not visit.ended), before)
    if before and before.kind != "Task" and CALL_BEGINS.fullmatch(kind):
        # AWS does not say what a redriven branch's first event points at.
        redriven = (v for v in running if v.kind == "Task" and v.attempts and v.attempts[-1].ended)
        return next(redriven, before)
    return before


def _apply(event: Event, visit: Visit, running: list[Visit]) -> None:
    kind = event["type"]
    if ATTEMPT_BEGINS.fullmatch(kind):
        _interrupt(running, event, "aborted", inside=visit)
        visit.attempts.append(Attempt(event))
    if kind in ("TaskSubmitted", "ActivityScheduled") and visit.attempts:
        visit.attempts[-1].submitted, visit.attempts[-1].outcome = event, "waiting"
    elif (match := ATTEMPT_ENDS.fullmatch(kind)) and visit.attempts:
        visit.attempts[-1].ended = event
        visit.attempts[-1].outcome = ENDINGS[f"Execution{match[1]}"]
        _interrupt(running, event, "aborted", inside=visit)
    elif kind.endswith("StateExited") and not visit.ended:
        _close(visit, event, "succeeded")
        running.remove(visit)


def _interrupt(
    running: list[Visit],
    event: Event,
    outcome: Outcome,
    inside: Visit | None = None,
    culprit: Visit | None = None,
) -> None:
    """Ends the visits that get no exit event: all of them, or those `inside` a Map or Parallel."""
    if inside and inside.kind not in ("Map", "Parallel"):
        return
    blamed = list(culprit.lineage()) if culprit else running
    stopped = {v for v in running if not inside or (v.parent and inside in v.parent.lineage())}
    for visit in stopped:
        _close(visit, event, "aborted" if outcome == "failed" and visit not in blamed else outcome)
    running[:] = [visit for visit in running if visit not in stopped]


def _close(visit: Visit, event: Event, outcome: Outcome) -> None:
    visit.ended, visit.ending = event, "failed" if visit.kind == "Fail" else outcome
    if visit.attempts:
        last = visit.attempts[-1]
        if not last.ended:
            last.ended, last.outcome = event, outcome
        elif last.outcome != "succeeded":
            visit.ending = last.outcome
