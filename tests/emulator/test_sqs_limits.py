"""The ranges are those of SQS's API reference."""

import pytest
from botocore.exceptions import ClientError

from machines import chain, run, task


@pytest.mark.parametrize(
    ("seconds", "status"), [(900, "SUCCEEDED"), (901, "FAILED"), (-1, "FAILED")]
)
def test_a_task_cannot_delay_a_message_for_over_15_minutes(lab, seconds, status):
    message = {"QueueUrl": lab.queue("q"), "MessageBody": "x", "DelaySeconds": seconds}
    execution = run(lab, chain(task("sqs:sendMessage", message))).wait()
    assert execution.status == status
    assert ("DelaySeconds must be" in (execution.cause or "")) == (status == "FAILED")


def test_only_the_entry_that_is_out_of_range_fails(lab):
    entries = [{"Id": f"m{n}", "MessageBody": "x", "DelaySeconds": n} for n in (900, 901)]
    answer = lab.client("sqs").send_message_batch(QueueUrl=lab.queue("q"), Entries=entries)
    assert [[x["Id"] for x in answer[key]] for key in ("Successful", "Failed")] == [
        ["m900"],
        ["m901"],
    ]


@pytest.mark.parametrize(
    ("name", "most"),
    [("DelaySeconds", 900), ("VisibilityTimeout", 43_200), ("MessageRetentionPeriod", 1_209_600)],
)
def test_a_queues_times_have_limits(lab, name, most):
    sqs, too_long = lab.client("sqs"), {name: str(most + 1)}
    with pytest.raises(ClientError, match=f"InvalidAttributeValue.*{name}"):
        sqs.create_queue(QueueName=lab.name("q"), Attributes=too_long)
    url = sqs.create_queue(QueueName=lab.name("q"), Attributes={name: str(most)})["QueueUrl"]
    with pytest.raises(ClientError, match=f"InvalidAttributeValue.*{name}"):
        sqs.set_queue_attributes(QueueUrl=url, Attributes=too_long)


def test_a_message_cannot_be_hidden_for_over_12_hours(lab):
    sqs, queue = lab.client("sqs"), {"QueueUrl": lab.queue("q")}
    sqs.send_message(**queue, MessageBody="x")
    with pytest.raises(ClientError, match="VisibilityTimeout"):
        sqs.receive_message(**queue, VisibilityTimeout=43_201)
    (message,) = sqs.receive_message(**queue, VisibilityTimeout=43_200)["Messages"]
    change = {"ReceiptHandle": message["ReceiptHandle"], "VisibilityTimeout": 43_201}
    with pytest.raises(ClientError, match="VisibilityTimeout"):
        sqs.change_message_visibility(**queue, **change)
    assert sqs.change_message_visibility_batch(**queue, Entries=[{"Id": "a"} | change])["Failed"]
