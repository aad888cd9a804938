"""The evidence is "Update requires" in CloudFormation's reference for each resource."""

import json

import urllib3

from machines import chain
from policies import TRUST, allow, policy

ANSWERS = {
    "responses": {"200": {"description": "Fine"}},
    "x-amazon-apigateway-integration": {
        "type": "mock",
        "requestTemplates": {"application/json": '{"statusCode": 200}'},
        "responses": {"default": {"statusCode": "200"}},
    },
}


def deploy_in_turn(lab, *versions):
    stacks, stack = lab.client("cloudformation"), {"StackName": lab.name("stack")}
    for number, resources in enumerate(versions):
        template = {"Resources": resources, "Outputs": {"It": {"Value": {"Ref": "It"}}}}
        (stacks.update_stack if number else stacks.create_stack)(
            **stack, TemplateBody=json.dumps(template)
        )
        lab.skip(0)
    return stacks.describe_stacks(**stack)["Stacks"][0]


def resource(kind, **properties):
    return {"Type": f"AWS::{kind}", "Properties": properties}


def test_an_api_changes_its_routes_at_the_same_address(lab):
    def version(route):
        body = {
            "swagger": "2.0",
            "info": {"title": "Api"},
            "paths": {f"/{route}": {"get": ANSWERS}},
        }
        api = {"RestApiId": {"Ref": "It"}}
        return {
            "It": resource("ApiGateway::RestApi", Body=body),
            route: resource("ApiGateway::Deployment", **api),
            "Stage": resource(
                "ApiGateway::Stage", **api, StageName="live", DeploymentId={"Ref": route}
            ),
        }

    (output,) = deploy_in_turn(lab, version("old"), version("new"))["Outputs"]
    url = f"{lab.endpoint}/_aws/execute-api/{output['OutputValue']}/live/"
    assert [urllib3.request("GET", url + route).status for route in ("old", "new")] == [403, 200]


def test_a_role_takes_its_new_policy(lab):
    def version(action):
        own = {"PolicyName": action[4:], "PolicyDocument": json.loads(policy(allow(action)))}
        trust = json.loads(policy(TRUST))
        return {"It": resource("IAM::Role", AssumeRolePolicyDocument=trust, Policies=[own])}

    (output,) = deploy_in_turn(lab, version("sqs:PurgeQueue"), version("sqs:SendMessage"))[
        "Outputs"
    ]
    names = lab.client("iam").list_role_policies(RoleName=output["OutputValue"])["PolicyNames"]
    assert names == ["SendMessage"]


def test_an_alarm_takes_its_new_threshold_and_keeps_its_name(lab):
    def version(threshold):
        metric = {"Namespace": "AWS/Lambda", "MetricName": "Errors", "Statistic": "Sum"}
        rule = {"Period": 60, "EvaluationPeriods": 1, "ComparisonOperator": "GreaterThanThreshold"}
        return {"It": resource("CloudWatch::Alarm", **metric, **rule, Threshold=threshold)}

    (output,) = deploy_in_turn(lab, version(5), version(0))["Outputs"]
    found = lab.client("cloudwatch").describe_alarms(AlarmNamePrefix=lab.name("stack"))
    alarms = [(alarm["AlarmName"], alarm["Threshold"]) for alarm in found["MetricAlarms"]]
    assert alarms == [(output["OutputValue"], 0)]


def test_a_table_loses_its_time_to_live(lab):
    def version(**expiry):
        key = {"KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}]}
        key["AttributeDefinitions"] = [{"AttributeName": "id", "AttributeType": "S"}]
        return {"It": resource("DynamoDB::Table", **key, BillingMode="PAY_PER_REQUEST", **expiry)}

    expiring = version(TimeToLiveSpecification={"AttributeName": "at", "Enabled": True})
    (output,) = deploy_in_turn(lab, expiring, version())["Outputs"]
    found = lab.client("dynamodb").describe_time_to_live(TableName=output["OutputValue"])
    assert found["TimeToLiveDescription"]["TimeToLiveStatus"] == "DISABLED"


def test_what_an_update_added_is_deleted_with_the_stack(lab):
    first, stacks = {"It": resource("SQS::Queue")}, lab.client("cloudformation")
    stack = deploy_in_turn(lab, first, first | {"Added": resource("SQS::Queue")})
    stacks.delete_stack(StackName=stack["StackId"])
    lab.skip(0)
    assert "QueueUrls" not in lab.client("sqs").list_queues(QueueNamePrefix=stack["StackName"])


def test_a_failed_update_says_so(lab):
    first = {"It": resource("SQS::Queue")}
    broken = resource("StepFunctions::StateMachine", RoleArn=lab.role, DefinitionString="{}")
    assert deploy_in_turn(lab, first, first | {"Broken": broken})["StackStatus"] == "UPDATE_FAILED"


def test_an_updated_state_machine_keeps_its_name(lab):
    def version(result):
        definition = json.dumps(chain({"Type": "Pass", "Result": result}))
        name = {"Fn::Sub": f"{result} ${{Machine.Name}}"}
        return {
            "Machine": resource(
                "StepFunctions::StateMachine", RoleArn=lab.role, DefinitionString=definition
            ),
            "It": resource("SSM::Parameter", Type="String", Value=name, Name=lab.name("name")),
        }

    deploy_in_turn(lab, version("old"), version("new"))
    value = lab.client("ssm").get_parameter(Name=lab.name("name"))["Parameter"]["Value"]
    assert value.startswith(f"new {lab.name('stack')}")
