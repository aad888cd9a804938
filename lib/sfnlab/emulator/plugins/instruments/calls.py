"""Records the AWS calls of functions, jobs, triggers and state machines.

The record feeds the metered benchmark, the explorer and a request's journey.
"""

import collections
import time
from typing import Any, NamedTuple

from localstack.services.edge import ROUTER

from sfnlab.emulator.plugins.gateway.callers import caller_of, resources_of
from sfnlab.emulator.plugins.gateway.identity import Caller
from sfnlab.emulator.plugins.instruments import faults, memory
from sfnlab.emulator.plugins.instruments.subjects import KEPT_CHARACTERS, Subject, subject_of
from sfnlab.engine.tokens import TOKEN_START

# A notebook, API Gateway or EventBridge has no role. Its calls are kept if they move a request on.
MOVES = ("SendMessage", "SendMessageBatch", "StartExecution", "StopExecution", "Invoke", "SendTask")
RULES = "EventBridge"


class Call(NamedTuple):
    time: float
    began: float
    caller: str
    role: str
    service: str
    operation: str
    resources: tuple[str, ...]
    error: str | None
    by_code: bool
    sent_token: bool
    got_token: bool
    fault: str | None


RECORD: collections.deque[tuple[Call, Subject]] = collections.deque(maxlen=100_000)


def forget() -> None:
    RECORD.clear()
    faults.CUES.clear()


def _recorded_caller(context: Any) -> Caller | None:
    if context.service_request is None:
        return None
    if not (caller := caller_of(context)) and context.operation.name.startswith(MOVES):
        if not context.is_internal_call:
            return Caller(role="", name="client")
        is_event = '"detail-type"' in context.service_request.get("MessageBody", "")
        return Caller(role="", name=RULES if is_event else "aws")
    return caller


def note_arrival(_chain: Any, context: Any, _: Any) -> None:
    if caller := _recorded_caller(context):
        context.sfnlab_began = time.time()
        subject_of(context, caller)  # before the service uses up a stream


def record(_chain: Any, context: Any, _: Any) -> None:
    if not (caller := _recorded_caller(context)):
        return
    subject, answer = subject_of(context, caller), ""
    if context.operation.name in ("ReceiveMessage", "GetItem", "UpdateItem"):
        answer = str(context.service_response)
    if context.operation.name == "ReceiveMessage":
        messages = (context.service_response or {}).get("Messages") or []
        subject = Subject(" ".join(each["Body"][:KEPT_CHARACTERS] for each in messages), "")
    call = Call(
        time=(now := time.time()),
        began=getattr(context, "sfnlab_began", now),
        caller=caller.name,
        role=caller.role,
        service=context.service.service_name,
        operation=context.operation.name,
        resources=tuple(resources_of(context)),
        error=getattr(context.service_exception, "code", None),
        by_code=bool(caller.process),
        sent_token=subject.has_token,
        got_token=TOKEN_START in answer,
        fault=faults.fault_in(context),
    )
    RECORD.append((call, subject))


def _was_made_by(prefix: str, call: Call) -> bool:
    is_deployed = call.caller == RULES or (call.role and call.caller.startswith(prefix))
    return bool(is_deployed) and call.fault != "crash before"


def _list(request: Any) -> dict[str, Any]:
    """By the start of the caller's name, or by text, such as a request's id, that they are about.

    `topics` is a regular expression with one group, which gives each call's "topic".
    """
    prefix, about, topics = map(request.json.get, ("prefix", "about", "topics"))
    return {
        "calls": [
            call._asdict() | ({"topic": subject.topic(topics)} if topics else {})
            for call, subject in RECORD.copy()
            if (subject.is_about(about) if about else _was_made_by(prefix or "", call))
        ]
    }


memory.ON_FORGET.append(forget)
ROUTER.add("/_sfnlab/calls", _list)
