"""Requests that cannot start, and must reach a person."""

import json

from sfnlab.drills.promise import HANDED_OVER
from sfnlab.drills.stage import alone, wait
from sfnlab.drills.trial import REDELIVERIES, SECRET_CACHE, Trial, expect


async def unknown_field(trial: Trial) -> None:
    """A request asks for an order, and misspells "approval"."""
    await trial.request(seconds=0).send(order=True, Approval=True).expect_refusal()


async def unsendable_id(trial: Trial) -> None:
    """A request's id holds U+FFFF, which no queue can carry unless it is escaped."""
    trial.pipeline_with("status")
    request = trial.request("\uffff", seconds=0).send()
    await wait("1h")
    request.expect_status(HANDED_OVER, "Complete")


async def missing_vendor(trial: Trial) -> None:
    """An order needs a payment vendor that is not in the secret."""
    trial.pipeline_with("order")
    await alone()
    with trial.secret_changed(lambda whole: whole.replace('"payment"', '"bank"')):
        await wait(SECRET_CACHE)
        await trial.request(seconds=0).send(order=True).expect_refusal()
    await wait(SECRET_CACHE)


async def broken_secret(trial: Trial) -> None:
    """The vendors' secret is not valid JSON when a request is redriven."""
    trial.pipeline_with("vendors secret")
    await alone()
    request = trial.request(refusals=[503] * 100).send()
    await request.expect_handed_over()
    with trial.secret_changed(lambda whole: whole[:-1]):
        await wait(SECRET_CACHE)
        trial.deployment.redrive(request.marker)
        await wait(REDELIVERIES)
        request.expect_status(HANDED_OVER)
    await wait("1h")
    request.plan(seconds=0)
    await request.redrive()
    await request.expect_result()


async def wrong_key_rotation(trial: Trial) -> None:
    """The vendor's signing key is taken out of the secret while the vendor still uses it."""
    pipeline = trial.pipeline_with("vendors secret")
    trial.needs("webhook")
    await alone()
    request = trial.request().send()
    job = await request.job()
    with trial.secret_changed(lambda whole: whole.replace(request.vendor.secret, "whsec_AAAA")):
        await wait(SECRET_CACHE)
        reply = request.vendor.send_webhook(job, "COMPLETED")
        expect(reply == 401, f"A minute later, the old key still got HTTP {reply}.")
    await wait(SECRET_CACHE)
    log = json.dumps(pipeline.lab.logs(pipeline.functions["webhook"]))
    expect(request.id in log, "The refusal is in no log, so nobody can find its cause.")
    await request.finish()
    await request.expect_result()
