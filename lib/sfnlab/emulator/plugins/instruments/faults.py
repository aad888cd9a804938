"""Makes a chosen AWS call of a function or a state machine go wrong, for the drills."""

import contextlib
import contextvars
import threading
import time
from dataclasses import dataclass
from typing import Any

from botocore import xform_name
from botocore.exceptions import ClientError
from localstack.aws import handlers
from localstack.aws.api import CommonServiceException
from localstack.aws.connect import connect_to
from localstack.services.edge import ROUTER

from sfnlab.emulator.plugins.children import CHILDREN
from sfnlab.emulator.plugins.clock import call_at
from sfnlab.emulator.plugins.gateway.callers import caller_of
from sfnlab.emulator.plugins.gateway.identity import Caller
from sfnlab.emulator.plugins.instruments.subjects import Subject, parameters_of, subject_of
from sfnlab.emulator.plugins.sandbox import activity

# A trigger reads and deletes messages under its function's name, but is not part of the function.
TRIGGERS_CALLS = ("ReceiveMessage", "DeleteMessageBatch", "GetQueueAttributes")


@dataclass
class Cue:
    kind: str
    """One of "error", "lost response", "late commit", "outage", "crash before", "crash after"."""
    caller: str
    call: str
    """Such as "dynamodb:PutItem"."""
    about: str = ""
    topics: str | None = None
    topic: str | None = None
    nth: int = 1
    times: int = 1
    seconds: float = 600
    """Until a late commit, or until the end of an outage."""
    down_until: float = 0

    def fires(self, caller: Caller, call: str, subject: Subject) -> bool:
        """Counts the call, if it is of the kind that this cue waits for."""
        if time.time() < self.down_until:
            is_same_service = call.partition(":")[0] == self.call.partition(":")[0]
            return is_same_service and subject.is_about(self.about)
        if (caller.name, call) != (self.caller, self.call) or not subject.is_about(self.about):
            return False
        if subject.topic(self.topics) != self.topic:
            return False
        self.nth -= 1
        if not -self.times < self.nth <= 0:
            return False
        if self.kind == "outage":
            self.down_until = time.time() + self.seconds
        return True


CUES: list[Cue] = []
_lock = threading.Lock()
_is_late = contextvars.ContextVar("is_late", default=False)


def fault_in(context: Any) -> str | None:
    return getattr(context, "sfnlab_fault", None)


def before_call(chain: Any, context: Any, _: Any) -> None:
    if _is_late.get():
        _is_late.set(False)
        context.sfnlab_fault = "committed late"
    elif CUES and (caller := caller_of(context)) and (cue := _cue_for(context, caller)):
        context.sfnlab_fault = cue.kind
        if cue.kind == "crash before":
            _kill(caller)
        if cue.kind == "late commit":
            _call_again(context, caller, cue.seconds)
        if cue.kind not in ("crash after", "lost response"):
            raise _error()


def after_call(_chain: Any, context: Any, response: Any) -> None:
    if fault_in(context) == "crash after" and (caller := caller_of(context)):
        _kill(caller)
    elif fault_in(context) == "lost response":
        failure = handlers.handle_service_exception.create_exception_response(_error(), context)
        context.service_response = None
        response.headers.clear()
        response.update_from(failure)


def _cue_for(context: Any, caller: Caller) -> Cue | None:
    if not caller.process and context.operation.name in TRIGGERS_CALLS:
        return None
    call = f"{context.service.service_name}:{context.operation.name}"
    subject = subject_of(context, caller)
    with _lock:
        fired = [cue for cue in CUES if cue.fires(caller, call, subject)]
    return fired[0] if fired else None


def _error() -> Exception:
    """No SDK retries this code, so it stands for an error that has outlasted the SDK's retries."""
    return CommonServiceException("InjectedFault", "A drill made this call fail.", 400)  # type: ignore[no-any-return]


def _kill(caller: Caller) -> None:
    if child := CHILDREN.get(caller.process):
        child.kill()


def _call_again(context: Any, caller: Caller, seconds: float) -> None:
    parameters = parameters_of(context)
    clients = connect_to(**caller.credentials(), region_name=context.region)
    client = clients.get_client(context.service.service_name)

    def call() -> None:
        _is_late.set(True)  # LocalStack serves a call to itself on the caller's thread
        with contextlib.suppress(ClientError):
            getattr(client, xform_name(context.operation.name))(**parameters)

    call_at(time.time() + seconds, threading.Thread(target=call, daemon=True).start)


def _add(request: Any) -> dict[str, Any]:
    CUES.append(Cue(**request.json))
    return {}


def _crash(request: Any) -> dict[str, Any]:
    """At a call, or else at once. With no function named, it is whichever has the request."""
    asked = request.json
    function, about = asked["function"], asked["containing"]
    for moment in ("before", "after"):
        if call := asked.get(moment):
            CUES.append(Cue(f"crash {moment}", function, call, about, times=asked["times"]))
            return {}
    for reference in CHILDREN.valuerefs():
        child = reference()
        is_meant = child and (
            child.caller.name == function if function else child in activity.working
        )
        if child and is_meant and about in child.event:
            child.kill()
    return {}


ROUTER.add("/_sfnlab/fault", _add)
ROUTER.add("/_sfnlab/crash", _crash)
