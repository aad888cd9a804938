"""Tokens, results, duplicates, retries and timeouts in any order, with crashes among them.

The table is LocalStack's. The workflow and the vendor are models, so that the test, and not a
clock, decides what happens next.
"""

import contextlib
import itertools
import time
import uuid
from unittest.mock import Mock

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from sfnlab.pipeline.src.app.callbacks import Callbacks
from sfnlab.pipeline.src.app.endings import Endings, StillInDoubt
from sfnlab.pipeline.src.app.model import Report, Step, Task
from sfnlab.pipeline.src.app.statuses import STAGES, Standing, StatusTable
from sfnlab.pipeline.src.app.waits import WaitTable

FINAL = ("COMPLETED", "FAILED")
CRASHES = st.sampled_from([None, "before submitting", "after submitting", "before resuming"])
# What happens while the worker is waiting for the vendor's answer.
MEANWHILE = st.sampled_from([None, None, "result first", "timeout first"])


class Crash(Exception):
    pass


class OneWait(RuleBasedStateMachine):
    """Plays Step Functions, SQS and the vendor around the real `Callbacks`."""

    def __init__(self, waits):
        super().__init__()
        request = {"requestId": uuid.uuid4().hex, "vendorId": "a", "attempt": 1}
        self.step = Step("vendor", request | {"timeouts": {"vendor": 60}})
        statuses, self.letters = Mock(advance=lambda *_: Standing("Submitted")), Mock()
        self.callbacks = Callbacks(waits, statuses, self.letters, self, party_of=lambda _: self)
        self.endings = Endings(waits, Mock(), Mock(), party_of=lambda _: self)
        self.entered_at = time.time()
        self.sent, self.undeleted = [], set()
        self.live_token = self.ending = self.job = self.crash_point = self.meanwhile = None
        self.acknowledged = self.submission_recorded = self.is_undone = False

    # Step Functions and the vendor, as `Callbacks` sees them.

    def is_waiting(self, token):
        return token == self.live_token

    def resume(self, token, outcome):
        self.pass_through("before resuming")
        if self.is_waiting(token):
            self.live_token, self.ending = None, outcome["status"]

    def fail(self, token, error, cause):
        assert not self.is_waiting(token), "a live wait was abandoned"

    def submit(self, step, wait):
        assert not self.submission_recorded, "submitted again"
        self.pass_through("before submitting")
        if self.meanwhile == "timeout first" and self.live_token:
            self.time_out()
        self.job = self.job or "PENDING"
        reply = self.look_up(step)
        if self.meanwhile == "result first":
            self.finish_job("COMPLETED", announced=True)
        self.pass_through("after submitting")
        self.submission_recorded = True
        return reply

    def look_up(self, step):
        return self.job and Report(step.reference, self.job.replace("CANCELLED", "FAILED"))

    def cancel(self, step):
        if self.job in ("PENDING", "COMPLETED"):
            self.job = "CANCELLED"
        return self.look_up(step)

    def pass_through(self, point):
        if point == self.crash_point:
            raise Crash

    @contextlib.contextmanager
    def crashing(self, point):
        outer, self.crash_point = self.crash_point, point
        with contextlib.suppress(Crash):
            yield
        self.crash_point = outer

    # What can happen.

    @initialize(prompt=st.sampled_from([True, True, False]), meanwhile=MEANWHILE)
    def start(self, prompt, meanwhile):
        self.send_token()
        if prompt:  # Most of what can go wrong needs a job, so most examples begin with one.
            self.deliver_message(0, meanwhile=meanwhile)

    @precondition(lambda self: self.live_token)
    @rule()
    def send_token(self):
        """After the first, this is a retry of the state."""
        task = Task(self.step, uuid.uuid4().hex, self.entered_at, retries=len(self.sent))
        self.live_token = task.token
        self.undeleted.add(len(self.sent))
        self.sent.append(task)

    @rule(pick=st.integers(0, 3), crash=CRASHES, meanwhile=MEANWHILE)
    def deliver_message(self, pick, crash=None, meanwhile=None):
        """Any message so far, even one that was deleted: SQS delivers at least once."""
        index, self.meanwhile = pick % len(self.sent), meanwhile
        with self.crashing(crash):
            self.callbacks.begin(self.sent[index])
            self.undeleted.discard(index)

    @precondition(lambda self: self.job == "PENDING")
    @rule(outcome=st.sampled_from(FINAL), announced=st.booleans())
    def finish_job(self, outcome, announced):
        if self.job == "PENDING":
            self.job = outcome
            if announced:
                self.post_webhook(crash=None)

    @precondition(lambda self: self.job in (*FINAL, "CANCELLED"))
    @rule(crash=CRASHES)
    def post_webhook(self, crash):
        status = "COMPLETED" if self.job == "CANCELLED" else self.job  # It finished regardless.
        with self.crashing(crash):
            assert self.callbacks.finish(self.step.reference, self.step.party, {"status": status})
            self.acknowledged = True

    @precondition(lambda self: self.acknowledged)
    @rule()
    def contradict(self):
        status = "COMPLETED" if self.job == "FAILED" else "FAILED"
        self.letters.reset_mock()
        wait = self.callbacks.finish(self.step.reference, self.step.party, {"status": status})
        assert wait.outcome["status"] != status
        denies_the_ending = status == "COMPLETED" or wait.outcome["status"] == "COMPLETED"
        assert self.letters.dispute.called or not denies_the_ending

    @precondition(lambda self: self.live_token)
    @rule()
    def time_out(self):
        expected, self.live_token = self.job if self.job in FINAL else "TIMED_OUT", None
        self.ending = self.callbacks.time_out(self.step)["status"]
        assert self.ending == expected
        self.compensate()

    def compensate(self):
        if self.ending == "TIMED_OUT" and not self.is_undone:
            with contextlib.suppress(StillInDoubt):
                self.endings.undo(self.step, "TimedOut")
                self.is_undone = True

    # What must hold.

    @invariant()
    def the_ending_is_what_the_vendor_did(self):
        if self.ending in FINAL:
            assert self.ending == self.job

    def teardown(self):
        """Once SQS has delivered what is left, nothing is stuck and nothing is orphaned."""
        for index in sorted(self.undeleted, reverse=True):
            self.deliver_message(index)
        self.compensate()
        if self.ending == "TIMED_OUT":
            assert self.job in (None, "CANCELLED", "FAILED"), "a job outlived its timeout"
        elif self.sent:
            if self.job == "PENDING":
                self.finish_job("COMPLETED", announced=False)
            assert self.job, "the job was never submitted"
            if not self.acknowledged:
                self.post_webhook(crash=None)
            assert self.ending == self.job, "a result was taken but not passed on"


def test_every_order_of_events_ends_well(table):
    run_state_machine_as_test(
        lambda: OneWait(WaitTable(table)), settings=settings(max_examples=70, stateful_step_count=5)
    )


def test_a_status_moves_only_forward_until_a_redrive(table):
    statuses = StatusTable(table)
    for order in itertools.permutations(["Submitted", "Undoing", "Needs Attention"]):
        request = {"requestId": str(order), "attempt": 1, "fingerprint": "f", "timeouts": {}}
        assert statuses.claim(request)
        for count, status in enumerate(order, 1):
            statuses.advance(request, status)
            assert statuses.get(str(order))["status"] == max(order[:count], key=STAGES.get)
    for attempt, shown in (1, "Needs Attention"), (2, "Queued"):
        assert statuses.claim(request | {"attempt": attempt}) == (shown == "Queued")
        assert statuses.get(str(order))["status"] == shown
