"""Knows whether any thread of this process is working, and keeps the clock's timers.

A thread rests while it waits on a Condition (and so on an Event, a Semaphore, a Queue or a Future)
or for another thread. Whoever wakes it marks it as working before going on, so work that is handed
from one thread to another never looks like quiet.
"""

import contextlib
import heapq
import itertools
import math
import queue
import threading
import time
import traceback
import types
from collections.abc import Callable, Iterator
from typing import Any

# A loop that looks again as soon as this is at work, not at rest.
BRIEF_SECONDS = 0.01

working: dict[object, float] = {}
"""Each working thread or process, and the real time at which it began."""
_lock = threading.RLock()  # the garbage collector can wake a thread from anywhere
_when_quiet: list[Any] = []
_monotonic = time.monotonic
_this_thread = threading.local()


def begin(worker: object) -> None:
    with _lock:
        working.setdefault(worker, _monotonic())


def end(worker: object) -> bool:
    """Says whether it was working."""
    with _lock:
        was_working = working.pop(worker, None) is not None
        while _when_quiet and not working:
            _when_quiet.pop().release()
    return was_working


@contextlib.contextmanager
def resting() -> Iterator[None]:
    was_working = end(thread := threading.current_thread())
    try:
        yield
    finally:
        if was_working:
            begin(thread)


def wait_until_quiet(seconds: float) -> bool:
    with _lock:
        if not working:
            return True
        (signal := threading.Lock()).acquire()
        _when_quiet.append(signal)
    signal.acquire(timeout=max(seconds, 0))
    with _lock:
        if signal in _when_quiet:
            _when_quiet.remove(signal)
        return not working


class Timers:
    """Actions in the order of their time on the clock. An action must not block."""

    def __init__(self) -> None:
        self._heap: list[list[Any]] = []
        self._order = itertools.count()
        self._cancelled = 0
        self.on_added: Callable[[float], None] = lambda due: None

    def call_at(self, due: float, action: Callable[[], object]) -> Callable[[], None]:
        """Returns a function that cancels the call."""
        entry = [due, next(self._order), action]
        with _lock:
            heapq.heappush(self._heap, entry)
        self.on_added(due)
        return types.MethodType(self._cancel, entry)  # a quarter of the size of a closure

    def next_due(self) -> float:
        with _lock:
            while self._heap and self._heap[0][2] is None:
                heapq.heappop(self._heap)
                self._cancelled -= 1
            return float(self._heap[0][0]) if self._heap else math.inf

    def fire_one(self, now: float) -> bool:
        """Says whether one was due."""
        with _lock:
            if self.next_due() > now:
                return False
            entry = heapq.heappop(self._heap)
            action, entry[2] = entry[2], None
        try:
            action()
        except Exception:
            traceback.print_exc()
        return True

    def _cancel(self, entry: list[Any]) -> None:
        with _lock:
            self._cancelled += entry[2] is not None
            entry[2] = None
            if self._cancelled > 100 + len(self._heap) / 2:
                self._heap = sorted(each for each in self._heap if each[2])
                self._cancelled = 0


timers = Timers()


class on_the_clock:
    """Makes this thread's timed waits inside the block timers. Others stay in real time."""

    def __enter__(self) -> None:
        self._before = getattr(_this_thread, "is_on_the_clock", False)
        _this_thread.is_on_the_clock = True

    def __exit__(self, *_: object) -> None:
        _this_thread.is_on_the_clock = self._before


class _Waiter:
    """Stands in for the bare lock that a Condition releases to wake a thread."""

    def __init__(self) -> None:
        self._thread = threading.current_thread()
        self._gate = threading.Lock()
        self._gate.acquire()
        self._is_over = self._is_resting = self.was_notified = False

    def release(self, notified: bool = True) -> None:
        with _lock:
            self.was_notified |= notified
            if not self._is_over:
                self._is_over = True
                if self._is_resting:
                    working[self._thread] = _monotonic()
                self._gate.release()

    def wait(self, seconds: float | None) -> None:
        if seconds is not None and seconds <= 0:
            return
        cancel = None
        if seconds is not None and getattr(_this_thread, "is_on_the_clock", False):
            cancel = timers.call_at(time.time() + seconds, lambda: self.release(notified=False))
            seconds = None
        with _lock:
            if not self._is_over and (seconds is None or seconds > BRIEF_SECONDS):
                self._is_resting = end(self._thread)
        try:
            self._gate.acquire(timeout=-1 if seconds is None else seconds)
        finally:
            if not self._is_over:
                self.release(notified=False)
            if cancel:
                cancel()


def _wait(condition: Any, timeout: float | None = None) -> bool:
    if not condition._is_owned():
        raise RuntimeError("cannot wait on un-acquired lock")
    condition._waiters.append(waiter := _Waiter())
    saved = condition._release_save()
    try:
        waiter.wait(timeout)
    finally:
        condition._acquire_restore(saved)
        if not waiter.was_notified:
            condition._waiters.remove(waiter)
    return waiter.was_notified


def count_threads() -> None:
    """Counts every thread that starts from here on."""
    kind: Any = threading.Thread
    start, live, join = kind.start, kind._bootstrap_inner, kind.join

    def start_working(thread: Any) -> None:
        if not thread._started.is_set():
            thread.joiners = []
            begin(thread)
        try:
            start(thread)
        except RuntimeError:
            if not thread._started.is_set():
                end(thread)
            raise

    def live_and_end(thread: Any) -> None:
        try:
            live(thread)
        finally:
            with _lock:
                for waiter in vars(thread).pop("joiners", []):
                    waiter.release()
                end(thread)

    def rest_until_ended(thread: Any, timeout: float | None = None) -> None:
        waiter = None
        with _lock:
            if hasattr(thread, "joiners") and thread is not threading.current_thread():
                thread.joiners.append(waiter := _Waiter())
        if waiter:
            waiter.wait(timeout)
            timeout = None if waiter.was_notified else 0
        join(thread, timeout)

    kind.start, kind._bootstrap_inner, kind.join = start_working, live_and_end, rest_until_ended
    vars(queue)["SimpleQueue"] = vars(queue)["_PySimpleQueue"]  # the one in C waits out of sight
    setattr(threading.Condition, "wait", _wait)  # noqa: B010
