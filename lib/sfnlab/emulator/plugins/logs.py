"""A function's log goes straight into the store, and CloudWatch Logs loads only for a reader."""

import time
from typing import Any

from localstack.services.lambda_.invocation.logs import LogHandler
from localstack.utils.patch import patch

from sfnlab.emulator.plugins.gateway.concurrency import MOTO_LOCKS
from sfnlab.emulator.plugins.instruments import memory

_unread: list[tuple[Any, Any, int]] = []
_backends: Any = None


@patch(LogHandler.add_logs)
def _keep(send: Any, handler: Any, item: Any) -> None:
    entry = handler, item, int(time.time() * 1000)
    with MOTO_LOCKS["logs"]:
        if _backends is None:
            _unread.append(entry)
        elif not _store(*entry):
            send(handler, item)


def _store(handler: Any, item: Any, milliseconds: int) -> bool:
    """Unless a filter watches the log, which takes a real call."""
    backend = _backends[handler.role_arn.split(":")[4]][handler.region]
    if item.log_group not in backend.groups:
        backend.create_log_group(item.log_group, tags={})
    group = backend.groups[item.log_group]
    if group.subscription_filters or backend.filters.metric_filters:
        return False
    if item.log_stream not in group.streams:
        group.create_log_stream(item.log_stream)
    lines = filter(None, item.logs.split("\n"))
    events = [{"timestamp": milliseconds, "message": f"{line}\n"} for line in lines]
    group.streams[item.log_stream].put_log_events(events)
    return True


def store_in(backends: Any) -> None:
    """CloudWatch Logs has loaded."""
    global _backends
    with MOTO_LOCKS["logs"]:
        _backends = backends
        for entry in _unread:
            _store(*entry)
        _unread.clear()


memory.ON_FORGET.append(_unread.clear)
