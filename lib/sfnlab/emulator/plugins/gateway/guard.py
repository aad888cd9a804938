"""Keeps web pages and the machine's other users out: LocalStack runs code as whoever started it.

A request must carry this launch's secret as its session token. Only the REST APIs that a user has
deployed are open, as they are on AWS, so that webhooks and emailed links work.
"""

import hmac
import http.client
import os
from typing import Any

from localstack import config
from localstack.aws import handlers
from localstack.utils.patch import patch

SECRET = os.environ["SFNLAB_SECRET"]
PORT = config.GATEWAY_LISTEN[0].port
OWN_HOSTS = {f"127.0.0.1:{PORT}", f"localhost:{PORT}"}
TOKEN_HEADER = "X-Amz-Security-Token"
OWN_REQUEST_HEADER = "X-Sfnlab-Secret"
DEPLOYED_APIS = "/_aws/execute-api/"


def _check_at_the_door(chain: Any, context: Any, _: Any) -> None:
    request = context.request
    context.is_anonymous = False
    if context.operation:  # set already only on LocalStack's in-memory calls to itself
        return
    if _is_secret(request.headers.get(OWN_REQUEST_HEADER)):
        del request.headers[OWN_REQUEST_HEADER]
    elif request.headers.get("Host") not in OWN_HOSTS:
        _refuse(chain, "Address LocalStack as 127.0.0.1 or localhost.")
    elif _is_from_another_site(request.headers):
        _refuse(chain, "Other sites' pages may not call LocalStack.")
    elif not _is_secret(request.headers.get(TOKEN_HEADER) or request.args.get(TOKEN_HEADER)):
        context.is_anonymous = True
        if not request.path.startswith(DEPLOYED_APIS):
            _refuse_if_anonymous(chain, context, _)


def _refuse_if_anonymous(chain: Any, context: Any, _: Any) -> None:
    if context.is_anonymous:
        _refuse(chain, 'This needs the secret of the running LocalStack: eval "$(sfnlab env)".')


def _is_secret(token: str | None) -> bool:
    # A function's token says, after the secret, whose it is.
    return hmac.compare_digest((token or "").partition("|")[0].encode(), SECRET.encode())


def _is_from_another_site(headers: Any) -> bool:
    # Under a no-referrer policy a page's own form posts with the origin "null".
    if "Origin" not in headers or headers.get("Sec-Fetch-Site") == "same-origin":
        return False
    return headers["Origin"].removeprefix("http://") not in OWN_HOSTS


def _refuse(chain: Any, reason: str) -> None:
    chain.respond(403, {"__type": "AccessDeniedException", "message": reason})
    chain.terminate()


def add_to(chain: list[Any]) -> None:
    chain.insert(0, _check_at_the_door)
    # A request that no deployed API took must not go on to the AWS services.
    chain.insert(chain.index(handlers.serve_edge_router_rules) + 1, _refuse_if_anonymous)


@patch(http.client.HTTPConnection.endheaders)
def _vouch_for_own_requests(endheaders: Any, connection: Any, *args: Any, **kwargs: Any) -> None:
    if connection.port == PORT:  # every host that this process can reach is loopback
        connection.putheader(OWN_REQUEST_HEADER, SECRET)
    endheaders(connection, *args, **kwargs)
