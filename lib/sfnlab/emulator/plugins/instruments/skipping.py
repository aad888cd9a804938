"""The requests that move the clock. A skip comes as many short ones, so it can be interrupted."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from localstack.services.edge import ROUTER

from sfnlab.emulator.plugins import clock
from sfnlab.emulator.plugins.children import CHILDREN, Child
from sfnlab.emulator.plugins.gateway.guard import TOKEN_HEADER
from sfnlab.emulator.plugins.gateway.identity import Caller
from sfnlab.emulator.plugins.instruments.client_actions import ClientAction
from sfnlab.emulator.plugins.sandbox import activity
from sfnlab.emulator.plugins.stepfunctions.provider import ENGINE

SLICE_SECONDS = 0.5
# A process that has worked for this long without a rest is taking real time, so the clock runs.
LONG_WORK_SECONDS = 5
ROUNDING_SECONDS = 0.001
_one_at_a_time = threading.Lock()


def _skip(request: Any) -> dict[str, Any]:
    """Counts only the jumps against `seconds`, so an hour's skip ends sixty waits of a minute."""
    seconds, ends = request.json["seconds"], time.monotonic() + SLICE_SECONDS
    has_ended = _has_ended(request.json.get("execution"))
    most, fired, is_done = request.json["most"], 0, False
    with activity.resting(), _one_at_a_time:
        while (is_quiet := _settle(ends)) and not has_ended():
            if fired == most or (fired and time.monotonic() > ends):
                break
            due = activity.timers.next_due()
            gap = max(0, due - time.time())
            if is_done := gap > seconds + ROUNDING_SECONDS:
                clock.move_to(time.time() + seconds)
                break
            clock.move_to(due)
            seconds -= gap
            fired += activity.timers.fire_one(time.time())
        busy = [] if is_quiet else sorted(set(_busy())) or ["LocalStack"]
    return {"done": is_done, "ended": is_quiet and has_ended(), "seconds": seconds, "busy": busy}


def _settle(ends: float) -> bool:
    began = [since for worker, since in activity.working.copy().items() if type(worker) is Child]
    if time.monotonic() - min(began, default=time.monotonic()) > LONG_WORK_SECONDS:
        clock.release()
    else:
        clock.hold()
    while not activity.wait_until_quiet(ends - time.monotonic()):
        if time.monotonic() > ends:
            return False
    clock.hold()
    return True


def _has_ended(arn: str | None) -> Callable[[], bool]:
    if arn is None:
        return lambda: False
    execution = ENGINE.executions.get(arn)
    return lambda: execution is None or execution.status != "RUNNING"


def _busy() -> Iterator[str]:
    for attempt in ENGINE.calling.copy():
        yield f"the state {attempt.state.name} of {attempt.execution.machine.name}"
    for worker in activity.working.copy():
        if isinstance(worker, Child):
            yield f"the {worker.kind} {worker.caller.name}"
        elif isinstance(worker, ClientAction):
            yield "the vendor, or another action given to call_later"


def _release(_request: Any) -> dict[str, Any]:
    clock.release()
    return {}


def _reset(_request: Any) -> dict[str, Any]:
    """For the next lesson or test that takes this LocalStack."""
    clock.back_to_real_time()
    if ses := sys.modules.get("localstack.services.ses.provider"):
        ses.EMAILS.clear()
    return {}


def _dial(_request: Any) -> dict[str, Any]:
    return {"file": str(clock.DIAL_FILE)}


def _sleep(request: Any) -> dict[str, Any]:
    caller = Caller.from_token(request.headers[TOKEN_HEADER])
    if child := caller and CHILDREN.get(caller.process):
        child.sleep_until(request.json["until"])
    return {}


def _call_later(request: Any) -> dict[str, Any]:
    seconds, port, key = (request.json[field] for field in ("seconds", "port", "key"))
    clock.call_at(time.time() + seconds, lambda: ClientAction(int(port), key).begin())
    return {}


for _route in _skip, _release, _reset, _dial, _sleep, _call_later:
    ROUTER.add(f"/_sfnlab/clock/{_route.__name__[1:]}", _route)
