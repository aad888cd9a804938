"""What is wrong with a definition, with AWS's codes."""

from dataclasses import dataclass
from typing import Any

SCHEMA = "SCHEMA_VALIDATION_FAILED"


@dataclass(frozen=True)
class Diagnostic:
    code: str
    message: str
    location: str | None
    state: str | None = None
    value: Any = None
    """The value that is at fault, if one is."""
    severity: str = "ERROR"

    def __str__(self) -> str:
        return f"{self.code}: {self.message} at {self.location or 'null'}"


class InvalidDefinition(Exception):
    def __init__(self, diagnostics: list[Diagnostic]) -> None:
        super().__init__(f"Invalid State Machine Definition: '{', '.join(map(str, diagnostics))}'")
        self.diagnostics = diagnostics
