"""The drills. Every public `async def` in this package's modules is one.

Its name and its docstring make its row of the scoreboard.
"""

import importlib
import inspect
import pkgutil
from collections.abc import Callable, Iterator

from sfnlab.drills.stage import Script
from sfnlab.drills.trial import Trial

# The order of the scoreboard. A module that is not named here comes last.
FIRST = [
    *("entry", "refusals", "submitting", "webhooks", "signatures", "timeouts", "approvals"),
    *("orders", "latecomers", "disputes", "nonsense", "stops", "repeats", "every_step", "telling"),
]


def _found() -> Iterator[tuple[str, Callable[[Trial], Script]]]:
    modules = [module.name for module in pkgutil.iter_modules(__path__)]
    for module in dict.fromkeys([*FIRST, *modules]):
        for name, value in vars(importlib.import_module(f"{__name__}.{module}")).items():
            is_own = getattr(value, "__module__", "") == f"{__name__}.{module}"
            if is_own and inspect.iscoroutinefunction(value) and not name.startswith("_"):
                yield name.replace("_", " "), value


DRILLS = dict(_found())
