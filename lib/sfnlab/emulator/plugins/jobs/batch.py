"""Batch container jobs. A queue is only a name: nothing waits in it."""

import uuid
from typing import Any

from sfnlab.emulator.plugins.events import bus
from sfnlab.emulator.plugins.events.bus import milliseconds
from sfnlab.emulator.plugins.gateway.unsupported import not_supported
from sfnlab.emulator.plugins.jobs.registry import Revisions
from sfnlab.emulator.plugins.jobs.runner import JobRun, arn, refusal, variables_of, with_overrides

STATUS = {
    "starting": "STARTING",
    "running": "RUNNING",
    "succeeded": "SUCCEEDED",
    "failed": "FAILED",
}
_queues: set[str] = set()
_definitions = Revisions("job-definition", "jobDefinitionArn")
_jobs: dict[str, tuple[JobRun, dict[str, Any]]] = {}  # by id


def create_job_queue(context: Any, request: Any) -> Any:
    _queues.add(queue := arn(context, f"job-queue/{request['jobQueueName']}"))
    return {"jobQueueName": request["jobQueueName"], "jobQueueArn": queue}


def delete_job_queue(context: Any, request: Any) -> Any:
    _queues.remove(_queue(context, request))
    return {}


def register_job_definition(context: Any, request: Any) -> Any:
    return _definitions.register(context, request["jobDefinitionName"], request)


def deregister_job_definition(context: Any, request: Any) -> Any:
    _definitions.deregister(context, request["jobDefinition"])
    return {}


def submit_job(context: Any, request: Any) -> Any:
    for option in "arrayProperties", "dependsOn", "nodeOverrides":
        if request.get(option):
            raise not_supported(option)
    queue = _queue(context, request)
    definition = _definitions.find(context, request["jobDefinition"])
    overrides = request.get("containerOverrides", {})
    container = with_overrides(definition.get("containerProperties", {}), overrides)
    parameters = definition.get("parameters", {}) | request.get("parameters", {})
    references = {f"Ref::{name}": value for name, value in parameters.items()}
    container["command"] = [references.get(word, word) for word in container["command"]]
    job_id, name = str(uuid.uuid4()), definition["jobDefinitionName"]
    container["logStreamName"] = f"{name}/default/{job_id}"
    limit = request.get("timeout") or definition.get("timeout") or {}
    job = JobRun(
        context,
        name,
        container["command"],
        {**variables_of(container), "AWS_BATCH_JOB_ID": job_id},
        role=container.get("jobRoleArn"),
        log_group="/aws/batch/job",
        log_stream=container["logStreamName"],
        timeout_seconds=limit.get("attemptDurationSeconds"),
    )
    names = {
        "jobArn": arn(context, f"job/{job_id}"),
        "jobName": request["jobName"],
        "jobId": job_id,
    }
    details = {"jobQueue": queue, "jobDefinition": definition["jobDefinitionArn"]}
    _jobs[job_id] = job, {**names, **details, "parameters": parameters, "container": container}
    job.begin(
        lambda: bus.publish(
            names["jobArn"], "Batch Job State Change", lambda: _describe(*_jobs[job_id])
        )
    )
    return names


def describe_jobs(_: Any, request: Any) -> Any:
    ids = [job.rpartition("/")[2] for job in request["jobs"]]
    return {"jobs": [_describe(*_jobs[job_id]) for job_id in ids if job_id in _jobs]}


def terminate_job(_: Any, request: Any) -> Any:
    if request["jobId"] in _jobs:
        _jobs[request["jobId"]][0].stop(request["reason"])
    return {}


def _queue(context: Any, request: Any) -> str:
    queue = arn(context, f"job-queue/{request['jobQueue'].rpartition('/')[2]}")
    if queue not in _queues:
        raise refusal("ClientException", f"JobQueue {request['jobQueue']} not found.")
    return queue


def _describe(job: JobRun, details: dict[str, Any]) -> dict[str, Any]:
    described = {**details, "status": STATUS[job.phase], "createdAt": milliseconds(job.created)}
    described |= {"startedAt": milliseconds(job.started), "stoppedAt": milliseconds(job.ended)}
    if job.ended:
        reason = "Essential container in task exited" if job.started else job.last_line
        reason = "Job attempt duration exceeded timeout" if job.timed_out else reason
        described["statusReason"] = job.stop_reason or reason
        described["container"] = {**details["container"], "exitCode": job.exit_code}
    return described


OPERATIONS = {
    "CreateJobQueue": create_job_queue,
    "DeleteJobQueue": delete_job_queue,
    "DeregisterJobDefinition": deregister_job_definition,
    "DescribeJobs": describe_jobs,
    "RegisterJobDefinition": register_job_definition,
    "SubmitJob": submit_job,
    "TerminateJob": terminate_job,
}
