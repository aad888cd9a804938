"""Entry queue -> one execution for each request."""

import os

from .. import aws, entry, exact_json
from ..model import Json, execution_name
from .common import each_message, parse_request, statuses


def handler(event: Json, context: object) -> Json:
    return each_message(event, lambda record: start(parse_request(record["body"])))


def start(request: Json) -> None:
    entry.check_vendors(request, aws.vendors())
    # A copy that comes while the status is Queued is safe too: Step Functions ignores a repeated
    # start of a running execution. It raises if the name is taken by any other.
    if statuses().claim(request):
        aws.client("stepfunctions").start_execution(
            stateMachineArn=os.environ["STATE_MACHINE"],
            name=execution_name(request["requestId"], request["attempt"]),
            input=exact_json.dumps(request),
        )
