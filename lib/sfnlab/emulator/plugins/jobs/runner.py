"""The one job runner behind ECS, Batch and Glue. No image is pulled."""

import contextlib
import tempfile
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from localstack.aws.api import CommonServiceException
from localstack.aws.connect import connect_to

from sfnlab.emulator.plugins.children import Child, Exited, Flooded
from sfnlab.emulator.plugins.clock import on_the_clock
from sfnlab.emulator.plugins.stepfunctions.provider import ENGINE

# On AWS no job is running yet when the call that starts it returns.
PROVISIONING_SECONDS = 0.3
MAX_SECONDS = 7 * 24 * 3600


class JobRun:
    def __init__(
        self,
        context: Any,
        name: str,
        command: list[str],
        variables: dict[str, str],
        *,
        role: str | None,
        log_group: str,
        log_stream: str,
        files: dict[str, bytes] | None = None,
        timeout_seconds: float | None = None,
    ) -> None:
        self.created = datetime.now(UTC)
        self.started: datetime | None = None
        self.ended: datetime | None = None
        self.exit_code: int | None = None  # None if it never ran
        self.stop_reason: str | None = None
        self.timed_out = False
        self.last_line = ""
        self._child: Child | None = None
        self._stopping = threading.Event()
        # Glue also takes a role's bare name. A job with no role gets one that cannot exist.
        in_account = f"arn:aws:iam::{context.account_id}:role/{role or ''}"
        self._role = role if role and role.startswith("arn:") else in_account
        self._variables = {"AWS_REGION": context.region, "AWS_DEFAULT_REGION": context.region}
        self._variables.update(variables)
        self._logs = connect_to(aws_access_key_id=context.account_id, region_name=context.region)
        self._stream = {"logGroupName": log_group, "logStreamName": log_stream}
        self._arguments = name, command, files or {}, timeout_seconds or MAX_SECONDS

    def begin(self, announce: Callable[[], None]) -> None:
        """Calls `announce` once it is running, and again once it has ended."""
        self._announce = announce
        threading.Thread(target=self._live, args=self._arguments, daemon=True).start()

    @property
    def phase(self) -> Literal["starting", "running", "succeeded", "failed"]:
        if self.ended:
            return "succeeded" if self.exit_code == 0 else "failed"
        return "running" if self.started else "starting"

    def stop(self, reason: str) -> None:
        if not self.ended:
            self.stop_reason = reason
            self._stopping.set()
            if self._child:
                self._child.kill()

    def _live(self, name: str, command: list[str], files: dict[str, bytes], seconds: float) -> None:
        try:
            if not command:
                self.last_line = "No image is pulled here, so the container needs a command"
            elif self._provision():
                with tempfile.TemporaryDirectory() as folder:
                    for file_name, content in files.items():
                        Path(folder, file_name).write_bytes(content)
                    child = Child(name, self._role, command, self._variables, Path(folder))
                    self._run(child, seconds)
        finally:
            self.ended = datetime.now(UTC)
            ENGINE.job_ended(self._stream["logStreamName"].rpartition("/")[2])  # it ends in the id
            self._announce()

    def _provision(self) -> bool:
        with on_the_clock():
            return not self._stopping.wait(PROVISIONING_SECONDS)

    def _run(self, child: Child, seconds: float) -> None:
        self._child, self.started = child, datetime.now(UTC)
        if self._stopping.is_set():
            child.kill()
        self._announce()
        note = ""
        try:
            child.receive(seconds)
        except Exited as exited:
            self.exit_code = exited.code if exited.code >= 0 else 128 - exited.code
        except (Flooded, TimeoutError) as fault:
            child.kill()
            self.exit_code, self.timed_out, note = 137, isinstance(fault, TimeoutError), str(fault)
        self._child = None
        if lines := list(filter(None, [*child.take_output().splitlines(), note])):
            self.last_line = lines[-1]
            self._log(lines)

    def _log(self, lines: list[str]) -> None:
        logs, now = self._logs.logs, int(time.time() * 1000)
        with contextlib.suppress(logs.exceptions.ResourceAlreadyExistsException):
            logs.create_log_group(logGroupName=self._stream["logGroupName"])
        logs.create_log_stream(**self._stream)
        events = [{"timestamp": now, "message": line} for line in lines]
        logs.put_log_events(**self._stream, logEvents=events)


def arn(context: Any, resource: str) -> str:
    return (
        f"arn:aws:{context.service.service_name}:{context.region}:{context.account_id}:{resource}"
    )


def refusal(code: str, message: str) -> Exception:
    error: Exception = CommonServiceException(code, message, sender_fault=True)
    return error


def with_overrides(container: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    """ECS and Batch agree: an override replaces the command and adds to the environment."""
    entries = [*container.get("environment", []), *overrides.get("environment", [])]
    return {
        **container,
        "command": overrides.get("command") or container.get("command", []),
        "environment": list({entry["name"]: entry for entry in entries}.values()),
    }


def variables_of(container: dict[str, Any]) -> dict[str, str]:
    return {entry["name"]: entry.get("value", "") for entry in container["environment"]}
