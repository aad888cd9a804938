"""One wording for what AWS has and we have not. LocalStack's own speaks of a licence."""

from typing import Any

from localstack.aws import skeleton
from localstack.aws.api import CommonServiceException
from localstack.aws.handlers import service
from localstack.utils.catalog import plugins as catalog
from localstack.utils.catalog.catalog import AwsCatalogRuntimePlugin


def not_supported(what: str, advice: str = "") -> Exception:
    message = f"{what} is not supported here. {advice}".strip()
    error: Exception = CommonServiceException("NotSupported", message, sender_fault=True)
    error.error_code = 0  # type: ignore[attr-defined]  # LocalStack logs it
    return error


def _missing_operation(service_name: str, operation_name: str, _status: Any) -> Exception:
    return not_supported(f"{service_name}:{operation_name}")


# LocalStack would download its catalogue of what each licence includes.
catalog.get_aws_catalog = AwsCatalogRuntimePlugin
for _module in skeleton, service:
    _module.get_aws_catalog = AwsCatalogRuntimePlugin
    _module.get_service_availability_exception = _missing_operation
