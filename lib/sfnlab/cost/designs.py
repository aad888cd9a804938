"""The ways to wait for a job. Each is one function from a scenario to what it uses.

All of them take a request from a queue, submit its job, and store the result.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Literal

import numpy as np

from sfnlab.asl import count
from sfnlab.asl.loops import HISTORY_LIMIT
from sfnlab.cost import usage as use
from sfnlab.cost.durations import MINUTE, MONTH, YEAR
from sfnlab.cost.polling import Polled, messages, per_finished, poll
from sfnlab.cost.scenario import LONGEST_FUNCTION, Scenario
from sfnlab.cost.usage import Usage
from sfnlab.cost.waits import Grid

LONGEST_EXPRESS = 5 * MINUTE
ALLOW_RECURSION = (
    "RecursiveLoop set to Allow, or Lambda stops a function that sends itself messages "
    "after about 16 of them"
)


@dataclass(frozen=True)
class Plan:
    """Unless it says otherwise, a design polls and has no workflow."""

    each_request: Usage
    each_month: Usage = field(default_factory=Usage)
    delay: Grid = 0.0  # from the job finishing to our noticing, in seconds
    failed: Grid = 0.0  # the share of requests that hit `limit`
    limit: Grid = "timeout"
    open_seconds: Grid = 0.0  # how long a request keeps a Standard execution open
    _: KW_ONLY
    pattern: Literal["poll", "sync", "callback"] = "poll"
    resumes_workflow: bool = False  # if not, it only stores the result
    needs: str = ""  # what whoever builds it must not forget


Design = Callable[[Scenario], Plan | None]  # None if it cannot wait for this kind of job
DESIGNS: dict[str, Design] = {}


def design[D: Design](function: D) -> D:
    """Adds a design to every table, chart and recommendation."""
    DESIGNS[function.__name__.replace("_", "-")] = function
    return function


@design
def lambda_poll(s: Scenario) -> Plan:
    """A function asks about the job, then sends itself a delayed message to ask again."""
    polled = _polled(s)
    each = _intake(s) + polled.polls * _ask(s) + polled.messages * _relay(s)
    delay = polled.delay + s.poll_time
    return Plan(each, use.idle_trigger(s), delay, polled.failed, needs=ALLOW_RECURSION)


@design
def sleeping_lambda(s: Scenario) -> Plan:
    """A function sleeps between polls, and hands over to a new one before it times out."""
    polled = _polled(s)
    shifts = np.maximum(
        poll(s.distribution, LONGEST_FUNCTION, s.timeout).polls, polled.seconds / LONGEST_FUNCTION
    )
    each = (
        _intake(s)
        + polled.polls * (_ask(s) + use.logs(s, s.poll_log_kb))
        + shifts * _relay(s)
        + use.running(s, polled.seconds, s.poll_memory_mb)
    )
    delay = polled.delay + s.poll_time
    return Plan(each, use.idle_trigger(s), delay, polled.failed, needs=ALLOW_RECURSION)


@design
def state_machine_poll(s: Scenario) -> Plan:
    """A Standard workflow loops through Wait, Task and Choice."""
    # A Task writes 5 events and 3 more for a retry; a Wait or a Choice writes 2.
    task_events = 5 + 3 * s.retry_share
    outside_the_loop = 2 + task_events + 5 * (1 + s.steps)  # start and end, submit, store, steps
    polled = _polled(s, most_polls=(HISTORY_LIMIT - outside_the_loop) // (2 + task_events + 2))
    submit = use.task(s) + use.handler(s) + use.vendor_call(s)
    lap = Usage(transitions=2) + use.task(s) + use.light_function(s) + _ask(s)
    return Plan(
        _standard(s, polled.failed) + submit + polled.polls * lap,
        use.idle_trigger(s),
        polled.delay + s.poll_time,
        polled.failed,
        np.where(polled.cut_short, "history", "timeout"),
        polled.seconds,
        resumes_workflow=True,
    )


@design
def express_poll(s: Scenario) -> Plan:
    """An Express workflow runs the same loop. It is billed by time, and lasts five minutes."""
    working = s.handler_time + s.poll_time
    polled = _polled(s, latest=LONGEST_EXPRESS - np.maximum(working, 0.001))
    # One that fails goes on waiting until AWS ends it.
    overrun = polled.cut_short * polled.failed * (LONGEST_EXPRESS - working - polled.end)
    each = (
        _starter(s)
        + use.express(polled.seconds + working + overrun)
        + use.handler(s)
        + use.vendor_call(s)
        + polled.polls * (use.light_function(s) + _ask(s))
        + (1 - polled.failed) * _result(s)
    )
    return Plan(
        each,
        use.idle_trigger(s),
        polled.delay + s.poll_time,
        polled.failed,
        np.where(polled.cut_short, "express", "timeout"),
        resumes_workflow=True,
        needs="a job that is safe to submit twice, because an Express workflow may run twice",
    )


@design
def sweeper(s: Scenario) -> Plan:
    """One function wakes on a timer, and asks about every request that is still open."""
    waits, backed_off = s.distribution, _polled(s)
    failed = waits.beyond(s.timeout)
    # Requests arrive at any moment between two sweeps, so the next is half an interval away.
    checks = np.where(s.backoff > 1, backed_off.polls, waits.mean_until(s.timeout) / s.poll + 1)
    delay = np.where(s.backoff > 1, backed_off.delay, s.poll / 2)
    each = _intake(s) + use.write(s.row_kb)
    monthly = use.idle_trigger(s) + _sweeps(s, s.poll, checks)
    return Plan(each, monthly, delay + s.poll_time, failed, needs=ALLOW_RECURSION)


@design
def callback(s: Scenario) -> Plan:
    """The reference pipeline: the workflow pauses, and the vendor's webhook resumes it."""
    status, token = use.write(s.row_kb), use.write(s.row_kb + s.token_kb)
    # Vendor, What next? and Record success. The last calls the steward.
    states = Usage(transitions=count.START_AND_END + 1 + s.steps) + 2 * use.task(s) + use.send(s)
    worker = use.consume(s) + use.handler(s) + use.vendor_call(s) + 2 * (token + status)
    steward = use.handler(s) + status
    kept = use.stored(s, 2 * s.row_kb + s.token_kb)
    each = _starter(s) + status + states + worker + steward + kept
    plan = _resumed(s, each, triggers=3, on_timeout=use.task(s) + status)
    # After a timeout, Compensate cancels the job and marks its row twice. It and Record failure
    # each check the status first. The failed execution's event then goes through a queue to a
    # function, which finds nothing left to do.
    compensate = use.task(s) + use.handler(s) + use.vendor_call(s) + 2 * (status + token)
    tidy_up = use.send(s) + use.consume(s) + use.handler(s) + status
    return replace(
        plan,
        each_request=plan.each_request + s.distribution.beyond(s.timeout) * (compensate + tidy_up),
        each_month=plan.each_month + Usage(alarms=6, secret_reads=_secret_reads(s)),
        open_seconds=_open_seconds(s),
    )


@design
def callback_with_sweep(s: Scenario) -> Plan:
    """The reference pipeline, with a slow sweeper that finds the results whose webhook was lost."""
    # The sweeper delivers each lost webhook itself, and only once.
    delivered = {"lost_share": 0.0, "duplicate_share": s.duplicate_share * (1 - s.lost_share)}
    plan, waits = callback(s.model_copy(update=delivered)), s.distribution
    checks = waits.mean_until(s.timeout) / s.safety_sweep + s.lost_share
    return replace(
        plan,
        each_month=plan.each_month + use.idle_trigger(s) + _sweeps(s, s.safety_sweep, checks),
        delay=plan.delay + s.lost_share * np.minimum(s.safety_sweep, s.timeout) / 2,
        needs=ALLOW_RECURSION,
    )


@design
def durable_function(s: Scenario) -> Plan:
    """A Lambda durable function waits for the webhook, in place of a state machine."""
    checkpoints = 3 * s.message_kb / use.KB_PER_GB  # the input once, and the result twice
    operations = 1 + 3 + 1 + s.steps + s.retry_share  # start, waitForCallback, store, the others
    each = (
        _intake(s)
        + Usage(durable_operations=operations)
        + Usage(durable_written_gb=1, durable_retained_gb=s.retention / MONTH) * checkpoints
        + 2 * use.handler(s)  # the starter, and the replay after the callback
        + use.write(s.row_kb + s.token_kb)
    )
    return _resumed(s, each, triggers=1, on_timeout=Usage(durable_operations=1))


@design
def sync(s: Scenario) -> Plan | None:
    """One Task state starts an AWS job with .sync, and Step Functions waits for it."""
    if s.job != "aws":
        return None
    failed = s.distribution.beyond(s.timeout)
    return Plan(
        _standard(s, failed) + Usage(transitions=1, vendor_calls=1),
        use.idle_trigger(s),
        s.event_delay,
        failed,
        open_seconds=s.distribution.mean_until(s.timeout),
        pattern="sync",
        resumes_workflow=True,
    )


@design
def event_callback(s: Scenario) -> Plan | None:
    """An AWS job carries the task token, and its EventBridge event has a function return it."""
    plan = sync(s)
    return plan and replace(
        plan,
        each_request=plan.each_request + use.handler(s),  # AWS's own events are free
        delay=plan.delay + s.handler_time,
        pattern="callback",
    )


def _polled(s: Scenario, **limits: Grid) -> Polled:
    return poll(s.distribution, s.poll, s.timeout, s.backoff, s.max_poll, **limits)


def _starter(s: Scenario) -> Usage:
    return use.consume(s) + use.handler(s)


def _result(s: Scenario) -> Usage:
    return use.write(s.row_kb) + use.stored(s, s.row_kb)


def _intake(s: Scenario) -> Usage:
    """One function takes the request from the entry queue and submits it. A result is stored."""
    return _starter(s) + use.vendor_call(s) + _result(s)


def _standard(s: Scenario, failed: Grid) -> Usage:
    """A Standard workflow apart from its job. Its last state stores the result."""
    around = Usage(transitions=count.START_AND_END + s.steps)
    finishing: Usage = (1 - failed) * (Usage(transitions=1) + _result(s))
    return _starter(s) + around + finishing


def _ask(s: Scenario) -> Usage:
    return Usage(polls=1) + use.vendor_call(s)


def _relay(s: Scenario) -> Usage:
    """A delayed message that wakes a polling function."""
    return use.send(s) + use.consume(s) + use.light_function(s)


def _sweeps(s: Scenario, every: Grid, checks: Grid) -> Usage:
    """A month of sweeps that look at each request `checks` times."""
    sweeps, looks = MONTH / every, s.requests * checks
    calls = np.maximum(looks / s.sweep_batch, _occupied(sweeps, looks))
    work = calls * s.sweep_check_time
    # A sweep too long for its interval is shared among as many functions as it takes.
    functions = np.maximum(np.ceil(work / sweeps / np.minimum(every, LONGEST_FUNCTION)), 1)
    relays = (functions + messages(every) - 1) * _relay(s)
    scan = (1 + s.retry_share) * use.scan(looks / sweeps * s.row_kb)
    month: Usage = (
        sweeps * (Usage(polls=1) + relays + scan)
        + calls * use.vendor_call(s)
        + use.running(s, work, s.poll_memory_mb)
    )
    return month


def _resumed(s: Scenario, each: Usage, triggers: int, on_timeout: Usage) -> Plan:
    """Adds the webhook. A request that gets none sits until the timeout, then asks the vendor."""
    waits, row = s.distribution, s.row_kb + s.token_kb
    overdue = waits.beyond(s.timeout)
    answered = (1 - overdue) * (1 - s.lost_share)
    asking = on_timeout + use.handler(s) + use.read(row) + use.vendor_call(s) + use.write(row)
    each += answered * (1 + s.duplicate_share) * use.webhook(s) + (1 - answered) * asking

    secret = Usage(secrets=1, secret_reads=2 * _secret_reads(s))  # to submit, and in the webhook
    rescued = s.lost_share * (s.timeout < YEAR)  # at a year, AWS ends the execution outright
    failed = overdue + (1 - overdue) * (s.lost_share - rescued)
    late = per_finished(rescued * (s.timeout - waits.mean_until(s.timeout)), failed)
    monthly = triggers * use.idle_trigger(s) + secret
    delay = s.handler_time + late
    return Plan(each, monthly, delay, failed, pattern="callback", resumes_workflow=True)


def _secret_reads(s: Scenario) -> Grid:
    """A month of one function's reads. It keeps the vendor's secret for a minute."""
    return _occupied(MONTH / MINUTE, s.requests)


def _open_seconds(s: Scenario) -> Grid:
    return (1 - s.lost_share) * s.distribution.mean_until(s.timeout) + s.lost_share * s.timeout


def _occupied(slots: Grid, arrivals: Grid) -> Grid:
    """How many of the slots get at least one of the random arrivals."""
    return -slots * np.expm1(-arrivals / slots)
