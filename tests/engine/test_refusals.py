"""What AWS refuses at creation. A row with no source follows the developer guide."""

import json

import pytest

from machines import alone, chain, task
from sfnlab.asl.check import check_definition
from sfnlab.asl.language.compiler import diagnose

PASS, SUCCEED = {"Type": "Pass"}, {"Type": "Succeed"}
SCHEMA = "SCHEMA_VALIDATION_FAILED: "
DISTRIBUTED = {"ProcessorConfig": {"Mode": "DISTRIBUTED", "ExecutionType": "EXPRESS"}}


def states(**named):
    return {"StartAt": next(iter(named)), "States": named}


def parallel(*branches, **fields):
    return {"Type": "Parallel", "Branches": list(branches or [alone("A", PASS)]), **fields}


def retried(**retrier):
    return chain(parallel(Retry=[{"ErrorEquals": ["X"], **retrier}]))


def each(processor=None, **fields):
    return {"Type": "Map", "ItemProcessor": processor or alone("A", PASS), **fields}


def jsonata(state):
    return chain(state, QueryLanguage="JSONata")


def reading(expression):
    return PASS | {"Parameters": {"v.$": expression}}


def choice(**rule):
    rules = {"Type": "Choice", "Choices": [rule | {"Next": "S"}], "Default": "S"}
    return states(C=rules, S=SUCCEED) | (
        {"QueryLanguage": "JSONata"} if "Condition" in rule else {}
    )


ASSIGN_X = PASS | {"Assign": {"x": 1}}
REFUSED = {
    "ASL-01 unreachable": (
        states(A=SUCCEED, B=SUCCEED),
        'MISSING_TRANSITION_TARGET: State "B" is not reachable. at /States/B',
    ),
    "ASL-01 no end": (
        states(A=PASS | {"Next": "B"}, B=PASS | {"Next": "A"}),
        "MISSING_END_STATE: Workflow has no terminal state at null",
    ),
    "ASL-01 one name twice": (
        chain(parallel(alone("S0", PASS))),
        "DUPLICATE_STATE_NAME: Duplicate State name: S0 at /States/S0/Branches[0]/States/S0",
    ),
    "ASL-01 long name": (states(**{"a" * 81: SUCCEED}), "exceeds the 80-character limit"),
    "ASL-01 timeout": (
        chain(PASS, TimeoutSeconds=10**8),
        "Maximum value is 99999999 at /TimeoutSeconds",
    ),
    "ASL-01 backoff": (
        retried(BackoffRate=0.5),
        "Minimum value is 1.0 at /States/S0/Retry[0]/BackoffRate",
    ),
    "ASL-01 delay": (retried(MaxDelaySeconds=31622401), "Maximum value is 31622400"),
    "ASL-01 jitter": (retried(JitterStrategy="HALF"), "one of the following: [NONE, FULL]"),
    "ASL-01 eleven calls deep": (
        chain(reading("States.Array(" * 11 + ")" * 11)),
        "must be a valid JSONPath or a valid intrinsic function call at /States/S0/Parameters",
    ),
    "ASL-01 several, in order": (
        states(A=PASS | {"Next": "Nope"}, B={"Type": "Bogus"}),
        "Parallel, Map] at /States/B/Type, MISSING_TRANSITION_TARGET: Missing 'Next' target: Nope "
        'at /States/A/Next, MISSING_TRANSITION_TARGET: State "B" is not reachable. at /States/B, '
        "MISSING_END_STATE",
    ),
    "SFN-08 only the first": (
        {"States": {"A": {"Type": "Bogus"}}},
        f"'{SCHEMA}These fields are required: [StartAt] at /'",
    ),
    "ASL-09": (chain({"Type": "Wait", "Seconds": 10**8}), "Maximum value is 99999999"),
    "ASL-18 inner assigns outer": (
        chain(ASSIGN_X, each(alone("A", ASSIGN_X))),
        "DUPLICATE_VARIABLE_NAME: The variable name 'x' was already defined in a parent scope.",
    ),
    "ASL-18 result in a variable": (
        chain(ASSIGN_X | {"ResultPath": "$x"}),
        "Initial '$' must be followed by '.' or '['",
    ),
    "ASL-18 states": (chain(PASS | {"Assign": {"states": 1}}), "RESERVED_VARIABLE_NAME"),
    "ASL-18 part": (chain(PASS | {"Assign": {"x.y": 1}}), "INVALID_VARIABLE_NAME"),
    "ASL-18 unassigned": (chain(reading("$nope")), "UNDEFINED_VARIABLE: Variable 'nope'"),
    "ASL-18 a sibling's": (
        chain(parallel(alone("A", ASSIGN_X), alone("B", reading("$x")))),
        "UNDEFINED_VARIABLE",
    ),
    "a parent's variable in a child": (
        chain(ASSIGN_X, each(alone("A", reading("$x")) | DISTRIBUTED)),
        "UNDEFINED_VARIABLE",
    ),
    "floci 2670": (choice(Condition="{% status = 'rejected' %}"), "'status' at the top level"),
    "floci 2745": (choice(Condition="{% $states.input.a = %}"), "INVALID_JSONATA_EXPRESSION"),
    "a result before there is one": (
        jsonata(PASS | {"Output": "{% $states.result %}"}),
        "'$states.result' does not exist. at /States/S0/Output",
    ),
    "an unclosed expression": (jsonata(PASS | {"Output": "{% 1 %} "}), "end with '%}'"),
    "the other language": (jsonata(PASS | {"ResultPath": "$"}), "field 'ResultPath' is only"),
    "a number as text": (
        choice(Variable="$.n", NumericGreaterThan="0"),
        "at /States/C/Choices[0]/NumericGreaterThan",
    ),
    "States.ALL beside a name": (
        retried(ErrorEquals=["States.ALL", "X"]),
        "alone and at end of list at /States/S0/Retry[0]/ErrorEquals",
    ),
    "an End that is false": (states(A=PASS | {"End": False}), "End set to true at /States/A"),
    "a misspelt parameter": (
        chain(task("sqs:sendMessage", {"QueueURL": "q", "MessageBody": "m"})),
        "Did you mean 'QueueUrl'?",
    ),
    "a parameter in the API's case": (
        chain(task("aws-sdk:sfn:describeExecution", {"executionArn": "e"})),
        "'ExecutionArn' is required but was missing",
    ),
    "no such service": (chain(task("aws-sdk:dynamo:getItem", {})), "is not recognized"),
    "a callback in an Express child": (
        chain(each(alone("A", task("sns:publish.waitForTaskToken", {})) | DISTRIBUTED)),
        "Express state machine does not support",
    ),
    "a label": (chain(each(Label="a b")), "INVALID_LABEL_NAME"),
}
ACCEPTED = {
    "ASL-01 timeout": chain(PASS, TimeoutSeconds=99_999_999),
    "ASL-01 interval": retried(IntervalSeconds=0),
    "ASL-01 tolerance": chain(each(ToleratedFailurePercentage=50)),
    "ASL-07": choice(Variable="$.g", StringMatches="abc\\"),
    "ASL-19": chain(reading("$.a.length()")),
    "a name in a predicate": jsonata(PASS | {"Output": "{% $states.input.a[size > 1].name %}"}),
}


@pytest.mark.parametrize("case", REFUSED)
def test_creation_validation_and_the_checker_refuse_alike(lab, sfn, case):
    definition, message = REFUSED[case]
    with pytest.raises(sfn.exceptions.InvalidDefinition) as refusal:
        lab.state_machine("refused", definition)
    assert message in (said := refusal.value.response["Error"]["Message"])
    answer = sfn.validate_state_machine_definition(definition=json.dumps(definition))
    assert answer["result"] == "FAIL"
    assert all(diagnostic["message"] in said for diagnostic in answer["diagnostics"])
    assert any(finding.severity == "error" for finding in check_definition(definition))


@pytest.mark.parametrize("case", ACCEPTED)
def test_what_aws_accepts_is_accepted(case):
    assert diagnose(ACCEPTED[case]) == []


def test_express_takes_a_long_timeout_but_no_distributed_map():
    """ASL-14."""
    assert diagnose(chain(PASS, TimeoutSeconds=600), is_express=True) == []
    (refusal,) = diagnose(chain(each(alone("A", PASS) | DISTRIBUTED)), is_express=True)
    assert refusal.location == "/States/S0/ItemProcessor/Mode"


def test_a_path_without_its_dollar_is_only_a_warning(sfn):
    definition = json.dumps(chain(PASS | {"Parameters": {"id": "$.id"}}))
    assert sfn.validate_state_machine_definition(definition=definition)["diagnostics"] == []
    answer = sfn.validate_state_machine_definition(definition=definition, severity="WARNING")
    assert (answer["result"], answer["diagnostics"][0]["code"]) == ("OK", "NO_DOLLAR")


@pytest.mark.parametrize(
    "definition",
    [
        chain({"Type": "Wait", "Seconds": "${Seconds}"}),
        chain({"Type": "Task", "Resource": {"Fn::GetAtt": ["Function", "Arn"]}}),
        chain(task("sqs:sendMessage", "${Message}")),
        states(A=PASS | {"Next": "${Then}"}, B=SUCCEED),
        states(A="${State}", B=SUCCEED),
    ],
)
def test_the_checker_does_not_judge_what_a_placeholder_hides(definition):
    assert [each for each in check_definition(definition) if each.severity == "error"] == []
