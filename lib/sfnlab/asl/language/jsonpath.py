"""JSONPath in the dialect of Jayway's library, whose behaviour AWS shows."""

import contextlib
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from sfnlab.asl.language.failures import Fatal
from sfnlab.asl.language.json_text import dumps, is_number, loads, same
from sfnlab.asl.language.model import Setting

QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
ROOT = re.compile(r"\$(\$|[^\W\d]\w*)?|@")
BRACKET = rf"""\.?\[\s*(?:
      (?P<names>(?:{QUOTED})(?:\s*,\s*(?:{QUOTED}))*)
    | (?P<slice>-?\d*\s*:\s*-?\d*)
    | (?P<indexes>-?\d+(?:\s*,\s*-?\d+)*)
    | \(\s*@\.length\s*(?P<from_end>-\s*\d+)\s*\)
    | (?P<all>\*)
)\s*\]"""
STEP = r"""(?P<descent>\.(?=\.[^.])) | {bracket} | \.?\[\s*(?P<filter>\?)\s*(?=\() | \.(?P<star>\*)
    | \.(?P<function>\w+\(\)) | \.(?P<name>(?:\\.|[^.\[\]()\\{ends}])+)"""
# What ends a bare name depends on what surrounds the path.
STEPS = {
    place: re.compile(STEP.format(bracket=BRACKET, ends=ends), re.VERBOSE)
    for place, ends in {"alone": "", "argument": r",\s", "filter": r",\s=!<>&|"}.items()
}
MARK = re.compile(r"\s*(&&|\|\||!(?!=)|[()\]])")
OPERATOR = re.compile(r"\s*(===?|!==?|<=?|>=?|=~|[a-z]+\b)", re.IGNORECASE)
LITERAL = re.compile(
    rf"\s*(?:(?P<text>{QUOTED})|/(?P<pattern>(?:[^/\\]|\\.)*)/(?P<flags>[ims]*)"
    rf"|(?P<json>true|false|null|-?\d[\d.eE+-]*|\[(?:{QUOTED}|[^\]'\"])*\])|(?P<word>\w[\w.-]*))"
)
NOTHING: Any = object()

type Roots = tuple[Any, Mapping[str, Any]]
"""The document, and the variables."""
type Selector = Callable[[Any, Roots], Iterator[Any]]
type Test = Callable[[Any, Roots], Any]


class NoSuchPath(LookupError):
    def __init__(self, step: object, holder: Any, message: str) -> None:
        super().__init__(message)
        self.step, self.holder = step, holder


class Path:
    """Reads the path that begins at `start`. Raises ValueError if there is none."""

    def __init__(self, text: str, start: int = 0, place: str = "alone") -> None:
        if not (root := ROOT.match(text, start)) or (root[0] == "@" and place != "filter"):
            raise ValueError("Reference path didn't start with '$'")
        self.root, self.end = root[0], root.end()
        self.variable = root[1] if root[1] != "$" else None
        self.steps: list[str | int | Selector] = []
        self.is_definite = True
        """Otherwise it gives a list of all that it matches, however many that is."""
        while match := STEPS[place].match(text, self.end):
            self.end = match.end()
            self.steps.append(self._step(match, text, STEPS[place]))
        self.text = text[start : self.end]
        if place == "alone" and self.end < len(text):
            raise ValueError(f"Illegal character '{text[self.end]}' at position {self.end}")
        self.is_reference = all(isinstance(step, str | int) for step in self.steps)

    def read(self, data: Any, setting: Setting) -> Any:
        if self.root != "$":
            if not self.variable:
                data = setting.context
            elif (data := setting.variables.get(self.variable, NOTHING)) is NOTHING:
                raise NoSuchPath(self.variable, None, f"{self.root} has not been assigned")
        return self.find(data, (data, setting.variables))

    def find(self, value: Any, roots: Roots = (None, {})) -> Any:
        if not self.is_definite:
            found = [value]
            for step in self.steps:
                found = [each for holder in found for each in _select(step, holder, roots)]
            return found
        for number, step in enumerate(self.steps, 1):
            if type(value) is dict and step in value:
                value = value[step]
            elif (inner := next(_select(step, value, roots), NOTHING)) is not NOTHING:
                value = inner
            else:
                trail = "".join(f"[{each!r}]" for each in self.steps[:number] if not callable(each))
                is_last = number == len(self.steps)
                problem = "No results for path:" if is_last else "Missing property in path"
                raise NoSuchPath(step, value, f"{problem} ${trail}")
        return value

    def place(self, result: Any, holder: Any, depth: int = 0) -> Any:
        """A copy of the holder, with the result at this path."""
        if depth == len(self.steps):
            return result
        step = self.steps[depth]
        if type(holder) is dict and type(step) is str:
            return holder | {step: self.place(result, holder.get(step, {}), depth + 1)}
        if type(holder) is list and type(step) is int and -len(holder) <= step < len(holder):
            copy = holder.copy()
            copy[step] = self.place(result, holder[step], depth + 1)
            return copy
        if type(holder) in (dict, list):
            raise conflict(step, holder)
        cause = f"Unable to apply ReferencePath {self.text} to input {dumps(holder)}"
        raise Fatal("States.ReferencePathConflict", cause)

    def _step(self, match: re.Match[str], text: str, step: re.Pattern[str]) -> str | int | Selector:
        kind, body = match.lastgroup, match[match.lastgroup or 0]
        selector: Selector = _children
        if kind == "name":
            return re.sub(r"\\(.)", r"\1", body)
        if kind == "from_end":
            return int(body.replace(" ", ""))
        if kind == "function":  # AWS accepts length() and its like, and then finds nothing.
            return lambda *_: iter(())
        if kind == "names":
            names = list(map(_unquoted, re.findall(QUOTED, body)))
            if len(names) == 1:
                return names[0]
            if not step.match(text, self.end):
                return lambda value, _: _picked(names, value)
            selector = _each_of(names)
        elif kind == "indexes":
            if len(indexes := list(map(int, body.split(",")))) == 1:
                return indexes[0]
            selector = _each_of(indexes)
        elif kind == "slice":
            part = slice(*(int(end) if end.strip() else None for end in body.split(":")))
            selector = lambda value, _: iter(value[part] if type(value) is list else ())  # noqa: E731
        elif kind == "descent":
            selector = _descendants
        elif kind == "filter":
            reader = _Filter(text, self.end)
            selector, self.end = reader.selector(), reader.at
        self.is_definite = False
        return selector


def conflict(step: object, holder: Any) -> Fatal:
    cause = f'Unable to apply step "{step}" to input {dumps(holder)}'
    return Fatal("States.ReferencePathConflict", cause)


def _select(step: str | int | Selector, value: Any, roots: Roots) -> Iterator[Any]:
    if isinstance(step, str):
        if type(value) is dict and step in value:
            yield value[step]
    elif isinstance(step, int):
        if type(value) is list and -len(value) <= step < len(value):
            yield value[step]
    else:
        yield from step(value, roots)


def _each_of(steps: list[str] | list[int]) -> Selector:
    return lambda value, roots: (found for step in steps for found in _select(step, value, roots))


def _picked(names: list[str], value: Any) -> Iterator[Any]:
    if type(value) is dict:
        yield {name: value[name] for name in names if name in value}


def _children(value: Any, _: Roots) -> Iterator[Any]:
    return iter(value.values() if type(value) is dict else value if type(value) is list else ())


def _descendants(value: Any, roots: Roots) -> Iterator[Any]:
    ahead = [value]
    while ahead:
        yield (value := ahead.pop())
        ahead += reversed([each for each in _children(value, roots) if type(each) in (dict, list)])


def _unquoted(literal: str) -> str:
    return literal[1:-1].replace("\\" + literal[0], literal[0])


def _ordered(compare: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    return lambda a, b: (
        ((is_number(a) and is_number(b)) or (type(a) is type(b) is str)) and compare(a, b)
    )


def _has(values: Any, value: Any) -> bool:
    return type(values) is list and any(same(each, value) for each in values)


COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    **dict.fromkeys(["==", "==="], same),
    **dict.fromkeys(["!=", "!=="], lambda a, b: not same(a, b)),
    "<": _ordered(operator.lt),
    "<=": _ordered(operator.le),
    ">": _ordered(operator.gt),
    ">=": _ordered(operator.ge),
    "=~": lambda a, b: type(a) is str and isinstance(b, re.Pattern) and b.fullmatch(a),
    "in": lambda a, b: _has(b, a),
    "nin": lambda a, b: not _has(b, a),
    "contains": lambda a, b: b in a if type(a) is type(b) is str else _has(a, b),
    "subsetof": lambda a, b: type(a) is list and all(_has(b, each) for each in a),
    "anyof": lambda a, b: type(a) is list and any(_has(b, each) for each in a),
    "noneof": lambda a, b: type(a) is list and not any(_has(b, each) for each in a),
    "size": lambda a, b: type(a) in (list, str) and len(a) == b,
    "empty": lambda a, b: type(a) in (list, str) and (not a) == b,
}


class _Filter:
    """Reads the rest of a step such as [?(@.size > 2 && @.state == 'NEW')]."""

    def __init__(self, text: str, at: int) -> None:
        self._text, self.at = text, at

    def selector(self) -> Selector:
        test = self._any()
        self._require("]")

        def select(value: Any, roots: Roots) -> Iterator[Any]:
            # On an object, Jayway tests the object itself and not its members.
            candidates = value if type(value) is list else [value] if type(value) is dict else []
            return (each for each in candidates if test(each, roots))

        return select

    def _any(self) -> Test:
        options = [[self._term()]]
        while (is_or := self._takes("||")) or self._takes("&&"):
            options += [[]] * is_or
            options[-1].append(self._term())
        return lambda item, roots: any(all(t(item, roots) for t in tests) for tests in options)

    def _term(self) -> Test:
        if self._takes("!"):
            negated = self._term()
            return lambda item, roots: not negated(item, roots)
        if self._takes("("):
            inner = self._any()
            self._require(")")
            return inner
        left = self._operand()
        if not (word := OPERATOR.match(self._text, self.at)):
            return lambda item, roots: left(item, roots) is not NOTHING
        if not (compare := COMPARISONS.get(word[1].lower())):
            raise ValueError(f"A filter has no operator {word[1]}")
        self.at = word.end()
        right = self._operand()
        return lambda item, roots: compare(left(item, roots), right(item, roots))

    def _operand(self) -> Test:
        if literal := LITERAL.match(self._text, self.at):
            self.at, value = literal.end(), _literal(literal)
            return lambda *_: value
        path = Path(self._text, len(self._text) - len(self._text[self.at :].lstrip()), "filter")
        self.at = path.end

        def read(item: Any, roots: Roots) -> Any:
            start = item if path.root == "@" else roots[0]
            with contextlib.suppress(LookupError):
                return path.find(roots[1][path.variable] if path.variable else start, roots)
            return NOTHING

        return read

    def _takes(self, mark: str) -> bool:
        if (found := MARK.match(self._text, self.at)) and found[1] == mark:
            self.at = found.end()
            return True
        return False

    def _require(self, mark: str) -> None:
        if not self._takes(mark):
            raise ValueError(f"Expected '{mark}' at position {self.at}")


def _literal(match: re.Match[str]) -> Any:
    if match["word"]:
        return match["word"]
    if match["text"]:
        return _unquoted(match["text"])
    if match["json"]:
        return loads(re.sub(QUOTED, lambda text: dumps(_unquoted(text[0])), match["json"]))
    try:
        return re.compile(f"(?{match['flags']}:{match['pattern']})")
    except re.PatternError as error:
        raise ValueError(f"A filter's pattern is not valid: {error.msg}") from None
