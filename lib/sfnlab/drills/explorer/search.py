"""Chooses the cases: every story, then every single fault, then seeded pairs."""

import os
import queue
import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sfnlab.drills.explorer.cases import WORKFLOW, Case, Place, mishaps
from sfnlab.drills.explorer.playing import Played, play
from sfnlab.drills.explorer.stories import STORIES
from sfnlab.drills.explorer.trace import Happening, from_the_first_fault
from sfnlab.drills.promise import HANDED_OVER
from sfnlab.drills.side_by_side import new_lab, side_by_side
from sfnlab.workshop.deployment import Pipeline
from sfnlab.workshop.lesson import Lesson

WAVE = 40
MOST_LOCALSTACKS = 4
# A call made more often than this is in a loop of retries, whose middle laps are all alike.
LOOP, LOOP_ENDS = 10, 3
Progress = Callable[[str, int, int], object]


@dataclass(frozen=True)
class Exploration:
    tested: str
    stories: list[Played]
    singles: list[Played]
    pairs: list[Played]

    @property
    def played(self) -> list[Played]:
        return [*self.stories, *self.singles, *self.pairs]

    def findings(self) -> dict[str, list[Played]]:
        """The cases that show each breach, those with the fewest faults first."""
        found: dict[str, list[Played]] = {}
        for played in self.played:
            for breach in played.breaches:
                found.setdefault(breach, []).append(played)
        return found

    def summary(self, replay_command: str = "sfnlab drill --replay") -> dict[str, Any]:
        return {
            "tested": self.tested,
            **{name: len(getattr(self, name)) for name in ("stories", "singles", "pairs")},
            "unmet": sum(not played.met_its_faults for played in self.played),
            "endings": dict(Counter(played.endings[0] for played in self.played).most_common()),
            "broken": sum(bool(played.breaches) for played in self.played),
            "findings": [
                {
                    "breach": breach,
                    "cases": len(cases),
                    "story": cases[0].story(),
                    "replay": f"{replay_command} {cases[0].case}",
                }
                for breach, cases in self.findings().items()
            ],
        }


def explore(
    deploy: Callable[[Lesson], Pipeline] = Pipeline,
    pairs: int = 0,
    seed: int = 1,
    stories: Sequence[str] = tuple(STORIES),
    progress: Progress = lambda *_: None,
) -> Exploration:
    with ExitStack() as stack:

        def deployed() -> Pipeline:
            stack.callback((lab := new_lab()).clean_up)
            return deploy(lab)

        pipelines = side_by_side([deployed] * min(os.cpu_count() or 1, MOST_LOCALSTACKS))
        run = partial(_play_all, pipelines, progress)
        plain = run("Stories", [Case(story) for story in stories])
        singles = run("Single faults", list(_singles(plain)))
        paired = run("Pairs", _pairs(singles, pairs, seed))
    return Exploration(pipelines[0].title, plain, singles, paired)


def _singles(stories: Sequence[Played]) -> Iterator[Case]:
    """Stories share much of their way, so a call is tried in only the first that makes it."""
    tried: set[tuple[Place, object]] = set()
    for played in stories:
        for place in _without_middle_laps(_calls_in(played.trace)):
            if (key := (place, _circumstances(place, played.case.story))) not in tried:
                tried.add(key)
                yield from map(played.case.plus, place.faults())
        yield from map(played.case.plus, mishaps(played.case.story))


def _without_middle_laps(places: Sequence[Place]) -> Iterator[Place]:
    counts = Counter(replace(place, nth=0) for place in places)
    for place in places:
        count = counts[replace(place, nth=0)]
        if count <= LOOP or not LOOP_ENDS < place.nth <= count - LOOP_ENDS:
            yield place


def _circumstances(place: Place, story: str) -> object:
    """What makes a call in one story differ from the same call in another."""
    if place.call.startswith("secretsmanager:") or place.who in ("starter", "worker"):
        return None
    if STORIES[story].has_a_dispute and place.who in ("webhook", "dead_letters"):
        return story
    if place.who == "webhook":
        return STORIES[story].plans.get(place.topic, {}).get("outcome")
    if place.who == "dead_letters":
        return STORIES[story].ending == HANDED_OVER
    return None if (place.who, place.call) == (WORKFLOW, "sqs:SendMessage") else story


def _pairs(singles: Sequence[Played], count: int, seed: int) -> list[Case]:
    """The second fault is at a call that followed the first, so it can be in the recovery."""
    cases: dict[Case, None] = {}
    for draw in range(20 * count):
        dice = random.Random(f"{seed}/{draw}")
        first = dice.choice(singles)
        later = [each for each in from_the_first_fault(first.trace) if not each.fault]
        options = [fault for place in _calls_in(later) for fault in place.faults()]
        second = dice.choice(options + mishaps(first.case.story))
        if len(cases) < count and second.place != first.case.injections[0].place:
            cases[first.case.plus(second)] = None
    return list(cases)


def _calls_in(trace: Sequence[Happening]) -> list[Place]:
    return sorted(each.place for each in trace if each.place.nth)


def _play_all(
    pipelines: Sequence[Pipeline], progress: Progress, title: str, cases: Sequence[Case]
) -> list[Played]:
    waves: queue.SimpleQueue[Sequence[Case]] = queue.SimpleQueue()
    for first in range(0, len(cases), WAVE):
        waves.put(cases[first : first + WAVE])
    results: dict[Case, Played] = {}

    def work(pipeline: Pipeline) -> None:
        with suppress(queue.Empty):
            while True:
                results.update({each.case: each for each in play(pipeline, waves.get_nowait())})
                progress(title, len(results), len(cases))

    side_by_side([partial(work, pipeline) for pipeline in pipelines])
    return [results[case] for case in cases]
