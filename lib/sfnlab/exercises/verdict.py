"""Turns a function that tests a learner's answer into a check that shows a verdict."""

import contextlib
import functools
import html
import sysconfig
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, ParamSpec

from botocore.exceptions import BotoCoreError, ClientError

from sfnlab.asl.history import hide_tokens
from sfnlab.emulator.errors import EmulatorError
from sfnlab.workshop.kernel import RUN_FROM_THE_TOP, plain_message
from sfnlab.workshop.lesson import Lesson

VERDICT_MIME_TYPE = "application/vnd.sfnlab.verdict+json"
HEADINGS = {
    "todo": ("○ Not done yet.", "#888888"),
    "wrong": ("✗ Not quite.", "#D55E00"),
    "right": ("✓ Right.", "#009E73"),
    "broken": ("! The check could not finish.", "#E69F00"),
}
LIBRARIES = (str(Path(__file__).parents[1]), "<frozen", *sysconfig.get_paths().values())

P = ParamSpec("P")


class WrongAnswer(Exception):
    """What the answer did wrong, in words for the learner."""


@dataclass(frozen=True, repr=False)
class Verdict:
    result: Literal["todo", "wrong", "right", "broken"]
    message: str

    def __repr__(self) -> str:
        return f"{HEADINGS[self.result][0]} {self.message}"

    def _repr_mimebundle_(self, **_: object) -> dict[str, object]:
        heading, colour = HEADINGS[self.result]
        return {
            "text/html": (
                f'<div class="tex2jax_ignore mathjax_ignore" style="border-left:4px solid {colour};'
                f'padding:.5em 1em;white-space:pre-wrap"><b>{heading}</b> '
                f"{html.escape(self.message)}</div>"
            ),
            # `sfnlab run` reads this to tell whether a solution passed.
            VERDICT_MIME_TYPE: {"result": self.result, "message": self.message},
        }


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise WrongAnswer(otherwise)


def exercise[**P](test: Callable[P, str]) -> Callable[P, Verdict]:
    """`test` returns what a right answer shows, and calls `require` on the way.

    An answer is not done while it holds a `...` or raises NotImplementedError.
    """

    @functools.wraps(test)
    def check(*args: P.args, **kwargs: P.kwargs) -> Verdict:
        labs = [lab for arg in args if isinstance(lab := getattr(arg, "lab", arg), Lesson)]
        try:
            if _has_blank([args, kwargs]):
                raise NotImplementedError
            if any(lab.is_cleaned_up for lab in labs):
                return Verdict("todo", f"The lesson's last cell has cleaned up. {RUN_FROM_THE_TOP}")
            with _stopping_what_it_starts(labs[0]) if labs else contextlib.nullcontext():
                return Verdict("right", test(*args, **kwargs))
        except NotImplementedError:
            return Verdict("todo", "Fill in the cell above, run it, then run this check again.")
        except EmulatorError as error:
            return Verdict("todo", str(error))
        except Exception as error:
            return _blame(error)

    return check


def _blame(error: Exception) -> Verdict:
    raised = f"{type(error).__name__}: {plain_message(error)}"
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame.line for frame in frames if not frame.filename.startswith(LIBRARIES)]
    if theirs and not isinstance(error, WrongAnswer):
        line = f"\nThat was at: {hide_tokens(theirs[-1])}" if theirs[-1] else ""
        return Verdict("wrong", f"Running your answer raised {raised}{line}")
    if isinstance(error, ClientError) and error.operation_name == "CreateStateMachine":
        why = error.response["Error"]["Message"]
        return Verdict("wrong", f"Step Functions refuses your definition. {why}")
    if isinstance(error, WrongAnswer | SyntaxError | TimeoutError | BotoCoreError | ClientError):
        return Verdict("wrong", plain_message(error))
    where = f"{Path(frames[-1].filename).name}, line {frames[-1].lineno}"
    return Verdict(
        "broken",
        f"This says nothing about your answer: the check's own code raised {raised} ({where}). "
        "Compare yours with the one in the solutions folder.",
    )


@contextlib.contextmanager
def _stopping_what_it_starts(lab: Lesson) -> Iterator[None]:
    sfn = lab.client("stepfunctions")

    def running() -> set[str]:
        return {
            execution["executionArn"]
            for machine in sfn.list_state_machines(maxResults=1000)["stateMachines"]
            if machine["type"] == "STANDARD" and machine["name"].startswith(lab.name(""))
            for execution in sfn.list_executions(
                stateMachineArn=machine["stateMachineArn"], statusFilter="RUNNING", maxResults=1000
            )["executions"]
        }

    before = running()
    try:
        yield
    finally:
        for arn in running() - before:
            sfn.stop_execution(executionArn=arn)


def _has_blank(answer: object) -> bool:
    if isinstance(answer, dict):
        return _has_blank(list(answer.items()))
    if isinstance(answer, list | tuple | set):
        return any(map(_has_blank, answer))
    return answer is ...
