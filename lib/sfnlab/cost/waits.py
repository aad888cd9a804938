"""How long the vendor takes, as distributions that answer without drawing samples.

A parameter or argument may be a number or a grid of up to two dimensions, so a sweep is one call.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sfnlab.cost.durations import LONGEST
from sfnlab.cost.errors import BadInput

type Grid = Any  # a number, or a numpy array of up to two dimensions

# A job that ends exactly at a deadline meets it, whichever way the floats rounded.
TICK = 1e-7

_erfc = np.vectorize(math.erfc, otypes=[float])


class Waits(ABC):
    mean: Grid

    @abstractmethod
    def beyond(self, time: Grid) -> Grid:
        """The share of waits longer than `time`."""

    @abstractmethod
    def mean_until(self, time: Grid) -> Grid:
        """The mean wait, if none may last longer than `time`."""

    def longest(self, but_for: float) -> float:
        """The time, to the second, within which all but that share of the waits end."""
        too_short, enough = 0, LONGEST
        while enough - too_short > 1:
            time = (too_short + enough) // 2
            if round(float(self.beyond(time)), 9) > but_for:
                too_short = time
            else:
                enough = time
        return enough


@dataclass
class Fixed(Waits):
    mean: Grid

    def beyond(self, time: Grid) -> Grid:
        return 1.0 * (self.mean - TICK > time)

    def mean_until(self, time: Grid) -> Grid:
        return np.minimum(self.mean, time)


@dataclass
class Exponential(Waits):
    mean: Grid

    def beyond(self, time: Grid) -> Grid:
        return np.exp(-time / self.mean)

    def mean_until(self, time: Grid) -> Grid:
        return -self.mean * np.expm1(-time / self.mean)


@dataclass
class Lognormal(Waits):
    mean: Grid
    spread: Grid  # the standard deviation of the wait's logarithm

    def beyond(self, time: Grid) -> Grid:
        return _normal_tail(self._score(time))

    def mean_until(self, time: Grid) -> Grid:
        shorter = self.mean * _normal_tail(self.spread - self._score(time))
        return shorter + time * self.beyond(time)

    def _score(self, time: Grid) -> Grid:
        return np.log(time / self.mean) / self.spread + self.spread / 2


@dataclass
class Mixture(Waits):
    """Mostly `usual`, with a `share` of `tail`."""

    usual: Waits
    tail: Waits
    share: Grid

    def __post_init__(self) -> None:
        self.mean = self._blend(self.usual.mean, self.tail.mean)

    def beyond(self, time: Grid) -> Grid:
        return self._blend(self.usual.beyond(time), self.tail.beyond(time))

    def mean_until(self, time: Grid) -> Grid:
        return self._blend(self.usual.mean_until(time), self.tail.mean_until(time))

    def _blend(self, usual: Grid, tail: Grid) -> Grid:
        return usual + self.share * (tail - usual)


class Observed(Waits):
    """Waits that happened. `notes` say where they came from and what was left out."""

    def __init__(
        self,
        seconds: ArrayLike,
        unfinished: int = 0,
        notes: Sequence[str] = (),
        file: Path | None = None,
    ) -> None:
        given = np.asarray(seconds).ravel()
        if given.dtype.kind == "m":
            given = given / np.timedelta64(1, "s")
        if not given.size or given.dtype.kind not in "iuf":
            raise BadInput("give a file's path, or one or more numbers of seconds")
        if (bad := np.flatnonzero(~np.isfinite(given) | (given < 0))).size:
            raise BadInput(f"item {bad[0]} is {given[bad[0]]}, which is negative or not finite")
        self.seconds = np.sort(given.astype(float))
        self.unfinished, self.notes, self.file = unfinished, list(notes), file
        self._totals = np.concatenate([[0], self.seconds.cumsum()])
        self.mean = float(self._totals[-1] / given.size)

    def __repr__(self) -> str:
        return " ".join(self.notes) or f"{self.seconds.size:,} observed waits"

    def beyond(self, time: Grid) -> Grid:
        return 1 - self.seconds.searchsorted(time + TICK, side="right") / self.seconds.size

    def mean_until(self, time: Grid) -> Grid:
        shorter, size = self.seconds.searchsorted(time), self.seconds.size
        return (self._totals[shorter] + (size - shorter) * time) / size


def _normal_tail(score: Grid) -> Grid:
    return _erfc(score / math.sqrt(2)) / 2
