"""The lines that an execution sends to CloudWatch Logs."""

import uuid
from collections.abc import Callable
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from sfnlab.asl.language.json_text import dumps
from sfnlab.engine.history import Event, shown

if TYPE_CHECKING:
    from sfnlab.engine.execution import Execution

BAD_ENDINGS = "Failed", "Aborted", "TimedOut"
LEVELS: dict[str, Callable[[str], bool]] = {
    "ALL": lambda kind: True,
    "ERROR": lambda kind: kind.endswith(BAD_ENDINGS) or kind == "FailStateEntered",
    "FATAL": lambda kind: kind.endswith(BAD_ENDINGS) and kind.startswith("Execution"),
}


def listener_for(execution: Execution) -> Callable[[int, Event], None] | None:
    settings = execution.revision.settings["loggingConfiguration"]
    if not (is_logged := LEVELS.get(settings["level"])):
        return None
    group = settings["destinations"][0]["cloudWatchLogsLogGroup"]["logGroupArn"]
    began = datetime.fromtimestamp(execution.revision.date, UTC)
    suffix = uuid.uuid5(uuid.NAMESPACE_URL, execution.machine.arn).hex
    stream = f"states/{execution.machine.name}/{began:%Y-%m-%d-%H-%M}/{suffix}"

    def log(number: int, event: Event) -> None:
        if is_logged(event.kind):
            line = {
                "id": str(number),
                "type": event.kind,
                "details": shown(event.details or {}, settings["includeExecutionData"]),
                "previous_event_id": str(event.previous),
                "event_timestamp": str(round(event.time * 1000)),
                "execution_arn": execution.arn,
                "redrive_count": str(execution.redrive_count),
            }
            execution.engine.world.log(group, stream, event.time, dumps(line))

    return log
