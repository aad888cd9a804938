"""JSON and timestamps, as Step Functions reads and writes them."""

import json
import math
import re
from datetime import UTC, datetime
from typing import Any, NoReturn

from sfnlab.asl.language.failures import Fatal

MAX_PAYLOAD_BYTES = 256 * 1024
RFC_3339 = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?([Zz]|[+-]\d\d:\d\d)", re.ASCII)
WORD = re.compile(r"[A-Za-z]\w*")
TYPE_NAMES = {
    dict: "object",
    list: "array",
    str: "string",
    bool: "boolean",
    int: "number",
    float: "number",
    type(None): "null",
}
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


class NotJson(ValueError):
    """The commonest mistakes have the wording of Jackson, the parser that AWS uses."""

    def __init__(self, message: str, line: int = 1, column: int = 1) -> None:
        super().__init__(message)
        self.line, self.column = line, column


def loads(text: str) -> Any:
    try:
        return _decode(text)
    except RecursionError:
        raise NotJson("It is nested too deeply") from None
    except json.JSONDecodeError as error:
        message, column = error.msg, error.colno
        if message == "Expecting value" and (word := WORD.match(text, error.pos)):
            message, column = _unrecognized(word[0]), column + len(word[0])
        elif message.startswith("Expecting property name") and (found := text[error.pos :][:1]):
            message = (
                f"Unexpected character ('{found}' (code {ord(found)})): "
                "was expecting double-quote to start field name"
            )
        raise NotJson(message, error.lineno, column) from None
    except ValueError as error:
        raise NotJson(str(error).partition(":")[0]) from None


def dumps(value: Any) -> str:
    try:
        text = _encode(value)
    except RecursionError:
        raise Fatal("States.Runtime", "The data is nested too deeply.") from None
    # Half of a surrogate pair has no UTF-8, so it stays an escape.
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="surrogatepass"))


def is_number(value: object) -> bool:
    return type(value) is int or type(value) is float


def same(left: Any, right: Any) -> bool:
    """As ==, except that true is not 1."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(left[key], right[key]) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same, left, right, strict=True))
    return bool(left == right) and isinstance(left, bool) == isinstance(right, bool)


def moment_in(value: object) -> float | None:
    """The epoch seconds of an RFC 3339 timestamp."""
    if not (isinstance(value, str) and RFC_3339.fullmatch(value)):
        return None
    try:
        return datetime.fromisoformat(value.upper()).timestamp()
    except ValueError:
        return None


def timestamp(moment: float) -> str:
    text = datetime.fromtimestamp(round(moment, 3), UTC).isoformat(timespec="milliseconds")
    return text.removesuffix("+00:00").removesuffix(".000") + "Z"


def _unrecognized(word: str) -> str:
    expected = "JSON String, Number, Array, Object or token 'null', 'true' or 'false'"
    return f"Unrecognized token '{word}': was expecting ({expected})"


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"Non-standard token '{constant}'")


def _finite(digits: str) -> float:
    number = float(digits)
    return number if math.isfinite(number) else _refuse(digits[:40])


_decode = json.JSONDecoder(parse_constant=_refuse, parse_float=_finite).decode
