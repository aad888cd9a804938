"""What AWS would refuse in a definition whose placeholders have not been filled in yet."""

from sfnlab.asl.definition import Json, strings_in
from sfnlab.asl.integration import PLACEHOLDER
from sfnlab.asl.language.compiler import diagnose
from sfnlab.asl.language.diagnostics import Diagnostic

ABOUT_THE_GRAPH = "MISSING_TRANSITION_TARGET", "MISSING_END_STATE"


def refusals(definition: Json, express: bool) -> list[Diagnostic]:
    errors = [each for each in diagnose(definition, express) if each.severity == "ERROR"]
    hidden = [each for each in errors if _is_decided_later(each)]
    hides_a_transition = any(map(_may_hide_a_transition, hidden))
    return [
        each
        for each in errors
        if each not in hidden and not (hides_a_transition and each.code in ABOUT_THE_GRAPH)
    ]


def _is_decided_later(diagnostic: Diagnostic) -> bool:
    value = diagnostic.value
    if isinstance(value, dict) and any(str(key).startswith(("Ref", "Fn::")) for key in value):
        return True
    return any(map(PLACEHOLDER.search, strings_in(value)))


def _may_hide_a_transition(diagnostic: Diagnostic) -> bool:
    return diagnostic.code in ABOUT_THE_GRAPH or diagnostic.message.endswith(
        ("[OBJECT]", "[ARRAY]")
    )
