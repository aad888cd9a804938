"""An order's two halves, and undoing them."""

from sfnlab.drills.stage import wait
from sfnlab.drills.trial import DECLINED, DONE, DOWN_SECONDS, Trial, expect
from sfnlab.vendor import Fault


async def failing_branch(trial: Trial) -> None:
    """The payment is declined while fulfilment is under way."""
    await trial.order(payment=DECLINED, fulfilment={}).expect_end("VendorFailed")


async def late_commit(trial: Trial) -> None:
    """The bank answers 503 twice, and takes the third call after we have given up and cancelled."""
    trial.needs("cancellation")
    late = Fault("submit", "late commit", nth=3, seconds=14 * 60)
    payment = {"seconds": 0, "webhooks": 0, "refusals": [503, 503], "faults": [late]}
    request = trial.order(payment, fulfilment={"seconds": 0})
    await request.ended()
    await wait("1h")
    expect(not request.standing("payment"), "The payment stands on an order that has failed.")
    await request.expect_redrive_to_complete()


async def late_commit_after_decline(trial: Trial) -> None:
    """The warehouse declines, and the bank takes an unanswered payment after we have cancelled."""
    late = Fault("submit", "late commit", seconds=14 * 60)
    payment = {"seconds": 0, "webhooks": 0, "faults": [late]}
    trial.needs("webhook")
    request = trial.order(payment, fulfilment=DECLINED)
    await wait("1h")
    expect(
        request.dead_letters() or not request.standing("payment"),
        "The payment stands on an order that has failed.",
    )
    await request.expect_end("VendorFailed")


async def warehouse_down(trial: Trial) -> None:
    """Fulfilment answers 503 to everything, cancellations too."""
    down = Fault("submit", "outage", seconds=DOWN_SECONDS)
    request = trial.order(payment={"seconds": 0}, fulfilment={"faults": [down]})
    await request.expect_handed_over(unknown="fulfilment")
    await request.expect_redrive_to_complete()


async def refund_fails(trial: Trial) -> None:
    """The warehouse declines, and the bank is down when we ask for the refund."""
    down = Fault("cancel", "outage", seconds=DOWN_SECONDS)
    request = trial.order(payment={"seconds": 0, "faults": [down]}, fulfilment=DECLINED)
    await request.expect_handed_over(unknown="payment", error="CompensationFailed")
    await request.expect_redrive_to_complete()


async def refund_ignored(trial: Trial) -> None:
    """The bank answers each cancellation with 200, and a job that is still completed."""
    request = trial.order(payment={"seconds": 0}, fulfilment=DECLINED)
    still = (200, (await request.job("payment")).report("COMPLETED"))
    request.plan("payment", faults=[Fault("cancel", "outage", seconds=DOWN_SECONDS, reply=still)])
    await request.expect_handed_over(unknown="payment")


async def redriven_too_soon(trial: Trial) -> None:
    """An order is redriven while its first payment still cannot be refunded."""
    trial.needs("cancellation")
    down = Fault("cancel", "outage", seconds=3 * 3600)
    request = trial.order(DONE | {"faults": [down]}, fulfilment=DECLINED)
    await request.expect_handed_over()
    await request.redrive()
    await request.expect_handed_over(unknown="payment", error="CompensationFailed")
    expect(len(request.jobs("payment")) == 1, "A second payment was taken beside the first.")
    await request.expect_redrive_to_complete()


async def only_what_stands_is_undone(trial: Trial) -> None:
    """One order fails before its shipment has gone out, and another can undo only its payment."""
    trial.needs("cancellation")
    trial.needs("webhook")
    trial.pipeline_with("order")
    unsent = trial.request(seconds=0)
    unsent.plan("payment", seconds=0, outcome="FAILED")
    its_half = {"topics": "_(fulfilment)", "topic": "fulfilment"}
    unsent.fail_call("worker", "dynamodb:UpdateItem", **its_half)
    unsent.send(order=True)
    down = Fault("cancel", "outage", seconds=DOWN_SECONDS)
    stuck = trial.order(DONE, {"refusals": [503] * 3, "faults": [down]})
    await wait("5m")
    expect(unsent.shown().get("status") == "Failed", "It waited for a job that was never sent.")
    await stuck.expect_handed_over()
    bank, warehouse = (trial.deployment.vendors[step] for step in ("payment", "fulfilment"))
    expect(not warehouse.exchanges(unsent.id), "The warehouse was called about a failed order.")
    for request, wanted in (unsent, 0), (stuck, 1):
        cancels = [each.call for each in bank.exchanges(request.id)].count("cancel")
        expect(cancels == wanted, "The bank was asked to cancel a payment that did not stand.")
