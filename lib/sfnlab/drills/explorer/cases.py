"""A case is a story with some faults. Its text says all that is needed to play it again."""

import re
from dataclasses import dataclass
from typing import Self

from sfnlab.drills.explorer.stories import DAY, JOB_SECONDS, STORIES
from sfnlab.vendor.plans import CALLS, FAULTS, NONSENSE

WORKFLOW = "workflow"
LATE_COMMITS = {"commit an hour late": 3600, "commit days late": 3 * DAY}
# What a vendor can do that belongs to no call, as a change to its plan.
TWISTS: dict[str, dict[str, float]] = {
    "lost webhook": {"webhooks": 0},
    "duplicate webhook": {"webhooks": 2},
    "late webhook": {"webhook_delay": 25 * 3600},
    "change of mind": {"changes_mind_after": 20},
    "late change of mind": {"changes_mind_after": 3 * DAY},
}
# A repeat of the message, or an execution that someone starts with the first attempt's input.
REPEATS = ("duplicate", "late duplicate", "early rerun", "rerun")
# A late commit of a call that changes nothing is only an error.
READS = re.compile(r"look_up|.*:(Get|Describe|List|Query|Scan|SendTaskHeartbeat).*")
INJECTION = re.compile(r"([a-z0-9-]+)@(\w+)(?:\.([\w:]+)(?:\.([a-z]+))?\.([1-9]\d{0,3}))?")


@dataclass(frozen=True, order=True)
class Place:
    """One of a request's calls, or with no `call`, one of its steps."""

    who: str
    """The function that calls AWS, or "workflow"; or the step whose vendor is called."""
    call: str = ""
    topic: str = ""
    """The step that an AWS call is about, if it names one."""
    nth: int = 0

    def __str__(self) -> str:
        return ".".join(str(part) for part in (self.who, self.call, self.topic, self.nth) if part)

    @property
    def is_at_a_vendor(self) -> bool:
        return self.who in JOB_SECONDS and self.call in CALLS

    def faults(self) -> list[Injection]:
        kinds = [
            kind
            for kind in FAULTS
            if not (kind.startswith("crash") and self.who == WORKFLOW)
            and not (kind == "late commit" and READS.fullmatch(self.call))
        ]
        if self.is_at_a_vendor:
            kinds += [*NONSENSE, *(LATE_COMMITS if self.call == "submit" else ())]
        return [Injection(kind, self) for kind in kinds]


@dataclass(frozen=True, order=True)
class Injection:
    kind: str
    place: Place

    def __str__(self) -> str:
        return f"{self.kind.replace(' ', '-')}@{self.place}"

    @classmethod
    def parse(cls, text: str, story: str) -> Self:
        if found := INJECTION.fullmatch(text):
            kind, who, call, topic, nth = found.groups("")
            parsed = cls(kind.replace("-", " "), Place(who, call, topic, int(nth or 0)))
            is_call = ":" in call or parsed.place.is_at_a_vendor
            if parsed in (parsed.place.faults() if is_call else mishaps(story)):
                return parsed
        raise ValueError(f"{text!r} is not a fault, such as late-commit@payment.submit.1")


def mishaps(story: str) -> list[Injection]:
    """The faults that belong to no call."""
    waits = STORIES[story].waits
    return [
        *(Injection(kind, Place("client")) for kind in REPEATS),
        *(Injection("stop", Place(step)) for step in waits),
        *(Injection(kind, Place(step)) for step in waits for kind in TWISTS if step in JOB_SECONDS),
    ]


@dataclass(frozen=True)
class Case:
    story: str
    injections: tuple[Injection, ...] = ()

    def __str__(self) -> str:
        return "/".join([self.story, *map(str, self.injections)])

    @classmethod
    def parse(cls, text: str) -> Self:
        story, *injections = text.strip().split("/")
        if story not in STORIES:
            raise ValueError(f"A case begins with one of {', '.join(STORIES)}, not with {story!r}")
        return cls(story, tuple(Injection.parse(each, story) for each in injections))

    def plus(self, injection: Injection) -> Case:
        return Case(self.story, (*self.injections, injection))
