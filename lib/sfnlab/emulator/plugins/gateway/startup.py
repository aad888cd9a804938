"""Skips the start-up work that the workshop has no use for."""

import gc
import os
import sys
from types import ModuleType
from typing import Any

os.environ.update(
    BOTO_DISABLE_CRT="true",
    IN_MEMORY_CLIENT="1",
    SQS_DISABLE_CLOUDWATCH_METRICS="1",
)
gc.set_threshold(200_000, 50, 100)


def _stand_in(name: str, **attributes: Any) -> None:
    vars(sys.modules.setdefault(name, ModuleType(name))).update(attributes)


def _no_handler() -> Any:
    return lambda *_: None


# These are switched off, or are for TLS, DNS and Java, yet would all be loaded.
_stand_in(
    "localstack.aws.handlers.validation",
    OpenAPIRequestValidator=_no_handler,
    OpenAPIResponseValidator=_no_handler,
)
_stand_in("localstack.aws.handlers.analytics", ServiceRequestCounter=_no_handler)
_stand_in(
    "localstack.utils.ssl",
    create_ssl_cert=lambda **_: (None, None, None),
    install_predefined_cert_if_available=lambda: None,
    get_cert_pem_file_path=lambda: "",
)
_stand_in("jpype")
_stand_in("jpype.imports")


def _share_one_loader() -> None:
    """Each boto3 session would read the same megabytes of JSON for itself."""
    import botocore.session

    loader = botocore.session.create_loader()
    botocore.session.create_loader = lambda *_: loader


def _compile_no_url_builders() -> None:
    """Nothing builds a URL from a route, and compiling for that is most of what a route costs."""
    from werkzeug.routing import Rule

    compile_builder = Rule._compile_builder
    Rule._compile_builder = lambda _, append_unknown: (
        lambda rule, **values: compile_builder(rule, append_unknown)(rule, **values)
    )


_share_one_loader()
_compile_no_url_builders()
