"""Answers a Task by calling its service, with the results and the error names that AWS gives."""

import contextlib
import re
from collections.abc import Callable
from http import HTTPStatus
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from botocore.exceptions import ClientError

from sfnlab.asl.integration import Integration
from sfnlab.asl.language import services
from sfnlab.asl.language.failures import Failure, NotSupported, Runtime
from sfnlab.asl.language.json_text import NotJson, dumps, loads
from sfnlab.engine.integrations import jobs
from sfnlab.engine.integrations.shapes import result_of, texts_in
from sfnlab.engine.tasks import Attempt
from sfnlab.engine.world import Caller, World


class Names(NamedTuple):
    """What version 1 of the Java SDK calls a service."""

    prefix: str
    client: str
    exception: str
    """For an error that the operation's model does not name."""


NAMES = {
    "batch": Names("Batch", "AWSBatch", "AWSBatchException"),
    "dynamodb": Names("DynamoDB", "AmazonDynamoDBv2", "AmazonDynamoDBException"),
    "ecs": Names("ECS", "AmazonECS", "AmazonECSException"),
    "events": Names("EventBridge", "AmazonEventBridge", "AmazonEventBridgeException"),
    "glue": Names("Glue", "AWSGlue", "AWSGlueException"),
    "lambda": Names("Lambda", "AWSLambda", "AWSLambdaException"),
    "sns": Names("SNS", "AmazonSNS", "AmazonSNSException"),
    "sqs": Names("SQS", "AmazonSQS", "AmazonSQSException"),
    "states": Names("StepFunctions", "AWSStepFunctions", "AWSStepFunctionsException"),
}
SEEN_WITH_A_COUNT = {"Lambda", "Sfn", "Sqs"}  # No recording of another service has it.
MAY_WAIT = {"Invoke", "ReceiveMessage", "GetActivityTask", "StartSyncExecution", "TestState"}
API_ID = re.compile(r"(\w+)\.execute-api\.|/(?:_aws/execute-api|restapis)/(\w+)")
UNKNOWN_HOST = re.compile(r"https?://(?![^/]*(?:amazonaws\.com|localhost|127\.0\.0\.1))([^/:]+)")


async def answer(attempt: Attempt) -> str:
    call = attempt.call
    if call.pattern == "activity":
        return await _activity(attempt)
    operation = services.operation_of(call)
    if not (operation or call.api in SPECIAL):
        raise _not_supported(attempt, attempt.state.resource)
    await attempt.start()
    may_wait = not operation or operation.name in MAY_WAIT
    work = SPECIAL.get(call.api, _call)
    text = await attempt.elsewhere(
        lambda: work(attempt),
        may_wait,
        if_unwanted=lambda text: (
            jobs.stop(attempt, loads(text)) if call.pattern == "sync" else None
        ),
    )
    if call.pattern == "request-response":
        return text
    if call.pattern != "sync":  # It may wait for a year, and the history has these as text.
        attempt.request = attempt.arguments = attempt.visit.arguments = None
    attempt.submitted(text)
    attempt.expect_heartbeat()
    return await (jobs.wait(attempt, loads(text)) if call.pattern == "sync" else attempt.callback())


async def _activity(attempt: Attempt) -> str:
    arn, engine = attempt.state.resource, attempt.engine
    if not (activity := engine.activities.get(arn)):
        raise Runtime(f"The activity {arn} does not exist.")
    attempt.schedule()
    activity.waiting[attempt] = None
    engine.changed.notify_all()
    try:
        return await attempt.callback()
    finally:
        activity.waiting.pop(attempt, None)


def _not_supported(attempt: Attempt, what: str) -> Failure:
    advice = f"Give the state a stand-in: lab.stand_in({attempt.state.name!r}, result)"
    return NotSupported(what, advice)


# The functions from here on block, and run on a worker.


def call_service(
    world: World, caller: Caller, call: Integration, operation: Any, request: dict[str, Any]
) -> dict[str, Any]:
    """As boto3 answers, or else a Failure."""
    try:
        return world.call(caller, operation, request)
    except ClientError as error:
        raise _failure(call, operation, error.response) from None


def _respond(attempt: Attempt, request: dict[str, Any]) -> dict[str, Any]:
    operation = services.operation_of(attempt.call) or services.operation("lambda", "Invoke")
    call, world = attempt.call, attempt.engine.world
    try:
        response = call_service(world, attempt.caller, call, operation, request)
    except NotSupported as refusal:
        what = str(refusal.cause).partition(" is not supported here")[0]
        raise _not_supported(attempt, what) from None
    result: dict[str, Any] = result_of(response, operation.output_shape, call.sdk)
    if call.sdk or call.service == "events":
        return result
    metadata = response["ResponseMetadata"]
    headers = {"x-amzn-RequestId": metadata.get("RequestId")}
    return result | {
        "SdkHttpMetadata": {
            "AllHttpHeaders": {name: [value] for name, value in headers.items()},
            "HttpHeaders": headers,
            "HttpStatusCode": result.get("StatusCode", 200),
        },
        "SdkResponseMetadata": {"RequestId": metadata.get("RequestId")},
    }


def _call(attempt: Attempt) -> str:
    return dumps(_respond(attempt, attempt.request))


def _function(attempt: Attempt) -> str:
    """A Task whose Resource is a function's ARN."""
    request = {"FunctionName": attempt.state.resource, "Payload": attempt.text.encode()}
    return _payload_of(_respond(attempt, request))


def _invoke(attempt: Attempt) -> str:
    result = _respond(attempt, {"Payload": b"{}"} | attempt.request)
    if result.get("FunctionError"):
        result["Payload"] = dumps(loads(result["Payload"]))
    return dumps(result | {"Payload": loads(_payload_of(result))})


def _payload_of(result: dict[str, Any]) -> str:
    text = result.get("Payload") or "null"
    try:
        payload = loads(text)
    except NotJson:
        return dumps(text)
    if result.get("FunctionError"):
        name = payload.get("errorType") if isinstance(payload, dict) else None
        raise Failure(name or "Lambda.Unknown", text)
    return text


def _send_message(attempt: Attempt) -> str:
    if host := UNKNOWN_HOST.match(attempt.request.get("QueueUrl", "")):
        cause = f"Unable to execute HTTP request: {host[1]}: Name or service not known"
        raise Failure("SQS.SdkClientException", cause)
    return _call(attempt)


def _put_events(attempt: Attempt) -> str:
    own = [attempt.execution.machine_arn, attempt.execution.arn]
    entries = [
        entry | {"Resources": [*entry.get("Resources", []), *own]}
        for entry in attempt.request.get("Entries", [])
    ]
    result = _respond(attempt, attempt.request | {"Entries": entries})
    if result.get("FailedEntryCount"):
        raise Failure("EventBridge.FailedEntry", dumps(result))
    return dumps(result)


def _start_job_run(attempt: Attempt) -> str:
    return dumps(_respond(attempt, attempt.request) | {"JobName": attempt.request["JobName"]})


def _call_api(attempt: Attempt) -> str:
    given = attempt.request
    if not (api := API_ID.search(given["ApiEndpoint"])):
        cause = f"The ApiEndpoint {given['ApiEndpoint']} is not an API's execute-api host."
        raise Failure("ApiGateway.InvalidParameterException", cause)
    parts = given.get("Stage", ""), given.get("Path", "").lstrip("/")
    path = quote("/".join(filter(None, parts)), safe="/%$")
    if query := urlencode(texts_in(given.get("QueryParameters", {})), doseq=True):
        path += f"?{query}"
    body = given.get("RequestBody")
    reply = attempt.engine.world.call_api(
        api[1] or api[2],
        given["Method"],
        path,
        {"Content-Type": ["application/json"]} | texts_in(given.get("Headers", {})),
        None if body is None else dumps(body),
    )
    if not 200 <= reply.status < 300:
        raise Failure(f"ApiGateway.{reply.status}", reply.body)
    answered: Any = reply.body
    with contextlib.suppress(NotJson):
        answered = loads(reply.body)
    status = {"StatusCode": reply.status, "StatusText": HTTPStatus(reply.status).phrase}
    return dumps({"Headers": reply.headers, "ResponseBody": answered} | status)


def client_error(operation: Any) -> str:
    return f"{services.class_name(operation.service_model.service_id)}.SdkClientException"


def _failure(call: Integration, operation: Any, response: Any) -> Failure:
    error, metadata = response["Error"], response["ResponseMetadata"]
    code, message = error.get("Code", ""), error.get("Message", "")
    if code == "NotSupported":
        return NotSupported(message.partition(" is not supported here")[0])
    status, request_id = metadata.get("HTTPStatusCode"), metadata.get("RequestId")
    service = services.class_name(operation.service_model.service_id)
    shapes = (operation.service_model if call.sdk else operation).error_shapes
    codes = {code, error.get("QueryErrorCode")}
    modelled = next((each.name for each in shapes if {each.name, each.error_code} & codes), "")
    exception = modelled and modelled.removesuffix("Exception").removesuffix("Fault") + "Exception"
    if call.sdk:
        name = f"{service}.{exception or f'{service}Exception'}"
    else:
        name = f"{NAMES[call.service].prefix}.{exception or NAMES[call.service].exception}"
    if call.sdk or not call.action:
        about = f"Service: {service}, Status Code: {status}, Request ID: {request_id}"
        about += f", Extended Request ID: {metadata.get('HostId')}" * (service == "S3")
        count = " (SDK Attempt Count: 1)" * (service in SEEN_WITH_A_COUNT)
        return Failure(name, f"{message} ({about}){count}")
    about = f"Service: {NAMES[call.service].client}; Status Code: {status}; Error Code: {code}"
    return Failure(name, f"{message} ({about}; Request ID: {request_id}; Proxy: null)")


SPECIAL: dict[str, Callable[[Attempt], str]] = {
    "apigateway:invoke": _call_api,
    "events:putEvents": _put_events,
    "glue:startJobRun": _start_job_run,
    "lambda": _function,
    "lambda:invoke": _invoke,
    "sqs:sendMessage": _send_message,
}
