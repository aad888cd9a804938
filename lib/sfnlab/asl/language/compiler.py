"""Validates a definition and compiles it, in one pass, so that nothing is accepted unread."""

import collections
import functools
from typing import Any

from sfnlab.asl.language import maps, states
from sfnlab.asl.language.diagnostics import SCHEMA, Diagnostic, InvalidDefinition
from sfnlab.asl.language.fields import Fields, Names
from sfnlab.asl.language.json_text import NotJson, loads
from sfnlab.asl.language.model import Map, Parallel, Program, Scope, State

TYPES = "Task", "Wait", "Pass", "Succeed", "Fail", "Choice", "Parallel", "Map"
LANGUAGES = "JSONPath", "JSONata"
MOST_DEPTH = 100

type Outer = list[tuple[Names, str]]
"""The scopes whose variables a scope can read, each with its state that leads inwards."""


@functools.lru_cache(maxsize=64)
def compile_definition(text: str, is_express: bool = False) -> Program:
    """Raises InvalidDefinition."""
    return Compiler(is_express).checked(parse(text))


def parse(text: str) -> Any:
    try:
        return loads(text) if text.strip() else None
    except NotJson as error:
        place = f'[Source: (String)"{text[:500]}"; line: {error.line}, column: {error.column}]'
        problem = Diagnostic("INVALID_JSON_DESCRIPTION", f"{error}\n at {place}", place)
        raise InvalidDefinition([problem]) from None


def diagnose(definition: Any, is_express: bool = False) -> list[Diagnostic]:
    """Errors and warnings, in the order in which AWS gives them."""
    return Compiler(is_express).read(definition)[1]


class Compiler:
    """A `fragment` is one state for TestState, which may refer to what is not there."""

    def __init__(self, is_express: bool = False, is_fragment: bool = False) -> None:
        self._is_express, self._is_fragment = is_express, is_fragment
        self._is_all_jsonata = False
        self._states: dict[str, State] = {}
        self._seen: set[str] = set()
        self._labels: set[str] = set()
        self._last: list[Diagnostic] = []
        self._scopes: list[tuple[Names, Outer]] = []

    def checked(self, definition: Any) -> Program:
        program, diagnostics = self.read(definition)
        errors = [each for each in diagnostics if each.severity == "ERROR"]
        if errors or not program:
            raise InvalidDefinition(errors)
        return program

    def read(self, definition: Any) -> tuple[Program | None, list[Diagnostic]]:
        if not isinstance(definition, dict):
            return None, [Diagnostic(SCHEMA, "Definition must be a valid JSON object", None)]
        if _is_deeper(definition, MOST_DEPTH):
            problem = f"The definition is nested more than {MOST_DEPTH} deep"
            return None, [Diagnostic("TOO_DEEPLY_NESTED", problem, None)]
        top = Fields(definition, "")
        if not top.require("States", "StartAt"):
            return None, top.diagnostics
        self._is_all_jsonata = top.choice("QueryLanguage", LANGUAGES) == "JSONata"
        top.choice("Version", ["1.0"])
        timeout = top.number("TimeoutSeconds", 0, states.MOST_SECONDS)
        scope = self._scope(top, [], self._is_express)
        top.finish()
        program = Program(scope, timeout, self._states, self._check_variables())
        return program, top.diagnostics + ([] if self._is_fragment else self._last)

    def _scope(self, fields: Fields, outer: Outer, is_express: bool) -> Scope:
        fields.names, found = Names(), {}
        self._scopes.append((fields.names, outer))
        start = fields.take("StartAt", str) if fields.require("States", "StartAt") else None
        if not (listed := fields.inner("States")):
            return Scope("", {})
        for name in listed.values:
            if state := listed.inner(name):
                state.state, state.state_place = str(name), state.place
                self._check_name(state)
                if compiled := self._state(state, [*outer, (fields.names, name)], is_express):
                    found[name] = self._states[name] = compiled
        self._check_transitions(fields, listed, start)
        return Scope(start or "", found)

    def _state(self, state: Fields, outer: Outer, is_express: bool) -> State | None:
        language = state.choice("QueryLanguage", LANGUAGES)
        state.is_jsonata = language == "JSONata" if language else self._is_all_jsonata
        if self._is_all_jsonata and not state.is_jsonata:
            problem = "can not be 'JSONPath' if set to 'JSONata' for whole state machine"
            state.report(f"'QueryLanguage' {problem}")
        if not state.require("Type"):
            return None
        compiled: State
        match state.values["Type"]:
            case "Task":
                compiled = states.read_task(state, is_express)
            case "Parallel":
                state.require("Branches")
                branches = [self._scope(each, outer, is_express) for each in state.each("Branches")]
                arguments = states.arguments(state)
                compiled = Parallel(**states.working(state), arguments=arguments, branches=branches)
            case "Map":
                compiled = self._map(state, outer, is_express)
            case kind if kind in TYPES:
                compiled = getattr(states, f"read_{kind.lower()}")(state)
            case _:
                options = ", ".join(TYPES)
                state.report(
                    f"The field 'Type' should have one of these values: [{options}]", "Type"
                )
                return None
        state.finish()
        return compiled

    def _map(self, state: Fields, outer: Outer, is_express: bool) -> Map:
        scope, child_type = Scope("", {}), None
        name = state.one_of("ItemProcessor", "Iterator", required=True)
        if processor := state.inner(name or "ItemProcessor"):
            if child_type := maps.child_type(processor, is_express):
                outer, is_express = [], child_type == "EXPRESS"
            scope = self._scope(processor, outer, is_express)
            processor.finish()
        settings = maps.settings(state, bool(child_type))
        if (label := settings["label"]) in self._labels:
            state.report(f"Duplicate Label: {label}", "Label", "DUPLICATE_LABEL_NAME")
        self._labels |= {label} - {None}
        return Map(**states.working(state), **settings, processor=scope, child_type=child_type)

    def _check_name(self, state: Fields) -> None:
        name = state.state or ""
        if name in self._seen:
            state.report(f"Duplicate State name: {name}", code="DUPLICATE_STATE_NAME")
        self._seen.add(name)
        if len(name) > states.MAX_NAME:
            problem = f"State '{name}' exceeds the 80-character limit allowed by the service"
            state.report(f"Invalid State name: {problem}", code="INVALID_STATE_NAME", value=name)

    def _check_transitions(self, scope: Fields, listed: Fields, start: str | None) -> None:
        code, leads_to = "MISSING_TRANSITION_TARGET", collections.defaultdict(set)
        starts = [] if start is None else [(start, scope, "StartAt")]
        for target, fields, name in starts + scope.names.targets:
            leads_to[fields.state].add(target)
            if target not in listed.values:
                self._last.append(fields.diagnostic(f"Missing 'Next' target: {target}", name, code))
        reached, ahead = set(), [start]
        while ahead:
            reached.add(state := ahead.pop())
            ahead += leads_to.pop(state, ())
        for name in listed.values:
            if name not in reached and start is not None:
                problem = f'State "{name}" is not reachable.'
                self._last.append(Diagnostic(code, problem, f"{listed.place}/{name}", name))
        if not any(map(_may_end, listed.values.values())):
            problem, place = "Workflow has no terminal state", scope.place or None
            self._last.append(Diagnostic("MISSING_END_STATE", problem, place, scope.state))

    def _check_variables(self) -> dict[str, list[str]]:
        """Returns the variables that each state reads."""
        references = collections.defaultdict(set)
        for own, outer in self._scopes:
            # What the enclosing state itself assigns comes only after this scope has ended.
            inherited = {
                name
                for names, enclosing in outer
                for name, fields in names.assigned
                if fields.state != enclosing
            }
            for name, fields in own.assigned:
                if name in inherited:
                    problem = f"The variable name '{name}' was already defined in a parent scope."
                    fields.report(problem, f"Assign/{name}", "DUPLICATE_VARIABLE_NAME")
            defined = inherited | {name for name, _ in own.assigned}
            for name, fields, if_undefined in own.read:
                if name in defined:
                    references[fields.state or ""].add(name)
                elif if_undefined and not self._is_fragment:
                    fields.diagnostics.append(if_undefined)
        return {state: sorted(names) for state, names in references.items()}


def _may_end(state: Any) -> bool:
    if not isinstance(state, dict):
        return False
    return state.get("Type") in ("Succeed", "Fail") or bool(state.get("End"))


def _is_deeper(value: Any, depth: int) -> bool:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return depth < 0 or any(_is_deeper(each, depth - 1) for each in inner)
