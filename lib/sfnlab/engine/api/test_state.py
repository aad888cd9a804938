"""TestState: one try at one state, by the interpreter's own steps."""

import json
import uuid
from typing import Any

from sfnlab.asl.language import compiler
from sfnlab.asl.language.failures import Failure, Fatal
from sfnlab.asl.language.json_text import dumps, loads
from sfnlab.asl.language.model import Map, Parallel, Program, Scope, State, Task, Wait
from sfnlab.engine import interpreter, tasks
from sfnlab.engine.api import mocks
from sfnlab.engine.api.executions import input_in
from sfnlab.engine.api.requests import ApiError, Request, Response, invalid, operation
from sfnlab.engine.api.state_machines import DEFAULTS, require_role
from sfnlab.engine.execution import Execution
from sfnlab.engine.items import EXCEEDED, Tolerance, items_in, selected
from sfnlab.engine.machines import Machine, Revision
from sfnlab.engine.scheduler import Script
from sfnlab.engine.visit import UNSET, Outcome, Visit
lazy from sfnlab.engine.distributed.reader import items_of
lazy from sfnlab.engine.distributed.run import batches

ALONE = "StateName"


@operation
def test_state(request: Request) -> Response:
    program, state = _state_in(request)
    if "mock" in request:
        mocks.check_mock(request, state)
    elif isinstance(state, Map | Parallel):
        raise ApiError(
            "InvalidDefinition",
            "TestState API does not support Map or Parallel states. "
            "Supported state types include: [Task, Wait, Pass, Succeed, Fail, Choice]",
        )
    elif isinstance(state, Task):
        if "roleArn" not in request:
            raise invalid("RoleArn must be specified when testing a Task state")
        if state.call.pattern != "request-response":
            raise invalid("TestState needs a mock for .sync, .waitForTaskToken or an activity")
        require_role(request["roleArn"])
    trial = Trial(request, program, state)
    trial.start()
    request.engine.changed.wait_for(lambda: trial.stopped)
    if trial.failure:
        trial.response |= trial.failure.details | {"status": "FAILED"}
    if request.get("inspectionLevel", "INFO") != "INFO":
        trial.response["inspectionData"] = trial.inspection()
    return trial.response


def _state_in(request: Request) -> tuple[Program, State]:
    definition = compiler.parse(request["definition"])
    if "stateName" not in request:
        definition = {"StartAt": ALONE, "States": {ALONE: definition}}
    program = compiler.Compiler(is_fragment="stateName" not in request).checked(definition)
    if not (state := program.states.get(request.get("stateName", ALONE))):
        raise invalid("State not found in definition")
    return program, state


class Trial(Execution):
    def __init__(self, request: Request, program: Program, state: State) -> None:
        role = request.get("roleArn", f"arn:aws:iam::{request.caller.account}:role/TestState")
        revision = Revision(DEFAULTS | {"roleArn": role}, program, request.now)
        machine = Machine(f"{request.prefix}stateMachine:{uuid.uuid4()}", "EXPRESS", revision, 0)
        arn = machine.arn_of("express", f":{uuid.uuid4()}")
        scope = Scope(state.name, {state.name: state})
        super().__init__(request.engine, machine, revision, arn, input_in(request), scope)
        self.cursor.variables = mocks.json_in(request.get("variables", "{}"), "Variables")
        if not isinstance(self.cursor.variables, dict):
            raise invalid("Variables must be a JSON object")
        self._mock = request.get("mock", {})
        self._settings = request.get("stateConfiguration", {})
        self._context = mocks.context_in(request, state) if "context" in request else None
        self._visit = Visit(self.cursor, state)
        self._inspected: dict[str, Any] = {}
        self.response: dict[str, Any] = {}

    def context(self, **more: Any) -> dict[str, Any]:
        return super().context(**more) if self._context is None else self._context

    def script(self) -> Script:
        return self._try()

    async def _try(self) -> None:
        visit, state = self._visit, self._visit.state
        visit.retry_count = self._settings.get("retrierRetryCount") or 0
        try:
            self._left(await self._outcome(visit, state), "SUCCEEDED")
        except Failure as failure:
            visit.explain(failure)
            if isinstance(failure, Fatal) or not self._handles(failure, visit, state):
                raise
            self.response |= failure.details

    async def _outcome(self, visit: Visit, state: State) -> Outcome:
        if instant := interpreter.INSTANT.get(type(state)):
            return instant(visit, state)
        if isinstance(state, Wait):
            return await interpreter.wait(visit, state)
        if not self._mock:
            assert isinstance(state, Task)
            return visit.outcome(state.exit, await tasks.attempt(visit, state))
        if isinstance(state, Task):
            tasks.Attempt(visit, state)
        elif isinstance(state, Map):
            self._prepare_map(visit, state)
        else:
            visit.take_arguments(visit.take_input())
        if error := self._mock.get("errorOutput"):
            raise Failure(error.get("error"), error.get("cause"))
        visit.result, visit.result_text = loads(self._mock["result"]), self._mock["result"]
        return visit.outcome(state.exit, visit.result)

    def _prepare_map(self, visit: Visit, state: Map) -> None:
        data, seen = visit.take_input(), self._inspected
        if state.reader:
            state.reader.arguments(data, visit)
            text = self._settings.get("mapItemReaderData")
            items = list(items_of(text, state.reader.config, "S3")) if text else []
        else:
            items = items_in(found := state.items(data, visit))
            seen |= {} if state.is_jsonata else {"afterItemsPath": json.dumps(found)}
        inputs, tolerance = selected(visit, state, items), Tolerance.of(visit, state)
        if state.item_selector:
            seen["afterItemSelector"] = dumps([value for value, _ in inputs])
        if state.batcher:
            seen["afterItemBatcher"] = dumps([x[0] for x in batches(visit, state.batcher, inputs)])
        seen["maxConcurrency"] = state.concurrency(data, visit) if state.concurrency else 0
        limits = {"Count": tolerance.count, "Percentage": tolerance.percentage}
        seen |= {f"toleratedFailure{k}": v for k, v in limits.items() if v is not None}
        failures = self._settings.get("mapIterationFailureCount") or 0
        has_limit = any(limit is not None for limit in limits.values())
        if has_limit and tolerance.is_exceeded(failures, len(items)) and self._mock.get("result"):
            raise Failure(*EXCEEDED)

    def _handles(self, failure: Failure, visit: Visit, state: State) -> bool:
        if (index := interpreter.first_for(failure, state.retriers)) is not None:
            details = self._inspected["errorDetails"] = {"retryIndex": index}
            if visit.retry_count < (retrier := state.retriers[index]).most:
                seconds = interpreter.delay(retrier, visit.retry_count)
                details["retryBackoffIntervalSeconds"] = seconds
                self.response["status"] = "RETRIABLE"
                return True
        if (index := interpreter.first_for(failure, state.catchers)) is not None:
            self._inspected.setdefault("errorDetails", {})["catchIndex"] = index
            self._left(visit.outcome(state.catchers[index].exit, failure.output), "CAUGHT_ERROR")
        return index is not None

    def _left(self, outcome: Outcome, status: str) -> None:
        self.response |= {"status": status, "output": outcome.text, "nextState": outcome.next}
        if variables := self._visit.variables | (outcome.assigned or {}):
            self._inspected["variables"] = dumps(variables)

    def inspection(self) -> dict[str, Any]:
        visit, state = self._visit, self._visit.state
        steps = {"input": visit.input}
        if state.kind in ("Task", "Pass"):
            steps["result"] = visit.result
        if state.is_jsonata:
            steps["afterArguments"] = visit.arguments if state.arguments else UNSET
        else:
            steps |= {"afterInputPath": visit.effective, "afterParameters": visit.arguments}
            if state.kind in ("Task", "Pass", "Map", "Parallel"):
                steps |= {"afterResultSelector": visit.selected, "afterResultPath": visit.placed}
        texts = {name: visit.text_of(value) for name, value in steps.items() if value is not UNSET}
        return texts | self._inspected
