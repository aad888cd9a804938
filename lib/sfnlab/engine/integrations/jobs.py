"""`.sync`: how a Task hears that its job has ended, and how it stops one."""

import contextlib
from collections.abc import Callable
from typing import Any, NamedTuple

from botocore.exceptions import ClientError

from sfnlab.asl.language import services
from sfnlab.asl.language.failures import Failure, NotSupported
from sfnlab.asl.language.json_text import dumps, loads
from sfnlab.engine.execution import Execution
from sfnlab.engine.integrations.shapes import result_of
from sfnlab.engine.tasks import Attempt

REASON = "The Task state in AWS Step Functions that started this job was aborted"

type Json = dict[str, Any]


class Job(NamedTuple):
    """Each function but the last two is given what the call that started the job returned."""

    service: str
    id: Callable[[Json], str]
    describe: tuple[str, Callable[[Json], Json]]
    stop: tuple[str, Callable[[Json], Json]]
    rule: str | None
    """The EventBridge rule that tells Step Functions. Without one, the role has to ask."""
    found_in: Callable[[Json], Json]
    has_succeeded: Callable[[Json], bool | None]
    """None while it runs."""


def _ecs_task(started: Json) -> Json:
    return {"cluster": started["Tasks"][0]["ClusterArn"], "task": started["Tasks"][0]["TaskArn"]}


def _ecs_ending(task: Json) -> bool | None:
    has_ended = task["LastStatus"] == "STOPPED"
    return all(each.get("ExitCode") == 0 for each in task["Containers"]) if has_ended else None


def _ending(field: str, *failures: str) -> Callable[[Json], bool | None]:
    endings = dict.fromkeys(failures, False) | {"SUCCEEDED": True}
    return lambda job: endings.get(job[field])


JOBS = {
    "batch": Job(
        "batch",
        lambda job: job["JobId"],
        ("DescribeJobs", lambda job: {"jobs": [job["JobId"]]}),
        ("TerminateJob", lambda job: {"jobId": job["JobId"], "reason": REASON}),
        "StepFunctionsGetEventsForBatchJobsRule",
        lambda answer: answer["Jobs"][0],
        _ending("Status", "FAILED"),
    ),
    "ecs": Job(
        "ecs",
        lambda job: _ecs_task(job)["task"].rpartition("/")[2],
        (
            "DescribeTasks",
            lambda job: {"cluster": (x := _ecs_task(job))["cluster"], "tasks": [x["task"]]},
        ),
        ("StopTask", lambda job: _ecs_task(job) | {"reason": REASON}),
        "StepFunctionsGetEventsForECSTaskRule",
        lambda answer: answer["Tasks"][0],
        _ecs_ending,
    ),
    "glue": Job(
        "glue",
        lambda job: job["JobRunId"],
        ("GetJobRun", lambda job: {"JobName": job["JobName"], "RunId": job["JobRunId"]}),
        (
            "BatchStopJobRun",
            lambda job: {"JobName": job["JobName"], "JobRunIds": [job["JobRunId"]]},
        ),
        None,
        lambda answer: answer["JobRun"],
        _ending("JobRunState", "FAILED", "STOPPED", "TIMEOUT", "ERROR"),
    ),
    "states": Job(
        "stepfunctions",
        lambda job: job["ExecutionArn"],
        ("DescribeExecution", lambda job: {"executionArn": job["ExecutionArn"]}),
        ("StopExecution", lambda job: {"executionArn": job["ExecutionArn"], "cause": REASON}),
        "StepFunctionsGetEventsForStepFunctionsExecutionRule",
        lambda answer: answer,
        _ending("Status", "FAILED", "ABORTED", "TIMED_OUT"),
    ),
}


async def wait(attempt: Attempt, started: Json) -> str:
    """An answer with the task token ends the wait too, and leaves the job running."""
    job, watchers = JOBS[attempt.call.service], attempt.engine.watchers
    watchers[job_id := job.id(started)].add(attempt)
    has_succeeded, engine = None, attempt.engine
    child = engine.executions.get(job_id) or engine.latest_express.get(job_id)
    try:
        while attempt.reply is None:
            if (
                seen := _describe(child) if child else await _look(attempt, job, started)
            ) is not None:
                has_succeeded = job.has_succeeded(seen)
            if seen and has_succeeded is not None:
                return _result(attempt, seen, has_succeeded)
            await attempt.news()
        return await attempt.callback()
    finally:
        watchers[job_id].remove(attempt)
        if not watchers[job_id]:
            del watchers[job_id]
        if has_succeeded is None and attempt.reply is None:
            stop(attempt, started)


def stop(attempt: Attempt, started: Json) -> None:
    job, world = JOBS[attempt.call.service], attempt.engine.world

    def ask() -> None:
        with contextlib.suppress(ClientError):  # It is best effort, as on AWS.
            name, request = job.stop
            world.call(attempt.caller, services.operation(job.service, name), request(started))

    world.submit(ask)


async def _look(attempt: Attempt, job: Job, started: Json) -> Json | None:
    engine, (name, request) = attempt.engine, job.describe
    operation = services.operation(job.service, name)
    caller = attempt.caller._replace(role=None) if job.rule else attempt.caller
    try:
        answer = await engine.scheduler.elsewhere(
            engine.world.submit, lambda: engine.world.call(caller, operation, request(started))
        )
    except ClientError:
        return None
    return job.found_in(result_of(answer, operation.output_shape, sdk=False))


def _describe(child: Execution) -> Json:
    if isinstance(child.failure, NotSupported):
        raise child.failure
    shape = services.operation("stepfunctions", "DescribeExecution").output_shape
    return dict(result_of(child.description(), shape, sdk=False))


def _result(attempt: Attempt, seen: Json, has_succeeded: bool) -> str:
    if not has_succeeded:
        raise Failure("States.TaskFailed", dumps(seen))
    if attempt.call.suffix == ".sync:2":
        seen |= {name: loads(seen[name]) for name in ("Input", "Output")}
    return dumps(seen)
