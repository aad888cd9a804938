"""The same fault at each of a request's four steps, since each has states of its own."""

from sfnlab.drills.stage import wait
from sfnlab.drills.trial import Request, Trial, expect

STEPS = ("vendor", "approval", "payment", "fulfilment")
VENDORS = ("vendor", "payment", "fulfilment")
TIMEOUT = 200


async def every_state_retried(trial: Trial) -> None:
    """Each state that sends a message fails twice, as it does when SQS's answer is lost."""
    trial.needs("webhook")
    request = _send(trial, {step: {"seconds": None} for step in VENDORS})
    for step in STEPS:
        for error in "SQS.SdkClientException", "SQS.AmazonSQSException":
            await wait("5s")
            request.fail_wait(step, error)
        await wait("5s")
        if step == "approval":
            request.decide("approve")
        else:
            trial.deployment.vendors[step].finish(await request.job(step))
    await _expect_every_result(request)


async def every_answer_lost(trial: Trial) -> None:
    """No answer reaches the workflow, and its first three tries to ask about each one fail."""
    request = _send(trial, {step: {"seconds": 0, "webhooks": 0} for step in VENDORS})
    request.fail_call("review", "stepfunctions:SendTaskSuccess")
    for step in STEPS:
        _fail_asking(request, step, times=3)
    await wait(TIMEOUT + 150)
    request.decide("approve")
    await _expect_every_result(request)


async def every_wait_runs_out(trial: Trial) -> None:
    """At each step in turn there is silence, a decline with no webhook, or no way to ask."""
    trial.needs("webhook")
    trial.needs("cancellation")
    declined = {"seconds": 0, "webhooks": 0, "outcome": "FAILED", "error": "Out of stock"}
    silent = {step: _send(trial, {step: {"seconds": None}}, step) for step in STEPS}
    failed = [_send(trial, {step: declined}, step) for step in VENDORS]
    unasked = {step: _send(trial, {step: {"seconds": None}}, step) for step in STEPS}
    for step, request in unasked.items():
        _fail_asking(request, step, times=4)
    await wait(TIMEOUT + 3)
    for request in *silent.values(), *failed:
        expect(request.has_ended(), "A wait that had run out did not end its request at once.")
        await request.expect_end("VendorFailed" if request in failed else "TimedOut")
    for request in failed:
        expect("Out of stock" in (request.run.cause or ""), "The vendor's explanation was lost.")
    for request in unasked.values():
        await request.expect_handed_over()
        expect(request.shown().get("error") != "Interrupted", "No catcher saw the failure.")


async def every_ending_retried(trial: Trial) -> None:
    """The steps that record a failure, and that undo an earlier order, each fail for a while."""
    trial.needs("idempotency-key")
    trial.needs("cancellation")
    trial.pipeline_with("order")
    request = trial.request(seconds=0)
    request.plan("payment", seconds=0, refusals=[503] * 3)
    for action, times in ("fail", 7), ("undo earlier orders", 4), ("complete", 7):
        chosen = {"topics": r"action\W+([\w ]+)", "topic": action}
        request.fail_call("workflow", "lambda:Invoke", times=times, **chosen)
    request.send(order=True)
    await wait("2h")
    await request.expect_handed_over(error="DeadLettered")
    await request.redrive()
    await wait("2h")
    await request.expect_result()


def _send(trial: Trial, plans: dict[str, dict[str, object]], only: str | None = None) -> Request:
    """It asks for every step, or for those that lead to `only`."""
    trial.pipeline_with("order")
    request = trial.request()
    for step in VENDORS:
        request.plan(step, **plans.get(step, {"seconds": 0}))
    timeouts = dict.fromkeys([only] if only else STEPS, TIMEOUT)
    return request.send(approval=only in (None, "approval"), order=True, timeouts=timeouts)


def _fail_asking(request: Request, step: str, times: int) -> None:
    chosen = {"topics": r"step\W+(\w+)", "topic": step}
    request.fail_call("workflow", "lambda:Invoke", times=times, **chosen)


async def _expect_every_result(request: Request) -> None:
    output, done = (await request.expect_end()).output, {"receipt": request.receipt}
    placed = output.get("placed", {})
    results = [output.get("vendor", {}), placed.get("payment", {}), placed.get("fulfilment", {})]
    expect(all(each.get("result") == done for each in results), "A result is not in the output.")
    expect(output.get("decision") == {"status": "APPROVED"}, "The decision is not in the output.")
    expect(output.get("requestId") == request.id, "The request is not in the output.")
    expect("failure" not in output, "The output of a success holds a failure.")
