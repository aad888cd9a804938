"""Sends the reference pipeline requests under seeded faults, and checks how every one ends.

The explorer keeps its requests apart. Here they share batches, so one's crash reaches the others.

Usage: bench_soak.py [REQUESTS...]
"""

import contextlib
import random
import sys
import time
from collections import Counter
from dataclasses import dataclass

import psutil

from sfnlab.vendor import Fault
from sfnlab.workshop import Lesson
from sfnlab.workshop.deployment import Pipeline

SEED = 1
AT_ONCE = 60
# Five deliveries, as AWS advises, and a payment's wait that is long enough for all of them.
PARAMETERS = {"MaxReceiveCount": 5, "PaymentTimeoutSeconds": 600}
TARGETS = {100: (90, 1500), 1000: (450, 2500)}  # seconds, MB

# Each story's weight, and the error that it must end with.
STORIES = {
    "completes": (70, None),
    "declined": (8, "VendorFailed"),
    "order placed": (8, None),
    "payment declined": (4, "VendorFailed"),
    "approved": (2, None),
    "rejected": (2, "Rejected"),
    "webhook lost": (3, None),
    "vendor silent": (3, "TimedOut"),
}
CRASH_POINTS = [
    ("starter", "stepfunctions:StartExecution"),
    ("worker", "dynamodb:UpdateItem"),
    ("webhook", "dynamodb:UpdateItem"),
    ("steward", "dynamodb:UpdateItem"),
]


@dataclass(frozen=True)
class Request:
    id: str
    story: str


def send(pipeline: Pipeline, number: int, faults: Counter[str]) -> Request:
    dice = random.Random(f"{SEED}/{number}")
    (story,) = dice.choices(list(STORIES), [weight for weight, _ in STORIES.values()])
    request = Request(f"soak-{number:05}", story)

    def happens(fault: str, chance: float) -> bool:
        faults[fault] += (rolled := dice.random() < chance)
        return rolled

    def plan(**fixed: object) -> dict[str, object]:
        seconds = dice.choice([0, 0, 60])  # Jobs that end together race each other.
        return {
            "seconds": seconds,
            "result": request.id,
            "webhooks": 3 if happens("duplicated webhooks", 0.2) else 1,
            "refusals": [dice.choice([500, 429])] if happens("vendor errors", 0.1) else [],
            # Half of these arrive after the result.
            "progress": [(dice.uniform(0, 2 * seconds), "IN_PROGRESS")]
            if happens("reports out of turn", 0.2)
            else [],
            **fixed,
        }

    twists = {
        "declined": {"outcome": "FAILED"},
        "webhook lost": {"webhooks": 0},
        "vendor silent": {"seconds": None},
    }
    vendor_plan = plan(**twists.get(story, {}))
    if happens("vendor hangs", 0.02):
        vendor_plan["faults"] = [Fault("submit", "lost response")]
    elif happens("late commits", 0.02):
        vendor_plan["faults"] = [Fault("submit", "late commit")]
    elif happens("workers killed after submitting", 0.03):
        worker = pipeline.functions["worker"]
        vendor_plan["before_reply"] = lambda _: pipeline.lab.crash(worker, containing=request.id)
    pipeline.vendor.plan(request.id, **vendor_plan)

    order = story in ("order placed", "payment declined")
    if order:
        outcome = "FAILED" if story == "payment declined" else "COMPLETED"
        pipeline.payment.plan(request.id, **plan(outcome=outcome))
        pipeline.fulfilment.plan(request.id, **plan())
    if happens("crashes set on an AWS call", 0.1):
        function, call = dice.choice(CRASH_POINTS)
        moment = {dice.choice(["before", "after"]): call}
        pipeline.lab.crash(pipeline.functions[function], containing=request.id, **moment)

    approval = story in ("approved", "rejected")
    for _ in range(2 if happens("duplicated requests", 0.15) else 1):
        pipeline.submit(request.id, order=order, approval=approval)
    return request


def problems_of(pipeline: Pipeline, request: Request) -> list[str]:
    error = STORIES[request.story][1]
    run = pipeline.lab.execution(pipeline.execution_arn(request.id))
    status = {None: "Complete", "TimedOut": "Timed Out"}.get(error, "Failed")
    vendors = pipeline.vendor, pipeline.payment, pipeline.fulfilment
    jobs = [[job.status for job in vendor.jobs(request.id)] for vendor in vendors]
    allowed = {
        "declined": [[["FAILED"], [], []]],
        "vendor silent": [[["CANCELLED"], [], []]],
        "order placed": [[["COMPLETED"]] * 3],
        "payment declined": [[["CANCELLED"], ["FAILED"], goods] for goods in ([], ["CANCELLED"])],
        "rejected": [[["CANCELLED"], [], []]],
    }.get(request.story, [[["COMPLETED"], [], []]])
    checks = {
        f"ended in {run.error}": run.error == error,
        "has the wrong result": error or (run.output or {})["vendor"]["result"] == request.id,
        "shows the wrong status": (pipeline.status(request.id) or {}).get("status") == status,
        f"left the vendors with {jobs}": jobs in allowed,
    }
    return [f"{request.id} ({request.story}) {what}" for what, ok in checks.items() if not ok]


def megabytes(localstack: psutil.Process) -> float:
    """LocalStack's resident memory, and what each of its children holds of its own."""
    total = localstack.memory_info().rss
    for child in localstack.children(recursive=True):
        with contextlib.suppress(psutil.Error):
            total += child.memory_full_info().uss
    return total / 1e6


def soak(count: int) -> bool:
    lab = Lesson(f"sk{count}")
    pipeline = Pipeline(lab, **PARAMETERS)
    localstack = psutil.Process(lab.connection.pid)
    pages = lab.client("stepfunctions").get_paginator("list_executions")

    def executions(**which: str) -> list[dict[str, str]]:
        found = pages.paginate(stateMachineArn=pipeline.machine_arn, maxResults=1000, **which)
        return list(found.search("executions"))

    requests, faults, peak, began = [], Counter(), 0.0, time.monotonic()
    for first in range(0, count, AT_ONCE):
        wave = [send(pipeline, n, faults) for n in range(first, min(first + AT_ONCE, count))]
        requests += wave
        lab.skip("1h")
        peak = max(peak, megabytes(localstack))
        for request in wave:
            if request.story in ("approved", "rejected"):
                pipeline.decide(request.id, "approve" if request.story == "approved" else "reject")
    lab.skip("2d")
    seconds = time.monotonic() - began

    problems = [problem for request in requests for problem in problems_of(pipeline, request)]
    if len(executions()) != count or executions(statusFilter="RUNNING"):
        problems.append("There are executions too many, or still running")
    problems += [f"Dead letter: {body}" for body in pipeline.dead_letters()]
    logs = [line for name in pipeline.functions.values() for line in lab.logs(name)]
    faults["functions killed in all"] = sum("Runtime.ExitError" in line for line in logs)
    lab.clean_up()
    most_seconds, most_megabytes = TARGETS.get(count, (float("inf"), float("inf")))
    print(f"{count} requests: {dict(Counter(request.story for request in requests))}")
    print(f"  faults: {dict(faults)}")
    print(f"  wrong endings: {len(problems)} (target 0)", *problems[:20], sep="\n    ")
    print(f"  time: {seconds:.0f} s (target {most_seconds} s)")
    print(f"  peak memory: {peak:.0f} MB (target {most_megabytes} MB)")
    return not problems and seconds <= most_seconds and peak <= most_megabytes


if __name__ == "__main__":
    passed = [soak(int(count)) for count in sys.argv[1:] or TARGETS]
    sys.exit(0 if all(passed) else 1)
