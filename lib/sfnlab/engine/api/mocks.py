"""What TestState refuses in a mocked result or a made-up context object."""

from typing import Any

from sfnlab.asl.language import services
from sfnlab.asl.language.json_text import NotJson, is_number, loads
from sfnlab.asl.language.model import Map, Parallel, State, Task
from sfnlab.engine.api.requests import Request, invalid

CONTEXT: dict[str, dict[str, type]] = {
    "Execution": dict.fromkeys(["Id", "Name", "RoleArn", "StartTime", "RedriveTime"], str)
    | {"Input": object, "RedriveCount": int},
    "State": {"EnteredTime": str, "Name": str, "RetryCount": int},
    "StateMachine": {"Id": str, "Name": str},
    "Task": {"Token": str},
}
KINDS: dict[str, tuple[type, str]] = {
    **dict.fromkeys(["structure", "map"], (dict, "an object")),
    **dict.fromkeys(["string", "timestamp", "blob"], (str, "a string")),
    "list": (list, "an array"),
    "boolean": (bool, "a boolean"),
}


def json_in(text: str, what: str) -> Any:
    try:
        return loads(text)
    except NotJson:
        raise invalid(f"{what} must be valid JSON") from None


def check_mock(request: Request, state: State) -> None:
    mock = request["mock"]
    if not isinstance(state, Task | Map | Parallel):
        raise invalid(f"State type '{state.kind}' is not supported when a mock is specified")
    if (mock.get("result") is None) == (mock.get("errorOutput") is None):
        fields = "[result, errorOutput]"
        raise invalid(f"A test mock should have only one of the following fields: {fields}.")
    if request.get("revealSecrets"):
        raise invalid("TestState does not support RevealSecrets when a mock is specified.")
    if mock.get("result") is None:
        return
    result, mode = json_in(mock["result"], "Mocked result"), mock.get("fieldValidationMode")
    if isinstance(state, Task):
        is_checked = mode != "NONE" and state.call.pattern == "request-response"
        if (
            is_checked
            and (operation := services.operation_of(state.call))
            and operation.output_shape
        ):
            _check(result, operation.output_shape, "result", state.call.sdk, mode != "PRESENT")
    elif isinstance(state, Map) and state.writer and state.writer.arguments:
        if not isinstance(result, dict):
            raise invalid("Mocked result must be a JSON object.")
    elif not isinstance(result, list):
        raise invalid("Mocked result must be an array.")
    elif isinstance(state, Parallel) and len(result) != len(state.branches):
        raise invalid(
            "Mocked result must contain the same number of items as number of Parallel branches."
        )


def _check(value: Any, shape: Any, field: str, sdk: bool, is_strict: bool) -> None:
    if value is None or getattr(shape, "is_document_type", False) or field == "Payload":
        return
    if problem := _problem(value, shape):
        raise invalid(f"Mock result schema validation error: Field '{field}' {problem}")
    if shape.type_name == "list":
        for item in value:
            _check(item, shape.member, field, sdk, is_strict)
    for member, inner in shape.members.items() if shape.type_name == "structure" else ():
        if (name := services.spelt(member, sdk)) in value:
            _check(value[name], inner, name, sdk, is_strict)
        elif is_strict and member in shape.required_members:
            raise invalid(
                f"Mock result schema validation error: Required field '{name}' is missing"
            )


def _problem(value: Any, shape: Any) -> str | None:
    limits = shape.metadata
    if shape.type_name not in KINDS:
        if not is_number(value):
            return "must be a number"
        if value < limits.get("min", value):
            return "is less than the minimum value"
        return "exceeds the maximum value" if value > limits.get("max", value) else None
    kind, name = KINDS[shape.type_name]
    if not isinstance(value, kind):
        return f"must be {name}"
    if value not in limits.get("enum", [value]):
        return "is not an expected value"
    is_short = isinstance(value, str) and len(value) < limits.get("min", 0)
    return "is smaller than the minimum length" if is_short else None


def context_in(request: Request, state: State) -> dict[str, Any]:
    if "mock" not in request:
        raise invalid("A Context object can only be given when a mock is specified")
    context = json_in(request["context"], "Context object")
    if problem := _context_problem(context, state):
        raise invalid(f"Invalid Context object provided: {problem}")
    return dict(context)


def _context_problem(context: Any, state: State) -> str | None:
    if not (isinstance(context, dict) and all(isinstance(x, dict) for x in context.values())):
        return "It must be an object of objects"
    if "Map" in context:
        return "'Map' field is not supported when mocking a Context object"
    if "Task" in context and not (isinstance(state, Task) and state.call.suffix):
        return (
            "Context object contains 'Task' when state is not a Task state with a '.sync' or "
            "'.waitForTaskToken' service integration pattern"
        )
    for part, fields in context.items():
        if part not in CONTEXT:
            return f"Field '{part}' is not allowed"
        for name, value in fields.items():
            if name not in CONTEXT[part]:
                return f"Field '{name}' is not allowed"
            if not isinstance(value, kind := CONTEXT[part][name]):
                return f"{part}.{name} must be {'a string' if kind is str else 'an integer'}"
    return None
