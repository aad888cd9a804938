"""The engine's world: LocalStack's other services, and the stand-ins of a test."""

import contextlib
import functools
import http.client
from collections.abc import Awaitable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from botocore import xform_name
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from botocore.handlers import set_list_objects_encoding_type_url
from localstack.aws.connect import connect_to

from sfnlab.asl.language.failures import Failure
from sfnlab.emulator.plugins.events import bus
from sfnlab.emulator.plugins.gateway import identity
from sfnlab.emulator.plugins.gateway.guard import DEPLOYED_APIS, PORT
from sfnlab.emulator.plugins.iam.enforcement import why_denied
from sfnlab.emulator.plugins.iam.policies import Need
from sfnlab.emulator.plugins.stepfunctions import stand_ins
from sfnlab.engine.execution import Execution
from sfnlab.engine.integrations import calls
from sfnlab.engine.scheduler import Action
from sfnlab.engine.tasks import Attempt
from sfnlab.engine.world import Caller, Reply, World

MOST_IN_AN_EVENT = 248 * 1024
FIRST_STREAM = "log_stream_created_by_aws_to_validate_log_delivery_subscriptions"
# A REST API is behind CloudFront unless it asks not to be, so its answers have these.
EDGE_HEADERS = {
    "Via": ["1.1 localhost (CloudFront)"],
    "X-Amz-Cf-Id": ["local"],
    "X-Amz-Cf-Pop": ["local"],
    "X-Cache": ["Miss from cloudfront"],
}
# As the Java SDK, which leaves it to the service to refuse a request.
CONFIG = Config(
    parameter_validation=False,
    inject_host_prefix=False,
    response_checksum_validation="when_required",
    retries={"total_max_attempts": 1},
    read_timeout=900,
)


class LocalWorld(World):
    def __init__(self) -> None:
        # More threads would only compete for the interpreter, unless their calls are waiting.
        self._workers = {False: ThreadPoolExecutor(4), True: ThreadPoolExecutor(1000)}
        self._in_order = ThreadPoolExecutor(1)

    def answer(self, attempt: Attempt) -> Awaitable[str]:
        return (stand_ins.answer if stand_ins.has_one(attempt) else calls.answer)(attempt)

    def call(self, caller: Caller, operation: Any, request: dict[str, Any]) -> dict[str, Any]:
        client = _client(caller, operation.service_model.service_name)
        try:
            return dict(getattr(client, xform_name(operation.name))(**request))
        except BotoCoreError as refusal:  # The request was never sent.
            raise Failure(calls.client_error(operation), str(refusal)) from None

    def call_api(
        self, api: str, method: str, path: str, headers: dict[str, list[str]], body: str | None
    ) -> Reply:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", PORT)) as connection:
            joined = {name: ",".join(values) for name, values in headers.items()}
            try:
                connection.request(
                    method, f"{DEPLOYED_APIS}{api}/{path}", body and body.encode(), joined
                )
            except ValueError:
                cause = "The Method or the Headers have a character that HTTP does not allow."
                raise Failure("ApiGateway.InvalidParameterException", cause) from None
            response = connection.getresponse()
            received = {name: response.headers.get_all(name, []) for name in response.headers}
            return Reply(
                response.status, received | EDGE_HEADERS, response.read().decode(errors="replace")
            )

    def submit(self, work: Action, may_wait: bool = False) -> None:
        self._workers[may_wait].submit(work)

    def denial(self, role: str, action: str, resource: str) -> str | None:
        return why_denied(role, Need(action, (resource,)))

    def announce(self, execution: Execution) -> None:
        if not bus.has_rules():
            return
        detail = execution.description()
        for name in "startDate", "stopDate", "redriveDate":
            detail[name] = detail[name] and round(detail[name] * 1000)
        for name in "input", "output":
            if len(str(detail["input"]) + str(detail["output"])) > MOST_IN_AN_EVENT:
                detail |= {name: None, f"{name}Details": {"included": False}}
        kind = "Step Functions Execution Status Change"
        self._in_order.submit(bus.publish, execution.arn, kind, lambda: detail)

    def log(self, group: str, stream: str, time: float, line: str) -> None:
        self._in_order.submit(self._put_log, group, stream, time, line)

    def _put_log(self, group: str, stream: str, time: float, line: str) -> None:
        _, _, _, region, account, _, name, _ = group.split(":")
        logs = _client(Caller(account, region), "logs")
        place = {"logGroupName": name, "logStreamName": stream}
        events = [{"timestamp": round(time * 1000), "message": line}]
        with contextlib.suppress(ClientError):  # The group has gone, and logs are best effort.
            try:
                logs.put_log_events(**place, logEvents=events)
            except logs.exceptions.ResourceNotFoundException:
                logs.create_log_stream(**place)
                logs.put_log_events(**place, logEvents=events)
                logs.create_log_stream(logGroupName=name, logStreamName=FIRST_STREAM)


@functools.lru_cache(maxsize=256)
def _client(caller: Caller, service: str) -> Any:
    credentials = {"aws_access_key_id": caller.account}
    if caller.role:
        credentials = identity.Caller(caller.role, caller.machine).credentials()
    client = connect_to(**credentials, region_name=caller.region, config=CONFIG).get_client(service)
    if service == "s3":  # botocore asks for encoded keys, which would show in a listing's result.
        for listing in "ListObjects", "ListObjectsV2", "ListObjectVersions":
            event = f"before-parameter-build.s3.{listing}"
            client.meta.events.unregister(event, set_list_objects_encoding_type_url)
    return client
