"""The ranges of SQS's times. LocalStack takes any number, so an hour's delay would work here."""

from typing import Any

from localstack.aws.api import CommonServiceException

LONGEST_DELAY, LONGEST_HIDDEN = 900, 43_200
ATTRIBUTES = {
    "DelaySeconds": (0, LONGEST_DELAY),
    "VisibilityTimeout": (0, LONGEST_HIDDEN),
    "MessageRetentionPeriod": (60, 1_209_600),
    "ReceiveMessageWaitTimeSeconds": (0, 20),
}
REASONS = {
    "DelaySeconds": f"DelaySeconds must be >= 0 and <= {LONGEST_DELAY}.",
    "VisibilityTimeout": f"Must be between 0 and {LONGEST_HIDDEN}, if provided.",
}


def check_parameter(name: str, seconds: int | None) -> None:
    if seconds is not None and not _is_allowed(name, seconds):
        message = f"Value {seconds} for parameter {name} is invalid. Reason: {REASONS[name]}"
        raise CommonServiceException("InvalidParameterValue", message, sender_fault=True)


def check_request(_chain: Any, context: Any, _: Any) -> None:
    """The entries of a batch fail one by one, so `timers` checks those as the queue gets them."""
    if not (context.operation and context.service.service_name == "sqs"):
        return
    request = context.service_request or {}
    check_parameter("VisibilityTimeout", request.get("VisibilityTimeout"))
    for name, value in (request.get("Attributes") or {}).items():
        if name in ATTRIBUTES and not _is_allowed(name, value):
            message = f"Invalid value for the parameter {name}."
            raise CommonServiceException("InvalidAttributeValue", message, sender_fault=True)


def _is_allowed(name: str, seconds: object) -> bool:
    least, most = ATTRIBUTES[name]
    return str(seconds).isdecimal() and least <= int(str(seconds)) <= most
