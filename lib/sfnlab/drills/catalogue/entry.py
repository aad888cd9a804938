"""Faults on the way in."""

import json
import uuid

from sfnlab.drills.stage import wait
from sfnlab.drills.trial import REDELIVERIES, Request, Trial, expect
from sfnlab.workshop.deployment import Pipeline


async def good_day(trial: Trial) -> None:
    """Nothing goes wrong, and the result must be where the later states look for it."""
    request = trial.request(seconds=1).send()
    found = (await request.expect_end()).output
    is_reference = isinstance(trial.deployment, Pipeline)
    path = ["vendor", "result"] if is_reference else ["answer", "vendorData", "result"]
    for key in path:
        found = found.get(key) if isinstance(found, dict) else None
    expect(found == {"receipt": request.receipt}, f"The result is not at $.{'.'.join(path)}.")


async def duplicate_message(trial: Trial) -> None:
    """SQS delivers a request twice."""
    request = trial.request().send().send()
    await _expect_ignored(request)
    await request.finish()
    await request.expect_result()


async def late_duplicate_message(trial: Trial) -> None:
    """A request is delivered again after its execution has ended."""
    request = trial.request(seconds=0).send()
    await request.expect_result()
    await _expect_ignored(request.send())


async def reordered_duplicate(trial: Trial) -> None:
    """A client sends its request again, with the payload's keys in another order."""
    request = trial.request().send({"a": 1, "b": 2}).send({"b": 2, "a": 1})
    await _expect_ignored(request)


async def duplicate_cannot_start(trial: Trial) -> None:
    """A request has started, and every delivery of its duplicate then fails."""
    trial.pipeline_with("status")
    request = trial.request().send()
    await request.job()
    request.fail_call("starter", "dynamodb:PutItem", times=3)
    await _expect_ignored(request.send())


async def edited_duplicate(trial: Trial) -> None:
    """A client sends its request again, with a new time in the payload."""
    request = trial.request().send({"sentAt": "09:00"}).send({"sentAt": "09:01"})
    await request.job()
    await wait("2m")
    request.expect_done_once()


async def awkward_id(trial: Trial) -> None:
    """Two long request ids hold spaces, slashes and kanji, and differ only at the end."""
    first = trial.request(" n° 7/注文:" + "x" * 100 + "?", seconds=0)
    second = trial.request()
    second.id = first.id[:-1] + "#"
    second.plan(seconds=0)
    for request in (first.send(), second.send()):
        await trial.until(request.statuses, "A request with a valid id started no execution.")
        await request.expect_result()


async def reused_id(trial: Trial) -> None:
    """A second request has the first one's id and another payload."""
    request = trial.request().send({"amount": 10})
    await request.job()
    request.send({"amount": 99})
    await wait(REDELIVERIES)
    request.expect_done_once()
    expect(request.dead_letters(), "The second request vanished as if it were a duplicate.")
    await request.finish()
    await request.expect_result()


async def reused_id_asks_for_more(trial: Trial) -> None:
    """More requests have the first one's id and payload, and ask for other steps or vendors."""
    trial.pipeline_with("order")
    request = trial.request().send()
    await request.job()
    request.send(approval=True).send(order=True).send(vendorId="payment")
    await wait(REDELIVERIES)
    expect(len(request.dead_letters()) == 3, "A request vanished as if it were a duplicate.")


async def poison_message(trial: Trial) -> None:
    """A message that is not JSON arrives among good ones."""
    deployment, poison = trial.deployment, f"not JSON {uuid.uuid4()}"
    requests = [trial.request(seconds=0) for _ in range(2)]
    first, last = (json.dumps(deployment.message(request.id)) for request in requests)
    deployment.lab.client("sqs").send_message_batch(
        QueueUrl=deployment.queues["entry"],
        Entries=[{"Id": str(n), "MessageBody": b} for n, b in enumerate([first, poison, last])],
    )
    await wait(REDELIVERIES)
    await trial.until(lambda: poison in trial.stage.dead_letters, "The bad message vanished.")
    for request in requests:
        expect(not request.dead_letters(), "A good message became a dead letter with it.")
        await request.expect_result()


async def start_throttled(trial: Trial) -> None:
    """Step Functions refuses the first call to start the execution."""
    request = trial.request(seconds=0)
    request.fail_call("starter", "stepfunctions:StartExecution")
    await trial.until(request.send().statuses, "The request was dropped, and not tried again.")
    await request.expect_result()


async def start_outage(trial: Trial) -> None:
    """Step Functions refuses every call to start the execution, and is back for the redrive."""
    request = trial.request(seconds=0)
    request.fail_call("starter", "stepfunctions:StartExecution", "outage", seconds=1800)
    await request.send().expect_refusal()
    await wait("30m")
    trial.deployment.redrive(request.marker)
    await request.expect_result()


async def status_table_outage(trial: Trial) -> None:
    """DynamoDB is down for every delivery of the request, so not even Queued is written."""
    trial.pipeline_with("status")
    request = trial.request(seconds=0)
    request.fail_call("starter", "dynamodb:PutItem", "outage", seconds=400)
    await request.send().expect_refusal()


async def exact_number(trial: Trial) -> None:
    """The payload holds 1.000000000000000001, which a float cannot."""
    request, number = trial.request(seconds=0), "1.000000000000000001"
    message = json.dumps(trial.deployment.message(request.id, {"amount": ["NUMBER"]}))
    trial.deployment.send(message.replace('"NUMBER"', number))
    await request.expect_result()
    sent = json.loads(request.vendor.submissions(request.id)[0].text, parse_float=lambda n: [n])
    expect(sent["payload"] == {"amount": [[number]]}, "The number changed on its way.")


async def cyrillic_payload(trial: Trial) -> None:
    """The payload is 34 KB of Cyrillic, which is three times that when it is escaped."""
    request, payload = trial.request(seconds=0), {"text": "я" * 17_000}
    message = trial.deployment.message(request.id, payload)
    trial.deployment.send(json.dumps(message, ensure_ascii=False))
    await trial.until(request.statuses, "A request within the limit was refused.")
    await request.expect_result()
    expect(request.jobs()[0].payload == payload, "The text changed on its way to the vendor.")


async def unsendable_characters(trial: Trial) -> None:
    """The payload holds U+FFFF and half of an emoji, which JSON can escape but SQS refuses."""
    for payload in {"name": "a\uffffb\0"}, {"\ufffe": 1}, ["\ud83d"]:
        request = trial.request(seconds=0).send(payload)
        await request.expect_result()
        expect(request.jobs()[0].payload == payload, "The text changed on its way to the vendor.")


async def awkward_payload_redriven(trial: Trial) -> None:
    """A payload with such a character has to pass through a dead letter."""
    payload = {"name": "\uffff \udc00 я"}
    request = trial.request(refusals=[503] * 100).send(payload)
    await request.expect_handed_over()
    await wait("50m")
    request.plan(seconds=0)
    await request.redrive()
    await request.expect_result()
    expect(request.jobs()[0].payload == payload, "The text changed in the dead letter.")


async def _expect_ignored(request: Request) -> None:
    await wait(REDELIVERIES)
    request.expect_done_once()
    expect(not request.dead_letters(), "The duplicate became a dead letter.")
