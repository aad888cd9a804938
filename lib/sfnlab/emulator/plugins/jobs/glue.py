"""Glue Python shell jobs: a script from S3, with its arguments on the command line."""

import secrets
from typing import Any

from botocore.exceptions import ClientError
from localstack.aws.connect import connect_to

from sfnlab.emulator.plugins.events import bus
from sfnlab.emulator.plugins.gateway.unsupported import not_supported
from sfnlab.emulator.plugins.jobs.runner import JobRun, arn, refusal

_definitions: dict[str, dict[str, Any]] = {}  # by ARN
_runs: dict[str, tuple[JobRun, dict[str, Any]]] = {}  # by id


def create_job(context: Any, request: Any) -> Any:
    if request["Command"].get("Name") != "pythonshell":
        raise not_supported("A Spark or Ray job", "Use pythonshell.")
    _definitions[arn(context, f"job/{request['Name']}")] = request
    return {"Name": request["Name"]}


def delete_job(context: Any, request: Any) -> Any:
    _definitions.pop(arn(context, f"job/{request['JobName']}"), None)
    return {"JobName": request["JobName"]}


def start_job_run(context: Any, request: Any) -> Any:
    name, run_id = request["JobName"], f"jr_{secrets.token_hex(32)}"
    if not (definition := _definitions.get(arn(context, f"job/{name}"))):
        raise refusal("EntityNotFoundException", "Failed to start job run due to missing metadata.")
    arguments = definition.get("DefaultArguments", {}) | request.get("Arguments", {})
    minutes = request.get("Timeout") or definition.get("Timeout")
    job = JobRun(
        context,
        name,
        ["python", "script.py", *(word for pair in arguments.items() for word in pair)],
        {},
        role=definition["Role"],
        log_group="/aws-glue/python-jobs/output",
        log_stream=run_id,
        files=_script(context, definition["Command"].get("ScriptLocation", "")),
        timeout_seconds=minutes and minutes * 60,
    )
    details = {"Id": run_id, "Attempt": 0, "JobName": name, "Arguments": request.get("Arguments")}
    _runs[run_id] = job, details
    job.begin(lambda: _announce(arn(context, f"job/{name}"), job, details))
    return {"JobRunId": run_id}


def get_job_run(_: Any, request: Any) -> Any:
    return {"JobRun": _describe(*_run(request["RunId"]))}


def get_job_runs(_: Any, request: Any) -> Any:
    runs = [run for run in list(_runs.values()) if run[1]["JobName"] == request["JobName"]]
    return {"JobRuns": [_describe(*run) for run in reversed(runs)]}


def batch_stop_job_run(_: Any, request: Any) -> Any:
    for run_id in request["JobRunIds"]:
        _run(run_id)[0].stop("Stopped")
    stopped = [{"JobName": request["JobName"], "JobRunId": each} for each in request["JobRunIds"]]
    return {"SuccessfulSubmissions": stopped, "Errors": []}


def _announce(job_arn: str, job: JobRun, details: dict[str, Any]) -> None:
    run = _describe(job, details)
    state = run["JobRunState"]
    detail = {
        "jobName": run["JobName"],
        "severity": "ERROR" if state == "FAILED" else "WARN" if state == "TIMEOUT" else "INFO",
        "state": state,
        "jobRunId": run["Id"],
        "message": run["ErrorMessage"] or f"Job run {state.lower()}",
    }
    if job.ended:  # this event is only for a run's last state
        bus.publish(job_arn, "Glue Job State Change", lambda: detail, names_resource=False)


def _script(context: Any, location: str) -> dict[str, bytes]:
    bucket, _, key = location.removeprefix("s3://").partition("/")
    s3 = connect_to(aws_access_key_id=context.account_id, region_name=context.region).s3
    try:
        return {"script.py": s3.get_object(Bucket=bucket, Key=key)["Body"].read()}
    except ClientError:
        return {}  # the run starts and then fails, as it does on AWS


def _run(run_id: str) -> tuple[JobRun, dict[str, Any]]:
    if run_id not in _runs:
        raise refusal("EntityNotFoundException", "Job run not found")
    return _runs[run_id]


def _describe(job: JobRun, details: dict[str, Any]) -> dict[str, Any]:
    state = job.phase.upper()
    if job.stop_reason:
        state = "STOPPED" if job.ended else "STOPPING"
    elif state == "FAILED" and job.timed_out:
        state = "TIMEOUT"
    seconds = (job.ended - job.started).seconds if job.ended and job.started else 0
    return {
        **details,
        "JobRunState": state,
        "StartedOn": job.created,
        "CompletedOn": job.ended,
        "ExecutionTime": seconds,
        "ErrorMessage": job.last_line if state == "FAILED" else None,
    }


OPERATIONS = {
    "BatchStopJobRun": batch_stop_job_run,
    "CreateJob": create_job,
    "DeleteJob": delete_job,
    "GetJobRun": get_job_run,
    "GetJobRuns": get_job_runs,
    "StartJobRun": start_job_run,
}
