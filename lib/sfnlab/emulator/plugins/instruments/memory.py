"""Gives back the memory of executions that nobody can want any more."""

import ctypes
import gc
import sys
from collections.abc import Callable
from typing import Any

from localstack.services.edge import ROUTER
from localstack.utils.threads import TMP_THREADS

from sfnlab.emulator.plugins.stepfunctions.provider import ENGINE

ON_FORGET: list[Callable[[], None]] = []
WORTH_COLLECTING = 5_000  # history events. Collecting takes a fifth of a second


def _forget(_request: Any) -> dict[str, Any]:
    """Deleting a state machine does not do this, because a lesson that replaces one shows both."""
    events = ENGINE.forget_deleted()
    for forget in ON_FORGET:
        forget()
    TMP_THREADS[:] = [thread for thread in TMP_THREADS if getattr(thread, "is_alive", bool)()]
    if events > WORTH_COLLECTING:
        gc.collect()
        if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
            trim(0)
    return {}


ROUTER.add("/_sfnlab/forget", _forget)
