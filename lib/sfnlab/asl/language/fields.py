"""Reads one object of a definition, field by field. A field that nothing reads is refused."""

import difflib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from sfnlab.asl.language.diagnostics import SCHEMA, Diagnostic

TYPES: dict[type, str] = {
    dict: "OBJECT",
    list: "ARRAY",
    str: "STRING",
    bool: "BOOLEAN",
    int: "INTEGER",
    float: "FLOAT",
}
ONLY_IN_JSONATA = {"Arguments", "Output", "Condition", "Items"}
ONLY_IN_JSONPATH = {"Parameters", "Result", "ResultSelector", "Variable"}


@dataclass
class Names:
    """What one scope's states say about each other, to be checked when all have been read."""

    targets: list[tuple[str, Fields, str]] = field(default_factory=list)
    """Each transition's target, and the object and the field that name it."""
    assigned: list[tuple[str, Fields]] = field(default_factory=list)
    read: list[tuple[str, Fields, Diagnostic | None]] = field(default_factory=list)
    """Each variable that is read, with what to report if nothing assigns it."""


class Fields:
    def __init__(self, values: dict[str, Any], place: str, outer: Fields | None = None) -> None:
        self.values, self.place = values, place
        self.diagnostics: list[Diagnostic] = outer.diagnostics if outer else []
        self.names: Names = outer.names if outer else Names()
        self.is_jsonata: bool = outer.is_jsonata if outer else False
        self.state: str | None = outer.state if outer else None
        self.state_place: str = outer.state_place if outer else ""
        self._known: set[str] = set()

    def __contains__(self, name: str) -> bool:
        self._known.add(name)
        return name in self.values

    def diagnostic(self, message: str, at: str = "", code: str = SCHEMA, **more: Any) -> Diagnostic:
        """`at` is a place inside this object, and by default its value is the one at fault."""
        location = f"{self.place}/{at}" if at else self.place or "/"
        more.setdefault("value", self.values.get(at))
        return Diagnostic(code, message, location, self.state, **more)

    def report(self, message: str, at: str = "", code: str = SCHEMA, **more: Any) -> None:
        self.diagnostics.append(self.diagnostic(message, at, code, **more))

    def require(self, *names: str) -> bool:
        if missing := [name for name in names if name not in self]:
            self.report(f"These fields are required: [{', '.join(missing)}]")
        return not missing

    def one_of(self, *names: str, required: bool = False) -> str | None:
        given = [name for name in names if name in self]
        if len(given) > 1 or (required and not given):
            how_many = "exactly" if required else "at most"
            self.report(f"There must be {how_many} one of these fields: [{', '.join(names)}]")
        return next(iter(given), None)

    def take(self, name: str, kind: type, default: Any = None) -> Any:
        if name not in self:
            return default
        value = self.values[name]
        if type(value) is kind or (kind is float and type(value) is int):
            return value
        self.report(f"Expected value of type [{TYPES[kind]}]", name)
        return default

    def number(
        self, name: str, least: float, most: float = math.inf, default: Any = None, kind: type = int
    ) -> Any:
        value = self.take(name, kind, default)
        if name in self and value is not None and not least <= value <= most:
            limit = f"Minimum value is {least}" if value < least else f"Maximum value is {most}"
            self.report(limit, name)
        return value

    def choice(self, name: str, options: Sequence[str], default: Any = None) -> Any:
        if name in self and self.values[name] not in options:
            self.report(f"Value should be one of the following: [{', '.join(options)}]", name)
            return default
        return self.values.get(name, default)

    def inner(self, name: str) -> Fields | None:
        values = self.take(name, dict)
        return None if values is None else Fields(values, f"{self.place}/{name}", self)

    def each(self, name: str, may_be_empty: bool = False) -> Iterator[Fields]:
        """The objects in an array. Each is finished when the next is asked for."""
        if (items := self.take(name, list)) == [] and not may_be_empty:
            self.report("Value cannot be empty", name)
        for index, item in enumerate(items or ()):
            if isinstance(item, dict):
                yield (inner := Fields(item, f"{self.place}/{name}[{index}]", self))
                inner.finish()
            else:
                self.report("Expected value of type [OBJECT]", f"{name}[{index}]", value=item)

    def target(self, name: str) -> str | None:
        target: str | None = self.take(name, str)
        if target is not None:
            self.names.targets.append((target, self, name))
        return target

    def finish(self) -> None:
        self.take("Comment", str)
        for name in [name for name in self.values if name not in self._known]:
            self.report(self._why_not(str(name)), value=name)

    def _why_not(self, name: str) -> str:
        languages = ["JSONPath", "JSONata"]
        if self.is_jsonata and (name in ONLY_IN_JSONPATH or name.endswith("Path")):
            languages.reverse()
        elif self.is_jsonata or name not in ONLY_IN_JSONATA:
            close = difflib.get_close_matches(name, self._known - self.values.keys(), 1, 0.75)
            hint = "".join(f". Did you mean '{each}'?" for each in close)
            return f"Field '{name}' is not supported{hint}"
        return (
            f"The QueryLanguage is set to '{languages[0]}', but field '{name}' is only supported "
            f"for the '{languages[1]}' QueryLanguage"
        )
