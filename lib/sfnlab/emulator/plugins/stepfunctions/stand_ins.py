"""A Task with a stand-in asks the test's own process for its answer, and calls no service."""

import json
import socket
from typing import Any

from localstack.services.edge import ROUTER

from sfnlab.asl.language.failures import Failure
from sfnlab.asl.language.json_text import dumps
from sfnlab.engine.tasks import Attempt

_addresses: dict[str, tuple[int, str]] = {}  # a port and a key, by the state's name


def has_one(attempt: Attempt) -> bool:
    return attempt.state.name in _addresses


async def answer(attempt: Attempt) -> str:
    """One that is going to answer keeps up its heartbeat. A token, if it is used, answers first."""
    call, scheduler, address = (
        attempt.call,
        attempt.engine.scheduler,
        _addresses[attempt.state.name],
    )
    await attempt.start()
    if call.suffix:
        attempt.submitted("{}")
    is_invoke = call.api == "lambda:invoke"
    request = attempt.arguments.get("Payload", {}) if is_invoke else attempt.arguments
    given = await attempt.elsewhere(lambda: _ask(*address, request), may_wait=True)
    if given["after"] is None:
        attempt.expect_heartbeat()
        return await attempt.callback()
    is_function = call.api == "lambda" or (is_invoke and not call.suffix)
    reply = _reply(given, is_function, is_wrapped=is_invoke and is_function)
    if not given["after"]:
        attempt.close(reply)
        return await attempt.callback()
    cancel = scheduler.call_at(scheduler.now() + given["after"], lambda: attempt.close(reply))
    try:
        return await attempt.callback()
    finally:
        cancel()


def _reply(given: dict[str, Any], is_function: bool, is_wrapped: bool) -> str | Failure:
    if "error" in given:
        error, cause = given["error"], given["cause"]
        return Failure(
            error, dumps({"errorMessage": cause, "errorType": error}) if is_function else cause
        )
    wrapped = {"ExecutedVersion": "$LATEST", "Payload": given["output"], "StatusCode": 200}
    return dumps(wrapped if is_wrapped else given["output"])


def _ask(port: int, key: str, request: Any) -> dict[str, Any]:
    """This thread counts as working meanwhile, so a skip waits for the answer."""
    with socket.create_connection(("127.0.0.1", port)) as test:
        test.sendall(f"{key}\n{dumps(request)}\n".encode())
        return dict(json.loads(test.makefile("rb").readline()))


def _set(request: Any) -> dict[str, Any]:
    global _addresses
    _addresses = {name: (int(port), key) for name, (port, key) in request.json["states"].items()}
    return {}


ROUTER.add("/_sfnlab/stand_ins", _set)
