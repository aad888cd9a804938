"""LocalStack's clock. Between skips a thread fires its timers as they fall due."""

import math
import os
import threading
import time
from pathlib import Path
from types import SimpleNamespace

from sfnlab.emulator.plugins.sandbox import activity, dial
from sfnlab.emulator.plugins.sandbox.activity import on_the_clock, timers

__all__ = ["DIAL_FILE", "call_at", "hold", "move_to", "on_the_clock", "release"]

DIAL_FILE = Path(os.environ["FILESYSTEM_ROOT"], "clock")
# A client that is killed in mid-skip cannot release the clock, so a hold runs out by itself.
HOLD_SECONDS = 5
LONG_SLEEP_SECONDS = 1
call_at = timers.call_at

DIAL_FILE.write_bytes(bytes(8))
_dial = dial.follow(DIAL_FILE)
_setting = threading.Lock()
_changed = threading.Event()
_held_until = 0.0
_looks_again_at = math.inf
_sleep = time.sleep


def hold() -> None:
    """Until `release`, work takes almost no time, and only the caller fires timers."""
    global _held_until
    with _setting:
        _held_until = time.monotonic() + HOLD_SECONDS
        if not _dial.is_held:
            _dial.set(_dial.time_ns(), held=True)
            _changed.set()


def release() -> None:
    with _setting:
        if _dial.is_held:
            _dial.set(_dial.time_ns(), held=False)
            _changed.set()


def move_to(moment: float) -> None:
    """Forwards only, and a microsecond further, because a float cannot hold nanoseconds."""
    with _setting:
        _dial.set(max(_dial.time_ns(), int(moment * 1e9) + 1000), _dial.is_held)


def back_to_real_time() -> None:
    with _setting:
        _dial.set(_dial.real_ns(), held=False)
        _changed.set()


def _keep_time() -> None:
    global _looks_again_at
    while True:
        _looks_again_at = math.inf
        _changed.clear()
        if _dial.is_held:
            _looks_again_at = -math.inf
            _changed.wait(HOLD_SECONDS)
            if time.monotonic() > _held_until:
                release()
        elif not timers.fire_one(time.time()):
            _looks_again_at = timers.next_due()
            # The limit notices a machine that has been asleep.
            _changed.wait(min(_looks_again_at - time.time(), 10))


def _note_timer(due: float) -> None:
    if due < _looks_again_at:
        _changed.set()


def _rest_if_long(seconds: float) -> None:
    """A thread that sleeps for a second is waiting and not working."""
    if seconds < LONG_SLEEP_SECONDS:
        _sleep(seconds)
    else:
        with activity.resting():
            _sleep(seconds)


def _keep_housekeeping_in_real_time() -> None:
    from localstack.utils import scheduler

    scheduler.time = SimpleNamespace(time=lambda: _dial.real_ns() / 1e9)


activity.count_threads()
vars(time)["sleep"] = _rest_if_long
timers.on_added = _note_timer
_keep_housekeeping_in_real_time()
threading.Thread(target=_keep_time, name="clock", daemon=True).start()
