"""Creating, changing and deleting state machines, and tagging them."""

import contextlib
import uuid
from typing import Any

from botocore.exceptions import ClientError

from sfnlab.asl.language import compiler, services
from sfnlab.asl.language.diagnostics import InvalidDefinition
from sfnlab.asl.language.model import Program, Task
from sfnlab.engine.api.requests import (
    ApiError,
    Request,
    Response,
    invalid,
    operation,
    without_nulls,
)
from sfnlab.engine.api.versions import publish
from sfnlab.engine.integrations.jobs import JOBS
from sfnlab.engine.machines import Machine, Revision

DEFAULTS: dict[str, Any] = {
    "loggingConfiguration": {"level": "OFF", "includeExecutionData": False},
    "tracingConfiguration": {"enabled": False},
}
OWN_KEY = {"type": "AWS_OWNED_KEY"}
SETTINGS = "definition", "roleArn", "encryptionConfiguration", *DEFAULTS
MOST_TAGS = 50


@operation
def create_state_machine(request: Request) -> Response:
    arn, kind = request.new_arn("stateMachine"), request.get("type", "STANDARD")
    revision = Revision(*_checked(request, DEFAULTS, kind), request.now)
    if not (machine := request.engine.machines.get(arn)):
        machine = Machine(arn, kind, revision, request.now, tagged({}, request))
        request.engine.machines[arn] = machine
    require_active(machine)
    # The same request again is accepted, and a different role or tags in it are not applied.
    is_same = machine.revision.settings | {"roleArn": request["roleArn"]} == revision.settings
    if not (is_same and machine.type == kind):
        raise ApiError("StateMachineAlreadyExists", f"State Machine Already Exists: '{arn}'")
    return {"stateMachineArn": arn, "creationDate": machine.created} | _published(request, machine)


@operation
def update_state_machine(request: Request) -> Response:
    require_active(machine := request.machine())
    if not request.keys() & set(SETTINGS):
        settings = (
            "the definition, the role ARN, the LoggingConfiguration, or the TracingConfiguration"
        )
        raise ApiError("MissingRequiredParameter", f"Either {settings} must be specified")
    changed = _checked(request, machine.revision.settings, machine.type)
    if changed[0] != machine.revision.settings:
        machine.revision = Revision(*changed, request.now, str(uuid.uuid4()))
    answer = {"updateDate": request.now, "revisionId": machine.revision.id}
    return answer | _published(request, machine)


@operation
def delete_state_machine(request: Request) -> Response:
    if machine := request.engine.machines.get(request.arn("stateMachineArn", "stateMachine")):
        machine.is_deleted = True
        request.engine.remove_if_idle(machine)
    return None


@operation
def describe_state_machine(request: Request) -> Response:
    arn, _, label = request["stateMachineArn"].partition("/")
    request["stateMachineArn"] = arn
    machine = request.machine(may_be_qualified=True)
    if arn in machine.aliases:
        raise invalid(f"Describe an alias with DescribeStateMachineAlias: {arn}")
    version = machine.versions.get(arn)
    return described(version.revision if version else machine.revision, request) | {
        "stateMachineArn": arn,
        "name": machine.name,
        "type": machine.type,
        "status": "DELETING" if machine.is_deleted else "ACTIVE",
        "creationDate": (version or machine).created,
        "description": version and version.description,
        "label": label or None,
    }


def described(revision: Revision, request: Request) -> dict[str, Any]:
    hidden = {"definition": "{}"} if request.get("includedData") == "METADATA_ONLY" else {}
    references = revision.program.variable_references or None
    return (
        revision.settings | hidden | {"revisionId": revision.id, "variableReferences": references}
    )


@operation
def list_state_machines(request: Request) -> Response:
    machines = request.engine.machines
    arns = sorted(arn for arn in machines if arn.startswith(request.prefix))

    def show(arn: str) -> dict[str, Any]:
        each = machines[arn]
        return {
            "stateMachineArn": arn,
            "name": each.name,
            "type": each.type,
            "creationDate": each.created,
        }

    return request.page("stateMachines", arns, str, show)


@operation
def validate_state_machine_definition(request: Request) -> Response:
    try:
        found = compiler.diagnose(
            compiler.parse(request["definition"]), request.get("type") == "EXPRESS"
        )
    except InvalidDefinition as refusal:
        found = refusal.diagnostics
    wanted = [each for each in found if each.severity in ("ERROR", request.get("severity"))]
    most, fields = request.get("maxResults") or 100, ("severity", "code", "message", "location")
    return {
        "result": "FAIL" if any(each.severity == "ERROR" for each in found) else "OK",
        "diagnostics": [without_nulls({f: getattr(x, f) for f in fields}) for x in wanted[:most]],
        "truncated": len(wanted) > most,
    }


@operation
def tag_resource(request: Request) -> Response:
    tags = _tags_of(request)
    tags |= tagged(tags, request)
    return None


@operation
def untag_resource(request: Request) -> Response:
    tags = _tags_of(request)
    for key in request["tagKeys"]:
        tags.pop(key, None)
    return None


@operation
def list_tags_for_resource(request: Request) -> Response:
    return {"tags": [{"key": key, "value": value} for key, value in _tags_of(request).items()]}


def tagged(tags: dict[str, str], request: Request) -> dict[str, str]:
    if not all(tag.get("key") for tag in request.get("tags", [])):
        raise invalid("Each tag needs a key.")
    tags = tags | {tag["key"]: tag.get("value") or "" for tag in request.get("tags", [])}
    if len(tags) > MOST_TAGS:
        raise ApiError("TooManyTags", f"A resource can have {MOST_TAGS} tags.")
    return tags


def require_active(machine: Machine) -> None:
    if machine.is_deleted:
        raise ApiError("StateMachineDeleting", f"State Machine is being deleted: '{machine.arn}'")


def require_role(role: str) -> None:
    if not (role.startswith("arn:") and role.split(":")[2:3] == ["iam"] and role.count(":") > 4):
        raise ApiError("InvalidArn", f"Invalid Role Arn: '{role}'")


def _tags_of(request: Request) -> dict[str, str]:
    arn = request.arn("resourceArn", "stateMachine", "activity")
    if not (found := request.engine.machines.get(arn) or request.engine.activities.get(arn)):
        raise ApiError("ResourceNotFound", f"Resource not found: '{arn}'")
    return found.tags


def _published(request: Request, machine: Machine) -> dict[str, str]:
    if not request.get("publish"):
        return {}
    return {
        "stateMachineVersionArn": publish(
            machine, request.get("versionDescription"), request.now
        ).arn
    }


def _checked(request: Request, before: dict[str, Any], kind: str) -> tuple[dict[str, Any], Program]:
    if "versionDescription" in request and not request.get("publish"):
        raise invalid("Version description can only be set when publish is true")
    settings = before | {
        name: DEFAULTS[name] | without_nulls(request[name]) if name in DEFAULTS else request[name]
        for name in SETTINGS
        if name in request
    }
    program = compiler.compile_definition(settings["definition"], kind == "EXPRESS")
    require_role(settings["roleArn"])
    if "loggingConfiguration" in request:
        _check_logging(request, settings["loggingConfiguration"])
    encryption = settings.get("encryptionConfiguration", OWN_KEY)
    if (encryption["type"] == "CUSTOMER_MANAGED_KMS_KEY") != ("kmsKeyId" in encryption):
        problem = "A kmsKeyId goes with the type CUSTOMER_MANAGED_KMS_KEY, and only with it."
        raise ApiError("InvalidEncryptionConfiguration", problem)
    _check_managed_rules(request, program, settings["roleArn"])
    return settings, program


def _check_logging(request: Request, logging: dict[str, Any]) -> None:
    destinations = logging.get("destinations", [])
    arns = [(x.get("cloudWatchLogsLogGroup") or {}).get("logGroupArn") or "" for x in destinations]
    if len(arns) > 1 or (not arns and logging["level"] != "OFF"):
        problem = "Must specify exactly one Log Destination."
    elif arns and not arns[0].endswith(":*"):
        problem = "Log Group ARN must be provided with '*' qualifier."
    elif arns and not _log_group_exists(request, arns[0]):
        problem = "Log Destination not found."
    else:
        return
    raise ApiError("InvalidLoggingConfiguration", f"Invalid Logging Configuration: {problem}")


def _log_group_exists(request: Request, arn: str) -> bool:
    name, describe = arn.split(":")[-2], services.operation("logs", "DescribeLogGroups")
    with contextlib.suppress(ClientError):
        groups = request.engine.world.call(request.caller, describe, {"logGroupNamePrefix": name})
        return any(group["logGroupName"] == name for group in groups["logGroups"])
    return False


def _check_managed_rules(request: Request, program: Program, role: str) -> None:
    """Step Functions creates the rule of a `.sync` under the role. Under another, it only polls."""
    for task in program.states.values():
        if isinstance(task, Task) and task.call.pattern == "sync" and not task.credentials:
            job, (account, region, *_) = JOBS.get(task.call.service), request.caller
            rule = job and job.rule and f"arn:aws:events:{region}:{account}:rule/{job.rule}"
            for action in "events:PutRule", "events:PutTargets", "events:DescribeRule":
                if rule and request.engine.world.denial(role, action, rule):
                    problem = (
                        f"is not authorized to create managed-rule. It needs {action} on {rule}."
                    )
                    raise ApiError("AccessDeniedException", f"'{role}' {problem}")
