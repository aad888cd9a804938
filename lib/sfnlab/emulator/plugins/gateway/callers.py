"""Says who made a request, and which resources it names."""

from collections.abc import Iterator
from typing import Any

from localstack.aws.connect import ClientFactory
from localstack.utils.patch import patch

from sfnlab.emulator.plugins.gateway.guard import TOKEN_HEADER
from sfnlab.emulator.plugins.gateway.identity import Caller

RESOURCE_FORMS = {
    "QueueUrl": "arn:aws:sqs:{region}:{account}:{last_part}",
    "TableName": "arn:aws:dynamodb:{region}:{account}:table/{value}",
    "FunctionName": "arn:aws:lambda:{region}:{account}:function:{value}",
    "SecretId": "arn:aws:secretsmanager:{region}:{account}:secret:{value}",
    "Source": "arn:aws:ses:{region}:{account}:identity/{value}",
    "Bucket": "arn:aws:s3:::{value}",
    "TopicArn": "{value}",
    "stateMachineArn": "{value}",
    "executionArn": "{value}",
}


@patch(ClientFactory.with_assumed_role, pass_target=False)
def _client_that_names_its_caller(
    factory: Any,
    *,
    role_arn: str,
    service_principal: str | None = None,
    session_name: str | None = None,
    **settings: Any,
) -> Any:
    # This also saves a call to STS, and a new client, for every call.
    caller = Caller(role_arn, session_name or "")
    return factory(**caller.credentials(), **settings)


def caller_of(context: Any) -> Caller | None:
    caller = Caller.from_token(context.request.headers.get(TOKEN_HEADER, ""))
    return caller if caller and caller.name and context.operation else None


def resources_of(context: Any) -> Iterator[str]:
    request = context.service_request or {}
    items = [part for item in request.get("TransactItems", []) for part in item.values()]
    items += [{"TableName": name} for name in request.get("RequestItems", {})]
    forms = RESOURCE_FORMS
    if context.service.service_name == "ssm":
        forms = {"Name": "arn:aws:ssm:{region}:{account}:parameter/{value}"}
    for fields in [request, *items]:
        for key in forms.keys() & fields.keys():
            value = fields[key]
            arn = value if value.startswith("arn:") else forms[key].format(
                value=value.lstrip("/"),
                last_part=value.rpartition("/")[2],
                region=context.region,
                account=context.account_id,
            )  # fmt: skip
            yield arn + (f"/index/{fields['IndexName']}" if "IndexName" in fields else "")
