"""EventBridge rules with a rate() or cron() schedule."""

import re
import threading
import time
from datetime import UTC, datetime
from typing import Any

from crontab import CronTab
from localstack.services.events.models import events_stores
from localstack.services.events.rule import RuleService
from localstack.utils.patch import patch

from sfnlab.emulator.plugins.clock import call_at

UNITS = {"minute": 60, "hour": 3600, "day": 86_400}
_senders: dict[str, Any] = {}  # of each rule that has a timer, by its ARN


def _next_time(expression: str, after: float) -> float | None:
    kind, _, fields = expression.strip().removesuffix(")").partition("(")
    if kind.strip() == "rate":
        number, unit = fields.split()
        return after + int(number) * UNITS[unit.removesuffix("s")]
    *date, weekdays, years = fields.split()
    weekdays = re.sub(r"(?<!/)\d", lambda day: str(int(day[0]) - 1), weekdays)  # AWS's Sunday is 1
    schedule = CronTab(" ".join([*date, weekdays, years]))
    moment: float | None = schedule.next(datetime.fromtimestamp(after, UTC), delta=False)
    return moment


@patch(RuleService.create_schedule_job, pass_target=False)
def _schedule(service: Any, send_event: Any) -> None:
    first = service.rule
    bus = events_stores[first.account_id][first.region].event_buses[first.event_bus_name]

    def come_again(after: float) -> None:
        rule = bus.rules.get(first.name)
        expression = rule and rule.targets and rule.schedule_expression
        if due := expression and _next_time(expression, after):
            call_at(due, lambda: fire(due))
        else:
            del _senders[first.arn]

    def fire(due: float) -> None:
        if (rule := bus.rules.get(first.name)) and rule.state != "DISABLED":
            threading.Thread(target=_senders[first.arn], daemon=True).start()
        come_again(due)

    has_timer = first.arn in _senders
    _senders[first.arn] = send_event
    if not has_timer:
        come_again(time.time())
