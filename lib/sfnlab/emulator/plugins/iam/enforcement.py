"""Refuses a request that its caller's role does not allow, and tallies what each role has asked."""

import collections
import contextlib
from collections.abc import Callable
from typing import Any
from xml.sax.saxutils import escape

from botocore.exceptions import ClientError
from localstack.aws import handlers
from localstack.aws.api import CommonServiceException
from localstack.aws.connect import connect_to
from localstack.services.edge import ROUTER

from sfnlab.emulator.plugins.gateway.guard import SECRET, TOKEN_HEADER
from sfnlab.emulator.plugins.gateway.identity import Caller
from sfnlab.emulator.plugins.iam import policies
from sfnlab.emulator.plugins.iam.needs import needs_of
from sfnlab.emulator.plugins.iam.policies import Need

# The code and HTTP status of a denial, where they are not AccessDeniedException and 400.
DENIALS = {
    **dict.fromkeys(["s3", "ses", "sqs"], ("AccessDenied", 403)),
    **dict.fromkeys(["batch", "lambda"], ("AccessDeniedException", 403)),
    "sns": ("AuthorizationError", 403),
}
# Role -> (action, whether it was allowed) -> calls.
_tally: dict[str, collections.Counter[tuple[str, bool]]] = collections.defaultdict(
    collections.Counter
)


def why_denied(role: str, need: Need) -> str | None:
    """The end of AWS's message, or None if the role may do it."""
    statements = policies.statements_of(role)
    if statements is None:
        return None
    if any(policies.denies(statement, need) for statement in statements):
        reason = "with an explicit deny in an identity-based policy"
    elif any(policies.allows(each, need) for each in statements) or _resource_admits(role, need):
        reason = None
    else:
        reason = f"because no identity-based policy allows the {need.action} action"
    _tally[role][need.action, reason is None] += 1
    return reason


def require(context: Any, need: Need) -> None:
    caller = _caller(context)
    if caller and (reason := why_denied(caller.role, need)):
        account, role = caller.role.split(":")[4], caller.role.rpartition("/")[2]
        code, status = DENIALS.get(context.service.service_name, ("AccessDeniedException", 400))
        message = (
            f"User: arn:aws:sts::{account}:assumed-role/{role}/{caller.name or role} is not "
            f"authorized to perform: {need.action} on resource: {(*need.names, '*')[0]} {reason}"
        )
        raise CommonServiceException(code, message, status, sender_fault=True)


def missing_to_read(role: str, queue: str) -> str:
    """What AWS says when a trigger's or a pipe's role may not read its queue."""
    for action in "ReceiveMessage", "DeleteMessage", "GetQueueAttributes":
        if why_denied(role, Need(f"sqs:{action}", (queue,))):
            return (
                f"The function execution role does not have permissions to call {action} on SQS. "
                f"It needs sqs:{action} on {queue}."
            )
    return ""


def _caller(context: Any) -> Caller | None:
    return Caller.from_token(context.request.headers.get(TOKEN_HEADER, ""))


def _resource_admits(role: str, need: Need) -> bool:
    """A resource's own policy can let a role in. If it names the role, we take it that it does."""
    if not need.names:
        return False
    _, _, service, region, account, name = [*need.names[0].split(":", 5), *[""] * 5][:6]
    aws = connect_to(aws_access_key_id=account or role.split(":")[4], region_name=region or None)
    readers: dict[str, Callable[[], object]] = {
        "lambda": lambda: aws.lambda_.get_policy(FunctionName=need.names[0]),
        "s3": lambda: aws.s3.get_bucket_policy(Bucket=name.partition("/")[0]),
        "secretsmanager": lambda: aws.secretsmanager.get_resource_policy(SecretId=need.names[0]),
        "sns": lambda: aws.sns.get_topic_attributes(TopicArn=need.names[0]),
        "sqs": lambda: aws.sqs.get_queue_attributes(
            QueueUrl=aws.sqs.get_queue_url(QueueName=name)["QueueUrl"], AttributeNames=["Policy"]
        ),
    }
    with contextlib.suppress(ClientError):  # it has no policy, or does not exist
        return service in readers and f'"{role}"' in str(readers[service]())
    return False


def check_request(_chain: Any, context: Any, _: Any) -> None:
    if not context.operation:
        return
    caller = _caller(context)
    if caller and policies.statements_of(caller.role) is not None:
        for need in needs_of(context):
            require(context, need)
    if context.operation.name == "CreateEventSourceMapping":
        _check_trigger(context)


def _check_trigger(context: Any) -> None:
    request = context.service_request
    queue = request.get("EventSourceArn") or ""
    if ":sqs:" not in queue:
        return
    functions = connect_to(aws_access_key_id=context.account_id, region_name=context.region).lambda_
    try:
        role = functions.get_function_configuration(FunctionName=request["FunctionName"])["Role"]
    except ClientError:
        return  # Lambda itself says that there is no such function
    if message := missing_to_read(role, queue):
        raise CommonServiceException("InvalidParameterValueException", message, 400, True)


def _issue_own_token(_chain: Any, context: Any, response: Any) -> None:
    """Credentials from our STS pass the guard, and act as the role that they were issued for."""
    if credentials := (context.service_response or {}).get("Credentials"):
        request = context.service_request
        token = context.request.headers.get(TOKEN_HEADER, SECRET)
        if role := request.get("RoleArn"):
            token = Caller(role, request.get("RoleSessionName", "")).token
        issued = f">{credentials['SessionToken']}<"
        response.data = response.get_data(as_text=True).replace(issued, f">{escape(token)}<")


def _report(request: Any) -> dict[str, Any]:
    """Each action that a role has been granted or has asked for, with its calls and denials."""
    role = request.json["role"]
    tally = _tally[role].copy()
    asked = {action for action, _ in tally}
    unused = {
        pattern
        for statement in policies.statements_of(role) or []
        if statement["Effect"] == "Allow"
        for pattern in policies.listed(statement.get("Action", []))
        if not any(policies.matches(pattern, action, "Action") for action in asked)
    }
    return {
        action: {
            "calls": tally[action, True] + tally[action, False],
            "denied": tally[action, False],
        }
        for action in sorted(asked | unused)
    }


handlers.modify_service_response.append("sts", _issue_own_token)
ROUTER.add("/_sfnlab/role", _report)
