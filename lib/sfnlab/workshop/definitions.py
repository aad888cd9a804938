"""A definition as Step Functions takes it: JSON, with its ${placeholders} filled in."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sfnlab.asl.definition import Json
from sfnlab.asl.documents import parse
from sfnlab.asl.integration import PLACEHOLDER
from sfnlab.asl.text import Unreadable, read_text
from sfnlab.emulator.connection import ACCOUNT, REGION
from sfnlab.workshop.function_code import DeployError

MAX_MEGABYTES = 1  # CloudFormation's limit on a template, and Step Functions' on a definition
PSEUDO_PARAMETERS = {"AWS::AccountId": ACCOUNT, "AWS::Partition": "aws", "AWS::Region": REGION}


def read_document(path: Path) -> tuple[str, Any]:
    """A JSON or YAML file's text, and what it holds."""
    try:
        text = read_text(path, MAX_MEGABYTES)
        return text, parse(text)
    except Unreadable as reason:
        raise DeployError(f"{path}: {reason}") from None


def definition_text(source: Json | Path, substitutions: Mapping[str, object] | None) -> str:
    if not isinstance(source, Path) and substitutions is None:
        return json.dumps(source)
    values = {**PSEUDO_PARAMETERS, **(substitutions or {})}
    text, document = read_document(source) if isinstance(source, Path) else ("", source)
    if not text.lstrip().startswith("{"):
        # Only JSON can leave a placeholder unquoted, so here the value decides its own type.
        text = json.dumps(document)
        for name in (name for name, value in values.items() if not isinstance(value, str)):
            text = text.replace(f'"${{{name}}}"', f"${{{name}}}")
    if missing := sorted(set(PLACEHOLDER.findall(text)) - set(values)):
        raise DeployError(f"The definition needs substitutions for {', '.join(missing)}.")

    def filled(match: re.Match[str]) -> str:
        value = values[match[1]]
        return json.dumps(value)[1:-1] if isinstance(value, str) else json.dumps(value)

    return PLACEHOLDER.sub(filled, text)
