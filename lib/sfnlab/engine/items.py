"""A Map's items, the input that each of them becomes, and how many may fail."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from sfnlab.asl.language.json_text import dumps
from sfnlab.asl.language.model import Map
from sfnlab.engine.visit import Visit

EXCEEDED = (
    "States.ExceedToleratedFailureThreshold",
    "The specified tolerated failure threshold was exceeded",
)


class Item(NamedTuple):
    value: Any
    source: str
    key: str | None = None


def items_in(data: list[Any] | dict[str, Any], source: str = "STATE_DATA") -> list[Item]:
    if isinstance(data, dict):
        return [Item(value, source, key) for key, value in data.items()]
    return [Item(value, source) for value in data]


def selected(visit: Visit, state: Map, items: list[Item]) -> list[tuple[Any, str]]:
    """Each item's input, and its JSON."""
    if select := state.item_selector:
        setting = _ItemSetting(visit)
        values = [select(visit.effective, setting.at(*each)) for each in enumerate(items)]
    else:
        values = [x.value if x.key is None else {"Key": x.key, "Value": x.value} for x in items]
    return [(value, dumps(value)) for value in values]


class _ItemSetting:
    def __init__(self, visit: Visit) -> None:
        self.input, self.variables, self.now = visit.input, visit.variables, visit.now
        self.text_of, self.context = visit.text_of, visit.context

    def at(self, index: int, item: Item) -> _ItemSetting:
        fields = {"Index": index, "Value": item.value, "Source": item.source}
        key = {} if item.key is None else {"Key": item.key}
        self.context = self.context | {"Map": {"Item": fields | key}}
        return self


@dataclass
class Tolerance:
    count: int | None
    percentage: float | None

    @classmethod
    def of(cls, visit: Visit, state: Map) -> Tolerance:
        limits = state.tolerated_count, state.tolerated_percentage
        count, percentage = (limit(visit.effective, visit) if limit else None for limit in limits)
        return cls(count, percentage)

    def is_exceeded(self, failed: int, total: int) -> bool:
        if self.count is not None and failed > self.count:
            return True
        if self.percentage is not None:
            return failed * 100 > self.percentage * total
        return self.count is None and failed > 0
