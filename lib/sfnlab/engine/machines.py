"""State machines, with their versions and aliases, and activities."""

import collections
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from sfnlab.asl.language.model import Program

if TYPE_CHECKING:
    from sfnlab.engine.execution import Execution
    from sfnlab.engine.tasks import Attempt


@dataclass(frozen=True)
class Revision:
    """What an update changes. An execution keeps the one that it began with."""

    settings: dict[str, Any]
    """The definition, the role and the three configurations, by their names in the API."""
    program: Program
    date: float
    id: str | None = None


@dataclass(frozen=True)
class Version:
    arn: str
    revision: Revision
    created: float
    description: str | None


@dataclass
class Alias:
    arn: str
    routes: list[dict[str, Any]]
    description: str | None
    created: float
    updated: float


@dataclass(eq=False)
class Machine:
    arn: str
    type: str
    revision: Revision
    created: float
    tags: dict[str, str] = field(default_factory=dict)
    versions: dict[str, Version] = field(default_factory=dict)
    """By ARN, as the aliases are, and oldest first."""
    last_version: int = 0
    aliases: dict[str, Alias] = field(default_factory=dict)
    running: set[Execution] = field(default_factory=set)
    is_deleted: bool = False
    """It is then DELETING until nothing is running."""

    def __post_init__(self) -> None:
        _, _, _, self.region, self.account, _, self.name = self.arn.split(":")

    def arn_of(self, kind: str, rest: str) -> str:
        """Such as that of an "execution", whose `rest` begins with a colon."""
        return self.arn.replace(":stateMachine:", f":{kind}:", 1) + rest


@dataclass
class Activity:
    arn: str
    created: float
    encryption: dict[str, Any]
    tags: dict[str, str]
    waiting: collections.OrderedDict[Attempt, None] = field(default_factory=collections.OrderedDict)
