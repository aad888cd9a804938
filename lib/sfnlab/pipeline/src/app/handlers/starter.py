"""Entry queue -> one execution for each request."""

import contextlib
import os

from .. import aws, entry, exact_json
from ..model import Json, execution_name
from .common import each_message, parse_request, statuses


def handler(event: Json, context: object) -> Json:
    return each_message(event, lambda record: start(parse_request(record["body"])))


def start(request: Json) -> None:
    entry.check_vendors(request, aws.vendors())
    if not statuses().claim(request):  # After 90 days, its execution's name would not stop it.
        return
    client = aws.client("stepfunctions")
    with contextlib.suppress(client.exceptions.ExecutionAlreadyExists):
        client.start_execution(
            stateMachineArn=os.environ["STATE_MACHINE"],
            name=execution_name(request["requestId"], request["attempt"]),
            input=exact_json.dumps(request),
        )
