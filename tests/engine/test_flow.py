"""Retries, timeouts and branches, and the events that they leave."""

import pytest

from engine.events import events_of, gaps, links, types
from machines import alone, catching, chain, forever

PASS, FAIL = {"Type": "Pass"}, {"Type": "Fail", "Error": "E1"}
WAIT = {"Type": "Wait", "Seconds": 30}


def parallel(*states, **fields):
    branches = [alone(f"B{number}", state) for number, state in enumerate(states)]
    return {"Type": "Parallel", "Branches": branches, **fields}


@pytest.mark.parametrize(
    ("retrier", "waits"),
    [
        ({"IntervalSeconds": 1, "BackoffRate": 1.5}, [1, 1, 2, 3]),
        ({"IntervalSeconds": 2, "BackoffRate": 3, "MaxDelaySeconds": 5}, [2, 5, 5, 5]),
    ],
)
def test_a_retry_waits_whole_seconds(ended, retrier, waits):
    """ASL-10, which also shows that only the last attempt has ParallelStateFailed."""
    retry = [{"ErrorEquals": ["E1"], "MaxAttempts": 4, **retrier}]
    execution = ended(chain(parallel(FAIL, Retry=retry)))
    assert gaps(execution, "ParallelStateStarted") == waits
    assert types(execution).count("ParallelStateFailed") == 1


def test_jitter_stays_below_the_wait(ended):
    """ASL-10."""
    retrier = {"IntervalSeconds": 9, "BackoffRate": 1, "MaxAttempts": 99, "JitterStrategy": "FULL"}
    execution = ended(chain(parallel(FAIL, Retry=[{"ErrorEquals": ["E1"], **retrier}])))
    waits = set(gaps(execution, "ParallelStateStarted"))
    assert len(waits) > 1
    assert waits <= set(range(10))


def test_the_executions_own_timeout(ended):
    """ASL-12."""
    execution = ended(chain(WAIT, TimeoutSeconds=3))
    assert links(execution)[1:] == [("WaitStateEntered", 0), ("ExecutionTimedOut", 0)]
    assert events_of(execution)[-1]["executionTimedOutEventDetails"] == {"error": "States.Timeout"}
    assert execution.description()["error"] is None


def test_too_much_output_in_a_branch_passes_its_catcher(ended):
    """ASL-15."""
    state = parallel(PASS | {"Result": "a" * 263_168})
    execution = ended(catching(state, "States.DataLimitExceeded", "States.ALL"))
    assert execution.failure.error == "States.DataLimitExceeded"
    assert types(execution)[-2:] == ["PassStateEntered", "ExecutionFailed"]


def test_a_branch_that_has_not_begun_leaves_no_event(ended):
    """ASL-13."""
    assert links(ended(chain(parallel(FAIL, WAIT))))[3:] == [
        ("FailStateEntered", 3),
        ("ParallelStateFailed", 4),
        ("ExecutionFailed", 5),
    ]


def test_a_parallel_ends_after_its_slowest_branch(ended):
    """ASL-13."""
    *_, (slowest, _), succeeded, exited, _ = events = links(ended(chain(parallel(WAIT, PASS))))
    assert slowest == "WaitStateExited"
    assert (succeeded[1], exited[1]) == (len(events) - 3,) * 2


def test_a_failed_item_aborts_the_one_that_waits_and_not_the_one_between_states(ended):
    """ASL-13."""
    rule = {"Variable": "$", "NumericEquals": 1, "Next": "F"}
    states = {"C": {"Type": "Choice", "Choices": [rule], "Default": "W"}, "F": FAIL}
    processor = {"StartAt": "C", "States": states | {"W": WAIT | {"End": True}}}
    execution = ended(chain({"Type": "Map", "ItemProcessor": processor}), [0, 1, 2])
    failing = types(execution).index("FailStateEntered") + 1
    kinds = "MapIterationAborted", "WaitStateAborted", "MapIterationFailed", "MapStateFailed"
    assert links(execution)[failing:-1] == [(kind, failing) for kind in kinds]


def test_an_error_without_a_cause_is_caught_with_a_null(ended):
    """ASL-13."""
    state = parallel(FAIL, Catch=[{"ErrorEquals": ["States.ALL"], "Next": "S1"}])
    assert ended(chain(state, PASS)).output_text == '{"Error":"E1","Cause":null}'


def test_a_missing_path_for_an_item_ends_the_execution(ended):
    """ASL-04."""
    state = {"Type": "Map", "ItemSelector": {"v.$": "$.nope"}, "ItemProcessor": alone("A", PASS)}
    execution = ended(catching(state, "States.ALL"), [1])
    assert links(execution)[2:] == [("MapStateStarted", 2), ("ExecutionFailed", 3)]


def test_a_full_history_cannot_be_redriven(ended):
    """ASL-16."""
    execution = ended(forever(PASS))
    assert execution.history.count == 25_000
    assert "maximum history event limit" in execution.description()["redriveStatusReason"]


def test_an_inline_map_does_not_pretend_to_tolerate_a_failure(ended):
    state = {"Type": "Map", "ToleratedFailureCount": 1, "ItemProcessor": alone("A", FAIL)}
    assert "not supported here" in ended(catching(state, "States.ALL"), [1]).failure.cause
