"""Judges the pipeline's promise from outside: by its status, its dead letters and its vendors.

Every request ends complete, with each job done once; or failed, with each job confirmed undone; or
handed to a person. A vendor's surprise counts from the moment that it sends any word of it.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from sfnlab.vendor import Job
from sfnlab.vendor.jobs import Exchange
from sfnlab.vendor.plans import LATEST_COMMIT_SECONDS

HANDED_OVER = "Needs Attention"
FAILURES = ("Failed", "Timed Out")
UNDONE = ("CANCELLED", "FAILED")


@dataclass(frozen=True)
class Evidence:
    """What can be seen of one request, once it has had time to end."""

    status: str | None
    is_dead_letter: bool
    is_running: bool
    wanted: Collection[str]
    """The steps whose vendors it asks for."""
    lacks_approval: bool
    """It asks for an approval, and the reviewer has given none."""
    jobs: Mapping[str, Sequence[Job]]
    exchanges: Mapping[str, Sequence[Exchange]]

    @property
    def is_handed_over(self) -> bool:
        """A copy of a request that has completed is harmless: its redrive starts nothing."""
        return self.is_dead_letter and self.status != "Complete"


def breaches(seen: Evidence) -> Iterator[str]:
    """Each way in which the promise is broken, as a sentence. The same kind has the same words."""
    standing = {
        step: [job for job in jobs if (job.believed or job.status) not in UNDONE]
        for step, jobs in seen.jobs.items()
    }
    for step, jobs in standing.items():
        # A job that turns up beside its replacement, and cannot be undone, is for a person.
        is_excused = seen.is_dead_letter and seen.status == HANDED_OVER
        if sum(not (is_excused and job.is_surprise) for job in jobs) > 1:
            yield f"The {step} job was done more than once."
    if seen.lacks_approval and any(jobs for step, jobs in seen.jobs.items() if step != "vendor"):
        yield "The order was placed with no approval."
    if seen.is_running:
        yield "The execution is still running."
    elif seen.status == "Complete":
        if seen.lacks_approval:
            yield "The status is Complete, with no approval."
        for step in seen.wanted:
            if all((job.believed or job.status) != "COMPLETED" for job in standing[step]):
                yield f"The status is Complete, but the {step} job is not done."
    elif seen.is_dead_letter:
        if seen.status != HANDED_OVER:
            yield f"It is a dead letter, but its status is {seen.status or 'missing'}."
    elif seen.status in FAILURES:
        for step, jobs in standing.items():
            if jobs:
                yield f"The {step} job stands on a failed request, with no dead letter."
            elif _is_in_doubt(seen.exchanges[step]):
                yield f"It failed with no dead letter, and its {step} job is not confirmed undone."
    else:
        yield f"It has no ending: its status stays {seen.status or 'missing'}, with no dead letter."


def _is_in_doubt(exchanges: Sequence[Exchange]) -> bool:
    """Whether, for all that the vendor has told the pipeline, a job could exist."""
    in_doubt_since = None
    for each in exchanges:
        was_heard = each.call == "webhook" or (200 <= each.reply < 300 and not each.fault)
        if each.fault == "committed late":
            continue
        if was_heard and each.status in UNDONE:
            in_doubt_since = None
        elif each.call == "submit" and not 400 <= each.reply < 500:
            in_doubt_since = each.time
        elif in_doubt_since and each.call != "webhook" and each.reply == 404 and not each.fault:
            is_too_soon = each.time < in_doubt_since + LATEST_COMMIT_SECONDS
            in_doubt_since = in_doubt_since if is_too_soon else None
    return in_doubt_since is not None
