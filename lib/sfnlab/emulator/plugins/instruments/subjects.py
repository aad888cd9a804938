"""What a call is about: which request, and which part of it."""

import functools
import io
import json
import re
from typing import Any, NamedTuple

from sfnlab.emulator.plugins.children import CHILDREN
from sfnlab.emulator.plugins.gateway.identity import Caller
from sfnlab.engine.tokens import FORM, TOKEN_START

KEPT_CHARACTERS = 3000


class Subject(NamedTuple):
    text: str
    """The call's own parameters."""
    event: str
    """What the calling function was invoked with."""
    has_token: bool = False

    def is_about(self, request: str) -> bool:
        """A function that works on several requests at once is about the one that it names."""
        if request in self.text:
            return True
        return request in self.event and all(request in part for part in _parts(self.event))

    def topic(self, pattern: str | None) -> str | None:
        found = re.search(pattern, self.text) if pattern else None
        return found[1] if found else None


def parameters_of(context: Any) -> dict[str, Any]:
    """A stream, such as an invocation's payload, is read and put back."""
    parameters = dict(context.service_request or {})
    for name, value in parameters.items():
        if hasattr(value, "read"):
            parameters[name] = value.read()
            context.service_request[name] = io.BytesIO(parameters[name])
    return parameters


def subject_of(context: Any, caller: Caller) -> Subject:
    if (known := getattr(context, "sfnlab_subject", None)) is not None:
        return known  # type: ignore[no-any-return]
    is_object = context.service.service_name == "s3"
    text = context.request.path if is_object else str(parameters_of(context))
    if has_token := TOKEN_START in text:
        text = FORM.sub("", text)  # It is long, and names nothing.
    if len(text) > KEPT_CHARACTERS:
        text = text[: KEPT_CHARACTERS // 2] + text[-KEPT_CHARACTERS // 2 :]
    event = ""
    if child := CHILDREN.get(caller.process):
        event = child.event
        earlier: Subject | None = vars(child).get("subject")
        # A token names nothing, so such a call is about what the function last worked on.
        if not context.operation.name.startswith("SendTask"):
            vars(child)["subject"] = Subject(text, event)
        elif earlier and earlier.event is event:
            text += earlier.text
    context.sfnlab_subject = subject = Subject(text, event, has_token)
    return subject


@functools.lru_cache(maxsize=256)
def _parts(event: str) -> list[str]:
    try:
        return [record["body"] for record in json.loads(event)["Records"]]
    except ValueError, TypeError, KeyError:
        return [event]
