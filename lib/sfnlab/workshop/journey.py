"""Puts together all that happened to one request, from the recorded calls and the histories."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from IPython.display import HTML

from sfnlab.asl.visits import details
from sfnlab.views.execution.journey import Hop, Party, journey_svg
from sfnlab.views.execution.svg import scrolling
lazy from sfnlab.workshop.lesson import Lesson

CLIENT, GATEWAY = Party("client", ""), Party("API", "gateway")
KINDS = {
    "sqs": "queue",
    "dynamodb": "table",
    "lambda": "function",
    "stepfunctions": "workflow",
    "s3": "bucket",
    "ses": "email",
    "sns": "topic",
}
ENDINGS = {
    "TaskFailed": "the attempt fails",
    "TaskTimedOut": "the wait times out",
    "ExecutionSucceeded": "succeeds",
    "ExecutionFailed": "fails",
    "ExecutionAborted": "is stopped",
    "ExecutionTimedOut": "times out",
}


def journey(lab: Lesson, request_id: str, until: float = math.inf) -> HTML:
    hops = [hop for hop in hops_of(lab, request_id) if hop.time <= until]
    if not hops:
        raise LookupError(f"No call has been about {request_id!r}. Give the id of a request.")
    return HTML(scrolling(journey_svg(request_id, hops)))


def hops_of(lab: Lesson, request_id: str) -> list[Hop]:
    # The record is searched for text, so use the longest part of the id that nothing escapes.
    marker = max(re.findall(r"[A-Za-z0-9_.-]+", request_id), key=len, default=request_id)
    runs = list(_executions(lab, marker))
    workflow = _party(lab, runs[0]["stateMachineArn"] if runs else "workflow", "workflow")
    calls = lab.instrument("calls", about=marker)["calls"]
    functions = lab.client("lambda").list_functions()["Functions"]
    kinds = {function["FunctionName"]: "function" for function in functions}
    kinds |= {run["stateMachineArn"].split(":")[6]: "workflow" for run in runs}
    hops = [hop for call in calls if (hop := _hop(lab, call, workflow, kinds))]
    hops += [*_endings(lab, runs), *_exchanges(lab, request_id)]
    return list(_joined(sorted(hops, key=lambda hop: hop.time)))


def _party(lab: Lesson, name: str, kind: str) -> Party:
    """Without the lesson's prefix, and without what CloudFormation adds."""
    name = re.split(r"[:/]", name)[-1].removeprefix(lab.name(""))
    return Party(re.sub(r"^\w+-([A-Z]\w+)-\w+$", r"\1", name), kind)


def _hop(lab: Lesson, call: dict[str, Any], workflow: Party, kinds: dict[str, str]) -> Hop | None:
    operation, kind = call["operation"], KINDS.get(call["service"])
    if kind is None or operation.startswith(("DeleteMessage", "GetQueue", "Describe")):
        return None
    if operation.startswith("SendTask") or operation == "StopExecution":
        target = workflow
    else:
        resource = next(iter(call["resources"]), call["service"])
        target = _party(lab, "reviewer" if kind == "email" else resource, kind)
    caller = {"client": CLIENT, "aws": GATEWAY}.get(call["caller"]) or _party(
        lab, call["caller"], kinds.get(call["caller"], "")
    )
    trouble = call["fault"] or call["error"] or ""
    if operation == "ReceiveMessage":
        return Hop(call["time"], target, caller, "delivers", call["got_token"], trouble)
    if call["got_token"] and not call["sent_token"]:
        return Hop(call["time"], target, caller, operation, True, trouble)
    return Hop(
        call.get("began", call["time"]), caller, target, operation, call["sent_token"], trouble
    )


def _executions(lab: Lesson, marker: str) -> Iterator[dict[str, Any]]:
    sfn = lab.client("stepfunctions")
    for machine in sfn.list_state_machines(maxResults=1000)["stateMachines"]:
        if machine["type"] == "STANDARD" and machine["name"].startswith(lab.name("")):
            listed = sfn.list_executions(
                stateMachineArn=machine["stateMachineArn"], maxResults=1000
            )
            for each in reversed(listed["executions"]):
                if marker in sfn.describe_execution(executionArn=each["executionArn"])["input"]:
                    yield each


def _endings(lab: Lesson, runs: list[dict[str, Any]]) -> Iterator[Hop]:
    for number, run in enumerate(runs, 1):
        which = f"execution {number}: " if len(runs) > 1 else ""
        workflow = _party(lab, run["stateMachineArn"], "workflow")
        for event in lab.execution(run["executionArn"]).history:
            if what := ENDINGS.get(event["type"]):
                error = details(event).get("error", "") if what.endswith("fails") else ""
                yield Hop(
                    event["timestamp"].timestamp(), workflow, None, which + what, False, error
                )


def _exchanges(lab: Lesson, request_id: str) -> Iterator[Hop]:
    """The vendor does not know which function is at the other end. `_joined` fills that in."""
    for name, vendor in lab.vendors.items():
        party = Party(name, "outside AWS")
        for each in vendor.exchanges(request_id):
            is_refused = bool(each.reply) and not 200 <= (each.reply or 0) < 300
            trouble = each.fault or (f"HTTP {each.reply}" if is_refused else "")
            if each.call == "webhook":
                yield Hop(each.time, party, GATEWAY, f"posts {each.status}", False, trouble)
            elif each.fault == "committed late":
                yield Hop(each.time, party, None, each.call.replace("_", " "), False, trouble)
            else:
                yield Hop(each.time, GATEWAY, party, each.call.replace("_", " "), False, trouble)


def _joined(hops: list[Hop]) -> Iterator[Hop]:
    """Leaves the gateway out: a webhook goes to the function that it invokes."""
    function = CLIENT
    for index, hop in enumerate(hops):
        if hop.by == GATEWAY and hop.to and hop.to.kind == "outside AWS":
            yield replace(hop, by=function)
        elif hop.to == GATEWAY:
            invoked = (later.to for later in hops[index:] if later.by == GATEWAY)
            to = next((party for party in invoked if party and party.kind == "function"), GATEWAY)
            yield replace(hop, to=to)
        elif hop.by != GATEWAY:
            yield hop
        ends = [party for party in (hop.by, hop.to) if party and party.kind == "function"]
        function = ends[-1] if ends else function
