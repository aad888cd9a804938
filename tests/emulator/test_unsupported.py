"""What AWS has and we have not says so at once, and in one way."""

import pytest
from botocore.exceptions import ClientError

from machines import chain, run, task

STREAM = "arn:aws:dynamodb:us-east-1:000000000000:table/rows/stream/1"


@pytest.mark.parametrize("resource", ["http:invoke", "athena:startQueryExecution.sync"])
def test_a_task_on_a_service_that_does_not_run_here(lab, resource):
    assert f"{resource} is not supported here" in run(lab, chain(task(resource, {}))).wait().cause


@pytest.mark.parametrize(
    ("service", "operation", "arguments"),
    [
        ("codebuild", "list_projects", {}),
        ("ecs", "list_services", {}),
        ("lambda", "create_event_source_mapping", {"FunctionName": "f", "EventSourceArn": STREAM}),
    ],
)
def test_an_operation_or_a_service(lab, service, operation, arguments):
    with pytest.raises(ClientError, match="is not supported here") as refusal:
        getattr(lab.client(service), operation)(**arguments)
    assert "licen" not in str(refusal.value)
