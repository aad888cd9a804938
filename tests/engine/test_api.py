"""The API's recorded refusals and edges, through boto3."""

import json

import pytest
from botocore.exceptions import ClientError

from machines import callback, catching, chain, run

PASS, WAIT = {"Type": "Pass"}, {"Type": "Wait", "Seconds": 300}
STATES = "arn:aws:states:us-east-1:000000000000"


def refusal(call, **arguments):
    with pytest.raises(ClientError) as error:
        call(**arguments)
    return "{Code}: {Message}".format(**error.value.response["Error"])


@pytest.mark.parametrize(
    ("arn", "message"),
    [
        (f"{STATES}:stateMachine:missing", "StateMachineDoesNotExist: State Machine Does Not"),
        ("not-an-arn", "InvalidArn: Invalid Arn: 'Invalid ARN prefix: not-an-arn'"),
        ("arn:aws:sqs:us-east-1:000000000000:q", "Arn missing resource component"),
        (f"{STATES}:execution:a:b", "Resource type not valid in this context: execution"),
        ("arn:aws:states:us-west-2:000000000000:stateMachine:a", "within region (us-east-1)."),
    ],
)
def test_a_wrong_arn(sfn, arn, message):
    """SFN-01."""
    assert message in refusal(sfn.describe_state_machine, stateMachineArn=arn)


def test_a_token_that_is_altered_or_answered_badly(lab, sfn, queue):
    """SFN-02."""
    run(lab, chain(callback(queue)))
    token = lab.receive(queue)["token"]
    altered = token[:100] + "AB"[token[100] == "A"] + token[101:]
    assert refusal(sfn.send_task_success, taskToken=altered, output="{}").endswith("exist.'")
    bad = refusal(sfn.send_task_success, taskToken=token, output="not json")
    assert bad == "InvalidOutput: Invalid Output: 'not json' is not valid JSON."


def test_a_start_is_repeated_only_with_the_same_bytes_and_while_it_runs(lab, sfn):
    """SFN-03 and SFN-04."""
    start = {"stateMachineArn": lab.state_machine("m", chain(WAIT)), "name": "once"}
    first, again = (sfn.start_execution(**start, input='{"a":1}') for _ in range(2))
    assert first["startDate"] == again["startDate"]
    assert "ExecutionAlreadyExists" in refusal(sfn.start_execution, **start, input='{ "a": 1 }')
    stops = [sfn.stop_execution(executionArn=first["executionArn"]) for _ in range(2)]
    assert stops[0]["stopDate"] == stops[1]["stopDate"]
    assert "ExecutionAlreadyExists" in refusal(sfn.start_execution, **start, input='{"a":1}')


def test_a_history_without_its_data_keeps_its_names(lab, sfn):
    """SFN-05."""
    arn = run(lab, chain(PASS)).wait().arn
    events = sfn.get_execution_history(executionArn=arn, includeExecutionData=False)["events"]
    assert events[1]["stateEnteredEventDetails"] == {"name": "S0"}
    assert "InvalidToken" in refusal(sfn.get_execution_history, executionArn=arn, nextToken="x")


def test_a_deleted_state_machine_fails_its_executions_at_their_next_state(lab, sfn):
    """SFN-06."""
    machine = {"stateMachineArn": lab.state_machine("m", chain(WAIT, PASS))}
    execution = lab.start(machine["stateMachineArn"])
    lab.skip("1s")
    sfn.delete_state_machine(**machine)
    assert sfn.describe_state_machine(**machine)["status"] == "DELETING"
    assert "StateMachineDeleting" in refusal(sfn.start_execution, **machine)
    lab.skip("10m")
    assert execution.cause == f"State machine {lab.name('m')} has been deleted"
    assert "DoesNotExist" in refusal(sfn.describe_state_machine, **machine)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"roleArn": "not-an-arn"}, "InvalidArn: Invalid Role Arn: 'not-an-arn'"),
        ({"name": "a b"}, "InvalidName: Invalid Name: 'a b'"),
        (
            {
                "loggingConfiguration": {
                    "level": "ALL",
                    "destinations": [{"cloudWatchLogsLogGroup": {"logGroupArn": "arn:a:group"}}],
                }
            },
            "must be provided with '*' qualifier.",
        ),
    ],
)
def test_a_bad_setting(lab, sfn, change, message):
    """SFN-07 and SFN-08."""
    settings = {"name": "m", "definition": json.dumps(chain(PASS)), "roleArn": lab.role}
    assert message in refusal(sfn.create_state_machine, **settings | change)


def test_a_definition_comes_back_byte_for_byte(lab, sfn):
    """ASL-17."""
    text = json.dumps(chain(PASS), indent=3)
    arn = sfn.create_state_machine(name=lab.name("m"), definition=text, roleArn=lab.role)
    assert sfn.describe_state_machine(stateMachineArn=arn["stateMachineArn"])["definition"] == text


def test_an_express_execution_is_billed_and_cannot_be_described(lab, sfn):
    """SFN-12 and ASL-14."""
    definition = json.dumps(chain(PASS))
    machine = sfn.create_state_machine(
        name=lab.name("m"), definition=definition, roleArn=lab.role, type="EXPRESS"
    )
    ended = sfn.start_sync_execution(stateMachineArn=machine["stateMachineArn"])
    assert ended["billingDetails"]["billedMemoryUsedInMB"] == 64
    assert "context: express" in refusal(sfn.describe_execution, executionArn=ended["executionArn"])


def test_an_activitys_missed_heartbeat(lab, sfn):
    """ASL-11 and SFN-10."""
    activity = sfn.create_activity(name=lab.name("a"))["activityArn"]
    state = {"Type": "Task", "Resource": activity, "HeartbeatSeconds": 5}
    execution = run(lab, catching(state, "States.HeartbeatTimeout", "States.Timeout"))
    sfn.get_activity_task(activityArn=activity)
    lab.skip(until=execution)
    assert execution.output == "States.HeartbeatTimeout"
    caught = execution.history[5]["stateExitedEventDetails"]["output"]
    assert caught == '{"Error":"States.Timeout","Cause":""}'
