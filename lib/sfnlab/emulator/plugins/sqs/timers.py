"""SQS's timers: delay, visibility and retention, in place of LocalStack's sweep every second."""

from typing import Any

from localstack.services.sqs.models import FifoQueue, SqsMessage, SqsQueue, StandardQueue
from localstack.utils.patch import patch
from localstack.utils.scheduler import Scheduler

from sfnlab.emulator.plugins.clock import call_at
from sfnlab.emulator.plugins.sqs.limits import check_parameter


@patch(Scheduler.schedule)
def _no_sweep(schedule: Any, scheduler: Any, func: Any, *args: Any, **options: Any) -> Any:
    is_sweep = getattr(func, "__name__", "") == "do_update_all_queues"
    return None if is_sweep else schedule(scheduler, func, *args, **options)


def _sweep_at(due: float, sweep: Any) -> Any:
    def unless_deleted() -> None:
        queue = sweep.__self__
        arrivals = queue.message_group_queue if isinstance(queue, FifoQueue) else queue.visible
        if not arrivals.is_shutdown:
            sweep()

    return call_at(due, unless_deleted)


def _cancel_return(message: Any) -> None:
    vars(message).pop("cancel_return", lambda: None)()


def _return_at_its_deadline(queue: Any, message: Any) -> None:
    _cancel_return(message)
    message.cancel_return = _sweep_at(message.visibility_deadline, queue.requeue_inflight_messages)


@patch(SqsQueue.add_inflight_message)
def _hide(add: Any, queue: Any, message: Any) -> None:
    with queue.mutex:
        add(queue, message)
        _return_at_its_deadline(queue, message)


@patch(SqsQueue.update_visibility_timeout)
def _hide_for_longer(update: Any, queue: Any, receipt_handle: str, visibility_timeout: int) -> None:
    check_parameter("VisibilityTimeout", visibility_timeout)
    with queue.mutex:
        update(queue, receipt_handle, visibility_timeout)
        _return_at_its_deadline(queue, queue.receipts[receipt_handle])


def _delete(remove: Any, queue: Any, message: Any) -> None:
    _cancel_return(message)
    remove(queue, message)


def _delay(put: Any, queue: Any, *args: Any, **kwargs: Any) -> Any:
    check_parameter("DelaySeconds", kwargs.get("delay_seconds"))
    message = put(queue, *args, **kwargs)
    if message in queue.delayed:
        _sweep_at(message.created + message.delay_seconds + 1e-6, queue.enqueue_delayed_messages)
    return message


def _expire_first(look: Any, queue: Any, *args: Any, **kwargs: Any) -> Any:
    """Nothing is set off when a message expires, so it need not go until someone looks."""
    queue.remove_expired_messages()
    return look(queue, *args, **kwargs)


# In a skip two moments can read the same, which would hold back a message that has no delay.
_is_delayed = SqsMessage.is_delayed.fget
SqsMessage.is_delayed = property(
    lambda message: bool(message.delay_seconds) and _is_delayed(message)
)
patch(SqsQueue.get_queue_attributes)(_expire_first)
for _kind in StandardQueue, FifoQueue:
    patch(_kind._on_remove_message)(_delete)
    patch(_kind.put)(_delay)
    patch(_kind.receive)(_expire_first)
