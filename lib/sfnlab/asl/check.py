"""Finds what AWS refuses in a definition, and integration-pattern mistakes: see docs/checker.md."""

from sfnlab.asl.definition import Json
from sfnlab.asl.findings import SEVERITIES, Finding
from sfnlab.asl.flow import nodes_of
from sfnlab.asl.language.diagnostics import Diagnostic
from sfnlab.asl.loops import loops_in
from sfnlab.asl.refusals import refusals
from sfnlab.asl.rules import Context, all_rules

__all__ = ["Finding", "check_definition"]

INVALID = "invalid-definition"
EXPLAIN_A_RESOURCE = "unsupported-suffix", "express-pattern"


def check_definition(
    definition: Json, express: bool = False, transition_price: float | None = None
) -> list[Finding]:
    """With `transition_price`, in dollars, a poll loop's cost is given in money too."""
    nodes = nodes_of(definition, express)
    context = Context(loops_in(nodes), transition_price)
    refused = refusals(definition, express)
    names = {node.name for node in nodes}
    findings = [_finding(each) for each in refused if each.state not in names]
    for node in nodes:
        found = [finding for rule in all_rules() for finding in rule.findings(node, context)]
        is_explained = any(finding.rule in EXPLAIN_A_RESOURCE for finding in found)
        found += [
            _finding(each)
            for each in refused
            if each.state == node.name and INVALID not in node.ignored_rules
            if not (is_explained and str(each.location).endswith("/Resource"))
        ]
        findings += sorted(found, key=lambda finding: SEVERITIES.index(finding.severity))
    return list(dict.fromkeys(findings))


def _finding(refusal: Diagnostic) -> Finding:
    return Finding(INVALID, refusal.state, "error", f"AWS refuses this. {refusal}")
