"""All that the engine knows of anything but time. This world has no AWS in it: override it."""

from collections.abc import Awaitable
from typing import TYPE_CHECKING, Any, NamedTuple

from sfnlab.asl.language.failures import NotSupported
from sfnlab.engine.scheduler import Action

if TYPE_CHECKING:
    from sfnlab.engine.execution import Execution
    from sfnlab.engine.tasks import Attempt


class Caller(NamedTuple):
    account: str
    region: str
    role: str | None = None
    """With none, it is Step Functions itself, which may do anything."""
    machine: str = ""


class Reply(NamedTuple):
    status: int
    headers: dict[str, list[str]]
    body: str


class World:
    def answer(self, attempt: Attempt) -> Awaitable[str]:
        """Gives a Task's result as JSON, or raises a Failure. It first calls `attempt.start`."""
        raise NotSupported(attempt.state.resource)

    def call(self, caller: Caller, operation: Any, request: dict[str, Any]) -> dict[str, Any]:
        """Calls one of botocore's operations as boto3 would. It is run through `submit`."""
        raise NotSupported(f"{operation.service_model.service_name}:{operation.name}")

    def call_api(
        self, api: str, method: str, path: str, headers: dict[str, list[str]], body: str | None
    ) -> Reply:
        raise NotSupported("API Gateway")

    def submit(self, work: Action, may_wait: bool = False) -> None:
        """Does work that blocks. It `may_wait` for a function, or for an execution."""
        work()

    def denial(self, role: str, action: str, resource: str) -> str | None:
        """Why the role may not do this."""
        return None

    def announce(self, execution: Execution) -> None:
        """A Standard execution's status has changed."""

    def log(self, group: str, stream: str, time: float, line: str) -> None:
        """An event for the log group with this ARN."""
