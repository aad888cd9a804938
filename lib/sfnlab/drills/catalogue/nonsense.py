"""Answers that are well formed, but are not the vendor's word on the job that was asked about."""

from dataclasses import replace

from sfnlab.drills.stage import wait
from sfnlab.drills.trial import DECLINED, DONE, DOWN_SECONDS, Trial, expect
from sfnlab.pipeline.src.app.model import request_key
from sfnlab.vendor import Fault


async def another_job_paid(trial: Trial) -> None:
    """The bank answers the payment with 200, and a report that another job is complete."""
    request = trial.order(DONE | {"faults": [Fault("submit", "another job")]}, DONE)
    await request.expect_result()


async def another_job_refunded(trial: Trial) -> None:
    """The bank answers the refund with a report that another job is cancelled."""
    request = trial.order(DONE | {"faults": [Fault("cancel", "another job")]}, DECLINED)
    await request.expect_end("VendorFailed")


async def another_job_missing(trial: Trial) -> None:
    """The bank's replies are lost, and then it answers that it does not have some other job."""
    missing = (404, {"code": "no_such_job", "reference": "other"})
    await _expect_doubt_about_a_hidden_payment(
        trial, Fault("submit", "outage", nth=2, seconds=DOWN_SECONDS, reply=missing)
    )


async def submission_not_found(trial: Trial) -> None:
    """The vendor answers the submission itself with "no such job"."""
    trial.needs("idempotency-key")
    request = trial.request()
    missing = (404, {"code": "no_such_job", "reference": f"{request_key(request.id)}_vendor"})
    request.plan(seconds=0, faults=[Fault("submit", "error", reply=missing)])
    await request.send().job()
    await request.expect_result()


async def gateway_404(trial: Trial) -> None:
    """The bank's first reply is lost, and for an hour a gateway answers every call with 404."""
    await _expect_doubt_about_a_hidden_payment(trial, Fault("submit", "gateway 404", 2, 3600))


async def gateway_403(trial: Trial) -> None:
    """The same, with 403."""
    await _expect_doubt_about_a_hidden_payment(trial, Fault("submit", "gateway 403", 2, 3600))


async def gateway_page(trial: Trial) -> None:
    """The same, with 200 and a page that says "We will be back soon"."""
    await _expect_doubt_about_a_hidden_payment(trial, Fault("submit", "gateway page", 2, 3600))


async def error_with_a_report(trial: Trial) -> None:
    """The bank answers each refund with 500, and a body that says that the job is cancelled."""
    request = trial.order(DONE, fulfilment=DECLINED)
    cancelled = (500, (await request.job("payment")).report("CANCELLED"))
    request.plan("payment", faults=[Fault("cancel", "outage", 1, DOWN_SECONDS, cancelled)])
    await request.expect_handed_over(unknown="payment")


async def vendor_forgets(trial: Trial) -> None:
    """The bank accepts a payment, and at the refund says that it has no such job."""
    unanswered = DONE | {"faults": [Fault("submit", "lost response")]}
    trial.needs("webhook")
    requests = trial.order({}, DECLINED), trial.order(unanswered, DECLINED)
    for request in requests:
        reference = (await request.job("payment")).reference
        missing = (404, {"code": "no_such_job", "reference": reference})
        request.plan("payment", faults=[Fault("cancel", "outage", 1, DOWN_SECONDS, missing)])
    for request in requests:
        await request.expect_handed_over(unknown="payment")


async def two_jobs_one_reference(trial: Trial) -> None:
    """A second job, with an id of its own, reports that it has done the same work."""
    trial.pipeline_with("status")
    trial.needs("webhook")
    done, declined = trial.request(seconds=0).send(), trial.request(**DECLINED).send()
    for request in done, declined:
        await request.ended()
        request.vendor.send_webhook(replace(request.jobs()[0], id="job-twin"), "COMPLETED")
        request.vendor.send_webhook(request.jobs()[0], "FAILED")
        await request.expect_handed_over(unknown="vendor", error="Disputed")
        await request.redrive()
        await request.expect_handed_over(unknown="vendor")


async def twin_answers(trial: Trial) -> None:
    """A refund, a look-up or a second submission is answered for another job with our reference."""
    trial.needs("webhook")
    trial.needs("idempotency-key")
    refunded, looked_up = trial.order({}, DECLINED), trial.request(seconds=60, webhooks=0)
    looked_up.send(timeouts={"vendor": 100})
    doubted = trial.request(seconds=0, changes_mind_after=60).send()
    resubmitted = trial.request(
        progress=[(1, "IN_PROGRESS")], faults=[Fault("submit", "lost response")]
    )
    resubmitted.send()
    await wait("10s")
    for request, step in (refunded, "payment"), (looked_up, "vendor"), (resubmitted, "vendor"):
        (await request.job(step)).id = "job-twin"
    twin = (200, doubted.jobs()[0].report() | {"jobId": "job-twin"})
    doubted.plan(faults=[Fault("look_up", "outage", seconds=DOWN_SECONDS, reply=twin)])
    await wait("1h")
    await refunded.expect_handed_over(unknown="payment")
    for request in looked_up, doubted, resubmitted:
        await request.expect_handed_over(unknown="vendor")


async def _expect_doubt_about_a_hidden_payment(trial: Trial, fault: Fault) -> None:
    trial.needs("idempotency-key")  # Without one, there is no second submission to meet the fault.
    payment = {"seconds": 280, "faults": [Fault("submit", "lost response"), fault]}
    requests = [trial.order(payment | {"webhooks": count}, DONE) for count in (1, 0)]
    await wait("2h")
    for request in requests:
        await request.expect_handed_over(unknown="payment")
        await request.expect_redrive_to_complete()
        expect(request.standing("payment") == 1, "The customer has paid twice.")
