"""The status table: one row for each request, which only moves forward.

A row never expires. It is all that stops a very old message from being taken for a new request.
"""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, NamedTuple

from boto3.dynamodb.types import TypeDeserializer

from .model import ORDER_STEPS, Json, request_key

NEEDS_ATTENTION = "Needs Attention"
UNDER_WAY = ("Submitted", "Awaiting Vendor")
# Of two statuses with the same rank, the first to be written stays.
STAGES = {
    "Queued": 0,
    "Submitted": 1,
    "Awaiting Vendor": 2,
    "Complete": 3,
    "Undoing": 3,
    "Failed": 4,
    "Timed Out": 4,
    NEEDS_ATTENTION: 5,
}
STEPS = (None, "vendor", "approval", *ORDER_STEPS)
# Each attempt's progress starts above all of the attempt before.
ATTEMPT = 100


class IdReused(Exception):
    """A request's id already belongs to a request with another body."""


class NotHandedOver(Exception):
    """A second attempt beside a live or successful one would place the order twice."""


class Standing(NamedTuple):
    """An attempt's status. It has none if the request is now another attempt's, or is forgotten."""

    status: str | None = None
    error: str | None = None


class StatusTable:
    def __init__(self, table: Any) -> None:
        self._table = table

    def get(self, request_id: str) -> Json | None:
        """What a front end may see."""
        if not (row := self._row(request_id)):
            return None
        shown = {"requestId": request_id, **row["shown"]}
        if "disputed" in row and shown["status"] != NEEDS_ATTENTION:
            shown["status"] = "Undoing"
        return shown | ({"note": row["note"]} if "note" in row else {})

    def of(self, request: Json) -> Standing:
        return _standing(request, self._row(request["requestId"]))

    def latest_attempt(self, request_id: str) -> Json:
        row = self._row(request_id)
        return {"attempt": int(row["progress"]) // ATTEMPT, "fingerprint": row["fingerprint"]}

    def claim(self, request: Json) -> bool:
        """Begins an attempt. Returns False for a copy of one that has got beyond Queued."""
        if request["attempt"] > 1 and not _may_follow(request, self._row(request["requestId"])):
            raise NotHandedOver(f"Attempt {request['attempt'] - 1} cannot be redriven")
        ours = {"fingerprint": request["fingerprint"], "progress": ATTEMPT * request["attempt"]}
        row = self._unless_refused(
            self._table.put_item,
            Item=_key(request["requestId"]) | ours | {"shown": _shown("Queued", None, None)},
            ConditionExpression="attribute_not_exists(fingerprint) OR "
            "(fingerprint = :fingerprint AND progress <= :progress)",
            ExpressionAttributeValues={f":{name}": value for name, value in ours.items()},
        )
        if row and row["fingerprint"] != request["fingerprint"]:
            raise IdReused("Its id belongs to a request with another body")
        return not row

    def advance(
        self, request: Json, status: str, step: str | None = None, error: str | None = None
    ) -> Standing:
        """Moves a claimed attempt on, unless it is further on already. Returns how it stands."""
        first = ATTEMPT * request["attempt"]
        row = self._unless_refused(
            self._table.update_item,
            Key=_key(request["requestId"]),
            UpdateExpression="SET progress = :progress, shown = :shown",
            ConditionExpression="fingerprint = :fingerprint AND "
            "progress >= :first AND progress < :progress",
            ExpressionAttributeValues={
                ":fingerprint": request["fingerprint"],
                ":first": first,
                ":progress": first + 10 * STAGES[status] + STEPS.index(step),
                ":shown": _shown(status, step, error),
            },
        )
        return Standing(status, error) if row is None else _standing(request, row)

    def note(self, request: Json, reference: str, text: str, is_settled: bool) -> None:
        """Says what became of a disputed job. While any is unsettled, the status is Undoing."""
        self._table.update_item(
            Key=_key(request["requestId"]),
            UpdateExpression="SET note = :note, shown.updatedAt = :now "
            f"{'DELETE' if is_settled else 'ADD'} disputed :jobs",
            ExpressionAttributeValues={":note": text, ":now": _now(), ":jobs": {reference}},
        )

    def has_started(self, request: Json) -> bool:
        row = self._row(request["requestId"])
        is_same = row.get("fingerprint") == request["fingerprint"]
        return bool(is_same and row["progress"] > ATTEMPT * request["attempt"])

    def set_aside(self, request_id: str, fingerprint: str) -> None:
        """Marks a request that never started, unless its id is another request's."""
        self._unless_refused(
            self._table.update_item,
            Key=_key(request_id),
            UpdateExpression="SET shown = :shown",
            ConditionExpression="attribute_not_exists(fingerprint) OR "
            "(shown.#status = :queued AND fingerprint = :fingerprint)",
            ExpressionAttributeNames={"#status": "status"},
            ExpressionAttributeValues={
                ":shown": _shown(NEEDS_ATTENTION, None, "NotStarted"),
                ":queued": "Queued",
                ":fingerprint": fingerprint,
            },
        )

    def _row(self, request_id: str) -> Json:
        return dict(self._table.get_item(Key=_key(request_id), ConsistentRead=True).get("Item", {}))

    def _unless_refused(self, write: Callable[..., object], **arguments: object) -> Json | None:
        """Returns None if it wrote, and otherwise the row that failed the condition."""
        try:
            write(**arguments, ReturnValuesOnConditionCheckFailure="ALL_OLD")
        except self._table.meta.client.exceptions.ConditionalCheckFailedException as refusal:
            return dict(TypeDeserializer().deserialize({"M": refusal.response.get("Item", {})}))
        return None


def _key(request_id: str) -> Json:
    return {"id": request_key(request_id)}


def _standing(request: Json, row: Json) -> Standing:
    is_ours = row.get("fingerprint") == request["fingerprint"]
    if is_ours and row["progress"] // ATTEMPT == request["attempt"]:
        return Standing(row["shown"]["status"], row["shown"]["error"])
    return Standing()


def _may_follow(request: Json, row: Json) -> bool:
    """Whether the attempt before was handed to a person, or this one has been claimed already."""
    attempt = row.get("progress", 0) // ATTEMPT
    if attempt != request["attempt"] - 1:
        return bool(attempt >= request["attempt"])
    # The first release left such a request as Failed, with the error DeadLettered.
    shown = row["shown"]["status"], row["shown"]["error"]
    return shown[0] == NEEDS_ATTENTION or shown == ("Failed", "DeadLettered")


def _shown(status: str, step: str | None, error: str | None) -> Json:
    return {"status": status, "step": step, "error": error, "updatedAt": _now()}


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
