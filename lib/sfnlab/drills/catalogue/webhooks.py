"""Webhooks that are genuine, but repeated, out of order, too big or badly timed."""

import json
import math
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from sfnlab.drills.stage import wait
from sfnlab.drills.trial import Request, Trial, expect
from sfnlab.vendor import Job

OVERSIZE = "x" * 300 * 1024


async def vendor_declines(trial: Trial) -> None:
    """The vendor reports that the job failed."""
    request = trial.request(error="The scan is unreadable.").send()
    await request.finish("FAILED")
    cause = (await request.expect_end("VendorFailed")).cause or ""
    expect("unreadable" in cause, "The vendor's explanation was lost.")


async def duplicate_webhook(trial: Trial) -> None:
    """The result is delivered, and then delivered again."""
    request = await _with_a_job(trial)
    await request.finish()
    request.deliver(what="The duplicate")
    await request.expect_result()


async def ten_webhooks_at_once(trial: Trial) -> None:
    """Ten copies of the result arrive together."""
    request = await _with_a_job(trial)
    request.vendor.finish(request.jobs()[0])
    with ThreadPoolExecutor(10) as pool:
        list(pool.map(lambda _: request.deliver(what="A copy"), range(10)))
    await request.expect_result()


async def early_webhook(trial: Trial) -> None:
    """The result arrives, once, before the vendor has answered the submission."""

    def report_first(job: Job) -> None:
        request.vendor.finish(job)
        if job.callback_url:
            request.vendor.send_webhook(job)

    trial.needs("webhook")
    request = trial.request(before_reply=report_first).send()
    # On a busy machine the worker may give up first and submit again. That is "vendor hangs".
    await trial.until(request.has_ended, "The execution was left waiting.")
    expect(request.receipt in json.dumps(request.run.output), "The result was lost.")


async def progress_reports(trial: Trial) -> None:
    """A progress report and a status that nobody has heard of come before the result."""
    request = await _with_a_job(trial)
    job = request.jobs()[0]
    replies = [request.vendor.send_webhook(job, status) for status in ("IN_PROGRESS", "ON_HOLD")]
    await wait()
    await request.finish()
    expect(all(200 <= reply < 300 for reply in replies), f"The reports got HTTP {replies}.")
    await request.expect_result()


async def contradiction(trial: Trial) -> None:
    """The vendor reports success, and then failure."""
    request = await _with_a_job(trial)
    await request.finish()
    request.deliver("FAILED", what="The second verdict")
    await request.expect_result()


async def unknown_job(trial: Trial) -> None:
    """The vendor reports on a job that we have no record of."""
    request = await _with_a_job(trial)
    job, other = request.jobs()[0], trial.request().id
    url = str(job.callback_url).replace(request.id, other)
    stray = replace(job, request_id=other, reference=other, callback_url=url)
    reply = request.vendor.send_webhook(stray, "COMPLETED")
    expect(200 <= reply < 300, f"It got HTTP {reply}, so the vendor keeps sending it.")


async def resume_throttled(trial: Trial) -> None:
    """Step Functions refuses the first call to resume the workflow."""
    request = await _with_a_job(trial)
    request.fail_call("webhook", "stepfunctions:SendTaskSuccess")
    await request.finish()
    await trial.until(request.has_ended, "The vendor was told 2xx, and the result never arrived.")
    await request.expect_result()


async def recording_throttled(trial: Trial) -> None:
    """DynamoDB refuses a retried state's new token, and then the first try to record the result."""
    trial.pipeline_with("status")
    request = await _with_a_job(trial)
    request.fail_write("worker", "waits")
    request.fail_wait("vendor", "SQS.SdkClientException")
    await wait("5m")
    request.fail_write("webhook", "waits")
    await request.finish()
    await request.expect_result()


async def crash_before_resuming(trial: Trial) -> None:
    """The webhook function is killed as it is about to resume the workflow."""
    await _crash_webhook(trial, "crash before")


async def crash_after_resuming(trial: Trial) -> None:
    """The webhook function is killed when it has resumed the workflow but not yet answered."""
    await _crash_webhook(trial, "crash after")


async def oversize_result(trial: Trial) -> None:
    """The result is larger than the 256 KiB that a state can hold."""
    await _expect_result_or_its_address(trial, scan=OVERSIZE)


async def nan_in_result(trial: Trial) -> None:
    """The result holds NaN, which Python reads and writes but JSON does not have."""
    await _expect_result_or_its_address(trial, score=math.nan)


async def oversize_error(trial: Trial) -> None:
    """The vendor's explanation is longer than a failure's cause may be."""
    request = trial.request(error=OVERSIZE[:40_000]).send()
    await request.finish("FAILED")
    await request.expect_end("VendorFailed")


async def _with_a_job(trial: Trial) -> Request:
    trial.needs("webhook")
    request = trial.request().send()
    await request.job()
    return request


async def _crash_webhook(trial: Trial, kind: str) -> None:
    request = await _with_a_job(trial)
    request.fail_call("webhook", "stepfunctions:SendTaskSuccess", kind)
    await request.finish()
    expect(len(request.jobs()[0].replies) > 1, "The workflow was not resumed with the result.")
    await request.expect_result()


async def _expect_result_or_its_address(trial: Trial, **result: Any) -> None:
    request = trial.request()
    request.plan(result={"receipt": request.receipt, **result})
    await request.send().finish()
    output = json.dumps((await request.expect_end()).output)
    expect("NaN" not in output, "The output holds NaN, so it is not JSON.")
    if stored := re.search(r's3://([^/]+)/([^"]+)', output):
        found = trial.deployment.lab.client("s3").get_object(Bucket=stored[1], Key=stored[2])
        output = found["Body"].read().decode()
    expect(request.receipt in output, "The output neither holds the result nor points to it.")
