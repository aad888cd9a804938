import io
import json
import zipfile
from importlib.resources import files

import pytest

from sfnlab.workshop.function_code import DeployError, function_zip
from sfnlab.workshop.stack import Stack

TEMPLATE = """
Transform: AWS::Serverless-2016-10-31
Parameters:
  Greeting: {Type: String}
Globals:
  Function: {Runtime: python3.14, CodeUri: src}
Resources:
  Greet:
    Type: AWS::Serverless::Function
    Properties:
      Handler: greet.handler
      Environment: {Variables: {GREETING: !Ref Greeting}}
  Machine:
    Type: AWS::Serverless::StateMachine
    Properties:
      DefinitionUri: workflow.asl.yaml
      DefinitionSubstitutions: {Greet: !GetAtt Greet.Arn, Limit: 30}
      Policies: [{LambdaInvokePolicy: {FunctionName: !Ref Greet}}]
Outputs:
  Machine: {Value: !Ref Machine}
"""
WORKFLOW = """
StartAt: Greet
States:
  Greet: {Type: Task, Resource: ${Greet}, TimeoutSeconds: ${Limit}, End: true}
"""
HANDLER = """
import os, standardwebhooks
def handler(event, context):
    return os.environ["GREETING"] + " " + event["name"]
"""


@pytest.fixture
def template(tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/greet.py").write_text(HANDLER)
    (tmp_path / "src/requirements.txt").write_text("# signing\nstandardwebhooks>=1\nboto3\n")
    (tmp_path / "workflow.asl.yaml").write_text(WORKFLOW)
    (tmp_path / "template.yaml").write_text(TEMPLATE)
    return tmp_path / "template.yaml"


def test_local_code_its_requirements_and_a_yaml_definition_deploy_and_update(lab, template):
    stack = Stack(lab, template, {"Greeting": "Hello"})
    assert stack.resources["Machine"] == stack.outputs["Machine"]
    assert lab.start(stack.outputs["Machine"], {"name": "you"}).wait().output == "Hello you"

    (template.parent / "src/greet.py").write_text(HANDLER.replace('" "', '", "'))
    stack.update(parameters={"Greeting": "Bye"})
    assert lab.start(stack.outputs["Machine"], {"name": "you"}).wait().output == "Bye, you"


def test_the_reference_pipeline_deploys(lab):
    emails = {"SenderEmail": "a@example.com", "ReviewerEmail": "b@example.com"}
    stack = Stack(lab, str(files("sfnlab.pipeline") / "template.yaml"), emails)
    assert stack.resources["EntryQueue"] == stack.outputs["EntryQueueUrl"]


def test_a_missing_parameter_is_named(lab, template):
    with pytest.raises(DeployError, match="Greeting"):
        Stack(lab, template)


def test_a_missing_file_is_named(lab, template):
    (template.parent / "workflow.asl.yaml").unlink()
    with pytest.raises(DeployError, match=r"workflow\.asl\.yaml does not exist"):
        Stack(lab, template, {"Greeting": "Hello"})


def test_a_resource_that_fails_is_named(lab, template):
    (template.parent / "workflow.asl.yaml").write_text(json.dumps({"StartAt": "Nowhere"}))
    with pytest.raises(DeployError, match="Machine: "):
        Stack(lab, template, {"Greeting": "Hello"})


def test_a_zip_leaves_out_environments_and_what_the_runtime_has(template):
    source = template.parent / "src"
    for junk in ("venv/pyvenv.cfg", ".git/HEAD", "__pycache__/greet.pyc"):
        (source / junk).parent.mkdir()
        (source / junk).touch()
    names = zipfile.ZipFile(io.BytesIO(function_zip(source))).namelist()
    tops = {name.partition("/")[0] for name in names if "dist-info" not in name}
    assert tops == {"greet.py", "requirements.txt", "standardwebhooks"}


MIXED = """
Transform: AWS::Serverless-2016-10-31
Resources:
  Node:
    Type: AWS::Serverless::Function
    Properties: {Runtime: nodejs22.x, Handler: app.handler, CodeUri: never-built}
  Image:
    Type: AWS::Serverless::Function
    Properties: {PackageType: Image}
  Shared:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: python3.14}
    Properties: {ContentUri: src}
  Thin:
    Type: AWS::Serverless::Function
    Properties:
      Runtime: python3.14
      Handler: index.handler
      InlineCode: from greet import handler
      Layers: [!Ref Shared, "arn:aws:lambda:us-east-1:111122223333:layer:insights:1"]
      Environment: {Variables: {GREETING: Hi}}
      Events: {Get: {Type: Api, Properties: {Path: /, Method: get}}}
  Inner:
    Type: AWS::Serverless::Application
    Properties: {Location: template.yaml, Parameters: {Greeting: Hey}}
Outputs:
  Machine: {Value: !GetAtt Inner.Outputs.Machine}
  Api: {Value: !Sub "https://${ServerlessRestApi}.execute-api.${AWS::Region}.amazonaws.com/Prod/"}
"""


def test_other_languages_images_layers_and_nested_templates(lab, template):
    (outer := template.with_name("outer.yaml")).write_text(MIXED)
    stack = lab.deploy(outer)

    def invoke(name):
        call = {"FunctionName": stack.resources[name], "Payload": '{"name": "you"}'}
        return lab.client("lambda").invoke(**call)["Payload"].read().decode()

    assert all("lab.stand_in" in invoke(name) for name in ("Node", "Image"))
    assert invoke("Thin") == '"Hi you"'
    assert lab.start(stack.outputs["Machine"], {"name": "you"}).wait().output == "Hey you"
    assert stack.outputs["Api"].startswith(f"{lab.endpoint}/")


@pytest.mark.parametrize("policy", ["Delete", "Retain"])
def test_the_ledger_knows_whether_a_stack_left_something(lab, tmp_path, policy):
    bucket = {"Type": "AWS::S3::Bucket", "DeletionPolicy": policy}
    (template := tmp_path / "t.json").write_text(json.dumps({"Resources": {"Files": bucket}}))
    lab.client("s3").put_object(Bucket=lab.deploy(template).resources["Files"], Key="a")
    lab.ledger.delete_all()
    assert lab.ledger.has_missed({}) == (policy == "Retain")
    assert policy == "Retain" or lab.client("s3").list_buckets()["Buckets"] == []
