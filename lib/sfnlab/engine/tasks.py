"""One attempt at a Task: its events, its token and its two timeouts. The world answers it."""

import functools
from collections.abc import Awaitable, Callable
from typing import Any

from sfnlab.asl.integration import Integration
from sfnlab.asl.language.failures import Failure, Fatal, Runtime, TimedOut
from sfnlab.asl.language.json_text import MAX_PAYLOAD_BYTES, loads, size
from sfnlab.asl.language.model import Task
from sfnlab.engine.integrations.shapes import request_for
from sfnlab.engine.scheduler import Action, give_way, park
from sfnlab.engine.visit import Visit, over_the_limit
from sfnlab.engine.world import Caller


def attempt(visit: Visit, state: Task) -> Awaitable[Any]:
    return Attempt(visit, state).run()


@functools.lru_cache(maxsize=1024)
def _resource_of(call: Integration) -> dict[str, str]:
    """What each of its events says. An activity's and a function's say nothing."""
    service = "aws-sdk:" * call.sdk + call.service
    return {"resourceType": service, "resource": call.action + call.suffix} if call.action else {}


class Attempt:
    _cancel_timeout: Action | None = None
    _cancel_heartbeat: Action | None = None
    reply: str | Failure | None = None
    """What was sent with its token."""
    _has_news = False

    def __init__(self, visit: Visit, state: Task) -> None:
        self.visit, self.state, self.call = visit, state, state.call
        self.execution, self.engine = visit.execution, visit.execution.engine
        self._fiber = self.engine.scheduler.current
        self.token = visit.token = (
            None if self.call.pattern == "request-response" else self.engine.tokens.new()
        )
        data = visit.take_input()
        self._timeout = state.timeout(data, visit) if state.timeout else None
        self._heartbeat = state.heartbeat(data, visit) if state.heartbeat else None
        self.arguments = visit.take_arguments(data)
        self.text = visit.text_of(self.arguments)
        if size(self.text) > MAX_PAYLOAD_BYTES:
            raise over_the_limit(state.name, Fatal)
        self.request = request_for(state, self.arguments)
        """The arguments, as boto3 takes them."""
        self.caller = self._caller(data)
        self._kind, self._resource = "Task", _resource_of(self.call)
        if not self._resource:
            self._kind = "Activity" if self.call.pattern == "activity" else "LambdaFunction"

    async def run(self) -> Any:
        visit, tokens = self.visit, self.engine.tokens.open
        try:
            if self.token:
                tokens[self.token] = self
            text = await self.engine.world.answer(self)
            if size(text) > MAX_PAYLOAD_BYTES:
                raise over_the_limit(self._resource.get("resourceType", self.state.resource))
        except Fatal:
            raise
        except Failure as failure:
            ending = "TimedOut" if isinstance(failure, TimedOut) else "Failed"
            self._record(ending, failure.details)
            raise
        finally:
            tokens.pop(self.token or "", None)
            for cancel in filter(None, (self._cancel_timeout, self._cancel_heartbeat)):
                cancel()
        self._record("Succeeded", {"output": text})
        visit.result, visit.result_text = loads(text), text
        return visit.result

    def schedule(self) -> None:
        details: dict[str, Any] = {"resource": self.state.resource, "input": self.text}
        if self._resource:
            details = {"region": self.caller.region, "parameters": self.text}
        if self._timeout:
            details["timeoutInSeconds"] = self._timeout
        if self._heartbeat and self._kind != "LambdaFunction":
            details["heartbeatInSeconds"] = self._heartbeat
        if self.state.credentials:
            details["taskCredentials"] = {"roleArn": self.caller.role}
        self._record("Scheduled", details)

    def begin(self, **details: str) -> None:
        """The timeout counts from here."""
        self._record("Started", details)
        if self._timeout:
            self._cancel_timeout = self._call_in(self._timeout, self._time_out)

    async def start(self) -> None:
        """For all but an activity, which waits between the two."""
        self.schedule()
        await give_way()
        self.begin()

    async def elsewhere[T](
        self, work: Callable[[], T], may_wait: bool, if_unwanted: Callable[[T], object] = bool
    ) -> T:
        """Waits for the call that does this attempt's work."""
        engine = self.engine
        engine.calling.add(self)
        try:
            submit = functools.partial(engine.world.submit, may_wait=may_wait)
            return await engine.scheduler.elsewhere(submit, work, if_unwanted)
        finally:
            engine.calling.remove(self)

    def hand_to(self, worker: str | None) -> None:
        """An activity's worker has asked for it."""
        try:
            self.begin(**{"workerName": worker} if worker else {})
            self.expect_heartbeat()
        except Fatal as history_is_full:
            self._fiber.interrupt(history_is_full)

    def submitted(self, output: str) -> None:
        self._record("Submitted", {"output": output})

    def expect_heartbeat(self) -> None:
        if self._heartbeat:
            self._cancel_heartbeat = self._call_in(self._heartbeat, self._miss_heartbeat)

    def heartbeat(self) -> None:
        if self._cancel_heartbeat:
            self._cancel_heartbeat()
            self.expect_heartbeat()

    def close(self, reply: str | Failure) -> None:
        self.engine.tokens.open.pop(self.token or "", None)
        self.reply = reply if self.reply is None else self.reply
        self.nudge()

    def nudge(self) -> None:
        self._has_news = True
        self._fiber.wake()

    async def news(self) -> None:
        """Waits for a nudge, unless one has come since it last returned."""
        while not self._has_news:
            await park()
        self._has_news = False

    async def callback(self) -> str:
        while self.reply is None:
            await self.news()
        if isinstance(self.reply, Failure):
            raise self.reply
        return self.reply

    def _call_in(self, seconds: int, action: Action) -> Action:
        return self.engine.scheduler.call_at(self.visit.now + seconds, action)

    def _time_out(self, missed_heartbeat: bool = False) -> None:
        self.engine.tokens.open.pop(self.token or "", None)
        self._fiber.interrupt(TimedOut(missed_heartbeat=missed_heartbeat))

    def _miss_heartbeat(self) -> None:
        self._time_out(missed_heartbeat=True)

    def _caller(self, data: Any) -> Caller:
        caller = self.execution.caller
        if not self.state.credentials:
            return caller
        role = self.state.credentials(data, self.visit)["RoleArn"]
        if not (isinstance(role, str) and role.startswith("arn:") and role.count(":") >= 5):
            raise Runtime(f"The value for the field 'RoleArn' is not the ARN of a role: {role}")
        return caller._replace(account=role.split(":")[4], role=role)

    def _record(self, ending: str, details: dict[str, Any]) -> None:
        details = self._resource | details if details else self._resource
        has_none = self._kind + ending == "LambdaFunctionStarted"
        self.visit.cursor.record(self._kind + ending, None if has_none else details)
