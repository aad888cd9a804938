"""Chooses among the designs, and says in words what the numbers mean.

A design that resumes a workflow does more than one that only stores a result, so the two kinds
are never ranked against each other.
"""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sfnlab.asl.loops import HISTORY_LIMIT
from sfnlab.cost.durations import DAY, YEAR
from sfnlab.cost.model import Estimate, estimates
from sfnlab.cost.scenario import Scenario
from sfnlab.cost.waits import Grid
from sfnlab.cost.wording import at_least, count, dollars, duration, listed, share

KINDS = {True: "Resumes a workflow", False: "Only stores the result"}
PATTERNS = {"poll": "polling workflow", "sync": ".sync workflow", "callback": "callback"}
TEMPLATE_TIMEOUT = DAY  # the reference pipeline's VendorTimeoutSeconds
# AWS raises these on request, so passing one is a note and not a failure.
QUOTAS = {
    "concurrency": (1000, "functions running"),
    "open_executions": (1_000_000, "executions open"),
}

Estimates = dict[str, Estimate]


@dataclass(frozen=True)
class Timeout:
    needed_s: float  # the shortest that fails no more than `max_failed_share`
    template_s: float
    template_failed_share: float

    @classmethod
    def of(cls, s: Scenario) -> Timeout:
        failed = round(float(s.distribution.beyond(TEMPLATE_TIMEOUT)), 9)
        return cls(s.distribution.longest(but_for=s.max_failed_share), TEMPLATE_TIMEOUT, failed)


def recommend(scenario: Scenario | str | Path | None = None, /, **changes: Any) -> str:
    """The cheapest design of each kind that does the job, and what it needs."""
    s = Scenario.of(scenario, **changes)
    return "\n".join(advice(s, estimates(s)))


def advice(s: Scenario, found: Estimates) -> list[str]:
    """The recommendation, in short paragraphs."""
    resuming, storing = (best(s, found, resumes_workflow=kind) for kind in KINDS)
    if not resuming and not storing:
        return [f"No design {_demands(s)}.", *_timeout(s)]
    if resuming:
        first = f"Choose {resuming} to resume a workflow: {_terms(found[resuming])}."
        first = " ".join([first, *_rivals(s, found, resuming)])
    else:
        first = f"No design that resumes a workflow {_demands(s)}."
    second = f"Polling every {duration(s.poll)}, no design without a workflow {_demands(s)}."
    if storing:
        second = (
            f"If you only need the result stored, with no workflow, the cheapest is {storing}: "
            f"{_terms(found[storing])}."
        )
    named = {name: found[name] for name in (resuming, storing) if name}
    return [first, second, *_needs(named), *_timeout(s)]


def best(s: Scenario, found: Estimates, **like: object) -> str | None:
    """The cheapest design that may be recommended, of those whose columns have these values."""
    fit = [name for name, each in found.items() if like.items() <= each.items()]
    fit = [name for name in fit if qualifies(s, found[name])]
    return min(fit, key=lambda name: found[name]["monthly_usd"], default=None)


def qualifies(s: Scenario, found: Any) -> Grid:
    """Whether an estimate, or each row of a table, may be recommended."""
    prompt = found["delay_s"] <= (np.inf if s.max_delay is None else s.max_delay)
    return prompt & np.logical_not(fails(s, found) | found["second_hand"])


def fails(s: Scenario, found: Any) -> Grid:
    return found["failed_share"] > s.max_failed_share


def objection(s: Scenario, each: Estimate) -> str:
    """Why a design is not recommended, or nothing if it may be."""
    if fails(s, each) or np.isnan(each["delay_s"]):
        return f"fails {_too_many(s, each['failed_share'])} of requests"
    if each["second_hand"]:
        return "has unverified prices"
    return "" if qualifies(s, each) else f"is {duration(each['delay_s'])} late"


def largest_part(each: Estimate) -> str:
    service, usd = max(each["by_service"].items(), key=lambda part: part[1])
    return f"{usd / each['monthly_usd']:.0%} on {service}" if usd else "all free"


def by_kind(s: Scenario, found: Estimates) -> dict[str, list[str]]:
    """Each kind's designs, cheapest first. One that fails comes last whatever it costs."""
    order = sorted(found, key=lambda name: (fails(s, found[name]), found[name]["monthly_usd"]))
    kinds = {
        heading: [name for name in order if found[name]["resumes_workflow"] == kind]
        for kind, heading in KINDS.items()
    }
    return {heading: names for heading, names in kinds.items() if names}


def readable(s: Scenario, each: Estimate) -> dict[str, str]:
    """A design's main figures as text, by heading."""
    failing = fails(s, each)
    return {
        "A month": ("FAILS " if failing else "") + dollars(each["monthly_usd"]),
        "Per 1,000 done": dollars(each["usd_per_1000"]),
        "Delay": duration(each["delay_s"]),
        "Job API calls" if s.job == "aws" else "Vendor calls": count(each["vendor_calls"]),
        "Failed": _too_many(s, each["failed_share"]) if failing else share(each["failed_share"]),
    }


def describe(s: Scenario, without: Collection[str] = ()) -> str:
    """The workload in a line. A chart leaves out the keys that are its axes."""
    shape = "observed" if s.waits else s.shape
    tail = f", {share(s.review_share)} in review" if s.review_share else ""
    parts = {
        "requests": f"{count(s.requests)} {'AWS jobs' if s.job == 'aws' else 'requests'} a month",
        "wait": f"mean wait {duration(s.distribution.mean)} ({shape}{tail})",
        "poll": f"polling every {duration(s.poll)}",
        "backoff": f"backing off {s.backoff:g}x to {duration(s.max_poll)}" if s.backoff > 1 else "",
        "steps": f"{s.steps:g} other states" if s.steps else "",
        "lost_share": f"{share(s.lost_share)} of webhooks lost" if s.lost_share else "",
        "region": s.region,
    }
    return ", ".join(text for key, text in parts.items() if text and key not in without)


def caveats(s: Scenario, found: Estimates) -> list[str]:
    """What a reader must know before trusting the table."""
    notes = list(s.waits.notes) if s.waits else []
    limits = {
        "history": f"the limit of {HISTORY_LIMIT:,} history events",
        "express": "the five minutes that an Express workflow can last",
        "timeout": f"the timeout of {duration(s.timeout)}",
    }
    failing: dict[str, list[str]] = {}
    for name, each in found.items():
        if fails(s, each):
            limit = limits.get(each["limit"], each["limit"])
            how = f"{_too_many(s, each['failed_share'])} of requests fail at {limit}"
            failing.setdefault(how, []).append(name)
    notes += [f"{', '.join(names)}: {how}." for how, names in failing.items()]
    for column, (quota, what) in QUOTAS.items():
        if over := [name for name, each in found.items() if each[column] > quota]:
            notes.append(f"{', '.join(over)}: over the default quota of {quota:,} {what} at once.")
    for name in (name for name, each in found.items() if each["second_hand"]):
        notes.append(f"{name}: its prices are unverified, so it is never recommended.")
    return notes + _needs(found)


def _rivals(s: Scenario, found: Estimates, chosen: str) -> list[str]:
    """How the best workflow of each other pattern compares."""
    sentences = []
    for pattern, noun in PATTERNS.items():
        like = {"pattern": pattern, "resumes_workflow": True}
        entered = [name for name in found if like.items() <= found[name].items()]
        if chosen in entered or not entered:
            continue
        if rival := best(s, found, **like):
            usd, delay = dollars(found[rival]["monthly_usd"]), duration(found[rival]["delay_s"])
            sentences.append(f"The best {noun}, {rival}, costs {usd} and is {delay} late.")
        else:
            reasons = listed([f"{name} {objection(s, found[name])}" for name in entered])
            sentences.append(f"No {noun} will do: {reasons}.")
    return sentences


def _needs(found: Estimates) -> list[str]:
    sentences = []
    for needs in dict.fromkeys(each["needs"] for each in found.values() if each["needs"]):
        names = [name for name, each in found.items() if each["needs"] == needs]
        sentences.append(f"{listed(names)} {'need' if names[1:] else 'needs'} {needs}.")
    return sentences


def _timeout(s: Scenario) -> list[str]:
    """Says what timeout the waits need, if the scenario's or the template's is too short."""
    timeout = Timeout.of(s)
    if timeout.needed_s <= min(s.timeout, TEMPLATE_TIMEOUT):
        return []
    text = f"These waits need a timeout of at least {at_least(timeout.needed_s)}"
    text += ", and no workflow lasts over a year." if timeout.needed_s > YEAR else "."
    if timeout.needed_s > TEMPLATE_TIMEOUT:
        text += (
            " The reference pipeline's template sets VendorTimeoutSeconds to 24 hours, "
            f"which would fail {_too_many(s, timeout.template_failed_share)} of requests."
        )
    return [text]


def _demands(s: Scenario) -> str:
    prompt = "" if s.max_delay is None else f" and is at most {duration(s.max_delay)} late"
    return f"keeps failures within {share(s.max_failed_share)} of requests{prompt}"


def _too_many(s: Scenario, failed: float) -> str:
    """A share that is over the limit, worded so that it does not round to the limit."""
    return f"over {share(failed)}" if share(failed) == share(s.max_failed_share) else share(failed)


def _terms(found: Estimate) -> str:
    usd, calls = dollars(found["monthly_usd"]), count(found["vendor_calls"])
    return f"{usd} a month, {duration(found['delay_s'])} late, with {calls} calls to the job's API"
