"""The Step Functions API. Requests and responses are its JSON, with dates in epoch seconds."""

from typing import Any

from sfnlab.asl.language.diagnostics import InvalidDefinition
from sfnlab.engine.api import (  # noqa: F401  Each adds its operations.
    callbacks,
    executions,
    map_runs,
    state_machines,
    test_state,
    versions,
)
from sfnlab.engine.api.requests import OPERATIONS, ApiError, Request
from sfnlab.engine.core import Engine
from sfnlab.engine.world import Caller

__all__ = ["OPERATIONS", "ApiError", "call"]


def call(engine: Engine, caller: Caller, operation: str, fields: dict[str, Any]) -> dict[str, Any]:
    """Raises ApiError. Any thread may call this."""
    request = Request(engine, caller, operation, fields)
    try:
        with engine.scheduler.lock:
            response = OPERATIONS[operation](request)
    except InvalidDefinition as refusal:
        raise ApiError("InvalidDefinition", str(refusal)) from None
    return {name: value for name, value in (response or {}).items() if value is not None}
