"""A stack's update changes the pipeline's kinds of resource in place, and says so if it fails."""

import json
from typing import Any

from localstack.services.apigateway.resource_providers.aws_apigateway_restapi import (
    ApiGatewayRestApiProvider,
)
from localstack.services.apigateway.resource_providers.aws_apigateway_stage import (
    ApiGatewayStageProvider,
)
from localstack.services.cloudformation.engine.v2.change_set_model_executor import (
    ChangeSetModelExecutor,
)
from localstack.services.cloudformation.resource_provider import (
    OperationStatus,
    ProgressEvent,
    ResourceProviderExecutor,
)
from localstack.services.cloudformation.v2.entities import Stack
from localstack.services.cloudwatch.resource_providers.aws_cloudwatch_alarm import (
    CloudWatchAlarmProvider,
)
from localstack.services.dynamodb.resource_providers.aws_dynamodb_table import DynamoDBTableProvider
from localstack.services.iam.resource_providers.aws_iam_role import IAMRoleProvider
from localstack.services.stepfunctions.resource_providers.aws_stepfunctions_statemachine import (
    StepFunctionsStateMachineProvider,
)
from localstack.utils.patch import patch


@patch(ChangeSetModelExecutor._execute_resource_change)
def _replace_only_for_a_new_value(
    execute: Any, executor: Any, name: str, before: Any, after: Any
) -> None:
    """LocalStack also replaces a resource that merely refers to one that has changed."""
    if before and after and after.requires_replacement:
        schema = ResourceProviderExecutor.try_load_resource_provider(after.resource_type).SCHEMA
        old, new = before.properties.properties, after.properties.properties
        fixed = [path.removeprefix("/properties/") for path in schema["createOnlyProperties"]]
        after.requires_replacement = any(old.get(key) != new.get(key) for key in fixed)
    execute(executor, name, before, after)


@patch(ChangeSetModelExecutor.execute)
def _remember_the_new_template(execute: Any, executor: Any) -> Any:
    """Deletion goes by this template, and would leave behind whatever an update had added."""
    result, change_set = execute(executor), executor._change_set
    if change_set.processed_template:
        change_set.stack.processed_template = change_set.processed_template
    return result


@patch(Stack.set_stack_status)
def _admit_a_failure(set_status: Any, stack: Any, status: Any, *args: Any, **kwargs: Any) -> None:
    has_failed = status == "UPDATE_COMPLETE" and stack.status == "ROLLBACK_COMPLETE"
    set_status(stack, type(status).UPDATE_FAILED if has_failed else status, *args, **kwargs)


@patch(ApiGatewayRestApiProvider.update, pass_target=False)
def _update_api(_: Any, request: Any) -> Any:
    model, aws = request.previous_state | request.desired_state, request.aws_client_factory
    if place := request.desired_state.get("BodyS3Location"):
        body = aws.s3.get_object(Bucket=place["Bucket"], Key=place["Key"])["Body"].read()
    else:
        body = request.desired_state.get("Body")
    if body:
        aws.apigateway.put_rest_api(
            restApiId=model["RestApiId"],
            mode=model.get("Mode", "overwrite"),
            parameters={"basepath": "ignore"} | model.get("Parameters", {}),
            body=json.dumps(body) if isinstance(body, dict) else body,
        )
    return ProgressEvent(OperationStatus.SUCCESS, model)


@patch(ApiGatewayStageProvider.update, pass_target=False)
def _update_stage(provider: Any, request: Any) -> Any:
    before = request.previous_state
    api = request.aws_client_factory.apigateway
    api.delete_stage(restApiId=before["RestApiId"], stageName=before["StageName"])
    return provider.create(request)  # a stage holds nothing but its settings


@patch(CloudWatchAlarmProvider.update, pass_target=False)
def _update_alarm(provider: Any, request: Any) -> Any:
    request.desired_state.setdefault("AlarmName", request.previous_state["AlarmName"])
    return provider.create(request)  # PutMetricAlarm replaces the alarm of that name


@patch(DynamoDBTableProvider.update)
def _update_time_to_live(update: Any, provider: Any, request: Any) -> Any:
    before, wanted, key = request.previous_state, request.desired_state, "TimeToLiveSpecification"
    changed = {name for name, value in wanted.items() if before.get(name) != value} - {key}
    if changed or before.get(key) == wanted.get(key):
        return update(provider, request)
    setting = wanted.get(key) or before[key] | {"Enabled": False}
    tables = request.aws_client_factory.dynamodb
    tables.update_time_to_live(TableName=before["TableName"], TimeToLiveSpecification=setting)
    return ProgressEvent(OperationStatus.SUCCESS, before | {key: wanted.get(key)})


@patch(StepFunctionsStateMachineProvider.update)
def _keep_its_name(update: Any, provider: Any, request: Any) -> Any:
    event = update(provider, request)
    model = event.resource_model
    model["Name"] = model["StateMachineName"] = model["Arn"].rpartition(":")[2]
    return event


@patch(IAMRoleProvider.update, pass_target=False)
def _update_role(_: Any, request: Any) -> Any:
    before, wanted, iam = (
        request.previous_state,
        request.desired_state,
        request.aws_client_factory.iam,
    )
    role = {"RoleName": before["RoleName"]}
    old, new = _inline_policies(before), _inline_policies(wanted)
    for name, document in new.items():
        iam.put_role_policy(**role, PolicyName=name, PolicyDocument=document)
    for name in old.keys() - new.keys():
        iam.delete_role_policy(**role, PolicyName=name)
    attached, to_attach = (set(each.get("ManagedPolicyArns", [])) for each in (before, wanted))
    for arn in to_attach - attached:
        iam.attach_role_policy(**role, PolicyArn=arn)
    for arn in attached - to_attach:
        iam.detach_role_policy(**role, PolicyArn=arn)
    emptied: dict[str, Any] = {"Policies": [], "ManagedPolicyArns": []}
    return ProgressEvent(OperationStatus.SUCCESS, before | emptied | wanted)


def _inline_policies(role: dict[str, Any]) -> dict[str, str]:
    return {
        policy["PolicyName"]: json.dumps({"Version": "2012-10-17"} | policy["PolicyDocument"])
        for policy in role.get("Policies", [])
        if isinstance(policy, dict)  # Fn::If can leave a gap
    }
