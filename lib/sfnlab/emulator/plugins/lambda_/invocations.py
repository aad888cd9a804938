"""Invocations with no bookkeeping."""

import functools
import threading
import time
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import boto3
from localstack.services.lambda_.invocation import (
    execution_environment,
    lambda_models,
    version_manager,
)
from localstack.services.lambda_.invocation.execution_environment import ExecutionEnvironment
from localstack.services.lambda_.invocation.lambda_service import LambdaService
from localstack.utils.patch import patch
from localstack.utils.threads import start_thread

_deadlines: set[Deadline] = set()


class Deadline:
    """In place of a Timer, which is a new thread after every invocation."""

    def __init__(self, seconds: float, action: Callable[[], None]) -> None:
        self._due, self._action = time.monotonic() + seconds, action

    def start(self) -> None:
        """Those that have passed take effect now, which is soon enough to end an idle process."""
        for other in [each for each in _deadlines.copy() if each._due < time.monotonic()]:
            other.cancel()
            threading.Thread(target=other._action, daemon=True).start()
        _deadlines.add(self)

    def cancel(self) -> None:
        _deadlines.discard(self)


@patch(ExecutionEnvironment.get_credentials, pass_target=False)
def _skip_sts(_: Any) -> dict[str, str]:
    return dict.fromkeys(["AccessKeyId", "SecretAccessKey", "SessionToken"], "set by Child")


@patch(LambdaService.can_assume_role, pass_target=False)
def _trust_any_role(*_: Any, **__: Any) -> bool:
    return True  # which is what STS would answer, after loading


def _start_no_metrics(work: Any, name: str = "") -> Any:
    return None if name.startswith("record-cloudwatch-metric") else start_thread(work)


execution_environment.Timer = Deadline
version_manager.start_thread = _start_no_metrics
# GetFunction would create a client to sign each link.
lambda_models.boto3 = SimpleNamespace(client=functools.cache(boto3.client))
