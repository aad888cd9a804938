"""Reads a JSON or YAML file that may hold `${...}` placeholders and CloudFormation's tags."""

import json
import re
import sys
from typing import Any

import yaml

from sfnlab.asl.integration import PLACEHOLDER
from sfnlab.asl.text import MEGABYTE, Unreadable

MAX_DEPTH = 100
STRING_OR_PLACEHOLDER = re.compile(rf'"(?:[^"\\\n]|\\.)*+"?|({PLACEHOLDER.pattern})')
# In YAML's flow style a placeholder's braces would be syntax, so private characters stand in.
MASK, UNMASK = str.maketrans("{}", "\ue000\ue001"), str.maketrans("\ue000\ue001", "{}")
SLIPS = {
    r"(?m)^```": "it has a Markdown fence, ```",
    r"(?m)^\s*(//|/\*)": "JSON and YAML have no // comments",
    r"(?m)^ *\t+[\w-]": "it is indented with a tab",
    "\u00a0": "it has a non-breaking space",
}
TOO_DEEP = f"It nests more than {MAX_DEPTH} levels deep."


def parse(text: str) -> Any:
    try:
        document = _json(text) if text.lstrip().startswith(("{", "[")) else _yaml(text)
    except json.JSONDecodeError as error:
        cause: str | None = _slip(text, error.lineno) or error.msg
        raise Unreadable(f"Invalid JSON at line {error.lineno}: {cause}.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = _slip(text, line) or error.problem
        raise Unreadable(f"Invalid YAML at line {line}: {cause}.") from None
    except RecursionError:
        raise Unreadable(TOO_DEEP) from None
    except Unreadable:
        raise
    except yaml.YAMLError, ValueError:
        raise Unreadable("It holds a character or a value that JSON and YAML forbid.") from None
    _check_depth(document)
    return document


def _slip(text: str, line: int) -> str | None:
    """The parsers' own words for these do not name them. They may notice one a line late."""
    nearby = "\n".join(text.split("\n")[max(0, line - 2) : line])
    return next((cause for sign, cause in SLIPS.items() if re.search(sign, nearby)), None)


def _json(text: str) -> Any:
    if "${" in text:
        text = STRING_OR_PLACEHOLDER.sub(lambda m: json.dumps(m[1]) if m[1] else m[0], text)
    # Step Functions accepts a line break inside a string, and long expressions use that.
    return json.loads(text, strict=False)


def _yaml(text: str) -> Any:
    text = PLACEHOLDER.sub(lambda match: match[0].translate(MASK), text)
    _check_expansion(text)
    return yaml.load(text, _Loader)


def _check_expansion(text: str) -> None:
    """Done before building, which recurses in C and lets aliases blow a small file up."""
    size, sizes = 0, dict[str | None, int]()
    unfinished: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            unfinished.append((event.anchor, size))
            sizes[event.anchor] = sys.maxsize  # an alias to it from within would never end
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = unfinished.pop()
            size += 1
            sizes[anchor] = size - before
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = len(event.value) + 1
            size += sizes[event.anchor]
        elif isinstance(event, yaml.AliasEvent):
            size += sizes.get(event.anchor, 0)
        if len(unfinished) > MAX_DEPTH:
            raise Unreadable(TOO_DEEP)
        if size > len(text) + MEGABYTE:
            raise Unreadable("Its YAML aliases add more than 1 MB to it.")


def _check_depth(document: Any) -> None:
    level = [document]
    for _ in range(MAX_DEPTH + 1):
        level = [
            item
            for value in level
            if isinstance(value, list | dict)
            for item in (value.values() if isinstance(value, dict) else value)
        ]
    if level:
        raise Unreadable(TOO_DEEP)


class _Loader(yaml.CSafeLoader):
    def text(self, node: yaml.ScalarNode) -> str:
        return str(self.construct_scalar(node)).translate(UNMASK)

    def boolean(self, node: yaml.ScalarNode) -> bool | str:
        """A state may be called Yes, No, On or Off."""
        return {"true": True, "false": False}.get(self.text(node).lower(), self.text(node))

    def intrinsic(self, tag: str, node: yaml.Node) -> dict[str, Any]:
        """`!Sub x` is short for `{"Fn::Sub": x}`."""
        value: Any
        if isinstance(node, yaml.ScalarNode):
            value = self.text(node)
        elif isinstance(node, yaml.SequenceNode):
            value = self.construct_sequence(node)
        else:
            assert isinstance(node, yaml.MappingNode)
            value = self.construct_mapping(node)
        return {tag if tag == "Ref" else f"Fn::{tag}": value}


_Loader.add_constructor("tag:yaml.org,2002:str", _Loader.text)
_Loader.add_constructor("tag:yaml.org,2002:timestamp", _Loader.text)
_Loader.add_constructor("tag:yaml.org,2002:bool", _Loader.boolean)
_Loader.add_multi_constructor("!", _Loader.intrinsic)
