"""Serves plain HTTP on the loopback socket that the launcher opened, with a thread a connection.

LocalStack's own server listens on every IPv4 interface, whatever GATEWAY_LISTEN says, and passes
each request between threads four times.
"""

import contextlib
import functools
import io
import os
import socket
import socketserver
import time
from http import HTTPStatus
from typing import Any
from urllib.parse import unquote

from localstack.runtime.server.core import RuntimeServer, RuntimeServerPlugin
from localstack.services.edge import ROUTER
from rolo import Request, Response
from werkzeug.datastructures import Headers
from werkzeug.http import http_date
from werkzeug.serving import DechunkedInput
from werkzeug.wrappers import Request as WsgiRequest

from sfnlab.emulator.plugins.sandbox import activity

MAX_LINE_BYTES, MAX_HEADERS = 65_536, 500
PHRASES = {status.value: status.phrase for status in HTTPStatus}
_http_date = functools.lru_cache(maxsize=1)(http_date)


class Connection(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True
    server: Listener

    def handle(self) -> None:
        with contextlib.suppress(OSError):  # the client has gone
            while request := self._next_request():
                self.server.gateway.process(request, response := Response())
                self._send(request, response)
                is_closing = request.headers.get("Connection", "").lower() == "close"
                if is_closing or request.environ["SERVER_PROTOCOL"] != "HTTP/1.1":
                    return

    def _next_request(self) -> Any:
        try:
            with activity.resting():
                line = self._line()
                return self._read(*line.split(" ")) if line else None
        except TypeError, ValueError:
            self.wfile.write(b"HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\n\r\n")
            return None

    def _line(self) -> str:
        line = self.rfile.readline(MAX_LINE_BYTES)
        if len(line) == MAX_LINE_BYTES:
            raise ValueError
        return line.decode("latin-1").rstrip("\r\n")

    def _read(self, method: str, target: str, protocol: str) -> Any:
        fields: list[tuple[str, str]] = []
        path, _, query = target.partition("?")
        host, port = self.server.address
        environ: dict[str, Any] = {
            "REQUEST_METHOD": method,
            "SCRIPT_NAME": "",
            "PATH_INFO": unquote(path, "latin-1"),
            "QUERY_STRING": query,
            "RAW_URI": target,
            "REQUEST_URI": target,
            "REMOTE_ADDR": self.client_address[0],
            "SERVER_NAME": host,
            "SERVER_PORT": str(port),
            "SERVER_PROTOCOL": protocol,
            "wsgi.url_scheme": "http",
            "wsgi.input_terminated": True,
        }
        while line := self._line():
            name, value = line.split(":", 1)
            fields.append((name, value := value.strip()))
            key = name.upper().replace("-", "_")
            environ[key if key in ("CONTENT_LENGTH", "CONTENT_TYPE") else f"HTTP_{key}"] = value
            if len(fields) > MAX_HEADERS:
                raise ValueError
        environ["wsgi.input"] = io.BytesIO(self._body(environ))
        request = Request.__new__(Request)  # its own constructor would make up an environment
        WsgiRequest.__init__(request, environ, populate_request=False)  # or it would be a cycle
        request.headers = Headers()  # in their own order and case, and open to change
        request.headers._list = fields
        return request

    def _body(self, environ: dict[str, Any]) -> bytes:
        if environ.get("HTTP_EXPECT", "").lower() == "100-continue":
            self.wfile.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        if environ.get("HTTP_TRANSFER_ENCODING", "").lower() == "chunked":
            return bytes(DechunkedInput(self.rfile).read())
        length = int(environ.get("CONTENT_LENGTH", 0))
        if not 0 <= length < 2**31 or len(body := self.rfile.read(length)) < length:
            raise ValueError
        return body

    def _send(self, request: Any, response: Any) -> None:
        status = response.status_code
        has_body = request.method != "HEAD" and status not in (204, 304)
        body = b"".join(response.iter_encoded()) if has_body else b""
        response.close()
        replaced = ("content-length", "transfer-encoding") if has_body else ("transfer-encoding",)
        lines = [f"HTTP/1.1 {status} {PHRASES.get(status, '')}"]
        lines += [
            f"{name}: {value}" for name, value in response.headers if name.lower() not in replaced
        ]
        lines += [f"Date: {_http_date(int(time.time()))}"] * ("Date" not in response.headers)
        lines += [f"Content-Length: {len(body)}"] * has_body
        self.wfile.write("\r\n".join([*lines, "", ""]).encode("latin-1", "replace") + body)


class Listener(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, gateway: Any) -> None:
        self.gateway = gateway
        self.socket = socket.socket(fileno=int(os.environ["SFNLAB_LISTENER_FD"]))
        self.address = self.socket.getsockname()
        socketserver.BaseServer.__init__(self, self.address, Connection)


class LoopbackServer(RuntimeServer):
    def register(self, gateway: Any, *_: Any) -> None:
        ROUTER.add("/_sfnlab/ready", lambda _request: {"ready": True})
        self._listener = Listener(gateway)

    def run(self) -> None:
        self._listener.serve_forever()

    def shutdown(self) -> None:
        self._listener.shutdown()


class LoopbackServerPlugin(RuntimeServerPlugin):
    name = "loopback"

    def load(self) -> LoopbackServer:
        return LoopbackServer()
