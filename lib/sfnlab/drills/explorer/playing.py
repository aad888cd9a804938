"""Plays cases on a deployed pipeline, many under one skip, and judges each from outside."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, cast

from sfnlab.drills import promise
from sfnlab.drills.explorer.cases import LATE_COMMITS, TWISTS, Case, Injection
from sfnlab.drills.explorer.stories import (
    DAY,
    DECISION_SECONDS,
    JOB_SECONDS,
    OUTAGE_SECONDS,
    STORIES,
)
from sfnlab.drills.explorer.trace import TOPICS, Happening, callers_of, told, trace_of
from sfnlab.drills.stage import Stage, wait
from sfnlab.drills.trial import Request, Trial
from sfnlab.vendor import Fault
from sfnlab.vendor.plans import GATEWAYS, LATEST_COMMIT_SECONDS
from sfnlab.workshop.deployment import Pipeline

# Requests start this far apart, so no two share a batch, and a crash reaches only its own.
APART_SECONDS = 61
# Longer than all of a request's waits together, and shorter than a dead letter is kept.
ROUND_SECONDS = 10 * DAY
# By then the first execution's name is free again.
LATE_DUPLICATE_SECONDS = 92 * DAY
MOST_REDRIVES = 3
SECONDS = {
    "late commit": LATEST_COMMIT_SECONDS - 10,
    **LATE_COMMITS,
    **dict.fromkeys(["outage", *GATEWAYS], OUTAGE_SECONDS),
}


@dataclass
class Played:
    case: Case
    breaches: list[str] = field(default_factory=list)
    endings: list[str] = field(default_factory=list)
    """Its status, and then its status after each redrive."""
    repeats: list[tuple[str, str]] = field(default_factory=list)
    """Each repeat that came after its ending, and its status then."""
    jobs: str = ""
    trace: list[Happening] = field(default_factory=list)

    @property
    def met_its_faults(self) -> bool:
        """A call that comes only in a race, or only from a cold function, may not come again."""
        met = {Injection(each.fault, each.place) for each in self.trace if each.fault}
        wanted = (replace(each, kind=_as_seen(each.kind)) for each in self.case.injections)
        return all(each in met for each in wanted if each.place.call)

    def judge(self, seen: promise.Evidence) -> str:
        """Returns the status."""
        self.breaches += [each for each in promise.breaches(seen) if each not in self.breaches]
        jobs = {step: ", ".join(job.status for job in jobs) for step, jobs in seen.jobs.items()}
        told = [f"{step} {statuses}" for step, statuses in jobs.items() if statuses]
        self.jobs = f"Jobs: {'; '.join(told) or 'none'}."
        return seen.status or "missing"

    def story(self, most_lines: int | None = 8) -> list[str]:
        ending = ", and after a redrive ".join(self.endings)
        ending += "".join(f", and after the {kind} {status}" for kind, status in self.repeats)
        happened = told(self.trace, most_lines)
        return [STORIES[self.case.story].told, *happened, f"Status: {ending}. {self.jobs}"]


def play(pipeline: Pipeline, cases: Sequence[Case]) -> list[Played]:
    stage, results = Stage(pipeline), [Played(case) for case in cases]
    stage.play(
        _play(Trial(stage).request(), pipeline, played, turn * APART_SECONDS)
        for turn, played in enumerate(results)
    )
    pipeline.lab.instrument("forget")  # the calls, and any fault whose call never came
    return results


async def _play(request: Request, pipeline: Pipeline, played: Played, turn: int) -> None:
    case, stage = played.case, request.trial.stage
    story = STORIES[case.story]
    plans, kinds = _arm(request, pipeline, case), {each.kind for each in case.injections}
    actions, sent_at = _first_round(request, case), stage.now

    def redrive() -> None:
        for step, change in story.fixed.items():
            request.plan(step, **plans[step] | change)
        pipeline.redrive(request.marker)

    for redrives in range(MOST_REDRIVES + 1):
        began = stage.now
        if story.decision:
            actions.append((DECISION_SECONDS, partial(_review, request, pipeline, story.decision)))
        if "early rerun" in kinds:
            actions.append((story.waits["vendor"], request.rerun))
        for moment, action in sorted(actions, key=lambda each: each[0]):
            await wait(began + turn + moment - stage.now)
            action()
        await wait(began + ROUND_SECONDS - stage.now)
        played.endings.append(played.judge(seen := request.evidence()))
        if not seen.is_dead_letter:
            break
        is_for_a_person = request.trial.vendor_lacks("cancellation")
        if redrives == MOST_REDRIVES and not is_for_a_person:
            played.breaches.append(f"It is still a dead letter after {MOST_REDRIVES} redrives.")
        actions = [(0, redrive)]
    if not case.injections and not pipeline.vendor.lacks and played.endings[0] != story.ending:
        played.breaches.append(f"With no fault, the status is not {story.ending}.")
    if "rerun" in kinds and not seen.is_dead_letter:
        await _repeat(request, played, "rerun", turn, request.rerun)
    if "late duplicate" in kinds and not seen.is_dead_letter:
        await wait(sent_at + LATE_DUPLICATE_SECONDS - stage.now)
        await _repeat(request, played, "duplicate", turn, partial(_send, request, case))
    played.trace = trace_of(request, pipeline)


async def _repeat(
    request: Request, played: Played, name: str, turn: int, action: Callable[[], object]
) -> None:
    await wait(turn)
    action()
    await wait(2 * DAY - turn)
    jobs, status = played.jobs, played.judge(request.evidence())
    played.repeats.append((name, status))
    if (status, played.jobs) != (played.endings[-1], jobs):
        played.breaches.append("A repeat of the request changed its status or its jobs.")


def _as_seen(kind: str) -> str:
    return "late commit" if kind in LATE_COMMITS else kind


def _arm(request: Request, pipeline: Pipeline, case: Case) -> dict[str, dict[str, Any]]:
    """Returns each vendor's plan."""
    plans: dict[str, dict[str, Any]] = {
        step: {"seconds": seconds, "faults": []} | STORIES[case.story].plans.get(step, {})
        for step, seconds in JOB_SECONDS.items()
    }
    crash = partial(pipeline.lab.crash, "", containing=request.marker)
    for each in case.injections:
        kind, place, seconds = each.kind, each.place, SECONDS.get(each.kind, 0)
        if kind in TWISTS:
            plans[place.who] |= TWISTS[kind]
        elif place.is_at_a_vendor:
            fault = Fault(cast(Any, place.call), _as_seen(kind), place.nth, seconds)
            fault = replace(fault, crash=crash) if kind.startswith("crash") else fault
            plans[place.who]["faults"] = [fault, *plans[place.who]["faults"]]
        elif place.call:
            pipeline.lab.instrument(
                "fault",
                kind=kind,
                caller=callers_of(pipeline).get(place.who, place.who),
                call=place.call,
                about=request.marker,
                topics=TOPICS,
                topic=place.topic or None,
                nth=place.nth,
                seconds=seconds,
            )
    for step, plan in plans.items():
        request.plan(step, **plan)
    return plans


def _send(request: Request, case: Case) -> None:
    request.send({"amount": 10}, **STORIES[case.story].fields)


def _first_round(request: Request, case: Case) -> list[tuple[int, Callable[[], object]]]:
    story, send = STORIES[case.story], partial(_send, request, case)
    actions: list[tuple[int, Callable[[], object]]] = [(0, send)]
    for each in case.injections:
        if each.kind == "duplicate":
            actions += [(0, send), (3600, send)]
        elif each.kind == "stop":
            actions.append((story.waits[each.place.who], request.stop))
    return actions


def _review(request: Request, pipeline: Pipeline, decision: str) -> None:
    if pipeline.emails(request.id):
        request.decide(decision)
