"""Plays many scripts on one deployment and one clock, and shows them what has happened.

A script is a coroutine that acts, and then awaits `wait`. The clock skips only when all of them are
waiting, and everything that was due has happened before the next one goes on. So a script never
races the pipeline, and its result does not depend on the machine's speed.
"""

import heapq
import json
import math
import types
from collections import defaultdict
from collections.abc import Coroutine, Generator, Iterable
from datetime import timedelta
from functools import cached_property
from itertools import takewhile
from typing import Any

from sfnlab.emulator.clock import Duration, seconds_in
from sfnlab.workshop.deployment import Deployment

Script = Coroutine[Any, Any, None]


@types.coroutine
def wait(duration: Duration = 0) -> Generator[float]:
    """Lets that much time pass. With none, it waits until nothing is working."""
    yield seconds_in(duration)


@types.coroutine
def alone() -> Generator[float]:
    """Waits until every other script has ended, for a fault that would reach their requests."""
    yield math.inf


class Stage:
    def __init__(self, deployment: Deployment) -> None:
        self.deployment = deployment
        self.now = 0.0
        """The seconds skipped so far."""
        self._began = deployment.lab.now - timedelta(seconds=1)
        self._request_ids: dict[str, object] = {}

    def play(self, scripts: Iterable[Script]) -> None:
        due = [(self.now, order, script) for order, script in enumerate(scripts)]
        try:
            while due:
                if (moment := due[0][0]) == math.inf:
                    self._resume(due, [heapq.heappop(due)])
                    continue
                self.deployment.lab.skip(moment - self.now)
                self.now = moment
                self.look_again()
                ready = []
                while due and due[0][0] == moment:
                    ready.append(heapq.heappop(due))
                self._resume(due, ready)
        finally:
            for *_, script in due:
                script.close()

    def _resume(
        self, due: list[tuple[float, int, Script]], ready: list[tuple[float, int, Script]]
    ) -> None:
        try:
            while ready:
                _, order, script = ready.pop(0)
                try:
                    heapq.heappush(due, (self.now + script.send(None), order, script))
                except StopIteration:
                    continue
        finally:
            due += ready

    # One look serves every script until the clock next moves.

    def look_again(self) -> None:
        for seen in ("executions", "dead_letters"):
            vars(self).pop(seen, None)

    @cached_property
    def executions(self) -> dict[object, dict[str, str]]:
        """Status by ARN, oldest first, for each request id in an input, whatever its name is."""
        sfn = self.deployment.lab.client("stepfunctions")
        pages = sfn.get_paginator("list_executions").paginate(
            stateMachineArn=self.deployment.machine_arn, maxResults=100
        )
        ours = takewhile(lambda each: each["startDate"] > self._began, pages.search("executions"))
        found: dict[object, dict[str, str]] = defaultdict(dict)
        for each in reversed(list(ours)):
            if (arn := each["executionArn"]) not in self._request_ids:
                given = json.loads(sfn.describe_execution(executionArn=arn)["input"])
                self._request_ids[arn] = isinstance(given, dict) and str(given.get("requestId"))
            found[self._request_ids[arn]][arn] = each["status"]
        return found

    @cached_property
    def dead_letters(self) -> list[str]:
        return self.deployment.dead_letters()
