"""The handlers that a request passes, and a shorter chain for one that names its operation."""

import functools
from typing import Any

from localstack.aws import handlers
from localstack.aws.app import LocalstackAwsGateway
from localstack.aws.protocol.serializer import ResponseSerializer
from localstack.utils.patch import patch
from rolo import Response
from rolo.gateway import HandlerChain

from sfnlab.emulator.plugins.gateway import guard, own_calls, required, unsupported  # noqa: F401
from sfnlab.emulator.plugins.iam import enforcement
from sfnlab.emulator.plugins.instruments import calls, faults, leftovers, skipping  # noqa: F401
from sfnlab.emulator.plugins.sqs import limits, timers  # noqa: F401

BEFORE_THE_SERVICE = [
    required.require_fields,
    limits.check_request,
    enforcement.check_request,
    faults.before_call,
    calls.note_arrival,
]
AFTER_THE_SERVICE = [faults.after_call, calls.record, leftovers.count]

# These find routes, serve S3's quirks or browsers, or do nothing under our settings.
NOT_NEEDED = [
    handlers.handle_runtime_shutdown,
    handlers.preprocess_request,
    handlers.enforce_cors,
    handlers.validate_request_schema,
    handlers.serve_localstack_resources,
    handlers.serve_edge_router_rules,
    handlers.parse_pre_signed_url_request,
]


def _nothing_to_parse(_chain: Any, context: Any, response: Any) -> None:
    """Or LocalStack builds a parser to read its own empty answer."""
    if response.status_code == 200 and context.operation and not context.operation.output_shape:
        context.service_response = context.service_response or {"ResponseMetadata": {}}


AFTERWARDS = [
    handlers.modify_service_response,
    _nothing_to_parse,
    handlers.parse_service_response,
    handlers.run_custom_response_handlers,
]
_services: dict[str, Any] = {}  # by the target header, once it has named one
_choose_type = ResponseSerializer._get_mime_type


class Chain(HandlerChain):
    def __init__(self, gateway: Any) -> None:
        super().__init__(
            gateway.request_handlers, gateway.response_handlers, [], gateway.exception_handlers
        )
        self._gateway = gateway

    def handle(self, context: Any, response: Any) -> None:
        request = context.request
        target = request.path == "/" and request.headers.get("X-Amz-Target")
        if (target or context.operation) and getattr(context.service, "service_name", "") != "s3":
            self.request_handlers, self.response_handlers = _short_chain(self._gateway), AFTERWARDS
            context.service = context.service or _services.get(target)
        super().handle(context, response)
        if context.operation and target:
            _services[target] = context.service


@functools.cache
def _short_chain(gateway: Any) -> list[Any]:
    return [
        handler
        for handler in gateway.request_handlers
        if handler not in NOT_NEEDED
        and "Metric" not in str(handler)
        and "DataPlane" not in str(handler)
    ]


@patch(LocalstackAwsGateway.__init__)
def _arrange(init: Any, gateway: Any, *args: Any) -> None:
    init(gateway, *args)
    gateway.response_handlers.remove(handlers.log_response)
    guard.add_to(gateway.request_handlers)
    handlers.serve_custom_service_request_handlers.handlers += BEFORE_THE_SERVICE
    handlers.run_custom_response_handlers.handlers += AFTER_THE_SERVICE


@functools.lru_cache(maxsize=256)
def _type_for(serializer: Any, accept: str | None, content_type: str | None) -> Any:
    given = {"Accept": accept, "Content-Type": content_type}
    return _choose_type(serializer, {name: value for name, value in given.items() if value})


@patch(ResponseSerializer._get_mime_type, pass_target=False)
def _remember_the_type(serializer: Any, headers: Any) -> Any:
    headers = headers or {}
    return _type_for(serializer.__class__, headers.get("Accept"), headers.get("Content-Type"))


@patch(Response.update_from)
def _take_the_headers_whole(merge: Any, response: Any, other: Any) -> None:
    if len(response.headers) > 1 or "Content-Type" not in other.headers:
        merge(response, other)
    else:  # it has only the type that every new response has
        response.status_code, response.response = other.status_code, other.response
        response.headers, response._on_close = other.headers, other._on_close


LocalstackAwsGateway.new_chain = lambda gateway: Chain(gateway)
