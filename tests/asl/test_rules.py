from pathlib import Path

import boto3
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from asl.builders import PASS_TOKEN, callback, chain, choice, parallel, task
from sfnlab.asl import support
from sfnlab.asl.check import check_definition
from sfnlab.asl.rules import all_rules
from sfnlab.bundle import NOTEBOOKS
from sfnlab.views.execution.graph import graph_svg

READ = task("lambda:invoke")
JOB = task("ecs:runTask")
WAIT = {"Type": "Wait", "Seconds": 5}
DONE = {"Type": "Succeed"}


def found(definition, **options):
    """Most definitions here are sketches, which AWS would refuse."""
    findings = check_definition(definition, **options)
    return [(f.rule, f.state) for f in findings if f.rule != "invalid-definition"]


def rules(state, **options):
    return [rule for rule, _ in found(chain(Only=state), **options)]


def poll(ask=READ, variable="$.status", wait=WAIT):
    return {"Sleep": wait, "Ask": ask, "Check": choice(variable, "Done", "Sleep"), "Done": DONE}


@pytest.mark.parametrize(
    "definition",
    [
        chain(Job=JOB, Read=READ),
        chain(Job=JOB, Sleep=WAIT, Read=READ),
        chain(Job=task("aws-sdk:sfn:startExecution"), Read=READ),
        chain(Job=task("aws-sdk:textract:startDocumentAnalysis"), Read=READ),
        chain(Job=task("lambda:invoke", Parameters={"InvocationType": "Event"}), Read=READ),
        chain(Both=parallel(chain(Job=JOB)), Read=READ),
        chain(Job=JOB, Both=parallel(chain(Read=READ))),
        chain(Each={"Type": "Map", "Iterator": chain(Job=JOB, Read=READ)}),
        chain(Job=JOB, **poll(task("aws-sdk:glue:getCrawler"))),
        chain(Job=JOB, Read=READ, Approve=callback()),
        chain(Job=JOB, Read=task("aws-sdk:s3:getObject"), Approve=callback()),
        chain(Job=JOB, Load=task("glue:startJobRun.sync"), Approve=callback()),
        chain(Job=JOB, Read=task("aws-sdk:s3:getObject"), **poll()),
        chain(Job=JOB, Both=parallel(chain(Approve=callback()), chain(Read=READ))),
        chain(Job=JOB, Big=choice("$.big", "Approve", "Read"), Approve=callback(), Read=READ),
        chain(Job=task("elasticmapreduce:createCluster"), Read=READ),
        chain(Job=task("aws-sdk:emr:addJobFlowSteps"), Read=READ),
        chain(Job=task("aws-sdk:emr:runJobFlow"), Read=READ),
    ],
)
def test_a_job_that_the_workflow_runs_past(definition):
    assert ("job-not-awaited", "Job") in found(definition)


@pytest.mark.parametrize(
    "definition",
    [
        chain(Job=JOB),
        chain(Job=JOB, Tidy={"Type": "Pass"}, Done=DONE),
        chain(Job=task("ecs:runTask.sync"), Read=READ),
        chain(Job=JOB, Hear=callback(TimeoutSeconds=60), Read=READ),
        chain(Job=JOB, **poll()),
        chain(Job=JOB, Save=task("dynamodb:putItem"), Hear=callback(), Read=READ),
        chain(Job=JOB, Save=READ | {"Parameters": {"a.$": "$.Tasks[0].TaskArn"}}, Hear=callback()),
        chain(Job=JOB, Other=JOB, Hear=callback(), Read=READ),
        chain(Job=JOB, Child=task("states:startExecution.sync:2"), Hear=callback()),
        chain(Job=JOB, Both=parallel(chain(Hear=callback()), chain(Idle=WAIT)), Read=READ),
        chain(Job=JOB, **poll(task("aws-sdk:ecs:describeTasks"))),
        chain(Job=JOB | {"End": True, "Catch": [{"Next": "Alert"}]}, Alert=READ),
        chain(Job=task("lambda:invoke"), Read=READ),
    ],
)
def test_a_job_that_is_awaited_or_last(definition):
    assert "job-not-awaited" not in dict(found(definition))


@pytest.mark.parametrize(
    ("fields", "passed"),
    [
        ({"Parameters": {"a": [{"b.$": "$$.Task.Token"}]}}, True),
        ({"Parameters": {"a.$": "States.Format('t={}', $$.Task.Token)"}}, True),
        ({"Parameters": {"a.$": "$$['Task']['Token']"}}, True),
        ({"Parameters": {"a.$": "$$"}}, True),
        ({"Arguments": {"a": "{% $states.context.Task.Token %}"}}, True),
        ({"Arguments": "{% {'a': $states.context} %}"}, True),
        ({"Parameters": "${Payload}"}, True),
        ({}, False),
        ({"Parameters": {"a": "$$.Task.Token"}}, False),
        ({"Parameters": {"a.$": "$$.Execution.Id"}}, False),
        ({"Parameters": {"a.$": "$.Task.Token"}}, False),
        ({"Arguments": {"a": "$states.context.Task.Token"}}, False),
        ({"Arguments": {"a.$": "$$.Task.Token"}}, False),
        ({"Comment": "sends $$.Task.Token"}, False),
    ],
)
def test_token_not_passed(fields, passed):
    state = task("sqs:sendMessage.waitForTaskToken", TimeoutSeconds=9, **fields)
    assert rules(state) == ([] if passed else ["token-not-passed"])


def test_token_without_callback():
    assert rules(task("sqs:sendMessage", Parameters=PASS_TOKEN)) == ["token-without-callback"]
    assert rules(task("ecs:runTask.sync", Parameters=PASS_TOKEN)) == []
    assert rules(task("lambda:invoke", Parameters={"Payload.$": "$$"})) == []


def test_any_timeout_bounds_a_callback():
    assert rules(callback()) == ["no-timeout"]
    assert rules(callback(TimeoutSecondsPath="$.t")) == []
    assert rules(callback(TimeoutSeconds="${Limit}")) == []
    assert rules(callback(HeartbeatSeconds=30)) == []
    assert found(chain(Both=parallel(chain(Ask=callback()))) | {"TimeoutSeconds": 60}) == []


@pytest.mark.parametrize(
    ("resource", "fix"),
    [
        ("arn:aws:states:::lambda:invoke.sync", "Drop it"),
        ("arn:aws:states:::aws-sdk:ecs:runTask.sync", "states:::ecs:runTask.sync"),
        ("arn:aws:states:::ecs:runTask.sync:2", "states:::ecs:runTask.sync"),
        ("arn:aws:states:::dynamodb:putItem.waitForTaskToken", "aws-sdk:"),
        ("arn:aws:states:::textract:startDocumentAnalysis.sync", "has no .sync"),
        ("arn:aws:states:::s3:putObject.waitForTaskToken", "aws-sdk:s3:putObject.waitForTask"),
        ("arn:aws:states:::glue:startCrawler.sync", "Drop it"),
        ("arn:aws:states:::http:invoke.sync", "Drop it"),
        ("arn:aws:states:::bedrock:invokeModel.sync", "Drop it"),
        ("arn:aws:states:::aws-sdk:emr:addJobFlowSteps.sync", "elasticmapreduce:addStep.sync"),
        ("arn:aws:states:::sagemaker:createEndpoint.sync", "Drop it"),
        ("arn:${AWS::Partition}:states:::ecs:runTask.Sync", "Write .sync."),
        ("arn:aws:states:::states:startExecution.sync2", "Write .sync:2."),
        ("arn:aws:states:::sqs:sendMessage.waitForToken", "Write .waitForTaskToken."),
        ("arn:aws:lambda:eu-west-1:1:function:f.waitForTaskToken", "lambda:invoke"),
    ],
)
def test_unsupported_suffix(resource, fix):
    [finding] = check_definition(chain(A=callback(Resource=resource, TimeoutSeconds=9)))
    assert finding.rule == "unsupported-suffix"
    assert fix in finding.fix


def test_express_takes_request_response_only():
    activity = {"Type": "Task", "Resource": "arn:aws:states:eu-west-1:1:activity:a"}
    for state in (callback(), task("glue:startJobRun.sync"), activity):
        assert rules(state, express=True) == ["express-pattern"]
    assert rules(READ, express=True) == []


def test_a_distributed_maps_children_have_their_own_type():
    config = {"ProcessorConfig": {"Mode": "DISTRIBUTED", "ExecutionType": "EXPRESS"}}
    processor = chain(Job=task("glue:startJobRun.sync")) | config
    assert rules({"Type": "Map", "ItemProcessor": processor}) == ["express-pattern"]


def reading(path):
    return task("lambda:invoke", Parameters={"Payload.$": path})


def jsonata(**fields):
    return {"QueryLanguage": "JSONata", **fields}


@pytest.mark.parametrize(
    ("fields", "later", "bug"),
    [
        ({"ResultSelector": {"n.$": "$.Output.n"}}, [], True),
        ({"OutputPath": "$.Output.n"}, [], True),
        ({}, [WAIT, reading("$['Output'].n")], True),
        ({"ResultPath": "$.c"}, [READ | {"ResultPath": "$.r"}, reading("$.c.Output.n")], True),
        ({"OutputPath": "$.Output"}, [choice("$.n", "End", "End")], True),
        ({"ResultSelector": {"o.$": "$.Output"}}, [reading("$.o[0]")], True),
        ({"Assign": {"o.$": "$.Output"}}, [READ, reading("$o.n")], True),
        (jsonata(Output="{% $states.result.Output.n %}"), [], True),
        (jsonata(), [READ | jsonata(Arguments="{% $states.input.Output.n %}")], True),
        (jsonata(Assign={"c": "{% $states.result %}"}), [READ, reading("$c.Output.n")], True),
        ({}, [reading("States.StringToJson($.Output)")], False),
        ({}, [READ, reading("$.Output.n")], False),
        ({"ResultPath": "$.c"}, [reading("$.Output.n")], False),
        ({"ResultPath": None}, [reading("$.Output.n")], False),
        ({"Parameters": {"Input.$": "$.Output.n"}}, [], False),
        (
            {"ResultSelector": {"Output.$": "States.StringToJson($.Output)"}},
            [reading("$.Output.n")],
            False,
        ),
        (jsonata(Output="{% $parse($states.result.Output).n %}"), [], False),
    ],
)
def test_sync_output_is_string(fields, later, bug):
    rest = {f"Later{index}": state for index, state in enumerate(later)} | {"End": DONE}
    for suffix, expected in ((".sync", bug), (".sync:2", False)):
        definition = chain(Child=task(f"states:startExecution{suffix}", **fields), **rest)
        assert found(definition) == [("sync-output-is-string", "Child")] * expected


def keeping(path):
    return READ | {"ResultPath": path}


@pytest.mark.parametrize(
    ("catcher", "handlers", "bug"),
    [
        ({}, [reading("$.order.id")], True),
        ({"ResultPath": "$"}, [reading("States.Format('for {}', $['order'])")], True),
        ({}, [WAIT, keeping("$.sent"), reading("$.order")], True),
        ({}, [choice("$.order.kind", "End", "End")], True),
        ({}, [READ | {"InputPath": "$.order"}], True),
        ({}, [{"Type": "Fail", "CausePath": "$.error.Cause"}], True),
        ({}, [READ | jsonata(Arguments={"id": "{% $states.input.order.id %}"})], True),
        ({"ResultPath": "$.error"}, [reading("$.order.id")], False),
        ({"ResultPath": None}, [reading("$.order.id")], False),
        ({}, [reading("$.Cause"), reading("$.Payload")], False),
        ({}, [keeping("$.sent"), reading("$.sent.Payload")], False),
        ({}, [reading("$$.Execution.Input.order")], False),
        ({}, [reading("$order.id")], False),
        ({}, [reading("$")], False),
        ({}, [reading("States.Format('no $.order: {}', $.Error)")], False),
        ({}, [{"Type": "Choice", "Choices": [{"Variable": "$.a", "IsPresent": True}]}], False),
        ({}, [READ | jsonata(Arguments="{% $exists($states.input.order) %}")], False),
    ],
)
def test_catch_replaces_input(catcher, handlers, bug):
    guarded = READ | {"End": True, "Catch": [{"Next": "Handler0", **catcher}]}
    rest = {f"Handler{index}": state for index, state in enumerate(handlers)} | {"End": DONE}
    assert found(chain(Try=guarded, **rest)) == [("catch-replaces-input", "Try")] * bug


def test_a_jsonata_catcher_keeps_the_input_with_output():
    for catcher, expected in ({}, 1), ({"Output": "{% $states.input %}"}, 0):
        guarded = READ | {"End": True, "Catch": [{"Next": "Handle", **catcher}]}
        definition = chain(Try=guarded, Handle=READ | {"Arguments": "{% $states.input.id %}"})
        assert len(found(jsonata(**definition))) == expected


def test_each_rule_is_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs" / "checker.md").read_text()
    assert [rule.name for rule in all_rules() if f"| `{rule.name}` |" not in manual] == []


def test_heartbeat():
    assert rules(task("ecs:runTask.sync", HeartbeatSeconds=9)) == ["heartbeat"]
    assert rules(task("lambda:invoke", HeartbeatSecondsPath="$.h")) == ["heartbeat"]
    assert rules(callback(HeartbeatSeconds=9, TimeoutSeconds=9)) == ["heartbeat"]
    assert rules(callback(HeartbeatSeconds="{% 20 %}", TimeoutSeconds="9")) == ["heartbeat"]
    assert rules(callback(HeartbeatSeconds=8, TimeoutSeconds=9)) == []
    assert rules(task("ecs:runTask.sync", HeartbeatSeconds=9, Parameters=PASS_TOKEN)) == []


def test_a_poll_loop_is_priced_by_the_hour():
    [note] = check_definition(chain(**poll()), transition_price=0.000025)
    assert (note.rule, note.state, note.severity) == ("poll-loop", "Ask", "note")
    assert "2,160 transitions ($0.0540)" in note.why  # 720 laps of 3 states
    assert "3.9 hours" in note.why  # 25,000 events at 9 a lap


def test_a_poll_loop_with_no_wait_is_a_warning():
    [finding] = check_definition(chain(**poll(wait={"Type": "Pass"})))
    assert (finding.rule, finding.severity) == ("poll-loop", "warning")


def test_a_loop_that_polls_by_catching_an_error():
    ask = task("aws-sdk:s3:headObject", End=True, Catch=[{"Next": "Sleep"}])
    assert found(chain(Sleep=WAIT, Ask=ask)) == [("poll-loop", "Ask")]


@pytest.mark.parametrize(
    "states",
    [
        poll(task("aws-sdk:s3:listObjectsV2"), "$.NextContinuationToken"),
        poll(variable="$.iterator.continue"),
        poll(callback(TimeoutSeconds=9)),
        poll(task("sns:publish")),
        {"Sleep": WAIT, "Try": READ | {"End": True, "Catch": [{"Next": "Sleep"}]}},
        {
            "Lock": task("dynamodb:putItem", End=True, Catch=[{"Next": "Ask"}]),
            "Ask": task("dynamodb:getItem"),
            "Check": choice("$.status", "Lock", "Done"),
            "Done": DONE,
        },
    ],
)
def test_paging_counting_and_retrying_are_not_polling(states):
    assert found(chain(**states)) == []


@pytest.mark.parametrize(
    "resource", ["${Arn}", "arn:aws:states:::${Api}", "arn:aws:states:::sqs:sendMessage${Suffix}"]
)
def test_a_hidden_pattern_is_unknown_and_not_guessed(resource):
    definition = chain(A=callback(Resource=resource, HeartbeatSeconds=5))
    [note] = check_definition(definition, express=True)
    assert (note.rule, note.severity) == ("unknown-pattern", "note")


@pytest.mark.parametrize(
    "comment", ["sfnlab: ignore no-timeout", "Slow. SFNLAB:ignore heartbeat, No_Timeout. Agreed."]
)
def test_a_comment_silences_one_rule_in_one_state(comment):
    definition = chain(A=callback(Comment=comment, Parameters={}), B=callback())
    assert found(definition) == [("token-not-passed", "A"), ("no-timeout", "B")]


def test_a_misspelt_type_does_not_pass_in_silence():
    assert rules(callback(Type="task")) == ["not-checked"]


def test_every_job_in_the_table_is_a_real_api():
    boto_names = {
        "elasticmapreduce": "emr",
        "states": "stepfunctions",
        "redshiftdata": "redshift-data",
    }
    session = boto3.Session()._session
    missing = {
        f"{service}:{action}"
        for jobs in support.table()["jobs"].values()
        for service, actions in jobs.items()
        for model in [session.get_service_model(boto_names.get(service, service))]
        for action in actions
        if action[0].upper() + action[1:] not in model.operation_names
    }
    # These three are Step Functions' own names.
    assert missing == {"eks:runJob", "elasticmapreduce:addStep", "elasticmapreduce:createCluster"}


def test_every_rule_points_at_a_lesson_of_the_course():
    for lesson in filter(None, (rule.lesson for rule in all_rules())):
        assert (NOTEBOOKS / f"{lesson}.ipynb").is_file()


NAMES = st.sampled_from("ABCD")
JUNK = st.sampled_from([None, 3, "x", "${x}", "$.Output", [], [1], {}, {"a.$": "$.Output.b"}])
FIELDS = [
    "Parameters", "Arguments", "Assign", "Output", "InputPath", "ResultPath", "OutputPath",
    "Seconds", "HeartbeatSeconds", "TimeoutSeconds", "Comment", "End", "ProcessorConfig",
]  # fmt: skip


def scopes(inner):
    rules = st.lists(st.fixed_dictionaries({"Next": NAMES, "Variable": st.just("$.status")}))
    resources = [JOB, READ, callback(), task("states:startExecution.sync")]
    state = st.fixed_dictionaries(
        {
            "Type": st.sampled_from(["Task", "Task", "Choice", "Wait", "Parallel", "Pass", None]),
            "Resource": st.sampled_from([state["Resource"] for state in resources]) | JUNK,
            "Next": NAMES | JUNK,
        },
        optional=dict.fromkeys(FIELDS, JUNK)
        | {"Choices": rules | JUNK, "Catch": rules | JUNK, "Branches": st.lists(inner, max_size=2)},
    )
    return st.fixed_dictionaries({"StartAt": NAMES, "States": st.dictionaries(NAMES, state | JUNK)})


@settings(max_examples=60)
@given(scopes(scopes(JUNK)))
def test_a_malformed_definition_is_still_checked_and_drawn(definition):
    assert {rule for rule, _ in found(definition)} <= {r.name for r in all_rules()}
    picture = graph_svg(definition)
    assert all(f"<title>{name}" in picture for name in definition["States"])
