"""Calls to Step Functions. All but one carry a task token."""

import json
import os
from collections.abc import Callable
from typing import Any

from botocore.exceptions import ClientError

from . import exact_json
from .model import ERRORS, Json

# The state has moved on, and no retry will change that. Every other error is raised, so that the
# caller's message or webhook comes again.
CLOSED = ("TaskTimedOut", "TaskDoesNotExist")


class Workflow:
    def __init__(self, client: Any) -> None:
        self._client = client

    def is_waiting(self, token: str) -> bool:
        return _accepted(self._client.send_task_heartbeat, taskToken=token)

    def resume(self, token: str, outcome: Json) -> None:
        if error := ERRORS.get(outcome["status"]):
            self.fail(token, error, outcome.get("message", ""))
        else:
            output = exact_json.dumps(outcome)
            _accepted(self._client.send_task_success, taskToken=token, output=output)

    def fail(self, token: str, error: str, cause: str) -> None:
        _accepted(self._client.send_task_failure, taskToken=token, error=error, cause=cause)

    def input_of(self, execution_name: str) -> Any:
        """None if it has not started, or ended over 90 days ago."""
        executions = os.environ["STATE_MACHINE"].replace(":stateMachine:", ":execution:")
        try:
            found = self._client.describe_execution(executionArn=f"{executions}:{execution_name}")
        except self._client.exceptions.ExecutionDoesNotExist:
            return None
        return json.loads(found["input"])


def _accepted(call: Callable[..., object], **arguments: str) -> bool:
    try:
        call(**arguments)
    except ClientError as error:
        if error.response["Error"]["Code"] in CLOSED:
            return False
        raise
    return True
