"""Tells a test how many resources were created, so it knows whether it has deleted them all."""

import collections
import sys
from typing import Any

from localstack.services.edge import ROUTER

from sfnlab.emulator.plugins.gateway.callers import caller_of
from sfnlab.emulator.plugins.instruments import calls

CREATING = ("Create", "Register", "PutParameter", "PutRule")
_created = collections.Counter[str]()


def count(_chain: Any, context: Any, _response: Any) -> None:
    if not context.operation or not context.operation.name.startswith(CREATING):
        return
    # What LocalStack creates for itself, as for a stack, goes when its owner goes.
    if not context.service_exception and (not context.is_internal_call or caller_of(context)):
        _created[f"{context.service.service_name}.{context.operation.name}"] += 1


def _take(_request: Any) -> dict[str, Any]:
    """Also forgets what outlives its resource: logs, recorded calls, and faults still to come."""
    created = dict(_created)
    _created.clear()
    calls.forget()
    if logs := sys.modules.get("moto.logs.models"):
        for _, _, backend in logs.logs_backends.iter_backends():
            backend.groups.clear()
    return {"created": created}


ROUTER.add("/_sfnlab/leftovers", _take)
