"""A compiled definition. Both query languages compile to these states, with expressions parsed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from sfnlab.asl.integration import Integration


class Setting(Protocol):
    """What an expression can read, beside the value that it is applied to."""

    @property
    def input(self) -> Any: ...
    @property
    def variables(self) -> Mapping[str, Any]: ...
    @property
    def context(self) -> dict[str, Any]: ...
    @property
    def now(self) -> float: ...
    def text_of(self, value: Any) -> str: ...


type Expression = Callable[[Any, Setting], Any]
"""It is applied to JSONPath's `$`, or to JSONata's result or error output. It changes nothing."""


@dataclass(slots=True)
class Exit:
    """What a state, a Choice rule or a catcher does with its result, and where it then goes."""

    next: str | None
    assign: Expression | None = None
    result_selector: Expression | None = None
    result_path: Expression | None = None
    output: Expression | None = None


@dataclass(slots=True)
class Retrier:
    errors: list[str]
    interval: int
    most: int
    backoff: float
    longest: float
    has_jitter: bool


@dataclass(slots=True)
class Catcher:
    errors: list[str]
    exit: Exit


@dataclass(kw_only=True)
class State:
    name: str
    is_jsonata: bool
    exit: Exit
    input_path: Expression | None = None
    arguments: Expression | None = None
    retriers: list[Retrier] = field(default_factory=list)
    catchers: list[Catcher] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.kind = type(self).__name__
        self.entered_event = f"{self.kind}StateEntered"
        self.exited_event = f"{self.kind}StateExited"


@dataclass(kw_only=True)
class Pass(State):
    result: Expression | None


class Succeed(State):
    pass


@dataclass(kw_only=True)
class Fail(State):
    error: Expression | None
    cause: Expression | None


@dataclass(kw_only=True)
class Choice(State):
    rules: list[tuple[Expression, Exit]]


@dataclass(kw_only=True)
class Wait(State):
    seconds: Expression | None
    until: Expression | None


@dataclass(kw_only=True)
class Task(State):
    resource: str
    call: Integration
    timeout: Expression | None
    heartbeat: Expression | None
    credentials: Expression | None


@dataclass
class Scope:
    """A whole definition, a branch, or a Map's processor."""

    start: str
    states: dict[str, State]


@dataclass(kw_only=True)
class Parallel(State):
    branches: list[Scope]


@dataclass
class ItemReader:
    action: str
    arguments: Expression
    most: Expression | None
    config: dict[str, Any]
    """ReaderConfig's constants, by their own names."""


@dataclass
class ItemBatcher:
    most_items: Expression | None
    most_bytes: Expression | None
    batch_input: Expression | None


@dataclass
class ResultWriter:
    arguments: Expression | None
    transformation: str
    output_type: str


@dataclass(kw_only=True)
class Map(State):
    processor: Scope
    items: Expression
    item_selector: Expression | None
    concurrency: Expression | None
    tolerated_count: Expression | None
    tolerated_percentage: Expression | None
    child_type: str | None
    """STANDARD or EXPRESS, or None if the Map is inline."""
    label: str | None
    reader: ItemReader | None
    batcher: ItemBatcher | None
    writer: ResultWriter | None


@dataclass
class Program:
    scope: Scope
    timeout: int | None
    states: dict[str, State]
    """Every state, at any depth."""
    variable_references: dict[str, list[str]]
