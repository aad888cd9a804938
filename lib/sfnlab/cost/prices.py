"""Turns a month's usage into dollars, by the dated table in data/prices.toml.

Only the standard library is imported, so that a command which needs one price starts quickly.
"""

import functools
import math
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from sfnlab.bundle import DATA
from sfnlab.cost.errors import unknown

DEFAULT_REGION = "us-east-1"
TABLE = DATA / "prices.toml"


@dataclass(frozen=True)
class Meter:
    """One thing that AWS counts and charges for."""

    service: str
    unit: str
    usd: float
    per: int = 1
    tiers: tuple[tuple[float, float], ...] = ()
    free: float = 0
    second_hand: bool = False

    @property
    def unit_price(self) -> float:
        """Dollars for one unit, in the first tier."""
        return self.usd / self.per

    def cost[Quantity](self, quantity: Quantity, *, free_tier: bool = False) -> Quantity:
        """Dollars for a month's `quantity`."""
        billed: Any = _excess(quantity, self.free if free_tier else 0)
        dollars, price = billed * self.usd, self.usd
        for start, lower_price in self.tiers:
            dollars = dollars - _excess(billed, start) * (price - lower_price)
            price = lower_price
        total: Quantity = dollars / self.per
        return total

    def repriced(self, usd: float) -> Meter:
        tiers = tuple((start, price * usd / self.usd) for start, price in self.tiers)
        return replace(self, usd=usd, tiers=tiers)


@dataclass(frozen=True)
class Prices:
    """A region's meters by name: `Prices.of("eu-west-1")["transitions"].cost(1000)`."""

    region: str
    as_of: date
    meters: Mapping[str, Meter]

    @classmethod
    def of(
        cls, region: str = DEFAULT_REGION, overrides: Mapping[str, float] | None = None
    ) -> Prices:
        """`overrides` replace first-tier prices, in the table's own units."""
        table, region = _table(), region.strip().lower()
        if region not in table["regions"]:
            raise unknown("region", region, regions())
        meters = {name: Meter(**fields) for name, fields in table["meters"].items()}
        for name, usd in {**table["regions"][region], **(overrides or {})}.items():
            if name not in meters:
                raise unknown("meter", name, meters)
            meters[name] = meters[name].repriced(usd)
        return cls(region, table["as_of"], meters)

    def __getitem__(self, name: str) -> Meter:
        if name not in self.meters:
            raise unknown("meter", name, self.meters)
        return self.meters[name]


def regions() -> list[str]:
    return list(_table()["regions"])


def lambda_gb_seconds(milliseconds: Any, memory_mb: Any) -> Any:
    """What one invocation is billed: whole milliseconds, at the configured memory."""
    rounded_up = -((1e-9 - milliseconds) // 1)  # takes arrays, and forgives float error
    return rounded_up / 1000 * memory_mb / 1024


def express_gb_seconds(milliseconds: float, memory_mb: float = 64) -> float:
    """What one Express execution is billed: steps of 100 ms and of 64 MB."""
    return math.ceil(milliseconds / 100) / 10 * math.ceil(memory_mb / 64) / 16


def _excess(quantity: Any, threshold: float) -> Any:
    # max(quantity - threshold, 0), spelt so that it takes arrays without importing numpy.
    return (quantity > threshold) * quantity - (quantity > threshold) * threshold


@functools.cache
def _table() -> dict[str, Any]:
    return tomllib.loads(TABLE.read_text(encoding="utf-8"))
