"""Checks a Task's Resource, and as much of its parameters as the definition shows."""

import difflib
import re
from typing import Any

from sfnlab.asl import support
from sfnlab.asl.integration import Integration, parse_resource
from sfnlab.asl.language import services
from sfnlab.asl.language.expressions import is_query
from sfnlab.asl.language.fields import Fields

FUNCTION = re.compile(r"arn:[^:]+:lambda:[^:]*:[^:]*:function:[\w-]+(:(\$LATEST[.\w]*|[\w-]+))?")
NOT_IN_EXPRESS = {
    "callback": "'.waitForTaskToken' service integration ",
    "sync": "'.sync' service integration",
    "activity": "Activity ARN",
}
# The API Gateway integration is not a call of any API, so no model has its fields.
API_FIELDS = {
    *("ApiEndpoint", "Method", "Headers", "Stage", "Path", "QueryParameters", "RequestBody"),
    *("AllowNullValues", "AuthType"),
}


def integration(task: Fields, is_express: bool) -> Integration:
    resource = task.take("Resource", str) if task.require("Resource") else None
    call = parse_resource(resource)
    if resource is None:
        return call
    if not _is_recognized(resource, call):
        task.report(
            f"The resource provided {resource} is not recognized. The value is not a valid "
            "resource ARN, or the resource is not available in this region.",
            "Resource",
        )
    elif is_express and call.pattern in NOT_IN_EXPRESS:
        refused = NOT_IN_EXPRESS[call.pattern]
        task.report(f"Express state machine does not support {refused}", "Resource")
    elif call.action:
        _check_parameters(task, call)
    return call


def _is_recognized(resource: str, call: Integration) -> bool:
    if resource != resource.strip() or call.pattern == "unknown":
        return False
    if not call.action:
        return call.pattern == "activity" or bool(FUNCTION.fullmatch(resource))
    if call.suffix and call.suffix not in support.suffixes(call):
        return False
    if call.sdk and call.service in support.table()["sdk"]["retired"]:
        return True
    if call.sdk or call.service in services.OPTIMIZED:
        return call.action[0].islower() and bool(services.operation_of(call))
    return support.is_offered(call)


def _check_parameters(task: Fields, call: Integration) -> None:
    name = "Arguments" if task.is_jsonata else "Parameters"
    if operation := services.operation_of(call):
        if name in task:
            _Parameters(task, call).check(task.values[name], operation.input_shape, name)
        elif not task.is_jsonata and (call.sdk or call.service != "lambda"):
            task.report(f"Parameters field is required for resource ARN: {task.values['Resource']}")
    elif call.api == "apigateway:invoke" and isinstance(given := task.values.get(name), dict):
        fields = Fields({key.removesuffix(".$"): 0 for key in given}, f"{task.place}/{name}", task)
        fields.require("ApiEndpoint", "Method")
        for field in fields.values.keys() - API_FIELDS:
            fields.report(f"The field '{field}' is not supported by Step Functions")


class _Parameters:
    def __init__(self, task: Fields, call: Integration) -> None:
        self._task, self._call = task, call

    def check(self, value: Any, shape: Any, at: str) -> None:
        """Names only. The values' types are checked when the Task runs."""
        kind = shape.type_name if shape else None
        if kind == "list" and isinstance(value, list):
            for index, item in enumerate(value):
                self.check(item, shape.member, f"{at}[{index}]")
        elif kind == "map" and isinstance(value, dict):
            for key, item in value.items():
                if not str(key).endswith(".$"):
                    self.check(item, shape.value, f"{at}/{key}")
        elif kind == "structure" and not shape.is_document_type:
            if isinstance(value, dict):
                self._check_members(value, shape, at)
            elif value is not None and shape.name != "AttributeValue" and not is_query(value):
                field = at.rpartition("/")[2]
                problem = f"The value for the field '{field}' must be an OBJECT"
                self._task.report(problem, at, value=value)

    def _check_members(self, value: dict[str, Any], shape: Any, at: str) -> None:
        members, given = services.members_of(shape), set()
        for key, item in value.items():
            name = str(key) if self._task.is_jsonata else str(key).removesuffix(".$")
            if name not in members:
                close = difflib.get_close_matches(name, members, 1, 0.75)
                hint = "".join(f". Did you mean '{each}'?" for each in close)
                problem = f"The field '{name}' is not supported by Step Functions{hint}"
                self._task.report(problem, at, value=name)
                continue
            given.add(members[name])
            if name == key:
                self.check(item, shape.members[members[name]], f"{at}/{name}")
        for member in shape.required_members:
            if member not in given and not shape.members[member].metadata.get("idempotencyToken"):
                name = services.spelt(member, self._call.sdk)
                self._task.report(f"The field '{name}' is required but was missing", at, value=None)
