"""Faults between the state machine and the vendor."""

from sfnlab.drills.stage import alone, wait
from sfnlab.drills.trial import Request, Trial, expect
from sfnlab.vendor import Fault
from sfnlab.workshop.deployment import Pipeline


async def worker_crash(trial: Trial) -> None:
    """The worker is killed just after the vendor has accepted the job."""
    await alone()  # The crash would take the rest of its batch with it.
    lab, worker = trial.deployment.lab, trial.deployment.functions["worker"]
    crash = Fault("submit", "crash after", crash=lambda: lab.crash(worker, containing=request.id))
    request: Request = trial.request(faults=[crash])
    await _finish_after_redeliveries(request.send())


async def vendor_hangs(trial: Trial) -> None:
    """The vendor accepts the job and never says so."""
    await _finish_after_redeliveries(
        trial.request(faults=[Fault("submit", "lost response")]).send()
    )


async def slow_commit(trial: Trial) -> None:
    """The vendor does not answer, and accepts the job ten minutes later."""
    request = trial.request(seconds=60, faults=[Fault("submit", "late commit")]).send()
    await wait("20m")
    await request.expect_result()


async def vendor_500(trial: Trial) -> None:
    """The vendor answers the first submission with a server error."""
    await _expect_second_try(trial.request(seconds=0, refusals=[500]))


async def vendor_429(trial: Trial) -> None:
    """The vendor answers the first submission with "too many requests"."""
    await _expect_second_try(trial.request(seconds=0, refusals=[429]))


async def vendor_redirects(trial: Trial) -> None:
    """The vendor answers the first submission with a redirection to its home page."""
    await _expect_second_try(trial.request(seconds=0, refusals=[301]))


async def error_with_200(trial: Trial) -> None:
    """The vendor refuses the first submission, but says so only in the body of a 200."""
    fault = Fault("submit", "error", reply=(200, {"error": "The account is over its quota"}))
    await _expect_second_try(trial.request(seconds=0, faults=[fault]))


async def table_throttled(trial: Trial) -> None:
    """DynamoDB refuses the first call to store the token."""
    request = trial.request(seconds=0)
    if isinstance(trial.deployment, Pipeline):
        request.fail_write("worker", "waits")
    else:
        request.fail_call("worker", "dynamodb:PutItem")
    await request.send().expect_result()


async def retry_with_new_token(trial: Trial) -> None:
    """The state is retried after its message went out, so a second token follows the first."""
    request = trial.request().send()
    await request.job()
    # This is how the state ends when SQS took the message but its answer was lost.
    request.fail_wait("vendor", "SQS.SdkClientException")
    await _finish_after_redeliveries(request)


async def old_token_comes_last(trial: Trial) -> None:
    """The state is retried, and its first message reaches the worker after its second."""
    trial.pipeline_with("status")
    request = trial.request()
    request.fail_write("worker", "waits")
    await trial.until(request.send().statuses, "No execution started.")
    request.fail_wait("vendor", "SQS.SdkClientException")
    await _finish_after_redeliveries(request)
    expect(len(request.vendor.submissions(request.id)) == 1, "The job was submitted again.")


async def worker_fails_after_submitting(trial: Trial) -> None:
    """The job goes out, and then every delivery of its message fails."""
    trial.pipeline_with("status")
    waiting, finished = trial.request(), trial.request(seconds=0)
    for request in waiting, finished:
        awaiting = {"topics": "(Awaiting)", "topic": "Awaiting"}
        request.fail_call("worker", "dynamodb:UpdateItem", times=3, **awaiting)
    finished.fail_call("webhook", "stepfunctions:SendTaskSuccess", times=100)
    finished.send()
    await _finish_after_redeliveries(waiting.send())
    expect(len(waiting.vendor.submissions(waiting.id)) == 1, "The job was submitted again.")
    await finished.expect_result()


async def result_in_the_answer(trial: Trial) -> None:
    """The first reply and the webhook are lost, and the second reply says that the job is done."""
    trial.needs("idempotency-key")
    request = trial.request(seconds=0, webhooks=0, faults=[Fault("submit", "lost response")]).send()
    await wait("5m")
    expect(request.has_ended(), "The result in the vendor's answer was not used.")
    await request.expect_result()


async def dead_letter(trial: Trial) -> None:
    """The vendor is down for every delivery, and comes back for the redrive."""
    request = trial.request(refusals=[503] * 100).send()
    await trial.until(
        request.has_ended, "Nothing reads the dead letter, so the execution waits a day."
    )
    await request.expect_handed_over(unknown="vendor", error="DeadLettered")
    await wait("50m")
    request.plan(seconds=0)
    await request.redrive()
    await request.expect_result()


async def _expect_second_try(request: Request) -> None:
    await request.send().trial.until(
        lambda: request.jobs() or request.has_ended(),
        "The refusal was taken for a success: the job was never submitted again.",
    )
    await request.expect_result()


async def _finish_after_redeliveries(request: Request) -> None:
    await request.job()
    await wait("10m")
    request.expect_done_once()
    await request.finish()
    await request.expect_result()
