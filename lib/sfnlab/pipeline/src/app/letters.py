"""Messages about what has gone wrong: for a person, or for the function that ties up loose ends."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from . import exact_json
from .model import GIVEN_UP, Json, Wait, payload_of

LONGEST_DELAY_SECONDS = 15 * 60  # SQS allows no more.


@dataclass(frozen=True)
class Letters:
    client: Any
    for_a_person: str
    """The entry dead-letter queue: the one place where a person has to look."""
    loose_ends: str

    def hand_over(
        self, request: Json, error: str, cause: str, waits: Mapping[str, Wait | None]
    ) -> None:
        """Leaves the request's next attempt, with what is known and unknown about each job."""
        note: Json = {"error": error, "cause": cause[:1000], "known": {}, "unknown": {}}
        for reference, wait in waits.items():
            certainty, fact = _what_became_of(wait)
            note[certainty][reference] = fact
        kept = ("requestId", "vendorId", "approval", "order", "timeouts")
        letter = {name: request[name] for name in kept} | {
            "attempt": request["attempt"] + 1,
            "handover": note,
            "payload": payload_of(request),
        }
        self.send(exact_json.dumps(letter), error)

    def send(self, body: str, reason: str) -> None:
        self.client.send_message(
            QueueUrl=self.for_a_person,
            MessageBody=body,
            MessageAttributes={"reason": {"DataType": "String", "StringValue": reason}},
        )

    def dispute(self, wait: Wait) -> None:
        body = exact_json.dumps({"requestId": wait.request_id, "disputed": wait.reference})
        self.client.send_message(QueueUrl=self.loose_ends, MessageBody=body)

    def look_again(self, wait: Wait) -> None:
        dispute = {"requestId": wait.request_id, "disputed": wait.reference, "secondLook": True}
        self.client.send_message(
            QueueUrl=self.loose_ends,
            MessageBody=exact_json.dumps(dispute),
            DelaySeconds=LONGEST_DELAY_SECONDS,
        )


def _what_became_of(wait: Wait | None) -> tuple[str, str]:
    if not (wait and wait.token):
        return "known", "There is no record that it was submitted."
    if wait.undone or wait.was_declined:
        return "known", "Nothing of it stands."
    if wait.late_outcome and not wait.is_relied_on:
        return "unknown", f"Its vendor has since reported {wait.late_outcome['status']}."
    if wait.abandoned_for or wait.status in GIVEN_UP:
        return "unknown", "It may still stand: its undoing has not been confirmed."
    if wait.status:
        return "known", f"It was {wait.status.lower()}, and has not been undone."
    if wait.submitted:
        return "unknown", "It was submitted, and has had no answer."
    return "unknown", "It may or may not have been accepted."
