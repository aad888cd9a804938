"""The engine on its own, with a clock that jumps whenever everything is waiting."""

import heapq
import itertools
import math
from typing import Any

from sfnlab.asl.language.json_text import dumps
from sfnlab.engine import api
from sfnlab.engine.core import Engine
from sfnlab.engine.execution import Execution
from sfnlab.engine.scheduler import Action
from sfnlab.engine.world import Caller, World

CALLER = Caller("000000000000", "us-east-1")
ROLE = "arn:aws:iam::000000000000:role/simulation"


class Simulation:
    def __init__(self, world: World | None = None, start: float = 1_800_000_000) -> None:
        self._now, self._order = start, itertools.count()
        self._timers: list[tuple[float, int, list[Action]]] = []
        self.engine = Engine(self, world or World())

    def now(self) -> float:
        return self._now

    def call_at(self, due: float, action: Action) -> Action:
        heapq.heappush(self._timers, (due, next(self._order), pending := [action]))
        return pending.clear

    def call(self, operation: str, **request: Any) -> dict[str, Any]:
        """One call of the Step Functions API, such as "RedriveExecution"."""
        return api.call(self.engine, CALLER, operation, request)

    def skip(self, seconds: float = math.inf) -> None:
        """By default, until nothing is left to wait for."""
        end = self._now + seconds
        self.engine.scheduler.run()
        while self._timers and self._timers[0][0] <= end:
            due, _, pending = heapq.heappop(self._timers)
            for action in pending:
                self._now = max(self._now, due)
                action()
            self.engine.scheduler.run()
        self._now = self._now if end == math.inf else end

    def start(self, definition: dict[str, Any], data: Any) -> Execution:
        """Creates a Standard state machine, and starts it. `skip` then runs it."""
        name = f"machine-{len(self.engine.machines)}"
        created = self.call(
            "CreateStateMachine", name=name, definition=dumps(definition), roleArn=ROLE
        )
        started = self.call(
            "StartExecution", stateMachineArn=created["stateMachineArn"], input=dumps(data)
        )
        return self.engine.executions[started["executionArn"]]
