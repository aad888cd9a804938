"""LocalStack's commonest calls to itself go straight to the service, and not through boto3.

They still pass the handlers that enforce roles, record calls and inject faults.
"""

import functools
import io
from typing import Any

from localstack.aws import handlers
from localstack.aws.api import RequestContext
from localstack.aws.client import parse_response
from localstack.aws.connect import InternalClientFactory
from localstack.aws.spec import get_service_catalog
from localstack.runtime import get_current_runtime
from localstack.services.plugins import SERVICE_PLUGINS
from localstack.utils.patch import patch
from localstack.utils.xray.trace_header import TraceHeader
from rolo import Request, Response
from rolo.gateway import HandlerChain

from sfnlab.emulator.plugins.gateway.guard import TOKEN_HEADER

DIRECT = {
    "lambda": {"invoke": "Invoke"},
    "sqs": {
        "delete_message_batch": "DeleteMessageBatch",
        "receive_message": "ReceiveMessage",
        "send_message": "SendMessage",
    },
}
TYPES = {"string": str, "integer": int, "blob": bytes | str, "list": list}
ONLY_FOR_IAM = "_SourceArn", "_ServicePrincipal"
RESPONSE_HANDLERS = [handlers.parse_service_response, handlers.run_custom_response_handlers]


class Client:
    """Creates the real client, which is slow to do, only for a call that needs it."""

    def __init__(self, create: Any, service: str, settings: dict[str, Any]) -> None:
        self._create, self._service, self._settings = create, service, settings

    @functools.cached_property
    def _real(self) -> Any:
        return self._create(self._service, **self._settings)

    def __getattr__(self, name: str) -> Any:
        is_local = not self._settings.get("endpoint_url") and self._settings.get("region_name")
        if is_local and name in DIRECT.get(self._service, ()):
            return functools.partial(self._call, name)
        return getattr(self._real, name)

    def _call(self, method: str, **parameters: Any) -> Any:
        operation = _operation(self._service, method)
        request = {key: value for key, value in parameters.items() if key not in ONLY_FOR_IAM}
        if not _needs_no_parsing(request, operation.input_shape):
            return getattr(self._real, method)(**parameters)
        context, response = self._context(operation, request), Response()
        steps = [handlers.serve_custom_service_request_handlers, _dispatch]
        on_error = get_current_runtime().components.gateway.exception_handlers
        HandlerChain(steps, RESPONSE_HANDLERS, [], on_error).handle(context, response)
        if context.service_response is None:
            error = parse_response(operation, context.protocol, response)
            error["ResponseMetadata"]["RequestId"] = context.request_id
            raise self._real.exceptions.from_code(error["Error"]["Code"])(error, operation.name)
        answer = _as_parsed(context.service_response)
        if method == "invoke":
            answer["Payload"] = io.BytesIO(answer.get("Payload", b""))
        return answer | {"ResponseMetadata": {"RequestId": context.request_id, "HTTPHeaders": {}}}

    def _context(self, operation: Any, request: dict[str, Any]) -> Any:
        token = self._settings.get("aws_session_token") or ""
        context = RequestContext(_http_request(token))
        account = self._settings.get("aws_access_key_id") or ""
        payload = request.get("Payload")
        if payload is not None:
            request["Payload"] = io.BytesIO(
                payload.encode() if isinstance(payload, str) else payload
            )
        vars(context).update(
            service=operation.service_model,
            protocol=operation.service_model.protocol,
            operation=operation,
            service_request=request,
            account_id=account if account.isdigit() else "000000000000",
            region=self._settings["region_name"],
            internal_request_params={},
            trace_context={"aws_trace_header": TraceHeader()},
        )
        return context


@functools.cache
def _operation(service: str, method: str) -> Any:
    return get_service_catalog().get(service).operation_model(DIRECT[service][method])


@functools.lru_cache(maxsize=1024)
def _http_request(token: str) -> Any:
    return Request("POST", "/", {TOKEN_HEADER: token, "x-amzn-query-mode": "true"})


def _needs_no_parsing(request: dict[str, Any], shape: Any) -> bool:
    return all(name in request for name in shape.required_members) and all(
        name in shape.members and isinstance(value, TYPES.get(shape.members[name].type_name, ()))
        for name, value in request.items()
    )


@functools.cache
def _operations_of(service: str) -> Any:
    return SERVICE_PLUGINS.require(service).skeleton.dispatch_table


def _dispatch(_chain: Any, context: Any, _: Any) -> None:
    operation = _operations_of(context.service.service_name)[context.operation.name]
    context.service_response = operation(context, context.service_request)


def _as_parsed(value: Any) -> Any:
    """A copy with plain keys and no nulls, as boto3 would have given."""
    if isinstance(value, dict):
        return {str(key): _as_parsed(each) for key, each in value.items() if each is not None}
    return [_as_parsed(each) for each in value] if isinstance(value, list) else value


@patch(InternalClientFactory.get_client)
def _lazy_client(create: Any, factory: Any, service_name: str, **settings: Any) -> Any:
    return Client(functools.partial(create, factory), service_name, settings)
