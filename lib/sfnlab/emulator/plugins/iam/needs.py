"""Says which permissions a request needs. A request that is not listed here needs none."""

import sys
from collections.abc import Callable, Iterator
from typing import Any

from sfnlab.emulator.plugins.iam.policies import Need

Request = dict[str, Any]
Arn = Callable[[str], str]  # completes a resource's ARN with the request's region and account

S3_ACTIONS = {
    **{name: name for name in ["CreateBucket", "DeleteBucket", "DeleteObject"]},
    **dict.fromkeys(["GetObject", "HeadObject"], "GetObject"),
    **dict.fromkeys(["HeadBucket", "ListObjects", "ListObjectsV2"], "ListBucket"),
    **dict.fromkeys(["PutObject", "CopyObject", "CreateMultipartUpload"], "PutObject"),
    "ListBuckets": "ListAllMyBuckets",
}
TRANSACTION_ACTIONS = {"ConditionCheck": "ConditionCheckItem"}


def needs_of(context: Any) -> list[Need]:
    service = context.service.service_name
    if service not in SERVICES:
        return []
    prefix, list_needs = SERVICES[service]

    def arn(resource: str) -> str:
        return f"arn:{context.partition}:{prefix}:{context.region}:{context.account_id}:{resource}"

    request = {key: value for key, value in context.service_request.items() if value is not None}
    return [
        Need(action if ":" in action else f"{prefix}:{action}", names)
        for action, names in list_needs(context.operation.name, request, arn)
    ]


def _named(value: str | None, arn: Arn, kind: str = "") -> tuple[str, ...]:
    if not value:
        return ()
    return (value if value.startswith("arn:") else arn(kind + value),)


def _batch(operation: str, request: Request, arn: Arn) -> Iterator[Need]:
    if operation != "SubmitJob":
        yield Need(operation)
        return
    yield Need(operation, _named(request.get("jobQueue"), arn, "job-queue/"))
    definition = request.get("jobDefinition", "")
    if definition.rpartition(":")[2].isdigit():
        yield Need(operation, _named(definition, arn, "job-definition/"))


def _dynamodb(operation: str, request: Request, arn: Arn) -> Iterator[Need]:
    if "Execute" in operation:  # PartiQL, whose actions depend on the statement
        return
    if operation.startswith("Transact"):
        for item in request.get("TransactItems", []):
            for kind, part in item.items():
                action = TRANSACTION_ACTIONS.get(kind, f"{kind}Item")
                yield Need(action, _named(part.get("TableName"), arn, "table/"))
        return
    index = f"/index/{request['IndexName']}" if "IndexName" in request else ""
    for table in request.get("RequestItems", [request.get("TableName")]):
        yield Need(operation, tuple(name + index for name in _named(table, arn, "table/")))


def _ecs(operation: str, request: Request, arn: Arn) -> Iterator[Need]:
    if operation != "RunTask":  # which checks for itself, once it has found the task definition
        yield Need(operation)


def _events(operation: str, request: Request, arn: Arn) -> Iterator[Need]:
    if operation != "PutEvents":
        yield Need(operation)
    for entry in request.get("Entries", []):
        yield Need(operation, _named(entry.get("EventBusName") or "default", arn, "event-bus/"))


def _glue(operation: str, request: Request, arn: Arn) -> Iterator[Need]:
    yield Need(operation, _named(request.get("JobName"), arn, "job/"))


def _lambda(operation: str, request: Request, arn: Arn) -> Iterator[Need]:
    if not operation.startswith("Invoke"):
        yield Need(operation)
        if "Role" in request:
            yield Need("iam:PassRole", (request["Role"],))
        return
    function = request["FunctionName"]
    if not function.startswith("arn:"):
        function = arn(f"function:{function.rpartition('function:')[2]}")
    if "Qualifier" in request and function.count(":") == 6:
        function += f":{request['Qualifier']}"
    yield Need("InvokeFunction", (function,))


def _s3(operation: str, request: Request, arn: Arn) -> Iterator[Need]:
    if operation in S3_ACTIONS and "VersionId" not in request:
        path = "/".join(request[key] for key in ["Bucket", "Key"] if key in request)
        yield Need(S3_ACTIONS[operation], (f"arn:aws:s3:::{path}",) if path else ())


def _secrets(operation: str, request: Request, arn: Arn) -> Iterator[Need]:
    # A secret's ARN ends in six random characters, which only its store knows.
    _, _, _, region, account, _ = arn("").split(":")
    backends = getattr(sys.modules.get("moto.secretsmanager.models"), "secretsmanager_backends", {})
    secrets = list(backends[account][region].secrets.values()) if account in backends else []
    wanted = request.get("SecretId")
    yield Need(operation, tuple(each.arn for each in secrets if wanted in (each.name, each.arn)))


def _ses(operation: str, request: Request, arn: Arn) -> Iterator[Need]:
    if operation == "SendEmail":  # the identity may be the address or its domain
        yield Need(operation)
        if "ConfigurationSetName" in request:
            yield Need(operation, (arn(f"configuration-set/{request['ConfigurationSetName']}"),))


def _sns(operation: str, request: Request, arn: Arn) -> Iterator[Need]:
    yield Need(operation.removesuffix("Batch"), _named(request.get("TopicArn"), arn))


def _sqs(operation: str, request: Request, arn: Arn) -> Iterator[Need]:
    names = _named(request.get("QueueName"), arn)
    if "QueueUrl" in request:
        account, name = f"/{request['QueueUrl']}".split("/")[-2:]
        names = (f"{arn('').rsplit(':', 2)[0]}:{account}:{name}",) if account.isdigit() else ()
    yield Need(operation.removesuffix("Batch"), names)


def _ssm(operation: str, request: Request, arn: Arn) -> Iterator[Need]:
    name = request.get("Name", "") if operation.endswith("Parameter") else ""
    yield Need(operation, () if ":" in name else _named(name.lstrip("/"), arn, "parameter/"))


def _states(operation: str, request: Request, arn: Arn) -> Iterator[Need]:
    names = _named(request.get("executionArn") or request.get("activityArn"), arn)
    if machine := request.get("stateMachineArn"):  # with and without its version or alias
        names = machine, ":".join(machine.split(":")[:7])
    yield Need(operation, names)
    if "roleArn" in request:
        yield Need("iam:PassRole", (request["roleArn"],))


# By boto3's name for the service: its prefix in IAM, and what its requests need.
SERVICES = {
    "batch": ("batch", _batch),
    "dynamodb": ("dynamodb", _dynamodb),
    "ecs": ("ecs", _ecs),
    "events": ("events", _events),
    "glue": ("glue", _glue),
    "lambda": ("lambda", _lambda),
    "s3": ("s3", _s3),
    "secretsmanager": ("secretsmanager", _secrets),
    "ses": ("ses", _ses),
    "sns": ("sns", _sns),
    "sqs": ("sqs", _sqs),
    "ssm": ("ssm", _ssm),
    "stepfunctions": ("states", _states),
}
