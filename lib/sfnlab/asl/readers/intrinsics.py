"""Fills in as much of a CloudFormation value as the template alone decides."""

from typing import Any

from sfnlab.asl.definition import Json, mapping
from sfnlab.asl.integration import PLACEHOLDER

FUNCTION = "arn:aws:lambda:::function:name"
# Only the kind of ARN matters: it is what tells a Task's pattern.
ARNS = {
    "AWS::Lambda::Function": FUNCTION,
    "AWS::Lambda::Alias": FUNCTION,
    "AWS::Lambda::Version": FUNCTION,
    "AWS::Serverless::Function": FUNCTION,
    "AWS::StepFunctions::Activity": "arn:aws:states:::activity:name",
}


def resolve(value: Any, resources: Json) -> Any:
    """What only a deployment decides, such as a parameter or a condition, becomes a placeholder."""
    if isinstance(value, list):
        return [resolve(item, resources) for item in value]
    if not isinstance(value, dict):
        return value
    resolved = {key: resolve(item, resources) for key, item in value.items()}
    if len(resolved) != 1:
        return resolved
    match next(iter(resolved.items())):
        case ("Ref" | "Fn::GetAtt", str(name) | [str(name), *_]):
            return _reference(name, resources)
        case ("Fn::Sub", str(text)):
            return _sub(text, {}, resources)
        case ("Fn::Sub", [str(text), dict(variables)]):
            return _sub(text, variables, resources)
        case ("Fn::Join", [str(separator), list(parts)]):
            return separator.join(map(str, parts))
        case ("Fn::ToJsonString", document):
            return document
        case (str(function), _) if function.startswith("Fn::"):
            return "${" + function + "}"
    return resolved


def substitute(value: Any, substitutions: Json) -> Any:
    """Applies DefinitionSubstitutions to every string of a definition."""
    if isinstance(value, list):
        return [substitute(item, substitutions) for item in value]
    if isinstance(value, dict):
        return {key: substitute(item, substitutions) for key, item in value.items()}
    if isinstance(value, str):
        return PLACEHOLDER.sub(lambda match: str(substitutions.get(match[1], match[0])), value)
    return value


def _reference(name: str, resources: Json) -> str:
    kind = mapping(resources.get(name.partition(".")[0])).get("Type")
    return ARNS.get(str(kind), "${" + name + "}")


def _sub(text: str, variables: Json, resources: Json) -> str:
    def value(name: str) -> str:
        if name.startswith("!"):  # ${!x} is Fn::Sub's way to write ${x}
            return "${" + name[1:] + "}"
        return str(variables[name]) if name in variables else _reference(name, resources)

    return PLACEHOLDER.sub(lambda match: value(match[1]), text)
