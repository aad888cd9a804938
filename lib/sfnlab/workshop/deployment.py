"""Deploys the reference pipeline, or a copy of it, on LocalStack, and drives it from outside."""

import html
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

import urllib3

from sfnlab.pipeline.src.app.model import execution_name, request_key
from sfnlab.vendor import Vendor, new_secret
from sfnlab.workshop.function_code import DeployError
lazy from sfnlab.workshop.execution import Execution
lazy from sfnlab.workshop.lesson import Lesson

VENDOR_ID = "vendor-abc"
REFERENCE = Path(str(files("sfnlab.pipeline")))
EMAILS = {"SenderEmail": "pipeline@example.com", "ReviewerEmail": "reviewer@example.com"}


class Deployment:
    """What any version of the pipeline offers to the outside: the drills need no more."""

    lab: Lesson
    vendor: Vendor
    machine_arn: str
    queues: dict[str, str]
    """URLs of "entry", "entry dead letters", "processing" and "processing dead letters"."""
    functions: dict[str, str]
    """Names of "starter", "worker", "webhook" and any others."""
    title: str
    """Which pipeline this is, for a reader."""

    @property
    def vendors(self) -> dict[str, Vendor]:
        """By the name of its step."""
        return {"vendor": self.vendor}

    def message(self, request_id: str, payload: Any = None, **fields: Any) -> dict[str, Any]:
        payload = {} if payload is None else payload
        return {"requestId": request_id, "vendorId": VENDOR_ID, "payload": payload, **fields}

    def submit(self, request_id: str, payload: Any = None, **fields: Any) -> None:
        """Puts a request on the entry queue.

        It runs only the vendor step, unless `fields` has `approval=True` or `order=True`.
        `timeouts={"payment": 3}` shortens a wait for this request.
        """
        self.send(json.dumps(self.message(request_id, payload, **fields)))

    def send(self, body: str) -> None:
        """Puts any text on the entry queue."""
        self.lab.client("sqs").send_message(QueueUrl=self.queues["entry"], MessageBody=body)

    def depth(self, queue: str) -> int:
        """How many messages are in a queue, those being handled included."""
        names = ["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"]
        sqs = self.lab.client("sqs")
        counts = sqs.get_queue_attributes(QueueUrl=self.queues[queue], AttributeNames=names)
        return sum(map(int, counts["Attributes"].values()))

    def dead_letters(self) -> list[str]:
        """The bodies in the entry dead-letter queue, which stay there."""
        with self._dead_letters() as messages:
            return [message["Body"] for message in messages]

    def dead_letter_reasons(self) -> dict[str, str]:
        """The attribute `reason` of each of those, by its body."""
        with self._dead_letters() as messages:
            return {
                each["Body"]: each.get("MessageAttributes", {}).get("reason", {}).get("StringValue")
                for each in messages
            }

    def redrive(self, containing: str = "") -> int:
        """Moves the dead letters that contain some text to the entry queue, and counts them."""
        sqs = self.lab.client("sqs")
        with self._dead_letters() as messages:
            chosen = [message for message in messages if containing in message["Body"]]
            for message in chosen:
                self.send(message["Body"])
                sqs.delete_message(
                    QueueUrl=self.queues["entry dead letters"],
                    ReceiptHandle=message["ReceiptHandle"],
                )
                messages.remove(message)
        return len(chosen)

    @contextmanager
    def _dead_letters(self) -> Iterator[list[dict[str, Any]]]:
        # SQS has no peek: a message is hidden when read, and has to be shown again.
        sqs, queue = self.lab.client("sqs"), {"QueueUrl": self.queues["entry dead letters"]}
        messages: list[dict[str, Any]] = []
        try:
            asked = {"MaxNumberOfMessages": 10, "MessageAttributeNames": ["reason"]}
            while batch := sqs.receive_message(**queue, **asked).get("Messages"):
                messages += batch
            yield messages
        finally:
            for first in range(0, len(messages), 10):
                entries = [
                    {"Id": str(n), "ReceiptHandle": each["ReceiptHandle"], "VisibilityTimeout": 0}
                    for n, each in enumerate(messages[first : first + 10])
                ]
                sqs.change_message_visibility_batch(**queue, Entries=entries)


class Pipeline(Deployment):
    """The reference pipeline, or the copy in the folder `source`, with three running vendors.

    `vendor_lacks` is what the vendors lack, as for `Vendor`. `parameters` are the template's.
    """

    def __init__(
        self,
        lab: Lesson,
        source: str | os.PathLike[str] | None = None,
        vendor_lacks: str | Iterable[str] = (),
        **parameters: str | int,
    ) -> None:
        self.lab = lab
        self.source = REFERENCE if source is None else pipeline_folder(source)
        is_ours = self.source.samefile(REFERENCE)
        self.title = "the reference pipeline" if is_ours else f"the pipeline in {self.source}"
        self.vendor = Vendor(lab.clock, vendor_lacks)
        if self.vendor.lacks:
            self.title += f", with vendors that lack {', '.join(sorted(self.vendor.lacks))}"
        self.payment = Vendor(lab.clock, self.vendor.lacks)
        self.fulfilment = Vendor(lab.clock, self.vendor.lacks)
        lab.vendors.update(self.vendors)
        for vendor in self.vendors.values():
            lab.defer(vendor.close)
        settings = {**EMAILS, **parameters, "LocalStackUrl": lab.endpoint}
        lab.client("ses").verify_email_identity(EmailAddress=settings["SenderEmail"])
        self._stack = lab.deploy(self.source / "template.yaml", settings, name="ref")
        self.stack, self.outputs = self._stack.name, self._stack.outputs
        self.resources = self._stack.resources
        if missing := [id_ for id_ in _NEEDED if id_ not in self.resources | self.outputs]:
            raise DeployError(f"The template in {self.source} must keep {', '.join(missing)}.")
        self.machine_arn = self.outputs["StateMachineArn"]
        self.api_url = self.outputs["ApiUrl"]
        self.queues = {name: self.resources[id_] for name, id_ in _QUEUES.items()}
        self.functions = {
            name: self.resources[id_] for name, id_ in _FUNCTIONS.items() if id_ in self.resources
        }
        self.spare_secret = new_secret()
        """The vendor's next signing key, which the pipeline accepts already."""
        self._store_secrets()

    def __repr__(self) -> str:
        return f"<Pipeline {self.stack}: {len(self.resources)} resources>"

    @property
    def vendors(self) -> dict[str, Vendor]:
        return {"vendor": self.vendor, "payment": self.payment, "fulfilment": self.fulfilment}

    def update(self, source: str | os.PathLike[str] | None = None, **parameters: str | int) -> None:
        """Deploys its files as they now are, or another folder's, over the running stack."""
        self.source = self.source if source is None else pipeline_folder(source)
        self._stack.update(self.source / "template.yaml", parameters)
        self.outputs, self.resources = self._stack.outputs, self._stack.resources

    def execution_arn(self, request_id: str, attempt: int = 1) -> str:
        executions = self.machine_arn.replace(":stateMachine:", ":execution:")
        return f"{executions}:{execution_name(request_id, attempt)}"

    def execution(self, request_id: str, attempt: int = 1) -> Execution:
        """The request's execution, once it has started. A redrive is attempt 2."""
        sfn, arn = self.lab.client("stepfunctions"), self.execution_arn(request_id, attempt)

        def started() -> bool:
            try:
                return bool(sfn.describe_execution(executionArn=arn))
            except sfn.exceptions.ExecutionDoesNotExist:
                return False

        self.lab.wait_for(started, f"an execution for {request_id}")
        return self.lab.execution(arn)

    def status(self, request_id: str) -> dict[str, Any] | None:
        """What the status endpoint says: status, step, error, updatedAt. None for a 404."""
        fields = {"requestId": request_id}
        reply = urllib3.request("GET", f"{self.api_url}/status", fields=fields, timeout=30)
        if reply.status not in (200, 404):
            raise RuntimeError(f"The status endpoint answered {reply.status}")
        return reply.json() if reply.status == 200 else None

    def emails(self, request_id: str) -> list[dict[str, Any]]:
        """The request's approval emails so far, as `lab.emails()` gives them."""
        link = f"/approvals/{request_key(request_id)}_approval/"
        return [mail for mail in self.lab.emails() if link in str(mail["Body"])]

    def email(self, request_id: str) -> dict[str, Any]:
        """The first of those, once it is sent."""
        what = f"the approval email for {request_id}"
        return self.lab.wait_for(lambda: self.emails(request_id), what)[0]

    def links(self, request_id: str) -> dict[str, str]:
        """The "approve" and "reject" links in that email."""
        found = re.findall(
            r'<a href="([^"]+)">(\w+)</a>', self.email(request_id)["Body"]["html_part"]
        )
        return {label.lower(): html.unescape(url) for url, label in found}

    def decide(self, request_id: str, decision: str) -> urllib3.BaseHTTPResponse:
        """Presses the button on the page behind the "approve" or "reject" link."""
        url, fields = self.links(request_id)[decision], {"decision": decision}
        with urllib3.PoolManager(retries=False, timeout=30) as http:
            return http.request("POST", url, fields=fields, encode_multipart=False)

    def _store_secrets(self) -> None:
        vendors = {VENDOR_ID: self.vendor, "payment": self.payment, "fulfilment": self.fulfilment}
        settings: dict[str, dict[str, Any]] = {
            name: {"url": vendor.url, "apiKey": "sandbox", "webhookSecrets": [vendor.secret]}
            for name, vendor in vendors.items()
        }
        settings[VENDOR_ID]["webhookSecrets"].append(self.spare_secret)
        self.lab.client("secretsmanager").put_secret_value(
            SecretId=self.outputs["VendorsSecretArn"], SecretString=json.dumps(settings)
        )


_QUEUES = {
    "entry": "EntryQueue",
    "entry dead letters": "EntryDeadLetters",
    "processing": "ProcessingQueue",
    "processing dead letters": "ProcessingDeadLetters",
}
_FUNCTIONS = {
    name: name.title().replace("_", "")
    for name in ("starter", "worker", "webhook", "review", "status", "steward", "dead_letters")
}
_NEEDED = [
    *_QUEUES.values(),
    *("Starter", "Worker", "Webhook", "StateMachineArn", "ApiUrl", "VendorsSecretArn"),
]


def pipeline_folder(source: str | os.PathLike[str]) -> Path:
    """Takes a copy's folder or its template."""
    path = Path(source).expanduser().resolve()
    folder = path.parent if path.name == "template.yaml" else path
    if not (folder / "template.yaml").is_file():
        raise DeployError(f"{path} is not a copy of the pipeline: it holds no template.yaml.")
    return folder
