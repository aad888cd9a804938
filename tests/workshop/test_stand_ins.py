import json

import pytest

from asl.builders import callback, chain, parallel, task
from sfnlab.workshop import NEVER, After, Error

FUNCTION = "arn:aws:lambda:us-east-1:000000000000:function:missing"
TOKEN = {"token.$": "$$.Task.Token"}
WAITING = {
    "callback": callback(Parameters={"QueueUrl": "q", "MessageBody": TOKEN}),
    "function with a token": task(
        "lambda:invoke.waitForTaskToken", Parameters={"FunctionName": "f", "Payload": TOKEN}
    ),
    "ecs": task("ecs:runTask.sync", Parameters={"TaskDefinition": "t"}),
    "glue": task("glue:startJobRun.sync", Parameters={"JobName": "j"}),
    "batch": task(
        "batch:submitJob.sync",
        Parameters=dict.fromkeys(["JobName", "JobQueue", "JobDefinition"], "j"),
    ),
    "child": task("states:startExecution.sync:2", Parameters={"StateMachineArn": "m"}),
    "athena": task("athena:startQueryExecution.sync", Parameters={"QueryString": "q"}),
    "activity": {"Type": "Task", "Resource": "arn:aws:states:us-east-1:000000000000:activity:a"},
}
PROMPT = {
    "function's ARN": {"Type": "Task", "Resource": FUNCTION},
    "sdk": task("aws-sdk:textract:getDocumentAnalysis", Parameters={"JobId": "j"}),
    "http": task("http:invoke", Parameters={"ApiEndpoint": "https://example.com"}),
    "api": task("apigateway:invoke", Parameters={"ApiEndpoint": "a", "Method": "GET"}),
    "table": task("dynamodb:getItem", Parameters={"TableName": "t", "Key": {}}),
    "topic": task("sns:publish", Parameters={"Message": "m"}),
    "bus": task("events:putEvents", Parameters={"Entries": []}),
}
INVOKE = task("lambda:invoke", Parameters={"FunctionName": "f", "Payload.$": "$"})


def finished(lab, state, data=None):
    run = lab.start(lab.state_machine("m", chain(Work=state)), data)
    lab.skip(until=run)
    return run


def seconds(run):
    history = run.history
    return round((history[-1]["timestamp"] - history[0]["timestamp"]).total_seconds(), -1)


@pytest.mark.parametrize("kind", WAITING | PROMPT)
def test_every_kind_of_task_takes_errors_silence_delays_and_results(lab, kind):
    lab.stand_in("Work", Error("Busy"), NEVER, After("30min", {"n": 1}), Error("Gone", "for good"))
    retry = [{"ErrorEquals": ["Busy", "States.Timeout"], "IntervalSeconds": 100}]
    state = (WAITING | PROMPT)[kind] | {"Retry": retry, "TimeoutSeconds": 3600}
    run = finished(lab, state)
    assert (run.output, seconds(run)) == ({"n": 1}, 100 + 3600 + 200 + 1800)
    again = finished(lab, state)
    assert (again.error, "for good" in again.cause) == ("Gone", True)


@pytest.mark.parametrize("kind", WAITING)
def test_a_state_waits_for_its_stand_in(lab, kind):
    lab.stand_in("Work", "yes", after="2d")
    run = lab.start(lab.state_machine("m", chain(Work=WAITING[kind])))
    lab.skip("47h")
    assert run.status == "RUNNING"
    lab.skip("2h")
    assert run.output == "yes"


def test_a_stand_in_for_lambda_is_the_function(lab):
    def double(event):
        return {"n": 2 // event["n"]}

    function = lab.stand_in("Work", double)
    assert finished(lab, INVOKE, {"n": 1}).output["Payload"] == {"n": 2}
    run = finished(lab, INVOKE, {"n": 0})
    assert run.error == json.loads(run.cause)["errorType"] == "ZeroDivisionError"
    assert function.calls == [{"n": 1}, {"n": 0}]


def test_a_list_is_one_result_and_the_last_answer_repeats(lab):
    lab.stand_in("Work", [1, 2])
    each = {"Type": "Map", "ItemProcessor": chain(Work=PROMPT["sdk"])}
    run = lab.start(lab.state_machine("m", chain(All=parallel(chain(Each=each)))), [0] * 3)
    assert run.wait().output == [[[1, 2]] * 3]


def test_only_silence_misses_a_heartbeat(lab):
    lab.stand_in("Work", After("1h", "slow"), NEVER)
    state = WAITING["callback"] | {"HeartbeatSeconds": 60}
    assert finished(lab, state).output == "slow"
    run = finished(lab, state)
    assert (run.error, seconds(run)) == ("States.Timeout", 60)


def test_the_test_can_use_the_token_itself(lab, sfn):
    asked = lab.stand_in("Work", NEVER)
    run = lab.start(lab.state_machine("m", chain(Work=WAITING["callback"])))
    lab.skip("1d")
    sfn.send_task_success(taskToken=asked.calls[0]["MessageBody"]["token"], output='"by hand"')
    assert run.wait().output == "by hand"


def test_a_service_that_does_not_run_here_asks_for_a_stand_in_and_is_not_caught(lab):
    guarded = WAITING["athena"] | {"Catch": [{"ErrorEquals": ["States.ALL"], "Next": "Done"}]}
    run = lab.start(lab.state_machine("m", chain(Work=guarded, Done={"Type": "Succeed"}))).wait()
    assert run.status == "FAILED"
    assert "not supported here" in run.cause
    assert "lab.stand_in('Work'" in run.cause


@pytest.mark.parametrize(
    ("answers", "options", "error"),
    [((), {}, TypeError), (({1, 2},), {}, TypeError), ((1,), {"after": "soon"}, ValueError)],
)
def test_a_bad_answer_is_refused_where_it_is_given(lab, answers, options, error):
    with pytest.raises(error):
        lab.stand_in("Work", *answers, **options)
