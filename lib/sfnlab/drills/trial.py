"""What a drill is written with: requests that it can steer and hold to account."""

import json
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from sfnlab.drills import promise
from sfnlab.drills.stage import Stage, wait
from sfnlab.vendor import Job, Vendor
from sfnlab.workshop.deployment import Deployment, Pipeline
from sfnlab.workshop.execution import Execution

# `until` looks after each of these. An hour outlasts every retry, and is far short of a timeout.
GAPS = ("0s", "10s", "110s", "8m", "50m")
DELIVERY_ATTEMPTS = 3
# Long enough for every delivery of a message that its function refuses.
REDELIVERIES = "10m"
# How long a function keeps the vendors' secret.
SECRET_CACHE = "61s"
DOWN_SECONDS = 30 * 24 * 3600  # until the drill brings the vendor back
DONE: dict[str, Any] = {"seconds": 0}
DECLINED: dict[str, Any] = {"seconds": 60, "outcome": "FAILED"}


class DrillFailed(Exception):
    """What the pipeline did wrong, in a sentence."""


class DoesNotApply(Exception):
    """Why the drill cannot be played with this vendor."""


def expect(condition: object, otherwise: str) -> None:
    if not condition:
        raise DrillFailed(otherwise)


@dataclass
class Trial:
    """One run of one drill."""

    stage: Stage
    requests: list[Request] = field(default_factory=list)

    @property
    def deployment(self) -> Deployment:
        return self.stage.deployment

    def request(self, suffix: str = "", **plan: Any) -> Request:
        """A request not yet sent. Unless `plan` gives `seconds`, its job waits for the drill."""
        request = Request(self, f"req-{uuid.uuid4().hex[:12]}{suffix}")
        request.plan(**plan)
        self.requests.append(request)
        return request

    def order(self, payment: dict[str, Any], fulfilment: dict[str, Any], **fields: Any) -> Request:
        """Sends an order, with a plan for each half. Its first vendor finishes at once."""
        self.pipeline_with("order")
        request = self.request(seconds=0)
        request.plan("payment", **payment)
        request.plan("fulfilment", **fulfilment)
        return request.send(order=True, **fields)

    @contextmanager
    def secret_changed(self, change: Callable[[str], str]) -> Iterator[None]:
        """Every request reads the vendors' secret, so await `alone` first."""
        pipeline = self.pipeline_with("vendors secret")
        secrets = pipeline.lab.client("secretsmanager")
        secret = {"SecretId": pipeline.outputs["VendorsSecretArn"]}
        whole = secrets.get_secret_value(**secret)["SecretString"]
        secrets.put_secret_value(**secret, SecretString=change(whole))
        try:
            yield
        finally:
            secrets.put_secret_value(**secret, SecretString=whole)

    def pipeline_with(self, part: str) -> Pipeline:
        if not isinstance(self.deployment, Pipeline):
            raise DrillFailed(f"It has no {part} to drill.")
        return self.deployment

    def vendor_lacks(self, guarantee: str) -> bool:
        return guarantee in self.deployment.vendor.lacks

    def needs(self, guarantee: str) -> None:
        if self.vendor_lacks(guarantee):
            raise DoesNotApply(f"This vendor has no {guarantee.replace('-', ' ')}.")

    async def until[T](self, condition: Callable[[], T | None], otherwise: str) -> T:
        # With no webhook, a pipeline may hear of each job's end only when its wait times out.
        for gap in (*GAPS, *["1d"] * 3 * self.vendor_lacks("webhook")):
            await wait(gap)
            if value := condition():
                return value
        raise DrillFailed(otherwise)


@dataclass
class Request:
    trial: Trial
    id: str
    receipt: str = field(default_factory=lambda: uuid.uuid4().hex)
    """In the vendor's result and nowhere else, so that it can be traced."""
    fields: dict[str, Any] = field(default_factory=dict)
    is_approved: bool = False
    redrives: int = 0
    reruns: list[str] = field(default_factory=list)
    """The executions that were started by hand."""

    @property
    def vendor(self) -> Vendor:
        return self.trial.deployment.vendor

    @property
    def marker(self) -> str:
        """The part of its id that no JSON or URL escapes."""
        return self.id[:16]

    def plan(self, step: str = "vendor", **plan: Any) -> None:
        steered = {"seconds": None, "webhooks": 0} if "seconds" not in plan else {}
        vendor = self.trial.deployment.vendors[step]
        vendor.plan(self.id, **({"result": {"receipt": self.receipt}} | steered | plan))

    def fail_call(self, function: str, call: str, kind: str = "error", **cue: object) -> None:
        """Makes an AWS call for this request go wrong, in a function or in the "workflow"."""
        deployment = self.trial.deployment
        callers = deployment.functions | {"workflow": deployment.machine_arn.rpartition(":")[2]}
        deployment.lab.instrument(
            "fault", kind=kind, caller=callers[function], call=call, about=self.marker, **cue
        )

    def fail_write(self, function: str, table: str, kind: str = "error", **cue: object) -> None:
        """The same for an update of the "status" table or the "waits" table."""
        which = {"topics": "(shown)", "topic": "shown" if table == "status" else None}
        self.fail_call(function, "dynamodb:UpdateItem", kind, **which, **cue)

    def fail_wait(self, step: str, error: str) -> None:
        """Ends the state that is waiting for that step, as if its own call had failed."""
        self.trial.deployment.lab.client("stepfunctions").send_task_failure(
            taskToken=self.token(step), error=error
        )

    # What the client, the reviewer and the operator do.

    def send(self, payload: Any = None, **fields: Any) -> Request:
        self.fields = fields
        self.trial.deployment.submit(self.id, payload, **fields)
        return self

    def decide(self, decision: str) -> str:
        """Returns the page that the reviewer then sees."""
        self.is_approved |= decision == "approve"
        pipeline = self.trial.pipeline_with("approval")
        expect(pipeline.emails(self.id), "The reviewer was sent no email.")
        return pipeline.decide(self.id, decision).data.decode()

    def stop(self) -> None:
        for arn, status in self.statuses().items():
            if status == "RUNNING":
                self.trial.deployment.lab.client("stepfunctions").stop_execution(executionArn=arn)

    def rerun(self, suffix: str = "-again", **edits: object) -> None:
        """Starts an execution with the first one's input, as the console offers to."""
        deployment = self.trial.deployment
        if first := next(iter(self.statuses()), None):
            sfn = deployment.lab.client("stepfunctions")
            original = sfn.describe_execution(executionArn=first)
            started = sfn.start_execution(
                stateMachineArn=deployment.machine_arn,
                name=original["name"] + suffix + "x" * len(self.reruns),
                input=json.dumps(json.loads(original["input"]) | edits),
            )
            self.reruns.append(started["executionArn"])

    async def redrive(self) -> None:
        expect(self.trial.deployment.redrive(self.marker), "There is no dead letter to redrive.")
        self.redrives += 1
        await self.trial.until(
            lambda: len(self.statuses()) > self.redrives, "The redrive started nothing."
        )

    # What became of it.

    def statuses(self) -> dict[str, str]:
        """Of the executions that the pipeline started."""
        found = self.trial.stage.executions[self.id]
        return {arn: status for arn, status in found.items() if arn not in self.reruns}

    def has_ended(self) -> bool:
        return bool(self.statuses()) and "RUNNING" not in self.statuses().values()

    def dead_letters(self) -> list[str]:
        return [body for body in self.trial.stage.dead_letters if self.marker in body]

    def jobs(self, step: str = "vendor") -> list[Job]:
        return self.trial.deployment.vendors[step].jobs(self.id)

    def standing(self, step: str = "vendor") -> int:
        return sum(job.status not in promise.UNDONE for job in self.jobs(step))

    def shown(self) -> dict[str, Any]:
        return self.trial.pipeline_with("status").status(self.id) or {}

    async def job(self, step: str = "vendor") -> Job:
        otherwise = f"The {step} job was never ordered."
        job = (await self.trial.until(lambda: self.jobs(step), otherwise))[0]
        has_address = job.callback_url or self.trial.vendor_lacks("webhook")
        expect(has_address, f"The {step} job has no callbackUrl, so its result has nowhere to go.")
        return job

    @property
    def run(self) -> Execution:
        """Its latest execution."""
        expect(self.statuses(), "No execution started.")
        return self.trial.deployment.lab.execution(list(self.statuses())[-1])

    def token(self, step: str) -> str:
        scheduled = (event.get("taskScheduledEventDetails") for event in self.run.history)
        sent = [json.loads(each["parameters"]).get("MessageBody", {}) for each in scheduled if each]
        tokens = [each["taskToken"] for each in sent if each.get("step", "vendor") == step]
        expect(tokens, f"No state waited for the {step} step.")
        return str(tokens[-1])

    def evidence(self) -> promise.Evidence:
        pipeline = self.trial.pipeline_with("status")
        return promise.Evidence(
            status=self.shown().get("status"),
            is_dead_letter=bool(self.dead_letters()),
            is_running="RUNNING" in self.trial.stage.executions[self.id].values(),
            wanted=list(pipeline.vendors) if self.fields.get("order") else ["vendor"],
            lacks_approval=bool(self.fields.get("approval")) and not self.is_approved,
            jobs={step: self.jobs(step) for step in pipeline.vendors},
            exchanges={step: each.exchanges(self.id) for step, each in pipeline.vendors.items()},
        )

    # What the vendor does.

    def deliver(self, status: str = "COMPLETED", what: str = "The result") -> None:
        """Posts a webhook, and again if it is refused, as a real sender would."""
        for _ in range(DELIVERY_ATTEMPTS):
            if 200 <= (reply := self.vendor.send_webhook(self.jobs()[0], status)) < 300:
                return
        raise DrillFailed(f"{what} got HTTP {reply} on every try, so the vendor keeps sending it.")

    async def finish(self, outcome: str = "COMPLETED") -> None:
        self.vendor.finish(await self.job(), outcome)
        if not self.trial.vendor_lacks("webhook"):
            self.deliver(outcome)

    # What must hold.

    def expect_done_once(self) -> None:
        started, jobs = len(self.statuses()), len(self.jobs())
        expect(started <= self.redrives + 1, f"One request id started {started} executions.")
        expect(jobs <= 1, f"The vendor was given the job {jobs} times.")

    def expect_status(self, *wanted: str) -> None:
        """The promise is kept, and in the way that the drill expects."""
        seen = self.evidence()
        for breach in promise.breaches(seen):
            raise DrillFailed(breach)
        expect(seen.status in wanted, f"The status endpoint says {seen.status}, not {wanted[0]}.")

    def expect_put_right(self) -> None:
        """A job that turned up on a failed request is undone, and the status says so."""
        if self.trial.vendor_lacks("cancellation"):
            self.expect_status(promise.HANDED_OVER)
        else:
            self.expect_status("Failed")
            expect(self.shown().get("note"), "The status does not say what happened.")

    async def ended(self) -> Execution:
        def has_ended_well() -> bool:
            self.expect_done_once()
            expect(self.statuses() or not self.dead_letters(), "It became a dead letter unstarted.")
            return self.has_ended()

        await self.trial.until(self.statuses, "No execution started.")
        await self.trial.until(has_ended_well, "The execution was left waiting.")
        return self.run

    async def expect_end(self, error: str | None = None) -> Execution:
        run = await self.ended()
        if error and self.trial.vendor_lacks("cancellation") and self.dead_letters():
            self.expect_status(promise.HANDED_OVER)  # Only a person can undo its job.
            return run
        if not error and run.error and self.trial.vendor_lacks("idempotency-key"):
            # It could not tell whether to submit again. Once the doubt is over, it can.
            self.expect_status(promise.HANDED_OVER)
            await wait("1h")
            await self.redrive()
            run = await self.ended()
        ending = run.error or ("success" if run.status == "SUCCEEDED" else run.status)
        wanted = error or "success"
        expect(ending == wanted, f"The execution ended in {ending}, not in {wanted}.")
        if isinstance(self.trial.deployment, Pipeline):
            self.expect_status({None: "Complete", "TimedOut": "Timed Out"}.get(error, "Failed"))
            expect(self.shown().get("error") == error, "The status does not give that error.")
        return run

    async def expect_result(self) -> None:
        output = json.dumps((await self.expect_end()).output)
        expect(self.receipt in output, "The execution's output is not this request's result.")

    async def expect_handed_over(self, unknown: str | None = None, error: str = "") -> None:
        """`unknown` is the step about which the dead letter must admit doubt."""
        await self.ended()
        await self.trial.until(self.dead_letters, "It ended with no dead letter for a person.")
        self.expect_status(promise.HANDED_OVER)
        notes = [json.loads(body).get("handover", {}) for body in self.dead_letters()]
        if error:
            expect(self.shown().get("error") == error, f"The status does not say {error}.")
            is_said = any(note.get("error") == error and note.get("cause") for note in notes)
            expect(is_said, f"The dead letter does not say {error}, with a cause.")
        if unknown:
            doubts = [reference for note in notes for reference in note.get("unknown", ())]
            is_said = any(reference.endswith(unknown) for reference in doubts)
            expect(is_said, f"The dead letter does not say that the {unknown} job is in doubt.")

    async def expect_redrive_to_complete(self) -> None:
        if self.trial.vendor_lacks("cancellation"):
            return  # The first order can never be undone, so no second one may be placed.
        for step in ("payment", "fulfilment"):
            self.plan(step, seconds=0)
        await self.redrive()
        await self.expect_result()

    async def expect_refusal(self) -> None:
        """It reaches a person, and nothing is ordered."""
        await self.trial.until(lambda: self.dead_letters() or self.statuses(), "It vanished.")
        expect(not self.statuses(), "It was not refused: an execution started.")
        if isinstance(self.trial.deployment, Pipeline):
            self.expect_status(promise.HANDED_OVER)
