"""Executions that end, or could end, where no catcher can see it."""

import json

from sfnlab.drills.trial import Trial, expect


async def stop_during_vendor_wait(trial: Trial) -> None:
    """Someone stops the execution while the vendor is working."""
    trial.pipeline_with("status")
    request = trial.request().send()
    await request.job()
    request.stop()
    await request.expect_handed_over(unknown="vendor")
    await request.finish()
    await request.redrive()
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


async def steward_outage(trial: Trial) -> None:
    """DynamoDB is down for ten minutes, just as the workflow comes to record its success."""
    trial.pipeline_with("status")
    request = trial.request(seconds=0)
    request.fail_write("steward", "status", "outage", seconds=600)
    await request.send().expect_result()


async def runtime_error(trial: Trial) -> None:
    """A state gets input that it cannot read, and fails with States.Runtime."""
    pipeline = trial.pipeline_with("approval")
    request = trial.request(seconds=0).send(approval=True)
    await trial.until(lambda: pipeline.emails(request.id), "No email was sent.")
    *_, scheduled = (event for event in request.run.history if event["type"] == "TaskScheduled")
    message = json.loads(scheduled["taskScheduledEventDetails"]["parameters"])["MessageBody"]
    sfn = pipeline.lab.client("stepfunctions")
    sfn.send_task_success(taskToken=message["taskToken"], output="{}")
    await request.expect_handed_over()
