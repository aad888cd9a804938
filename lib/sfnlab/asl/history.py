"""A history for people to read. Nothing here returns a task token."""

import re
from collections.abc import Iterable
from typing import NamedTuple

lazy import pandas as pd

from sfnlab.asl.visits import Event, details, in_order, visits

# A token is about 700 base64 characters. JSON and links may escape its "+", "/" and "=".
TOKEN = re.compile(r"(?:[A-Za-z0-9+/=]|\\{1,8}(?:/|u00)|%[23]){200,}")
# Emulators issue short tokens, which only their key gives away. An expression is no token.
TOKEN_FIELD = re.compile(r'(task_?token\\*"\s*:\s*\\*")(?![{$])[^"\\]+', re.IGNORECASE)
HIDDEN_TOKEN = "<task token>"
DETAIL_LENGTH = 120


class EventRow(NamedTuple):
    seconds: float
    event: str
    state: str
    detail: str


def hide_tokens(text: str) -> str:
    return TOKEN_FIELD.sub(rf"\1{HIDDEN_TOKEN}", TOKEN.sub(HIDDEN_TOKEN, text))


def excerpt(text: object, length: int) -> str:
    """Hides tokens before it cuts, since the stump of one would no longer be recognised."""
    safe = hide_tokens(str(text))
    return safe if len(safe) <= length else safe[: length - 1] + "…"


def waiting_states(events: Iterable[Event]) -> list[str]:
    """The Task states whose call has been submitted, and which have had no answer yet."""
    return [v.state for v in visits(events) if v.kind == "Task" and v.outcome == "waiting"]


def event_rows(events: Iterable[Event]) -> list[EventRow]:
    ordered = in_order(events)
    # An abort event points at the state that caused it, which is not the state that it stops.
    states = {
        event["id"]: visit.state
        for visit in visits(ordered)
        for event in visit.events
        if not event["type"].endswith("StateAborted")
    }
    return [
        EventRow(
            round((event["timestamp"] - ordered[0]["timestamp"]).total_seconds(), 3),
            event["type"],
            states.get(event["id"], ""),
            excerpt(_detail(event), DETAIL_LENGTH),
        )
        for event in ordered
    ]


def events_frame(events: Iterable[Event]) -> pd.DataFrame:
    """One row an event: seconds since the start, the event's type, its state and a detail."""
    return pd.DataFrame(event_rows(events), columns=list(EventRow._fields))


def _detail(event: Event) -> str:
    fields, kind = details(event), event["type"]
    if kind.endswith("Scheduled"):
        return ":".join(filter(None, [fields.get("resourceType"), fields.get("resource")]))
    if kind == "ExecutionStarted":
        return str(fields.get("input", ""))
    if kind.endswith("Succeeded"):
        return str(fields.get("output", ""))
    return ": ".join(str(fields[key]) for key in ("error", "cause") if fields.get(key))
