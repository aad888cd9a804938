"""JSON that changes nothing. A number that a float cannot hold, such as NaN, is a Decimal."""

import json
import re
from decimal import Decimal
from typing import Any

# SQS refuses or replaces these. It refuses most control characters too, but JSON escapes those.
UNSENDABLE = re.compile(r"[\ud800-\udfff\ufffe\uffff]")


def loads(text: str) -> Any:
    return json.loads(text, parse_float=_number, parse_constant=Decimal)


def dumps(value: Any) -> str:
    match value:
        case dict():
            return "{" + ",".join(f"{dumps(k)}:{dumps(v)}" for k, v in value.items()) + "}"
        case list():
            return "[" + ",".join(map(dumps, value)) + "]"
        case Decimal():  # Without a point or an exponent, it would be read back as an integer.
            return f"{value}E0" if str(value).lstrip("-").isdigit() else str(value)
    return escaped(json.dumps(value, ensure_ascii=False))


def escaped(text: str) -> str:
    return UNSENDABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def size(value: Any) -> int:
    return len(dumps(value).encode())


def is_plain(value: Any) -> bool:
    """Whether every number in it would pass through a workflow unchanged."""
    try:
        json.dumps(value)
    except TypeError:
        return False
    return True


def is_sendable(value: Any) -> bool:
    """Whether a workflow could also put it on a queue. A workflow does not keep our escapes."""
    return is_plain(value) and not UNSENDABLE.search(json.dumps(value, ensure_ascii=False))


def _number(text: str) -> float | Decimal:
    return float(text) if Decimal(repr(float(text))) == Decimal(text) else Decimal(text)
