"""The evidence is CloudFormation's reference for each resource."""

import json

import urllib3

from machines import chain, rest_api


def deploy(lab, kind, properties, output="unused"):
    stacks, stack = lab.client("cloudformation"), {"StackName": lab.name("stack")}
    template = {
        "Resources": {"It": {"Type": kind, "Properties": properties}},
        "Outputs": {"Output": {"Value": output}},
    }
    stacks.create_stack(**stack, TemplateBody=json.dumps(template))
    lab.skip(0)
    return stacks.describe_stacks(**stack)["Stacks"][0]["Outputs"][0]["OutputValue"]


def test_a_template_can_allow_a_recursive_loop(lab):
    properties = {
        "Runtime": "python3.15",
        "Handler": "index.handler",
        "Role": lab.role,
        "Code": {"ZipFile": "def handler(event, context): pass"},
        "RecursiveLoop": "Allow",
    }
    function = deploy(lab, "AWS::Lambda::Function", properties, {"Ref": "It"})
    setting = lab.client("lambda").get_function_recursion_config(FunctionName=function)
    assert setting["RecursiveLoop"] == "Allow"


def test_a_substitution_may_be_a_number(lab):
    properties = {
        "RoleArn": lab.role,
        "DefinitionString": json.dumps(chain({"Type": "Pass", "Result": "${Days} days"})),
        "DefinitionSubstitutions": {"Days": 3},
    }
    machine = deploy(lab, "AWS::StepFunctions::StateMachine", properties, {"Ref": "It"})
    assert lab.start(machine).wait().output == "3 days"


def test_an_apis_url_leads_to_the_api_here(lab):
    on_aws = f"https://{rest_api(lab)}.execute-api.${{AWS::Region}}.amazonaws.com/live/"
    url = deploy(lab, "AWS::SQS::Queue", {}, {"Fn::Sub": on_aws})
    assert url.startswith(lab.endpoint)
    assert urllib3.request("POST", url, json={}).status == 200


def test_a_definition_in_s3_may_be_yaml(lab):
    s3, place = lab.client("s3"), {"Bucket": lab.name("bucket"), "Key": "workflow.asl.yaml"}
    s3.create_bucket(Bucket=place["Bucket"])
    s3.put_object(
        **place, Body="StartAt: A\nStates: {A: {Type: Pass, Result: 2027-01-01, End: true}}"
    )
    properties = {"RoleArn": lab.role, "DefinitionS3Location": place}
    machine = deploy(lab, "AWS::StepFunctions::StateMachine", properties, {"Ref": "It"})
    assert lab.start(machine).wait().output == "2027-01-01"
