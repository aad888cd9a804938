"""Gives the engine LocalStack's clock, a thread, and the requests for Step Functions."""

import json
import threading
import time
from typing import Any

from localstack.aws.api import CommonServiceException
from localstack.http import Response

from sfnlab.emulator.plugins import clock
from sfnlab.emulator.plugins.stepfunctions.world import LocalWorld
from sfnlab.engine import api
from sfnlab.engine.core import Engine
from sfnlab.engine.scheduler import Action
from sfnlab.engine.world import Caller

STATUS = {"ConflictException": 409, "ResourceNotFound": 404}


class _Clock:
    def now(self) -> float:
        return time.time()

    def call_at(self, due: float, action: Action) -> Action:
        return clock.call_at(due, action)


_has_work = threading.Event()
ENGINE = Engine(_Clock(), LocalWorld(), on_work=_has_work.set)


def answer(context: Any, request: dict[str, Any]) -> Any:
    caller = Caller(context.account_id, context.region)
    try:
        context.service_response = api.call(ENGINE, caller, context.operation.name, request)
    except api.ApiError as error:
        status = STATUS.get(error.code, 400)
        raise CommonServiceException(error.code, error.message, status, sender_fault=True) from None
    # It is already the JSON of the wire, which LocalStack's serializer would walk again.
    headers = {"Content-Type": "application/x-amz-json-1.0", "x-amzn-RequestId": context.request_id}
    return Response(json.dumps(context.service_response), headers=headers)


def _run() -> None:
    while True:
        _has_work.wait()
        _has_work.clear()
        ENGINE.scheduler.run()


threading.Thread(target=_run, name="Step Functions", daemon=True).start()
