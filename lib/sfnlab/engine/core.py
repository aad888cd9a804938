"""Everything that exists in Step Functions, in all accounts and regions, by ARN."""

import collections
import threading
from typing import TYPE_CHECKING

from sfnlab.engine.machines import Activity, Machine
from sfnlab.engine.scheduler import Action, Clock, Scheduler
from sfnlab.engine.tokens import Tokens
from sfnlab.engine.world import World

if TYPE_CHECKING:
    from sfnlab.engine.distributed.run import MapRun
    from sfnlab.engine.execution import Execution
    from sfnlab.engine.tasks import Attempt

LATEST_EXPRESS = 1000


class Engine:
    def __init__(self, clock: Clock, world: World, on_work: Action = lambda: None) -> None:
        self.scheduler, self.world = Scheduler(clock, on_work), world
        self.machines: dict[str, Machine] = {}
        self.activities: dict[str, Activity] = {}
        self.executions: dict[str, Execution] = {}
        self.latest_express = collections.OrderedDict[str, "Execution"]()
        """The API cannot describe these, but a `.sync` Task can wait for one."""
        self.map_runs: dict[str, MapRun] = {}
        self.tokens = Tokens()
        self.calling: set[Attempt] = set()
        """The attempts whose call has not returned."""
        self.watchers: dict[str, set[Attempt]] = collections.defaultdict(set)
        """The `.sync` attempts that wait for each job, by its id."""
        self.changed = threading.Condition(self.scheduler.lock)
        """For the two API calls that wait: an activity has a task, or an Express one has ended."""

    def job_ended(self, job_id: str) -> None:
        """Any thread may call this."""

        def tell() -> None:
            for attempt in self.watchers.get(job_id, ()):
                attempt.nudge()

        self.scheduler.post(tell)

    def remember_briefly(self, express: Execution) -> None:
        self.latest_express[express.arn] = express
        if len(self.latest_express) > LATEST_EXPRESS:
            self.latest_express.popitem(last=False)

    def remove_if_idle(self, machine: Machine) -> None:
        if machine.is_deleted and not machine.running and self.machines.get(machine.arn) is machine:
            del self.machines[machine.arn]

    def forget_deleted(self) -> int:
        """Drops the ended executions of deleted state machines. Returns their number of events."""
        with self.scheduler.lock:
            gone = [
                execution
                for execution in self.executions.values()
                if execution.machine.is_deleted and execution.status != "RUNNING"
            ]
            for execution in gone:
                del self.executions[execution.arn]
            for arn, run in list(self.map_runs.items()):
                if run.parent.arn not in self.executions:
                    del self.map_runs[arn]
        return sum(execution.history.count for execution in gone)
