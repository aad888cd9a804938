"""Where an execution has got to. It is plain data, so a redrive can go on from it."""

from typing import TYPE_CHECKING, Any, NamedTuple

from sfnlab.asl.language.failures import Failure, Fatal, QueryError
from sfnlab.asl.language.json_text import MAX_PAYLOAD_BYTES, dumps, size, timestamp
from sfnlab.asl.language.model import Exit, Map, Parallel, Scope, State, Task, Wait
from sfnlab.engine.history import Details

if TYPE_CHECKING:
    from sfnlab.engine.execution import Execution

MOST_VARIABLE_BYTES = 10 * 2**20
UNSET: Any = object()


class Cursor:
    """A way through one scope: the execution's own, a branch's or an iteration's."""

    __slots__ = "at", "execution", "last", "scope", "text", "value", "variables", "visit"

    def __init__(
        self, execution: Execution, scope: Scope, value: Any, text: str, variables: dict[str, Any]
    ) -> None:
        self.execution, self.scope, self.variables = execution, scope, variables
        self.value, self.text = value, text
        """The next state's input, or at the end the output. AWS keeps the text as it was given."""
        self.at: str | None = scope.start
        self.visit: Visit | None = None
        self.last = 0
        """The event that the next one will point at."""

    def record(self, kind: str, details: Details = None) -> None:
        self.last = self.execution.history.add(kind, self.last, details)

    def note(self, kind: str, details: Details = None) -> int:
        """Records an event that the next one will not point at."""
        return self.execution.history.add(kind, self.last, details)


class Outcome(NamedTuple):
    next: str | None
    output: Any
    text: str
    assigned: dict[str, Any] | None


class Visit:
    """One stay in a state, and the `Setting` of its expressions."""

    retry_count = 0
    token: str | None = None
    error: str | None = None
    """How it last failed."""
    inner: Any = None
    """The branches, the iterations or the Map Run that a redrive goes on with."""
    # The data after each step, which TestState shows.
    effective = arguments = result = selected = placed = UNSET
    result_text: str | None = None

    def __init__(self, cursor: Cursor, state: State) -> None:
        self.cursor, self.state, self.execution = cursor, state, cursor.execution
        self.input, self.variables = cursor.value, cursor.variables
        self.entered, self._before = self.now, cursor.last
        cursor.record(state.entered_event, {"name": state.name, "input": cursor.text})
        self.entered_id = cursor.last

    @property
    def now(self) -> float:
        return self.execution.scheduler.now()

    @property
    def context(self) -> dict[str, Any]:
        state: dict[str, Any] = {"Name": self.state.name, "EnteredTime": timestamp(self.entered)}
        if isinstance(self.state, Task | Map | Parallel):
            state["RetryCount"] = self.retry_count
        task = {"Task": {"Token": self.token}} if self.token else {}
        return self.execution.context(State=state, **task)

    def text_of(self, value: Any) -> str:
        if value is self.input:
            return self.cursor.text
        return self.result_text if self.result_text and value is self.result else dumps(value)

    def take_input(self) -> Any:
        path = self.state.input_path
        self.effective = path(self.input, self) if path else self.input
        return self.effective

    def take_arguments(self, effective: Any) -> Any:
        template = self.state.arguments
        self.arguments = template(effective, self) if template else effective
        return self.arguments

    def outcome(self, exit: Exit, result: Any, too_large: type[Failure] = Fatal) -> Outcome:
        """Changes nothing yet, because a failure here may still be retried."""
        assigned = exit.assign(result, self) if exit.assign else None
        if exit.result_selector:
            result = exit.result_selector(result, self)
        self.selected = result
        self.placed = result = exit.result_path(result, self) if exit.result_path else result
        output = exit.output(result, self) if exit.output else result
        if size(text := self.text_of(output)) > MAX_PAYLOAD_BYTES:
            raise over_the_limit(self.state.name, too_large)
        return Outcome(exit.next, output, text, assigned)

    def leave(self, outcome: Outcome) -> None:
        cursor = self.cursor
        details: dict[str, Any] = {"name": self.state.name, "output": outcome.text}
        variables = self.variables
        if outcome.assigned:
            texts = {name: self.text_of(value) for name, value in outcome.assigned.items()}
            details["assignedVariables"], variables = texts, variables | outcome.assigned
            self._check_size(texts, variables)
        cursor.record(self.state.exited_event, details)
        cursor.at, cursor.value, cursor.text = outcome.next, outcome.output, outcome.text
        cursor.variables, cursor.visit = variables, None

    def explain(self, failure: Failure) -> None:
        """Names this state in the cause of a failure that began here, and records it."""
        self.error = failure.error
        if not failure.names_its_state:
            return
        failure.names_its_state = False
        failure.cause = (
            f"An error occurred while executing the state '{self.state.name}' "
            f"(entered at the event id #{self.entered_id}). {failure.cause}"
        )
        if isinstance(failure, QueryError):
            if self.cursor.last == self.entered_id and not isinstance(self.state, Wait):
                self.cursor.last = self._before
            location = {"location": failure.location} if failure.location else {}
            details = failure.details | location | {"state": self.state.name}
            self.cursor.record("EvaluationFailed", details)

    def _check_size(self, assigned: dict[str, str], variables: dict[str, Any]) -> None:
        is_over = sum(map(size, assigned.values())) > MAX_PAYLOAD_BYTES
        if len(variables) * MAX_PAYLOAD_BYTES > MOST_VARIABLE_BYTES:
            is_over |= size(dumps(variables)) > MOST_VARIABLE_BYTES
        if is_over:
            cause = f"The variables that '{self.state.name}' assigned exceed the size limit."
            raise Fatal("States.DataLimitExceeded", cause)


def over_the_limit(name: str, kind: type[Failure] = Failure) -> Failure:
    return kind(
        "States.DataLimitExceeded",
        f"The state/task '{name}' returned a result with a size exceeding the maximum number of "
        "bytes service limit.",
    )
