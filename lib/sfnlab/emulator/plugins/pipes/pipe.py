"""One pipe: its settings, and the reader that starts an execution for each batch."""

import json
import threading
from datetime import UTC, datetime
from typing import Any

from localstack.aws.api.pipes import ValidationException
from localstack.aws.connect import connect_to
from localstack.services.sqs.models import sqs_stores
from localstack.utils.event_matcher import validate_event_pattern

from sfnlab.emulator.plugins.events import bus
from sfnlab.emulator.plugins.gateway.unsupported import not_supported
from sfnlab.emulator.plugins.iam.enforcement import missing_to_read
from sfnlab.emulator.plugins.pipes import templates
from sfnlab.emulator.plugins.sqs.reader import QueueReader, Record, with_json_body
from sfnlab.emulator.plugins.stepfunctions.provider import ENGINE

SUPPORTED_PARAMETERS = {
    "SourceParameters": {"FilterCriteria", "SqsQueueParameters"},
    "TargetParameters": {"InputTemplate", "StepFunctionStateMachineParameters"},
    "EnrichmentParameters": set(),
}


class Pipe:
    def __init__(self, arn: str, settings: dict[str, Any]) -> None:
        self._settings: dict[str, Any] = {
            "Arn": arn,
            "DesiredState": "RUNNING",
            "CreationTime": datetime.now(UTC),
        }
        self._reader: QueueReader | None = None
        self._failure = ""
        self.update(settings, "CREATE_FAILED")

    def update(self, changes: dict[str, Any], state_if_failed: str) -> None:
        settings = self._settings | changes | {"LastModifiedTime": datetime.now(UTC)}
        _check(settings)
        self.stop()
        self._settings = settings
        self._failure = _why_it_cannot_read(settings)
        settings["CurrentState"] = state_if_failed if self._failure else settings["DesiredState"]
        if settings["CurrentState"] == "RUNNING":
            self._start()

    def stop(self) -> None:
        if self._reader:
            self._reader.stop()

    def describe(self) -> dict[str, Any]:
        problem = self._failure or (self._reader.problem if self._reader else "")
        return self._settings | {"StateReason": problem[:512] or "USER_INITIATED"}

    def _start(self) -> None:
        source = self._settings.get("SourceParameters", {})
        batching = source.get("SqsQueueParameters", {})
        self._reader = QueueReader(
            self._settings["Source"],
            self._aws("Source").sqs,
            self._deliver,
            batch_size=batching.get("BatchSize", 10),
            window_seconds=batching.get("MaximumBatchingWindowInSeconds", 0),
            filter_criteria=source.get("FilterCriteria"),
        )
        name = f"the pipe {self._settings['Name']}"
        threading.Thread(target=self._reader.run, name=name, daemon=True).start()

    def _deliver(self, records: list[Record]) -> list[Record]:
        sfn = self._aws("Target").stepfunctions
        # A pipe gives its execution no name, so a message that comes twice starts two.
        start = {
            "stateMachineArn": self._settings["Target"],
            "input": json.dumps([self._transform(record) for record in records]),
        }
        if not _waits_for_result(self._settings):
            sfn.start_execution(**start)
        elif (ended := sfn.start_sync_execution(**start))["status"] != "SUCCEEDED":
            raise ValueError(f"The execution failed with {ended.get('error')}")
        return records

    def _transform(self, record: Record) -> Any:
        settings = self._settings
        if not (template := settings.get("TargetParameters", {}).get("InputTemplate")):
            return record
        event = with_json_body(record)
        reserved = {
            "aws.pipes.pipe-arn": settings["Arn"],
            "aws.pipes.pipe-name": settings["Name"],
            "aws.pipes.source-arn": settings["Source"],
            "aws.pipes.target-arn": settings["Target"],
            "aws.pipes.enrichment-arn": templates.MISSING,
            "aws.pipes.event.ingestion-time": bus.timestamp(datetime.now(UTC)),
            "aws.pipes.event": record,
            "aws.pipes.event.json": event,
        }
        return templates.fill(template, event, reserved)

    def _aws(self, end: str) -> Any:
        return connect_to.with_assumed_role(
            role_arn=self._settings["RoleArn"],
            session_name=self._settings["Name"],
            region_name=self._settings[end].split(":")[3],
        )


def _check(settings: dict[str, Any]) -> None:
    for end, service, kind in ("Source", "sqs", "a queue"), ("Target", "states", "a state machine"):
        if settings[end].split(":")[2:3] != [service] or settings[end].count(":") < 5:
            raise not_supported(f"A pipe whose {end} is not the ARN of {kind}")
    if settings.get("Enrichment"):
        raise not_supported("A pipe's Enrichment")
    for group, supported in SUPPORTED_PARAMETERS.items():
        for name in settings.get(group, {}).keys() - supported:
            raise not_supported(f"{name} in a pipe's {group}")
    source = settings.get("SourceParameters", {})
    for each in source.get("FilterCriteria", {}).get("Filters", []):
        if not validate_event_pattern(each.get("Pattern", "")):
            raise ValidationException(f"Invalid Event Pattern: {each.get('Pattern')}")
    batching = source.get("SqsQueueParameters", {})
    if batching.get("BatchSize", 1) > 10 and not batching.get("MaximumBatchingWindowInSeconds"):
        raise ValidationException("A BatchSize over 10 needs a MaximumBatchingWindowInSeconds.")
    target = ENGINE.machines.get(":".join(settings["Target"].split(":")[:7]))
    if target and target.type == "STANDARD" and _waits_for_result(settings):
        raise ValidationException(
            "A Standard state machine needs the InvocationType FIRE_AND_FORGET, in "
            "TargetParameters.StepFunctionStateMachineParameters. The default is REQUEST_RESPONSE."
        )


def _why_it_cannot_read(settings: dict[str, Any]) -> str:
    queue = settings["Source"]
    *_, region, account, name = queue.split(":")
    if name not in sqs_stores[account][region].queues:
        return f"The queue {queue} does not exist."
    return missing_to_read(settings["RoleArn"], queue)


def _waits_for_result(settings: dict[str, Any]) -> bool:
    invocation = settings.get("TargetParameters", {}).get("StepFunctionStateMachineParameters", {})
    return bool(invocation.get("InvocationType", "REQUEST_RESPONSE") == "REQUEST_RESPONSE")
