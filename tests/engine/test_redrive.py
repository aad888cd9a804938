"""RedriveExecution. The evidence is the developer guide's page on it."""

import pytest

from machines import alone, chain, error_code, event_types, run
from sfnlab.asl.count import count
from sfnlab.asl.visits import visits
from sfnlab.workshop import NEVER, Error

WORK = {"Type": "Task", "Resource": "arn:aws:states:::http:invoke"}


def redrive(sfn, execution, **more):
    return sfn.redrive_execution(executionArn=execution.arn, **more)["redriveDate"]


def test_it_goes_on_from_the_failed_state_with_its_variables_and_new_retries(lab, sfn):
    first = lab.stand_in("S0", "paid")
    second = lab.stand_in("S1", *[Error("Busy")] * 3, "sent")
    sent = {"paid.$": "$paid", "redrives.$": "$$.Execution.RedriveCount"}
    retry = [{"ErrorEquals": ["Busy"], "MaxAttempts": 1}]
    definition = chain(
        WORK | {"Assign": {"paid.$": "$"}}, WORK | {"Parameters": sent, "Retry": retry}
    )
    lab.skip(until=(execution := run(lab, definition)))
    assert sfn.describe_execution(executionArn=execution.arn)["redriveStatus"] == "REDRIVABLE"
    before = len(execution.history)
    redrive(sfn, execution)
    lab.skip(until=execution)
    assert (execution.output, len(first.calls)) == ("sent", 1)
    assert second.calls[-1] == {"paid": "paid", "redrives": 1}
    assert event_types(execution)[before : before + 2] == ["ExecutionRedriven", "TaskScheduled"]


@pytest.mark.parametrize("kind", ["Parallel", "Map"])
def test_only_the_failed_and_the_aborted_branches_run_again(lab, sfn, kind):
    answers = {"done": ["done"], "slow": [NEVER, "slow"], "bad": [Error("No"), "bad"]}
    for name in "done", "slow", "bad":
        lab.stand_in(name, lambda item: answers[item].pop(0), after="1s" if name == "bad" else 0)
    if kind == "Parallel":
        branches = [alone(name, WORK | {"InputPath": f"$[{n}]"}) for n, name in enumerate(answers)]
        state = {"Type": kind, "Branches": branches}
    else:
        rules = [{"Variable": "$", "StringEquals": name, "Next": name} for name in answers]
        states = {name: WORK | {"End": True} for name in answers}
        states["Which"] = {"Type": "Choice", "Choices": rules}
        state = {"Type": kind, "ItemProcessor": {"StartAt": "Which", "States": states}}
    lab.skip(until=(execution := run(lab, chain(state), list(answers))))
    assert execution.error == "No"
    redrive(sfn, execution)
    lab.skip(until=execution)
    assert execution.output == list(answers)
    seen = visits(execution.history)
    assert {visit.outcome for visit in seen} == {"succeeded"}
    attempts = {visit.state: len(visit.attempts) for visit in seen if visit.kind != "Choice"}
    assert attempts == {"S0": 1, "done": 1, "slow": 2, "bad": 2}


@pytest.mark.parametrize("is_stopped", [False, True])
@pytest.mark.parametrize("around", ["nothing", "Parallel", "Map", "Distributed", "Map in Parallel"])
def test_a_redriven_state_is_shown_as_it_ended(lab, sfn, around, is_stopped):
    lab.stand_in("Work", NEVER if is_stopped else Error("No"), "ok", after="1s")
    inner = alone("Work", WORK)
    mode = {"ProcessorConfig": {"Mode": "DISTRIBUTED", "ExecutionType": "STANDARD"}}
    if "Map" in around:
        inner = alone("Each", {"Type": "Map", "ItemProcessor": inner})
    if around == "Distributed":
        inner = alone("Each", {"Type": "Map", "ItemProcessor": inner | mode})
    if "Parallel" in around:
        rest = alone("Rest", {"Type": "Wait", "Seconds": 600})
        inner = alone("Both", {"Type": "Parallel", "Branches": [inner, rest]})
    execution = run(lab, inner, [1])
    lab.skip("1m")
    if is_stopped:
        sfn.stop_execution(executionArn=execution.arn)
    redrive(sfn, execution)
    lab.skip(until=execution)
    assert {visit.outcome for visit in visits(execution.history)} == {"succeeded"}
    counted = count(execution.history)
    assert (counted.redrives, counted.retries) == (1, 1)


def test_a_timed_out_execution_gets_its_time_again_and_a_past_wait_ends_at_once(lab, sfn):
    execution = run(lab, chain({"Type": "Wait", "Seconds": 100}, TimeoutSeconds=60))
    lab.skip("5m")
    assert execution.status == "TIMED_OUT"
    redrive(sfn, execution)
    assert execution.wait(10).status == "SUCCEEDED"


def test_a_fail_state_fails_again_and_a_token_repeats_no_redrive(lab, sfn):
    execution = run(lab, chain({"Type": "Fail", "Error": "No"})).wait()
    first = redrive(sfn, execution, clientToken="once")
    assert execution.wait().error == "No"
    assert redrive(sfn, execution, clientToken="once") == first
    assert sfn.describe_execution(executionArn=execution.arn)["redriveCount"] == 1


def test_it_is_refused_while_running_after_success_and_after_14_days(lab, sfn):
    machine = lab.state_machine("m", chain({"Type": "Wait", "SecondsPath": "$"}))
    running, succeeded, failed = (lab.start(machine, wait) for wait in (10**7, 0, "soon"))
    lab.skip("13d")
    assert sfn.describe_execution(executionArn=failed.arn)["redriveStatus"] == "REDRIVABLE"
    lab.skip("25h")
    for execution in running, succeeded, failed:
        code = error_code(sfn.redrive_execution, executionArn=execution.arn)
        assert code == "ExecutionNotRedrivable"
