"""The cost model: waits become usage, and usage becomes money. See docs/cost-model.md."""

# Importing pandas takes longer than all the rest of `sfnlab cost`, so nothing loads unasked.
lazy from sfnlab.cost.advice import recommend
lazy from sfnlab.cost.export import read_waits
lazy from sfnlab.cost.scenario import Scenario
lazy from sfnlab.cost.tables import sweep, what_if

__all__ = ["Scenario", "read_waits", "recommend", "sweep", "what_if"]
