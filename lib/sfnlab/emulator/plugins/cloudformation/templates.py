"""What a template says reaches its resources, and an API's address stays on this machine."""

import json
import re
from typing import Any

from localstack.config import external_service_url
from localstack.services.cloudformation.engine.v2.change_set_model_preproc import (
    ChangeSetModelPreproc,
)
from localstack.services.cloudformation.engine.yaml_parser import parse_yaml
from localstack.services.cloudformation.resource_provider import (
    OperationStatus,
    ResourceProviderExecutor,
)
from localstack.services.lambda_.invocation.models import lambda_stores
from localstack.services.stepfunctions.resource_providers import aws_stepfunctions_statemachine
from localstack.utils.patch import patch

from sfnlab.asl.integration import PLACEHOLDER

API_URL = re.compile(r"^https?://(\w+)\.execute-api\.[^/]+")


def _local_api_url(value: str) -> str:
    return API_URL.sub(rf"{external_service_url()}/_aws/execute-api/\1", value)


@patch(aws_stepfunctions_statemachine._apply_substitutions, pass_target=False)
def _substitute(definition: str, substitutions: dict[str, Any]) -> str:
    def text_for(gap: re.Match[str]) -> str:
        if (name := gap[1]) not in substitutions:
            raise ValueError(f"DefinitionSubstitutions has no value for {gap[0]}")
        value = substitutions[name]
        return value if isinstance(value, str) else json.dumps(value)

    return PLACEHOLDER.sub(text_for, definition)


@patch(aws_stepfunctions_statemachine.StepFunctionsStateMachineProvider._get_definition)
def _read_yaml_too(read: Any, provider: Any, model: Any, s3_client: Any) -> Any:
    text = read(provider, model, s3_client)
    is_yaml = "DefinitionS3Location" in model and not text.lstrip().startswith("{")
    return json.dumps(parse_yaml(text)) if is_yaml else text


@patch(ResourceProviderExecutor.execute_action)
def _set_recursive_loop(execute: Any, executor: Any, provider: Any, payload: Any) -> Any:
    event = execute(executor, provider, payload)
    is_function = payload["resourceType"] == "AWS::Lambda::Function"
    if is_function and payload["action"] != "Remove" and event.status == OperationStatus.SUCCESS:
        region, account, _, name = event.resource_model["Arn"].split(":")[3:7]
        setting = payload["requestData"]["resourceProperties"].get("RecursiveLoop", "Terminate")
        lambda_stores[account][region].functions[name].recursive_loop = setting
    return event


ChangeSetModelPreproc._perform_static_replacements = staticmethod(_local_api_url)
