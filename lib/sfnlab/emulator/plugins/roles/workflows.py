"""What a state machine's role needs for `.sync`, and how a state reports a denial."""

import json
import re
from typing import Any

from botocore.exceptions import ClientError
from localstack.aws import handlers
from localstack.aws.api import CommonServiceException
from localstack.utils.patch import patch

from sfnlab.emulator.plugins import engine
from sfnlab.emulator.plugins.roles import enforcement
from sfnlab.emulator.plugins.roles.policies import Need

SYNC = re.compile(r"arn:[^:]*:states:::(\w+):\w+\.sync(:2)?")
# Step Functions hears of a job's end through an EventBridge rule, which it creates under the role.
MANAGED_RULES = {
    "batch": "StepFunctionsGetEventsForBatchJobsRule",
    "ecs": "StepFunctionsGetEventsForECSTaskRule",
    "states": "StepFunctionsGetEventsForStepFunctionsExecutionRule",
}
# LocalStack polls with these instead. On AWS the rule makes up for their denial.
POLLS = {
    "batch": "batch:DescribeJobs",
    "ecs": "ecs:DescribeTasks",
    "states": "states:DescribeExecution",
}
ERROR_NAMES = {
    "batch": "Batch.AWSBatchException",
    "dynamodb": "DynamoDB.AmazonDynamoDBException",
    "glue": "Glue.AWSGlueException",
    "lambda": "Lambda.AWSLambdaException",
    "sqs": "SQS.AmazonSQSException",
    "states": "StepFunctions.AWSStepFunctionsException",
}


def _check_managed_rules(_chain: Any, context: Any, _: Any) -> None:
    if not context.operation:
        return
    if context.operation.name not in ("CreateStateMachine", "UpdateStateMachine"):
        return
    request = context.service_request
    current = engine.Provider.get_store(context).state_machines.get(request.get("stateMachineArn"))
    role = request.get("roleArn") or getattr(current, "role_arn", "")
    for service in _synced_services(
        request.get("definition") or getattr(current, "definition", "")
    ):
        rule = f"arn:aws:events:{context.region}:{context.account_id}:rule/{MANAGED_RULES[service]}"
        for action in "events:PutRule", "events:PutTargets", "events:DescribeRule":
            if enforcement.why_denied(role, Need(action, (rule,))):
                message = (
                    f"'{role}' is not authorized to create managed-rule. "
                    f"It needs {action} on {rule}."
                )
                raise CommonServiceException("AccessDeniedException", message, 400, True)


def _synced_services(definition: str) -> list[str]:
    try:
        found = [
            SYNC.fullmatch(state.get("Resource", ""))
            for _, state in engine.states_in(json.loads(definition))
            if "Credentials" not in state  # under another role, Step Functions only polls
        ]
    except AttributeError, KeyError, TypeError, ValueError:
        return []  # no definition at all, which its own check explains
    return sorted({match[1] for match in found if match} & MANAGED_RULES.keys())


@patch(engine.ServiceTask._eval_execution)
def _exempt_own_polls(attempt: Any, task: Any, env: Any) -> None:
    before = enforcement.exempt.set(POLLS.get(task.resource.service_name, ""))
    try:
        attempt(task, env)
    except ClientError as error:
        name = ERROR_NAMES.get(task.resource.service_name)
        if name and _is_denial(error):
            resource = {
                "resource": task._get_sfn_resource(),
                "resourceType": task.resource.service_name,
            }
            cause = error.response["Error"]["Message"]
            event = engine.failure_event(env, "TaskFailed", name, cause=cause, **resource)
            raise engine.failure.FailureEventException(event) from None
        raise
    finally:
        enforcement.exempt.reset(before)


@patch(engine.GlueTask._build_sync_resolver)
def _wait_on_when_denied(build: Any, *args: Any, **kwargs: Any) -> Any:
    """Glue has no rule, so a role that may not look at the run never hears that it has ended."""
    ended_run = build(*args, **kwargs)

    def visible_ended_run() -> Any:
        try:
            return ended_run()
        except ClientError as error:
            if not _is_denial(error):
                raise
            return None

    return visible_ended_run


def _is_denial(error: ClientError) -> bool:
    return error.response["Error"]["Code"].startswith("AccessDenied")


handlers.serve_custom_service_request_handlers.append(_check_managed_rules)
