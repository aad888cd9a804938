"""Takes a cursor from state to state. Each type of state has one function, here or in a table."""

import math
import random
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from sfnlab.asl.language.failures import Failure, Fatal, Runtime
from sfnlab.asl.language.model import (
    Catcher,
    Choice,
    Fail,
    Map,
    Parallel,
    Pass,
    Retrier,
    Succeed,
    Task,
    Wait,
)
from sfnlab.engine import branches, tasks
from sfnlab.engine.scheduler import give_way
from sfnlab.engine.visit import Cursor, Outcome, Visit

type Work = Callable[[Visit, Any], Awaitable[Any]]


async def run(cursor: Cursor) -> None:
    """Begins with the state that the cursor is in, if a redrive finds it in one."""
    states, check = cursor.scope.states, cursor.execution.check_transition
    while cursor.at is not None:
        check()
        state = states[cursor.at]
        if cursor.visit is None or type(state) is Fail:
            cursor.visit = Visit(cursor, state)
        visit = cursor.visit
        try:
            if instant := INSTANT.get(type(state)):
                visit.leave(instant(visit, state))
            else:
                visit.leave(await (wait(visit, state) if type(state) is Wait else _persist(visit)))
        except Failure as failure:
            visit.explain(failure)
            raise
        if cursor.at is not None:
            await give_way()


def _pass(visit: Visit, state: Pass) -> Outcome:
    if state.result:
        visit.result = result = state.result(None, visit)
    else:
        result = visit.take_arguments(visit.take_input())
    return visit.outcome(state.exit, result)


def _succeed(visit: Visit, state: Succeed) -> Outcome:
    return visit.outcome(state.exit, visit.take_input())


def _fail(visit: Visit, state: Fail) -> Outcome:
    data = visit.take_input()
    raise Failure(
        state.error and state.error(data, visit), state.cause and state.cause(data, visit)
    )


def _choice(visit: Visit, state: Choice) -> Outcome:
    if (data := visit.take_input()) is None and not state.is_jsonata:
        raise Runtime("Unable to apply Path transformation to null or empty input.")
    for holds, exit in state.rules:
        if holds(data, visit):
            return visit.outcome(exit, data)
    if state.exit.next is None:
        raise Runtime(
            "Failed to transition out of the state. The state does not point to a next state."
        )
    return visit.outcome(state.exit, data)


async def wait(visit: Visit, state: Wait) -> Outcome:
    data = visit.take_input()
    if state.seconds:
        await visit.execution.scheduler.sleep_until(visit.entered + state.seconds(data, visit))
    elif state.until:
        await visit.execution.scheduler.sleep_until(state.until(data, visit))
    return visit.outcome(state.exit, data)


async def _persist(visit: Visit) -> Outcome:
    """A Task, a Parallel or a Map, with its retriers and catchers."""
    state, cursor = visit.state, visit.cursor
    work, retries = WORK[type(state)], [0] * len(state.retriers)
    while True:
        visit.retry_count = sum(retries)
        try:
            outcome = visit.outcome(state.exit, await work(visit, state), Failure)
        except Fatal:
            raise
        except Failure as error:
            visit.explain(failure := error)
        else:
            if type(state) is not Task:
                cursor.note(f"{state.kind}StateSucceeded")
            return outcome
        index = first_for(failure, state.retriers)
        if index is None or retries[index] >= state.retriers[index].most:
            break
        visit.inner = None
        seconds = delay(state.retriers[index], retries[index])
        retries[index] += 1
        await visit.execution.scheduler.sleep_until(visit.now + seconds)
        await give_way()
        visit.execution.check_transition()
    if type(state) is not Task:
        cursor.record(f"{state.kind}StateFailed")
    if (index := first_for(failure, state.catchers)) is None:
        raise failure
    return visit.outcome(state.catchers[index].exit, failure.output)


def first_for(failure: Failure, handlers: Sequence[Retrier | Catcher]) -> int | None:
    return next((n for n, each in enumerate(handlers) if failure.is_among(each.errors)), None)


def delay(retrier: Retrier, earlier_retries: int) -> int:
    """AWS waits whole seconds."""
    try:
        seconds = min(retrier.interval * float(retrier.backoff) ** earlier_retries, retrier.longest)
    except OverflowError:
        seconds = retrier.longest if retrier.interval else 0
    return random.randint(0, math.floor(seconds)) if retrier.has_jitter else math.floor(seconds)


INSTANT: dict[type, Callable[[Visit, Any], Outcome]] = {
    Pass: _pass,
    Succeed: _succeed,
    Fail: _fail,
    Choice: _choice,
}
WORK: dict[type, Work] = {Task: tasks.attempt, Parallel: branches.parallel, Map: branches.map_}
