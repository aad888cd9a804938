"""What all operations share: the model's constraints, ARNs, names and pages."""

import base64
import bisect
import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from sfnlab.asl.language import services
from sfnlab.asl.language.json_text import MAX_PAYLOAD_BYTES, size
from sfnlab.engine.core import Engine
from sfnlab.engine.machines import Machine
from sfnlab.engine.world import Caller

type Response = dict[str, Any] | None

OPERATIONS: dict[str, Callable[[Request], Response]] = {}
NOT_IN_A_NAME = re.compile(
    r"""[\s<>{}\[\]?*"#%\\^|~`$&,;:/\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff\U0010ffff]"""
)
STATUSES = ["SUCCEEDED", "TIMED_OUT", "PENDING_REDRIVE", "ABORTED", "FAILED", "RUNNING"]
TYPES: dict[str, Any] = {"string": str, "integer": int, "long": int, "float": int | float}
TYPES |= {"boolean": bool, "list": list, "structure": dict}
PAGE_SIZE = 100


class ApiError(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code, self.message = code, message


def invalid(message: str) -> ApiError:
    return ApiError("ValidationException", message)


def operation(function: Callable[[Request], Response]) -> Callable[[Request], Response]:
    OPERATIONS[function.__name__.title().replace("_", "")] = function
    return function


class Request(dict[str, Any]):
    def __init__(self, engine: Engine, caller: Caller, name: str, fields: dict[str, Any]) -> None:
        super().__init__({key: value for key, value in fields.items() if value is not None})
        self.engine, self.caller, self.now = engine, caller, round(engine.scheduler.now(), 3)
        shape = services.operation("stepfunctions", name).input_shape
        if problems := list(_violations(self, shape, "")):
            detected = f"{len(problems)} validation error{'s' * (len(problems) > 1)} detected"
            raise invalid(f"{detected}: {'; '.join(problems)}")

    def new_arn(self, kind: str) -> str:
        return f"{self.prefix}{kind}:{self.name()}"

    @property
    def prefix(self) -> str:
        return f"arn:aws:states:{self.caller.region}:{self.caller.account}:"

    def name(self) -> str:
        if NOT_IN_A_NAME.search(name := self["name"]):
            raise ApiError("InvalidName", f"Invalid Name: '{name}'")
        return str(name)

    def arn(self, field: str, *kinds: str) -> str:
        arn: str = self[field]
        parts = arn.split(":")
        if len(parts) == 6 and parts[0] == "arn":
            problem = f"Arn missing resource component: {arn}"
        elif len(parts) < 7 or (parts[0], parts[2]) != ("arn", "states"):
            problem = f"Invalid ARN prefix: {arn}"
        elif parts[5] not in kinds:
            problem = f"Resource type not valid in this context: {parts[5]}"
        elif parts[3] != self.caller.region:
            problem = f"Expected the ARN {arn} to be within region ({self.caller.region})."
        else:
            return arn
        raise ApiError("InvalidArn", f"Invalid Arn: '{problem}'")

    def machine(self, may_be_qualified: bool = False) -> Machine:
        arn = self.arn("stateMachineArn", "stateMachine")
        machine = self.engine.machines.get(unqualified(arn))
        if "/" in arn:
            raise invalid(f"This operation does not take the ARN of a Map Run's label: {arn}")
        if machine and (
            arn == machine.arn
            or (may_be_qualified and (arn in machine.versions or arn in machine.aliases))
        ):
            return machine
        raise ApiError("StateMachineDoesNotExist", f"State Machine Does Not Exist: '{arn}'")

    def page[T](
        self, name: str, items: Sequence[T], key: Callable[[T], Any], show: Callable[[T], Any]
    ) -> Response:
        """The items are in the order of their keys. A token is the last key of the page before."""
        start = 0
        if "nextToken" in self:
            try:
                after = json.loads(base64.b64decode(self["nextToken"], validate=True))
                start = bisect.bisect_right(items, after, key=key)
            except TypeError, ValueError:
                raise ApiError("InvalidToken", "Invalid Token: 'Invalid token'") from None
        end = start + (self.get("maxResults") or PAGE_SIZE)
        token = json.dumps(key(items[end - 1])).encode() if end < len(items) else None
        return {
            name: list(map(show, items[start:end])),
            "nextToken": token and base64.b64encode(token).decode(),
        }


def unqualified(arn: str) -> str:
    return ":".join(arn.split(":")[:7])


def without_nulls(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def broken(value: str | None, field: str, rule: str) -> str:
    subject = f"Value {value} at '{field}'" if value else f"Value at '{field}'"
    return f"{subject} failed to satisfy constraint: Member must {rule}"


def _violations(value: Any, shape: Any, field: str) -> Iterator[str]:
    kind, limits = shape.type_name, shape.metadata
    if not isinstance(value, TYPES.get(kind, object)):
        yield broken(None, field, f"be of type {kind}")
    elif kind == "structure":
        for name, member in shape.members.items():
            inner = f"{field}.{name}" if field else name
            if value.get(name) is not None:
                yield from _violations(value[name], member, inner)
            elif name in shape.required_members:
                yield broken("null", inner, "not be null")
    elif limits.get("max") == MAX_PAYLOAD_BYTES:
        if size(value) > MAX_PAYLOAD_BYTES:
            rule = f"have size less than or equal to {MAX_PAYLOAD_BYTES} bytes in UTF-8 encoding"
            yield broken(None, field, rule)
    else:
        measure, amount = ("length", len(value)) if kind in ("string", "list") else ("value", value)
        rules = []
        if amount > limits.get("max", amount):
            rules.append(f"have {measure} less than or equal to {limits['max']}")
        if amount < limits.get("min", amount):
            rules.append(f"have {measure} greater than or equal to {limits['min']}")
        if (options := limits.get("enum")) and value not in options:
            options = STATUSES if field == "statusFilter" else options
            rules.append(f"satisfy enum value set: [{', '.join(options)}]")
        for rule in rules:
            yield broken(
                None if limits.get("sensitive") else f"'{_shown(value, shape)}'", field, rule
            )
        for number, item in enumerate(value if kind == "list" else (), 1):
            yield from _violations(item, shape.member, f"{field}.{number}.member")


def _shown(value: Any, shape: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(_shown(each, shape.member) for each in value)}]"
    if isinstance(value, dict):
        return f"{shape.name}({', '.join(f'{name}={each}' for name, each in value.items())})"
    return str(value)
