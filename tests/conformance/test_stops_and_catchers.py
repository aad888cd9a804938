"""Where a test names no evidence, it is the developer guide's "Handling errors" and "Task"."""

import pytest

from machines import alone, callback, catching, chain, event_types, run, task

PROMPTLY = 10


def test_states_all_does_not_catch_a_runtime_error(lab, queue):
    state = task("sqs:sendMessage", {"QueueUrl": queue, "MessageBody.$": "$.missing"})
    assert run(lab, catching(state, "States.ALL")).wait().error == "States.Runtime"


def test_states_all_catches_a_result_that_is_too_large(lab, deploy):
    """The guide denies it, but LocalStack's recordings on AWS of test_states_errors show it."""
    function = deploy("def handler(event, context):\n    return 'x' * 300_000")
    definition = catching(
        task("lambda:invoke", {"FunctionName": function}), "States.TaskFailed", "States.ALL"
    )
    assert run(lab, definition).wait().output == "States.ALL"


def test_a_heartbeat_brings_no_timeout_with_it(lab, sfn, queue):
    execution = run(lab, chain(callback(queue, HeartbeatSeconds=600)))
    token = lab.receive(queue)["token"]
    lab.skip("5m")  # the specification's default is 60 s
    assert execution.status == "RUNNING"
    sfn.send_task_heartbeat(taskToken=token)


@pytest.mark.parametrize("nested", [False, True])
def test_stopping_a_paused_execution_ends_it(lab, sfn, queue, nested):
    """API reference, StopExecution."""
    state = callback(queue, Retry=[{"ErrorEquals": ["States.ALL"]}])
    if nested:
        state = {"Type": "Parallel", "Branches": [alone("A", state)]}
    execution = run(lab, chain(state)).wait_until_paused()
    sfn.stop_execution(executionArn=execution.arn)
    assert execution.wait(PROMPTLY).status == "ABORTED"
    assert event_types(execution)[-2:] == ["TaskSubmitted", "ExecutionAborted"]


def test_the_execution_timeout_ends_a_callback(lab, queue):
    """AWS's recording of test_global_timeout: TIMED_OUT, with no error."""
    execution = run(lab, chain(callback(queue), TimeoutSeconds=1)).wait()
    assert (execution.status, execution.error) == ("TIMED_OUT", None)
    lab.wait_for(lambda: event_types(execution)[-1] == "ExecutionTimedOut", "the event", PROMPTLY)
