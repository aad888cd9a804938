"""Versions of a state machine, and the aliases that route to them."""

import re
from typing import Any

from sfnlab.engine.api.requests import (
    ApiError,
    Request,
    Response,
    broken,
    invalid,
    operation,
    unqualified,
)
from sfnlab.engine.machines import Alias, Machine, Version

ALIAS_NAME = r"^(?=.*[a-zA-Z_\-\.])[a-zA-Z0-9_\-\.]+$"
NOT_FOUND = "ResourceNotFound", "Request references a resource that does not exist."


def publish(machine: Machine, description: str | None, now: float) -> Version:
    """A revision is published only once."""
    latest = next(reversed(machine.versions.values()), None)
    if not latest or latest.revision is not machine.revision:
        machine.last_version += 1
        latest = Version(
            f"{machine.arn}:{machine.last_version}", machine.revision, now, description
        )
        machine.versions[latest.arn] = latest
    return latest


@operation
def publish_state_machine_version(request: Request) -> Response:
    machine = request.machine()
    current = machine.revision.id or "INITIAL"
    if request.get("revisionId", current) != current:
        raise ApiError(
            "ConflictException",
            f"Failed to publish the State Machine version for revision {request['revisionId']}. "
            f"The current State Machine revision is {current}.",
        )
    version = publish(machine, request.get("description"), request.now)
    return {"creationDate": version.created, "stateMachineVersionArn": version.arn}


@operation
def list_state_machine_versions(request: Request) -> Response:
    return request.page(
        "stateMachineVersions",
        list(request.machine().versions.values())[::-1],
        lambda each: -int(each.arn.rpartition(":")[2]),
        lambda each: {"stateMachineVersionArn": each.arn, "creationDate": each.created},
    )


@operation
def delete_state_machine_version(request: Request) -> Response:
    arn = request.arn("stateMachineVersionArn", "stateMachine")
    if machine := request.engine.machines.get(unqualified(arn)):
        if names := [_name(each) for each in machine.aliases.values() if _routes_to(each, arn)]:
            raise ApiError(
                "ConflictException",
                "Version to be deleted must not be referenced by an alias. "
                f"Current list of aliases referencing this version: [{', '.join(names)}]",
            )
        machine.versions.pop(arn, None)
    return None


@operation
def create_state_machine_alias(request: Request) -> Response:
    if not re.fullmatch(ALIAS_NAME, name := request["name"]):
        rule = f"satisfy regular expression pattern: {ALIAS_NAME}"
        raise invalid(f"1 validation error detected: {broken(f"'{name}'", 'name', rule)}")
    machine, routes = _routed_machine(request), request["routingConfiguration"]
    wanted = Alias(f"{machine.arn}:{name}", routes, request.get("description"), *[request.now] * 2)
    alias = machine.aliases.setdefault(wanted.arn, wanted)
    if (alias.routes, alias.description) != (wanted.routes, wanted.description):
        raise ApiError(
            "ConflictException",
            "Failed to create alias because an alias with the same name and a different "
            "routing configuration already exists.",
        )
    return {"stateMachineAliasArn": alias.arn, "creationDate": alias.created}


@operation
def update_state_machine_alias(request: Request) -> Response:
    alias = _alias(request)
    if "routingConfiguration" in request:
        if _routed_machine(request).arn != unqualified(alias.arn):
            raise invalid("An alias must route to versions of its own state machine.")
        alias.routes = request["routingConfiguration"]
    alias.description, alias.updated = request.get("description", alias.description), request.now
    return {"updateDate": alias.updated}


@operation
def describe_state_machine_alias(request: Request) -> Response:
    alias = _alias(request)
    return {
        "stateMachineAliasArn": alias.arn,
        "name": _name(alias),
        "description": alias.description,
        "routingConfiguration": alias.routes,
        "creationDate": alias.created,
        "updateDate": alias.updated,
    }


@operation
def delete_state_machine_alias(request: Request) -> Response:
    arn = request.arn("stateMachineAliasArn", "stateMachine")
    if machine := request.engine.machines.get(unqualified(arn)):
        machine.aliases.pop(arn, None)
    return None


@operation
def list_state_machine_aliases(request: Request) -> Response:
    machine, arn = request.machine(may_be_qualified=True), request["stateMachineArn"]
    aliases = [x for x in machine.aliases.values() if arn == machine.arn or _routes_to(x, arn)]

    def key(alias: Alias) -> list[Any]:
        return [alias.created, alias.arn]

    return request.page(
        "stateMachineAliases",
        sorted(aliases, key=key),
        key,
        lambda each: {"stateMachineAliasArn": each.arn, "creationDate": each.created},
    )


def _name(alias: Alias) -> str:
    return alias.arn.rpartition(":")[2]


def _routes_to(alias: Alias, version: str) -> bool:
    return any(route["stateMachineVersionArn"] == version for route in alias.routes)


def _alias(request: Request) -> Alias:
    arn = request.arn("stateMachineAliasArn", "stateMachine")
    machine = request.engine.machines.get(unqualified(arn))
    if not (machine and arn in machine.aliases):
        raise ApiError(*NOT_FOUND)
    return machine.aliases[arn]


def _routed_machine(request: Request) -> Machine:
    routes = request["routingConfiguration"]
    arns = [route["stateMachineVersionArn"] for route in routes]
    received, weights = f"Received: [{', '.join(arns)}]", [route["weight"] for route in routes]
    if not all(arn.count(":") == 7 and arn.rpartition(":")[2].isdigit() for arn in arns):
        raise invalid(f"Routing configuration must contain state machine version ARNs. {received}")
    if len(set(arns)) < len(arns):
        problem = "must contain distinct state machine version ARNs"
        raise invalid(f"Routing configuration {problem}. {received}")
    if sum(weights) != 100:
        raise invalid(f"Sum of routing configuration weights must equal 100. Received: {weights}")
    machine = request.engine.machines.get(unqualified(arns[0]))
    if not (machine and all(arn in machine.versions for arn in arns)):
        raise ApiError(*NOT_FOUND)
    return machine
