"""Refuses a missing field. boto3 would never send such a request, but a Task can."""

from typing import Any

from localstack.aws.api import CommonServiceException


def require_fields(_chain: Any, context: Any, _: Any) -> None:
    if not context.operation:
        return
    request, service = context.service_request, context.service.service_name
    if (service, context.operation.name) == ("sqs", "SendMessage") and not request.get(
        "MessageBody"
    ):
        message = "The request must contain the parameter MessageBody."
        raise CommonServiceException("MissingParameter", message, sender_fault=True)
    if service == "dynamodb" and (shape := context.operation.input_shape):
        for name in shape.required_members:
            if request.get(name) is None:
                message = (
                    f"1 validation error detected: Value null at '{name[0].lower()}{name[1:]}' "
                    "failed to satisfy constraint: Member must not be null"
                )
                raise CommonServiceException("ValidationException", message, sender_fault=True)
