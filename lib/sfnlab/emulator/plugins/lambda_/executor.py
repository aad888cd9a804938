"""One child process for each Lambda execution environment."""

import contextlib
import json
import math
import signal
import time
from typing import Any

from localstack.services.lambda_.invocation.lambda_models import InvocationResult
from localstack.services.lambda_.invocation.runtime_executor import RuntimeExecutor

from sfnlab.emulator.plugins.children import Child, Exited, Flooded, start_supervisor

INIT_SECONDS = 10


class ProcessExecutor(RuntimeExecutor):
    _child: Child | None = None

    @classmethod
    def prepare_version(cls, function_version: Any) -> None:
        if _is_python(function_version):
            start_supervisor()
            for code in function_version.config.code, *_layers(function_version):
                code.prepare_for_execution()

    def start(self, env_vars: dict[str, Any]) -> None:
        if not _is_python(self.function_version):
            return
        self._folder = self.function_version.config.code.get_unzipped_code_location()
        self._variables = {
            name: str(value)
            for name, value in env_vars.items()
            if not name.startswith(("LOCALSTACK_", "EDGE_"))
        }
        self._variables["LAMBDA_TASK_ROOT"] = str(self._folder.resolve())
        folders = [code.get_unzipped_code_location() for code in _layers(self.function_version)]
        self._variables["SFNLAB_LAYERS"] = ":".join(map(str, reversed(folders)))  # the last wins
        self._variables["AWS_EXECUTION_ENV"] = f"AWS_Lambda_{self.function_version.config.runtime}"

    def stop(self) -> None:
        if child := self._child:
            child.kill()

    def invoke(self, payload: dict[str, str]) -> InvocationResult:
        config, request_id = self.function_version.config, payload["invoke-id"]
        if not _is_python(self.function_version):
            return _refusal(self.function_version, request_id)
        began, init_seconds = _moment(), 0.0
        is_cold = self._child is None or self._child.has_exited
        if is_cold or self._child is None:
            name = self.function_version.id.function_name
            self._child = Child(name, config.role, [], self._variables, self._folder)
        child, is_error, is_usable, megabytes, status = self._child, False, False, 0, ""
        try:
            if is_cold:
                response, is_error, megabytes = child.receive(INIT_SECONDS + config.timeout)
                init_seconds = _seconds_since(began)
            if not is_error:
                deadline = time.time() + config.timeout
                arn, child.event = payload["invoked-function-arn"], payload["payload"]
                with contextlib.suppress(OSError):  # it has just died, and `receive` says how
                    child.channel.send(
                        (child.event, request_id, arn, deadline, payload["trace-id"])
                    )
                response, is_error, megabytes = child.receive(config.timeout)
                is_usable = True
        except (TimeoutError, Exited, Flooded) as fault:
            kind, message, status = _describe(fault, config.timeout)
            error = {"errorType": kind, "errorMessage": f"RequestId: {request_id} Error: {message}"}
            response, is_error = json.dumps(error).encode(), True
        if not is_usable:
            child.kill()
            self._child = None

        seconds = _seconds_since(began)
        report = [
            f"REPORT RequestId: {request_id}",
            f"Duration: {(seconds - init_seconds) * 1000:.2f} ms",
            f"Billed Duration: {math.ceil(seconds * 1000)} ms",
            f"Memory Size: {config.memory_size} MB",
            f"Max Memory Used: {megabytes} MB",
            f"Init Duration: {init_seconds * 1000:.2f} ms" if is_cold else "",
            status,
        ]
        logs = [
            f"START RequestId: {request_id} Version: {self.function_version.id.qualifier}",
            *child.take_output().splitlines(),
            f"END RequestId: {request_id}",
            "\t".join(filter(None, report)),
        ]
        return InvocationResult(request_id, response, is_error, "\n".join(logs) + "\n")

    def get_endpoint_from_executor(self) -> str:
        return "127.0.0.1"

    # The rest of the interface is about containers.
    get_address = get_runtime_endpoint = get_endpoint_from_executor

    def get_logs(self) -> str:
        return ""

    @classmethod
    def cleanup_version(cls, function_version: Any) -> None:
        pass


def _is_python(function_version: Any) -> bool:
    return bool((function_version.config.runtime or "").startswith("python"))


def _layers(function_version: Any) -> list[Any]:
    return [layer.code for layer in function_version.config.layers or [] if layer and layer.code]


def _refusal(function_version: Any, request_id: str) -> InvocationResult:
    kind = function_version.config.runtime or "container image"
    message = (
        f"{function_version.id.function_name} is a {kind} function, and only Python functions run "
        'here. Give the state a stand-in: lab.stand_in("State name", result). See docs/testing.md.'
    )
    error = {"errorType": "Runtime.NotSupported", "errorMessage": message}
    return InvocationResult(request_id, json.dumps(error).encode(), True, f"[ERROR] {message}\n")


def _moment() -> tuple[float, float]:
    return time.time(), time.monotonic()


def _seconds_since(moment: tuple[float, float]) -> float:
    """In a skip, work takes only real time, and a sleep only the clock's."""
    return max(now - then for now, then in zip(_moment(), moment, strict=True))


def _describe(fault: Exception, timeout: int) -> tuple[str, str, str]:
    """The error's type and message, and what it adds to the REPORT line."""
    if isinstance(fault, TimeoutError):
        return "Sandbox.Timedout", f"Task timed out after {timeout:.2f} seconds", "Status: timeout"
    if not isinstance(fault, Exited):
        message = str(fault)
    elif fault.code < 0:
        name = (signal.strsignal(-fault.code) or "").partition(":")[0].lower()
        message = f"Runtime exited with error: signal: {name}"
    elif fault.code:
        message = f"Runtime exited with error: exit status {fault.code}"
    else:
        message = "Runtime exited without providing a reason"
    return "Runtime.ExitError", message, "Status: error\tError Type: Runtime.ExitError"
