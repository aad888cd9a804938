"""A timer whose action runs in a client's process, as the vendor's do.

It counts as working until the client hangs up, except while it waits for one of our deployed APIs:
the function behind that may sleep, and then only the clock can end the wait.
"""

import contextlib
import socket
import threading
from typing import Any

from localstack.aws.app import LocalstackAwsGateway
from localstack.utils.patch import patch

from sfnlab.emulator.plugins.gateway.guard import DEPLOYED_APIS
from sfnlab.emulator.plugins.sandbox import activity

_under_way: list[ClientAction] = []
_lock = threading.Lock()


class ClientAction:
    def __init__(self, port: int, key: str) -> None:
        self._port, self._key = port, key

    def begin(self) -> None:
        with _lock:
            _under_way.append(self)
            activity.begin(self)
        threading.Thread(target=self._ask, daemon=True).start()

    def _ask(self) -> None:
        address = "127.0.0.1", self._port
        with contextlib.suppress(OSError), socket.create_connection(address) as client:
            client.sendall(f"{self._key}\n".encode())
            with activity.resting():
                client.recv(1)
        with _lock:
            _under_way.remove(self)
            activity.end(self)


@patch(LocalstackAwsGateway.process)
def _work_in_its_place(process: Any, gateway: Any, request: Any, response: Any) -> None:
    caller = None
    if _under_way and request.path.startswith(DEPLOYED_APIS):
        with _lock:
            caller = next(filter(activity.end, reversed(_under_way)), None)
    try:
        process(gateway, request, response)
    finally:
        if caller:
            with _lock:
                if caller in _under_way:
                    activity.begin(caller)
