"""The status table: one row for each request, which only moves forward."""

import contextlib
import time
from datetime import UTC, datetime
from typing import Any, NamedTuple

from boto3.dynamodb.types import TypeDeserializer

from .model import KEEP_SECONDS, ORDER_STEPS, Json, expiry, request_key

NEEDS_ATTENTION = "Needs Attention"
UNDER_WAY = ("Submitted", "Awaiting Vendor")
ENDINGS = ("Complete", "Failed", "Timed Out", NEEDS_ATTENTION)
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
IS_OURS = "fingerprint = :fingerprint"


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
        self._refused = table.meta.client.exceptions.ConditionalCheckFailedException

    def get(self, request_id: str) -> Json | None:
        """What a front end may see."""
        if not (row := self._row(request_id)):
            return None
        is_in_doubt = row.get("disputed") and row["shown"]["status"] != NEEDS_ATTENTION
        return {"requestId": request_id, **row["shown"]} | (
            {"status": "Undoing"} if is_in_doubt else {}
        )

    def of(self, request: Json) -> Standing:
        return _standing(request, self._row(request["requestId"]))

    def latest_attempt(self, request_id: str) -> Json:
        row = self._row(request_id)
        return {"attempt": int(row["progress"]) // ATTEMPT, "fingerprint": row["fingerprint"]}

    def claim(self, request: Json) -> bool:
        """Marks a request Queued. Returns False for a copy of an attempt that has got further."""
        if request["attempt"] > 1 and not _may_follow(request, self._row(request["requestId"])):
            raise NotHandedOver(f"Attempt {request['attempt'] - 1} cannot be redriven")
        condition = f"attribute_not_exists(fingerprint) OR (progress <= :progress AND {IS_OURS})"
        row = self._write(request, condition, "Queued")
        if row["fingerprint"] != request["fingerprint"]:
            raise IdReused("Its id belongs to a request with another body")
        return _standing(request, row).status == "Queued"

    def advance(
        self, request: Json, status: str, step: str | None = None, error: str | None = None
    ) -> Standing:
        """Changes nothing if the row is further on already. Returns how the attempt then stands."""
        row = self._write(request, f"progress < :progress AND {IS_OURS}", status, step, error)
        return _standing(request, row)

    def note(self, request: Json, reference: str, text: str, is_settled: bool) -> None:
        """Says what became of a disputed job. While any is unsettled, the status is Undoing."""
        self._table.update_item(
            Key={"id": request_key(request["requestId"])},
            UpdateExpression="SET shown.note = :note, shown.updatedAt = :now, expiresAt = :expiry "
            f"{'DELETE' if is_settled else 'ADD'} disputed :jobs",
            ExpressionAttributeValues={
                ":note": text,
                ":now": _now(),
                ":expiry": expiry(request),
                ":jobs": {reference},
            },
        )

    def has_started(self, request: Json) -> bool:
        row = self._row(request["requestId"])
        is_same = row.get("fingerprint") == request["fingerprint"]
        return bool(is_same and row["progress"] > ATTEMPT * request["attempt"])

    def set_aside(self, request_id: str, fingerprint: str = "") -> None:
        """Marks a request that never started. Its id stays free for a corrected message."""
        with contextlib.suppress(self._refused):  # The id is another request's.
            self._table.update_item(
                Key={"id": request_key(request_id)},
                UpdateExpression="SET shown = :shown, expiresAt = :expiresAt",
                ConditionExpression="attribute_not_exists(fingerprint) OR "
                "(shown.#status = :queued AND fingerprint = :fingerprint)",
                ExpressionAttributeNames={"#status": "status"},
                ExpressionAttributeValues={
                    ":shown": _shown(NEEDS_ATTENTION, None, "NotStarted"),
                    ":expiresAt": int(time.time()) + KEEP_SECONDS,
                    ":queued": "Queued",
                    ":fingerprint": fingerprint,
                },
            )

    def _row(self, request_id: str) -> Json:
        key = {"id": request_key(request_id)}
        return dict(self._table.get_item(Key=key, ConsistentRead=True).get("Item", {}))

    def _write(
        self,
        request: Json,
        condition: str,
        status: str,
        step: str | None = None,
        error: str | None = None,
    ) -> Json:
        """Returns the row as it then is, whether or not the condition held."""
        row = {
            "id": request_key(request["requestId"]),
            "fingerprint": request["fingerprint"],
            "progress": ATTEMPT * request["attempt"] + 10 * STAGES[status] + STEPS.index(step),
            "shown": _shown(status, step, error),
            "expiresAt": expiry(request),
        }
        values = {":progress": row["progress"], ":fingerprint": row["fingerprint"]}
        try:
            self._table.put_item(
                Item=row,
                ConditionExpression=condition,
                ExpressionAttributeValues=values,
                ReturnValuesOnConditionCheckFailure="ALL_OLD",
            )
        except self._refused as refusal:
            return dict(TypeDeserializer().deserialize({"M": refusal.response.get("Item", {})}))
        return row


def _standing(request: Json, row: Json) -> Standing:
    is_ours = row.get("fingerprint") == request["fingerprint"]
    if is_ours and row["progress"] // ATTEMPT == request["attempt"]:
        return Standing(row["shown"]["status"], row["shown"]["error"])
    return Standing()


def _may_follow(request: Json, row: Json) -> bool:
    """Whether the attempt before was handed to a person, or this one has been claimed already."""
    attempt, stage = divmod(row.get("progress", 0), ATTEMPT)
    if attempt != request["attempt"] - 1 or not stage:
        return bool(attempt >= request["attempt"])
    # The first release left such a request as Failed, with the error DeadLettered.
    shown = row["shown"]["status"], row["shown"]["error"]
    return shown[0] == NEEDS_ATTENTION or shown == ("Failed", "DeadLettered")


def _shown(status: str, step: str | None, error: str | None) -> Json:
    return {"status": status, "step": step, "error": error, "updatedAt": _now()}


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
