"""Orders the drills by how likely each is to find a mutant, so that most are found at once."""

from collections import Counter
from collections.abc import Mapping
from itertools import chain

from pipeline_mutants.generate import Mutant


def likeliest(
    mutant: Mutant, moves: Mapping[str, set[str]], finders: Mapping[str, str | None]
) -> list[str]:
    """Takes turns between drills that found its neighbours, and those that go a rare way there."""
    near = {
        drill: {move for move in made if move.partition("|")[0] in mutant.around}
        for drill, made in moves.items()
        if any(move.partition("|")[0] in mutant.reached_by for move in made)
    }
    counts = Counter(chain.from_iterable(near.values()))
    anywhere = Counter(finders.values())
    nearby = Counter(x for name, x in finders.items() if name.startswith(f"{mutant.place}:"))
    proven = sorted(near, key=lambda x: (x != finders.get(mutant.name), -nearby[x], -anywhere[x]))

    def rarity(drill: str) -> tuple[float, int]:
        return sum(1 / counts[move] for move in near[drill]), anywhere[drill]

    rare: list[str] = []
    for _ in near:
        rare.append(max((drill for drill in near if drill not in rare), key=rarity))
        counts.update(dict.fromkeys(near[rare[-1]], len(near)))  # Those ways have had their turn.
    return list(dict.fromkeys(chain.from_iterable(zip(proven, rare, strict=True))))
