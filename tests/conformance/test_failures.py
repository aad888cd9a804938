"""The evidence is LocalStack's recordings on AWS of test_undefined_reference,
test_invalid_jsonpath, test_wait_timestamp_jsonata and test_state_map_context_object, and RFC 3339
for a time's offset."""

from datetime import timedelta, timezone

import pytest

from machines import alone, catching, chain, event_types, run, task


@pytest.mark.parametrize(
    ("state", "location"),
    [
        ({"Type": "Pass", "Output": {"lines": [1, "{% $nothing %}"]}}, "Output/lines[1]"),
        ({"Type": "Wait", "Timestamp": "{% 'tomorrow' %}"}, "Timestamp"),
    ],
)
def test_a_failed_expression_has_its_own_event_with_its_place(lab, state, location):
    execution = run(lab, chain(state, QueryLanguage="JSONata")).wait()
    assert event_types(execution)[2:] == ["EvaluationFailed", "ExecutionFailed"]
    details = execution.history[2]["evaluationFailedEventDetails"]
    assert (details["location"], details["cause"]) == (location, execution.cause)


@pytest.mark.parametrize(
    "state",
    [
        task("dynamodb:getItem", {"TableName": "t", "Key.$": "$.missing"}),
        task("glue:startJobRun", {"JobName": "j"}, TimeoutSecondsPath="$.missing"),
    ],
)
def test_a_missing_path_ends_the_execution_before_its_task_begins(lab, state):
    execution = run(lab, catching(state, "States.ALL")).wait()
    assert event_types(execution) == ["ExecutionStarted", "TaskStateEntered", "ExecutionFailed"]
    assert (execution.error, "$.missing" in execution.cause) == ("States.Runtime", True)
    assert execution.history[-1]["executionFailedEventDetails"]["cause"] == execution.cause


def test_a_maps_items_must_be_an_array(lab):
    execution = run(
        lab, chain({"Type": "Map", "ItemProcessor": alone("A", {"Type": "Pass"})})
    ).wait()
    assert execution.error == "States.Runtime"
    assert "must point to array" in execution.cause


def test_a_timestamp_may_have_an_offset(lab):
    due = (lab.now + timedelta(hours=1)).astimezone(timezone(timedelta(hours=9)))
    execution = run(lab, chain({"Type": "Wait", "TimestampPath": "$"}), due.isoformat())
    lab.skip(until=execution)
    assert execution.status == "SUCCEEDED"
    assert abs(execution.history[-1]["timestamp"] - due) < timedelta(seconds=2)
