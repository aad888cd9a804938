"""A LocalStack's clock, from outside: read it, move it, and be called back on it."""

import contextlib
import functools
import secrets
import socketserver
import threading
import time
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any

from sfnlab.cost import durations
from sfnlab.emulator import process
from sfnlab.emulator.connection import NO_ANSWER, Connection
from sfnlab.emulator.errors import EmulatorError
from sfnlab.emulator.instance import OWN_LOCALSTACK_SETTING
from sfnlab.emulator.listener import listener_port
from sfnlab.emulator.plugins.sandbox.dial import Dial

Duration = str | float | timedelta
LIMIT = "366d"
QUIET_SECONDS = 2
_actions: dict[str, tuple[Clock, Callable[[], object]]] = {}


def seconds_in(duration: Duration) -> float:
    """Raises ValueError for a duration that is negative or cannot be read."""
    if isinstance(duration, timedelta):
        duration = duration.total_seconds()
    return durations.seconds(str(duration))


class Clock:
    patience: float = 60
    """The real seconds for which a skip waits for one timer's work to end."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def time(self) -> float:
        """Seconds since 1970, as `time.time()` gives them."""
        return self._dial.time() if self._connection.pid else time.time()

    def skip(
        self,
        duration: Duration,
        execution: str | None = None,
        condition: Callable[[], object] | None = None,
        show: Callable[[str], None] = lambda _: None,
    ) -> bool:
        """Stops early once the execution has ended or the condition holds, and says if it did."""
        seconds = whole = seconds_in(duration)
        if self._connection.pid is None:
            raise EmulatorError(
                f"Your own LocalStack cannot skip time. Unset {OWN_LOCALSTACK_SETTING} to use ours."
            )
        began = quiet_at = time.monotonic()
        # A condition is asked at each quiet moment, and the first of those is before any timer.
        most_timers = 0 if condition else None
        try:
            while True:
                step = self._call("skip", seconds=seconds, execution=execution, most=most_timers)
                if step["ended"] or (condition and not step["busy"] and condition()):
                    return True
                if step["done"]:
                    return False
                if not step["busy"] or step["seconds"] < seconds:
                    quiet_at, most_timers = time.monotonic(), 1 if condition else None
                seconds, busy = step["seconds"], ", ".join(step["busy"][:5])
                if time.monotonic() - quiet_at > self.patience:
                    raise TimeoutError(
                        f"The clock cannot move on, because this has been working for "
                        f"{self.patience:g} s without waiting for anything: {busy}. Is it a loop "
                        "with no Wait? Stop it, or skip again to give it longer."
                    )
                if time.monotonic() - began > QUIET_SECONDS:
                    passed = timedelta(seconds=round(whole - seconds))
                    show(f"Skipped {passed} so far." + (f" Working: {busy}" if busy else ""))
        finally:
            with contextlib.suppress(EmulatorError):
                self._call("release")

    def call_later(self, seconds: float, action: Callable[[], object]) -> None:
        """Runs `action` in this process when it is due. A skip waits for it to return."""
        _actions[key := secrets.token_hex(16)] = self, action
        if self._connection.pid:
            self._call("call_later", seconds=seconds, port=listener_port(_Due), key=key)
        else:
            (timer := threading.Timer(seconds, _act, [key])).daemon = True
            timer.start()

    def cancel_calls(self) -> None:
        for key, (clock, _) in _actions.copy().items():
            if clock is self:
                _actions.pop(key, None)

    def reset(self) -> None:
        """Goes back to real time, for a lesson that begins on a LocalStack with nothing in it."""
        if self._connection.pid:
            self._call("reset")

    @functools.cached_property
    def _dial(self) -> Dial:
        return Dial(Path(self._call("dial")["file"]))

    def _call(self, name: str, **request: object) -> Any:
        try:
            return self._connection.call(f"/_sfnlab/clock/{name}", request, timeout=120)
        except NO_ANSWER as error:
            process.require_running(self._connection)
            raise EmulatorError(
                f"LocalStack's clock did not answer ({error}). Its log is {self._connection.log}"
            ) from None


def _act(key: str) -> None:
    if due := _actions.pop(key, None):
        due[1]()


class _Due(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        _act(self.rfile.readline(64).decode(errors="replace").strip())
