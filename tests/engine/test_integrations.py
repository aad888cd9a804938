"""What a Task sends, what it gets back, and how it fails, against LocalStack's services."""

import json

import pytest

from machines import alone, batch_job, catching, chain, run, task
from policies import role_of

MISSING_QUEUE = {
    "QueueUrl": "https://sqs.us-east-1.amazonaws.com/000000000000/missing",
    "MessageBody": "x",
}
ECHO = "def handler(event, context):\n    return event"
UNSUPPORTED = task("http:invoke", {})


@pytest.fixture
def table(lab):
    lab.client("dynamodb").create_table(
        TableName=lab.name("rows"),
        KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}],
        AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "S"}],
        BillingMode="PAY_PER_REQUEST",
    )
    return {"TableName": lab.name("rows")}


def run_as(lab, role, definition):
    machine = lab.client("stepfunctions").create_state_machine(
        name=lab.name("machine"), roleArn=role, definition=json.dumps(definition)
    )
    return lab.start(machine["stateMachineArn"]).wait()


@pytest.mark.parametrize(
    ("resource", "error", "ending"),
    [
        ("sqs:sendMessage", "SQS.QueueDoesNotExistException", "; Proxy: null)"),
        ("aws-sdk:sqs:sendMessage", "Sqs.QueueDoesNotExistException", "(SDK Attempt Count: 1)"),
    ],
)
def test_a_missing_queue(lab, resource, error, ending):
    """SFN-11."""
    execution = run(lab, chain(task(resource, MISSING_QUEUE))).wait()
    assert (execution.error, execution.cause.endswith(ending)) == (error, True)


def test_a_childs_dates(lab):
    """SFN-11."""
    child = {"StateMachineArn": lab.state_machine("child", chain({"Type": "Pass"}))}
    waited = task("states:startExecution.sync:2", child, ResultPath="$.waited")
    started = task("aws-sdk:sfn:startExecution", child, ResultPath="$.started")
    output = run(lab, chain(waited, started)).wait().output
    assert (type(output["waited"]["StopDate"]), output["waited"]["RedriveCount"]) == (int, 0)
    assert output["started"]["StartDate"].endswith("Z")


def test_an_event_invocation_has_no_payload(lab, deploy):
    """SFN-13."""
    call = {"FunctionName": deploy(ECHO), "InvocationType": "Event"}
    output = run(lab, chain(task("lambda:invoke", call))).wait().output
    assert (output["Payload"], output["StatusCode"]) == (None, 202)


@pytest.mark.parametrize("by_arn", [False, True])
def test_a_denied_invocation(lab, deploy, by_arn):
    """SFN-15."""
    arn = f"arn:aws:lambda:us-east-1:000000000000:function:{deploy(ECHO)}"
    state = (
        {"Type": "Task", "Resource": arn}
        if by_arn
        else task("lambda:invoke", {"FunctionName": arn})
    )
    execution = run_as(lab, role_of(lab)(), chain(state))
    assert execution.error == "Lambda.AWSLambdaException"
    assert (
        "Service: Lambda, Status" if by_arn else "Service: AWSLambda; Status"
    ) in execution.cause


def test_a_throttled_invocation(lab, deploy):
    """SFN-15."""
    function = {"FunctionName": deploy(ECHO)}
    lab.client("lambda").put_function_concurrency(**function, ReservedConcurrentExecutions=0)
    execution = run(lab, chain(task("lambda:invoke", function))).wait()
    assert execution.error == "Lambda.TooManyRequestsException"


def test_denied_events_can_be_caught(lab):
    state = task(
        "events:putEvents", {"Entries": [{"Source": "s", "DetailType": "t", "Detail": {}}]}
    )
    error = "EventBridge.AmazonEventBridgeException"
    assert run_as(lab, role_of(lab)(), catching(state, error)).output == error


def test_an_sdk_result_has_javas_spellings(lab, table):
    """aws/aws-sdk-js#4294. The bare string and boolean are as in AWS's samples."""
    put = task("dynamodb:putItem", table | {"Item": {"id": "a", "on": True, "no": {"NULL": True}}})
    (row,) = run(lab, chain(put, task("aws-sdk:dynamodb:scan", table))).wait().output["Items"]
    assert row == {"id": {"S": "a"}, "on": {"Bool": True}, "no": {"Nul": True}}


@pytest.mark.parametrize(
    ("resource", "item", "problem"),
    [
        ("dynamodb:putItem", "text", "'Item' must be an OBJECT"),
        ("dynamodb:putItem", {"id": {"S": "a"}, "n": {"N": 1}}, "'N' must be a STRING"),
        ("dynamodb:putItem", {"id": {"String": "a"}}, "'String' is not supported"),
        ("aws-sdk:dynamodb:putItem", {"id": "a"}, "'id' must be an OBJECT"),
    ],
)
def test_a_value_of_the_wrong_type_is_named(lab, table, resource, item, problem):
    """aws/aws-cdk#9181."""
    state = task(resource, table | {"Item.$": "$"})
    execution = run(lab, catching(state, "States.ALL"), item).wait()
    assert (execution.error, problem in execution.cause) == ("States.Runtime", True)


def test_a_number_among_a_batch_jobs_parameters_passes_the_catcher(lab):
    """ASFHyP3/hyp3#2585."""
    api, job = batch_job(lab, "pass")
    state = task(api, job | {"Parameters.$": "$"})
    execution = run(lab, catching(state, "States.ALL"), {"looks": 4}).wait()
    assert "'looks' must be a STRING" in execution.cause


@pytest.mark.parametrize("inner", [UNSUPPORTED, task("aws-sdk:codebuild:listProjects", {})])
@pytest.mark.parametrize("outer", ["none", "parent", "map run"])
def test_nothing_hides_what_is_not_supported(lab, inner, outer):
    state = inner
    if outer == "parent":
        child = {"StateMachineArn": lab.state_machine("child", chain(inner))}
        state = task("states:startExecution.sync", child)
    elif outer == "map run":
        config = {"ProcessorConfig": {"Mode": "DISTRIBUTED", "ExecutionType": "STANDARD"}}
        processor = alone("A", inner) | config
        state = {"Type": "Map", "ItemProcessor": processor, "ToleratedFailurePercentage": 100}
    execution = run(lab, catching(state, "States.ALL"), [1]).wait()
    assert "is not supported here" in execution.cause
