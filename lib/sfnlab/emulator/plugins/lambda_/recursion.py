"""Lambda's recursive loop detection.

A function's trace header counts how often each function has run in this chain of requests. boto3
sends that header with every call, and SQS keeps it with the message.
"""

import collections
import contextvars
import re
import zlib
from collections.abc import Iterable
from typing import Any

from localstack.aws.api.lambda_ import RecursiveInvocationException
from localstack.services.lambda_.invocation.lambda_service import LambdaService
from localstack.services.lambda_.invocation.models import lambda_stores
from localstack.utils.patch import patch
from localstack.utils.xray.trace_header import TraceHeader

MAX_INVOCATIONS = 16
COUNT = re.compile(r"[=|]([0-9a-f]{8}):(\d+)")
_from_messages: contextvars.ContextVar[str] = contextvars.ContextVar("header", default="")


def continue_from(headers: Iterable[str | None]) -> None:
    """A batch continues its shortest chain, or a busy queue would join them all into a long one."""
    _from_messages.set(min((each or "" for each in headers), key=lambda h: _counts(h).total()))


def _counts(header: str) -> collections.Counter[str]:
    return collections.Counter({key: int(count) for key, count in COUNT.findall(header)})


@patch(LambdaService.invoke)
def _count_the_invocation(invoke: Any, service: Any, **call: Any) -> Any:
    name = call["function_name"]
    trace = (call.get("trace_context") or {}).get("aws_trace_header") or TraceHeader()
    counts = _counts(_from_messages.get() or trace.to_header_str())
    counts[key := f"{zlib.crc32(name.encode()):08x}"] += 1
    function = lambda_stores[call["account_id"]][call["region"]].functions.get(name)
    if counts[key] > MAX_INVOCATIONS and function and function.recursive_loop != "Allow":
        if call["invocation_type"] == "Event":
            return None
        raise RecursiveInvocationException(
            f"Lambda stopped {name} after {MAX_INVOCATIONS} invocations in one chain of requests. "
            "To allow the loop, set the function's RecursiveLoop to Allow.",
            Type="User",
        )
    lineage = "|".join(f"{key}:{count}" for key, count in counts.items())
    trace = TraceHeader(trace.root, lineage=lineage).ensure_root_exists()
    return invoke(service, **call | {"trace_context": {"aws_trace_header": trace}})
