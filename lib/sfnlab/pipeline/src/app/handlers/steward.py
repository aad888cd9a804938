"""The state machine's own short tasks: settle a timeout, compensate, record the end."""

from .. import log
from ..model import GIVEN_UP, Json, Step, request_in
from .common import callbacks, endings, statuses


# Lambda reports an exception by its class name, which is what the definition matches.
class VendorFailed(Exception):
    pass


class TimedOut(Exception):
    pass


class Superseded(Exception):
    pass


def handler(event: Json, context: object) -> Json | None:
    request = request_in(event)
    with log.failures_of(request["requestId"]):
        match event:
            case {"action": "time out", "step": step}:
                return _time_out(Step(step, request))
            case {"action": "undo earlier orders"}:
                endings().undo_orders(request, request["attempt"] - 1, "Abandoned")
            case {"action": "complete"}:
                if statuses().advance(request, "Complete").status != "Complete":
                    raise Superseded("The request was halted before it could complete.")
            case {"action": "compensate"}:
                endings().compensate(request, event.get("error", "Abandoned"))
            case {"action": "fail", "failure": failure}:
                endings().fail(request, failure["Error"], failure.get("Cause") or "")
            case {"action": "fail", "error": error}:  # From an execution of the first release.
                endings().compensate(request, error)
                endings().fail(request, error, "")
            case _:
                raise ValueError(f"Unknown action {event.get('action')!r}")
    return None


def _time_out(step: Step) -> Json:
    outcome = callbacks().time_out(step)
    if outcome["status"] == "FAILED":
        raise VendorFailed(outcome["message"])
    if outcome["status"] in GIVEN_UP:
        raise TimedOut(f"The {step.name} step had no answer within {step.timeout} s.")
    return outcome
