"""Waits for a condition, with a deadline and, in a live notebook, a note of what is awaited."""

import time
from collections.abc import Callable

from sfnlab.workshop.kernel import status_line

QUIET_SECONDS = 2


def wait_for[T](
    condition: Callable[[], T | None],
    what: str,
    seconds: float = 30,
    explain: Callable[[], str] = str,
) -> T:
    began = time.monotonic()
    with status_line() as show:
        while not (value := condition()):
            waited = time.monotonic() - began
            if waited > seconds:
                raise TimeoutError(f"Waited {seconds:g} s for {what}.\n\n{explain()}".strip())
            if waited > QUIET_SECONDS:
                show(f"Waiting for {what}: {waited:.0f} s")
            time.sleep(min(0.02 + waited / 10, 0.25))
    return value
