"""A lesson's corner of LocalStack. It takes the chores, and leaves the lesson to the cells."""

import atexit
import contextlib
import json
import os
import secrets
import threading
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, ClassVar, Self

from IPython.display import HTML

from sfnlab.asl.definition import Json
from sfnlab.emulator import instance, pool, process
from sfnlab.emulator.clock import LIMIT, Clock, Duration
from sfnlab.emulator.connection import ACCOUNT, NO_ANSWER, Connection
from sfnlab.emulator.errors import EmulatorError
from sfnlab.views.execution.timeline import timeline_svg
from sfnlab.workshop import kernel
from sfnlab.workshop.clients import new_client, point_process_at
from sfnlab.workshop.definitions import definition_text
from sfnlab.workshop.execution import Execution
from sfnlab.workshop.function_code import zip_of
from sfnlab.workshop.handlers import Handlers
from sfnlab.workshop.journey import journey
from sfnlab.workshop.ledger import Ledger
from sfnlab.workshop.logs import log_lines, recent_logs
from sfnlab.workshop.stack import Parameters, Stack
from sfnlab.workshop.stand_ins import StandIn, StandIns
from sfnlab.workshop.waiting import wait_for
lazy from sfnlab.vendor import Vendor

File = str | os.PathLike[str]


class Lesson:
    """Takes a LocalStack of its own. The same number gives the same lesson in one kernel."""

    role = f"arn:aws:iam::{ACCOUNT}:role/sfnlab"
    folder = Path()
    """Where to look for a file that is not in the working folder."""
    is_cleaned_up: bool
    clock: Clock
    connection: Connection
    opened: ClassVar[dict[str, Any]] = {}

    def __new__(cls, number: str) -> Self:
        lesson: Self | None = cls.opened.get(number)
        if lesson is None or lesson.is_cleaned_up or not process.is_running(lesson.connection):
            connection = pool.take(preferring=lesson.connection if lesson else None)
            if lesson is None or lesson.connection != connection:
                cls.opened[number] = lesson = super().__new__(cls)
                lesson._begin(number, connection)
            lesson.is_cleaned_up = False
            lesson.clock.reset()
        point_process_at(lesson.connection)
        kernel.equip(lesson.handlers)
        return lesson

    def _begin(self, number: str, connection: Connection) -> None:
        self.endpoint = connection.endpoint
        self.clock = Clock(connection)
        self.handlers = Handlers(self.client)
        self.ledger = Ledger(self.client)
        self.stand_ins = StandIns(self.instrument)
        self.vendors: dict[str, Vendor] = {}
        self.connection = connection
        self._prefix = f"l{number}-{secrets.token_hex(2)}-"
        self._clients: dict[str, Any] = {}
        self._clients_lock = threading.Lock()
        self._latest: Execution | None = None
        if not pool.ends_with_this_process(connection):
            atexit.register(self.clean_up)

    def __repr__(self) -> str:
        return f"<Lesson on LocalStack at {self.endpoint}; its names start with {self._prefix}>"

    def name(self, short_name: str) -> str:
        return self._prefix + short_name

    def client(self, service: str) -> Any:
        """A boto3 client. What it creates is cleaned up, and in a lesson can be created again."""
        with self._clients_lock:
            if service not in self._clients:
                client = self._clients[service] = new_client(self.connection, service)
                self.ledger.watch(client)
                self.handlers.watch(client)
            return self._clients[service]

    # Shortcuts for calls that an earlier lesson has shown in full.

    def queue(self, name: str) -> str:
        return str(self.client("sqs").create_queue(QueueName=self.name(name))["QueueUrl"])

    def state_machine(
        self, name: str, definition: Json | File, substitutions: Parameters | None = None
    ) -> str:
        """From a definition, or its JSON or YAML file. `substitutions` fill its ${placeholders}."""
        source = definition if isinstance(definition, Mapping) else self._find(definition)
        text = definition_text(source, substitutions)
        self.ledger.delete(("stepfunctions.CreateStateMachine", self.name(name)))
        machine = self.client("stepfunctions").create_state_machine(
            name=self.name(name), definition=text, roleArn=self.role
        )
        return str(machine["stateMachineArn"])

    def function(self, name: str, env: Mapping[str, str] | None = None, timeout: int = 10) -> str:
        self.ledger.delete(("lambda.CreateFunction", self.name(name)))
        function = self.client("lambda").create_function(
            FunctionName=self.name(name),
            Runtime="python3.15",
            Handler="index.handler",
            Code={"ZipFile": self.zip(name)},
            Role=self.role,
            Timeout=timeout,
            Environment={"Variables": dict(env or {})},
        )
        return str(function["FunctionArn"])

    def zip(self, name: str) -> bytes:
        """The `%%handler name` cell, packaged for Lambda."""
        return zip_of({"index.py": self.handlers[name]})

    def deploy(
        self, template: File, parameters: Parameters | None = None, name: str = "app"
    ) -> Stack:
        """A SAM or CloudFormation template, with its local code and definitions."""
        return Stack(self, self._find(template), parameters, name)

    def start(self, state_machine: str, data: object = None) -> Execution:
        started = self.client("stepfunctions").start_execution(
            stateMachineArn=state_machine, input=json.dumps({} if data is None else data)
        )
        return self.execution(started["executionArn"])

    def execution(self, arn: str) -> Execution:
        self._latest = execution = Execution(
            self.client("stepfunctions"), arn, self._recent_logs, self.clock
        )
        return execution

    # The clock.

    @property
    def now(self) -> datetime:
        return datetime.fromtimestamp(self.clock.time(), UTC)

    def skip(
        self,
        duration: Duration | None = None,
        *,
        until: Execution | Callable[[], object] | None = None,
        limit: Duration = LIMIT,
    ) -> None:
        """Lets a time such as "24h" pass, or as much as an execution or a condition needs."""
        if (duration is None) == (until is None):
            raise TypeError('Give either a duration, as in lab.skip("24h"), or until=run.')
        with kernel.status_line() as show:
            if duration is not None:
                self.clock.skip(duration, show=show)
            elif isinstance(until, Execution):
                if not self.clock.skip(limit, execution=until.arn, show=show):
                    raise TimeoutError(f"Skipped {limit}, and it has not ended. {until!r}")
            elif not self.clock.skip(limit, condition=until, show=show):
                raise TimeoutError(f"Skipped {limit}, and the condition is still false.")

    # Looking and waiting.

    def wait_for[T](self, condition: Callable[[], T | None], what: str, seconds: float = 30) -> T:
        return wait_for(
            condition,
            what,
            seconds,
            lambda: f"{self._latest or ''}\n\n{self._recent_logs()}".strip(),
        )

    def receive(self, queue_url: str, seconds: float = 30) -> Any:
        """Takes the next message off a queue, and returns its JSON body."""
        sqs = self.client("sqs")

        def arrived() -> Any:
            return sqs.receive_message(QueueUrl=queue_url, WaitTimeSeconds=1).get("Messages")

        name = queue_url.rpartition("/")[2].removeprefix(self._prefix)
        (message,) = self.wait_for(arrived, f"a message on {name}", seconds)
        sqs.delete_message(QueueUrl=queue_url, ReceiptHandle=message["ReceiptHandle"])
        return json.loads(message["Body"])

    def timeline(self, runs: Mapping[str, Execution], **options: Any) -> HTML:
        return HTML(
            timeline_svg(
                {label: run.history for label, run in runs.items()},
                now=self.clock.time(),
                **options,
            )
        )

    def journey(self, request_id: str) -> HTML:
        """A sequence diagram of every call that was about the request."""
        self.skip(0)
        return journey(self, request_id)

    def logs(self, function: str) -> list[str]:
        """A function's log lines so far, by its short or full name. Task tokens are hidden."""
        name = self.name(function) if function in self.handlers else function
        return log_lines(self.client("logs"), name)

    def emails(self) -> list[dict[str, Any]]:
        """Everything that SES has been asked to send, oldest first."""
        return list(self.connection.call("/_aws/ses")["messages"])

    # Instruments that our LocalStack has and AWS has not.

    def stand_in(self, state: str, *answers: object, after: Duration = 0) -> StandIn:
        """Answers for the Task of that name, in turn. Each is a result, an error or a function."""
        return self.stand_ins.add(StandIn(state, answers, after))

    def calls(self) -> list[dict[str, Any]]:
        """The AWS calls made by this lesson's functions, jobs, triggers and state machines."""
        return list(self.instrument("calls", prefix=self._prefix)["calls"])

    def crash(
        self, function: str, before: str = "", after: str = "", containing: str = "", times: int = 1
    ) -> None:
        """Kills a function's process at a call such as "sqs:SendMessage", or else at once."""
        cue = {"before": before, "after": after, "containing": containing, "times": times}
        self.instrument("crash", function=function, **cue)

    # The end.

    def defer(self, clean_up: Callable[[], object]) -> None:
        self.ledger.defer(clean_up)

    def clean_up(self) -> None:
        """Stops and deletes everything that this lesson created."""
        self.clock.cancel_calls()
        with contextlib.suppress(EmulatorError, *NO_ANSWER):  # LocalStack has gone, and all with it
            self.ledger.delete_all()
            self.stand_ins.clear()
            if self.connection.pid and not self.is_cleaned_up:
                self.instrument("forget")
        if not self.is_cleaned_up:
            pool.give_back(self.connection)
        self.is_cleaned_up = True

    def instrument(self, name: str, **request: object) -> Any:
        """Calls one of the plugins' own endpoints."""
        if self.connection.pid is None:
            raise EmulatorError(
                f"This needs sfnlab's own LocalStack: unset {instance.OWN_LOCALSTACK_SETTING}."
            )
        return self.connection.call(f"/_sfnlab/{name}", request)

    def _recent_logs(self, since: float = 0) -> str:
        return recent_logs(self.client("logs"), self._prefix, since)

    def _find(self, file: File) -> Path:
        path = Path(file).expanduser()
        return self.folder / path if (self.folder / path).exists() and not path.exists() else path
