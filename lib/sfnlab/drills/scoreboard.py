"""Runs drills side by side, and keeps their results."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Self

from IPython.display import HTML

from sfnlab.drills.catalogue import DRILLS
from sfnlab.drills.stage import Stage
from sfnlab.drills.trial import DoesNotApply, DrillFailed, Trial
from sfnlab.views.scoreboard import Mark, scoreboard_html
from sfnlab.workshop.deployment import Deployment
from sfnlab.workshop.journey import journey


@dataclass(frozen=True)
class DrillResult:
    mark: Mark
    reason: str = ""
    """Why it failed, or why it does not apply."""
    request_ids: tuple[str, ...] = ()
    draw: Callable[[], HTML] | None = None
    """Draws the journey of its first request, as far as the drill's end."""


class Scoreboard:
    """Results by column, such as "first draft", and then by drill."""

    def __init__(self) -> None:
        self.results: dict[str, dict[str, DrillResult]] = {}
        self.tested: dict[str, str] = {}
        """Which pipeline each column is about."""

    def run(
        self,
        column: str,
        deployment: Deployment,
        drills: Iterable[str] = DRILLS,
        progress: Callable[[int, int], object] = lambda done, total: None,
    ) -> Self:
        """Fills a column afresh, so that it never mixes two versions of a pipeline."""
        stage, names, results = Stage(deployment), list(drills), {}

        async def play(name: str) -> None:
            results[name] = await self._result_of(name, Trial(stage))
            progress(len(results), len(names))

        stage.play([play(name) for name in names])
        self.results[column], self.tested[column] = results, deployment.title
        return self

    async def _result_of(self, name: str, trial: Trial) -> DrillResult:
        try:
            await DRILLS[name](trial)
        except DoesNotApply as why:
            return DrillResult("n/a", str(why))
        except DrillFailed as failure:
            reason = str(failure)
        else:
            reason = ""
        ids = tuple(request.id for request in trial.requests)
        lab = trial.deployment.lab
        draw = partial(journey, lab, ids[0], until=lab.clock.time()) if ids else None
        return DrillResult("fail" if reason else "pass", reason, ids, draw)

    def failures(self, column: str) -> dict[str, str]:
        results = ((name, self.results[column].get(name)) for name in DRILLS)
        return {name: each.reason for name, each in results if each and each.mark == "fail"}

    def only(self, *drills: str) -> Scoreboard:
        part = Scoreboard()
        part.tested = dict(self.tested)
        for column, results in self.results.items():
            part.results[column] = {name: results[name] for name in drills if name in results}
        return part

    def journey(self, drill: str, column: str = "first draft") -> HTML | str:
        result = self.results.get(column, {}).get(drill)
        return result.draw() if result and result.draw else f"The drill {drill!r} has not been run."

    def rows(self) -> dict[str, dict[str, tuple[Mark, str]]]:
        """For each drill that was run, each column's mark and the reason for it."""
        rows = {
            name: {
                column: (found[name].mark, found[name].reason)
                for column, found in self.results.items()
                if name in found
            }
            for name in DRILLS
        }
        return {name: row for name, row in rows.items() if row}

    def _repr_html_(self) -> str:
        faults = {name: drill.__doc__ or "" for name, drill in DRILLS.items()}
        return scoreboard_html(self.rows(), faults, self.tested)
