"""What happens when a vendor's report disagrees with what the pipeline has acted on.

Webhooks can come in any order, so the report only raises the question. The vendor's API answers it.
That API can lag behind its webhooks, so it is asked again later, unless a person has been told.
"""

from dataclasses import dataclass

from .endings import Endings, NotUndone
from .model import ERRORS, Json, Step, Wait, execution_name, fingerprint_of, steps_of
from .statuses import NEEDS_ATTENTION, UNDER_WAY, StatusTable
from .waits import WaitTable
from .workflow import Workflow

TOLD = "A person has been told."


class NotEnded(Exception):
    """The request cannot be handed over until its execution has finished with it."""


@dataclass(frozen=True)
class Disputes:
    waits: WaitTable
    statuses: StatusTable
    workflow: Workflow
    endings: Endings

    def settle(self, reference: str, is_overdue: bool, is_second_look: bool = False) -> None:
        """Makes the status true again. It raises to be tried later, until it is overdue."""
        wait = self.waits.get(reference)
        assert wait
        request = self._latest_request(wait)
        step = Step.with_reference(reference, request)
        job = f"The {step.name} job of attempt {step.request['attempt']}"
        try:
            result = self._put_right(step, wait, request)
        except Exception as failure:
            if not is_overdue:
                self.statuses.note(request, reference, f"{job} is in doubt.", is_settled=False)
                raise
            self.waits.abandon(step, "VendorFailed", again=True)  # So no redrive relies on it.
            cause = f"{job} is not as the status had it, and could not be put right: {failure}"
            if self._halt(request, "Disputed", cause) == "Undoing":
                raise NotEnded(cause) from None
            self.endings.hand_over(request, "Disputed", cause)
        else:
            note = f"{job} was reported on again. {result}"
            self.statuses.note(request, reference, note, is_settled=True)
            if result != TOLD and not is_second_look:
                self.endings.letters.look_again(wait)

    def _put_right(self, step: Step, wait: Wait, request: Json) -> str:
        """Returns what came of it, as a sentence."""
        report = self.endings.party_of(step).look_up(step) if wait.is_relied_on else None
        if wait.has_a_twin(report):
            raise NotUndone("Two jobs have its reference. Settle both by hand, and do not redrive")
        if report and report.status == "COMPLETED":
            return "Its vendor confirms that it is done."

        error = wait.abandoned_for or ERRORS.get(str(wait.status), "VendorFailed")
        self.waits.abandon(step, error, again=True)
        cause = f"The vendor changed its mind about the {step.name} job."
        is_needed = step.request["attempt"] == request["attempt"]
        status = (
            self._halt(request, error, cause) if is_needed else self.statuses.of(request).status
        )
        # The goods may have gone, or a person may have settled it. So it is for a person to say.
        if status == NEEDS_ATTENTION or (is_needed and status == "Complete"):
            self.endings.hand_over(request, "Disputed", cause)
            return TOLD
        self.endings.undo(step, error)
        return "Its vendor confirms that it is undone."

    def _halt(self, request: Json, error: str, cause: str) -> str:
        """Sends a running execution down its path for failures. Returns the status."""
        status = self.statuses.of(request).status
        if status in UNDER_WAY:
            status = self.statuses.advance(request, "Undoing", error=error).status
        if status is None:
            raise NotEnded("The request has just been redriven")
        if status == "Undoing":
            for step in steps_of(request):
                if (wait := self.waits.get(step.reference)) and wait.token:
                    self.workflow.fail(wait.token, error, cause)
        return status

    def _latest_request(self, wait: Wait) -> Json:
        """A row outlives its execution by some days. Then a job can be undone, but not redone."""
        latest = self.statuses.latest_attempt(wait.request_id)
        names = (execution_name(wait.request_id, n) for n in range(latest["attempt"], 0, -1))
        remembered = {
            "requestId": wait.request_id,
            "vendorId": wait.party.removeprefix("vendor:"),
            "payload": "Step Functions has forgotten the payload, so this cannot be redriven.",
            "approval": False,
            "order": True,
            "timeouts": {},
        }
        inputs = map(self.workflow.input_of, names)
        return next((x for x in inputs if _is_genuine(x, latest)), remembered) | latest


def _is_genuine(given: Json, latest: Json) -> bool:
    """An execution that someone started by hand can have the name, and any input at all."""
    try:
        return bool(fingerprint_of(given) == latest["fingerprint"] and given["timeouts"])
    except KeyError, TypeError, ValueError:
        return False
