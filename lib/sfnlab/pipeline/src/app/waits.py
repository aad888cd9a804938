"""The waits table: one row for each step of each request, where its token and outcome meet.

Each write returns the whole row as it then stands. So of a token and an outcome that arrive
together, the second always sees the first.
"""

import json
import secrets
import time
from typing import Any

from . import exact_json
from .model import Json, Step, Task, Wait, expiry, payload_of

# Attempts share the vendor's row. A write that an old one has left on its way must not land in it.
NO_LATER_ATTEMPT = "attribute_not_exists(attempt) OR attempt <= :attempt"


class WaitTable:
    def __init__(self, table: Any) -> None:
        self._table = table
        self._refused = table.meta.client.exceptions.ConditionalCheckFailedException

    def get(self, reference: str) -> Wait | None:
        row = self._table.get_item(Key={"id": reference}, ConsistentRead=True).get("Item")
        return _wait(row) if row else None

    def store_token(self, task: Task) -> Wait:
        """Keeps the newest token, whatever order the messages come in."""
        step = task.step
        values = {"taskToken": task.token, "tokenVersion": task.version, "triedAt": _now()}
        link = {}
        if step.name == "approval":
            link = {"linkCode": secrets.token_urlsafe(), "question": _question(step)}
        try:
            return self._update(
                step.reference,
                overwrite=values | _identity(step),
                if_absent=link,
                also="earlierTry = if_not_exists(triedAt, :never)",
                condition="attribute_not_exists(tokenVersion) OR tokenVersion <= :tokenVersion",
            )
        except self._refused:
            wait = self.get(step.reference)
            assert wait
            return wait

    def mark_submitted(self, step: Step, outcome: Json | None, job_id: str) -> Wait:
        return self._update(step.reference, {"submitted": True}, _stored(outcome), job_id)

    def record(self, reference: str, party: str, outcome: Json | None, job_id: str) -> Wait | None:
        """Stores a party's outcome unless there is one."""
        try:
            return self._update(
                reference, {"party": party}, _stored(outcome), job_id, condition="party = :party"
            )
        except self._refused:
            return None

    def keep_late(self, reference: str, outcome: Json | None) -> None:
        """Beside the first outcome. A report of progress replaces no result."""
        late = {"lateOutcome": exact_json.dumps(outcome or {"status": "PENDING"})}
        if outcome:
            self._update(reference, overwrite=late)
        else:
            self._update(reference, overwrite={}, if_absent=late)

    def settle(self, step: Step, outcome: Json, job_id: str) -> Wait:
        """As `record`, for the workflow, which may get here before the worker has made the row."""
        return self._update(
            step.reference, _identity(step), _stored(outcome), job_id, condition=NO_LATER_ATTEMPT
        )

    def abandon(self, step: Step, error: str, again: bool = False) -> Wait:
        """`again` withdraws the belief that the job has been undone."""
        overwrite = _identity(step) | ({"undone": False} if again else {})
        marks = {"abandonedFor": error, "abandonedAt": _now()} | _stored({"status": "ABANDONED"})
        return self._update(step.reference, overwrite, marks, condition=NO_LATER_ATTEMPT)

    def mark_undone(self, step: Step) -> None:
        self._update(step.reference, overwrite={"undone": True})

    def _update(
        self,
        reference: str,
        overwrite: Json,
        if_absent: Json | None = None,
        job_id: str = "",
        also: str | None = None,
        condition: str | None = None,
    ) -> Wait:
        if_absent = if_absent or {}
        values = overwrite | if_absent | ({"never": 0} if also else {})
        changes = [also] if also else []
        changes += [f"{name} = :{name}" for name in overwrite]
        changes += [f"{name} = if_not_exists({name}, :{name})" for name in if_absent]
        expression = "SET " + ", ".join(changes)
        if job_id:
            expression += " ADD jobIds :jobIds"
            values["jobIds"] = {job_id}
        response = self._table.update_item(
            Key={"id": reference},
            UpdateExpression=expression,
            ExpressionAttributeValues={f":{name}": value for name, value in values.items()},
            ReturnValues="ALL_NEW",
            **({"ConditionExpression": condition} if condition else {}),
        )
        return _wait(response["Attributes"])


def _now() -> int:
    return round(time.time())


def _identity(step: Step) -> Json:
    return {
        "requestId": step.request_id,
        "attempt": step.request["attempt"],
        "party": step.party,
        "expiresAt": expiry(step.request),
    }


def _stored(outcome: Json | None) -> Json:
    return {"outcome": exact_json.dumps(outcome)} if outcome else {}


def _question(step: Step) -> str:
    """The payload, with a line for each of its fields."""
    payload = payload_of(step.request)
    if not isinstance(payload, dict):
        return exact_json.dumps(payload)
    return "\n".join(f"{exact_json.dumps(k)}: {exact_json.dumps(v)}" for k, v in payload.items())


def _wait(row: Json) -> Wait:
    return Wait(
        reference=row["id"],
        request_id=row["requestId"],
        party=row["party"],
        token=row.get("taskToken"),
        earlier_try=float(row.get("earlierTry", 0)) or None,
        submitted=row.get("submitted", False),
        job_ids=row.get("jobIds", set()),
        outcome=json.loads(row.get("outcome", "null")),
        late_outcome=json.loads(row.get("lateOutcome", "null")),
        abandoned_for=row.get("abandonedFor"),
        abandoned_at=float(row.get("abandonedAt", 0)),
        undone=row.get("undone", False),
        link_code=row.get("linkCode"),
        question=row.get("question", ""),
    )
