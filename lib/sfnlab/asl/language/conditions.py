"""The condition of a Choice rule."""

import operator
import re
from collections.abc import Callable
from typing import Any

from sfnlab.asl.language import expressions
from sfnlab.asl.language.failures import Runtime
from sfnlab.asl.language.fields import Fields
from sfnlab.asl.language.json_text import is_number, moment_in
from sfnlab.asl.language.jsonpath import NoSuchPath, Path
from sfnlab.asl.language.model import Expression, Setting

# Each reads a value of its type, and gives None for any other.
KINDS: dict[str, tuple[type, Callable[[Any], Any]]] = {
    "String": (str, lambda value: value if type(value) is str else None),
    "Numeric": (float, lambda value: value if is_number(value) else None),
    "Timestamp": (str, moment_in),
    "Boolean": (bool, lambda value: value if type(value) is bool else None),
}
RELATIONS = {
    "Equals": operator.eq,
    "LessThan": operator.lt,
    "GreaterThan": operator.gt,
    "LessThanEquals": operator.le,
    "GreaterThanEquals": operator.ge,
}
COMPARISONS = {
    kind + relation + ending: (kind, relation)
    for kind in KINDS
    for relation in (["Equals"] if kind == "Boolean" else RELATIONS)
    for ending in ("", "Path")
}
TESTS = [*COMPARISONS, "StringMatches", "IsNull", "IsPresent", *(f"Is{kind}" for kind in KINDS)]
NEVER = expressions.constant(False)


def condition(rule: Fields) -> Expression:
    if rule.is_jsonata:
        rule.require("Condition")
        found = expressions.typed_query(rule, "Condition", bool)
        return found or expressions.constant(rule.take("Condition", bool))
    match rule.one_of("Variable", "And", "Or", "Not", required=True):
        case "Variable":
            return _test(rule)
        case "Not" if inner := rule.inner("Not"):
            negated = condition(inner)
            inner.finish()
            return lambda data, setting: not negated(data, setting)
        case "And" | "Or" as name:
            parts, combine = list(map(condition, rule.each(name))), all if name == "And" else any
            return lambda data, setting: combine(part(data, setting) for part in parts)
    return NEVER


def _test(rule: Fields) -> Expression:
    given = [name for name in TESTS if name in rule]
    if len(given) != 1:
        rule.report("A rule with a Variable must have exactly one comparison")
    if not ((variable := expressions.path(rule, "Variable")) and given):
        return NEVER
    name, read = given[0], expressions.reader(variable, _invalid_value)
    if name in COMPARISONS:
        return _comparison(rule, name, read)
    if name == "StringMatches":
        matches = _matcher(rule.take(name, str, ""))
        return lambda data, setting: type(text := read(data, setting)) is str and matches(text)
    wanted = rule.take(name, bool)
    if name == "IsPresent":
        return lambda data, setting: _is_present(variable, data, setting) == wanted
    if name == "IsNull":
        return lambda data, setting: (read(data, setting) is None) == wanted
    _, typed = KINDS[name.removeprefix("Is")]
    return lambda data, setting: (typed(read(data, setting)) is not None) == wanted


def _comparison(rule: Fields, name: str, read: Expression) -> Expression:
    kind, relation = COMPARISONS[name]
    (literal, typed), holds = KINDS[kind], RELATIONS[relation]
    if name.endswith("Path"):
        other = expressions.path(rule, name)
        read_other = expressions.reader(other, _invalid_value) if other else NEVER
    else:
        read_other = expressions.constant(value := rule.take(name, literal))
        if value is not None and typed(value) is None:
            rule.report("String does not match RFC3339 timestamp", name)

    def compare(data: Any, setting: Setting) -> bool:
        left, right = typed(read(data, setting)), typed(read_other(data, setting))
        return left is not None and right is not None and holds(left, right)

    return compare


def _invalid_value(path: Path, problem: NoSuchPath) -> Runtime:
    reason = "The choice state's condition path references an invalid value."
    return Runtime(f"Invalid path '{path.text}': {reason}")


def _is_present(path: Path, data: Any, setting: Setting) -> bool:
    try:
        found = path.read(data, setting)
    except NoSuchPath:
        return False
    return path.is_definite or bool(found)


def _matcher(pattern: str) -> Callable[[str], bool]:
    parts = [""]
    for token in re.findall(r"\\[*\\]|.", pattern, re.DOTALL):
        if token == "*":
            parts.append("")
        else:
            parts[-1] += re.escape(token[-1])
    # Each star but the last takes the first place that fits, so nothing is tried twice.
    first, *middle = parts
    last = f".*{middle.pop()}" if middle else ""
    matcher = re.compile(first + "".join(f"(?>.*?{part})" for part in middle) + last, re.DOTALL)
    has_open_escape = "\\" in re.sub(r"\\[*\\]", "", pattern)

    def matches(text: str) -> bool:
        if has_open_escape:
            raise Runtime(f"The StringMatches pattern '{pattern}' has an open escape.")
        return bool(matcher.fullmatch(text))

    return matches
