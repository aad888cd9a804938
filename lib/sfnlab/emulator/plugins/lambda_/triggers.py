"""An SQS trigger, on our reader. LocalStack's polls, and rewrites any body that is JSON."""

import json
import threading
from typing import Any

from localstack.aws.api.lambda_ import InvalidParameterValueException
from localstack.aws.connect import connect_to
from localstack.services.lambda_.event_source_mapping.esm_worker import EsmStateReason, EsmWorker
from localstack.services.lambda_.event_source_mapping.esm_worker_factory import EsmWorkerFactory
from localstack.services.lambda_.event_source_mapping.pollers.poller import (
    parse_batch_item_failures,
)
from localstack.services.lambda_.provider import LambdaProvider
from localstack.services.sqs.models import sqs_stores
from localstack.utils.patch import patch

from sfnlab.emulator.plugins.gateway.unsupported import not_supported
from sfnlab.emulator.plugins.lambda_ import recursion
from sfnlab.emulator.plugins.sqs.reader import BATCHES_AT_ONCE, QueueReader, Record


class Trigger(threading.Event):
    """The worker's poller, and also the event that the worker sets to stop it."""

    def __init__(self, settings: dict[str, Any], role: str) -> None:
        super().__init__()
        self._settings, self._role = settings, role
        self._reader: QueueReader | None = None

    def poll_events(self) -> None:
        settings = self._settings
        queue, function = settings["EventSourceArn"], settings["FunctionArn"].split(":")[6]
        aws = connect_to.with_assumed_role(
            role_arn=self._role, session_name=function, region_name=queue.split(":")[3]
        )
        most = settings.get("ScalingConfig", {}).get("MaximumConcurrency", BATCHES_AT_ONCE)
        self._reader = QueueReader(
            queue,
            aws.sqs,
            self.deliver,
            batch_size=settings["BatchSize"],
            window_seconds=settings["MaximumBatchingWindowInSeconds"],
            filter_criteria=settings.get("FilterCriteria"),
            batches_at_once=most,
        )
        if not self.is_set():
            self._reader.run()

    def set(self) -> None:
        super().set()
        if self._reader:
            self._reader.stop()

    def close(self) -> None:
        pass

    def deliver(self, records: list[Record]) -> list[Record]:
        function = self._settings["FunctionArn"]
        region, account = function.split(":")[3:5]
        recursion.continue_from(record["attributes"].get("AWSTraceHeader") for record in records)
        answer = connect_to(aws_access_key_id=account, region_name=region).lambda_.invoke(
            FunctionName=function, Payload=json.dumps({"Records": records})
        )
        if "FunctionError" in answer:
            return []
        if "ReportBatchItemFailures" not in self._settings.get("FunctionResponseTypes", []):
            return records
        try:
            result = json.loads(answer["Payload"].read() or "null")
            failed = parse_batch_item_failures(result, {record["messageId"] for record in records})
        except KeyError, TypeError, ValueError:
            return []  # a report that cannot be read fails the whole batch
        return [record for record in records if record["messageId"] not in failed]


@patch(LambdaProvider.validate_event_source_mapping)
def _check_source(validate: Any, provider: Any, context: Any, request: Any) -> Any:
    if ":sqs:" not in request.get("EventSourceArn", ""):
        raise not_supported("A trigger whose source is not an SQS queue")
    found = validate(provider, context, request)
    *_, region, account, name = request["EventSourceArn"].split(":")
    queue, timeout = sqs_stores[account][region].queues.get(name), found[3].config.timeout
    if queue and queue.visibility_timeout < timeout:
        raise InvalidParameterValueException(
            f"Queue visibility timeout: {queue.visibility_timeout} seconds is less than "
            f"Function timeout: {timeout} seconds",
            Type="User",
        )
    return found


@patch(EsmWorker.delete)
def _delete_at_once(delete: Any, worker: Any) -> None:
    """LocalStack leaves that to the poller, which a disabled trigger does not have."""
    delete(worker)
    worker.delete_esm_in_store()


@patch(EsmWorkerFactory.get_esm_worker, pass_target=False)
def _on_our_reader(factory: Any) -> Any:
    trigger = Trigger(factory.esm_config, factory.function_role_arn)
    worker = EsmWorker(factory.esm_config, trigger, factory.enabled, EsmStateReason.USER_INITIATED)
    worker._shutdown_event = trigger
    return worker
