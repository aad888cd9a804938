"""The fields that several types of state share, and those of the types that nest no others."""

import math
from typing import Any

from sfnlab.asl.language import expressions, java, resources
from sfnlab.asl.language.conditions import condition
from sfnlab.asl.language.diagnostics import Diagnostic
from sfnlab.asl.language.failures import QueryError, Runtime
from sfnlab.asl.language.fields import Fields
from sfnlab.asl.language.json_text import moment_in
from sfnlab.asl.language.model import (
    Catcher,
    Choice,
    Exit,
    Expression,
    Fail,
    Pass,
    Retrier,
    Setting,
    Succeed,
    Task,
    Wait,
)

MOST_SECONDS = 99_999_999
LONGEST_DELAY = 366 * 24 * 3600
MAX_NAME = 80
ISO = "ISO-8601 extended offset date-time format string"


def read_pass(state: Fields) -> Pass:
    has_result = not state.is_jsonata and "Result" in state
    return Pass(
        **common(state, _exit(state, _next(state), places=True)),
        arguments=None if state.is_jsonata else expressions.template(state, "Parameters"),
        result=expressions.constant(state.values["Result"]) if has_result else None,
    )


def read_succeed(state: Fields) -> Succeed:
    return Succeed(**common(state, Exit(None, output=_output(state))))


def read_fail(state: Fields) -> Fail:
    return Fail(
        name=state.state or "",
        is_jsonata=state.is_jsonata,
        exit=Exit(None),
        error=_text(state, "Error"),
        cause=_text(state, "Cause"),
    )


def read_choice(state: Fields) -> Choice:
    state.require("Choices")
    default, rules = _exit(state, state.target("Default")), []
    for rule in state.each("Choices"):
        rule.require("Next")
        output = _output(rule) if rule.is_jsonata else default.output
        rules.append((condition(rule), Exit(rule.target("Next"), _assign(rule), output=output)))
    return Choice(**common(state, default), rules=rules)


def read_wait(state: Fields) -> Wait:
    paths = [] if state.is_jsonata else ["SecondsPath", "TimestampPath"]
    state.one_of("Seconds", "Timestamp", *paths, required=True)
    exit = _exit(state, _next(state))
    return Wait(**common(state, exit), seconds=_seconds(state), until=_until(state))


def read_task(state: Fields, is_express: bool) -> Task:
    call = resources.integration(state, is_express)
    timeout = expressions.number(state, "TimeoutSeconds", 1, MOST_SECONDS)
    heartbeat = expressions.number(state, "HeartbeatSeconds", 1, MOST_SECONDS)
    if credentials := state.inner("Credentials"):
        if not credentials.one_of("RoleArn", "RoleArn.$"):
            credentials.report("The field 'RoleArn' is required but was missing")
        credentials.take("RoleArn", str)
        credentials.finish()
    return Task(
        **working(state),
        arguments=arguments(state),
        resource=str(state.values.get("Resource")),
        call=call,
        timeout=timeout,
        heartbeat=heartbeat,
        credentials=expressions.template(state, "Credentials"),
    )


def common(state: Fields, exit: Exit) -> dict[str, Any]:
    input_path = None if state.is_jsonata else expressions.selection(state, "InputPath")
    return {
        "name": state.state,
        "is_jsonata": state.is_jsonata,
        "exit": exit,
        "input_path": input_path,
    }


def working(state: Fields) -> dict[str, Any]:
    """What a Task, a Parallel and a Map have in common."""
    exit = _exit(state, _next(state), "result", places=True)
    if not state.is_jsonata:
        exit.result_selector = expressions.template(state, "ResultSelector")
    retriers = [_retrier(each) for each in state.each("Retry", may_be_empty=True)]
    catchers = [_catcher(each) for each in state.each("Catch", may_be_empty=True)]
    named = {"Retry": [x.errors for x in retriers], "Catch": [x.errors for x in catchers]}
    for name, lists in named.items():
        for number, errors in enumerate(lists, 1):
            if "States.ALL" in errors and (errors[1:] or number < len(lists)):
                problem = "States.ALL must appear alone and at end of list"
                state.report(problem, f"{name}[{number - 1}]/ErrorEquals")
    return common(state, exit) | {"retriers": retriers, "catchers": catchers}


def arguments(state: Fields) -> Expression | None:
    return expressions.template(state, "Arguments" if state.is_jsonata else "Parameters")


def _next(state: Fields) -> str | None:
    ends, target = state.take("End", bool, False), state.target("Next")
    if ends == ("Next" in state):
        problem = "A state must have exactly one of these: Next, or End set to true"
        state.report(problem, value=state.values.get("End"))
    return target


def _exit(
    fields: Fields, target: str | None, given: str | None = None, places: bool = False
) -> Exit:
    result_path = expressions.result_path(fields) if places and not fields.is_jsonata else None
    return Exit(target, _assign(fields, given), None, result_path, _output(fields, given))


def _output(fields: Fields, given: str | None = None) -> Expression | None:
    if fields.is_jsonata:
        return expressions.template(fields, "Output", given)
    return expressions.selection(fields, "OutputPath")


def _assign(fields: Fields, given: str | None = None) -> Expression | None:
    if (values := fields.take("Assign", dict)) is None:
        return None
    for key in map(str, values):
        name = key if fields.is_jsonata else key.removesuffix(".$")
        if name == "states":
            problem = "Cannot assign to reserved variable '$states'."
            reserved = Diagnostic("RESERVED_VARIABLE_NAME", problem, fields.place, fields.state)
            fields.diagnostics.append(reserved)
        elif not name.isidentifier() or len(name) > MAX_NAME:
            reason = "is too long" if name.isidentifier() else "contains invalid characters"
            problem = f"Invalid variable name '{name}': the variable name {reason}."
            fields.report(problem, f"Assign/{name}", "INVALID_VARIABLE_NAME", value=name)
        fields.names.assigned.append((name, fields))
    return expressions.template(fields, "Assign", given)


def _errors(handler: Fields) -> list[str]:
    names = handler.take("ErrorEquals", list) if handler.require("ErrorEquals") else None
    if names == []:
        handler.report("Value cannot be empty", "ErrorEquals")
    for index, name in enumerate(names or ()):
        if not isinstance(name, str):
            handler.report("Expected value of type [STRING]", f"ErrorEquals[{index}]", value=name)
    return names or []


def _retrier(retrier: Fields) -> Retrier:
    return Retrier(
        _errors(retrier),
        retrier.number("IntervalSeconds", 0, MOST_SECONDS, default=1),
        retrier.number("MaxAttempts", 0, MOST_SECONDS, default=3),
        retrier.number("BackoffRate", 1.0, default=2.0, kind=float),
        retrier.number("MaxDelaySeconds", 1, LONGEST_DELAY, default=LONGEST_DELAY),
        retrier.choice("JitterStrategy", ["NONE", "FULL"]) == "FULL",
    )


def _catcher(catcher: Fields) -> Catcher:
    catcher.require("Next")
    exit = Exit(catcher.target("Next"), _assign(catcher, "errorOutput"))
    if catcher.is_jsonata:
        exit.output = _output(catcher, "errorOutput")
    else:
        exit.result_path = expressions.result_path(catcher)
    return Catcher(_errors(catcher), exit)


def _text(state: Fields, name: str) -> Expression | None:
    """A Fail state's error or cause."""
    field = f"{name}Path"
    if state.is_jsonata or state.one_of(name, field) != field:
        return expressions.typed_query(state, name, str) or expressions.constant(
            state.take(name, str)
        )
    find = expressions.path_or_call(state, state.values[field], field, field)

    def read(data: Any, setting: Setting) -> str:
        if not isinstance(value := find(data, setting), str):
            raise Runtime(
                f"The {field} field must give a string, and gave {setting.text_of(value)}"
            )
        return value

    return read


def _seconds(state: Fields) -> Expression | None:
    if state.is_jsonata or "SecondsPath" not in state:
        return expressions.number(state, "Seconds", 0, MOST_SECONDS)
    find, text = _wait_path(state, "SecondsPath")

    def read(data: Any, setting: Setting) -> Any:
        seconds = expressions.number_in(value := find(data, setting), int)
        if seconds is None or seconds < 0:
            is_long = seconds is not None
            why = "references a negative value" if is_long else "cannot be parsed as a long value"
            raise Runtime(f"The SecondsPath parameter {why}: {text} == {java.text(value)}")
        return min(seconds, MOST_SECONDS)

    return read


def _until(state: Fields) -> Expression | None:
    if state.is_jsonata or "TimestampPath" not in state:
        find, text = expressions.typed_query(state, "Timestamp", str), None
    else:
        find, text = _wait_path(state, "TimestampPath")
    if not find:
        if (literal := state.take("Timestamp", str)) is None:
            return None
        if moment_in(literal) is None:
            state.report("String does not match RFC3339 timestamp", "Timestamp")
        find = expressions.constant(literal)

    def read(data: Any, setting: Setting) -> int:
        if (moment := moment_in(value := find(data, setting))) is not None:
            return math.floor(moment)
        if text is None:
            cause = f"The Timestamp field cannot be parsed as an {ISO}: {value}"
            raise QueryError(cause, "Timestamp")
        raise Runtime(
            f"The TimestampPath parameter does not reference a valid {ISO}: "
            f"{text} == {java.text(value)}"
        )

    return read


def _wait_path(state: Fields, name: str) -> tuple[Expression, str]:
    if not (path := expressions.path(state, name, is_reference=True)):
        return expressions.constant(None), ""
    cause = f"The {name} parameter does not reference an input value: {path.text}"
    return expressions.reader(path, lambda *_: Runtime(cause)), path.text
