"""What the handlers share: the wiring, SQS batches and HTTP answers."""

import json
import os
from collections.abc import Callable
from functools import cache

from .. import aws, entry, log
from ..callbacks import Callbacks
from ..disputes import Disputes
from ..endings import Endings
from ..letters import Letters
from ..model import Json, Party, Step
from ..reviewer import Reviewer
from ..statuses import StatusTable
from ..vendors import VendorApi, VendorUnavailable
from ..waits import WaitTable
from ..workflow import Workflow


def vendor(vendor_id: str) -> VendorApi:
    """If your vendors' APIs differ, choose each one's class here."""
    if vendor_id not in aws.vendors():
        raise VendorUnavailable(f"The vendors secret has no {vendor_id!r}")
    return VendorApi(vendor_id, aws.vendors()[vendor_id])


def party_of(step: Step) -> Party:
    return Reviewer() if step.name == "approval" else vendor(step.vendor_id)


@cache
def statuses() -> StatusTable:
    return StatusTable(aws.dynamodb().Table(os.environ["STATUS_TABLE"]))


@cache
def waits() -> WaitTable:
    return WaitTable(aws.dynamodb().Table(os.environ["WAITS_TABLE"]))


def letters() -> Letters:
    return Letters(aws.client("sqs"), os.environ["ENTRY_DEAD_LETTERS"], os.environ["LOOSE_ENDS"])


def workflow() -> Workflow:
    return Workflow(aws.client("stepfunctions"))


def callbacks() -> Callbacks:
    return Callbacks(waits(), statuses(), letters(), workflow(), party_of)


def endings() -> Endings:
    return Endings(waits(), statuses(), letters(), party_of)


def disputes() -> Disputes:
    return Disputes(waits(), statuses(), workflow(), endings())


def parse_request(body: str) -> Json:
    return entry.parse(body, json.loads(os.environ["TIMEOUTS"]))


def each_message(event: Json, process: Callable[[Json], None]) -> Json:
    """Reports the messages that failed, so that SQS delivers only those again."""
    failures = []
    for record in event["Records"]:
        try:
            process(record)
        except Exception as error:  # The body may hold a token, so it is not logged.
            failure = f"{type(error).__name__}: {error} (message {record['messageId']})"
            log.warn(entry.id_in(record["body"]), failure)
            failures.append({"itemIdentifier": record["messageId"]})
    return {"batchItemFailures": failures}


def respond(status: int, body: Json) -> Json:
    headers = {"Content-Type": "application/json", "Cache-Control": "no-store"}
    return {"statusCode": status, "headers": headers, "body": json.dumps(body)}
