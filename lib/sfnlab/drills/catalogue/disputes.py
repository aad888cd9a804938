"""Vendors that change their minds."""

import json

from sfnlab.drills.promise import HANDED_OVER
from sfnlab.drills.stage import wait
from sfnlab.drills.trial import DECLINED, DONE, DOWN_SECONDS, Trial, expect
from sfnlab.vendor import Fault

CANNOT_CANCEL = [Fault("cancel", "outage", seconds=DOWN_SECONDS)]


async def declined_and_reopened(trial: Trial) -> None:
    """The vendor declines a job, and later reports that it is working on it after all."""
    trial.pipeline_with("status")
    trial.needs("webhook")
    request = trial.request(**DECLINED).send()
    await request.expect_end("VendorFailed")
    request.jobs()[0].status = "PENDING"
    request.deliver("IN_PROGRESS")
    await wait("1h")
    request.expect_put_right()


async def decline_overturned(trial: Trial) -> None:
    """The bank reports FAILED after 10 seconds, and COMPLETED after 200."""
    trial.needs("webhook")
    payment = {"seconds": 10, "outcome": "FAILED", "changes_mind_after": 190}
    request = trial.order(payment, fulfilment={})
    await wait("1h")
    request.expect_put_right()


async def overturned_in_an_outage(trial: Trial) -> None:
    """The bank takes a payment that it had declined, and cannot refund it for ten minutes."""
    trial.needs("webhook")
    trial.needs("cancellation")
    down = Fault("cancel", "outage", seconds=600)
    request = trial.order(DECLINED | {"changes_mind_after": 3600, "faults": [down]}, {})
    await wait("65m")
    status = request.shown().get("status")
    expect(status in ("Undoing", HANDED_OVER), f"The payment stands, and the status is {status}.")
    await wait("1h")
    request.expect_status("Failed")


async def overturned_for_good(trial: Trial) -> None:
    """The bank takes a payment that it had declined, and cannot refund it until a redrive."""
    trial.needs("webhook")
    trial.needs("cancellation")
    request = trial.order(DECLINED | {"changes_mind_after": 3600, "faults": CANNOT_CANCEL}, {})
    await wait("2h")
    await request.expect_handed_over(unknown="payment")
    request.plan("payment")
    await request.redrive()
    await request.expect_end("VendorFailed")


async def reversed_while_packing(trial: Trial) -> None:
    """The bank reverses a payment while the warehouse is still at work."""
    trial.needs("webhook")
    request = trial.order(DONE | {"changes_mind_after": 60}, fulfilment={})
    await wait("5m")
    expect(
        trial.vendor_lacks("cancellation") or not request.standing("fulfilment"),
        "The warehouse is still packing an order that is not paid for.",
    )
    await request.expect_end("VendorFailed")


async def reversed_and_slow_to_say(trial: Trial) -> None:
    """The vendor's webhook takes a result back, and its API gives the old one for ten minutes."""
    trial.pipeline_with("status")
    trial.needs("webhook")
    request = trial.request(**DONE).send()
    await request.expect_result()
    (job,) = request.jobs()
    request.plan(faults=[Fault("look_up", "outage", seconds=600, reply=(200, job.report()))])
    request.vendor.change_mind(job)
    await wait("1h")
    request.expect_status(HANDED_OVER)


async def overturned_and_slow_to_say(trial: Trial) -> None:
    """The vendor does a job that it had declined, and its API denies that for ten minutes."""
    trial.pipeline_with("status")
    trial.needs("webhook")
    request = trial.request(**DECLINED).send()
    await request.expect_end("VendorFailed")
    (job,) = request.jobs()
    request.plan(faults=[Fault("cancel", "outage", seconds=600, reply=(200, job.report()))])
    request.vendor.change_mind(job)
    await wait("1h")
    request.expect_put_right()


async def reversed_during_approval(trial: Trial) -> None:
    """The first vendor takes its result back while the reviewer is thinking."""
    trial.pipeline_with("approval")
    trial.needs("webhook")
    request = trial.request(seconds=0, changes_mind_after=60).send(approval=True, order=True)
    await wait("5m")
    await request.expect_end("VendorFailed")


async def reversed_between_steps(trial: Trial) -> None:
    """The first vendor takes its result back when the next step's message is still in its queue."""
    trial.pipeline_with("approval")
    trial.needs("webhook")
    trial.needs("cancellation")
    request = trial.request(seconds=0, changes_mind_after=30)
    request.fail_call("worker", "dynamodb:UpdateItem", topics="_(approval)", topic="approval")
    request.send(approval=True)
    await wait("5m")
    expect(request.has_ended(), "It went on to ask the reviewer about a job that has failed.")
    await request.expect_end("VendorFailed")


async def reversed_at_the_last_moment(trial: Trial) -> None:
    """The vendor takes its result back while the workflow is retrying to record its success."""
    trial.pipeline_with("status")
    trial.needs("webhook")
    request = trial.request(seconds=0, changes_mind_after=10)
    request.fail_write("steward", "status", times=3)
    run = await request.send().ended()
    expect(run.status != "SUCCEEDED", "The execution succeeded with a job that has failed.")
    await request.expect_handed_over()


async def in_doubt_under_way(trial: Trial) -> None:
    """The first vendor takes its result back during the order, and cannot be asked for an hour."""
    trial.needs("webhook")
    trial.needs("cancellation")
    request = trial.order(DONE, fulfilment={})
    down = Fault("look_up", "outage", seconds=3600)
    request.plan(seconds=0, changes_mind_after=60, faults=[down])
    await wait("15m")
    expect(not request.has_ended(), "The vendor was given no time to come back.")
    await wait("15m")
    expect(request.dead_letters(), "After half an hour of doubt, nobody has been told.")
    await request.expect_handed_over(unknown="vendor", error="Disputed")
    expect(not request.standing("payment"), "The payment stands on an order that was halted.")


async def overturned_on_day_95(trial: Trial) -> None:
    """Declined jobs are done after all, 95 days on. One of them cannot be undone."""
    trial.needs("webhook")
    trial.needs("cancellation")
    overturned = DECLINED | {"changes_mind_after": (later := 95 * 24 * 3600)}
    refunded, kept = (
        trial.order(overturned, {}),
        trial.order(overturned | {"faults": CANNOT_CANCEL}, {}),
    )
    first = trial.request(**DECLINED, changes_mind_after=later).send()
    await wait("96d")
    refunded.expect_status("Failed")
    first.expect_status("Failed")
    await kept.expect_handed_over(unknown="payment", error="Disputed")


async def reversed_after_completion(trial: Trial) -> None:
    """The bank reverses the payment a day after the order is complete."""
    trial.needs("webhook")
    request = trial.order(DONE | {"changes_mind_after": 24 * 3600}, DONE)
    await wait("25h")
    await request.expect_handed_over(error="Disputed")
    expect(request.standing("fulfilment"), "The shipment was cancelled before a person saw it.")
    await request.expect_redrive_to_complete()


async def news_for_a_person(trial: Trial) -> None:
    """A complete order's payment is reversed. While a person has it, that happens twice more."""
    trial.needs("webhook")
    request = trial.order(DONE | {"changes_mind_after": 60}, DONE)
    request.fail_call("dead_letters", "stepfunctions:DescribeExecution")
    await wait("5m")
    await request.expect_handed_over()
    expect(json.loads(request.dead_letters()[0])["payload"] == {}, "The payload was lost.")
    for stands in 1, 0:
        letters = len(request.dead_letters())
        trial.deployment.vendors["payment"].change_mind(request.jobs("payment")[0])
        await wait("1m")
        expect(request.standing("payment") == stands, "It was refunded behind the person's back.")
        expect(len(request.dead_letters()) > letters, "The person was not told the news.")
    await request.expect_redrive_to_complete()


async def unknown_status_at_the_end(trial: Trial) -> None:
    """Two requests are complete. One gets a stale progress report, and one is REFUNDED."""
    trial.pipeline_with("status")
    trial.needs("webhook")
    stale, refunded = trial.request(seconds=0).send(), trial.request(seconds=0).send()
    await refunded.expect_result()
    refunded.jobs()[0].status = "REFUNDED"
    refunded.deliver("REFUNDED")
    stale.deliver("IN_PROGRESS")
    await wait("1m")
    await stale.expect_result()
    await refunded.expect_handed_over(unknown="vendor")


async def reversed_on_day_88(trial: Trial) -> None:
    """The warehouse reverses a shipment, and by the redrive the payment's row has expired."""
    trial.needs("webhook")
    request = trial.order(DONE, DONE | {"changes_mind_after": 88 * 24 * 3600})
    await wait("100d")
    await request.expect_handed_over()
    await request.expect_redrive_to_complete()


async def in_doubt_at_the_finish(trial: Trial) -> None:
    """The bank reverses a payment and cannot be asked. Then the warehouse finishes."""
    trial.needs("webhook")
    down = Fault("look_up", "gateway 404", seconds=600)
    request = trial.order(DONE | {"changes_mind_after": 30, "faults": [down]}, {"seconds": 40})
    await wait("1m")
    status = request.shown().get("status")
    expect(status != "Complete", "It is Complete, though the bank has said that it is not paid.")
    await wait("15m")
    await request.expect_handed_over()


async def reversed_and_unreachable(trial: Trial) -> None:
    """The first vendor takes back a complete request's result, and then cannot be asked."""
    trial.pipeline_with("status")
    trial.needs("webhook")
    trial.needs("cancellation")
    down = Fault("look_up", "outage", seconds=DOWN_SECONDS)
    request = trial.request(seconds=0, changes_mind_after=60, faults=[down]).send()
    await wait("1h")
    await request.expect_handed_over(unknown="vendor")
    request.plan()
    await request.redrive()
    await request.expect_end("VendorFailed")
