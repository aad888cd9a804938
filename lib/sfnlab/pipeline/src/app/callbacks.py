"""The one wait-for-callback mechanism, shared by every step.

Any method may run twice, at the same time as another, or stop after any line. Three rules make
that safe: the first outcome recorded is the one that the workflow gets; it is recorded before the
workflow is resumed; and whoever sees both a token and an outcome resumes the workflow, however
often that has been done. A later report that disagrees goes to `disputes.py`.
"""

from collections.abc import Callable
from dataclasses import dataclass

from .letters import Letters
from .model import Json, Party, Step, Task, Wait
from .outcomes import outcome_of
from .statuses import UNDER_WAY, StatusTable
from .waits import WaitTable
from .workflow import Workflow


@dataclass(frozen=True)
class Callbacks:
    waits: WaitTable
    statuses: StatusTable
    letters: Letters
    workflow: Workflow
    party_of: Callable[[Step], Party]

    def begin(self, task: Task) -> None:
        """Stores the token, then hands the work out, unless an earlier message did."""
        if not (wait := self._admit(task)):
            return
        step = task.step
        is_redriven = step.request["attempt"] > 1
        is_due = not wait.outcome and (is_redriven or not wait.submitted)
        if is_due and self.workflow.is_waiting(task.token):
            party = self.party_of(step)
            # A redrive may come days later, when the vendor has forgotten the idempotency key.
            report = (party.look_up(step) if is_redriven else None) or party.submit(step, wait)
            outcome = outcome_of(report)
            wait = self.waits.mark_submitted(step, outcome, report.job_id)
            if outcome or wait.has_a_twin():
                self._compare(wait, outcome)
        if wait.submitted:
            self.statuses.advance(step.request, "Awaiting Vendor", step.name)
        self._resume(wait)

    def finish(
        self, reference: str, party: str, outcome: Json | None, job_id: str = ""
    ) -> Wait | None:
        """Takes a party's outcome, or None for progress. Returns None if it has no such job."""
        wait = self.waits.record(reference, party, outcome, job_id)
        if wait:
            self._resume(wait)
            self._compare(wait, outcome)
        return wait

    def time_out(self, step: Step) -> Json:
        """Settles a wait whose state timed out. The work may be done and only the news lost."""
        if self.statuses.advance(step.request, "Submitted", step.name).status not in UNDER_WAY:
            return {"status": "ABANDONED"}
        wait = self.waits.get(step.reference)
        if not (wait and wait.outcome):
            report = self.party_of(step).look_up(step)
            outcome, job_id = outcome_of(report), report.job_id if report else ""
            wait = self.waits.settle(step, outcome or {"status": "TIMED_OUT"}, job_id)
            if outcome:  # A webhook may have got there first, with other news.
                self._compare(wait, outcome)
        assert wait.outcome
        return {"status": "ABANDONED"} if wait.abandoned_for else wait.outcome

    def dead_letter(self, task: Task) -> None:
        """Fails the paused state now, unless the work went out and an answer can still come."""
        if not (wait := self._admit(task)):
            return
        if wait.submitted or wait.outcome:
            self._resume(wait)
        else:
            cause = f"The {task.step.name} step could not be submitted."
            self.workflow.fail(task.token, "DeadLettered", cause)

    def _admit(self, task: Task) -> Wait | None:
        """Only the execution that the request is waiting on may put its token in the row."""
        now = self.statuses.advance(task.step.request, "Submitted", task.step.name)
        if now.status in UNDER_WAY:
            return self.waits.store_token(task)
        if now.status == "Undoing":
            self.workflow.fail(task.token, str(now.error), "The request is being undone.")
        else:
            cause = "The request has ended, or belongs to another execution. Nothing was changed."
            self.workflow.fail(task.token, "Superseded", cause)
        return None

    def _compare(self, wait: Wait, outcome: Json | None) -> None:
        if wait.is_disputed_by(outcome):
            self.waits.keep_late(wait.reference, outcome)
            self.letters.dispute(wait)

    def _resume(self, wait: Wait) -> None:
        if wait.token and wait.abandoned_for:  # Its outcome no longer stands.
            self.workflow.fail(wait.token, wait.abandoned_for, "This step was abandoned earlier.")
        elif wait.token and wait.outcome:
            self.workflow.resume(wait.token, wait.outcome)
