"""One execution of a state machine, which a notebook can wait for, question and display."""

import functools
import json
import time
from collections.abc import Callable, Iterator
from typing import Any, Self

lazy import pandas as pd

from sfnlab.asl.history import events_frame, excerpt, waiting_states
from sfnlab.emulator.clock import Clock
from sfnlab.views.execution.summary import execution_html
from sfnlab.workshop import kernel
from sfnlab.workshop.waiting import wait_for


class Execution:
    def __init__(
        self, sfn: Any, arn: str, function_logs: Callable[[float], str], clock: Clock
    ) -> None:
        self._now = clock.time
        self._sfn, self.arn, self._function_logs = sfn, arn, function_logs
        self.name = arn.rpartition(":")[2]

    @property
    def status(self) -> str:
        return str(self._describe()["status"])

    @property
    def output(self) -> Any:
        """Parsed from JSON; None unless the execution has succeeded."""
        return json.loads(self._describe().get("output", "null"))

    @property
    def error(self) -> str | None:
        return self._describe().get("error")

    @property
    def cause(self) -> str | None:
        return self._describe().get("cause")

    @property
    def history(self) -> list[dict[str, Any]]:
        """The events as AWS gives them. They hold task tokens: show `events` instead."""
        pages = self._sfn.get_paginator("get_execution_history").paginate(
            executionArn=self.arn, PaginationConfig={"PageSize": 1000}
        )
        return [event for page in pages for event in page["events"]]

    @property
    def events(self) -> pd.DataFrame:
        return events_frame(self.history)

    @functools.cached_property
    def definition(self) -> Any:
        machine = self._sfn.describe_state_machine_for_execution(executionArn=self.arn)
        return json.loads(machine["definition"])

    def wait(self, seconds: float = 60) -> Self:
        """Until it ends, however it ends. This is real time: `lab.skip` moves the clock."""
        wait_for(lambda: self.status != "RUNNING", "the execution to end", seconds, self._explain)
        return self

    def wait_until_paused(self, state: str | None = None, seconds: float = 30) -> Self:
        """Until `state`, or any state, is waiting for its job or its callback."""
        what = f"the execution to pause{f' in {state}' if state else ''}"

        def is_paused() -> bool:
            if self.status != "RUNNING":
                raise TimeoutError(f"Waited for {what}, but it has ended.\n\n{self._explain()}")
            waiting = waiting_states(self.history)
            return state in waiting if state else bool(waiting)

        wait_for(is_paused, what, seconds, self._explain)
        return self

    def __repr__(self) -> str:
        described = self._describe()
        summary = f"Execution {self.name}: {described['status']}"
        if "error" in described:
            return (
                f"{summary} with {described['error']}: {excerpt(described.get('cause', ''), 300)}"
            )
        if waiting := waiting_states(self.history):
            return f"{summary}, waiting in {', '.join(waiting)}"
        return summary

    def _ipython_display_(self) -> None:
        kernel.keep_showing(self._draw, lambda: self._changes(self._last_event()))

    def _draw(self) -> dict[str, str]:
        html = execution_html(self.name, self.definition, self.history, self._now())
        return {"text/html": html, "text/plain": repr(self)}

    def _changes(self, seen: dict[str, Any]) -> Iterator[None]:
        """At each new event, and whenever the wait has grown by enough to see."""
        drawn_at = self._now()
        while seen["type"] == "ExecutionStarted" or not seen["type"].startswith("Execution"):
            time.sleep(1)
            latest, now = self._last_event(), self._now()
            if latest != seen or now - drawn_at > min(
                (now - seen["timestamp"].timestamp()) / 20, 60
            ):
                seen, drawn_at = latest, now
                yield

    def _last_event(self) -> dict[str, Any]:
        newest_first = {"executionArn": self.arn, "reverseOrder": True, "maxResults": 1}
        events = wait_for(
            lambda: self._sfn.get_execution_history(**newest_first)["events"], "the first event"
        )
        return dict(events[0])

    def _describe(self) -> dict[str, Any]:
        return dict(self._sfn.describe_execution(executionArn=self.arn))

    def _explain(self) -> str:
        advice = "If it is waiting for time to pass, let that pass with lab.skip(until=run).\n"
        advice = advice if self.status == "RUNNING" else ""
        return (
            f"{self!r}\n{advice}\n{self._function_logs(self._describe()['startDate'].timestamp())}"
        )
