"""A Map Run: one child execution for each item or batch."""

import collections
import uuid
from typing import Any

from sfnlab.asl.language.failures import Failure, Fatal, NotSupported
from sfnlab.asl.language.json_text import MAX_PAYLOAD_BYTES, dumps, loads, size
from sfnlab.asl.language.model import ItemBatcher, Map
from sfnlab.engine.distributed.reader import read_items
from sfnlab.engine.distributed.writer import Writer
from sfnlab.engine.execution import Execution
from sfnlab.engine.items import EXCEEDED, Item, Tolerance, items_in, selected
from sfnlab.engine.scheduler import give_way, park
from sfnlab.engine.visit import Visit, over_the_limit

MOST_AT_ONCE = 10_000
MOST_REDRIVES = 1000
STARTS_IN_A_TURN = 100
COUNTED = {
    "PENDING": "pending",
    "RUNNING": "running",
    "SUCCEEDED": "succeeded",
    "FAILED": "failed",
    "TIMED_OUT": "timedOut",
    "ABORTED": "aborted",
    "PENDING_REDRIVE": "pendingRedrive",
}

type Input = tuple[Any, str, int]
"""A child's input, its JSON, and the number of items in it."""


async def run_distributed(visit: Visit, state: Map, concurrency: int) -> Any:
    run: MapRun | None = visit.inner
    if visit.error in ("States.DataLimitExceeded", "States.Runtime"):
        run = None
    cursor, data, reader = visit.cursor, visit.effective, state.reader
    items = [] if reader else items_in(state.items(data, visit))
    if not run:
        cursor.record("MapStateStarted", {"length": len(items)})
    tolerance, writer = Tolerance.of(visit, state), Writer(visit, state)
    source = reader and (reader.arguments(data, visit), reader.most and reader.most(data, visit))
    if run:
        run.redrive()
        cursor.record("MapRunRedriven", {"mapRunArn": run.arn, "redriveCount": run.redrive_count})
    else:
        run = visit.inner = MapRun(visit.execution, state, concurrency, tolerance)
        cursor.record("MapRunStarted", {"mapRunArn": run.arn})
    try:
        if not any(child.status != "PENDING" for child in run.children):
            if reader and source:
                items = await read_items(visit.execution, reader, *source)
            run.plan(_inputs(visit, state, items))
        is_tolerated = await run.run_children()
        visit.result_text = await writer.write(run)
        if not is_tolerated:
            raise Failure(*EXCEEDED)
        run.status = "SUCCEEDED"
    except Failure as failure:
        run.status = "FAILED"
        visit.explain(failure)
        cursor.record("MapRunFailed", failure.details)
        raise
    finally:
        run.end()
    cursor.record("MapRunSucceeded")
    visit.result = loads(visit.result_text)
    return visit.result


def _inputs(visit: Visit, state: Map, items: list[Item]) -> list[Input]:
    inputs = selected(visit, state, items)
    if state.batcher:
        children = batches(visit, state.batcher, inputs)
    else:
        children = [(value, text, 1) for value, text in inputs]
    if any(size(text) > MAX_PAYLOAD_BYTES for _, text, _ in children):
        raise over_the_limit(state.name)
    return children


def batches(visit: Visit, batcher: ItemBatcher, inputs: list[tuple[Any, str]]) -> list[Input]:
    data = visit.effective
    most_items = batcher.most_items(data, visit) if batcher.most_items else len(inputs)
    most_bytes = batcher.most_bytes(data, visit) if batcher.most_bytes else MAX_PAYLOAD_BYTES
    shared = {"BatchInput": batcher.batch_input(data, visit)} if batcher.batch_input else {}
    room, used = most_bytes - size(dumps(shared | {"Items": []})) + 1, 0
    groups: list[list[Any]] = []
    for value, text in inputs:
        if (needed := size(text) + 1) > room:
            cause = f"An item of {needed - 1} bytes does not fit in a batch of {most_bytes} bytes."
            raise Failure("States.DataLimitExceeded", cause)
        if not groups or len(groups[-1]) == most_items or used + needed > room:
            groups.append([])
            used = 0
        groups[-1].append(value)
        used += needed
    return [(batch := shared | {"Items": group}, dumps(batch), len(group)) for group in groups]


class MapRun:
    def __init__(
        self, parent: Execution, state: Map, concurrency: int, tolerance: Tolerance
    ) -> None:
        self.parent, self.state = parent, state
        self.concurrency, self.tolerance = concurrency, tolerance
        self.label = state.label or str(uuid.uuid5(uuid.NAMESPACE_OID, state.name))
        self.id = str(uuid.uuid4())
        self.arn = parent.machine.arn_of("mapRun", f"/{self.label}:{self.id}")
        self.status, self.started = "RUNNING", parent.scheduler.now()
        self.stopped: float | None = None
        self.redrive_count = 0
        self.redriven: float | None = None
        self.children: list[Execution] = []
        self.has_results = False
        self._running: set[Execution] = set()
        self._failed_items = 0
        self._unsupported: Failure | None = None
        self.fiber = parent.scheduler.current
        parent.engine.map_runs[self.arn] = self

    def plan(self, inputs: list[Input]) -> None:
        parent, is_express = self.parent, self.state.child_type == "EXPRESS"
        self._require("states:StartExecution", parent.machine.arn)
        prefix = parent.machine.arn_of("express" if is_express else "execution", f"/{self.label}")
        self.children = []
        for value, text, count in inputs:
            arn = f"{prefix}:{uuid.uuid4()}" + (f":{uuid.uuid4()}" if is_express else "")
            given, scope = (value, text), self.state.processor
            child = Execution(parent.engine, parent.machine, parent.revision, arn, given, scope)
            child.map_run, child.item_count = self, count
            self.children.append(child)

    def redrive(self) -> None:
        if self.redrive_count == MOST_REDRIVES:
            raise Fatal("States.Runtime", f"A Map Run can be redriven {MOST_REDRIVES} times.")
        again = [x for x in self.children if x.stopped and not x.why_not_redrivable()]
        if again and self.state.child_type == "STANDARD":
            self._require("states:RedriveExecution", again[0].arn)
        for child in again:
            child.status = "PENDING_REDRIVE"
        self.redrive_count += 1
        self.status, self.stopped, self.redriven = "RUNNING", None, self.parent.scheduler.now()
        self.fiber, self.has_results = self.parent.scheduler.current, False

    async def run_children(self) -> bool:
        """Says whether the failures stayed within the tolerance."""
        waiting = collections.deque(x for x in self.children if x.status.startswith("PENDING"))
        total = sum(child.item_count for child in self.children)
        self._failed_items = sum(map(_failed_items, self.children))
        self._unsupported = None
        while not self.tolerance.is_exceeded(self._failed_items, total):
            if self._unsupported:
                raise self._unsupported
            if not (waiting or self._running):
                return True
            room = min(self.concurrency or MOST_AT_ONCE, MOST_AT_ONCE) - len(self._running)
            for _ in range(starts := min(room, len(waiting), STARTS_IN_A_TURN)):
                self._running.add(child := waiting.popleft())
                child.start() if child.status == "PENDING" else child.redrive()
            await (give_way() if starts > 0 else park())
        if self._unsupported:
            raise self._unsupported
        self._abort_children()
        return False

    def child_ended(self, child: Execution) -> None:
        self._running.remove(child)
        self._failed_items += _failed_items(child)
        if isinstance(child.failure, NotSupported):
            self._unsupported = child.failure
        self.fiber.wake()

    def end(self) -> None:
        self._abort_children()
        self.status = "ABORTED" if self.status == "RUNNING" else self.status
        self.stopped = self.parent.scheduler.now()

    def counts(self, of_items: bool) -> dict[str, int]:
        counts = dict.fromkeys([*COUNTED.values(), "failuresNotRedrivable", "total"], 0)
        for child in self.children:
            weight = child.item_count if of_items else 1
            counts[COUNTED[child.status]] += weight
            counts["total"] += weight
            if child.failure and child.why_not_redrivable():
                counts["failuresNotRedrivable"] += weight
        written = counts["total"] - counts["pending"] if self.has_results else 0
        return counts | {"resultsWritten": written}

    def _abort_children(self) -> None:
        for child in list(self._running):
            child.stop(Failure(None))

    def _require(self, action: str, resource: str) -> None:
        role = self.parent.revision.settings["roleArn"]
        if reason := self.parent.engine.world.denial(role, action, resource):
            cause = (
                f"{role} is not authorized to perform: {action} on resource: {resource} {reason}"
            )
            raise Fatal("States.Runtime", f"Error contacting AWS Service. | {cause}")


def _failed_items(child: Execution) -> int:
    return child.item_count if child.status in ("FAILED", "TIMED_OUT") else 0
