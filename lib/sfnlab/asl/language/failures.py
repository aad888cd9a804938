"""The ways in which a state fails."""


class Failure(Exception):
    """A retrier or a catcher can take it."""

    names_its_state = False
    """Whether its cause is still to be prefixed with the state in which it happened."""

    def __init__(self, error: str | None, cause: str | None = None) -> None:
        super().__init__(error, cause)
        self.error, self.cause = error, cause

    @property
    def details(self) -> dict[str, str]:
        fields = {"error": self.error, "cause": self.cause}
        return {name: value for name, value in fields.items() if value is not None}

    @property
    def output(self) -> dict[str, str | None]:
        return {"Error": self.error, "Cause": self.cause}

    def is_among(self, names: list[str]) -> bool:
        if self.error in names or "States.ALL" in names:
            return True
        is_task_failure = self.error not in ("States.Timeout", "States.DataLimitExceeded")
        return is_task_failure and "States.TaskFailed" in names


class TimedOut(Failure):
    def __init__(self, missed_heartbeat: bool = False) -> None:
        super().__init__("States.Timeout")
        self._missed_heartbeat = missed_heartbeat

    @property
    def output(self) -> dict[str, str | None]:
        return {"Error": self.error, "Cause": ""}

    def is_among(self, names: list[str]) -> bool:
        is_named = self._missed_heartbeat and "States.HeartbeatTimeout" in names
        return is_named or super().is_among(names)


class QueryError(Failure):
    """A JSONata expression gave no usable value."""

    names_its_state = True

    def __init__(self, cause: str, location: str | None = None) -> None:
        super().__init__("States.QueryEvaluationError", cause)
        self.location = location


class Fatal(Failure):
    """It ends the execution, past every retrier and catcher."""


class Runtime(Fatal):
    names_its_state = True

    def __init__(self, cause: str) -> None:
        super().__init__("States.Runtime", cause)


class NotSupported(Fatal):
    """AWS runs this and we do not. It ends an execution's parents too, so no test passes by it."""

    def __init__(self, what: str, advice: str = "") -> None:
        super().__init__("States.Runtime", f"{what} is not supported here. {advice}".strip())
