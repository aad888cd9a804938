"""The evidence is LocalStack's recordings on AWS of test_field_validation_mode_present."""

import json

import pytest

from machines import task


def outcome(sfn, resource, required, result):
    state = task(resource, {required: "x"}, End=True)
    mock = {"result": json.dumps(result), "fieldValidationMode": "PRESENT"}
    return json.loads(sfn.test_state(definition=json.dumps(state), mock=mock)["output"])


def test_a_mocked_number_out_of_range_is_refused(sfn):
    with pytest.raises(sfn.exceptions.ValidationException, match="'MemorySize' is less than"):
        outcome(
            sfn, "aws-sdk:lambda:getFunction", "FunctionName", {"Configuration": {"MemorySize": 1}}
        )


def test_a_mocked_result_keeps_its_spelling(sfn):
    result = {"executionArn": "x"}
    assert outcome(sfn, "states:startExecution", "StateMachineArn", result) == result
