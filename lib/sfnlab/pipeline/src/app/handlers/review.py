"""/approvals/{reference}/{code}: GET shows a page, and only POST decides."""

import hmac
import html
from urllib.parse import parse_qs

from .. import log
from ..model import GIVEN_UP, Json, Wait
from .common import callbacks, waits, workflow

DECISIONS = {"approve": "APPROVED", "reject": "REJECTED"}
HEADERS = {
    "Content-Type": "text/html; charset=utf-8",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; "
    "form-action 'self'; frame-ancestors 'none'",
}
PAGE = """<!doctype html><html lang="en"><title>Approval</title>
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<style>
body {{ font: 1.1rem system-ui; max-width: 32rem; margin: 3rem auto; padding: 0 1rem;
  overflow-wrap: anywhere }}
pre {{ white-space: pre-wrap; background: #8882; padding: 1rem; max-height: 45vh; overflow: auto }}
button {{ font: inherit; width: 100%; min-height: 3.5rem; margin-top: 1rem }}
</style>
<p>{message}</p>{details}"""
BUTTON = '<button name="decision" value="{0}">Yes, {0} it</button>'


def handler(event: Json, context: object) -> Json:
    path = event["pathParameters"] or {}
    wait = waits().get(path["reference"][:200]) if "code" in path else None
    code = wait and wait.link_code
    if not (wait and code and hmac.compare_digest(code.encode(), path["code"].encode())):
        return _page(404, "This link is not valid. Check that all of it was copied from the email.")
    with log.failures_of(wait.request_id):
        if not wait.outcome and not workflow().is_waiting(wait.token or ""):
            wait = waits().get(wait.reference) or wait  # Another click may just have ended it.
            if not wait.outcome:
                return _page(410, f"Request {wait.request_id} is no longer waiting for a decision.")
        if event["httpMethod"] == "POST":
            return _decide(wait, parse_qs(event["body"] or "").get("decision", [""])[0])
        return _show(wait, (event["queryStringParameters"] or {}).get("decision", ""))


def _show(wait: Wait, decision: str) -> Json:
    if wait.outcome:
        return _closed(wait)
    # A link that has lost its end still leads to both choices.
    choices = [decision] if decision in DECISIONS else list(DECISIONS)
    question = f"<pre>{html.escape(wait.question)}</pre>" if wait.question else ""
    form = f'<form method="post">{"".join(map(BUTTON.format, choices))}</form>'
    asked = " or ".join(choices).capitalize()
    return _page(200, f"{asked} request {wait.request_id}?", question + form)


def _decide(wait: Wait, decision: str) -> Json:
    if decision not in DECISIONS:
        return _page(400, "The decision must be approve or reject.")
    after = callbacks().finish(wait.reference, "reviewer", {"status": DECISIONS[decision]}) or wait
    is_first = not wait.outcome and after.status == DECISIONS[decision]
    return _closed(after, "." if is_first else " already. This click changed nothing.")


def _closed(wait: Wait, ending: str = ".") -> Json:
    if wait.status and wait.status not in GIVEN_UP:
        return _page(200, f"Request {wait.request_id} was {wait.status.lower()}{ending}")
    return _page(410, f"The time to decide on request {wait.request_id} has run out.")


def _page(status: int, message: str, details: str = "") -> Json:
    body = PAGE.format(message=html.escape(message), details=details)
    return {"statusCode": status, "headers": HEADERS, "body": body}
