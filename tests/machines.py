"""Small state machines and jobs that several test modules build on."""

import json

import pytest
from botocore.exceptions import ClientError


def chain(*states, **top_level):
    """A definition that runs these states in turn, named S0, S1 and so on."""
    named = {f"S{n}": {**state, "Next": f"S{n + 1}"} for n, state in enumerate(states[:-1])}
    named[f"S{len(states) - 1}"] = states[-1] | (
        {} if states[-1]["Type"] == "Fail" else {"End": True}
    )
    return {"StartAt": "S0", "States": named, **top_level}


def forever(state):
    """A loop that never takes the way out, which AWS demands that it have."""
    rule = {"Variable": "$.done", "IsPresent": True, "Next": "Done"}
    check = {"Type": "Choice", "Choices": [rule], "Default": "Again"}
    states = {"Again": state | {"Next": "Check"}, "Check": check, "Done": {"Type": "Succeed"}}
    return {"StartAt": "Again", "States": states}


def task(resource, parameters, **fields):
    return {
        "Type": "Task",
        "Resource": f"arn:aws:states:::{resource}",
        "Parameters": parameters,
        **fields,
    }


def callback(queue, **fields):
    message = {"QueueUrl": queue, "MessageBody": {"token.$": "$$.Task.Token"}}
    return task("sqs:sendMessage.waitForTaskToken", message, **fields)


def alone(name, state):
    """A branch or an iterator of one state."""
    return {
        "StartAt": name,
        "States": {name: state | ({} if state["Type"] == "Fail" else {"End": True})},
    }


def catching(state, *errors):
    """A definition whose output names the first of these errors that caught the state."""
    catchers = [{"ErrorEquals": [error], "Next": f"By {error}"} for error in errors]
    definition = chain({**state, "Catch": catchers})
    for error in errors:
        definition["States"][f"By {error}"] = {"Type": "Pass", "Result": error, "End": True}
    return definition


def run(lab, definition, data=None, name="machine"):
    return lab.start(lab.state_machine(name, definition), data)


def error_code(call, **arguments):
    with pytest.raises(ClientError) as refusal:
        call(**arguments)
    return refusal.value.response["Error"]["Code"]


def event_types(execution):
    return [event["type"] for event in execution.history]


def events_to(lab, pattern, queue="tokens"):
    """Sends the events that match to one of the lesson's queues."""
    events, rule = lab.client("events"), lab.name("rule")
    events.put_rule(Name=rule, EventPattern=json.dumps(pattern))
    target = {"Id": "queue", "Arn": f"arn:aws:sqs:us-east-1:000000000000:{lab.name(queue)}"}
    events.put_targets(Rule=rule, Targets=[target])


def rest_api(lab, status=200):
    """Deploys an API whose stage, live, answers any POST. Returns its id."""
    api = lab.client("apigateway")
    created = api.create_rest_api(name=lab.name("api"))
    method = {
        "restApiId": created["id"],
        "resourceId": created["rootResourceId"],
        "httpMethod": "POST",
    }
    api.put_method(**method, authorizationType="NONE")
    templates = dict.fromkeys(
        ["application/json", "application/x-amz-json-1.0"], '{"statusCode": 200}'
    )
    api.put_integration(**method, type="MOCK", requestTemplates=templates)
    api.put_method_response(**method, statusCode=str(status))
    api.put_integration_response(**method, statusCode=str(status))
    api.create_deployment(restApiId=created["id"], stageName="live")
    return created["id"]


def ecs_job(lab, script, value="from the override"):
    """Each *_job gives the API and the parameters that run a script, which can read VALUE."""
    ecs = lab.client("ecs")
    ecs.create_cluster(clusterName=lab.name("cluster"))
    container = {"name": "main", "image": "python", "command": ["false"]}
    ecs.register_task_definition(family=lab.name("job"), containerDefinitions=[container])
    override = {"Name": "main", **_container_overrides(script, value)}
    return "ecs:runTask", {
        "Cluster": lab.name("cluster"),
        "TaskDefinition": lab.name("job"),
        "Overrides": {"ContainerOverrides": [override]},
    }


def batch_job(lab, script, value="from the override"):
    batch = lab.client("batch")
    batch.create_job_queue(jobQueueName=lab.name("queue"), priority=1, computeEnvironmentOrder=[])
    batch.register_job_definition(
        jobDefinitionName=lab.name("job"),
        type="container",
        containerProperties={"image": "python", "command": ["false"]},
    )
    return "batch:submitJob", {
        "JobName": "job",
        "JobQueue": lab.name("queue"),
        "JobDefinition": lab.name("job"),
        "ContainerOverrides": _container_overrides(script, value),
    }


def glue_job(lab, script, value="from the override"):
    s3, bucket = lab.client("s3"), lab.name("scripts")
    s3.create_bucket(Bucket=bucket)
    prologue = "import os, sys\nVALUE = sys.argv[sys.argv.index('--value') + 1]\n"
    s3.put_object(Bucket=bucket, Key="job.py", Body=prologue + script)
    lab.client("glue").create_job(
        Name=lab.name("job"),
        Role=lab.role,
        Command={"Name": "pythonshell", "ScriptLocation": f"s3://{bucket}/job.py"},
        DefaultArguments={"--value": "default"},
    )
    return "glue:startJobRun", {"JobName": lab.name("job"), "Arguments": {"--value": value}}


def _container_overrides(script, value):
    prologue = "import os, sys\nVALUE = os.environ['VALUE']\n"
    entry = {"Name": "VALUE", "Value.$" if value.startswith("$") else "Value": value}
    return {"Command": ["python", "-c", prologue + script], "Environment": [entry]}
