"""What things use, in amounts that add up and multiply. A design is a sum of these."""

import numpy as np

from sfnlab.cost.durations import MONTH
from sfnlab.cost.prices import lambda_gb_seconds
from sfnlab.cost.scenario import Scenario
from sfnlab.cost.waits import Grid

KB_PER_GB = 1024**2
LONG_POLL_SECONDS = 20

# What the model reports but AWS does not bill as such. Every other name must be a priced meter.
UNBILLED = ("polls", "vendor_calls", "table_reads", "table_writes", "idle_receives", "busy_seconds")


class Usage:
    """Amounts by name: `3 * Usage(transitions=1) + Usage(vendor_calls=1)`."""

    __array_ufunc__ = None  # so that `array * usage` comes here

    def __init__(self, **amounts: Grid) -> None:
        self.amounts = amounts

    def __getitem__(self, name: str) -> Grid:
        return self.amounts.get(name, 0.0)

    def __add__(self, other: Usage) -> Usage:
        return Usage(**{name: self[name] + other[name] for name in self.amounts | other.amounts})

    def __mul__(self, times: Grid) -> Usage:
        return Usage(**{name: amount * times for name, amount in self.amounts.items()})

    __rmul__ = __mul__

    def __repr__(self) -> str:
        return f"Usage({', '.join(f'{name}={amount}' for name, amount in self.amounts.items())})"


def running(s: Scenario, seconds: Grid, memory_mb: Grid) -> Usage:
    """More time inside an invocation that is already counted."""
    return _compute(s, seconds * memory_mb / 1024) + Usage(busy_seconds=seconds)


def logs(s: Scenario, kb: Grid) -> Usage:
    return Usage(log_gb=kb / KB_PER_GB, log_stored_gb=kb / KB_PER_GB * s.retention / MONTH)


def invocation(s: Scenario, seconds: Grid, memory_mb: Grid, log_kb: Grid) -> Usage:
    once = _compute(s, lambda_gb_seconds(seconds * 1000, memory_mb)) + logs(s, log_kb)
    return (once + Usage(invocations=1, busy_seconds=seconds)) * (1 + s.retry_share)


def handler(s: Scenario) -> Usage:
    """A function that does a request's real work."""
    return invocation(s, s.handler_time, s.handler_memory_mb, s.handler_log_kb)


def light_function(s: Scenario) -> Usage:
    """A function that only polls."""
    return invocation(s, s.poll_time, s.poll_memory_mb, s.poll_log_kb)


def vendor_call(s: Scenario) -> Usage:
    return Usage(vendor_calls=1 + s.retry_share)


def task(s: Scenario) -> Usage:
    """A Task state that calls a function. Each retry is another transition."""
    return Usage(transitions=1 + s.retry_share)


def express(seconds: Grid) -> Usage:
    """An Express execution of 64 MB. Rounding up to 100 ms adds 50 ms on average."""
    return Usage(express_requests=1, express_gb_seconds=(seconds + 0.05) * 64 / 1024)


def webhook(s: Scenario) -> Usage:
    """A request through API Gateway to a function, which updates the token's row."""
    return Usage(api_requests=1) + handler(s) + write(s.row_kb + s.token_kb)


def send(s: Scenario) -> Usage:
    return Usage(queue_requests=_chunks(s.message_kb, 64))


def consume(s: Scenario) -> Usage:
    """A trigger receives a message, again if the function fails, and deletes it."""
    return send(s) * (1 + s.retry_share) + Usage(queue_requests=1)


def idle_trigger(s: Scenario) -> Usage:
    """A month of one SQS trigger asking an empty queue for work."""
    return Usage(idle_receives=s.idle_pollers * MONTH / LONG_POLL_SECONDS)


def write(kb: Grid) -> Usage:
    return Usage(table_writes=1, write_units=_chunks(kb, 1))


def read(kb: Grid) -> Usage:
    """A strongly consistent read."""
    return Usage(table_reads=1, read_units=_chunks(kb, 4))


def scan(mean_kb: Grid) -> Usage:
    """An eventually consistent read of many rows. Rounding up adds half a block on average."""
    return Usage(
        table_reads=_chunks(mean_kb, 1024), read_units=np.maximum(mean_kb / 4 + 0.5, 1) / 2
    )


def stored(s: Scenario, kb: Grid) -> Usage:
    return Usage(table_gb=kb / KB_PER_GB * s.retention / MONTH)


def _compute(s: Scenario, gb_seconds: Grid) -> Usage:
    return Usage(arm_gb_seconds=gb_seconds) if s.arm else Usage(gb_seconds=gb_seconds)


def _chunks(kb: Grid, size: int) -> Grid:
    return np.maximum(np.ceil(kb / size), 1)
