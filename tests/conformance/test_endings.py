"""The evidence is the API reference for DescribeExecution, one reporter's measurements on AWS
(floci-io/floci, issue 2734), and aws/aws-lambda-dotnet pull request 2544 for the event's dates."""

from machines import chain, event_types, events_to, forever, run, task

WAIT = chain({"Type": "Wait", "Seconds": 3600})


def test_a_stopped_execution_reports_the_error_and_cause(lab, sfn):
    execution = run(lab, WAIT)
    sfn.stop_execution(executionArn=execution.arn, error="Withdrawn", cause="No longer needed")
    execution.wait()
    assert (execution.error, execution.cause) == ("Withdrawn", "No longer needed")


def test_a_stopped_loop_is_always_aborted(lab, sfn, queue):
    send = task("sqs:sendMessage", {"QueueUrl": queue, "MessageBody.$": "$"}, ResultPath=None)
    machine = lab.state_machine("loop", forever(send))
    for _ in range(24):
        execution = lab.start(machine, {"a": 1})
        sfn.stop_execution(executionArn=execution.arn, error="Enough")
        assert (execution.wait().status, execution.error) == ("ABORTED", "Enough")


def test_a_status_event_gives_its_dates_in_epoch_milliseconds(lab, sfn, queue):
    machine = lab.state_machine("machine", chain({"Type": "Pass"}))
    events_to(lab, {"detail": {"stateMachineArn": [machine], "status": ["SUCCEEDED"]}})
    described = sfn.describe_execution(executionArn=lab.start(machine).wait().arn)
    detail = lab.receive(queue)["detail"]
    for key in "startDate", "stopDate":
        assert abs(detail[key] - described[key].timestamp() * 1000) <= 1
    assert (detail["input"], detail["output"], detail["error"]) == ("{}", "{}", None)


def test_a_stop_or_a_timeout_does_not_wait_for_a_running_function(lab, sfn, deploy):
    function = deploy("import time\ndef handler(event, context):\n    time.sleep(50)", timeout=60)
    definition = chain(task("lambda:invoke", {"FunctionName": function}), TimeoutSeconds=20)
    machine = lab.state_machine("slow", definition)
    stopped, late = lab.start(machine), lab.start(machine)
    lab.skip(5)
    sfn.stop_execution(executionArn=stopped.arn)
    lab.skip(20)
    assert (stopped.status, late.status) == ("ABORTED", "TIMED_OUT")
    lab.skip("1m")
    assert event_types(stopped)[3:] == ["TaskStarted", "ExecutionAborted"]
    assert event_types(late)[3:] == ["TaskStarted", "ExecutionTimedOut"]
