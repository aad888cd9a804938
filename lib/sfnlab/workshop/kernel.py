"""What a lesson does to its IPython kernel: a magic, readable errors and live output."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from types import TracebackType
from typing import Any

from botocore.exceptions import ClientError, ParamValidationError
from IPython.core.error import UsageError
from IPython.core.getipython import get_ipython
from IPython.display import DisplayHandle, display

from sfnlab.asl.history import hide_tokens
from sfnlab.emulator.errors import EmulatorError
from sfnlab.views.reader import has_a_reader
from sfnlab.workshop.function_code import DeployError
lazy from sfnlab.workshop.handlers import Handlers

RUN_FROM_THE_TOP = "Choose Run > Run All Above Selected Cell, then run this cell again."
MISSING = "NotFound", "DoesNotExist", "NonExistent", "NoSuch"


@contextlib.contextmanager
def status_line() -> Iterator[Callable[[str], None]]:
    """A line under the running cell, which goes away at the end."""
    handle: Any = DisplayHandle()
    shown = ""

    def show(text: str) -> None:
        nonlocal shown
        if (
            text != shown
            and threading.current_thread() is threading.main_thread()
            and has_a_reader()
        ):
            (handle.update if shown else handle.display)({"text/plain": text}, raw=True)
            shown = text

    try:
        yield show
    finally:
        if shown:
            handle.update({"text/html": ""}, raw=True)


def keep_showing(draw: Callable[[], dict[str, str]], changes: Callable[[], Iterator[None]]) -> None:
    """Displays `draw()`, and in a live notebook redraws it at each of `changes()`."""
    if not has_a_reader():
        display(draw(), raw=True)
        return
    upcoming = changes()
    handle = display(draw(), raw=True, display_id=True)

    def follow() -> None:
        with contextlib.suppress(ClientError, EmulatorError):  # the last picture stays
            for _ in upcoming:
                handle.update(draw(), raw=True)

    threading.Thread(target=follow, daemon=True).start()


def equip(handlers: Handlers) -> None:
    """Adds the %%handler magic, which fills `handlers`, and shortens the everyday errors."""

    def handler(line: str, cell: str) -> None:
        """Keeps this cell, without running it, as the index.py of the named Lambda function."""
        if len(line.split()) != 1:
            raise UsageError("Give the function one name, as in: %%handler worker")
        try:
            updated = handlers.edit(line.strip(), cell)
        except SyntaxError as error:
            where = f"line {error.lineno} of the handler: {(error.text or '').strip()}"
            raise UsageError(f"{error.msg}, at {where}") from None
        for function in updated:
            print(f"The function {function} now runs this code.")

    if shell := get_ipython():
        shell.register_magic_function(handler, "cell")
        load_ipython_extension(shell)


def load_ipython_extension(shell: Any) -> None:
    """`sfnlab lab` has each kernel call this as it starts, before any cell has run."""
    plain = ClientError, ParamValidationError, EmulatorError, TimeoutError, DeployError
    shell.set_custom_exc((*plain, AssertionError, NameError, KeyboardInterrupt), _show_briefly)


def plain_message(error: BaseException) -> str:
    return hide_tokens(str(error)).replace(" (reached max retries: 0)", "")


def _show_briefly(
    shell: Any, kind: type, error: BaseException, _: TracebackType, **__: Any
) -> None:
    message = plain_message(error)
    if isinstance(error, KeyboardInterrupt):
        message = "You stopped this cell. Any workflow it started runs on; you can run it again."
    elif isinstance(error, NameError):
        message = (
            f"{message.rstrip('.')}. If that is no typo, its cell has not run. {RUN_FROM_THE_TOP}"
        )
    elif isinstance(error, AssertionError):
        message += (
            f"\nA changed setting, or cells run out of order, can do this. {RUN_FROM_THE_TOP}"
        )
    elif isinstance(error, ClientError) and any(word in kind.__name__ for word in MISSING):
        message += f"\nIt is not created yet, or was cleaned up. {RUN_FROM_THE_TOP}"
    shell._showtraceback(kind, error, [f"\x1b[31m{kind.__name__}\x1b[0m: {message}"])
