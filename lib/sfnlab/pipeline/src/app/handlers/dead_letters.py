"""Loose ends -> an ending. They are dead letters, disputes, and executions that broke off."""

import json
import os
import time

from .. import aws, entry, log
from ..model import Json, Task, request_in
from .common import callbacks, disputes, each_message, endings, letters, parse_request, statuses

# How long a vendor has to settle a dispute: about as long as the workflow keeps compensating.
PATIENCE_SECONDS = 20 * 60


def handler(event: Json, context: object) -> Json:
    return each_message(event, tie_up)


def tie_up(record: Json) -> None:
    body, attributes = record["body"], record["attributes"]
    # A client can write anything in a body, so only SQS may say that a message is a client's.
    source = attributes.get("DeadLetterQueueSourceArn")
    match None if source == os.environ["ENTRY_QUEUE_ARN"] else json.loads(body):
        case {"taskToken": _}:
            callbacks().dead_letter(Task.parse(body))
        case {"disputed": reference, **rest}:
            age = time.time() - int(attributes["SentTimestamp"]) / 1000
            disputes().settle(reference, age > PATIENCE_SECONDS, "secondLook" in rest)
        case {"detail": {"executionArn": arn}}:
            _broke_off(arn)
        case _:
            _never_started(body)


def _never_started(body: str) -> None:
    """Hands the message to a person unchanged, unless it is a copy of one that did start."""
    try:
        request = parse_request(body)
    except entry.BadRequest as refusal:
        fingerprint, reason = "", str(refusal)
    else:
        if statuses().has_started(request):
            return
        fingerprint, reason = request["fingerprint"], _why_not_started(request)
    if request_id := entry.id_in(body):
        statuses().set_aside(request_id, fingerprint)
    letters().send(body, f"{reason}. Nothing was ordered for this message.")


def _why_not_started(request: Json) -> str:
    try:
        entry.check_vendors(request, aws.vendors())
    except entry.BadRequest as refusal:
        return str(refusal)
    except Exception as failure:  # What stopped the request must not stop its dead letter too.
        return f"The vendors secret cannot be read: {type(failure).__name__}"
    return "It did not start, and the starter's log says why"


def _broke_off(arn: str) -> None:
    execution = aws.client("stepfunctions").describe_execution(executionArn=arn)
    match given := json.loads(execution["input"]):
        case {"requestId": str(request_id), "attempt": int(), "fingerprint": _}:
            request = request_in({"request": given, "execution": execution["name"]})
            with log.failures_of(request_id):
                error = execution.get("error") or "no error"
                endings().tidy_up(request, f"The execution ended {execution['status']}: {error}")
