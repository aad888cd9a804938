"""Starting, stopping, redriving and reading executions."""

import math
import random
import uuid
from typing import Any

from sfnlab.asl.language.failures import Failure
from sfnlab.asl.language.json_text import NotJson, loads
from sfnlab.engine.api.map_runs import map_run_in
from sfnlab.engine.api.requests import (
    ApiError,
    Request,
    Response,
    invalid,
    operation,
    without_nulls,
)
from sfnlab.engine.api.state_machines import described, require_active
from sfnlab.engine.execution import DAY, Execution
from sfnlab.engine.machines import Machine

NAME_KEPT_SECONDS = 90 * DAY
REDRIVE_TOKENS, REDRIVE_TOKEN_SECONDS = 10, 15 * 60
WRONG_TYPE = (
    "StateMachineTypeNotSupported",
    "This operation is not supported by this type of state machine",
)
LISTED = (
    *("executionArn", "stateMachineArn", "name", "status", "startDate", "stopDate", "mapRunArn"),
    *("stateMachineVersionArn", "stateMachineAliasArn", "redriveCount", "redriveDate"),
)
OF_A_SYNC_EXECUTION = (*LISTED[:6], "input", "inputDetails", "output")


@operation
def start_execution(request: Request) -> Response:
    execution = _start(request, request.machine(may_be_qualified=True))
    return {"executionArn": execution.arn, "startDate": round(execution.started, 3)}


@operation
def start_sync_execution(request: Request) -> Response:
    if (machine := request.machine(may_be_qualified=True)).type != "EXPRESS":
        raise ApiError(*WRONG_TYPE)
    execution = _start(request, machine)
    request.engine.changed.wait_for(lambda: execution.stopped)
    description = execution.description()
    tenths = math.ceil(round(description["stopDate"] - description["startDate"], 3) * 10)
    answer = {name: description[name] for name in OF_A_SYNC_EXECUTION} | {
        "outputDetails": {"included": True},
        "traceHeader": execution.trace_header,
        "billingDetails": {
            "billedMemoryUsedInMB": 64,
            "billedDurationInMilliseconds": max(tenths, 1) * 100,
        },
    }
    return _included(request, answer | (execution.failure.details if execution.failure else {}))


def input_in(request: Request) -> tuple[Any, str]:
    text = request.get("input", "{}")
    try:
        return loads(text), text
    except NotJson as error:
        problem = str(error) if text.strip() else "Invalid execution input."
        message = f"Invalid State Machine Execution Input: '{problem}'"
        raise ApiError("InvalidExecutionInput", message) from None


def _start(request: Request, machine: Machine) -> Execution:
    require_active(machine)
    given, target = input_in(request), request["stateMachineArn"]
    name = request.name() if "name" in request else str(uuid.uuid4())
    if machine.type == "EXPRESS":
        arn = machine.arn_of("express", f":{name}:{uuid.uuid4()}")
    else:
        arn = machine.arn_of("execution", f":{name}")
    earlier = request.engine.executions.get(arn)
    if earlier and earlier.machine is machine:
        if earlier.status == "RUNNING" and earlier.input_text == given[1]:
            return earlier
        if request.now <= (earlier.stopped or math.inf) + NAME_KEPT_SECONDS:
            raise ApiError("ExecutionAlreadyExists", f"Execution Already Exists: '{arn}'")
    if alias := machine.aliases.get(target):
        (route,) = random.choices(alias.routes, [route["weight"] for route in alias.routes])
        target = route["stateMachineVersionArn"]
    version = machine.versions.get(target)
    execution = Execution(request.engine, machine, (version or machine).revision, arn, given)
    execution.alias_arn = alias.arn if alias else None
    execution.version_arn = version.arn if version else None
    execution.trace_header = request.get("traceHeader")
    execution.start()
    return execution


@operation
def stop_execution(request: Request) -> Response:
    execution = _execution(request)
    execution.stop(Failure(request.get("error"), request.get("cause")))
    return {"stopDate": round(execution.stopped or request.now, 3)}


@operation
def redrive_execution(request: Request) -> Response:
    execution, token = _execution(request), request.get("clientToken")
    for earlier, moment in execution.redrive_tokens:
        if earlier == token and request.now - moment <= REDRIVE_TOKEN_SECONDS:
            return {"redriveDate": moment}
    reason = execution.why_not_redrivable()
    if execution.map_run:
        reason = "A child execution is redriven by redriving its Map Run's parent"
    if reason:
        raise ApiError("ExecutionNotRedrivable", reason)
    execution.redrive()
    if token:
        execution.redrive_tokens = (*execution.redrive_tokens, (token, request.now))[
            -REDRIVE_TOKENS:
        ]
    return {"redriveDate": request.now}


@operation
def describe_execution(request: Request) -> Response:
    execution = _execution(request, may_be_express_child=True)
    return _included(request, execution.description() | {"traceHeader": execution.trace_header})


@operation
def describe_state_machine_for_execution(request: Request) -> Response:
    execution = _execution(request)
    run = execution.map_run
    return described(execution.revision, request) | {
        "stateMachineArn": execution.machine_arn,
        "name": execution.machine.name,
        "updateDate": execution.revision.date,
        "mapRunArn": run and run.arn,
        "label": run and run.label,
    }


@operation
def get_execution_history(request: Request) -> Response:
    history, with_data = _execution(request).history, request.get("includeExecutionData", True)
    step = -1 if request.get("reverseOrder") else 1
    numbers = range(1, history.count + 1)[::step]
    return request.page(
        "events", numbers, lambda n: n * step, lambda n: history.event(n, with_data)
    )


@operation
def list_executions(request: Request) -> Response:
    status, redriven = request.get("statusFilter"), request.get("redriveFilter")
    if ("stateMachineArn" in request) == ("mapRunArn" in request):
        raise invalid("Exactly one of stateMachineArn and mapRunArn must be specified")
    if "mapRunArn" in request:
        found = [child for child in map_run_in(request).children if child.status != "PENDING"]
    else:
        found = _executions_of(request)
        if status == "PENDING_REDRIVE" or redriven:
            raise invalid("PENDING_REDRIVE and redriveFilter need a mapRunArn")
    found = [
        each
        for each in found
        if status in (None, each.status)
        and redriven in (None, "REDRIVEN" if each.redrive_count else "NOT_REDRIVEN")
    ]

    def latest_first(each: Execution) -> list[float]:
        return [-(each.stopped or each.redriven or each.started), -each.serial]

    def show(each: Execution) -> dict[str, Any]:
        description = each.description() | {"itemCount": each.item_count or None}
        return without_nulls({name: description.get(name) for name in (*LISTED, "itemCount")})

    return request.page("executions", sorted(found, key=latest_first), latest_first, show)


def _executions_of(request: Request) -> list[Execution]:
    machine, arn = request.machine(may_be_qualified=True), request["stateMachineArn"]
    if machine.type == "EXPRESS":
        raise ApiError(*WRONG_TYPE)
    return [
        each
        for each in request.engine.executions.values()
        if each.machine is machine and not each.map_run
        if arn in (machine.arn, each.version_arn, each.alias_arn)
    ]


def _execution(request: Request, may_be_express_child: bool = False) -> Execution:
    is_child = may_be_express_child and "/" in request["executionArn"]
    arn = request.arn("executionArn", "execution", *["express"] * is_child)
    if not (execution := request.engine.executions.get(arn)):
        raise ApiError("ExecutionDoesNotExist", f"Execution Does Not Exist: '{arn}'")
    return execution


def _included(request: Request, description: dict[str, Any]) -> dict[str, Any]:
    if request.get("includedData") != "METADATA_ONLY":
        return description
    hidden = {f"{name}Details": {"included": False} for name in ("input", "output")}
    return description | hidden | dict.fromkeys(["input", "output", "error", "cause"])
