"""A definition's states as nodes that know where they stand and what can run after them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from sfnlab.asl.definition import Json, edges_of, processor_config, scopes_in, states_of
from sfnlab.asl.integration import Integration, parse_resource

IGNORE = re.compile(r"sfnlab\s*:\s*ignore\b[:=]?([\w\s,-]*)")


@dataclass(eq=False)
class Node:
    name: str
    state: Json
    jsonata: bool
    express: bool
    deadline: bool  # the workflow has a TimeoutSeconds of its own
    parent: Node | None = field(default=None, repr=False)
    next: list[Node] = field(default_factory=list, repr=False)
    catchers: list[Node] = field(default_factory=list, repr=False)
    starts: list[Node] = field(default_factory=list, repr=False)  # of its branches

    @property
    def kind(self) -> str:
        return str(self.state.get("Type"))

    @cached_property
    def call(self) -> Integration:
        return parse_resource(self.state.get("Resource"))

    @property
    def payload(self) -> object:
        return self.state.get("Parameters", self.state.get("Arguments"))

    @cached_property
    def ancestors(self) -> list[Node]:
        return [self.parent, *self.parent.ancestors] if self.parent else []

    @cached_property
    def ignored_rules(self) -> list[str]:
        comment = str(self.state.get("Comment", "")).lower().replace("_", "-")
        return " ".join(IGNORE.findall(comment)).replace(",", " ").split()

    def has(self, duration: str) -> bool:
        return any(self.state.get(key) is not None for key in (duration, f"{duration}Path"))

    @cached_property
    def onward(self) -> list[Node]:
        """What runs next when this state succeeds. The end of a branch leads out of its parent."""
        ends = self.state.get("End") or self.kind == "Succeed"
        return self.parent.onward if ends and self.parent else self.next

    def downstream(self) -> set[Node]:
        seen: set[Node] = set()
        pending = list(self.onward)
        while pending:
            if (node := pending.pop()) not in seen:
                seen.add(node)
                pending += node.onward + node.starts
        return seen


def nodes_of(definition: Json, express: bool = False) -> list[Node]:
    return list(_nodes(definition, definition, express, None))


def _nodes(scope: Json, definition: Json, express: bool, parent: Node | None) -> Iterator[Node]:
    deadline = definition.get("TimeoutSeconds") is not None
    language = definition.get("QueryLanguage")
    # A Distributed Map runs its items as executions of their own, of the type that it names.
    if processor_config(scope).get("Mode") == "DISTRIBUTED":
        express = processor_config(scope).get("ExecutionType") == "EXPRESS"
    nodes = {
        name: Node(
            name,
            state,
            state.get("QueryLanguage", language) == "JSONata",
            express,
            deadline,
            parent,
        )
        for name, state in states_of(scope).items()
    }
    if parent and (first := nodes.get(str(scope.get("StartAt")))):
        parent.starts.append(first)
    for node in nodes.values():
        for edge in edges_of(node.state):
            if edge.target in nodes:
                (node.catchers if edge.field == "Catch" else node.next).append(nodes[edge.target])
        yield node
        for inner in scopes_in(node.state):
            yield from _nodes(inner, definition, express, node)
