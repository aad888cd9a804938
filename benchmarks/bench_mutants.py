"""Puts every small fault into the pipeline's code and definition, and sees that a drill finds it.

Usage: bench_mutants.py [--resume] [--quick] [PLACE...]

A place is the start of a mutant's name, such as endings.undo or workflow. A mutant meets every
drill that reaches its line, until one fails. One that reasons.toml gives a reason for meets only
the four likeliest, and with --quick so do all. build/mutants.json keeps which drill found each
one, to be tried first the next time. --resume takes that file's word for what is settled.
"""

import json
import os
import queue
import sys
import tomllib
from collections.abc import Callable, Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import batched
from pathlib import Path

sys.path.append(str((ROOT := Path(__file__).parents[1]) / "tests"))

from pipeline_mutants.bed import REFUSED, Bed
from pipeline_mutants.generate import Mutant, all_mutants
from pipeline_mutants.likeliest import likeliest

from sfnlab.drills import DRILLS
from sfnlab.drills.side_by_side import side_by_side

REASONS = tomllib.loads((ROOT / "benchmarks/pipeline_mutants/reasons.toml").read_text("utf-8"))
EXCUSED = {
    f"{place}: {change}".replace("[", "[[]"): kind
    for kind, reasons in REASONS.items()
    for reason in reasons
    for place, changes in reason["mutants"].items()
    for change in changes
}
FINDERS = ROOT / "build" / "mutants.json"
DRILLS_A_BED = 400  # After that, what they have left in its tables and lists slows it.


def on_beds[T](jobs: Iterable[T], work: Callable[[Bed, T], bool]) -> None:
    """One bed for each core. If `work` returns False, the job is done again on a new bed."""
    waiting: queue.Queue[T] = queue.Queue()
    for job in jobs:
        waiting.put(job)
    waiting.shutdown()

    def serve() -> None:
        bed = Bed()
        try:
            with suppress(queue.ShutDown):
                while True:
                    job = waiting.get()
                    is_done = work(bed, job)
                    if not is_done or bed.drills_played > DRILLS_A_BED:
                        bed.close()
                        bed = Bed()
                    if not (is_done or work(bed, job)):
                        raise RuntimeError(f"A drill fails with no mutant, when trying {job}")
        except Exception:
            waiting.shutdown(immediate=True)  # Or the error would wait for the other beds.
            raise
        finally:
            bed.close()

    side_by_side([serve] * min(os.cpu_count() or 1, 8))


def drill_all(mutants: list[Mutant], finders: dict[str, str | None], is_quick: bool) -> None:
    moves: dict[str, set[str]] = {}
    on_beds(DRILLS, lambda bed, drill: bool(moves.setdefault(drill, bed.moves_of(drill))))

    def judge(bed: Bed, mutant: Mutant) -> bool:
        drills = likeliest(mutant, moves, finders.copy())
        if is_quick or excuse(mutant.name):
            del drills[4:]
        finder = bed.first_failure(
            mutant, drills[:1], drills[1:4], *batched(drills[4:], 12, strict=False)
        )
        is_news = finder in DRILLS and finder != finders.get(mutant.name)
        if is_news and bed.first_failure(None, [finder]):
            return False  # The mutant was not the cause.
        finders[mutant.name] = finder
        FINDERS.write_text(json.dumps(finders.copy(), indent=0))
        return True

    on_beds(mutants, judge)


def excuse(name: str) -> str | None:
    """The kind of reason that is given for it."""
    return next((kind for pattern, kind in EXCUSED.items() if fnmatchcase(name, pattern)), None)


def main(*arguments: str) -> bool:
    places = tuple(each for each in arguments if each not in ("--quick", "--resume"))
    mutants = [each for each in all_mutants() if each.name.startswith(places or "")]
    if not mutants:
        sys.exit(f"No mutant's name starts with {' or '.join(places)}.")
    FINDERS.parent.mkdir(exist_ok=True)
    finders = json.loads(FINDERS.read_bytes()) if FINDERS.exists() else {}
    settled = {name for name, finder in finders.items() if finder or excuse(name)}
    if untried := [x for x in mutants if "--resume" not in arguments or x.name not in settled]:
        drill_all(untried, finders, is_quick="--quick" in arguments)

    survivors = [mutant.name for mutant in mutants if not finders[mutant.name]]
    unexplained = [name for name in survivors if not excuse(name)]
    stale = [x for x in EXCUSED if not places and not any(fnmatchcase(n, x) for n in survivors)]
    refused = sum(finders[mutant.name] == REFUSED for mutant in mutants)
    print(f"{len(mutants)} mutants")
    print(f"  refused by Step Functions: {refused}")
    print(f"  found by a drill: {len(mutants) - refused - len(survivors)}")
    for kind in REASONS:
        print(f"  survivors that are {kind}: {sum(excuse(name) == kind for name in survivors)}")
    print(f"  survivors with no reason: {len(unexplained)} (target 0)", *unexplained, sep="\n    ")
    print(f"  reasons that no survivor needs: {len(stale)} (target 0)", *stale, sep="\n    ")
    return not unexplained and not stale


if __name__ == "__main__":
    sys.exit(0 if main(*sys.argv[1:]) else 1)
