"""A SAM template as a picture: how work flows between its queues, functions and workflows."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from IPython.display import HTML

from sfnlab.asl.definition import Json, mapping, strings_in
from sfnlab.asl.documents import parse
from sfnlab.asl.integration import PLACEHOLDER
from sfnlab.asl.text import read_text
from sfnlab.views.execution.layout import Link, Route, arrange
from sfnlab.views.execution.svg import group, path, rect, svg, text, text_width

# By the end of a resource's type: what to call it, and its colour.
FLOWING = {
    "Queue": ("queue", "#E69F00"),
    "Function": ("function", "#3C96D2"),
    "StateMachine": ("workflow", "#009E73"),
    "Api": ("REST API", "#888888"),
    "Rule": ("EventBridge rule", "#888888"),
}
STORES = {"Table", "Bucket", "Secret"}
# A role's actions that hand work on. The rest only read or store it.
VERBS = {
    "sqs:SendMessage": "sends",
    "states:StartExecution": "starts",
    "states:SendTaskSuccess": "token",
    "lambda:InvokeFunction": "invokes",
}
STYLES: dict[str, dict[str, object]] = {
    "token": {"stroke": "#CC79A7", "stroke_width": 2.5},
    "dead letters": {"stroke": "#D55E00", "stroke_dasharray": "4 3"},
}
LINE, MARGIN = 14, 12


class Flow(NamedTuple):
    source: str
    target: str
    label: str


def template_view(template: Path) -> HTML:
    return HTML(template_svg(parse(read_text(template, 1))))


def template_svg(template: Json) -> str:
    resources = mapping(template.get("Resources"))
    names = [name for name in resources if _kind(resources[name]) in FLOWING]
    flows = [flow for flow in flows_in(resources) if {flow.source, flow.target} <= {*names}]
    notes = {name: _notes(name, resources) for name in names}
    sizes = [
        (
            max(text_width(name, 13), *(text_width(note, 11) for note in notes[name])) + 20,
            LINE * len(notes[name]) + 24,
        )
        for name in names
    ]
    links = [
        Link(
            names.index(source),
            names.index(target),
            label=(text_width(label, 11) + 10, 2 * LINE),
            weight=1 if label in STYLES else 4,
        )
        for source, target, label in flows
    ]
    layout = arrange(tuple(sizes), tuple(links))
    parts = [_arrow(flow, route) for flow, route in zip(flows, layout.routes, strict=True)]
    for name, (width, height), (x, y) in zip(names, sizes, layout.centres, strict=True):
        colour = FLOWING[_kind(resources[name])][1]
        box = rect(0, 0, width, height, rx=5, fill=colour, fill_opacity=0.14, stroke=colour)
        box += text(width / 2, 17, name, 12, font_weight=600)
        for row, note in enumerate(notes[name], 1):
            box += text(width / 2, 17 + LINE * row, note, 11, opacity=0.8)
        parts.append(group(box, x - width / 2, y - height / 2))
    return svg(
        layout.width + 2 * MARGIN,
        layout.height + 2 * MARGIN,
        "How work flows between " + ", ".join(names),
        group("".join(parts), MARGIN, MARGIN),
    )


def flows_in(resources: Json) -> list[Flow]:
    """From triggers, routes, redrive policies and rules, and from what each role may do."""
    flows: list[Flow] = []

    def add(sources: Any, targets: Any, label: str) -> None:
        pairs = [(a, b) for a in _named(sources, resources) for b in _named(targets, resources)]
        flows.extend(Flow(source, target, label) for source, target in pairs)

    for name, resource in resources.items():
        own, itself = mapping(mapping(resource).get("Properties")), {"Ref": name}
        add(own.get("EventSourceArn"), own.get("FunctionName"), "triggers")
        add(itself, own.get("RedrivePolicy"), "dead letters")
        add(own.get("EventPattern"), itself, "events")
        add(itself, own.get("Targets"), "sends")
        for event in mapping(own.get("Events")).values():
            route = mapping(mapping(event).get("Properties"))
            first_part = str(route.get("Path")).lstrip("/").partition("/")[0]
            add(route.get("RestApiId"), itself, f"/{first_part}")
            add(route.get("Queue"), itself, "triggers")
        for action, granted in _grants(own):
            # A workflow may hold a permission that only its older executions use.
            used = _named(own.get("DefinitionSubstitutions", granted), resources)
            if action in VERBS:
                targets = [{"Ref": each} for each in _named(granted, resources) if each in used]
                add(itself, targets, VERBS[action])
    return list(dict.fromkeys(flows))


def _kind(resource: Any) -> str:
    return str(mapping(resource).get("Type")).rpartition("::")[2]


def _grants(properties: Json) -> Iterator[tuple[str, Any]]:
    policies = properties.get("Policies")
    for policy in policies if isinstance(policies, list) else [policies]:
        statements = mapping(policy).get("Statement")
        for statement in map(mapping, statements if isinstance(statements, list) else [statements]):
            if statement.get("Effect") == "Allow":
                for action in strings_in(statement.get("Action")):
                    yield action, statement.get("Resource")


def _named(value: Any, resources: Json) -> list[str]:
    """The resources that a value refers to, by Ref, GetAtt or Sub."""
    found = [
        name.partition(".")[0]
        for string in strings_in(value)
        for name in PLACEHOLDER.findall(string) or [string]
    ]
    return [name for name in dict.fromkeys(found) if name in resources]


def _notes(name: str, resources: Json) -> list[str]:
    """Its kind and its stores. An arrow to each store would hide the flow."""
    grants = list(_grants(mapping(resources[name].get("Properties"))))
    used = _named([granted for _, granted in grants], resources)
    stores = [each for each in resources if each in used and _kind(resources[each]) in STORES]
    stores += ["email"] * any(action == "ses:SendEmail" for action, _ in grants)
    lines = [", ".join(stores[first : first + 2]) for first in range(0, len(stores), 2)]
    return [FLOWING[_kind(resources[name])][0], *lines]


def _arrow(flow: Flow, route: Route) -> str:
    style = {"stroke": "currentColor"} | STYLES.get(flow.label, {})
    start, *controls = (f"{x:.1f} {y:.1f}" for x, y in route.curve)
    (x, y), (tip_x, tip_y) = route.curve[-1], route.tip
    angle = math.degrees(math.atan2(tip_y - y, tip_x - x))
    turn = f"translate({x:.1f} {y:.1f}) rotate({angle:.0f})"
    body = path(f"M{start}C{' '.join(controls)}", fill="none", **style)
    body += path("M0 -4L8 0L0 4z", fill=style["stroke"], transform=turn)
    if route.label:
        body += text(route.label[0], route.label[1] + 4, flow.label, 11)
    return group(body, tooltip=f"{flow.source} → {flow.target}", opacity=0.9)
