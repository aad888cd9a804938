"""Parses a call such as States.Format('{}', $.id). LocalStack skips what it cannot read."""

import json
import re
from collections.abc import Iterator
from typing import Any

from sfnlab.emulator.plugins import engine

TOKEN = re.compile(
    r"""\s*(?:
        States\.(?P<function>\w+)\s*\(
      | '(?P<text>(?:[^'\\]|\\['{}\\])*)'
      | (?P<path>\$(?:\[(?:'[^']*'|\[[^\]]*\]|[^\]])*\]|[^\[,)])*)
      | (?P<constant>true|false|null|-?\d[\d.eE+-]*)
      | (?P<mark>[,)])
      | (?P<unreadable>\S)
    )""",
    re.VERBOSE,
)
ESCAPE = re.compile(r"\\(['{}\\])")


def parse(source: str) -> Any:
    """The engine's form of the function, or None if this is no valid call."""
    tokens = TOKEN.finditer(source)
    try:
        function = _call(next(tokens)["function"], tokens)
    except KeyError, StopIteration, SyntaxError, ValueError:
        return None
    return None if next(tokens, None) else function


def _call(name: str, tokens: Iterator[re.Match[str]]) -> Any:
    arguments: list[Any] = []
    while (token := next(tokens))["mark"] != ")":
        if arguments:
            if token["mark"] != ",":
                raise SyntaxError
            token = next(tokens)
        arguments.append(_argument(token, tokens, is_template=name == "Format" and not arguments))
    return engine.intrinsics.StatesFunctionFactory.from_name(
        engine.IntrinsicName(engine.intrinsics.StatesFunctionNameType[name]),
        engine.arguments.ArgumentList(arguments),
    )


def _argument(token: re.Match[str], tokens: Iterator[re.Match[str]], is_template: bool) -> Any:
    kinds = engine.arguments
    value = token[token.lastgroup or 0]
    match token.lastgroup:
        case "function":
            return kinds.ArgumentFunction(_call(value, tokens))
        case "text":  # a template keeps its escapes, which tell a brace from a gap
            return kinds.ArgumentLiteral(value if is_template else ESCAPE.sub(r"\1", value))
        case "constant":
            return kinds.ArgumentLiteral(json.loads(value))
        case "path" if value.startswith("$$"):
            return kinds.ArgumentContextPath(value.strip())
        case "path" if re.match(r"\$\w", value):
            return kinds.ArgumentVar(engine.strings.StringVariableSample(None, value.strip()))
        case "path":
            return kinds.ArgumentJsonPath(value.strip())
    raise SyntaxError
