"""An execution, from its start to its end, and from each redrive to the next end."""

import itertools
import logging
from typing import TYPE_CHECKING, Any

from sfnlab.asl.language.failures import Failure, Fatal, TimedOut
from sfnlab.asl.language.json_text import timestamp
from sfnlab.asl.language.model import Scope
from sfnlab.engine import interpreter
from sfnlab.engine.history import MOST_EVENTS, History
from sfnlab.engine.logs import listener_for
from sfnlab.engine.machines import Machine, Revision
from sfnlab.engine.scheduler import Fiber, Script
from sfnlab.engine.visit import Cursor
from sfnlab.engine.world import Caller

if TYPE_CHECKING:
    from sfnlab.engine.core import Engine
    from sfnlab.engine.distributed.run import MapRun

DAY = 24 * 3600
YEAR, REDRIVE_SECONDS, EXPRESS_SECONDS = 365 * DAY, 14 * DAY, 5 * 60
# States take no time here, so a loop without a Wait would never use up its five minutes.
MOST_EXPRESS_EVENTS = 1_000_000
LAST_EVENT = {
    "SUCCEEDED": "ExecutionSucceeded",
    "FAILED": "ExecutionFailed",
    "ABORTED": "ExecutionAborted",
    "TIMED_OUT": "ExecutionTimedOut",
}
_serials = itertools.count()


class _OutOfTime(Exception):
    pass


class Execution:
    status = "PENDING"
    started = 0.0
    stopped: float | None = None
    failure: Failure | None = None
    redrive_count = 0
    redriven: float | None = None
    map_run: MapRun | None = None
    item_count = 0
    version_arn: str | None = None
    alias_arn: str | None = None
    trace_header: str | None = None
    redrive_tokens: tuple[tuple[str, float], ...] = ()

    def __init__(
        self,
        engine: Engine,
        machine: Machine,
        revision: Revision,
        arn: str,
        given: tuple[Any, str],
        scope: Scope | None = None,
    ) -> None:
        """`given` is the input and its JSON. A Map Run's child has a `scope` of its own."""
        self.engine, self.scheduler = engine, engine.scheduler
        self.machine, self.revision, self.arn = machine, revision, arn
        _, _, _, _, _, kind, self.machine_name, self.name, *_ = arn.split(":")
        self.is_express, self.serial = kind == "express", next(_serials)
        self.input, self.input_text = given
        self.history = History(self.scheduler.now, is_kept=not self.is_express)
        self.cursor = Cursor(self, scope or revision.program.scope, *given, {})
        self._timeout = None if scope else revision.program.timeout

    @property
    def machine_arn(self) -> str:
        return self.machine.arn.removesuffix(self.machine.name) + self.machine_name

    @property
    def caller(self) -> Caller:
        machine = self.machine
        return Caller(
            machine.account, machine.region, self.revision.settings["roleArn"], machine.name
        )

    @property
    def output_text(self) -> str | None:
        return self.cursor.text if self.status == "SUCCEEDED" else None

    def context(self, **more: Any) -> dict[str, Any]:
        own = {
            "Id": self.arn,
            "Input": self.input,
            "StartTime": timestamp(self.started),
            "Name": self.name,
            "RoleArn": self.revision.settings["roleArn"],
        }
        if not self.is_express:
            own["RedriveCount"] = self.redrive_count
            if self.redriven:
                own["RedriveTime"] = timestamp(self.redriven)
        machine = {"Id": self.machine_arn, "Name": self.machine_name}
        return {"Execution": own, "StateMachine": machine, **more}

    def start(self) -> None:
        self.started, self.history.listener = self.scheduler.now(), listener_for(self)
        details = {
            "input": self.input_text,
            "roleArn": self.revision.settings["roleArn"],
            "stateMachineAliasArn": self.alias_arn,
            "stateMachineVersionArn": self.version_arn,
        }
        self.cursor.note("ExecutionStarted", {k: v for k, v in details.items() if v is not None})
        if self.map_run or not self.is_express:
            self.engine.executions[self.arn] = self
        else:
            self.engine.remember_briefly(self)
        self._run()

    def redrive(self) -> None:
        """An Express child begins again from the top. Any other goes on from where it stopped."""
        self.redrive_count += 1
        self.redriven = self.scheduler.now()
        if self.is_express:
            self.cursor = Cursor(self, self.cursor.scope, self.input, self.input_text, {})
        self.cursor.last = self.history.count
        self.cursor.record("ExecutionRedriven", {"redriveCount": self.redrive_count})
        self._run()

    def why_not_redrivable(self) -> str | None:
        now = self.scheduler.now()
        if self.machine.is_deleted:
            return "State machine is in DELETING status"
        if self.status in ("RUNNING", "SUCCEEDED"):
            return f"Execution is {self.status} and cannot be redriven"
        if self.is_express:
            return None
        if self.history.count >= MOST_EVENTS - 1:
            return "Execution has exceeded the maximum history event limit"
        if now >= self.started + YEAR:
            return "Execution has exceeded the max execution time"
        if now > (self.stopped or now) + REDRIVE_SECONDS:
            return "Execution redrivable period exceeded"
        return None

    def stop(self, reason: Failure) -> None:
        if self.status == "RUNNING":
            self._end("ABORTED", reason)

    def script(self) -> Script:
        return interpreter.run(self.cursor)

    def check_transition(self) -> None:
        if self.machine.is_deleted:
            raise Fatal("States.Runtime", f"State machine {self.machine.name} has been deleted")
        if self.history.count > MOST_EXPRESS_EVENTS:
            raise _OutOfTime

    def _run(self) -> None:
        self.status, self.stopped, self.failure = "RUNNING", None, None
        now = self.scheduler.now()
        due = now + EXPRESS_SECONDS if self.is_express else self.started + YEAR
        due = min(due, now + self._timeout) if self._timeout else due
        self._cancel_timeout = self.scheduler.call_at(due, self._time_out)
        self._fiber = Fiber(self.scheduler, self.script(), self._on_end)
        self.machine.running.add(self)
        self._announce()

    def _time_out(self) -> None:
        self._end("TIMED_OUT", TimedOut())

    def _on_end(self, error: Exception | None) -> None:
        if error is None or isinstance(error, Failure):
            self._end("FAILED" if error else "SUCCEEDED", error and error.with_traceback(None))
        elif isinstance(error, _OutOfTime):
            self._time_out()
        else:
            logging.getLogger(__name__).error("%s broke the engine", self.arn, exc_info=error)
            cause = "This is a fault in sfnlab, and not in the workflow. Its log has the details."
            self._end("FAILED", Fatal("States.Runtime", cause))

    def _end(self, status: str, failure: Failure | None) -> None:
        self._fiber.cancel()
        self._cancel_timeout()
        self.status, self.failure, self.stopped = status, failure, self.scheduler.now()
        previous = self.cursor.last if status in ("SUCCEEDED", "FAILED") else 0
        details = failure.details if failure else {"output": self.cursor.text}
        self.history.add(LAST_EVENT[status], previous, details)
        self.machine.running.remove(self)
        self.engine.remove_if_idle(self.machine)
        self._announce()
        if self.map_run:
            self.map_run.child_ended(self)
        elif self.is_express:
            self.engine.changed.notify_all()
        if self.arn in self.engine.watchers:
            self.engine.job_ended(self.arn)

    def _announce(self) -> None:
        if not self.is_express:
            self.engine.world.announce(self)

    def description(self) -> dict[str, Any]:
        """As DescribeExecution gives it, with None for what it leaves out."""
        reason = self.why_not_redrivable()
        redrivable = "REDRIVABLE_BY_MAP_RUN" if self.map_run else "REDRIVABLE"
        failure = self.failure if self.status != "TIMED_OUT" else None
        return {
            "executionArn": self.arn,
            "stateMachineArn": self.machine_arn,
            "name": self.name,
            "status": self.status,
            "startDate": round(self.started, 3),
            "stopDate": self.stopped and round(self.stopped, 3),
            "input": self.input_text,
            "inputDetails": {"included": True},
            "output": self.output_text,
            "outputDetails": self.output_text and {"included": True},
            "error": failure and failure.error,
            "cause": failure and failure.cause,
            "stateMachineVersionArn": self.version_arn,
            "stateMachineAliasArn": self.alias_arn,
            "redriveCount": self.redrive_count,
            "redriveDate": self.redriven and round(self.redriven, 3),
            "redriveStatus": "NOT_REDRIVABLE" if reason else redrivable,
            "redriveStatusReason": reason,
        } | ({"mapRunArn": self.map_run.arn} if self.map_run else {})
