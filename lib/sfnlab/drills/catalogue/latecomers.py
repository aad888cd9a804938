"""Jobs that turn up long after the pipeline has given up on them."""

from sfnlab.drills.stage import wait
from sfnlab.drills.trial import DECLINED, DONE, DOWN_SECONDS, Request, Trial
from sfnlab.vendor import Fault


async def very_late_commit(trial: Trial) -> None:
    """The warehouse declines, and the bank takes the payment 25 minutes late, with a webhook."""
    trial.needs("webhook")
    late = Fault("submit", "late commit", seconds=25 * 60)
    request = trial.order(DONE | {"faults": [late]}, fulfilment=DECLINED)
    await wait("2h")
    request.expect_put_right()


async def late_commit_in_progress(trial: Trial) -> None:
    """A payment turns up a day after its order has failed, and only reports its progress."""
    trial.needs("webhook")
    late = Fault("submit", "late commit", seconds=24 * 3600)
    request = trial.order({"faults": [late], "progress": [(1, "IN_PROGRESS")]}, DECLINED)
    await wait("26h")
    request.expect_put_right()


async def late_commit_after_redrive(trial: Trial) -> None:
    """The first attempt's payment turns up when a redrive has paid for the order again."""
    request = await _paid_twice_tomorrow(trial)
    await wait("1d")
    request.expect_status("Complete")


async def late_commit_during_redrive(trial: Trial) -> None:
    """The first attempt's payment turns up while the redrive is waiting for the warehouse."""
    trial.needs("idempotency-key")
    trial.needs("webhook")
    trial.needs("cancellation")
    late = Fault("submit", "late commit", nth=3, seconds=6 * 3600)
    request = trial.order(DONE | {"refusals": [503, 503], "faults": [late]}, DONE)
    await request.expect_handed_over()
    request.plan("fulfilment", seconds=12 * 3600)
    await request.redrive()
    await wait("13h")
    await request.expect_result()


async def late_commit_cannot_be_undone(trial: Trial) -> None:
    """That second payment turns up, and the bank then goes down."""
    trial.needs("idempotency-key")
    request = await _paid_twice_tomorrow(trial)
    so_far = [each.call for each in trial.deployment.vendors["payment"].exchanges(request.id)]
    down = Fault("cancel", "outage", nth=so_far.count("cancel") + 1, seconds=DOWN_SECONDS)
    request.plan("payment", seconds=0, faults=[down])
    await wait("26h")
    await request.expect_handed_over(unknown="payment")
    await request.expect_redrive_to_complete()


async def turns_up_after_the_timeout(trial: Trial) -> None:
    """A job turns up a day after its request has timed out, and cannot be cancelled."""
    trial.pipeline_with("status")
    trial.needs("webhook")
    trial.needs("cancellation")
    late = Fault("submit", "late commit", seconds=24 * 3600)
    request = trial.request(seconds=0, faults=[late]).send(timeouts={"vendor": 60})
    await request.expect_end("TimedOut")
    so_far = [each.call for each in request.vendor.exchanges(request.id)].count("cancel")
    request.plan(seconds=0, faults=[Fault("cancel", "outage", so_far + 1, DOWN_SECONDS)])
    await wait("25h")
    await request.expect_handed_over(unknown="vendor", error="Disputed")


async def _paid_twice_tomorrow(trial: Trial) -> Request:
    trial.needs("webhook")
    trial.needs("cancellation")
    late = Fault("submit", "late commit", nth=3, seconds=24 * 3600)
    request = trial.order(DONE | {"refusals": [503, 503], "faults": [late]}, DONE)
    await request.expect_handed_over()
    await request.expect_redrive_to_complete()
    return request
