"""Each earlier release's stack is updated while its rows, messages and dead letters are in use."""

import re
from pathlib import Path

import pytest

from sfnlab.vendor import Fault
from sfnlab.workshop import Lesson
from sfnlab.workshop.deployment import REFERENCE, Pipeline

pytestmark = pytest.mark.slow
CHANGELOG = Path(__file__).parents[2] / "CHANGELOG.md"
DONE, UNDONE = ["COMPLETED"], ["CANCELLED"]


@pytest.fixture(scope="module", params=["0.1.0", "0.2.0"])
def upgraded(request, releases):
    lab = Lesson("up")
    pipeline = Pipeline(lab, source=releases[request.param])
    end_some_requests(pipeline)
    leave_some_in_flight(pipeline)
    pipeline.update(REFERENCE)

    (upgrade_step,) = re.findall(r"(?s)```python needs-aws\n(.*?)```", CHANGELOG.read_text())
    exec(upgrade_step.replace("YOUR-STACK", pipeline.stack), {})

    pipeline.vendor.finish(pipeline.vendor.jobs("waiting")[0])
    pipeline.fulfilment.finish(pipeline.fulfilment.jobs("declined")[0], "FAILED")
    pipeline.decide("approved", "approve")
    pipeline.decide("rejected", "reject")
    lab.client("stepfunctions").stop_execution(executionArn=pipeline.execution_arn("stopped"))
    lab.skip("2d")
    yield pipeline
    lab.clean_up()


def end_some_requests(pipeline):
    payment = pipeline.payment
    late = Fault("submit", "late commit", nth=3)
    payment.plan("dead letter", refusals=[503, 503], faults=[late], webhooks=0)
    pipeline.submit("dead letter", {"amount": 0.1, "id": 2**63}, order=True)
    payment.plan("overturned before", outcome="FAILED", changes_mind_after=600)
    payment.plan("overturned after", outcome="FAILED", changes_mind_after=3 * 24 * 3600)
    payment.plan("bounced after", changes_mind_after=3 * 24 * 3600)
    for request_id in "overturned before", "overturned after", "bounced after", "finished":
        pipeline.submit(request_id, order=True)
    pipeline.submit("awkward", {"name": "\uffff"})
    pipeline.submit("second thoughts", approval=True)
    for decision in "approve", "reject":
        pipeline.decide("second thoughts", decision)
    pipeline.lab.skip("2d")
    assert ending(pipeline, "overturned before")[::2] == ("Failed", DONE), "the money was kept"


def leave_some_in_flight(pipeline):
    for request_id in "waiting", "silent", "stopped":
        pipeline.vendor.plan(request_id, seconds=None)
        pipeline.submit(request_id)
    for request_id in "approved", "rejected":
        pipeline.submit(request_id, approval=True, order=True)
    pipeline.fulfilment.plan("declined", seconds=None)
    pipeline.submit("declined", order=True)
    pipeline.vendor.plan("queued", refusals=[503])
    pipeline.submit("queued")
    pipeline.vendor.plan("hopeless", refusals=[503] * 3)
    pipeline.submit("hopeless")
    pipeline.lab.skip("5s")
    assert pipeline.depth("processing") == 2, "two of the old messages are still in their queue"


def ending(pipeline, request_id):
    jobs = [[job.status for job in each.jobs(request_id)] for each in pipeline.vendors.values()]
    return pipeline.status(request_id)["status"], *jobs


def redriven(pipeline, request_id):
    assert pipeline.redrive(f'"{request_id}"')
    pipeline.lab.skip("1h")
    return ending(pipeline, request_id)


def test_waiting_executions_go_on_to_their_endings(upgraded):
    assert ending(upgraded, "waiting") == ("Complete", DONE, [], [])
    assert ending(upgraded, "approved") == ("Complete", DONE, DONE, DONE)
    assert ending(upgraded, "rejected") == ("Failed", UNDONE, [], [])
    assert ending(upgraded, "declined") == ("Failed", UNDONE, UNDONE, ["FAILED"])
    assert ending(upgraded, "silent") == ("Timed Out", UNDONE, [], [])
    assert ending(upgraded, "stopped") == ("Needs Attention", ["PENDING"], [], [])


def test_queued_messages_go_on_to_their_endings(upgraded):
    assert ending(upgraded, "queued") == ("Complete", DONE, [], [])
    assert ending(upgraded, "hopeless") == ("Needs Attention", [], [], [])
    assert redriven(upgraded, "hopeless") == ("Complete", DONE, [], [])


def test_an_old_dead_letter_is_redriven_and_one_payment_stands(upgraded):
    upgraded.payment.plan("dead letter")
    again = UNDONE + DONE
    assert redriven(upgraded, "dead letter") == ("Complete", DONE, again, again)
    assert upgraded.payment.jobs("dead letter")[1].payload == {"amount": 0.1, "id": 2**63}


def test_an_old_row_is_put_right_when_its_vendor_changes_its_mind(upgraded):
    assert ending(upgraded, "overturned after")[::2] == ("Failed", UNDONE)
    assert ending(upgraded, "bounced after") == ("Needs Attention", DONE, ["FAILED"], DONE)
    assert redriven(upgraded, "bounced after") == (
        "Complete",
        DONE,
        ["FAILED", *DONE],
        UNDONE + DONE,
    )


def test_the_upgrade_step_settles_what_was_left_open_and_nothing_else(upgraded):
    assert ending(upgraded, "overturned before")[::2] == ("Failed", UNDONE)
    assert ending(upgraded, "second thoughts") == ("Complete", DONE, [], [])
    if ending(upgraded, "awkward") != ("Failed", [], [], []):  # as 0.1.0 had ended it
        assert redriven(upgraded, "awkward") == ("Complete", DONE, [], [])


def test_a_duplicate_of_an_old_request_is_still_recognised(upgraded):
    upgraded.lab.skip("200d")
    upgraded.submit("finished", order=True)
    upgraded.lab.skip("10m")
    assert ending(upgraded, "finished") == ("Complete", DONE, DONE, DONE)
    assert not any("finished" in body for body in upgraded.dead_letters())
