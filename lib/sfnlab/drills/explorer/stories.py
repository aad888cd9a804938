"""The ways to each ending, with no fault added. The explorer starts from these."""

from dataclasses import dataclass, field
from typing import Any

from sfnlab.drills.promise import HANDED_OVER
from sfnlab.vendor import Fault

# The payment is taken before the warehouse answers, and both before a failed message comes again.
JOB_SECONDS = {"vendor": 30, "payment": 30, "fulfilment": 60}
DECISION_SECONDS = 600
OUTAGE_SECONDS = 3600
DAY = 24 * 3600


@dataclass(frozen=True)
class Story:
    told: str
    ending: str
    """The status that it comes to."""
    fields: dict[str, bool] = field(default_factory=dict)
    plans: dict[str, dict[str, Any]] = field(default_factory=dict)
    decision: str | None = None
    fixed: dict[str, dict[str, Any]] = field(default_factory=dict)
    """What is different in the plans by the time of a redrive."""

    @property
    def has_a_dispute(self) -> bool:
        return any("changes_mind_after" in plan for plan in self.plans.values())

    @property
    def waits(self) -> dict[str, int]:
        """For each of its waits, a moment in it, in seconds from when the request is sent."""
        moments = {"vendor": 15}
        if self.fields.get("approval"):
            moments["approval"] = JOB_SECONDS["vendor"] + 15
        if self.fields.get("order"):
            placed = DECISION_SECONDS if self.fields.get("approval") else JOB_SECONDS["vendor"]
            moments |= {"payment": placed + 15, "fulfilment": placed + 45}
        return moments


ORDER, APPROVAL = {"order": True}, {"approval": True}
STORIES = {
    "declined": Story("The vendor declines.", "Failed", plans={"vendor": {"outcome": "FAILED"}}),
    "silent": Story("The vendor never finishes.", "Timed Out", plans={"vendor": {"seconds": None}}),
    "rejected": Story("The reviewer says no.", "Failed", APPROVAL, decision="reject"),
    "unanswered": Story("The reviewer never answers.", "Timed Out", APPROVAL),
    "placed": Story("An order is approved.", "Complete", APPROVAL | ORDER, decision="approve"),
    "refunded": Story(
        "The warehouse declines an order that has been paid for.",
        "Failed",
        ORDER,
        {"fulfilment": {"outcome": "FAILED"}},
    ),
    "unpaid": Story(
        "The bank never finishes an order's payment.",
        "Timed Out",
        ORDER,
        {"payment": {"seconds": None}},
    ),
    "redriven": Story(
        "The warehouse is down for an hour, so an order needs a redrive.",
        HANDED_OVER,
        ORDER,
        {"fulfilment": {"faults": [Fault("submit", "outage", seconds=OUTAGE_SECONDS)]}},
    ),
    "retried": Story(
        "The bank declines, the warehouse cannot cancel for an hour, and a redrive is paid for.",
        HANDED_OVER,
        ORDER,
        {
            "payment": {"outcome": "FAILED"},
            "fulfilment": {"faults": [Fault("cancel", "outage", seconds=OUTAGE_SECONDS)]},
        },
        fixed={"payment": {"outcome": "COMPLETED"}},
    ),
    "slow": Story(
        "The bank's first reply is lost, and its job outlasts every retry of the submission.",
        "Complete",
        ORDER,
        {"payment": {"seconds": 280, "faults": [Fault("submit", "lost response")]}},
    ),
    "overturned": Story(
        "The bank declines a payment, and takes it three minutes later.",
        "Failed",
        ORDER,
        {"payment": {"outcome": "FAILED", "changes_mind_after": 180}},
    ),
    "bounced": Story(
        "The bank reverses the payment of an order that is complete.",
        HANDED_OVER,
        ORDER,
        {"payment": {"changes_mind_after": 180}},
    ),
}
