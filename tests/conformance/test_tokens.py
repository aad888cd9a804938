"""Task tokens. Each docstring gives the evidence."""

import base64
from concurrent.futures import ThreadPoolExecutor

import pytest

from machines import alone, callback, chain, error_code, run

ANSWERS = {
    "send_task_success": {"output": "{}"},
    "send_task_failure": {"error": "No"},
    "send_task_heartbeat": {},
}
every_answer = pytest.mark.parametrize("answer", ANSWERS)
STAY_RUNNING = {"Type": "Wait", "Seconds": 600}


def refusal(sfn, answer, token):
    return error_code(getattr(sfn, answer), taskToken=token, **ANSWERS[answer])


def test_a_token_is_long_base64_that_breaks_a_careless_link(lab, queue):
    """API reference: up to 2,048 characters. A published sample has about 700, with + / and =."""
    run(lab, chain(callback(queue)))
    token = lab.receive(queue)["token"]
    assert 600 < len(token) < 800
    assert set("+/=") <= set(token)
    assert base64.b64decode(token, validate=True)


def test_a_retry_gets_a_new_token_and_the_old_one_is_closed(lab, sfn, queue):
    """Developer guide, "Wait for a Callback": a task that times out gets a new random token."""
    execution = run(lab, chain(callback(queue, Retry=[{"ErrorEquals": ["No"]}])))
    first = lab.receive(queue)["token"]
    sfn.send_task_failure(taskToken=first, error="No")
    second = lab.receive(queue)["token"]
    assert second != first
    assert refusal(sfn, "send_task_success", first) == "TaskTimedOut"
    sfn.send_task_success(taskToken=second, output='"second"')
    assert execution.wait().output == "second"


@every_answer
@pytest.mark.parametrize("then", [[STAY_RUNNING], []], ids=["running", "ended"])
def test_a_used_token_is_closed(lab, sfn, queue, answer, then):
    """API reference, TaskTimedOut: the token has expired or its task has already been closed."""
    execution = run(lab, chain(callback(queue), *then))
    token = lab.receive(queue)["token"]
    sfn.send_task_success(taskToken=token, output="{}")
    if not then:
        execution.wait()
    assert refusal(sfn, answer, token) == "TaskTimedOut"


@pytest.mark.parametrize("caught", [True, False], ids=["running", "ended"])
def test_a_timed_out_token_is_closed(lab, sfn, queue, caught):
    """API reference, TaskTimedOut."""
    catch = {"Catch": [{"ErrorEquals": ["States.Timeout"], "Next": "S1"}]} if caught else {}
    execution = run(lab, chain(callback(queue, TimeoutSeconds=1, **catch), STAY_RUNNING))
    token = lab.receive(queue)["token"]
    last = "WaitStateEntered" if caught else "ExecutionFailed"
    lab.wait_for(lambda: execution.history[-1]["type"] == last, "the timeout")
    assert {refusal(sfn, answer, token) for answer in ANSWERS} == {"TaskTimedOut"}


def test_the_token_of_a_cancelled_branch_is_closed(lab, sfn, queue):
    """Developer guide, Parallel: calls for a stopped branch fail. API reference: the code."""
    other = lab.queue("other")
    branches = [alone("A", callback(queue)), alone("B", callback(other))]
    execution = run(lab, chain({"Type": "Parallel", "Branches": branches}))
    cancelled = lab.receive(other)["token"]
    sfn.send_task_failure(taskToken=lab.receive(queue)["token"], error="No")
    assert execution.wait().error == "No"
    assert refusal(sfn, "send_task_success", cancelled) == "TaskTimedOut"


def test_a_heartbeat_is_accepted_without_heartbeat_seconds(lab, sfn, queue):
    """Developer guide, Task: HeartbeatSeconds has a default, so every callback takes heartbeats."""
    execution = run(lab, chain(callback(queue)))
    sfn.send_task_heartbeat(taskToken=lab.receive(queue)["token"])
    assert execution.status == "RUNNING"


def test_an_answer_that_beats_the_heartbeat_clock_is_kept(lab, deploy):
    """Developer guide, Lambda: the clock starts when the function returns, which may be later."""
    function = deploy("""
        import boto3
        def handler(event, context):
            boto3.client("stepfunctions").send_task_success(taskToken=event, output='"early"')
    """)
    state = {
        "Type": "Task",
        "Resource": "arn:aws:states:::lambda:invoke.waitForTaskToken",
        "Parameters": {"FunctionName": function, "Payload.$": "$$.Task.Token"},
        "HeartbeatSeconds": 5,
    }
    assert run(lab, chain(state)).wait().output == "early"


def test_of_simultaneous_answers_exactly_one_is_accepted(lab, sfn, queue):
    """API reference, TaskTimedOut: the first answer closes the task."""
    execution = run(lab, chain(callback(queue), {"Type": "Pass"}))
    token = lab.receive(queue)["token"]

    def answer(number):
        try:
            return sfn.send_task_success(taskToken=token, output=str(number)) and number
        except sfn.exceptions.TaskTimedOut:
            return None

    with ThreadPoolExecutor(8) as pool:
        accepted = list(filter(None, pool.map(answer, range(1, 9))))
    assert accepted == [execution.wait().output]


def test_tokens_are_answered_while_other_executions_start(lab, sfn, queue):
    """On AWS one execution cannot affect another's token. The message is from AWS's recording."""
    machine = lab.state_machine("many", chain(callback(queue)))

    def start_and_answer(_):
        execution = lab.start(machine)
        sfn.send_task_success(taskToken=lab.receive(queue)["token"], output="{}")
        with pytest.raises(sfn.exceptions.InvalidToken, match="Invalid Token: 'Invalid token'"):
            sfn.send_task_success(taskToken="made up", output="{}")
        return execution

    with ThreadPoolExecutor(8) as pool:
        executions = list(pool.map(start_and_answer, range(40)))
    assert {execution.wait().status for execution in executions} == {"SUCCEEDED"}


def test_an_activity_token_closes_too(lab, sfn):
    """API reference, TaskTimedOut."""
    activity = sfn.create_activity(name=lab.name("activity"))["activityArn"]
    execution = run(lab, chain({"Type": "Task", "Resource": activity}))
    token = sfn.get_activity_task(activityArn=activity)["taskToken"]
    sfn.send_task_success(taskToken=token, output="7")
    assert execution.wait().output == 7
    assert refusal(sfn, "send_task_success", token) == "TaskTimedOut"


@pytest.mark.parametrize("output", ["done", "NaN"])
def test_output_that_is_not_json_is_refused_and_leaves_the_token_open(lab, sfn, queue, output):
    execution = run(lab, chain(callback(queue)))
    token = lab.receive(queue)["token"]
    assert error_code(sfn.send_task_success, taskToken=token, output=output) == "InvalidOutput"
    assert error_code(sfn.send_task_success, taskToken="unknown", output=output) == "InvalidToken"
    sfn.send_task_success(taskToken=token, output="{}")
    assert execution.wait().status == "SUCCEEDED"
