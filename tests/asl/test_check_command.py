import json
import re
import shlex
from importlib.resources import files
from pathlib import Path

import pytest
import yaml
from typer.testing import CliRunner

from asl.builders import callback, chain, task
from sfnlab.asl.files import check_paths
from sfnlab.bundle import DATA
from sfnlab.cli import app

UNBOUNDED = json.dumps(chain(Ask=callback()), indent=2)
CLEAN = json.dumps(chain(Ask=callback(TimeoutSeconds=9)))


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, text, encoding="utf-8"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding)
    return name


def run(*arguments):
    return CliRunner().invoke(app, ["check", *arguments], catch_exceptions=False)


def found(*arguments):
    return [
        (f["file"], f["state"], f["rule"]) for f in json.loads(run("--json", *arguments).stdout)
    ]


def template(**properties):
    machine = {"Type": "AWS::StepFunctions::StateMachine", "Properties": properties}
    return json.dumps({"Resources": {"Machine": machine}})


def test_a_finding_says_where_why_how_and_which_lesson():
    result = run(save("a.json", UNBOUNDED))
    assert result.exit_code == 1
    for part in ("a.json", '"Ask"', "no-timeout", "Nothing bounds", "Fix:", "03_callbacks"):
        assert part in result.stdout
    [record] = json.loads(run("--json", "a.json").stdout)
    assert list(record) == ["file", "state", "rule", "severity", "message"]


def test_notes_leave_the_exit_status_0():
    result = run(save("a.json", json.dumps(chain(A={"Type": "Task", "Resource": "${Arn}"}))))
    assert (result.exit_code, "unknown" in result.stdout) == (0, True)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (UNBOUNDED, "utf-8-sig"),
        (UNBOUNDED.replace("\n", "\r\n"), "utf-16"),
        (UNBOUNDED.replace('"End"', '"Comment": ${Note}, "End"'), "utf-8"),
        (yaml.dump(json.loads(UNBOUNDED)), "utf-8"),
        (json.dumps({"name": "m", "definition": UNBOUNDED, "type": "STANDARD"}), "utf-8"),
        (json.dumps(UNBOUNDED), "utf-8"),
        (template(Definition=json.loads(UNBOUNDED)), "utf-8"),
        (template(DefinitionString=UNBOUNDED), "utf-8"),
        (template(DefinitionString={"Fn::Sub": UNBOUNDED}), "utf-8"),
    ],
    ids=range(9),
)
def test_every_way_of_saving_a_definition_gives_the_same_finding(text, encoding):
    save("a.json", text, encoding)
    assert found("a.json") == found(".") == [("a.json", "Ask", "no-timeout")]


def test_yaml_with_placeholders_in_flow_style_and_a_state_called_no():
    text = """
        StartAt: No
        States:
          No: {Type: Task, Resource: ${Arn}, TimeoutSeconds: ${AWS::Limit}, End: true}
    """
    assert found(save("a.yaml", text)) == [("a.yaml", "No", "unknown-pattern")]


def test_a_definition_string_as_the_cdk_writes_it():
    before, after = UNBOUNDED.split("arn:aws")
    joined = {"Fn::Join": ["", [before + "arn:", {"Ref": "AWS::Partition"}, after]]}
    assert found(save("a.json", template(DefinitionString=joined))) == [
        ("a.json", "Ask", "no-timeout")
    ]


def test_a_sam_template_gives_its_definition_a_type_and_substitutions():
    save(
        "app/template.yaml",
        """
        Resources:
          Work: {Type: AWS::Serverless::Function}
          Machine:
            Type: AWS::Serverless::StateMachine
            Properties:
              Type: EXPRESS
              DefinitionUri: flows/a.asl.json
              Policies: !If [Prod, [!Ref Policy], !Ref AWS::NoValue]
              DefinitionSubstitutions:
                Work: !GetAtt Work.Arn
                Job: !Sub arn:${AWS::Partition}:states:::glue:startJobRun.sync
        """,
    )
    states = {name: {"Type": "Task", "Resource": "${" + name + "}"} for name in ("Work", "Job")}
    save("app/flows/a.asl.json", json.dumps(chain(**states)))
    expected = [("app/flows/a.asl.json", "Job", "express-pattern")]
    assert found("app/template.yaml") == found("app") == expected


def test_the_other_ways_to_say_express():
    expected = [("a.json", "Ask", "express-pattern")]
    assert found("--express", save("a.json", CLEAN)) == expected
    assert found(save("a.json", json.dumps({"definition": CLEAN, "type": "EXPRESS"}))) == expected
    saved = template(DefinitionString=CLEAN, StateMachineType="EXPRESS")
    assert found(save("a.json", saved)) == expected


def test_a_definition_in_s3_is_said_to_be_unchecked():
    saved = save("a.json", template(DefinitionS3Location={"Bucket": "b", "Key": "k"}))
    assert found(saved) == [("a.json", None, "not-checked")]


def test_an_unreadable_file_is_reported_and_the_others_are_checked():
    save("a.asl.json", '{\n"StartAt": "A"\n"States": {}}')
    save("b.json", UNBOUNDED)
    save("tsconfig.json", "{ // not ours }")
    save("node_modules/c.json", UNBOUNDED)
    result = run(".")
    assert result.exit_code == 2
    assert "a.asl.json: Invalid JSON at line 3" in result.stderr
    assert found(".") == [("a.asl.json", None, "unreadable"), ("b.json", "Ask", "no-timeout")]


LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))
BAD_FILES = {
    "holds no workflow": "",
    "Invalid YAML at line 2": "a: 1\n b: 2\n",
    "a tab": "a:\n\tb: 2\n",
    "trailing comma": '{"a": 1,\n}',
    "no // comments": '// ours\n{"a": 1, "b": {"c": 2}}',
    "100 levels": "[" * 100_000,
    "nests more than": "a: " + "[" * 500,
    "levels deep": "[" * 200 + "]" * 200,
    "aliases add": "a: &a [*a, *a]",
    "YAML aliases": LAUGHS.replace("[x]", "{x: 1}").replace("[", "{<<: [").replace("]", "]}"),
    "aliases": LAUGHS,
    "limit of 5 MB": " " * 6_000_000,
    "2,000 states": json.dumps(chain(**{f"s{n}": {"Type": "Pass"} for n in range(2001)})),
    'no "States"': '{"StartAt": "A", "States": []}',
    "gone.json: No such file": template(DefinitionUri="gone.json"),
    "forbid": "a: \x00\x01" * 3,
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_bad_input_names_its_cause(cause):
    result = run(save("a.yaml", BAD_FILES[cause]))
    assert result.exit_code == 2
    assert cause in result.stderr


def test_a_states_name_stays_text_in_the_terminal():
    name = "[bold]\x1b[2J"
    result = run(save("a.json", json.dumps(chain(**{name: callback()}))))
    assert '"[bold] [2J"' in result.stdout


def test_the_pre_commit_hook_passes_over_other_files():
    [hook] = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())
    options = shlex.split(hook["entry"])[2:]
    others = [save("package.json", "{}"), save("chart.yaml", "{{ .Values }}: [")]
    assert all(re.search(hook["files"], name) for name in others)
    assert run(*options, *others).exit_code == 0
    broken = json.dumps(chain(Job=task("ecs:runTask"), Read=task("lambda:invoke")))
    assert run(*options, *others, save("a.json", broken)).exit_code == 1


def test_the_pipeline_that_we_ship_is_clean():
    checked = check_paths([Path(str(files("sfnlab") / "pipeline" / "template.yaml"))])
    assert all(workflow.definition for workflow, _ in checked)
    assert [finding for _, findings in checked for finding in findings] == []


def test_the_example_has_the_mistakes_that_lesson_04_shows():
    example = str(DATA / "examples" / "orders.asl.yaml")
    assert [(state, rule) for _, state, rule in found(example)] == [
        ("Price the order", "sync-output-is-string"),
        ("Ask a manager", "token-not-passed"),
        ("Ask a manager", "no-timeout"),
        ("Print the label", "job-not-awaited"),
    ]


def test_the_advice_for_jsonata_is_not_masked_as_a_token():
    definition = chain(Ask=callback(Parameters={}, TimeoutSeconds=9)) | {"QueryLanguage": "JSONata"}
    assert "{% $states.context.Task.Token %}" in run(save("a.json", json.dumps(definition))).stdout


FLOW = yaml.dump(json.loads(UNBOUNDED), default_flow_style=True, width=999).strip()
ASK = """{
    Type = "Task", End = true
    Resource = "arn:${data.aws_partition.this.partition}:states:::sqs:sendMessage.waitForTaskToken"
    Parameters = { QueueUrl = aws_sqs_queue.q[0].url, "MessageBody.$" = "$$.Task.Token" } # token
  }"""


def serverless(machine):
    return f"service: shop\nstepFunctions:\n  stateMachines:\n    flow: {machine}\n"


def terraform(definition, more=""):
    return f'resource "aws_sfn_state_machine" "flow" {{\n  definition = {definition}\n}}\n{more}'


PROJECTS = {
    "serverless": {"serverless.yml": serverless(f"{{name: a-${{sls:stage}}, definition: {FLOW}}}")},
    "serverless, included": {
        "serverless.yml": serverless("${file(./flows.yml):flow}"),
        "flows.yml": f"flow: {{definition: {FLOW}}}",
    },
    "serverless, as a resource": {
        "serverless.yml": f"service: shop\nresources: {template(DefinitionString=UNBOUNDED)}"
    },
    "jsonencode": {"main.tf": terraform(f'jsonencode({{StartAt="Ask", States={{Ask={ASK}}}}})')},
    "heredoc": {"MAIN.TF": terraform(f"<<-EOF\n{UNBOUNDED}\n  EOF").replace("\n", "\r\n")},
    "locals": {
        "main.tf": terraform('jsonencode({StartAt = "Ask", States = merge(local.a, {})})'),
        "locals.tf": f"locals {{\n  a = {{ Ask = {ASK} }}\n}}",
    },
    "templatefile": {
        "main.tf": terraform('templatefile("${path.module}/a.tftpl", {how = "waitForTaskToken"})'),
        "a.tftpl": UNBOUNDED.replace("waitForTaskToken", "${how}"),
    },
    "template_file": {
        "main.tf": terraform(
            "data.template_file.a.rendered",
            'data "template_file" "a" {\n  template = file("a.json")\n}',
        ),
        "a.json": UNBOUNDED,
    },
    "tftpl alone": {
        "a.tftpl": UNBOUNDED.replace('"End"', '"Comment": ${jsonencode(x["y"])}, "End"')
    },
    "cdk": {
        "stack.ts": "new sfn.StateMachine(this, 'Flow', {})",
        "cdk.out/cdk.out": "{}",
        "cdk.out/tree.json": '{"type": "AWS::StepFunctions::StateMachine"}',
        "cdk.out/App.template.json": template(DefinitionS3Location={"Key": "f00d.json"}),
        "cdk.out/asset.f00d.json": UNBOUNDED,
    },
}


@pytest.mark.parametrize("tool", PROJECTS)
def test_each_tools_project_gives_the_finding_once(tool):
    for name, text in PROJECTS[tool].items():
        save(name, text)
    assert [finding[1:] for finding in found(".")] == [("Ask", "no-timeout")]


UNCHECKABLE = {
    "stack.py": "sfn.StateMachine(self, 'Flow', definition_body=body)",
    "main.tf": terraform("var.definition"),
    "loop.tf": terraform("jsonencode({StartAt = 1, States = {for s in var.steps : s => 1}})"),
    "a.tftpl": '{"StartAt": "A", "States": { %{ for s in steps } "${s}": {} %{ endfor } }}',
    "serverless.yml": serverless("${file(flow.js):make}"),
    "Pulumi.yaml": f"resources: {{flow: {{properties: {{definition: {FLOW}}}}}}}",
    "broken.tf": terraform("jsonencode({"),
}


@pytest.mark.parametrize("name", UNCHECKABLE)
def test_no_workflow_is_skipped_in_silence(name):
    save(name, UNCHECKABLE[name])
    save("good.json", CLEAN)
    result = run(".")
    assert name in result.output
    assert result.stdout.endswith("Checked 1 workflow: no findings. 1 workflow not checked.\n")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("serverless.yml", serverless("${file(serverless.yml)}")),
        ("main.tf", terraform("local.a", "locals {\n  a = [local.a, local.a]\n}")),
    ],
)
def test_a_definition_that_includes_itself_is_refused(name, text):
    assert run(save(name, text)).exit_code == 2
