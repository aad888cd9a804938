"""Converts between a Task's JSON and boto3's data, by the service's model."""

import base64
import contextlib
from datetime import UTC, datetime
from typing import Any

from sfnlab.asl.language import java, services
from sfnlab.asl.language.failures import Runtime
from sfnlab.asl.language.json_text import NotJson, dumps, is_number, loads, moment_in, timestamp
from sfnlab.asl.language.model import Task

# An optimized integration takes any JSON for these, and only a string for any other text.
CARRY_JSON = {"MessageBody", "Message", "Input", "Detail"}
# AWS's samples give the optimized integration a bare string or boolean for an attribute.
BARE_ATTRIBUTES = {str: "S", bool: "BOOL"}
NUMBERS = {"integer": int, "long": int, "float": float, "double": float}
KINDS = {"structure": "an OBJECT", "map": "an OBJECT", "list": "an ARRAY", "boolean": "a BOOLEAN"}
KINDS |= {"integer": "an INTEGER", "long": "an INTEGER", "float": "a NUMBER", "double": "a NUMBER"}


class Unusable(Exception):
    pass


def request_for(state: Task, arguments: Any) -> Any:
    try:
        if state.call.api == "apigateway:invoke":
            _check_api_call(arguments)
        elif operation := services.operation_of(state.call):
            shape, service = operation.input_shape, operation.service_model.service_name
            if state.call.api == "lambda:invoke" and not state.arguments:
                raise Unusable("The field 'FunctionName' is required but was missing")
            return (
                _Request(state.call.sdk, service).of(arguments, shape, "Parameters")
                if shape
                else {}
            )
    except Unusable as problem:
        field = "Arguments" if state.is_jsonata else "Parameters"
        raise Runtime(
            f"The {field} '{dumps(arguments)}' could not be used to start the Task: [{problem}]"
        ) from None
    return arguments


class _Request:
    def __init__(self, sdk: bool, service: str) -> None:
        self._sdk, self._service = sdk, service

    def of(self, value: Any, shape: Any, field: str) -> Any:
        kind = shape.type_name
        if kind == "string":
            if isinstance(value, str):
                return value
            if self._sdk or field in CARRY_JSON:
                return dumps(value)
        elif kind == "structure":
            if shape.is_document_type:
                return value
            if shape.name == "AttributeValue" and type(value) in BARE_ATTRIBUTES and not self._sdk:
                return {BARE_ATTRIBUTES[type(value)]: value}
            if isinstance(value, dict):
                return self._members(value, shape)
        elif kind == "map" and isinstance(value, dict):
            return {key: self.of(each, shape.value, key) for key, each in value.items()}
        elif kind == "list" and isinstance(value, list):
            return [self.of(each, shape.member, field) for each in value]
        elif kind == "blob":
            return self._bytes(value, field)
        elif (scalar := _scalar(value, kind)) is not None:
            return scalar
        expected = KINDS.get(kind, f"a {kind.upper()}")
        raise Unusable(f"The value for the field '{field}' must be {expected}")

    def _members(self, value: dict[str, Any], shape: Any) -> dict[str, Any]:
        members, request = services.members_of(shape), {}
        for name, each in value.items():
            if name not in members:
                raise Unusable(f"The field '{name}' is not supported by Step Functions")
            if each is not None:  # A null is as good as no field, and the service says if it minds.
                request[members[name]] = self.of(each, shape.members[members[name]], name)
        # One that is part of the URL cannot be sent at all.
        given = request.keys() | {
            member
            for member in map(members.get, value)
            if "location" not in shape.members[member].serialization
        }
        for member in shape.required_members:
            if member not in given and not shape.members[member].metadata.get("idempotencyToken"):
                name = services.spelt(member, self._sdk)
                raise Unusable(f"The field '{name}' is required but was missing")
        return request

    def _bytes(self, value: Any, field: str) -> bytes:
        if self._service == "dynamodb":
            with contextlib.suppress(TypeError, ValueError):
                return base64.b64decode(value, validate=True)
            raise Unusable(f"The value for the field '{field}' must be in Base64")
        is_text = isinstance(value, str) and self._service != "s3"
        if is_text and self._service == "lambda":
            try:
                loads(value)
            except NotJson:
                is_text = False
        return (value if is_text else dumps(value)).encode(errors="replace")


def _scalar(value: Any, kind: str) -> Any:
    if kind == "timestamp":
        moment = value if is_number(value) else moment_in(value)
        with contextlib.suppress(TypeError, ValueError, OverflowError, OSError):
            return datetime.fromtimestamp(moment, UTC)  # type: ignore[arg-type]
        return None
    if isinstance(value, str):
        with contextlib.suppress(NotJson):
            value = loads(value)
    if kind == "boolean":
        return value if isinstance(value, bool) else None
    return NUMBERS[kind](value) if kind in NUMBERS and is_number(value) else None


def _check_api_call(arguments: Any) -> None:
    if not isinstance(arguments, dict):
        raise Unusable("The value for the field 'Parameters' must be an OBJECT")
    for name in "ApiEndpoint", "Method", *({"Stage", "Path"} & arguments.keys()):
        if not isinstance(arguments.get(name), str):
            raise Unusable(f"The value for the field '{name}' must be a STRING")
    for name in "Headers", "QueryParameters":
        fields = arguments.get(name, {})
        if not (isinstance(fields, dict) and all(isinstance(x, list) for x in fields.values())):
            raise Unusable(f"The value of the field '{name}' has an invalid format")


def texts_in(fields: dict[str, list[Any]]) -> dict[str, list[str]]:
    return {name: list(map(java.text, values)) for name, values in fields.items()}


def result_of(value: Any, shape: Any, sdk: bool) -> Any:
    """An answer from boto3, with the Task's spellings."""
    match shape.type_name if shape else "structure":
        case "structure" if not (shape and shape.is_document_type):
            members = shape.members if shape else {}
            return {
                services.spelt(name, sdk): result_of(each, members[name], sdk)
                for name, each in value.items()
                if name in members and each is not None
            }
        case "map":
            return {key: result_of(each, shape.value, sdk) for key, each in value.items()}
        case "list":
            return [result_of(each, shape.member, sdk) for each in value]
        case "timestamp":
            moment = value if is_number(value) else value.timestamp()
            return timestamp(moment) if sdk else round(moment * 1000)
        case "blob" if hasattr(value, "read"):
            return value.read().decode(errors="replace")
        case "blob":
            return base64.b64encode(value).decode()
    return value
