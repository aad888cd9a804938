"""Refuses, when it is created, a definition with a typo that AWS would refuse."""

import difflib
import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from localstack.aws.api.stepfunctions import InvalidDefinition

from sfnlab.bundle import DATA
from sfnlab.emulator.plugins import engine, intrinsics
from sfnlab.emulator.plugins.unsupported import not_supported

INTEGRATION = re.compile(r"arn:[^:]*:states:[^:]*:[^:]*:([^:]+):([^.]+)(?:\.(.*))?")
TABLE = tomllib.loads((DATA / "integrations.toml").read_text())
EXPRESS_CHILDREN = re.compile(r'("ProcessorConfig"\s*:\s*\{[^}]*)"EXPRESS"')
TEMPLATES = "Parameters", "ResultSelector", "ItemSelector", "Assign"


def _faults(machine: dict[str, Any], is_jsonata: bool, place: str = "") -> Iterator[str]:
    states = machine["States"]
    targets = [machine["StartAt"]]
    for name, state in states.items():
        here = f"{place}/States/{name}"
        holders = [state, *state.get("Choices", []), *state.get("Catch", [])]
        targets += [each[key] for each in holders for key in ("Next", "Default") if key in each]
        problems = [(each, "/Resource") for each in _resource_faults(state.get("Resource", "arn:"))]
        if state["Type"] not in ("Choice", "Fail", "Succeed") and not {"Next", "End"} & set(state):
            problems.append(("A state needs either Next or End", ""))
        if not is_jsonata and state.get("QueryLanguage") != "JSONata":
            for key in TEMPLATES:
                templates = [holder.get(key) for holder in holders]
                problems += [(each, f"/{key}") for each in _path_faults(templates)]
        for problem, field in problems:
            yield f"SCHEMA_VALIDATION_FAILED: {problem} at {here}{field}"
        for nested in engine.machines_in(state):
            yield from _faults(nested, is_jsonata, here)
    for target in targets:
        if target not in states:
            yield f"MISSING_TRANSITION_TARGET: Missing 'Next' target: {target}"


def _resource_faults(resource: str) -> Iterator[str]:
    if not resource.startswith("arn:"):
        yield "A Resource starts with arn:aws:states:::"
    elif (integration := INTEGRATION.fullmatch(resource)) and integration[1] != "activity":
        service, call, suffix = integration.groups()
        patterns = TABLE["sdk"] if service == "aws-sdk" else TABLE["optimized"].get(service, {})
        sync = patterns.get("sync") or []
        takes = {
            None: bool(patterns),
            "waitForTaskToken": patterns.get("callback"),
            "sync": call in sync,
            "sync:2": service == "states",
        }
        if not takes.get(suffix):
            yield f"{resource} is not recognized"


def _path_faults(template: Any) -> Iterator[str]:
    if isinstance(template, list):
        for each in template:
            yield from _path_faults(each)
    elif isinstance(template, dict):
        for key, value in template.items():
            if not key.endswith(".$"):
                yield from _path_faults(value)
            elif not (
                isinstance(value, str) and (value.startswith("$") or intrinsics.parse(value))
            ):
                yield (
                    f"The value for the field '{key}' must be a valid JSONPath or a valid "
                    "intrinsic function call"
                )


def _beyond_us(state: dict[str, Any]) -> str:
    """What the language allows and we cannot run."""
    if "ItemBatcher" in state:
        return "ItemBatcher"
    resource = state.get("Resource", "")
    return "" if not resource or re.match("arn:[^:]*:(states|lambda):", resource) else str(resource)


def _validate(definition: str, static_analysers: list[Any]) -> None:
    try:
        machine = json.loads(definition)
        faults = ", ".join(_faults(machine, machine.get("QueryLanguage") == "JSONata"))
    except AttributeError, KeyError, TypeError, ValueError:
        machine, faults = {"States": {}}, ""  # not even the right shape, as the parser will explain
    if faults:
        raise InvalidDefinition(f"Invalid State Machine Definition: '{faults}'")
    for name, state in engine.states_in(machine):
        if what := _beyond_us(state):
            raise not_supported(f"{what} (in {name})")
    try:
        _parse(definition, static_analysers)
    except InvalidDefinition as error:
        raise InvalidDefinition(_in_plain_words(error.message)) from None


def _in_plain_words(complaint: str) -> str:
    """LocalStack passes on its parser's list of expected tokens, or the whole definition."""
    syntax = re.search(r'line \d+:\d+, at ("[^"]*"|\S+), (.*?)(, .line |$)', complaint)
    if twice := re.search(
        r"(?:Redefinition of|redefines).*?\((\w+)\|.* to .*?\((\w+)\|", complaint
    ):
        return f"A state cannot have both {twice[1]} and {twice[2]}"
    if missing := re.search(r"Missing (\S+) .*in props", complaint):
        return f"{missing[1]} is missing"
    if not syntax:
        return re.sub(
            r"^Error=\w+ Args=\[.(.*).\]$", r"\1", complaint.partition(" in definition '")[0]
        )
    found, expected = syntax[1], syntax[2].replace("\\", "").partition("expecting")[2]
    if "STRINGPATH" in expected:
        return f"{found} is not a path: a path starts with $"
    if "'['" in syntax[2].replace("\\", ""):
        return f"{found} should be a list"
    if found.startswith('"$') and "STRINGJSONATA" in expected:
        return f"{found} is not valid there. A JSONata expression goes between {{% and %}}."
    close = difflib.get_close_matches(found, re.findall(r'"[\w.]+"', expected), n=1)
    return f"{found} is not valid there." + (f" Did you mean {close[0]}?" if close else "")


def _read_express_children_as_standard(definition: str) -> Any:
    """A Distributed Map starts no child executions here, so their type changes nothing."""
    return _read(EXPRESS_CHILDREN.sub(r'\1"STANDARD"', definition))


_read = engine.Parser.parse
engine.Parser.parse = staticmethod(_read_express_children_as_standard)
_parse = engine.Provider._validate_definition
engine.Provider._validate_definition = staticmethod(_validate)
