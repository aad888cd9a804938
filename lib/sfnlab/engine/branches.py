"""Parallel and Map states, whose branches and iterations take turns, a state at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from sfnlab.asl.language.failures import Failure, Fatal, NotSupported
from sfnlab.asl.language.json_text import MAX_PAYLOAD_BYTES, size
from sfnlab.asl.language.model import Map, Parallel, Scope
from sfnlab.engine.items import Tolerance, items_in, selected
from sfnlab.engine.scheduler import give_way
from sfnlab.engine.visit import Cursor, Visit, over_the_limit
lazy from sfnlab.engine import interpreter  # It imports this module.
lazy from sfnlab.engine.distributed.run import run_distributed

MOST_AT_ONCE = 40


@dataclass
class Branches:
    cursors: list[Cursor]
    open: dict[int, Cursor] = field(default_factory=dict)
    failed: int | None = None


async def parallel(visit: Visit, state: Parallel) -> Any:
    if not _goes_on(visit):
        arguments = visit.take_arguments(visit.take_input())
        text = visit.text_of(arguments)
        visit.inner = Branches([_cursor(visit, each, arguments, text) for each in state.branches])
        visit.cursor.record("ParallelStateStarted")
    return await _run_all(visit, len(state.branches))


async def map_(visit: Visit, state: Map) -> Any:
    data = visit.take_input()
    concurrency = state.concurrency(data, visit) if state.concurrency else 0
    if state.child_type:
        return await run_distributed(visit, state, concurrency)
    if state.reader or state.batcher or state.writer:
        what = "An inline Map with an ItemReader, an ItemBatcher or a ResultWriter"
        raise NotSupported(what, "Set its ProcessorConfig's Mode to DISTRIBUTED.")
    if not _goes_on(visit):
        items = items_in(state.items(data, visit))
        visit.cursor.record("MapStateStarted", {"length": len(items)})
        inputs = selected(visit, state, items)
        visit.inner = Branches([_cursor(visit, state.processor, *each) for each in inputs])
    tolerance = Tolerance.of(visit, state)
    try:
        return await _run_all(visit, min(concurrency or MOST_AT_ONCE, MOST_AT_ONCE))
    except Failure as failure:
        if isinstance(failure, Fatal) or not (tolerance.count or tolerance.percentage):
            raise
        raise NotSupported("Tolerating a failure in an inline Map") from None


def _goes_on(visit: Visit) -> bool:
    """Whether this is a redrive that keeps the branches which had succeeded."""
    return visit.inner is not None and visit.error != "States.DataLimitExceeded"


def _cursor(visit: Visit, scope: Scope, value: Any, text: str) -> Cursor:
    if size(text) > MAX_PAYLOAD_BYTES:
        raise over_the_limit(visit.state.name, Fatal)
    return Cursor(visit.execution, scope, value, text, visit.variables)


async def _run_all(visit: Visit, width: int) -> Any:
    branches: Branches = visit.inner
    branches.open, branches.failed = {}, None
    unfinished = [pair for pair in enumerate(branches.cursors) if pair[1].at is not None]
    waiting, start = iter(unfinished), visit.cursor.last
    lanes = (_lane(visit, waiting, start) for _ in unfinished[:width])
    try:
        await visit.execution.scheduler.together(lanes)
    except Failure as failure:
        if not isinstance(failure, Fatal):
            _record_aborts(visit, visit.cursor)
        raise
    visit.result = [cursor.value for cursor in branches.cursors]
    visit.result_text = f"[{','.join([cursor.text for cursor in branches.cursors])}]"
    return visit.result


async def _lane(visit: Visit, waiting: Iterator[tuple[int, Cursor]], previous: int) -> None:
    branches, outer, is_map = visit.inner, visit.cursor, type(visit.state) is Map
    for index, cursor in waiting:
        branches.open[index] = cursor
        details = {"name": visit.state.name, "index": index}
        try:
            if is_map:
                previous = visit.execution.history.add("MapIterationStarted", previous, details)
            # A redriven branch goes on from its own last event, which says whose events follow.
            cursor.last = cursor.last or previous
            if is_map:
                await give_way()
            await interpreter.run(cursor)
        except Exception:
            branches.failed, outer.last = index, cursor.last
            raise
        del branches.open[index]
        previous = cursor.last
        outer.last = cursor.note("MapIterationSucceeded", details) if is_map else previous


def _record_aborts(visit: Visit, at_failure: Cursor) -> None:
    """Says what a failure cut short. A branch that was between two states gets no event."""
    branches: Branches = visit.inner
    for index, cursor in sorted(branches.open.items()):
        has_failed, inside = index == branches.failed, cursor.visit
        if type(visit.state) is Map and (has_failed or inside):
            ending = "Failed" if has_failed else "Aborted"
            at_failure.note(f"MapIteration{ending}", {"name": visit.state.name, "index": index})
        if inside and (not has_failed or inside.state.kind == "Task"):
            if isinstance(inside.inner, Branches):
                _record_aborts(inside, at_failure)
            elif inside.inner:
                at_failure.note("MapRunAborted")
            if inside.state.kind in ("Task", "Wait", "Parallel", "Map"):
                at_failure.note(f"{inside.state.kind}StateAborted")
    branches.open = {}
