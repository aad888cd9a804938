"""The APIs that a Task can call, from botocore's models, with Step Functions' spellings."""

import functools
import re
from pathlib import Path
from typing import Any

lazy from botocore.loaders import Loader
lazy from botocore.model import ServiceModel
lazy from botocore.utils import CLIENT_NAME_TO_HYPHENIZED_SERVICE_ID_OVERRIDES

from sfnlab.asl.integration import Integration

# The optimized integrations that are one call of an API: botocore's name for it, and the calls.
OPTIMIZED = {
    "batch": ("batch", ["submitJob"]),
    "dynamodb": ("dynamodb", ["getItem", "putItem", "updateItem", "deleteItem"]),
    "ecs": ("ecs", ["runTask"]),
    "events": ("events", ["putEvents"]),
    "glue": ("glue", ["startJobRun"]),
    "lambda": ("lambda", ["invoke"]),
    "sns": ("sns", ["publish"]),
    "sqs": ("sqs", ["sendMessage"]),
    "states": ("stepfunctions", ["startExecution"]),
}
LEADING_CAPITALS = re.compile(r".(?:[A-Z](?![a-z]))*")
WORD = re.compile(r"[A-Z]+\d*(?![a-z])|[A-Z]?[a-z]+\d*|\d+")
RESERVED_IN_JAVA = {"Null": "Nul", "Equals": "EqualsValue"}


def operation_of(call: Integration) -> Any:
    """botocore's OperationModel, or None."""
    if call.sdk:
        service = _sdk_names().get(call.service)
    else:
        service, actions = OPTIMIZED.get(call.service, ("", []))
        service = service if call.action in actions else None
    return service and _operations(service).get(call.action.lower())


def operation(service: str, name: str) -> Any:
    return _operations(service)[name.lower()]


def spelt(member: str, sdk: bool) -> str:
    """An aws-sdk: integration has the Java SDK's spelling, such as Bool for BOOL."""
    if sdk and (start := LEADING_CAPITALS.match(member)):
        member = start[0].lower() + member[start.end() :]
    member = member[:1].upper() + member[1:]
    return RESERVED_IN_JAVA.get(member, member)


def class_name(name: str) -> str:
    """As the Java SDK names a service or an exception: DynamoDb for DynamoDB."""
    return "".join(word.capitalize() for word in WORD.findall(name))


@functools.cache
def members_of(shape: Any) -> dict[str, str]:
    """A structure's members, by each spelling that a Task's parameters may use."""
    return {spelt(name, sdk): name for name in shape.members for sdk in (True, False)}


@functools.cache
def _operations(service: str) -> dict[str, Any]:
    model = ServiceModel(_loader().load_service_model(service, "service-2"), service)
    return {name.lower(): model.operation_model(name) for name in model.operation_names}


@functools.cache
def _loader() -> Any:
    return Loader([Loader.BUILTIN_DATA_PATH], include_default_search_paths=False)


@functools.cache
def _sdk_names() -> dict[str, str]:
    """botocore's name for each service, by its name in an aws-sdk: ARN."""
    names = {}
    for folder in Path(Loader.BUILTIN_DATA_PATH).iterdir():
        service_id = CLIENT_NAME_TO_HYPHENIZED_SERVICE_ID_OVERRIDES.get(folder.name, folder.name)
        name = re.sub(r"-service$|-", "", service_id)
        names[name] = folder.name
    return {name: service for name, service in names.items() if "." not in service}
