"""Silence."""

import json

from sfnlab.drills.stage import wait
from sfnlab.drills.trial import DONE, Request, Trial, expect
from sfnlab.vendor import Fault


async def silent_vendor(trial: Trial) -> None:
    """The vendor never finishes."""
    await _timed_out(trial)


async def late_webhook(trial: Trial) -> None:
    """The result arrives after the timeout."""
    trial.needs("webhook")
    request = await _timed_out(trial)
    request.vendor.finish(request.jobs()[0])  # Nothing, if it was cancelled in time.
    request.deliver(what="The late result")
    await request.expect_end("TimedOut")


async def late_result_kept(trial: Trial) -> None:
    """The result arrives after the timeout, and someone will need it to settle the bill."""
    trial.needs("webhook")
    request = await _timed_out(trial)
    for status in "IN_PROGRESS", "COMPLETED", "IN_PROGRESS":
        request.vendor.send_webhook(request.jobs()[0], status)
    dynamodb = trial.deployment.lab.client("dynamodb")
    rows = [
        page["Items"]
        for table in dynamodb.list_tables()["TableNames"]
        for page in dynamodb.get_paginator("scan").paginate(TableName=table)
    ]
    expect(request.receipt in json.dumps(rows, default=str), "The late result is in no table.")


async def lost_webhook(trial: Trial) -> None:
    """The vendor finishes in good time, and its webhook never comes."""
    request = trial.request(seconds=60, webhooks=0).send()
    await wait("1d")
    await request.expect_result()


async def vendor_down_at_timeout(trial: Trial) -> None:
    """The webhook is lost, and when the wait runs out the vendor cannot be asked."""
    down = Fault("look_up", "outage", seconds=24 * 3600)
    request = trial.request(seconds=60, webhooks=0, faults=[down]).send()
    await wait("1d")
    await request.expect_handed_over(unknown="vendor", error="VendorUnavailable")
    request.plan()
    await request.redrive()
    await request.expect_result()


async def timed_out_and_redriven(trial: Trial) -> None:
    """A request times out and cannot be undone. Its redrive must not take that for a result."""
    trial.pipeline_with("status")
    trial.needs("cancellation")
    request = trial.request()
    compensate = {"topics": "(compensate)", "topic": "compensate"}
    request.fail_call("workflow", "lambda:Invoke", times=5, **compensate)
    request.send(timeouts={"vendor": 60})
    await request.expect_handed_over(unknown="vendor")
    await request.redrive()
    await request.expect_end("TimedOut")


async def redrive_times_out(trial: Trial) -> None:
    """A completed job is half undone. The redrive's wait runs out before its worker can act."""
    trial.needs("cancellation")
    trial.needs("webhook")
    request = trial.order(DONE | {"outcome": "FAILED"}, DONE, timeouts={"vendor": 60})
    request.plan(seconds=0, faults=[Fault("cancel", "outage", seconds=1800)])
    await request.expect_handed_over(unknown="vendor")
    request.plan("payment", seconds=0)
    request.fail_write("worker", "status")
    await request.redrive()
    await request.expect_end("TimedOut")


async def _timed_out(trial: Trial) -> Request:
    request = trial.request().send()
    await wait("1d")
    expect(request.jobs(), "The vendor job was never ordered.")
    await request.expect_end("TimedOut")
    return request
