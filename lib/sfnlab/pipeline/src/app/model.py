"""The pipeline's vocabulary."""

import hashlib
import json
import re
import time
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, Protocol, Self

from . import exact_json

type Json = dict[str, Any]
type Status = Literal["PENDING", "COMPLETED", "FAILED"]

ORDER_STEPS = ("payment", "fulfilment")
# An outcome is a dict with a "status". With one of these two, the pipeline itself ended the wait.
GIVEN_UP = ("TIMED_OUT", "ABANDONED")
# The error that each unhappy outcome raises in the workflow.
ERRORS = {"FAILED": "VendorFailed", "TIMED_OUT": "TimedOut", "ABANDONED": "Abandoned"}
# A vendor may commit a call 15 minutes after we gave up on it, and a function may run for one.
DOUBT_SECONDS = 16 * 60
# Step Functions remembers an execution's name for 90 days after it ends.
KEEP_SECONDS = 90 * 24 * 3600


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:24]


def request_key(request_id: str) -> str:
    """Fits any id into an execution name, a table key or a URL. The hash keeps ids apart."""
    return f"{re.sub(r'[^A-Za-z0-9_-]', '_', request_id[:40])}-{digest(request_id)}"


def execution_name(request_id: str, attempt: int = 1) -> str:
    return request_key(request_id) + (f"-{attempt}" if attempt > 1 else "")


def request_in(message: Json) -> Json:
    """An execution's request. One that the starter did not name matches no status row."""
    request: Json = message["request"]
    name = execution_name(request["requestId"], request["attempt"])
    is_the_starters = message.get("execution", name) == name
    return request if is_the_starters else request | {"fingerprint": "started by hand"}


def payload_of(request: Json) -> Any:
    """The payload as it was sent. It travels as text if a workflow or a queue would change it."""
    is_text = request.get("payloadIsText")
    return exact_json.loads(request["payload"]) if is_text else request["payload"]


def fingerprint_of(request: Json) -> str:
    """Tells a repeat of a request from another request with its id."""
    fields = {name: request[name] for name in ("requestId", "vendorId", "approval", "order")}
    return digest(fields | {"payload": payload_of(request)})


def expiry(request: Json) -> int:
    """When a wait's row may go: long after the request's last wait, and after any dead letter."""
    return int(time.time() + sum(request["timeouts"].values())) + KEEP_SECONDS


@dataclass(frozen=True)
class Step:
    """One of a request's waits: "vendor", "approval", "payment" or "fulfilment"."""

    name: str
    request: Json

    @classmethod
    def with_reference(cls, reference: str, request: Json) -> Step:
        """The request's step, in this attempt or an earlier one."""
        return next(step for step in steps_of(request) if step.reference == reference)

    @property
    def request_id(self) -> str:
        return str(self.request["requestId"])

    @property
    def reference(self) -> str:
        """The wait's key, and the idempotency key of its job."""
        # A redriven request keeps its vendor job and approval, but its order is placed afresh.
        attempt = self.request["attempt"] if self.name in ORDER_STEPS else 1
        return f"{execution_name(self.request_id, attempt)}_{self.name}"

    @property
    def vendor_id(self) -> str:
        return str(self.request["vendorId"]) if self.name == "vendor" else self.name

    @property
    def party(self) -> str:
        """Who does the work, and alone may report on it."""
        return "reviewer" if self.name == "approval" else f"vendor:{self.vendor_id}"

    @property
    def timeout(self) -> int:
        return int(self.request["timeouts"][self.name])


def orders_of(request: Json, attempts: int) -> list[Step]:
    """Both halves of the order of each attempt up to that one."""
    return [
        Step(name, request | {"attempt": attempt})
        for attempt in range(1, attempts + 1)
        for name in ORDER_STEPS
        if request["order"]
    ]


def steps_of(request: Json) -> list[Step]:
    approval = [Step("approval", request)] if request["approval"] else []
    return [Step("vendor", request), *approval, *orders_of(request, request["attempt"])]


@dataclass(frozen=True)
class Task:
    """A message on the processing queue: a paused state asking for a step to be done."""

    step: Step
    token: str = field(repr=False)
    entered_at: float
    retries: int

    @classmethod
    def parse(cls, body: str) -> Self:
        message = json.loads(body)
        step = Step(message["step"], request_in(message))
        entered_at = datetime.fromisoformat(message["enteredAt"]).timestamp()
        return cls(step, message["taskToken"], entered_at, message["retries"])

    @property
    def version(self) -> str:
        """Sorts a step's tokens by age, since SQS may deliver them in any order."""
        return f"{self.entered_at:015.3f}/{self.retries:03}"


@dataclass(frozen=True)
class Wait:
    """A row of the waits table."""

    reference: str
    request_id: str
    party: str
    token: str | None = field(repr=False)
    """It is stored before any submission. So with no token, the party has been sent nothing."""
    earlier_try: float | None
    """When a worker last had this step before the present one did, in epoch seconds."""
    submitted: bool
    job_ids: set[str]
    """Every name that the party has given its job."""
    outcome: Json | None
    late_outcome: Json | None
    """The vendor's latest report that disagreed with the row."""
    abandoned_for: str | None
    """The error that made us undo this step. Such a step is never submitted again."""
    abandoned_at: float
    undone: bool
    link_code: str | None = field(repr=False)
    question: str
    """What the reviewer is asked to approve."""

    @property
    def status(self) -> str | None:
        return self.outcome["status"] if self.outcome else None

    @property
    def is_relied_on(self) -> bool:
        return self.status == "COMPLETED" and not self.abandoned_for

    @property
    def was_declined(self) -> bool:
        return self.status == "FAILED" and not self.late_outcome

    def is_disputed_by(self, outcome: Json | None) -> bool:
        """With no outcome it is a report of progress, or of a status that we do not know."""
        if self.has_a_twin():
            return True
        if not self.outcome:
            return False
        if not outcome or outcome["status"] != (self.late_outcome or outcome)["status"]:
            return True
        return bool(outcome["status"] == "COMPLETED") != self.is_relied_on

    def has_a_twin(self, report: Report | None = None) -> bool:
        """Whether two jobs have its reference, so that no answer can speak for both."""
        return len({*self.job_ids, report.job_id if report else ""} - {""}) > 1


@dataclass(frozen=True)
class Report:
    """What a party says about a job."""

    reference: str
    status: Status
    """FAILED means that nothing of the job stands: it was declined, cancelled or refunded."""
    result: Any = None
    message: str = ""
    job_id: str = ""
    """The party's own name for the job, if it has one."""


class Party(Protocol):
    """A vendor or the reviewer. None means that it has no such job."""

    def submit(self, step: Step, wait: Wait) -> Report: ...
    def look_up(self, step: Step) -> Report | None: ...
    def cancel(self, step: Step) -> Report | None: ...
