"""ECS tasks of one container."""

import functools
import uuid
from typing import Any

from sfnlab.emulator.plugins.events import bus
from sfnlab.emulator.plugins.gateway.unsupported import not_supported
from sfnlab.emulator.plugins.iam.enforcement import require
from sfnlab.emulator.plugins.iam.policies import Need
from sfnlab.emulator.plugins.jobs.registry import Revisions
from sfnlab.emulator.plugins.jobs.runner import JobRun, arn, refusal, variables_of, with_overrides

STATUS = {"starting": "PROVISIONING", "running": "RUNNING"}
_clusters: set[str] = set()
_definitions = Revisions("task-definition", "taskDefinitionArn")
_tasks: dict[str, tuple[JobRun, dict[str, Any]]] = {}  # by id


def create_cluster(context: Any, request: Any) -> Any:
    name = request.get("clusterName") or "default"
    _clusters.add(cluster := arn(context, f"cluster/{name}"))
    return {"cluster": {"clusterArn": cluster, "clusterName": name, "status": "ACTIVE"}}


def delete_cluster(context: Any, request: Any) -> Any:
    _clusters.remove(cluster := _cluster(context, request))
    return {"cluster": {"clusterArn": cluster, "status": "INACTIVE"}}


def register_task_definition(context: Any, request: Any) -> Any:
    if len(request["containerDefinitions"]) != 1:
        raise not_supported("A task of several containers")
    return {"taskDefinition": _definitions.register(context, request["family"], request)}


def deregister_task_definition(context: Any, request: Any) -> Any:
    return {"taskDefinition": _definitions.deregister(context, request["taskDefinition"])}


def run_task(context: Any, request: Any) -> Any:
    cluster = _cluster(context, request)
    definition = _definitions.find(context, request["taskDefinition"])
    container = with_overrides(definition["containerDefinitions"][0], {})
    for override in request.get("overrides", {}).get("containerOverrides", []):
        if (name := override.get("name")) != container["name"]:
            message = (
                f"Override for container named {name} is not a container in the TaskDefinition."
            )
            raise refusal("InvalidParameterException", message)
        container = with_overrides(container, override)
    _authorize(context, request, definition)
    family, started = definition["family"], []
    for _ in range(request.get("count") or 1):
        task_id = uuid.uuid4().hex
        command = [*container.get("entryPoint", []), *container["command"]]
        variables = variables_of(container)
        job = JobRun(
            context,
            family,
            command,
            variables,
            role=_role(request, definition, "taskRoleArn"),
            log_group=f"/ecs/{family}",
            log_stream=task_id,
        )
        _tasks[task_id] = job, {
            "taskArn": f"{cluster.replace(':cluster/', ':task/')}/{task_id}",
            "clusterArn": cluster,
            "taskDefinitionArn": definition["taskDefinitionArn"],
            "group": request.get("group") or f"family:{family}",
            "containers": [{"name": container["name"], "image": container.get("image")}],
            **{key: request.get(key) for key in ["launchType", "overrides", "startedBy"]},
            **{key: definition.get(key) for key in ["cpu", "memory"]},
        }  # fmt: skip
        started.append(_describe(*_tasks[task_id]))
        job.begin(functools.partial(_announce, *_tasks[task_id]))
    return {"tasks": started, "failures": []}


def describe_tasks(context: Any, request: Any) -> Any:
    _cluster(context, request)
    found = {task: _tasks.get(task.rpartition("/")[2]) for task in request["tasks"]}
    return {
        "tasks": [_describe(*task) for task in found.values() if task],
        "failures": [{"arn": name, "reason": "MISSING"} for name in found if not found[name]],
    }


def stop_task(_: Any, request: Any) -> Any:
    if not (task := _tasks.get(request["task"].rpartition("/")[2])):
        raise refusal("InvalidParameterException", "The referenced task was not found.")
    task[0].stop(request.get("reason") or "Task stopped by user")
    return {"task": _describe(*task)}


def _authorize(context: Any, request: Any, definition: dict[str, Any]) -> None:
    as_written = arn(context, f"task-definition/{request['taskDefinition'].rpartition('/')[2]}")
    require(context, Need("ecs:RunTask", (definition["taskDefinitionArn"], as_written)))
    for key in "executionRoleArn", "taskRoleArn":
        if role := _role(request, definition, key):
            require(context, Need("iam:PassRole", (role,)))


def _role(request: Any, definition: dict[str, Any], key: str) -> str | None:
    role: str | None = request.get("overrides", {}).get(key) or definition.get(key)
    return role


def _announce(job: JobRun, task: dict[str, Any]) -> None:
    bus.publish(task["taskArn"], "ECS Task State Change", lambda: _describe(job, task))


def _cluster(context: Any, request: Any) -> str:
    cluster = arn(context, f"cluster/{(request.get('cluster') or 'default').rpartition('/')[2]}")
    if cluster not in _clusters:
        raise refusal("ClusterNotFoundException", "Cluster not found.")
    return cluster


def _describe(job: JobRun, task: dict[str, Any]) -> dict[str, Any]:
    status = STATUS.get(job.phase, "STOPPED")
    container = {**task["containers"][0], "taskArn": task["taskArn"]}
    container["lastStatus"] = "PENDING" if status == "PROVISIONING" else status
    described = {**task, "containers": [container], "createdAt": job.created}
    described |= {"lastStatus": status, "startedAt": job.started}
    described["desiredStatus"] = "STOPPED" if job.stop_reason or job.ended else "RUNNING"
    if status == "STOPPED":
        if job.stop_reason:
            code, reason = "UserInitiated", job.stop_reason
        elif job.started:
            code, reason = "EssentialContainerExited", "Essential container in task exited"
        else:
            code, reason = "TaskFailedToStart", job.last_line
        described |= {"stoppedAt": job.ended, "stopCode": code, "stoppedReason": reason}
        container["exitCode"] = job.exit_code
    return described


OPERATIONS = {
    "CreateCluster": create_cluster,
    "DeleteCluster": delete_cluster,
    "DeregisterTaskDefinition": deregister_task_definition,
    "DescribeTasks": describe_tasks,
    "RegisterTaskDefinition": register_task_definition,
    "RunTask": run_task,
    "StopTask": stop_task,
}
