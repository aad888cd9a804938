"""Puts every small fault into the pipeline's code and definition, and sees that a drill finds it.

Usage: bench_mutants.py [--quick] [PLACE...]

A place is the start of a mutant's name, such as endings.undo or workflow. A mutant meets only the
drills that reach its line. --quick tries only the likeliest of those, and so may overstate the
survivors. build/mutants.json keeps which drill found each one, to be tried first the next time.
"""

import json
import os
import queue
import sys
import time
import tomllib
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

sys.path.append(str((ROOT := Path(__file__).parents[1]) / "tests"))

from pipeline_mutants.bed import REFUSED, Bed
from pipeline_mutants.generate import Mutant, all_mutants

from sfnlab.drills import DRILLS
from sfnlab.drills.side_by_side import side_by_side

HARMLESS = tomllib.loads((ROOT / "benchmarks/pipeline_mutants/harmless.toml").read_text("utf-8"))
FINDERS = ROOT / "build" / "mutants.json"
DRILLS_A_BED = 400  # After that, what they have left in its tables and lists slows it.


def on_beds[T](jobs: Iterable[T], work: Callable[[Bed, T], bool]) -> None:
    """One bed for each core. If `work` returns False, the job is done again on a new bed."""
    waiting: queue.SimpleQueue[T] = queue.SimpleQueue()
    for job in jobs:
        waiting.put(job)

    def serve() -> None:
        bed = Bed()
        with suppress(queue.Empty):
            while True:
                job = waiting.get_nowait()
                is_done = work(bed, job)
                if not is_done or bed.drills_played > DRILLS_A_BED:
                    bed.close()
                    bed = Bed()
                if not (is_done or work(bed, job)):
                    raise RuntimeError(f"A drill fails with no mutant, when trying {job}")
        bed.close()

    side_by_side([serve] * min(os.cpu_count() or 1, 8))


def drill_all(mutants: list[Mutant], is_quick: bool) -> dict[str, str | None]:
    """The drill that each mutant fails, if any."""
    reached: dict[str, set[str]] = {}
    on_beds(DRILLS, lambda bed, drill: bool(reached.setdefault(drill, bed.reached_by(drill))))
    finders = json.loads(FINDERS.read_bytes()) if FINDERS.exists() else {}
    FINDERS.parent.mkdir(exist_ok=True)

    def judge(bed: Bed, mutant: Mutant) -> bool:
        known = list(finders.items())
        nearby = Counter(drill for name, drill in known if name.startswith(f"{mutant.place}:"))
        anywhere = Counter(drill for _, drill in known)
        drills = sorted(
            (drill for drill in DRILLS if reached[drill] & mutant.reached_by),
            key=lambda x: (x == finders.get(mutant.name), nearby[x], anywhere[x]),
            reverse=True,
        )
        batches = drills[:1], drills[1:4], drills[4:12], [] if is_quick else drills[12:]
        finder = bed.first_failure(mutant, *batches)
        is_news = finder in DRILLS and finder != finders.get(mutant.name)
        if is_news and bed.first_failure(None, [finder]):
            return False  # The mutant was not the cause.
        finders[mutant.name] = finder
        FINDERS.write_text(json.dumps(finders.copy(), indent=0))
        return True

    on_beds(mutants, judge)
    return {mutant.name: finders[mutant.name] for mutant in mutants}


def main(*arguments: str) -> bool:
    began = time.monotonic()
    places = tuple(each for each in arguments if each != "--quick")
    mutants = [each for each in all_mutants() if each.name.startswith(places or "")]
    if not mutants:
        sys.exit(f"No mutant's name starts with {' or '.join(places)}.")
    finders = drill_all(mutants, is_quick="--quick" in arguments)
    survivors = [name for name, finder in finders.items() if not finder]
    patterns = [
        f"{place}: {change}".replace("[", "[[]")
        for reason in HARMLESS["reason"]
        for place, changes in reason["mutants"].items()
        for change in changes
    ]
    unexplained = [name for name in survivors if not any(fnmatchcase(name, x) for x in patterns)]
    stale = [x for x in patterns if not places and not any(fnmatchcase(n, x) for n in survivors)]
    refused = sum(finder == REFUSED for finder in finders.values())
    print(f"{len(finders)} mutants, in {time.monotonic() - began:.0f} s")
    print(f"  refused by Step Functions: {refused}")
    print(f"  found by a drill: {len(finders) - refused - len(survivors)}")
    print(f"  survivors with a reason: {len(survivors) - len(unexplained)}")
    print(f"  survivors with none: {len(unexplained)} (target 0)", *unexplained, sep="\n    ")
    print(f"  reasons that no survivor needs: {len(stale)} (target 0)", *stale, sep="\n    ")
    return not unexplained and not stale


if __name__ == "__main__":
    sys.exit(0 if main(*sys.argv[1:]) else 1)
