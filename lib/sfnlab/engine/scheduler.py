"""Runs every execution's coroutines in turn, on one thread.

A coroutine waits with `while not ready: await park()`, so waking it too often does no harm.
Cancelling one closes it, and its `finally` blocks undo what it had begun.
"""

import collections
import threading
import types
from collections.abc import Callable, Coroutine, Generator, Iterable
from typing import Any, Protocol

type Action = Callable[[], object]
type Script = Coroutine[Any, None, None]

STEPS_IN_A_TURN = 100


class Clock(Protocol):
    def now(self) -> float: ...

    def call_at(self, due: float, action: Action) -> Action:
        """Returns what cancels the call. The action may be called from any thread."""


@types.coroutine
def park() -> Generator[bool]:
    yield False


@types.coroutine
def give_way() -> Generator[bool]:
    yield True


class Fiber:
    __slots__ = "_error", "_is_queued", "_on_end", "_scheduler", "_script"

    def __init__(
        self, scheduler: Scheduler, script: Script, on_end: Callable[[Exception | None], None]
    ) -> None:
        self._scheduler, self._on_end = scheduler, on_end
        self._script: Script | None = script
        self._error: Exception | None = None
        self._is_queued = False
        self.wake()

    def wake(self, first: bool = False) -> None:
        if not self._is_queued:
            self._is_queued = True
            self._scheduler.post(self._step, first)

    def interrupt(self, error: Exception) -> None:
        """Raises the error where the script is waiting."""
        self._error = self._error or error
        self.wake(first=True)

    def cancel(self) -> None:
        if script := self._script:
            self._script = None
            script.close()

    def _step(self) -> None:
        self._is_queued = False
        if not (script := self._script):
            return
        self._scheduler.current = self
        error, self._error = self._error, None
        try:
            if script.throw(error) if error else script.send(None):
                self.wake()
            return
        except StopIteration:
            error = None
        except Exception as failure:
            error = failure
        self._script = None
        self._on_end(error)


class _Timer:
    """Every paused execution has one or two, and closures would take several times the room."""

    __slots__ = "_action", "_cancel", "_scheduler"

    def __init__(self, scheduler: Scheduler, due: float, action: Action) -> None:
        self._scheduler = scheduler
        self._action: Action | None = action
        self._cancel = scheduler.clock.call_at(due, self)

    def __call__(self) -> None:
        self._scheduler.post(lambda: self._action and self._action())

    def cancel(self) -> None:
        self._action = None
        self._cancel()


class Scheduler:
    current: Fiber

    def __init__(self, clock: Clock, on_work: Action = lambda: None) -> None:
        """`on_work` is called, from any thread, when `run` has something to do."""
        self.clock, self.now = clock, clock.now
        self.lock = threading.RLock()
        """Whoever reads or changes an execution holds it."""
        self._on_work, self._is_running = on_work, False
        self._ready = collections.deque[Action]()

    def post(self, action: Action, first: bool = False) -> None:
        """Any thread may call this without the lock."""
        (self._ready.appendleft if first else self._ready.append)(action)
        if not self._is_running:
            self._on_work()

    def run(self) -> None:
        """Returns when everything is waiting."""
        ready = self._ready
        while ready:
            with self.lock:
                self._is_running = True
                try:
                    for _ in range(STEPS_IN_A_TURN):
                        if not ready:
                            break
                        ready.popleft()()
                finally:
                    self._is_running = False

    def call_at(self, due: float, action: Action) -> Action:
        """As the clock's, except that the action runs here, and never after it is cancelled."""
        return _Timer(self, due, action).cancel

    async def sleep_until(self, due: float) -> None:
        fiber, is_due = self.current, due <= self.now()

        def ring() -> None:
            nonlocal is_due
            is_due = True
            fiber.wake()

        if not is_due:
            cancel = self.call_at(due, ring)
            try:
                while not is_due:
                    await park()
            finally:
                cancel()

    async def together(self, scripts: Iterable[Script]) -> None:
        """The first error cancels the rest, before any of them takes another step."""
        parent, running = self.current, 0
        errors: list[Exception] = []

        def on_end(error: Exception | None) -> None:
            nonlocal running
            running -= 1
            if error:
                errors.append(error)
                cancel_all()
            if error or not running:
                parent.wake(first=True)

        def cancel_all() -> None:
            for fiber in fibers:
                fiber.cancel()

        fibers = [Fiber(self, script, on_end) for script in scripts]
        running = len(fibers)
        try:
            while running and not errors:
                await park()
        finally:
            cancel_all()
        if errors:
            raise errors[0]

    async def elsewhere[T](
        self,
        submit: Callable[[Action], object],
        work: Callable[[], T],
        if_unwanted: Callable[[T], object] = lambda _: None,
    ) -> T:
        """Waits for work that blocks. `if_unwanted` gets a result that comes after a cancel."""
        fiber, is_wanted = self.current, True
        outcome: list[tuple[Any, Exception | None]] = []

        def do() -> None:
            try:
                result, error = work(), None
            except Exception as failure:
                result, error = None, failure
            self.post(lambda: deliver(result, error))

        def deliver(result: Any, error: Exception | None) -> None:
            if is_wanted:
                outcome.append((result, error))
                fiber.wake(first=True)
            elif not error:
                if_unwanted(result)

        submit(do)
        try:
            while not outcome:
                await park()
        finally:
            is_wanted = False
        result, error = outcome[0]
        if error:
            raise error
        return result  # type: ignore[no-any-return]
