"""What no drill can stage: news in the middle of a call, and an execution that is forgotten."""

from unittest.mock import Mock

import pytest

from sfnlab.pipeline.src.app.callbacks import Callbacks
from sfnlab.pipeline.src.app.disputes import Disputes, NotEnded
from sfnlab.pipeline.src.app.endings import Endings
from sfnlab.pipeline.src.app.letters import Letters
from sfnlab.pipeline.src.app.model import Report, Step, Task, fingerprint_of
from sfnlab.pipeline.src.app.statuses import StatusTable
from sfnlab.pipeline.src.app.waits import WaitTable

REQUEST = {"requestId": "a", "vendorId": "abc", "attempt": 1, "payload": 1}
REQUEST |= {"approval": False, "order": True, "timeouts": {"payment": 60}}
REQUEST["fingerprint"] = fingerprint_of(REQUEST)
PAYMENT = Step("payment", REQUEST)


class Parts:
    """The pipeline's logic on a real table, with a payment that is waiting for its result."""

    def __init__(self, table):
        self.bank, self.workflow, self.queue = Mock(), Mock(), Mock()
        waits, self.statuses = WaitTable(table), StatusTable(table)
        letters = Letters(self.queue, "for a person", "loose ends")
        party_of = Mock(return_value=self.bank)
        self.callbacks = Callbacks(waits, self.statuses, letters, self.workflow, party_of)
        endings = Endings(waits, self.statuses, letters, party_of)
        self.disputes = Disputes(waits, self.statuses, self.workflow, endings)
        self.statuses.claim(REQUEST)
        self.task = Task(PAYMENT, "token", entered_at=0, retries=0)
        waits.store_token(self.task)

    def webhook(self, status):
        self.callbacks.finish(PAYMENT.reference, PAYMENT.party, {"status": status})

    def sent_to(self):
        return [call.kwargs["QueueUrl"] for call in self.queue.send_message.call_args_list]


@pytest.mark.parametrize("call", ["submit", "look_up"])
def test_an_answer_that_a_webhook_overtakes_is_not_dropped(table, call):
    def answer(*_):
        parts.webhook("COMPLETED")
        return Report(PAYMENT.reference, "FAILED")

    parts = Parts(table)
    setattr(parts.bank, call, answer)
    parts.callbacks.begin(parts.task) if call == "submit" else parts.callbacks.time_out(PAYMENT)
    assert parts.sent_to() == ["loose ends"]


@pytest.mark.parametrize("can_refund", [True, False])
def test_a_dispute_is_settled_when_the_execution_is_forgotten(table, can_refund):
    parts = Parts(table)
    parts.workflow.input_of.return_value = None
    parts.webhook("FAILED")
    parts.statuses.advance(REQUEST, "Failed")
    parts.webhook("COMPLETED")
    parts.bank.cancel.return_value = Report("", "FAILED" if can_refund else "COMPLETED")
    parts.disputes.settle(PAYMENT.reference, is_overdue=True)
    assert parts.bank.cancel.call_args.args[0].reference == PAYMENT.reference
    assert parts.statuses.get("a")["status"] == ("Failed" if can_refund else "Needs Attention")
    assert parts.sent_to() == ["loose ends", "loose ends" if can_refund else "for a person"]


def test_a_dispute_that_a_redrive_overtakes_is_tried_again(table):
    def redrive(_):
        parts.statuses.claim(REQUEST | {"attempt": 2})
        return REQUEST

    parts = Parts(table)
    parts.webhook("FAILED")
    parts.statuses.advance(REQUEST, "Needs Attention")
    parts.workflow.input_of = redrive
    with pytest.raises(NotEnded):
        parts.disputes.settle(PAYMENT.reference, is_overdue=True)
