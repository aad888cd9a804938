"""How a request ends when it cannot complete: undone and failed, or handed to a person."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from . import log
from .letters import Letters
from .model import DOUBT_SECONDS, Json, Party, Step, orders_of, steps_of
from .statuses import NEEDS_ATTENTION, StatusTable
from .waits import WaitTable

# The errors that are an answer, and the status of each. After any other, a person decides.
FINAL_ERRORS = {"VendorFailed": "Failed", "Rejected": "Failed", "TimedOut": "Timed Out"}


class NotUndone(Exception):
    """The vendor has not confirmed that nothing of the job stands."""


class StillInDoubt(Exception):
    """The vendor has no such job yet, but a submission may still be on its way."""


@dataclass(frozen=True)
class Endings:
    waits: WaitTable
    statuses: StatusTable
    letters: Letters
    party_of: Callable[[Step], Party]

    def undo(self, step: Step, error: str, is_old: bool = False) -> None:
        """Returns only when nothing of the step's job stands, and nothing ever will."""
        wait = self.waits.abandon(step, error)  # From now on, no worker begins to submit it.
        if wait.undone:
            return
        may_be_sent = wait.token or is_old  # An old step's row may have expired.
        if may_be_sent and not wait.was_declined:
            report = self.party_of(step).cancel(step)
            if wait.has_a_twin(report):
                raise NotUndone(f"Two jobs have the reference {step.reference}")
            if report and report.status != "FAILED":
                raise NotUndone(f"{step.reference} is still {report.status}")
            if not report and (wait.submitted or wait.status == "COMPLETED" or wait.late_outcome):
                raise NotUndone(f"The vendor accepted {step.reference}, and now cannot find it")
            if not report and time.time() < wait.abandoned_at + DOUBT_SECONDS:
                raise StillInDoubt(f"{step.reference} may yet be committed")
        self.waits.mark_undone(step)

    def undo_orders(self, request: Json, attempts: int, error: str) -> None:
        """Undoes both halves of each order, whether finished, under way or still in the queue."""
        failures = []
        for step in orders_of(request, attempts):
            try:
                self.undo(step, error, is_old=step.request["attempt"] < request["attempt"])
            except Exception as failure:  # One vendor's outage must not leave the other's job.
                failures.append(failure)
        if failures:
            raise failures[0]

    def compensate(self, request: Json, error: str) -> None:
        """Undoes the order. The first vendor's job is kept if a redrive may still need it."""
        if not self._may_undo(request, error):
            return
        self.undo_orders(request, request["attempt"], error)
        if error in FINAL_ERRORS:
            self.undo(Step("vendor", request), error)

    def fail(self, request: Json, error: str, cause: str) -> None:
        """Records the end, once `compensate` has done what it can."""
        if not self._may_undo(request, error):
            return
        if error in FINAL_ERRORS:
            self.statuses.advance(request, FINAL_ERRORS[error], error=error)
        else:
            self.hand_over(request, error, cause)

    def hand_over(self, request: Json, error: str, cause: str) -> None:
        waits = {step.reference: self.waits.get(step.reference) for step in steps_of(request)}
        self.letters.hand_over(request, error, cause, waits)
        log.warn(request["requestId"], f"Handed to a person after {error}")
        self.statuses.advance(request, NEEDS_ATTENTION, error=error)

    def tidy_up(self, request: Json, cause: str) -> None:
        """Ends a request whose execution was stopped, or failed before it could record its end."""
        if not self._may_undo(request, "Interrupted"):
            return
        try:
            self.undo_orders(request, request["attempt"], "Interrupted")
        except StillInDoubt:
            raise
        except Exception as failure:  # The dead letter will say what may still stand.
            log.warn(request["requestId"], f"{type(failure).__name__}: {failure}")
        self.hand_over(request, "Interrupted", cause)

    def _may_undo(self, request: Json, error: str) -> bool:
        """Not if the request has ended, or has passed to another execution."""
        return self.statuses.advance(request, "Undoing", error=error).status == "Undoing"
