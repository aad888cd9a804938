"""Who is calling. A session token holds the launch's secret and then the caller."""

import os
from typing import NamedTuple


class Caller(NamedTuple):
    role: str
    name: str  # of the function, job or state machine
    process: str = ""

    @classmethod
    def from_token(cls, token: str) -> Caller | None:
        _secret, *fields = token.split("|")
        return cls(*fields) if len(fields) == len(cls._fields) else None

    @property
    def token(self) -> str:
        return "|".join([os.environ["SFNLAB_SECRET"], *self])

    def credentials(self) -> dict[str, str]:
        return {
            "aws_access_key_id": self.role.split(":")[4],  # LocalStack reads the account from it
            "aws_secret_access_key": "test",
            "aws_session_token": self.token,
        }

    def credentials_as_variables(self) -> dict[str, str]:
        return {name.upper(): value for name, value in self.credentials().items()}
