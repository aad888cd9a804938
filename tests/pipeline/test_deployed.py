"""The template, deployed once and drilled; then what the drills leave out."""

import json
import re
import uuid

import pytest
import urllib3
from hypothesis import given, settings
from hypothesis import strategies as st

from sfnlab.drills import DRILLS, Scoreboard
from sfnlab.pipeline.src.app.model import request_key
from sfnlab.vendor import post
from sfnlab.workshop import Lesson
from sfnlab.workshop.deployment import Pipeline
from texts import ANY_TEXT

pytestmark = pytest.mark.slow

# Granted for paths that take a race or a rare outcome, which no drill forces.
SELDOM_USED = {
    ("WorkerRole", "dynamodb:GetItem"),  # an old token arrives after a newer one
    ("WorkerRole", "s3:PutObject"),  # a repeated submission finds a large result
    ("WorkerRole", "states:SendTaskFailure"),  # the outcome is there before the token
    ("WorkerRole", "sqs:SendMessage"),  # the answer to a submission disagrees with a webhook
    ("StewardRole", "s3:PutObject"),  # the look-up at a timeout finds a large result
    ("DeadLettersRole", "states:SendTaskSuccess"),
}


@pytest.fixture(scope="module")
def pipeline():
    lab = Lesson("ref")
    yield Pipeline(lab)
    lab.clean_up()


@pytest.fixture(scope="module")
def board(pipeline):
    return Scoreboard().run("reference", pipeline)


def pending_job(pipeline, request_id, **fields):
    pipeline.vendor.plan(request_id, seconds=None)
    pipeline.submit(request_id, **fields)
    pipeline.lab.skip(0)
    return pipeline.vendor.jobs(request_id)[0]


def ended(pipeline, request_id, attempt=1):
    run = pipeline.execution(request_id, attempt)
    pipeline.lab.skip(until=run)
    return run


def logs(pipeline):
    return [line for name in pipeline.functions.values() for line in pipeline.lab.logs(name)]


def test_the_reference_passes_every_drill(board):
    assert board.failures("reference") == {}
    assert {name for name, row in board.rows().items() if row["reference"][0] == "pass"} == {
        *DRILLS
    }


def test_each_role_allows_what_was_called_and_little_else(pipeline, board):
    roles = {id_: name for id_, name in pipeline.resources.items() if id_.endswith("Role")}
    unused = set()
    for id_, name in roles.items():
        arn = pipeline.lab.client("iam").get_role(RoleName=name)["Role"]["Arn"]
        usage = pipeline.lab.instrument("role", role=arn)
        assert not [action for action, counts in usage.items() if counts["denied"]]
        unused |= {(id_, action) for action, counts in usage.items() if not counts["calls"]}
    assert len(roles) == len(pipeline.functions) + 1
    assert {grant for grant in unused if not grant[1].startswith("logs:")} <= SELDOM_USED


def test_no_token_or_secret_gets_out(pipeline, board):
    lab, vendors = pipeline.lab, pipeline.vendors.values()
    rows = lab.client("dynamodb").scan(TableName=pipeline.resources["WaitsTable"])["Items"]
    tokens = [row["taskToken"]["S"] for row in rows if "taskToken" in row]
    # Every token begins alike, and no URL or JSON escapes that part.
    (opening,) = {re.match(r"\w+", token)[0] for token in tokens}
    fragments = [opening]
    fragments += [vendor.secret for vendor in vendors]

    pages = lab.client("logs").get_paginator("filter_log_events")
    raw_logs = [
        event["message"]
        for name in pipeline.functions.values()
        for event in pages.paginate(logGroupName=f"/aws/lambda/{name}").search("events[]")
    ]
    ids = {id_ for result in board.results["reference"].values() for id_ in result.request_ids}
    submissions = [vendor.submissions(id_) for vendor in vendors for id_ in ids]
    outside = repr([raw_logs, submissions, lab.emails(), pipeline.dead_letters()])
    assert sum(map(len, submissions)) > len(DRILLS)
    assert "VendorUnavailable" in outside
    assert not any(fragment in outside for fragment in fragments)


def test_every_line_that_the_pipeline_logs_names_its_request(pipeline, board):
    lines = [json.loads(line[line.index("{") :]) for line in logs(pipeline) if "[WARNING]" in line]
    assert len(lines) > 20
    assert all(line["requestId"] or "(message " in line["message"] for line in lines)


def test_an_alarm_watches_the_dead_letters_and_tells_someone(pipeline):
    alarms = pipeline.lab.client("cloudwatch").describe_alarms()["MetricAlarms"]
    queue = pipeline.queues["entry dead letters"].rpartition("/")[2]
    (alarm,) = (each for each in alarms if each["Dimensions"][0]["Value"] == queue)
    assert (alarm["MetricName"], alarm["Threshold"]) == ("ApproximateNumberOfMessagesVisible", 0)
    sns = pipeline.lab.client("sns")
    (subscription,) = sns.list_subscriptions_by_topic(TopicArn=alarm["AlarmActions"][0])[
        "Subscriptions"
    ]
    assert subscription["Endpoint"] == "reviewer@example.com"


def test_each_alarm_names_a_resource_that_exists(pipeline):
    apis = pipeline.lab.client("apigateway").get_rest_apis()["items"]
    names = {
        "QueueName": {url.rpartition("/")[2] for url in pipeline.queues.values()},
        "StateMachineArn": {pipeline.machine_arn},
        "FunctionName": {pipeline.functions["webhook"]},
        "ApiName": {api["name"] for api in apis},
    }
    alarms = pipeline.lab.client("cloudwatch").describe_alarms()["MetricAlarms"]
    assert len(alarms) == 6
    for alarm in alarms:
        (dimension,) = alarm["Dimensions"]
        assert dimension["Value"] in names[dimension["Name"]]


def test_a_loose_end_that_keeps_failing_shows_in_the_metric_that_its_alarm_watches(pipeline):
    sqs, queue = pipeline.lab.client("sqs"), pipeline.queues["processing dead letters"]
    name = pipeline.resources["LooseEndsAlarm"]
    alarms = pipeline.lab.client("cloudwatch").describe_alarms(AlarmNames=[name])
    (alarm,) = alarms["MetricAlarms"]

    def is_breaching():
        found = sqs.get_queue_attributes(QueueUrl=queue, AttributeNames=[alarm["MetricName"]])
        return int(found["Attributes"][alarm["MetricName"]]) > alarm["Threshold"]

    pipeline.lab.skip("1h")
    assert not is_breaching()
    hopeless = {"requestId": "hopeless", "disputed": "a row that does not exist"}
    sqs.send_message(QueueUrl=queue, MessageBody=json.dumps(hopeless))
    for _ in range(alarm["EvaluationPeriods"]):
        pipeline.lab.skip(alarm["Period"] + 1)
        assert is_breaching()
    sqs.purge_queue(QueueUrl=queue)


@settings(max_examples=25, deadline=None)
@given(text=ANY_TEXT, is_handed_over=st.booleans())
def test_any_text_reaches_the_vendor_and_the_reviewer_and_comes_back(
    pipeline, text, is_handed_over
):
    request_id, payload = uuid.uuid4().hex, {text: [text]}
    pipeline.vendor.plan(request_id, result=payload, refusals=[503] * 3 * is_handed_over)
    pipeline.submit(request_id, payload, approval=True)
    pipeline.lab.skip("1h")
    assert pipeline.redrive(request_id) == is_handed_over
    pipeline.lab.skip("1h")
    assert b"was approved" in pipeline.decide(request_id, "approve").data
    assert ended(pipeline, request_id, 1 + is_handed_over).output["vendor"]["result"] == payload
    assert pipeline.status(request_id)["status"] == "Complete"
    assert [job.payload for job in pipeline.vendor.jobs(request_id)] == [payload]


def test_a_request_goes_through_every_step(pipeline):
    request_id = "<b>all</b> & more"
    job = pending_job(pipeline, request_id, payload={"note": "<i>"}, approval=True, order=True)
    assert pipeline.status(request_id)["status"] == "Awaiting Vendor"
    pipeline.vendor.finish(job)
    email = pipeline.email(request_id)["Body"]["html_part"]
    link = pipeline.links(request_id)["approve"]
    for shown in email, urllib3.request("GET", link).data.decode():
        assert "&lt;b&gt;all" in shown and "&lt;i&gt;" in shown and "<i>" not in shown
    assert urllib3.request("GET", link.replace("?", "x?")).status == 404

    pipeline.lab.skip("6d")
    assert b"changed nothing" not in pipeline.decide(request_id, "approve").data
    assert b"changed nothing" in pipeline.decide(request_id, "approve").data
    placed = ended(pipeline, request_id).output["placed"]
    assert placed["payment"]["result"] == pipeline.payment.jobs(request_id)[0].result
    assert placed["fulfilment"]["result"] == pipeline.fulfilment.jobs(request_id)[0].result
    assert pipeline.status(request_id)["status"] == "Complete"
    assert pipeline.status("never sent") is None


def test_a_vendor_may_rotate_its_key_but_not_answer_for_another(pipeline):
    job, sign = pending_job(pipeline, "rotated"), pipeline.vendor.sign
    refusal, result = json.dumps(job.report("FAILED")), json.dumps(job.report("COMPLETED"))
    as_payment = job.callback_url.replace("vendor-abc", "payment")
    assert post(job.callback_url, refusal, pipeline.payment.sign(refusal)) == 401
    assert post(as_payment, refusal, pipeline.payment.sign(refusal)) == 200
    assert post(job.callback_url, "[]", sign("[]")) == 400
    assert post(job.callback_url, result, sign(result, pipeline.spare_secret)) == 200
    assert ended(pipeline, "rotated").status == "SUCCEEDED"


def test_a_redriven_order_is_placed_afresh_and_keeps_the_vendors_job(pipeline):
    pipeline.fulfilment.plan("redriven", refusals=[503] * 3)
    pipeline.submit("redriven", order=True)
    assert ended(pipeline, "redriven").error == "DeadLettered"
    (letter,) = (json.loads(body) for body in pipeline.dead_letters() if "redriven" in body)
    assert letter["handover"]["unknown"] == {}
    assert letter["handover"]["known"][f"{request_key('redriven')}_payment"] == (
        "Nothing of it stands."
    )
    pipeline.lab.skip("13d")
    assert pipeline.redrive("redriven") == 1
    assert ended(pipeline, "redriven", attempt=2).status == "SUCCEEDED"
    assert [job.status for job in pipeline.payment.jobs("redriven")] == ["CANCELLED", "COMPLETED"]
    assert len(pipeline.vendor.submissions("redriven")) == 1
    assert pipeline.status("redriven")["status"] == "Complete"


@pytest.mark.parametrize("outcome", [None, "COMPLETED", "FAILED"])
def test_only_a_request_that_was_handed_over_gets_a_second_attempt(pipeline, outcome):
    job = pending_job(pipeline, request_id := f"not handed over {outcome}")
    if outcome:
        pipeline.vendor.finish(job, outcome)
    pipeline.lab.skip(0)
    before = pipeline.status(request_id)
    pipeline.submit(request_id, attempt=2)
    pipeline.lab.skip("10m")
    assert any(request_id in line and "cannot be redriven" in line for line in logs(pipeline))
    assert any(request_id in body for body in pipeline.dead_letters())
    assert pipeline.status(request_id) == before


def test_a_refused_request_says_why_and_its_id_can_be_used_again(pipeline):
    pipeline.submit("misspelt", Order=True)
    pipeline.lab.skip("10m")
    assert pipeline.status("misspelt")["status"] == "Needs Attention"
    assert any("misspelt" in line and "'Order' is not a field" in line for line in logs(pipeline))
    pipeline.submit("misspelt", order=True)
    assert ended(pipeline, "misspelt").status == "SUCCEEDED"


def test_a_client_cannot_pose_as_a_stopped_execution(pipeline):
    pending_job(pipeline, "target")
    forged = json.dumps({"detail": {"executionArn": pipeline.execution_arn("target")}})
    pipeline.send(forged)
    pipeline.lab.skip("10m")
    assert forged in pipeline.dead_letters()
    assert pipeline.status("target")["status"] == "Awaiting Vendor"


def test_the_largest_request_and_results_fit_in_the_workflow(pipeline):
    for vendor in pipeline.vendors.values():
        vendor.plan("largest", result="я" * 16_000)
    pipeline.submit("largest", "я" * 49_000, approval=True, order=True)
    pipeline.decide("largest", "approve")
    assert ended(pipeline, "largest").output["placed"]["payment"]["result"] == "я" * 16_000


def test_a_silent_payment_cancels_the_goods_and_a_lost_confirmation_does_not(pipeline):
    pipeline.payment.plan("unpaid", seconds=None)
    pipeline.fulfilment.plan("unconfirmed", webhooks=0)
    pipeline.submit("unpaid", order=True)
    pipeline.submit("unconfirmed", order=True)
    assert ended(pipeline, "unpaid").error == "TimedOut"
    assert [job.status for job in pipeline.fulfilment.jobs("unpaid")] == ["CANCELLED"]
    assert ended(pipeline, "unconfirmed").status == "SUCCEEDED"
