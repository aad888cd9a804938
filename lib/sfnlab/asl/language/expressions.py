"""Compiles the fields whose values depend on the data: paths, templates and JSONata."""

import contextlib
import math
from collections.abc import Callable
from typing import Any

from sfnlab.asl.language import java
from sfnlab.asl.language.failures import Failure, Runtime
from sfnlab.asl.language.fields import TYPES, Fields
from sfnlab.asl.language.intrinsics import Call
from sfnlab.asl.language.json_text import TYPE_NAMES, dumps, is_number, loads
from sfnlab.asl.language.jsonpath import NoSuchPath, Path
from sfnlab.asl.language.model import Expression, Setting
lazy from sfnlab.asl.language.queries import Query, Refused

type Missing = Callable[[Path, NoSuchPath], Failure]


def constant(value: Any) -> Expression:
    return lambda *_: value


def is_query(value: object) -> bool:
    return isinstance(value, str) and (value.startswith("{%") or value.endswith("%}"))


def path(fields: Fields, name: str, is_reference: bool = False) -> Path | None:
    if (text := fields.take(name, str)) is None:
        return None
    try:
        parsed = Path(text)
        if is_reference and not parsed.is_reference:
            raise ValueError("It must name one place")
    except ValueError as error:
        kind = "a Reference Path" if is_reference else "a valid JSONPath"
        fields.report(f"Value is not {kind}: {error}", name)
        return None
    _note_variables(fields, [parsed], name, name)
    return parsed


def reader(parsed: Path, missing: Missing | None = None) -> Expression:
    def read(data: Any, setting: Setting) -> Any:
        try:
            return parsed.read(data, setting)
        except NoSuchPath as problem:
            if missing:
                raise missing(parsed, problem) from None
            raise Runtime(f"Invalid path '{parsed.text}' : {problem}") from None

    return read


def selection(fields: Fields, name: str) -> Expression | None:
    """InputPath or OutputPath."""
    if name in fields and fields.values[name] is None:
        return lambda *_: {}
    parsed = path(fields, name)
    return reader(parsed) if parsed else None


def result_path(fields: Fields) -> Expression | None:
    if "ResultPath" in fields and fields.values["ResultPath"] is None:
        return lambda _, setting: setting.input
    text = fields.values.get("ResultPath")
    if isinstance(text, str) and text[:1] == "$" and text[1:2] not in ".[":
        problem = "Value is not a Reference Path: Initial '$' must be followed by '.' or '['"
        fields.report(problem, "ResultPath")
    elif parsed := path(fields, "ResultPath", is_reference=True):
        return lambda result, setting: parsed.place(result, setting.input)
    return None


def path_or_call(fields: Fields, text: Any, name: str, at: str) -> Expression:
    """The value of a field such as "id.$", or of ErrorPath."""
    source: Path | Call
    try:
        source = Path(text) if str(text).startswith("$") else Call(str(text))
    except ValueError:
        kinds = "a valid JSONPath or a valid intrinsic function call"
        fields.report(f"The value for the field '{name}' must be {kinds}", at, value=text)
        return constant(None)
    _note_variables(fields, source.paths if isinstance(source, Call) else [source], name, at)

    def read(data: Any, setting: Setting) -> Any:
        try:
            return source.read(data, setting)
        except NoSuchPath:
            raise Runtime(
                f"The JSONPath '{text}' specified for the field '{name}' could not be found in "
                f"the input '{setting.text_of(setting.context if text[:2] == '$$' else data)}'"
            ) from None

    return read


def query(fields: Fields, text: str, at: str, given: str | None = None) -> Query | None:
    """`at` is the expression's place inside these fields."""
    if not (text.startswith("{%") and text.endswith("%}") and len(text) > 3):
        problem = "A JSONata expression must start with '{%' and end with '%}'"
        fields.report(problem, at, value=text)
        return None
    field = f"{fields.place}/{at}".removeprefix(f"{fields.state_place}/")
    try:
        parsed = Query(text[2:-2].strip(), field, given)
    except Refused as refusal:
        fields.report(str(refusal), at, refusal.code, value=text)
        return None
    fields.names.read += [(name, fields, None) for name in parsed.variables]
    return parsed


def typed_query(fields: Fields, name: str, *kinds: type) -> Expression | None:
    """The field's JSONata expression, if it has one, which has to give one of these types."""
    if not (fields.is_jsonata and name in fields and is_query(fields.values[name])):
        return None
    if not (parsed := query(fields, fields.values[name], name)):
        return constant(None)

    def read(data: Any, setting: Setting) -> Any:
        if type(value := parsed(data, setting)) not in kinds:
            raise parsed.unexpected(TYPE_NAMES[kinds[0]], value)
        return value

    return read


def template(fields: Fields, name: str, given: str | None = None) -> Expression | None:
    """A value with expressions anywhere in it."""
    if name not in fields:
        return None
    value = fields.values[name]
    return _template(fields, value, name, given) or constant(value)


def _template(fields: Fields, value: Any, at: str, given: str | None) -> Expression | None:
    """None if it holds no expression."""
    if isinstance(value, list):
        items = [_template(fields, each, f"{at}[{n}]", given) for n, each in enumerate(value)]
        if not any(items):
            return None
        filled = [item or constant(each) for item, each in zip(items, value, strict=True)]
        return lambda data, setting: [item(data, setting) for item in filled]
    if not isinstance(value, dict):
        return query(fields, value, at, given) if fields.is_jsonata and is_query(value) else None
    fixed: dict[str, Any] = {}
    computed: dict[str, Expression] = {}
    for key, each in value.items():
        name = str(key)
        if name.endswith(".$") and not fields.is_jsonata:
            if (name := name[:-2]) in value:
                fields.report(f"The field '{name}' is given both with and without '.$'", at)
            computed[name] = path_or_call(fields, each, key, at)
        elif inner := _template(fields, each, f"{at}/{name}", given):
            computed[name] = inner
        elif not fields.is_jsonata and isinstance(each, str) and each.startswith(("$.", "$$.")):
            problem = f"The value of '{name}' looks like a JSONPath, but its name lacks '.$'"
            fields.report(problem, f"{at}/{name}", "NO_DOLLAR", severity="WARNING")
        fixed[name] = each
    if not computed:
        return None
    parts = tuple(computed.items())

    def fill(data: Any, setting: Setting) -> dict[str, Any]:
        filled = fixed.copy()
        for name, part in parts:
            filled[name] = part(data, setting)
        return filled

    return fill


def object_template(fields: Fields, name: str, given: str | None = None) -> Expression | None:
    value = fields.values.get(name, {})
    if not (isinstance(value, dict) or (fields.is_jsonata and is_query(value))):
        fields.report(f"Expected value of type [{TYPES[dict]}]", name)
    return template(fields, name, given)


def number(
    fields: Fields, name: str, least: int, most: float = math.inf, kind: type = int
) -> Expression | None:
    """A number that is given as it is, by a JSONata expression, or by a field such as NamePath."""
    found = typed_query(fields, name, int, float)
    if not found and not fields.is_jsonata and fields.one_of(name, f"{name}Path"):
        parsed = path(fields, f"{name}Path", is_reference=True)
        found = _number_at(parsed, name, kind) if parsed else None
    if not found:
        value = fields.number(name, least, most, kind=kind)
        return None if value is None else constant(kind(value))

    def read(data: Any, setting: Setting) -> Any:
        value = found(data, setting)
        if not least <= value <= most and name != "MaxItems":  # Its reader reports that one.
            between = f"must be between {least} and {most}"
            raise Runtime(f"{name} {'cannot be negative' if most == math.inf else between}.")
        return float(value) if kind is float else math.floor(value)

    return read


def number_in(value: Any, kind: type) -> Any:
    """The number, also from its digits, or None."""
    if isinstance(value, str):
        with contextlib.suppress(ValueError):
            value = loads(value)
    return value if type(value) is int or (kind is float and is_number(value)) else None


def _number_at(parsed: Path, name: str, kind: type) -> Expression:
    find = reader(parsed)

    def read(data: Any, setting: Setting) -> Any:
        if (found := number_in(value := find(data, setting), kind)) is None:
            shown = dumps(value) if isinstance(value, dict | list) else java.text(value)
            raise Runtime(
                f'The {name}Path field refers to value "{shown}" which is not a valid '
                f"{TYPES[kind].lower()}: {parsed.text}"
            )
        return found

    return read


def _note_variables(fields: Fields, paths: list[Path], name: str, at: str) -> None:
    for variable in filter(None, (each.variable for each in paths)):
        message = (
            f"Variable '{variable}' referenced in the field '{name}' is not defined. "
            "Use Assign to define the variable."
        )
        undefined = fields.diagnostic(message, at, "UNDEFINED_VARIABLE", value=None)
        fields.names.read.append((variable, fields, undefined))
