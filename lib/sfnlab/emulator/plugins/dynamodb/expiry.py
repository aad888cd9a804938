"""DynamoDB's time to live. AWS deletes a row within days of its time; here it goes at once."""

import json
import math
import time
from typing import Any

from localstack.services import moto
from moto.dynamodb.models import dynamodb_backends

from sfnlab.emulator.plugins.gateway.concurrency import MOTO_LOCKS

# AWS leaves a row whose time is further back, such as one given in days by mistake.
OLDEST_SECONDS = 5 * 365 * 24 * 3600
ADD_NO_EXPIRY = {"BatchGetItem", "DeleteItem", "GetItem", "Query", "Scan"}


def _expiry(table: Any, row: Any, now: int) -> float:
    value = row and row.attrs.get(table.ttl["AttributeName"])
    is_valid = value and value.type == "N" and float(value.value) > now - OLDEST_SECONDS
    return float(value.value) if is_valid else math.inf


def _expire(table: Any, now: int) -> None:
    table.next_expiry = math.inf
    for hash_key, held in list(table.items.items()):
        for row in list(held.values()) if table.range_key_attr else [held]:
            if (expiry := _expiry(table, row, now)) < now:
                table.delete_item(hash_key, row.range_key)
            else:
                table.next_expiry = min(table.next_expiry, expiry)


def expire_and_dispatch(context: Any) -> Any:
    now, backend = int(time.time()), dynamodb_backends[context.account_id][context.region]
    request, operation = context.service_request, context.operation.name
    with MOTO_LOCKS["dynamodb"]:
        for table in _with_expiry(backend, request):
            if getattr(table, "next_expiry", 0) < now:
                _expire(table, now)
        response = moto.dispatch_to_moto(context)
        for table in _with_expiry(backend, request) if response.status_code == 200 else []:
            if operation in ("PutItem", "UpdateItem") and table.name == request["TableName"]:
                as_sent = json.loads(context.request.get_data())  # moto keeps binary as base64
                given = as_sent.get("Key") or as_sent["Item"]
                keys = {name: given[name] for name in table.table_key_attrs}
                row = backend.get_item(table.name, keys)
                table.next_expiry = min(table.next_expiry, _expiry(table, row, now))
            elif operation not in ADD_NO_EXPIRY:
                table.next_expiry = 0
    return response


def _with_expiry(backend: Any, request: Any) -> list[Any]:
    named = backend.tables.get(request.get("TableName"))
    tables = [named] if named else backend.tables.values()
    return [table for table in tables if table.ttl["TimeToLiveStatus"] == "ENABLED"]
