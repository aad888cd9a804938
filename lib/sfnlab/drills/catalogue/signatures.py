"""Webhooks that the vendor did not send, or not now, or not there."""

import json
from collections.abc import Callable
from datetime import timedelta

from sfnlab.drills.trial import Trial, expect
from sfnlab.vendor import new_secret, post


async def forged_signature(trial: Trial) -> None:
    """A result is signed with the wrong key."""
    await _expect_refusal(trial, lambda body: trial.deployment.vendor.sign(body, new_secret()))


async def stale_signature(trial: Trial) -> None:
    """A result carries a genuine signature that is an hour old."""
    vendor = trial.deployment.vendor
    await _expect_refusal(trial, lambda body: vendor.sign(body, age=timedelta(hours=1)))


async def malformed_signature(trial: Trial) -> None:
    """A result's signature is gibberish, or is missing."""

    def gibberish(body: str) -> dict[str, str]:
        headers = trial.deployment.vendor.sign(body)
        return headers | {name: "v1 ,?" for name in headers if name.endswith("signature")}

    await _expect_refusal(trial, gibberish, lambda _: {})


async def replay_at_another_url(trial: Trial) -> None:
    """One request's signed result is posted to the callback URL of another."""
    trial.needs("webhook")
    source, target = trial.request().send(), trial.request().send()
    body, job = json.dumps((await source.job()).report("COMPLETED")), await target.job()
    source.vendor.finish(source.jobs()[0])
    post(str(job.callback_url), body, source.vendor.sign(body))
    target.vendor.finish(job)
    target.vendor.send_webhook(job)
    await target.expect_result()
    await source.finish()
    await source.expect_result()


async def signed_nonsense(trial: Trial) -> None:
    """Signed webhooks hold no report, go to an unknown vendor's URL, or are another vendor's."""
    pipeline = trial.pipeline_with("order")
    trial.needs("webhook")
    request = trial.request().send()
    job = await request.job()
    url, failed = str(job.callback_url), json.dumps(job.report("FAILED"))
    others = url.rpartition("/")[0]
    for wanted, address, body, vendor in [
        (400, url, "[]", request.vendor),
        (400, url, "not JSON", request.vendor),
        (401, f"{others}/nobody", failed, request.vendor),
        (200, f"{others}/payment", failed, pipeline.payment),
    ]:
        reply = post(address, body, vendor.sign(body))
        expect(reply == wanted, f"{body[:20]} at {address} got HTTP {reply}, not {wanted}.")
    await request.finish()
    await request.expect_result()


async def _expect_refusal(trial: Trial, *signers: Callable[[str], dict[str, str]]) -> None:
    trial.needs("webhook")
    request = trial.request().send()
    job = await request.job()
    body = json.dumps(job.report("COMPLETED") | {"result": {"receipt": "not the vendor's"}})
    for headers in signers:
        reply = post(str(job.callback_url), body, headers(body))
        expect(reply == 401, f"It was answered with HTTP {reply}, not refused with 401.")
    await request.finish()
    await request.expect_result()
