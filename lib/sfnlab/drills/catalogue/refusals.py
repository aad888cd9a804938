"""Requests that cannot start, and must reach a person."""

import json
import uuid
from typing import Any

from sfnlab.drills.promise import HANDED_OVER
from sfnlab.drills.stage import alone, wait
from sfnlab.drills.trial import REDELIVERIES, SECRET_CACHE, Trial, expect

DEEPEST = "[" * 50 + '{"a":' * 50 + "0" + "}" * 50 + "]" * 50
# A change to a good message, with a word that its dead letter's reason must hold.
BAD_FIELDS: list[tuple[str, dict[str, Any]]] = [
    ("vendorId", {"vendorId": ""}),
    ("U+FFFF", {"vendorId": "\uffff"}),
    ("nobody", {"vendorId": "nobody"}),
    ("approval", {"approval": "false"}),
    ("bytes", {"payload": "x" * 96 * 1024}),
    ("levels", {"payload": [json.loads(DEEPEST)]}),
    *(("timeouts", {"timeouts": {"vendor": each}}) for each in (0, 1.5, 24 * 3600 + 1)),
    *(("timeouts", {"timeouts": each}) for each in (60, {"vender": 1})),
    *(("attempt", {"attempt": each}) for each in (0, "2", 1000)),
]
NOT_JSON = ("NaN", '{"a": 1, "a": 2}', "1e99999999999999999999", "[" * 200_000)


async def bad_requests(trial: Trial) -> None:
    """Each field of a request is wrong in each way, and someone must be told how."""
    pipeline, sent = trial.pipeline_with("status"), {}
    for word, fields in BAD_FIELDS:
        sent[json.dumps(pipeline.message(trial.request().id) | fields)] = word
    for payload in NOT_JSON:
        sent[json.dumps(pipeline.message(trial.request().id, "?")).replace('"?"', payload)] = "JSON"
    for body in sent:
        pipeline.send(body)
    await wait(REDELIVERIES)
    reasons = pipeline.dead_letter_reasons()
    for request, (body, word) in zip(trial.requests, sent.items(), strict=True):
        expect(not request.statuses(), f"A request with bad {word} started an execution.")
        expect(word in (reasons.get(body) or ""), f"No dead letter's reason mentions {word}.")
        is_shown = word == "JSON" or request.shown().get("error") == "NotStarted"
        expect(is_shown, "The status of a refused request does not say NotStarted.")


async def requests_at_the_limits(trial: Trial) -> None:
    """Requests are as deep, as large and as impatient as they may be, and so are their results."""
    pipeline = trial.pipeline_with("order")
    deep = trial.request(seconds=0).send(json.loads(DEEPEST), timeouts={"payment": 1})
    large, result = trial.request(), ["я" * 16_000, 0.5]
    for step in pipeline.vendors:
        large.plan(step, seconds=0, result=result)
    larger = trial.request()
    for step in pipeline.vendors:
        larger.plan(step, seconds=0, result="я" * 30_000)
    await larger.send("я" * 49_000, order=True).expect_end()
    large.send("я" * 49_000, order=True, timeouts={"vendor": 24 * 3600})
    expect((await deep.expect_end()).output["payload"] == json.loads(DEEPEST), "It was changed.")
    output = (await large.expect_end()).output
    expect(output["placed"]["payment"].get("result") == result, "The result is not in the output.")


async def second_attempt_unasked(trial: Trial) -> None:
    """A client sends attempts 2 and 3 of a request that nobody has handed over."""
    trial.pipeline_with("status")
    request = trial.request().send()
    await request.job()
    request.send(attempt=2).send(attempt=3)
    await wait(REDELIVERIES)
    expect(len(request.statuses()) == 1, "A second attempt started beside the first.")
    expect(len(request.dead_letters()) == 2, "An attempt vanished.")
    await request.finish()
    await request.expect_result()


async def message_poses_as_an_event(trial: Trial) -> None:
    """A client's message looks like EventBridge's word that an execution was stopped."""
    trial.pipeline_with("status")
    request = trial.request().send()
    await request.job()
    trial.deployment.send(json.dumps({"detail": {"executionArn": request.run.arn}}))
    await wait(REDELIVERIES)
    await request.finish()
    await request.expect_result()


async def unknown_field(trial: Trial) -> None:
    """A request asks for an order, and misspells "approval"."""
    await trial.request(seconds=0).send(order=True, Approval=True).expect_refusal()


async def unsendable_id(trial: Trial) -> None:
    """A request's id holds U+FFFF, which no queue can carry unless it is escaped."""
    trial.pipeline_with("status")
    request = trial.request("\uffff", seconds=0).send()
    await wait("1h")
    request.expect_status(HANDED_OVER, "Complete")
    expect(request.has_ended() == bool(request.jobs()), "It started, and then could not go on.")


async def missing_vendor(trial: Trial) -> None:
    """An order needs a payment vendor that is not in the secret."""
    trial.pipeline_with("order")
    await alone()
    with trial.secret_changed(lambda whole: whole.replace('"payment"', '"bank"')):
        await wait(SECRET_CACHE)
        await trial.request(seconds=0).send(order=True).expect_refusal()
        await trial.request(seconds=0).send().expect_result()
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
        reason = trial.deployment.dead_letter_reasons()[request.dead_letters()[0]]
        expect("secret" in (reason or ""), "The dead letter does not blame the secret.")
    await wait("1h")
    request.plan(seconds=0)
    await request.redrive()
    await request.expect_result()


async def key_with_a_new_line(trial: Trial) -> None:
    """An API key is pasted into the secret with its line ending."""
    pipeline = trial.pipeline_with("vendors secret")
    await alone()
    request, key = trial.request(seconds=0), uuid.uuid4().hex
    with trial.secret_changed(lambda whole: whole.replace('"sandbox"', f'"{key}\\n"')):
        await wait(SECRET_CACHE)
        request.send()
        await wait()
        log = json.dumps(pipeline.lab.logs(pipeline.functions["worker"]))
        expect(key not in log, "The key is in the log.")
    await request.expect_result()


async def mistyped_signing_key(trial: Trial) -> None:
    """A signing key that is cut short, and a blank one, are listed before the one in use."""
    trial.pipeline_with("vendors secret")
    trial.needs("webhook")
    await alone()
    bad_keys = '["whsec_abcde", "", null, "whsec_'
    with trial.secret_changed(lambda whole: whole.replace('["whsec_', bad_keys)):
        await wait(SECRET_CACHE)
        await trial.request().send().finish()


async def wrong_key_rotation(trial: Trial) -> None:
    """The vendor's signing key is taken out of the secret while the vendor still uses it."""
    pipeline = trial.pipeline_with("vendors secret")
    trial.needs("webhook")
    await alone()
    request = trial.request().send()
    job = await request.job()
    request.deliver("IN_PROGRESS")  # So the function has the old secret.
    with trial.secret_changed(lambda whole: whole.replace(request.vendor.secret, "whsec_AAAA")):
        await wait(SECRET_CACHE)
        reply = request.vendor.send_webhook(job, "COMPLETED")
        expect(reply == 401, f"A minute later, the old key still got HTTP {reply}.")
    await wait(SECRET_CACHE)
    log = json.dumps(pipeline.lab.logs(pipeline.functions["webhook"]))
    expect(request.id in log, "The refusal is in no log, so nobody can find its cause.")
    await request.finish()
    await request.expect_result()
