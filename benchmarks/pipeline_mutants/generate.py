"""The mutants of the pipeline's functions and definition, by the rules used on the solutions."""

import ast
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from mutants import changed_trees
from sfnlab.workshop.deployment import REFERENCE

APP, DEFINITION = REFERENCE / "src" / "app", "workflow.asl.json"


@dataclass(frozen=True)
class Mutant:
    place: str
    """A function, as in "endings.undo"; a module; or a state, as in "workflow.Compensate"."""
    change: str
    file: str
    text: str
    reached_by: frozenset[str]
    """The lines, or the state, that a drill has to reach to meet it."""
    around: frozenset[str]
    """The same for its whole function."""

    def __str__(self) -> str:
        return self.name

    @property
    def name(self) -> str:
        return f"{self.place}: {self.change}"


def all_mutants() -> list[Mutant]:
    files = sorted(path.relative_to(APP).as_posix() for path in APP.rglob("*.py"))
    found = [*(mutant for file in files for mutant in _of_module(file)), *_of_definition()]
    return list({(mutant.file, mutant.text): mutant for mutant in reversed(found)}.values())[::-1]


def _of_module(file: str) -> Iterator[Mutant]:
    tree = ast.parse((APP / file).read_text("utf-8"))
    parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}
    module = file.removesuffix(".py").rpartition("/")[2]

    def around(node: ast.AST) -> list[ast.AST]:
        return [node, *around(parents[node])] if node in parents else []

    def scope_of(node: ast.AST) -> str:
        functions = [each.name for each in around(node) if isinstance(each, ast.FunctionDef)]
        return ".".join([module, *functions[-1:]])

    def lines_of(node: Any) -> frozenset[str]:
        first, last = (1, tree.body[-1]) if node is tree else (node.lineno, node)
        return frozenset(f"{file}:{line}" for line in range(first, last.end_lineno + 1))

    for node, change, changed in changed_trees(tree, scope_of):
        if _is_worth_a_try(around(node), change):
            statement = next((x for x in around(node) if isinstance(x, ast.stmt)), tree)
            function = next((x for x in around(node) if isinstance(x, ast.FunctionDef)), tree)
            lines = lines_of(statement), lines_of(function)
            yield Mutant(scope_of(node), change, file, ast.unparse(changed), *lines)


def _is_worth_a_try(chain: list[ast.AST], change: str) -> bool:
    """The chain is the changed node and those around it."""
    for child, parent in pairwise(chain):
        annotations = getattr(parent, "annotation", None), getattr(parent, "returns", None)
        if child in annotations or isinstance(parent, ast.TypeAlias):
            return False
    # Any other text is wording, or a name that fails as soon as it is looked up.
    is_compared = len(chain) > 1 and isinstance(chain[1], ast.Compare | ast.MatchValue | ast.Tuple)
    return is_compared if " misspelt" in change else not _is_off_by_one(change)


def _is_off_by_one(change: str) -> bool:
    """A number of 2 or more is a size or a time. Doubling it tests more than adding 1 does."""
    numbers = re.fullmatch(r"(\d+) -> (\d+)'*", change)
    return bool(numbers and 2 < int(numbers[1]) + 1 == int(numbers[2]))


def _of_definition() -> Iterator[Mutant]:
    definition = json.loads((REFERENCE / DEFINITION).read_bytes())
    for name, state in list(_states(definition)):
        # Each branch's states have their own turn.
        aside = {key: state[key] for key in ("Branches", "Comment") if key in state}
        own = {key: value for key, value in state.items() if key not in aside}
        tree = ast.parse(repr(own), mode="eval")
        keys = {key for node in ast.walk(tree) for key in getattr(node, "keys", ())}
        for node, change, changed in changed_trees(tree):
            # A misspelt key is refused, or is as good as a missing one.
            if node not in keys and not _is_off_by_one(change):
                state.clear()
                state |= ast.literal_eval(changed) | aside
                text = json.dumps(definition)
                here = frozenset([name])
                yield Mutant(f"workflow.{name}", change, DEFINITION, text, here, here)
        state.clear()
        state |= own | aside


def _states(machine: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    for name, state in machine["States"].items():
        yield name, state
        for branch in state.get("Branches", ()):
            yield from _states(branch)
