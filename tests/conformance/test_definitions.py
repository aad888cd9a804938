"""The evidence is the States Language specification and the developer guide's integration table."""

import pytest

from machines import alone, chain, run, task

PASS = {"Type": "Pass"}
CHILD = {"StateMachineArn": "unused"}


@pytest.mark.parametrize(
    ("state", "message"),
    [
        (
            task("states:startExecution", CHILD, Catch=[{"ErrorEquals": ["E"], "Next": "Oops"}]),
            "target: Oops",
        ),
        (
            {"Type": "Parallel", "Branches": [alone("A", PASS) | {"StartAt": "Oops"}]},
            "target: Oops",
        ),
        ({"Type": "Pass", "Parameters": {"cancel.$": "order"}}, "'cancel.\\$' must be a valid"),
        ({"Type": "Pass", "Assign": {"a": [{"b.$": r"States.Format('\n')"}]}}, "'b.\\$' must be"),
        (task("lambda:invoke.sync", {"FunctionName": "unused"}), "invoke.sync is not recognized"),
        (task("batch:submitJob.waitForTaskToken", {}), "waitForTaskToken is not recognized"),
        (task("aws-sdk:sfn:startExecution.sync", CHILD), "sync is not recognized"),
    ],
)
def test_a_missing_state_or_an_unsupported_suffix_is_refused_at_creation(lab, sfn, state, message):
    with pytest.raises(sfn.exceptions.InvalidDefinition, match=message):
        lab.state_machine("typo", chain(state))


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ({"Type": "Pass", "Paramters": {}}, "Did you mean .Parameters."),
        ({"Type": "Pass", "InputPath": "order"}, "not a valid JSONPath.* at /States/S0/InputPath"),
        (task("states:startExecution", CHILD, Retry=[{"ErrorEquals": "E"}]), "type .ARRAY."),
        ({"Type": "Task", "Resource": "ecs:runTask"}, "ecs:runTask is not recognized"),
        ({"Type": "Wait", "Seconds": 1, "SecondsPath": "$"}, "exactly one of these fields"),
        ({"Type": "Parallel"}, "required: .Branches."),
    ],
)
def test_a_typo_is_named_in_plain_words(lab, sfn, state, message):
    with pytest.raises(sfn.exceptions.InvalidDefinition, match=message):
        lab.state_machine("typo", chain(state))


def test_a_distributed_map_may_ask_for_express_children(lab):
    config = {"ProcessorConfig": {"Mode": "DISTRIBUTED", "ExecutionType": "EXPRESS"}}
    state = {"Type": "Map", "ItemProcessor": alone("A", PASS) | config}
    assert run(lab, chain(state), [1, 2]).wait().output == [1, 2]
