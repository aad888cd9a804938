"""What the pipeline tells its front end, its vendors and whoever looks after it."""

import json
from dataclasses import replace
from datetime import datetime

import urllib3

from sfnlab.drills.promise import UNDONE
from sfnlab.drills.stage import wait
from sfnlab.drills.trial import DECLINED, DONE, DOWN_SECONDS, Request, Trial, expect
from sfnlab.vendor import Fault


async def status_on_the_way(trial: Trial) -> None:
    """A front end follows a request whose first deliveries fail, and asks about no request."""
    trial.needs("idempotency-key")
    pipeline = trial.pipeline_with("status")
    request = trial.request(refusals=[503])
    request.fail_write("worker", "status")
    request.send()
    for wanted in ("Queued", None), ("Submitted", "vendor"), ("Awaiting Vendor", "vendor"):
        await wait(0 if wanted[1] is None else "100s")
        shown = request.shown()
        expect((shown.get("status"), shown.get("step", "")) == wanted, f"It is not {wanted[0]}.")
        expect(shown.get("requestId") == request.id, "The status does not name its request.")
        age = pipeline.lab.now - datetime.fromisoformat(shown.get("updatedAt") or "2000-01-01T00Z")
        expect(age.total_seconds() < 100, "The status does not say when it changed.")
    await request.finish()
    await request.expect_result()
    expect("note" not in request.shown(), "A request with no dispute has a note.")
    for query, status in (f"?requestId={request.id}", 200), ("?requestId=nobody", 404), ("", 400):
        reply = urllib3.request("GET", f"{pipeline.api_url}/status{query}", timeout=30)
        expect(reply.status == status, f"/status{query} got HTTP {reply.status}, not {status}.")
        expect(reply.headers.get("Cache-Control") == "no-store", "A status may be cached.")
        expect("error" in reply.json(), "The answer has no field for an error.")


async def vendor_needs_its_key(trial: Trial) -> None:
    """The vendor would refuse a call that has no API key, or that does not say that it is JSON."""
    trial.pipeline_with("vendors secret")
    request = trial.request().send()
    await request.job()
    headers = request.vendor.submissions(request.id)[0].headers
    expect("sandbox" in " ".join(headers.values()), "The call does not carry the API key.")
    expect("json" in headers.get("content-type", ""), "The call does not say that it is JSON.")


async def letter_tells_the_truth(trial: Trial) -> None:
    """Requests are handed over with jobs that are unsent, unanswered, done, declined and undone."""
    trial.needs("webhook")
    trial.needs("cancellation")
    down = [Fault("cancel", "outage", seconds=DOWN_SECONDS)]
    unrefunded = trial.order(DONE | {"faults": down}, DECLINED)
    unanswered = trial.request(refusals=[503] * 3).send(approval=True)
    stopped = trial.request(seconds=0).send(approval=True, order=True)
    unshipped = trial.order(DONE, {"refusals": [503] * 3, "faults": down})
    await wait("70s")
    shown = unrefunded.shown().get("status"), unrefunded.shown().get("error")
    expect(shown == ("Undoing", "VendorFailed"), "The status does not say why it is undoing.")
    stopped.stop()
    await _expect_letter(unshipped, known={"vendor", "payment"}, unknown={"fulfilment"})
    await _expect_letter(unanswered, known={"approval"}, unknown={"vendor"})
    await _expect_letter(stopped, known={"vendor", "payment", "fulfilment"}, unknown={"approval"})
    await _expect_letter(unrefunded, known={"vendor", "fulfilment"}, unknown={"payment"})


async def logs_name_the_request(trial: Trial) -> None:
    """A submission, a look-up and a webhook go wrong, and someone searches the logs for the id."""
    trial.needs("idempotency-key")
    pipeline = trial.pipeline_with("status")
    trial.needs("webhook")
    down = Fault("look_up", "error", reply=(502, "Bad gateway"))
    request = trial.request(refusals=[429], faults=[down]).send(timeouts={"vendor": 200})
    disputed = trial.request(seconds=0, changes_mind_after=10, faults=[down]).send()
    job = await request.job()
    pipeline.payment.send_webhook(
        replace(job, callback_url=f"{pipeline.api_url}/webhooks/payment"), "COMPLETED"
    )
    await request.ended()
    for each, function, word in [
        (request, "worker", "429"),
        (request, "steward", "502"),
        (request, "webhook", job.reference),
        (disputed, "dead_letters", "502"),
    ]:
        lines = pipeline.lab.logs(pipeline.functions[function])
        is_found = any(f'"{each.id}"' in line and word in line for line in lines)
        expect(is_found, f"The {function}'s log does not say what went wrong with the request.")


async def quiet_day(trial: Trial) -> None:
    """A request has no fault but a second execution, so its log must hold no false alarm."""
    pipeline = trial.pipeline_with("status")
    request = trial.request().send()
    await request.job()
    request.rerun()
    await wait()
    await request.finish()
    await request.expect_result()
    for function in "worker", "webhook":
        lines = pipeline.lab.logs(pipeline.functions[function])
        expect(not any(request.id in line for line in lines), f"The {function} logged a failure.")


async def _expect_letter(request: Request, known: set[str], unknown: set[str]) -> None:
    await request.expect_handed_over()
    note = json.loads(request.dead_letters()[0])["handover"]
    for certainty, wanted in ("known", known), ("unknown", unknown):
        steps = {reference.rpartition("_")[2] for reference in note.get(certainty, ())}
        expect(steps == wanted, f"The letter gives {sorted(steps)} as {certainty}.")
    for reference, fact in note["known"].items():
        step = reference.rpartition("_")[2]
        jobs = [] if step == "approval" else request.jobs(step)
        stands = any(job.status not in UNDONE for job in jobs)
        expect(("completed" in fact) == stands, f"The letter is wrong about the {step} job: {fact}")
