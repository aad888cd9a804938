"""What a Task's `Resource` calls, and under which integration pattern."""

import re
from dataclasses import dataclass
from typing import Literal

Pattern = Literal["request-response", "sync", "callback", "activity", "unknown"]

PLACEHOLDER = re.compile(r"\$\{([^{}]*)\}")
HIDDEN = "…"
ANY_VALUE = "${…}"  # a placeholder that may stand for a whole object
SUFFIXES: dict[str, Pattern] = {
    "": "request-response",
    ".sync": "sync",
    ".sync:2": "sync",
    ".waitForTaskToken": "callback",
}
SERVICE_ARN = re.compile(
    r"arn:[^:]*:states:[^:]*:[^:]*:(?P<sdk>aws-sdk:)?(?P<service>[^:]+):"
    r"(?P<action>[^:.]+)(?P<suffix>.*)"
)
FUNCTION_ARN = re.compile(r"arn:[^:]*:lambda:[^.]*(?:\.PUBLISHED)?(?P<suffix>.*)")


@dataclass(frozen=True)
class Integration:
    service: str = ""
    action: str = ""
    suffix: str = ""
    sdk: bool = False
    pattern: Pattern = "unknown"

    @property
    def api(self) -> str:
        """As the ARN spells it, such as `sqs:sendMessage` or `aws-sdk:s3:listObjectsV2`."""
        return ":".join(filter(None, ["aws-sdk" * self.sdk, self.service, self.action]))


def parse_resource(resource: object) -> Integration:
    """The pattern is "unknown" where a placeholder could hide a suffix, or one is misspelt."""
    if not isinstance(resource, str):
        return Integration()
    # Masked first, because a placeholder such as ${AWS::Region} has colons of its own.
    arn = PLACEHOLDER.sub(HIDDEN, resource.strip())
    if match := FUNCTION_ARN.fullmatch(arn):
        suffix = match["suffix"]
        return Integration("lambda", "", suffix, False, SUFFIXES.get(suffix, "unknown"))
    if match := SERVICE_ARN.fullmatch(arn):
        if match["service"] == "activity":
            return Integration("activity", pattern="activity")
        action, suffix = match["action"], match["suffix"]
        open_ended = not suffix and action.endswith(HIDDEN)
        pattern = "unknown" if open_ended else SUFFIXES.get(suffix, "unknown")
        return Integration(match["service"], action, suffix, bool(match["sdk"]), pattern)
    for suffix, pattern in SUFFIXES.items():
        if suffix and arn.endswith(HIDDEN + suffix):
            return Integration(suffix=suffix, pattern=pattern)
    return Integration()
