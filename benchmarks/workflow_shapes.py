"""Workflows in which the engine does all the work, with the output that each must give."""

from typing import Any, NamedTuple


class Shape(NamedTuple):
    definition: dict
    input: Any
    output: Any
    share: float = 0.5
    """The target, as a share of MiniStack's time."""
    most_seconds: float | None = None
    """The target of a shape that has no peer."""


def alone(name, state):
    return {"StartAt": name, "States": {name: state | {"End": True}}}


def loop(add, goes_on, language="JSONPath"):
    states = {
        "Add": {"Type": "Pass", "Next": "Again?"} | add,
        "Again?": {"Type": "Choice", "Choices": [goes_on | {"Next": "Add"}], "Default": "Done"},
        "Done": {"Type": "Succeed"},
    }
    return {"QueryLanguage": language, "StartAt": "Add", "States": states}


def counting_to(most, **kept):
    add = {"Parameters": {"n.$": "States.MathAdd($.n, 1)"} | kept}
    return loop(add, {"Variable": "$.n", "NumericLessThan": most})


def mapping(**config):
    processor = alone("Wrap", {"Type": "Pass", "Parameters": {"n.$": "$"}}) | config
    return alone("Each", {"Type": "Map", "ItemProcessor": processor})


def forks(depth, name="P"):
    """A tree of Parallel states, and its output for an input of 1."""
    if not depth:
        return alone(name, {"Type": "Pass"}), 1
    (left, output), (right, _) = (forks(depth - 1, name + side) for side in "LR")
    return alone(name, {"Type": "Parallel", "Branches": [left, right]}), [output, output]


def numbers(count):
    return list(range(count)), [{"n": n} for n in range(count)]


ROWS = [{"id": n, "text": "x" * 80} for n in range(2000)]
IN_JSONATA = loop(
    {"Output": {"n": "{% $states.input.n + 1 %}"}},
    {"Condition": "{% $states.input.n < 1000 %}"},
    "JSONata",
)
DISTRIBUTED = {"Mode": "DISTRIBUTED", "ExecutionType": "STANDARD"}
TREE, LEAVES = forks(8)

SHAPES = {
    "8,000 Pass and Choice states": Shape(counting_to(4000), {"n": 0}, {"n": 4000}),
    "an inline Map of 2,000 items": Shape(mapping(), *numbers(2000), share=0.1),
    "2,000 states in JSONata": Shape(IN_JSONATA, {"n": 0}, {"n": 1000}),
    "255 Parallel states, 8 deep": Shape(TREE, 1, LEAVES),
    "200 KB through 200 states": Shape(
        counting_to(100, **{"rows.$": "$.rows"}), {"n": 0, "rows": ROWS}, {"n": 100, "rows": ROWS}
    ),
    "a Distributed Map of 10,000 children": Shape(
        mapping(ProcessorConfig=DISTRIBUTED), *numbers(10_000), most_seconds=5
    ),
}
