"""Stops concurrent invocations from racing for one execution environment, which gave a 500."""

import contextlib
import threading
from collections.abc import Iterator
from typing import Any

from localstack.services.lambda_.invocation.assignment import AssignmentService
from localstack.utils.patch import patch

_lock = threading.Lock()


@patch(AssignmentService.get_environment)
@contextlib.contextmanager
def _reserve_in_turn(get_environment: Any, *args: Any) -> Iterator[Any]:
    with contextlib.ExitStack() as reservation:
        with _lock:  # brief: an environment's process starts with its first invocation
            environment = reservation.enter_context(get_environment(*args))
        yield environment
