"""Executions that end, or could end, where no catcher can see it."""

from sfnlab.drills.stage import wait
from sfnlab.drills.trial import DONE, DOWN_SECONDS, Trial, expect
from sfnlab.vendor import Fault


async def stop_during_vendor_wait(trial: Trial) -> None:
    """Someone stops the execution while the vendor is working."""
    trial.pipeline_with("status")
    request = trial.request().send()
    await request.job()
    request.stop()
    await request.expect_handed_over(unknown="vendor", error="Interrupted")
    await request.redrive()
    # By now the vendor may have forgotten the idempotency key.
    expect(len(request.vendor.submissions(request.id)) == 1, "The redrive submitted the job again.")
    await request.finish()
    await request.expect_result()


async def stop_during_order(trial: Trial) -> None:
    """Someone stops the execution when the customer has paid and the warehouse is packing."""
    trial.pipeline_with("order")
    trial.needs("cancellation")
    request = trial.request(seconds=0)
    request.plan("payment", seconds=0)
    request.plan("fulfilment")
    shipment = await request.send(order=True).job("fulfilment")
    payment = await request.job("payment")
    request.stop()
    await request.expect_handed_over()
    expect(payment.status == shipment.status == "CANCELLED", "Part of the stopped order stands.")
    request.plan("fulfilment", seconds=0)
    await request.redrive()
    await request.expect_result()


async def stop_before_a_late_commit(trial: Trial) -> None:
    """Someone stops the execution, and the bank then takes a payment that had got no answer."""
    trial.needs("cancellation")
    late = Fault("submit", "late commit", seconds=14 * 60)
    request = trial.order(DONE | {"webhooks": 0, "faults": [late]}, fulfilment={})
    await request.job("fulfilment")
    request.stop()
    await wait("20m")
    await request.expect_handed_over()
    expect(not request.standing("payment"), "The payment stands on an order that was stopped.")


async def stop_in_an_outage(trial: Trial) -> None:
    """Someone stops the execution while the bank is down."""
    down = Fault("cancel", "outage", seconds=DOWN_SECONDS)
    request = trial.order(DONE | {"faults": [down]}, fulfilment={})
    await request.job("fulfilment")
    request.stop()
    await request.expect_handed_over(unknown="payment", error="Interrupted")


async def steward_outage(trial: Trial) -> None:
    """DynamoDB is down for ten minutes, just as the workflow comes to record its success."""
    trial.pipeline_with("status")
    request = trial.request(seconds=0)
    success = {"topics": "(Complete)", "topic": "Complete"}
    for write in "PutItem", "UpdateItem":
        request.fail_call("steward", f"dynamodb:{write}", "outage", seconds=600, **success)
    await request.send().expect_result()


async def runtime_error(trial: Trial) -> None:
    """A state gets input that it cannot read, and fails with States.Runtime."""
    pipeline = trial.pipeline_with("approval")
    request = trial.request(seconds=0).send(approval=True)
    await trial.until(lambda: pipeline.emails(request.id), "No email was sent.")
    sfn = pipeline.lab.client("stepfunctions")
    sfn.send_task_success(taskToken=request.token("approval"), output="{}")
    await request.expect_handed_over()
