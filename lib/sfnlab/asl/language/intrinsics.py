"""The intrinsic functions, such as States.Format('{}', $.id)."""

import base64
import hashlib
import itertools
import json
import random
import re
import uuid
from collections.abc import Callable
from typing import Any, NamedTuple

from sfnlab.asl.language import java
from sfnlab.asl.language.failures import Runtime
from sfnlab.asl.language.json_text import NotJson, dumps, is_number, loads, same
from sfnlab.asl.language.jsonpath import NoSuchPath, Path
from sfnlab.asl.language.model import Expression, Setting

TOKEN = re.compile(
    r"""\s*(?:
        (?P<function>States\.\w+)\s*\(
      | '(?P<text>(?:[^'\\]|\\['{}\\])*)'
      | (?P<constant>true|false|null|-?\d[\d.eE+-]*)
      | (?P<path>(?=\$))
      | (?P<mark>[,)])
    )""",
    re.VERBOSE,
)
ESCAPE = re.compile(r"\\(['{}\\])")
ESCAPE_OR_GAP = re.compile(ESCAPE.pattern + r"|\{\}")
MAX_DEPTH, MAX_RANGE, MAX_CHARACTERS = 10, 1000, 10_000
HASHES = "MD5", "SHA-1", "SHA-256", "SHA-384", "SHA-512"


class BadCall(Exception):
    """With no message, the function's arguments are invalid."""


class Function(NamedTuple):
    apply: Callable[..., Any]
    kinds: tuple[type, ...]
    """Of its arguments. An int is any number, rounded."""
    more: int = 0
    """How many further arguments it may take."""


class Call:
    """Raises ValueError if the text is not a call."""

    def __init__(self, text: str) -> None:
        self.text, self._at = text, 0
        self.paths: list[Path] = []
        self._evaluate = self._call(self._next()["function"], 1)
        if text[self._at :].strip():
            raise ValueError(text)

    def read(self, data: Any, setting: Setting) -> Any:
        try:
            return self._evaluate(data, setting)
        except BadCall as problem:
            start = "There was an error while evaluating the intrinsic function"
            raise Runtime(f"{start}: {self.text}. {problem}") from None

    def _next(self) -> re.Match[str]:
        if not (token := TOKEN.match(self.text, self._at)):
            raise ValueError(self.text)
        self._at = token.end()
        return token

    def _call(self, name: str, depth: int) -> Expression:
        if name not in FUNCTIONS or depth > MAX_DEPTH:
            raise ValueError(self.text)
        arguments: list[Expression] = []
        while (token := self._next())["mark"] != ")":
            if arguments:
                if token["mark"] != ",":
                    raise ValueError(self.text)
                token = self._next()
            is_template = name == "States.Format" and not arguments
            arguments.append(self._argument(token, depth, is_template))
        return lambda data, setting: _apply(name, [each(data, setting) for each in arguments])

    def _argument(self, token: re.Match[str], depth: int, is_template: bool) -> Expression:
        value: Any = token[token.lastgroup or 0]
        match token.lastgroup:
            case "function":
                return self._call(value, depth + 1)
            case "path":
                self.paths.append(path := Path(self.text, self._at, "argument"))
                self._at = path.end
                return lambda data, setting: self._find(path, data, setting)
            case "text":  # A template keeps its escapes, which tell a brace from a gap.
                value = value if is_template else ESCAPE.sub(r"\1", value)
            case _:
                value = loads(value)
        return lambda *_: value

    def _find(self, path: Path, data: Any, setting: Setting) -> Any:
        try:
            return path.read(data, setting)
        except NoSuchPath:
            raise Runtime(
                f"The function '{self.text}' had the following error: The JsonPath argument for "
                f"the field '{path.text}' could not be found in the input '{setting.text_of(data)}'"
            ) from None


def _apply(name: str, values: list[Any]) -> Any:
    apply, kinds, more = FUNCTIONS[name]
    try:
        _require(len(kinds) <= len(values) <= len(kinds) + more)
        for index, kind in enumerate(kinds):
            if type(values[index]) is not kind and kind is not object:
                _require(kind is int and type(values[index]) is float)
                values[index] = java.rounded(values[index])
        return apply(*values)
    except BadCall as problem:
        raise BadCall(str(problem) or f"Invalid arguments in {name}") from None


def _require(is_valid: object) -> None:
    if not is_valid:
        raise BadCall


def _format(template: str, *values: Any) -> str:
    if ESCAPE_OR_GAP.findall(template).count("") != len(values):
        problem = "number of arguments do not match the occurrences of {}."
        raise BadCall(f"Invalid arguments in States.Format: {problem}")
    texts = map(java.text, values)
    return ESCAPE_OR_GAP.sub(lambda match: match[1] or next(texts), template)


def _parse(text: str) -> Any:
    try:
        return loads(text) if text.strip() else None
    except NotJson as error:
        problem = "Cannot convert String to Json in States.StringToJson"
        raise BadCall(f"{problem}, caused by: {error}") from None


def _merge(first: dict[str, Any], second: dict[str, Any], is_deep: bool) -> dict[str, Any]:
    if is_deep:
        raise BadCall("Deep merge not supported in States.JsonMerge")
    return first | second


def partition(items: list[Any], size: int) -> list[list[Any]]:
    _require(size > 0)
    return list(map(list, itertools.batched(items, size, strict=False)))


def _range(first: int, last: int, step: int) -> list[int]:
    _require(step and (last - first) // step < MAX_RANGE)
    return list(range(first, last + (1 if step > 0 else -1), step))


def _item(items: list[Any], index: int) -> Any:
    _require(index >= 0)
    return items[index] if index < len(items) else None


def _unique(items: list[Any]) -> list[Any]:
    return list({json.dumps(each, sort_keys=True): each for each in items}.values())


def _bytes(text: str) -> bytes:
    _require(len(text) <= MAX_CHARACTERS)
    return text.encode(errors="replace")


def _decode(text: str) -> str:
    digits = re.sub(rb"[^A-Za-z0-9+/]", b"", _bytes(text))  # MIME's decoder skips the rest
    _require(len(digits) % 4 != 1)
    return base64.b64decode(digits + b"==").decode(errors="replace")


def digest(data: bytes, algorithm: str) -> str:
    return hashlib.new(algorithm.replace("-", ""), data).hexdigest()


def _hash(value: Any, algorithm: str) -> str:
    _require(algorithm in HASHES)
    return digest(_bytes(value if isinstance(value, str) else dumps(value)), algorithm)


def _random(start: int, end: int, seed: Any = None) -> int:
    _require(start < end and (seed is None or is_number(seed)))
    if seed is None:
        return random.randrange(start, end)
    return start + java.Random(java.rounded(seed)).below(end - start)


def _add(first: int, second: int) -> int:
    _require(min(first, second, first + second) >= -(2**31))
    _require(max(first, second, first + second) < 2**31)
    return first + second


def _split(text: str, separators: str) -> list[str]:
    return re.findall(f"[^{re.escape(separators)}]+", text) if separators else [text]


ANY_NUMBER = 2**20
FUNCTIONS = {
    "States.Array": Function(lambda *values: list(values), (), ANY_NUMBER),
    "States.ArrayContains": Function(lambda a, x: any(same(y, x) for y in a), (list, object)),
    "States.ArrayGetItem": Function(_item, (list, int)),
    "States.ArrayLength": Function(len, (list,)),
    "States.ArrayPartition": Function(partition, (list, int)),
    "States.ArrayRange": Function(_range, (int, int, int)),
    "States.ArrayUnique": Function(_unique, (list,)),
    "States.Base64Decode": Function(_decode, (str,)),
    "States.Base64Encode": Function(lambda text: base64.b64encode(_bytes(text)).decode(), (str,)),
    "States.Format": Function(_format, (str,), ANY_NUMBER),
    "States.Hash": Function(_hash, (object, str)),
    "States.JsonMerge": Function(_merge, (dict, dict, bool)),
    "States.JsonToString": Function(dumps, (object,)),
    "States.MathAdd": Function(_add, (int, int)),
    "States.MathRandom": Function(_random, (int, int), 1),
    "States.StringSplit": Function(_split, (str, str)),
    "States.StringToJson": Function(_parse, (str,)),
    "States.UUID": Function(lambda: str(uuid.uuid4()), ()),
}
