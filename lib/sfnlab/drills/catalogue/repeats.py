"""An old message or an old execution comes back."""

import json

from sfnlab.drills.promise import HANDED_OVER
from sfnlab.drills.stage import wait
from sfnlab.drills.trial import DECLINED, DONE, REDELIVERIES, Request, Trial, expect
from sfnlab.vendor import Fault


async def rerun_of_an_old_attempt(trial: Trial) -> None:
    """A redrive has completed an order, and someone starts attempt 1 again from the console."""
    request = await _completed_by_a_redrive(trial)
    request.rerun()
    await _expect_no_change(request)


async def duplicate_on_day_91(trial: Trial) -> None:
    """A redrive has completed an order. Its first message comes again when its name is free."""
    request = await _completed_by_a_redrive(trial)
    await wait("91d")
    await _expect_no_change(request.send(order=True))


async def duplicate_after_a_year(trial: Trial) -> None:
    """The same, when Step Functions and the waits table have long forgotten the request."""
    request = await _completed_by_a_redrive(trial)
    await wait("366d")
    await _expect_no_change(request.send(order=True))


async def copies_of_a_dead_letter(trial: Trial) -> None:
    """A dead letter is redriven, and a copy comes at once and again when it has completed."""
    trial.pipeline_with("status")
    request = trial.request(refusals=[503] * 100).send(timeouts={"vendor": 7200})
    await request.expect_handed_over()
    await wait("50m")
    request.plan(seconds=0)
    request.fail_call("starter", "stepfunctions:StartExecution", times=2)
    trial.deployment.send(letter := request.dead_letters()[0])
    await request.redrive()
    timeouts = (await request.expect_end()).output["timeouts"]
    expect(timeouts["vendor"] == 7200, "The redrive forgot the request's own timeout.")
    trial.deployment.send(letter)
    await _expect_no_change(request)


async def rerun_while_undoing(trial: Trial) -> None:
    """Someone starts attempt 1 again while attempt 2 is waiting to undo its order."""
    trial.needs("cancellation")
    trial.needs("webhook")
    request = trial.order(DONE | {"refusals": [503] * 6}, DONE)
    await request.expect_handed_over()
    await wait("30m")
    await request.redrive()
    await trial.until(lambda: request.shown().get("status") == "Undoing", "It was not undone.")
    request.rerun(timeouts={"vendor": 1})
    request.fail_write("worker", "status")
    await wait("1h")
    expect(request.standing(), "The old execution cancelled the job that a redrive needs.")
    await request.expect_redrive_to_complete()


async def rerun_as_the_next_attempt(trial: Trial) -> None:
    """Someone starts a complete order again, with the name and the number of attempt 2."""
    request = trial.order(DONE, DONE)
    await request.expect_result()
    request.rerun("-2", attempt=2)
    await _expect_no_change(request)


async def rerun_takes_the_name(trial: Trial) -> None:
    """Someone retries a dead letter by hand, under the name that its redrive will need."""
    trial.pipeline_with("status")
    request = trial.request(refusals=[503] * 100).send()
    await request.expect_handed_over()
    await wait("50m")
    request.plan(seconds=0)
    request.rerun("-2", attempt=2)
    await wait()
    request.expect_status(HANDED_OVER)
    trial.deployment.redrive(request.marker)
    await wait(REDELIVERIES)
    request.expect_status(HANDED_OVER)
    request.redrives += 1
    trial.deployment.send(json.dumps(json.loads(request.dead_letters()[0]) | {"attempt": 3}))
    await request.expect_result()


async def stranger_has_the_name(trial: Trial) -> None:
    """On day 91 someone reuses the names of four executions, and then their banks report again."""
    pipeline = trial.pipeline_with("order")
    trial.needs("webhook")
    trial.needs("cancellation")
    overturned = DECLINED | {"changes_mind_after": 92 * 24 * 3600}
    fields = {"payload": "{", "payloadIsText": True, "approval": False, "order": True}
    strays = ["{}", "[]", json.dumps(pipeline.message("another", **fields))]
    requests = [trial.order(overturned, {}) for _ in strays]
    requests.append(trial.order(DONE | {"changes_mind_after": 92 * 24 * 3600}, DONE))
    await wait("91d")
    sfn = pipeline.lab.client("stepfunctions")
    for request, stray in zip(requests, [*strays, ""], strict=True):
        first = sfn.describe_execution(executionArn=request.run.arn)
        given = stray or json.dumps(json.loads(first["input"]) | {"payload": "edited"})
        sfn.start_execution(stateMachineArn=pipeline.machine_arn, name=first["name"], input=given)
    await wait("25h")
    for request, status in zip(requests, ["Failed"] * 3 + [HANDED_OVER], strict=True):
        request.expect_status(status)
    expect("edited" not in str(requests[-1].dead_letters()), "The letter holds a false payload.")


async def rerun_beside_the_original(trial: Trial) -> None:
    """Someone starts a second execution with a waiting request's input."""
    trial.pipeline_with("status")
    request = trial.request().send()
    await request.job()
    request.rerun()
    await wait(REDELIVERIES)
    request.expect_done_once()
    expect(request.standing(), "The second execution cancelled the first one's job.")
    error = trial.deployment.lab.execution(request.reruns[0]).error
    expect(not request.dead_letters(), "The second execution left a dead letter.")
    expect(error == "Superseded", f"The second execution ended in {error}, not in Superseded.")
    await request.finish()
    await request.expect_result()


async def rerun_is_stopped(trial: Trial) -> None:
    """Someone starts two executions beside the original. One is stopped, and one times out."""
    pipeline = trial.pipeline_with("status")
    request = trial.request().send()
    await request.job()
    request.fail_write("worker", "status", times=2)
    request.rerun()
    request.rerun(timeouts={"vendor": 10})
    pipeline.lab.client("stepfunctions").stop_execution(executionArn=request.reruns[0])
    await wait(REDELIVERIES)
    await request.finish()
    await request.expect_result()


async def old_execution_times_out(trial: Trial) -> None:
    """The worker never gets that second execution's message, so its wait runs out."""
    trial.pipeline_with("status")
    request = trial.request(seconds=0).send(approval=True, timeouts={"vendor": 60})
    await trial.until(lambda: request.shown().get("step") == "approval", "It asked no reviewer.")
    request.fail_write("worker", "status", times=3)
    request.rerun()
    await wait(REDELIVERIES)
    request.decide("approve")
    await request.expect_result()


async def old_write_lands_late(trial: Trial) -> None:
    """A failed attempt's write to DynamoDB is committed when its redrive is under way."""
    trial.pipeline_with("status")
    request = trial.request()
    request.fail_write("steward", "waits", "late commit", seconds=3 * 3600)
    request.fail_write("steward", "waits", times=4)
    await request.send(timeouts={"vendor": 2 * 3600}).job()
    await wait("4h")
    await request.expect_handed_over()
    await request.redrive()
    await wait("90m")
    await request.finish()
    await request.expect_result()


async def old_undoing_lands_late(trial: Trial) -> None:
    """A failed attempt's mark on the first vendor's job lands when its redrive has completed."""
    trial.needs("cancellation")
    trial.needs("webhook")
    request = trial.order(DECLINED, DONE)
    its_row = {"call": "dynamodb:UpdateItem", "topics": "_(vendor)", "topic": "vendor"}
    request.fail_call("steward", kind="late commit", seconds=5 * 3600, **its_row)
    request.fail_call("steward", times=5, **its_row)
    await request.expect_handed_over()
    await request.expect_redrive_to_complete()
    await wait("5h")
    request.deliver(what="A duplicate of the first result")
    await _expect_no_change(request)


async def _completed_by_a_redrive(trial: Trial) -> Request:
    trial.needs("cancellation")
    request = trial.order(DECLINED, {"faults": [Fault("cancel", "outage", seconds=3600)]})
    await request.expect_handed_over(unknown="fulfilment")
    await request.expect_redrive_to_complete()
    return request


async def _expect_no_change(request: Request) -> None:
    before = request.shown()
    await wait("2h")
    request.expect_status("Complete")
    expect(request.shown() == before, "The repeat changed the status.")
    expect(not request.dead_letters(), "The repeat became a dead letter.")
