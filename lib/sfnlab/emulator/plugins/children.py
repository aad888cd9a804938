"""A function's or job's process, seen from LocalStack."""

import contextlib
import functools
import math
import os
import signal
import socket
import subprocess
import threading
import time
import uuid
import weakref
from multiprocessing import Pipe
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any, cast

from sfnlab.emulator.plugins.clock import DIAL_FILE, call_at
from sfnlab.emulator.plugins.gateway.identity import Caller
from sfnlab.emulator.plugins.sandbox import activity

RUNTIME_PYTHON = Path(os.environ["SFNLAB_RUNTIME_PYTHON"])
JOB_SITE = Path(__file__).with_name("sandbox") / "job_site"
MAX_OUTPUT_BYTES = 8 * 2**20
CHILDREN: weakref.WeakValueDictionary[str, Child] = weakref.WeakValueDictionary()
_lock = threading.Lock()


class Flooded(Exception):
    def __str__(self) -> str:
        return f"It wrote over {MAX_OUTPUT_BYTES // 2**20} MiB of output"


class Exited(Exception):
    def __init__(self, code: int) -> None:
        self.code = code  # negative for a signal


@functools.cache
def _supervisor() -> socket.socket:
    ours, theirs = socket.socketpair()
    with theirs:
        module = "sfnlab.emulator.plugins.sandbox.supervisor"
        subprocess.Popen(
            [RUNTIME_PYTHON, "-uPm", module, str(theirs.fileno())],
            env={name: os.environ[name] for name in ["HOME", "PYTHONPATH"]} | {"PYTHONUTF8": "1"},
            pass_fds=[theirs.fileno()],
            start_new_session=True,  # it must outlive LocalStack to clean up after it
        )
    return ours


def start_supervisor() -> None:
    with _lock:
        _supervisor()


class Child:
    """Runs `command`, or with none the Lambda runtime, with nothing of the user's environment."""

    def __init__(
        self, name: str, role: str, command: list[str], variables: dict[str, str], folder: Path
    ) -> None:
        self.caller = Caller(role, name, process=uuid.uuid4().hex)
        self.kind = "job" if command else "function"
        self._sleeps: set[threading.Event] = set()
        self._is_awaited = self._is_killed = self._is_out_of_time = False
        self._state_lock = threading.Lock()
        self.event = ""  # of a function's latest invocation
        self._output = bytearray()
        self.channel, their_channel = Pipe()
        output, their_output = os.pipe()
        status, their_status = os.pipe()
        os.set_blocking(output, False)
        self._pipe, self._status = (open(end, "rb", buffering=0) for end in (output, status))  # noqa: PTH123, SIM115
        with _lock:
            socket.send_fds(
                _supervisor(), [b"+"], [their_channel.fileno(), their_output, their_status]
            )
        their_channel.close()
        os.close(their_output)
        os.close(their_status)
        self._pid: int | None = int(self._status.readline())
        CHILDREN[self.caller.process] = self
        environment = {
            "PATH": f"{RUNTIME_PYTHON.parent}:/usr/local/bin:/usr/bin:/bin",
            "HOME": str(folder),
            "LANG": "C.UTF-8",
            "PYTHONUNBUFFERED": "1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "no_proxy": "*",
            **variables,
            "AWS_ENDPOINT_URL": os.environ["AWS_ENDPOINT_URL"],
            "AWS_DISABLE_HOST_PREFIX_INJECTION": "true",
            "SFNLAB_CLOCK": str(DIAL_FILE),
            **self.caller.credentials_as_variables(),
        }
        if command:
            paths = str(JOB_SITE), os.environ["PYTHONPATH"], variables.get("PYTHONPATH")
            environment["PYTHONPATH"] = ":".join(filter(None, paths))
        self.channel.send((command, environment, str(folder)))

    def receive(self, seconds: float) -> Any:
        """The child's next reply. Raises Exited, Flooded or TimeoutError if there is none.

        The seconds are the clock's. A function also gets no more than that many of real time.
        """
        cancel = call_at(time.time() + seconds, self._time_out)
        self._is_awaited = True
        self._tell_the_clock()
        try:
            with activity.resting():  # the child does the work
                real_seconds = seconds if self.kind == "function" else math.inf
                return self._next_reply(time.monotonic() + real_seconds)
        except Exited:
            if self._is_out_of_time:
                raise TimeoutError from None
            raise
        finally:
            cancel()
            self._is_awaited = False
            self._wake()

    def sleep_until(self, moment: float) -> None:
        """All the child's threads are at rest until then, so a skip need not wait for it."""
        self._sleeps.add(over := threading.Event())
        self._tell_the_clock()
        cancel = call_at(moment, self._wake)
        if not self._is_killed:
            over.wait()
        cancel()
        self._sleeps.discard(over)
        self._tell_the_clock()

    def _wake(self) -> None:
        for over in self._sleeps.copy():
            over.set()
        self._tell_the_clock()

    def _tell_the_clock(self) -> None:
        with self._state_lock:
            is_asleep = not all(over.is_set() for over in self._sleeps.copy())
            (activity.begin if self._is_awaited and not is_asleep else activity.end)(self)

    def _time_out(self) -> None:
        self._is_out_of_time = True
        self.kill()

    def _next_reply(self, deadline: float) -> Any:
        sources: list[Any] = [self._pipe, self.channel, self._status]
        while (left := deadline - time.monotonic()) > 0:
            ready = cast(list[Any], wait(sources, None if left == math.inf else left))
            if not self._drain_output() and self._pipe in sources:
                sources.remove(self._pipe)
            if self.channel in ready:
                try:
                    return self.channel.recv()
                except EOFError, OSError:
                    sources.remove(self.channel)
            elif self._status in ready:
                self._pid = None
                raise Exited(int(self._status.readline() or -signal.SIGKILL))
        raise TimeoutError

    def take_output(self) -> str:
        text, self._output = self._output.decode(errors="replace"), bytearray()
        return text

    @property
    def has_exited(self) -> bool:
        return self._pid is None or bool(wait([self._status], 0))  # type: ignore[list-item]

    def kill(self) -> None:
        self._is_killed = True
        self._wake()
        if (pid := self._pid) and not self.has_exited:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(pid, signal.SIGKILL)

    def _drain_output(self) -> bool:
        """False once the child has closed its output."""
        while chunk := self._pipe.read(65536):
            self._output += chunk
            if len(self._output) > MAX_OUTPUT_BYTES:
                del self._output[65536:]
                raise Flooded
        return chunk is None
