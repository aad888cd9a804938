"""Deploys each design, hands it jobs, and tells when it noticed each result."""

import inspect
import json
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any

from sfnlab.race import definitions, handlers
from sfnlab.race.workload import SAFETY_SWEEP, Workload
from sfnlab.vendor import Vendor
from sfnlab.workshop.deployment import VENDOR_ID, Pipeline
from sfnlab.workshop.execution import Execution
from sfnlab.workshop.lesson import Lesson

FUNCTION_TIMEOUT, VISIBILITY_TIMEOUT = 30, 30


class Contestant(ABC):
    vendor: Vendor
    machine_arn = ""  # of a Standard workflow

    def __init__(self, lab: Lesson, name: str, repeat_one_in: int) -> None:
        self.lab, self.name, self.repeat_one_in = lab, name, repeat_one_in
        self.functions: dict[str, str] = {}  # their names, by what they do
        self.queue = ""  # the one that its own function sends to
        self.deploy()

    @abstractmethod
    def deploy(self) -> None: ...

    @abstractmethod
    def submit(self, request_id: str, wait: float, workload: Workload) -> None: ...

    @abstractmethod
    def noticed_at(self, request_id: str) -> float:
        """When the design went on with the request, or NaN if it never did."""

    def keys(self, workload: Workload) -> dict[str, Any]:
        """What the model must be told about this design's race."""
        return {"retry_share": 1 / self.repeat_one_in if self.repeat_one_in else 0}

    def sweeps_every(self, workload: Workload) -> int:
        """The interval of its timer, or 0 if it has none."""
        return 0

    def last_noticed(self, workload: Workload) -> float:
        """The latest that it can take to notice the last result."""
        ends = (workload.arrival(index) + wait for index, wait in enumerate(workload.waits))
        return max(ends) + workload.interval + 4 * VISIBILITY_TIMEOUT * bool(self.repeat_one_in)

    def seconds_needed(self, workload: Workload) -> int:
        step = self.sweeps_every(workload) or 1
        return math.ceil((self.last_noticed(workload) + 1) / step) * step

    def begin(self, workload: Workload) -> None:
        if every := self.sweeps_every(workload):
            timer = {"due": self.lab.clock.time() + every, "interval": every}
            self._send(timer, delay=min(every, handlers.LONGEST_DELAY))

    def end(self) -> None:
        """Stops a function that would go on sending itself messages."""
        if self.queue:
            self.lab.client("sqs").purge_queue(QueueUrl=self.queue)

    def execution(self, request_id: str) -> Execution:
        executions = self.machine_arn.replace(":stateMachine:", ":execution:")
        return self.lab.execution(f"{executions}:{request_id}")

    def _function(self, handler: str, **settings: str) -> str:
        name = f"{self.name}-{handler}"
        self.lab.handlers[name] = f"{inspect.getsource(handlers)}\nhandler = unreliable({handler})"
        self.functions[handler] = self.lab.name(name)
        settings |= {"VENDOR": self.vendor.url, "REPEAT_ONE_IN": str(self.repeat_one_in)}
        return self.lab.function(name, settings, FUNCTION_TIMEOUT)

    def _triggered(self, handler: str, **settings: str) -> None:
        """Deploys a queue, and a function that takes its messages one at a time."""
        sqs, functions = self.lab.client("sqs"), self.lab.client("lambda")
        self.queue = sqs.create_queue(
            QueueName=self.lab.name(self.name),
            Attributes={"VisibilityTimeout": str(VISIBILITY_TIMEOUT)},
        )["QueueUrl"]
        arn = self._function(handler, QUEUE=self.queue, **settings)
        if handler != "starter":
            functions.put_function_recursion_config(
                FunctionName=self.functions[handler], RecursiveLoop="Allow"
            )
        queue = sqs.get_queue_attributes(QueueUrl=self.queue, AttributeNames=["QueueArn"])
        functions.create_event_source_mapping(
            EventSourceArn=queue["Attributes"]["QueueArn"], FunctionName=arn, BatchSize=1
        )

    def _send(self, message: Mapping[str, object], delay: int = 0) -> None:
        self.lab.client("sqs").send_message(
            QueueUrl=self.queue, MessageBody=json.dumps(message), DelaySeconds=delay
        )


class Minimal(Contestant):
    """A queue of requests, a table of results, and the least that will join them."""

    def deploy(self) -> None:
        self.vendor = Vendor(self.lab.clock)
        self.lab.defer(self.vendor.close)
        self.table = self.lab.name(self.name)
        self.lab.client("dynamodb").create_table(
            TableName=self.table,
            AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "S"}],
            KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}],
            BillingMode="PAY_PER_REQUEST",
        )
        self.join()

    @abstractmethod
    def join(self) -> None: ...

    def submit(self, request_id: str, wait: float, workload: Workload) -> None:
        self._send({"requestId": request_id, "interval": workload.interval, "seconds": str(wait)})

    def noticed_at(self, request_id: str) -> float:
        key = {"id": {"S": request_id}}
        row = self.lab.client("dynamodb").get_item(TableName=self.table, Key=key).get("Item")
        is_done = row and row["status"]["S"] == "done"
        return datetime.fromisoformat(row["at"]["S"]).timestamp() if is_done else math.nan

    def _workflow(self, definition: dict[str, Any], kind: str = "STANDARD") -> None:
        arn = self.lab.client("stepfunctions").create_state_machine(
            name=self.table, definition=json.dumps(definition), roleArn=self.lab.role, type=kind
        )["stateMachineArn"]
        self.machine_arn = arn if kind == "STANDARD" else ""
        self._triggered("starter", MACHINE=arn)


class LambdaPoll(Minimal):
    def join(self) -> None:
        self._triggered("lambda_poll", TABLE=self.table)


class Sweeper(Minimal):
    def join(self) -> None:
        self._triggered("sweeper", TABLE=self.table)

    def sweeps_every(self, workload: Workload) -> int:
        return workload.interval


class Loop(Minimal):
    def join(self) -> None:
        definition = definitions.loop(self._function("loop_task"), self.table)
        self._workflow(definition, "EXPRESS" if self.name == "express-poll" else "STANDARD")


class BatchJob(Minimal):
    def join(self) -> None:
        batch, name, with_token = self.lab.client("batch"), self.table, self.name != "sync"
        command = ["python", "-c", "import sys, time; time.sleep(float(sys.argv[1]))"]
        batch.create_job_queue(jobQueueName=name, priority=1)
        batch.register_job_definition(
            jobDefinitionName=name,
            type="container",
            containerProperties={"image": "python:3.15", "command": [*command, "Ref::seconds"]},
        )
        if with_token:
            ended = {"status": ["SUCCEEDED"], "parameters": {"token": [{"exists": True}]}}
            events, target = self.lab.client("events"), self._function("return_token")
            pattern = {"source": ["aws.batch"], "detail": ended}
            events.put_rule(Name=name, EventPattern=json.dumps(pattern))
            events.put_targets(Rule=name, Targets=[{"Id": "return-token", "Arn": target}])
        self._workflow(definitions.batch_job(name, self.table, with_token=with_token))

    def keys(self, workload: Workload) -> dict[str, Any]:
        return super().keys(workload) | {"job": "aws"}


class Callback(Contestant):
    """The reference pipeline, from its template."""

    def deploy(self) -> None:
        self.pipeline = pipeline = Pipeline(self.lab)
        self.vendor, self.machine_arn = pipeline.vendor, pipeline.machine_arn
        self.functions, self.repeat_one_in = dict(pipeline.functions), 0

    def keys(self, workload: Workload) -> dict[str, Any]:
        return workload.webhook_keys()

    def last_noticed(self, workload: Workload) -> float:
        waits_for_timeout = workload.lost or len(workload.on_time) < len(workload.waits)
        last_timeout = workload.arrival(len(workload.waits)) + workload.timeout
        return last_timeout if waits_for_timeout else super().last_noticed(workload)

    def submit(self, request_id: str, wait: float, workload: Workload) -> None:
        self.pipeline.submit(request_id, timeouts={"vendor": workload.timeout})

    def execution(self, request_id: str) -> Execution:
        return self.pipeline.execution(request_id)

    def noticed_at(self, request_id: str) -> float:
        for event in self.execution(request_id).history:
            if event.get("stateEnteredEventDetails", {}).get("name") == "What next?":
                return float(event["timestamp"].timestamp())
        return math.nan


class CallbackWithSweep(Callback):
    def deploy(self) -> None:
        super().deploy()
        self._triggered(
            "safety_sweep",
            TABLE=self.pipeline.resources["WaitsTable"],
            WEBHOOK=f"{self.pipeline.api_url}/webhooks/{VENDOR_ID}",
            SECRET=self.vendor.secret,
        )

    def sweeps_every(self, workload: Workload) -> int:
        return SAFETY_SWEEP


CONTESTANTS: dict[str, Callable[[Lesson, str, int], Contestant]] = {
    "lambda-poll": LambdaPoll,
    "state-machine-poll": Loop,
    "express-poll": Loop,
    "sweeper": Sweeper,
    "callback": Callback,
    "callback-with-sweep": CallbackWithSweep,
    "sync": BatchJob,
    "event-callback": BatchJob,
}
