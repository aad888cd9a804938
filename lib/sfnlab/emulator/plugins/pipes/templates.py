"""Fills in a pipe's input template for one record."""

import json
import re
from typing import Any

from sfnlab.asl.language.jsonpath import NoSuchPath, Path

VARIABLE = r"<(\$[^<>\s]*|aws\.pipes\.[\w.-]+)>"
TEXT_OR_VARIABLE = re.compile(rf'"(?:[^"\\]|\\.)*"|{VARIABLE}')
MISSING = "\0missing"


def fill(template: str, event: dict[str, Any], reserved: dict[str, Any]) -> Any:
    """Raises ValueError if the result is not JSON, which a state machine cannot take."""

    def value_of(variable: str) -> Any:
        try:
            return reserved[variable] if variable in reserved else Path(variable).find(event)
        except NoSuchPath:
            return MISSING

    def inside_text(match: re.Match[str]) -> str:
        value = value_of(match[1])
        if isinstance(value, str):
            return "" if value == MISSING else value  # AWS does not escape it
        return json.dumps(value, separators=(",", ":")).replace('"', "")

    def replace(match: re.Match[str]) -> str:
        if not match[1]:
            return re.sub(VARIABLE, inside_text, match[0])
        value = value_of(match[1])
        if match[0] == template.strip() and isinstance(value, dict) and match[1].startswith("$"):
            return inside_text(match)  # an object on its own loses its quotes, as on AWS
        return json.dumps(value)

    text = TEXT_OR_VARIABLE.sub(replace, template)
    try:
        return _without_missing(json.loads(text))
    except ValueError:
        raise ValueError(
            f"The input template gave {text[:200]}, which is not JSON. "
            'Put each variable in a field, as in {"request": <$.body>}.'
        ) from None


def _without_missing(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_missing(each) for key, each in value.items() if each != MISSING}
    if isinstance(value, list):
        return [_without_missing(each) for each in value if each != MISSING]
    return None if value == MISSING else value
