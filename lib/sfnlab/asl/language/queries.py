"""JSONata expressions, with the functions that AWS adds and the references that it forbids."""

import functools
import json
import math
import random
import re
import time
import uuid
from collections.abc import Callable, Iterator
from typing import Any

from jsonata import Functions, JException, Jsonata, Parser, Utils

from sfnlab.asl.language import java, regexes
from sfnlab.asl.language.failures import NotSupported, QueryError
from sfnlab.asl.language.intrinsics import HASHES, digest, partition
from sfnlab.asl.language.json_text import TYPE_NAMES, NotJson, dumps, loads, same
from sfnlab.asl.language.model import Setting

# AWS allows one second. This library is much slower than the one there.
MOST_CPU_SECONDS = 5
MOST_NUMBERS = 10_000_000
# The parts of an expression that are evaluated on each item of what comes before them.
ON_EACH_ITEM = "stages", "predicate", "group", "terms", "pattern", "update", "delete"
PARTS = (
    *("expression", "expressions", "expr", "lhs", "rhs", "lhs_object", "procedure", "arguments"),
    *("body", "condition", "then", "_else"),
)
NUMBER = re.compile(
    r"-?\d+(\.\d+)?([Ee][-+]?\d+)?|0[xX][\da-fA-F]+|0[oO][0-7]+|0[bB][01]+", re.ASCII
)


class _Expression(Jsonata):  # type: ignore[misc]
    def evaluate_includes_expression(self, item: Any, items: Any) -> bool:
        """To Python, and so to the library, 1 is in [true]."""
        listed = items if isinstance(items, list) else [items]
        return item is not None and any(same(item, each) for each in listed)


class Refused(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Query:
    """`given` is the field of $states that it is applied to: "result", "errorOutput" or none."""

    def __init__(self, text: str, field: str, given: str | None) -> None:
        self._text, self._field, self._given = text, field, given
        try:
            self._expression = _Expression(text, regexes.Regex)
            nodes = list(_nodes(self._expression.ast, has_item=False))
        except Exception as error:  # The parser raises more than its own kind.
            problem = str(error) if isinstance(error, JException) else "It cannot be parsed."
            raise Refused("INVALID_JSONATA_EXPRESSION", problem) from None
        self.variables = {node.value for node, _ in nodes if node.type == "variable"}
        self._reads = _fields_read(nodes, given)
        for node, has_item in nodes:
            if reason := self._problem_with(node, has_item):
                raise Refused("UNSUPPORTED_JSONATA_EXPRESSION", reason)

    def __call__(self, given: Any, setting: Setting) -> Any:
        frame = Jsonata.Frame(_functions())
        for name in self.variables & setting.variables.keys():
            frame.bind(name, _marked(setting.variables[name], setting))
        states = {
            name: _marked(given if name == self._given else getattr(setting, name), setting)
            for name in self._reads
        }
        frame.bind("states", states)
        frame.set_evaluate_entry_callback(_time_limit())
        expression = Jsonata.CURRENT.jsonata = self._expression
        expression.timestamp = round(setting.now * 1000)
        try:
            result = expression.eval(expression.ast, None, frame)
        except JException as error:
            problem = re.sub(r"(?<=of )Object|Object(?= signature)", "function", str(error))
            raise self._threw(f"{error.error}: {problem}") from None
        except NotSupported:
            raise
        except RecursionError:
            raise self._threw("U1001: Stack overflow error") from None
        except BadArgument as error:
            raise self._threw(str(error)) from None
        except Exception:  # The library trips over some arguments that it should have refused.
            raise self._threw(
                "An operator or a function was given a value it cannot take"
            ) from None
        if result is None:
            raise self.failure("returned nothing (undefined).")
        if (
            result is setting.input
            or (self._given and result is given)
            or type(result) in (str, bool, int)
        ):
            return result
        try:
            return loads(json.dumps(result, default=_null))
        except TypeError, ValueError, RecursionError:
            raise self.failure("returned an unsupported result type.") from None

    def failure(self, problem: str) -> QueryError:
        subject = f"The JSONata expression '{self._text}' specified for the field '{self._field}'"
        return QueryError(f"{subject} {problem}", self._field)

    def unexpected(self, expected: str, value: Any) -> QueryError:
        return self.failure(
            f"returned an unexpected result type. Expected '{expected}', "
            f"but was '{TYPE_NAMES[type(value)]}' for value: {dumps(value)}"
        )

    def _threw(self, problem: str) -> QueryError:
        return self.failure(f"threw an error during evaluation. {problem}")

    def _problem_with(self, node: Any, has_item: bool) -> str | None:
        is_variable = node.type == "variable"
        if is_variable and node.value in ("$", "eval"):
            return f"Reference to '${node.value}' is not supported."
        is_item = node.type in ("name", "wildcard", "descendant") or (
            is_variable and not node.value
        )
        if is_item and not has_item:
            return f"Reference to '{node.value or '$'}' at the top level is not supported."
        if (name := _field_of_states(node)) and name not in ("input", "context", self._given):
            return f"Field '$states.{name}' does not exist."
        return None


class BadArgument(Exception):
    pass


def _nodes(node: Any, has_item: bool) -> Iterator[tuple[Any, bool]]:
    """Each node, and whether something before it has given it an item to look in."""
    if isinstance(node, list):
        for each in node:
            yield from _nodes(each, has_item)
    elif isinstance(node, Parser.Symbol):
        yield node, has_item
        for number, step in enumerate(node.steps or ()):
            yield from _nodes(step, has_item or number > 0)
        for part in (*PARTS, *ON_EACH_ITEM):
            yield from _nodes(getattr(node, part, None), has_item or part in ON_EACH_ITEM)


def _field_of_states(node: Any) -> str | None:
    first, second, *_ = list(node.steps or []) + [None] * 2
    is_states = first and second and (first.type, first.value) == ("variable", "states")
    return second.value if is_states and second.type == "name" else None


def _fields_read(nodes: list[tuple[Any, bool]], given: str | None) -> list[str]:
    """Of $states. It is all of them if $states is used other than by a field's name."""
    mentions = sum((node.type, node.value) == ("variable", "states") for node, _ in nodes)
    named = [name for node, _ in nodes if (name := _field_of_states(node))]
    every = filter(None, ["input", "context", given])
    return [name for name in every if name in named or mentions > len(named)]


def _marked(value: Any, setting: Setting) -> Any:
    """To the library, None is undefined."""
    return _with_nulls(value) if "null" in setting.text_of(value) else value


def _with_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_nulls(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_with_nulls, value))
    return Utils.NULL_VALUE if value is None else value


def _null(value: object) -> None:
    if value is not Utils.NULL_VALUE:
        raise TypeError


def _time_limit() -> Callable[..., None]:
    steps, ends = 0, math.inf

    def step(*_: object) -> None:
        nonlocal steps, ends
        steps += 1
        if steps % 1000 == 0:
            ends = min(ends, time.thread_time() + MOST_CPU_SECONDS)
            if time.thread_time() > ends:
                raise BadArgument("Expression evaluation timeout")

    return step


def _sequence(items: list[Any]) -> Any:
    """One item stands alone, and none is undefined."""
    return items if len(items) > 1 else next(iter(items), None)


def _partition(items: list[Any], size: float) -> Any:
    if size < 1:
        raise BadArgument("The size of $partition must be at least 1")
    return partition(items, math.floor(size)) or None


def _range(first: float, last: float, step: float) -> Any:
    first, last, step = map(math.floor, (first, last, step))
    if step and (last - first) // step > MOST_NUMBERS:
        raise BadArgument(f"$range gives at most {MOST_NUMBERS} numbers")
    return _sequence(list(range(first, last + (1 if step > 0 else -1), step))) if step else None


def _hash(text: str, algorithm: str) -> str:
    if algorithm not in HASHES:
        raise BadArgument(f"The algorithm of $hash must be one of {', '.join(HASHES)}")
    return digest(text.encode(errors="replace"), algorithm)


def _parse(text: str) -> Any:
    try:
        return _with_nulls(loads(text))
    except NotJson as error:
        raise BadArgument(f"$parse was not given JSON: {error}") from None


def _random(seed: float | None = None) -> float:
    return random.random() if seed is None else java.Random(math.floor(seed)).fraction()


def _number(value: str | float) -> float:
    if not isinstance(value, str):
        return value + 0
    if not NUMBER.fullmatch(value):
        raise BadArgument(f"D3030: Unable to cast value to a number: {dumps(value)}")
    number = int(value, 0) if value[1:2].lower() in ("x", "o", "b") else float(value)
    return Utils.convert_number(number)  # type: ignore[no-any-return]


def _distinct(items: Any) -> Any:
    if not isinstance(items, list) or len(items) < 2:
        return items
    kept = Utils.create_sequence() if isinstance(items, Utils.JList) else []
    kept.extend({json.dumps(x, sort_keys=True, default=id): x for x in items}.values())
    return kept


def _replace(text: str, pattern: Any, new: Any, most: float | None = None) -> str:
    if pattern == "" or (most or 0) < 0:
        raise BadArgument("$replace needs a pattern that is not empty, and no negative limit")

    def call(match: dict[str, Any]) -> str:
        if not isinstance(result := Functions.func_apply(new, [match]), str):
            raise BadArgument("D3012: The function given to $replace must return a string")
        return result

    limit = None if most is None else math.ceil(most)
    return regexes.replace(text, pattern, new if isinstance(new, str) else call, limit)


class _Native(Jsonata.JFunctionCallable):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._required = function.__code__.co_argcount - len(function.__defaults__ or ())

    def call(self, _input: Any, arguments: list[Any]) -> Any:
        is_undefined = any(each is None for each in arguments[: self._required])
        return None if is_undefined else self._function(*arguments)


@functools.cache
def _functions() -> Any:
    added: dict[str, tuple[Callable[..., Any], str]] = {
        "hash": (_hash, "<ss:s>"),
        "parse": (_parse, "<s:j>"),
        "partition": (_partition, "<an:a>"),
        "random": (_random, "<n?:n>"),
        "range": (_range, "<nnn:a>"),
        "uuid": (lambda: str(uuid.uuid4()), "<:s>"),
        # The library has these, but with Python's rules for numbers, booleans and escapes.
        "distinct": (_distinct, "<x:x>"),
        "number": (_number, "<(nsb)-:n>"),
        "replace": (_replace, "<s-(sf)(sf)n?:s>"),
    }
    frame = Jsonata.Frame(Jsonata.static_frame)
    for name, (function, signature) in added.items():
        frame.bind(name, Jsonata.JFunction(_Native(function), signature))
    return frame
