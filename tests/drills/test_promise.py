"""The judge accepts the three endings, and nothing else."""

from types import SimpleNamespace

import pytest

from sfnlab.drills.promise import Evidence, breaches
from sfnlab.vendor.jobs import Exchange

UNANSWERED = Exchange(1, "submit")


def job(status, is_surprise=False, believed=None):
    return SimpleNamespace(status=status, is_surprise=is_surprise, believed=believed)


def judged(status, jobs=(), calls=(), **seen):
    fields = {"is_dead_letter": False, "is_running": False, "lacks_approval": False} | seen
    books = {"payment": [job(each) if isinstance(each, str) else each for each in jobs]}
    evidence = Evidence(
        status=status, wanted=["payment"], jobs=books, exchanges={"payment": calls}, **fields
    )
    return " ".join(breaches(evidence))


@pytest.mark.parametrize(
    "verdict",
    [
        judged("Complete", ["CANCELLED", "COMPLETED"]),
        judged("Complete", ["COMPLETED"], is_dead_letter=True),
        judged(
            "Failed", ["CANCELLED"], [UNANSWERED, Exchange(2, "cancel", None, 200, "CANCELLED")]
        ),
        judged("Failed", ["FAILED"], [UNANSWERED, Exchange(2, "webhook", None, 200, "FAILED")]),
        judged("Failed", [], [Exchange(1, "submit", "error", 429)]),
        judged("Timed Out", [], [UNANSWERED, Exchange(902, "cancel", None, 404)]),
        judged("Needs Attention", ["COMPLETED"], is_dead_letter=True),
        judged("Failed", [job("COMPLETED", is_surprise=True, believed="FAILED")]),
        judged("Complete", [job("FAILED", is_surprise=True, believed="COMPLETED")]),
        judged("Needs Attention", ["COMPLETED", job("COMPLETED", True)], is_dead_letter=True),
    ],
)
def test_a_kept_promise(verdict):
    assert verdict == ""


@pytest.mark.parametrize(
    ("verdict", "named"),
    [
        (judged("Complete", ["COMPLETED", "PENDING"]), "more than once"),
        (judged("Needs Attention", ["COMPLETED"] * 2, is_dead_letter=True), "more than once"),
        (judged("Complete", ["CANCELLED"]), "not done"),
        (judged("Complete", ["COMPLETED"], lacks_approval=True), "no approval"),
        (judged("Failed", ["CANCELLED"], lacks_approval=True), "placed with no approval"),
        (judged("Complete", ["COMPLETED"], is_running=True), "still running"),
        (judged("Failed", ["PENDING"]), "stands"),
        (judged("Failed", [job("COMPLETED", is_surprise=True)]), "stands"),
        (judged("Complete", [job("FAILED", is_surprise=True)]), "not done"),
        (judged("Complete", ["COMPLETED", job("COMPLETED", is_surprise=True)]), "more than once"),
        (
            judged("Failed", [], [UNANSWERED, Exchange(902, "cancel", "gateway 404", 404)]),
            "not conf",
        ),
        (judged("Failed", [], [UNANSWERED, Exchange(899, "cancel", None, 404)]), "not confirmed"),
        (judged("Failed", [], [UNANSWERED, Exchange(2000, "cancel", None, 503)]), "not confirmed"),
        (judged("Failed", ["CANCELLED"], [UNANSWERED, Exchange(2, "cancel")]), "not confirmed"),
        (judged("Failed", is_dead_letter=True), "its status is Failed"),
        (judged("Needs Attention"), "no dead letter"),
        (judged("Awaiting Vendor"), "no ending"),
        (judged(None), "no ending"),
    ],
)
def test_a_broken_promise(verdict, named):
    assert named in verdict
