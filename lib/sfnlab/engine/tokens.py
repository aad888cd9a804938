"""Task tokens. Each carries a signature, so a closed one is known without being remembered."""

import base64
import hmac
import os
import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sfnlab.engine.tasks import Attempt

TOKEN_START = "AAAAKgAA"
# Every token has a "+", a "/" and a "=", so that a careless link always breaks.
FORM = re.compile(TOKEN_START + r"\+/\+/[A-Za-z0-9+/]{687}=")
SIGNATURE_LENGTH = 44


class Tokens:
    def __init__(self) -> None:
        self.open: dict[str, Attempt] = {}
        self._key = os.urandom(32)

    def new(self) -> str:
        body = f"{TOKEN_START}+/+/{base64.b64encode(os.urandom(483)).decode()}"
        return body + self._signature(body)

    def was_issued(self, token: str) -> bool:
        return token[-SIGNATURE_LENGTH:] == self._signature(token[:-SIGNATURE_LENGTH])

    def _signature(self, body: str) -> str:
        return base64.b64encode(hmac.digest(self._key, body.encode(), "sha256")).decode()
