"""An order's two halves, and undoing them."""

from sfnlab.drills.stage import wait
from sfnlab.drills.trial import DECLINED, DOWN_SECONDS, Trial, expect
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
    await request.expect_handed_over(unknown="payment")
    await request.expect_redrive_to_complete()


async def refund_ignored(trial: Trial) -> None:
    """The bank answers each cancellation with 200, and a job that is still completed."""
    request = trial.order(payment={"seconds": 0}, fulfilment=DECLINED)
    still = (200, (await request.job("payment")).report("COMPLETED"))
    request.plan("payment", faults=[Fault("cancel", "outage", seconds=DOWN_SECONDS, reply=still)])
    await request.expect_handed_over(unknown="payment")
