"""Evaluates a role's identity policies. Whatever it cannot evaluate counts in the caller's favour.

moto's evaluator does not fit: it denies any statement with a condition that it does not know, and
has no NotResource, no `?` and no case-insensitive actions.
"""

import functools
import json
import re
import sys
from typing import Any, NamedTuple

Statement = dict[str, Any]
POLICY_VARIABLE = re.compile(r"\$\{[^}]*\}")


class Need(NamedTuple):
    action: str
    names: tuple[str, ...] = ()  # ARNs that AWS may know the resource by; none if we cannot tell


def statements_of(role_arn: str) -> list[Statement] | None:
    """From the role's inline and managed policies, or None if there is no such role."""
    # IAM loads with its first request, so until then no role exists.
    backends = getattr(sys.modules.get("moto.iam.models"), "iam_backends", None)
    if backends is None:
        return None
    _, partition, _, _, account, _ = role_arn.split(":", 5)
    for role in list(backends[account][partition].roles.values()):
        if role.name == role_arn.rpartition("/")[2]:
            documents = list(role.policies.values())
            for policy in list(role.managed_policies.values()):
                documents += [version.document for version in policy.versions if version.is_default]
            return [statement for document in documents for statement in _parse(document)]
    return None


def allows(statement: Statement, need: Need) -> bool:
    if statement["Effect"] != "Allow" or not _covers(statement, "Action", need.action):
        return False
    return not need.names or any(_covers(statement, "Resource", name) for name in need.names)


def denies(statement: Statement, need: Need) -> bool:
    if statement["Effect"] != "Deny" or "Condition" in statement or "${" in str(statement):
        return False
    if not need.names:
        covers_resource = "*" in listed(statement.get("Resource", []))
    else:
        covers_resource = all(_covers(statement, "Resource", name) for name in need.names)
    return covers_resource and _covers(statement, "Action", need.action)


def matches(pattern: str, text: str, element: str) -> bool:
    return bool(_compile(pattern, ignores_case=element == "Action").fullmatch(text))


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _covers(statement: Statement, element: str, text: str) -> bool:
    if element in statement:
        return any(matches(pattern, text, element) for pattern in listed(statement[element]))
    excluded = [each for each in listed(statement.get(f"Not{element}", [])) if "${" not in each]
    return not any(matches(pattern, text, element) for pattern in excluded)


@functools.lru_cache(maxsize=1024)
def _parse(document: str) -> list[Statement]:
    return listed(json.loads(document)["Statement"])


@functools.lru_cache(maxsize=4096)
def _compile(pattern: str, ignores_case: bool) -> re.Pattern[str]:
    escaped = re.escape(POLICY_VARIABLE.sub("*", pattern))
    expression = escaped.replace(r"\*", ".*").replace(r"\?", ".")
    return re.compile(expression, re.DOTALL | (re.IGNORECASE if ignores_case else 0))
