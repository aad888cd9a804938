"""Reads a queue in batches, as a trigger or a pipe does, but wakes on arrival and never polls."""

import base64
import contextlib
import json
import logging
import queue
import threading
import time
from collections.abc import Callable
from typing import Any

from localstack.config import internal_service_url
from localstack.services.sqs.models import FifoQueue, sqs_stores
from localstack.services.sqs.queue import InterruptibleQueue
from localstack.utils.event_matcher import matches_event

from sfnlab.emulator.plugins.clock import on_the_clock

Record = dict[str, Any]  # one message, as it appears in an event
BATCHES_AT_ONCE = 5  # what AWS starts with
LONGEST_PAUSE_SECONDS = 3600
LOG = logging.getLogger(__name__)
_readers: set[QueueReader] = set()


class QueueReader:
    """`deliver` returns the records that it is done with. The others will come back."""

    def __init__(
        self,
        queue_arn: str,
        sqs: Any,
        deliver: Callable[[list[Record]], list[Record]],
        *,
        batch_size: int,
        window_seconds: int,
        filter_criteria: dict[str, Any] | None,
        batches_at_once: int = BATCHES_AT_ONCE,
    ) -> None:
        self.problem = ""  # why the latest batch failed
        self._arn, self._sqs, self._deliver = queue_arn, sqs, deliver
        self._batch_size, self._window_seconds = batch_size, window_seconds
        self._patterns = [each["Pattern"] for each in (filter_criteria or {}).get("Filters", [])]
        self._slots = threading.Semaphore(min(batches_at_once, BATCHES_AT_ONCE))
        *_, self._region, account, self._name = queue_arn.split(":")
        self._queues = sqs_stores[account][self._region].queues
        self._url = f"{internal_service_url()}/queue/{self._region}/{account}/{self._name}"
        self._news = threading.Event()
        self._is_stopped = False

    def run(self) -> None:
        _readers.add(self)
        pause = 1
        while self._wait_for_a_message():
            self._slots.acquire()  # messages stay on the queue until a batch could start
            records = []
            try:
                records, pause = self._gather(), 1
            except Exception as error:
                self._note(error)
                self._news.clear()
                with on_the_clock():
                    self._news.wait(pause := min(2 * pause, LONGEST_PAUSE_SECONDS))
            if records:
                threading.Thread(target=self._handle, args=[records], daemon=True).start()
            else:
                self._slots.release()
        _readers.discard(self)

    def stop(self) -> None:
        self._is_stopped = True
        self._news.set()

    def look_at(self, arrivals: Any) -> None:
        if arrivals is self._arrivals():
            self._news.set()

    def _arrivals(self) -> Any:
        found = self._queues.get(self._name)
        return (
            found.message_group_queue if isinstance(found, FifoQueue) else found and found.visible
        )

    def _wait_for_a_message(self, until: float | None = None) -> bool:
        while True:
            self._news.clear()
            if self._is_stopped or ((arrivals := self._arrivals()) and arrivals.qsize()):
                return not self._is_stopped
            with on_the_clock():
                if not self._news.wait(until and until - time.time()):
                    return False

    def _gather(self) -> list[Record]:
        records: list[Record] = []
        window_ends = time.time() + self._window_seconds
        while len(records) < self._batch_size and self._wait_for_a_message(window_ends):
            received = self._sqs.receive_message(
                QueueUrl=self._url,
                MaxNumberOfMessages=min(10, self._batch_size - len(records)),
                WaitTimeSeconds=0,
                MessageAttributeNames=["All"],
                MessageSystemAttributeNames=["All"],
            )
            records += map(self._as_record, received.get("Messages", []))
            if not self._window_seconds:
                break
        return records

    def _handle(self, records: list[Record]) -> None:
        try:
            wanted = [record for record in records if self._is_wanted(record)]
            self._delete([record for record in records if record not in wanted])
            if wanted:
                self._delete(self._deliver(wanted))
            self.problem = ""
        except Exception as error:
            self._note(error)
        finally:
            self._slots.release()

    def _is_wanted(self, record: Record) -> bool:
        if not self._patterns:
            return True
        return any(matches_event(pattern, with_json_body(record)) for pattern in self._patterns)

    def _delete(self, records: list[Record]) -> None:
        entries = [
            {"Id": str(number), "ReceiptHandle": record["receiptHandle"]}
            for number, record in enumerate(records)
        ]
        for start in range(0, len(entries), 10):
            self._sqs.delete_message_batch(QueueUrl=self._url, Entries=entries[start : start + 10])

    def _note(self, error: Exception) -> None:
        if str(error) != self.problem:
            LOG.warning("A batch from %s failed: %s", self._name, error)
        self.problem = str(error)

    def _as_record(self, message: dict[str, Any]) -> Record:
        attributes: dict[str, Any] = {
            name: {"stringListValues": [], "binaryListValues": []}
            | {key[0].lower() + key[1:]: _as_text(value) for key, value in attribute.items()}
            for name, attribute in message.get("MessageAttributes", {}).items()
        }
        checksum = message.get("MD5OfMessageAttributes")
        return {
            "messageId": message["MessageId"],
            "receiptHandle": message["ReceiptHandle"],
            "body": message["Body"],
            "attributes": message["Attributes"],
            "messageAttributes": attributes,
            **({"md5OfMessageAttributes": checksum} if checksum else {}),
            "md5OfBody": message["MD5OfBody"],
            "eventSource": "aws:sqs",
            "eventSourceARN": self._arn,
            "awsRegion": self._region,
        }


def with_json_body(record: Record) -> Record:
    """Filters and input templates see inside a body that is JSON."""
    with contextlib.suppress(ValueError):
        return record | {"body": json.loads(record["body"])}
    return record


def _as_text(value: Any) -> Any:
    return base64.b64encode(value).decode() if isinstance(value, bytes) else value


def _put_and_tell(arrivals: Any, item: Any) -> None:
    queue.Queue.put_nowait(arrivals, item)
    for reader in _readers.copy():
        reader.look_at(arrivals)


InterruptibleQueue.put_nowait = _put_and_tell
