"""The evidence is the developer guide's "Create API Gateway REST APIs with Step Functions", and
LocalStack's recordings on AWS of test_send_message_empty_body, test_invalid_param and
test_invoke_with_headers."""

import pytest

from machines import chain, rest_api, run, task


@pytest.mark.parametrize("place", [{"Stage": "live"}, {"Path": "/live/"}])
def test_a_task_reaches_a_rest_api_by_its_aws_host(lab, place):
    host = f"{rest_api(lab, status=202)}.execute-api.us-east-1.amazonaws.com"
    call = {"ApiEndpoint": host, "Method": "POST", "RequestBody": {}, **place}
    assert run(lab, chain(task("apigateway:invoke", call))).wait().output["StatusCode"] == 202


@pytest.mark.parametrize(
    ("resource", "parameters", "error"),
    [
        ("sqs:sendMessage", {"QueueUrl.$": "$", "MessageBody": None}, "SQS.AmazonSQSException"),
        (
            "dynamodb:putItem",
            {"TableName": "rows", "Item": None},
            "DynamoDB.AmazonDynamoDBException",
        ),
        (
            "apigateway:invoke",
            {"ApiEndpoint": "unused", "Method": "GET", "Headers": {"a": "b"}},
            "States.Runtime",
        ),
    ],
)
def test_a_malformed_call_fails_under_aws_name(lab, queue, resource, parameters, error):
    assert run(lab, chain(task(resource, parameters)), queue).wait().error == error
