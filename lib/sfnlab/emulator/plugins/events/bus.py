"""Publishes the events that AWS's own services put on the default event bus."""

import contextlib
import json
import sys
from collections.abc import Callable
from datetime import datetime
from typing import Any

from botocore.exceptions import ClientError
from localstack.aws.connect import connect_to


def has_rules() -> bool:
    """None exists before EventBridge loads."""
    return "localstack.services.events.provider" in sys.modules


def publish(arn: str, kind: str, detail: Callable[[], Any], names_resource: bool = True) -> None:
    if not has_rules():
        return
    _, _, service, region, account, _ = arn.split(":", 5)
    entry = {
        "Source": f"aws.{service}",
        "DetailType": kind,
        "Resources": [arn] if names_resource else [],
        "Detail": json.dumps(detail(), default=timestamp),
    }
    with contextlib.suppress(ClientError):  # it is too large, and these events are best effort
        connect_to(aws_access_key_id=account, region_name=region).events.put_events(Entries=[entry])


def milliseconds(moment: datetime | None) -> int | None:
    return int(moment.timestamp() * 1000) if moment else None


def timestamp(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
