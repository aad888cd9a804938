"""Checks a message from the entry queue, and makes an execution's input of it."""

import json
from collections.abc import Container
from typing import Any

from . import exact_json
from .model import ORDER_STEPS, Json, fingerprint_of

# SQS takes 1 MiB, but the request shares a state's 256 KiB with its results.
MAX_REQUEST_BYTES = 96 * 1024
MAX_DEPTH = 100
FIELDS = ("requestId", "vendorId", "payload", "approval", "order", "timeouts")
DEAD_LETTER_FIELDS = ("attempt", "handover")


class BadRequest(ValueError):
    pass


def parse(body: str, longest: dict[str, int]) -> Json:
    """The message, checked, with its defaults filled in."""
    match message := _read(body):
        case {"requestId": str(id_), "vendorId": str(vendor), "payload": _} if id_ and vendor:
            request = {name: message[name] for name in ("requestId", "vendorId", "payload")}
        case _:
            raise BadRequest("A request needs requestId and vendorId, as text, and a payload")
    if not exact_json.is_sendable([id_, vendor]):
        raise BadRequest("An id may not hold U+FFFE, U+FFFF or half of a surrogate pair")
    if unknown := sorted(message.keys() - {*FIELDS, *DEAD_LETTER_FIELDS}):
        raise BadRequest(f"{unknown[0][:80]!a} is not a field. They are {', '.join(FIELDS)}")
    for flag in ("approval", "order"):
        request[flag] = message.get(flag, False)
        if not isinstance(request[flag], bool):
            raise BadRequest(f"{flag} must be true or false")
    if _is_nested(request["payload"], deeper_than=MAX_DEPTH):
        raise BadRequest(f"A payload may be nested {MAX_DEPTH} levels deep")
    fingerprint = fingerprint_of(request)
    if not exact_json.is_sendable(request["payload"]):
        request |= {"payload": exact_json.dumps(request["payload"]), "payloadIsText": True}
    if exact_json.size(request) > MAX_REQUEST_BYTES:
        raise BadRequest(f"A request may take {MAX_REQUEST_BYTES} bytes; pass more by reference")
    shorter = message.get("timeouts", {})
    if not isinstance(shorter, dict) or not all(
        type(seconds) is int and 1 <= seconds <= longest.get(step, 0)
        for step, seconds in shorter.items()
    ):
        raise BadRequest(f"timeouts takes whole seconds for each step, up to {longest}")
    attempt = message.get("attempt", 1)
    if type(attempt) is not int or not 1 <= attempt < 1000:
        raise BadRequest("attempt must be a whole number from 1 to 999")
    return request | {"fingerprint": fingerprint, "timeouts": longest | shorter, "attempt": attempt}


def check_vendors(request: Json, vendors: Container[str]) -> None:
    for needed in [request["vendorId"], *(ORDER_STEPS if request["order"] else ())]:
        if needed not in vendors:
            raise BadRequest(f"The vendors secret has no {needed[:80]!a}")


def id_in(body: str) -> str | None:
    """The request's id in a message of either queue, however bad the rest of it is."""
    try:
        match json.loads(body.removeprefix("\N{BYTE ORDER MARK}")):
            case {"requestId": str(id_)} | {"request": {"requestId": str(id_)}}:
                return id_
    except ValueError, RecursionError:
        pass
    return None


def _read(body: str) -> Any:
    body = body.removeprefix("\N{BYTE ORDER MARK}")
    try:
        json.loads(body, parse_constant=_refuse_constant, object_pairs_hook=_refuse_repeats)
        return exact_json.loads(body)
    except (ValueError, ArithmeticError, RecursionError) as error:
        raise BadRequest(f"The message is not valid JSON: {error}") from None


def _is_nested(value: object, deeper_than: int) -> bool:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return deeper_than < 0 or any(_is_nested(each, deeper_than - 1) for each in inner)


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a number")


def _refuse_repeats(pairs: list[tuple[str, object]]) -> None:
    if len(dict(pairs)) < len(pairs):
        raise ValueError("an object has the same key twice")
