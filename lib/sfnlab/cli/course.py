"""`sfnlab lab` and `sfnlab run`."""

import ast
import signal
import sys
import tempfile
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from sfnlab.cli.emulator import emulator_errors_as_messages
from sfnlab.cli.outputs import protect
lazy from sfnlab.course import COURSE, copies, lessons
lazy from sfnlab.emulator import instance
lazy from sfnlab.runner import jupyterlab
lazy from sfnlab.runner.batch import outputs_of, run_all
lazy from sfnlab.runner.plan import BadRun, make_plans


class LabCommand(TyperCommand):
    """Keeps what follows `--` for JupyterLab, so that none of it is taken for the folder."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        cut = args.index("--") if "--" in args else len(args)
        ctx.meta["jupyter options"] = args[cut + 1 :]
        return super().parse_args(ctx, args[:cut])


@emulator_errors_as_messages()
def lab(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", file_okay=False)] = Path(
        "sfnlab-course"
    ),
) -> None:
    """Copy the course to DIR, or update it there, and open it in JupyterLab.

    Your own work in DIR is never overwritten. Options after -- go to JupyterLab.
    """
    try:
        notes = copies.update(folder)
    except OSError as error:
        raise typer.BadParameter(f"cannot write to {folder}: {error.strerror}") from None
    for note in *notes, "Starting LocalStack and JupyterLab. Press Ctrl-C twice to stop them.":
        typer.echo(note)
    first, options = lessons()[0].name, context.meta.get("jupyter options", [])
    with instance.running() as connection, tempfile.TemporaryDirectory() as settings:
        jupyter = jupyterlab.start(folder, first, connection, Path(settings), options)
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # JupyterLab hears it too, and asks first
        for ending in signal.SIGTERM, signal.SIGHUP:
            signal.signal(ending, lambda *_: jupyter.terminate())
        raise typer.Exit(jupyter.wait())


class RunCommand(TyperCommand):
    """Takes papermill's `-p NAME VALUE`: typer has no repeatable option of two words."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words, joined = iter(args), []
        for word in words:
            joined.append(word)
            if word in ("-p", "--parameter"):
                name, value = next(words, None), next(words, None)
                if value is None:
                    ctx.fail(f"{word} takes a name and a value, as in: -p requests 3500")
                joined.append(f"{name}={value}")
        return super().parse_args(ctx, joined)


@emulator_errors_as_messages()
def run(
    notebooks: Annotated[
        list[Path] | None, typer.Argument(help="Notebooks or folders. The default is the course.")
    ] = None,
    parameters: Annotated[
        list[str] | None,
        typer.Option("-p", "--parameter", metavar="NAME VALUE", help="Set a notebook parameter."),
    ] = None,
    output: Annotated[Path, typer.Option(file_okay=False, help="The report's folder.")] = Path(
        "build"
    ),
    solutions: Annotated[bool, typer.Option(help="Fill in the exercises, and check them.")] = True,
    jobs: Annotated[int, typer.Option(min=1, help="Notebooks to run at a time.")] = 3,
    cell_timeout: Annotated[int, typer.Option(min=1, help="Seconds until a cell has hung.")] = 300,
) -> None:
    """Run notebooks under papermill, and write an HTML report and JUnit XML."""
    # jsonschema would build this grammar as nbformat loads. That takes a second, and goes unused.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]

    values = {name: _value(text) for name, _, text in (p.partition("=") for p in parameters or [])}
    try:
        plans = make_plans(notebooks or [COURSE], values, solutions)
    except BadRun as error:
        typer.echo(error, err=True)
        raise typer.Exit(2) from None
    protect([plan.file for plan in plans], outputs_of(plans, output))
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as after Ctrl-C
    results = run_all(plans, output, jobs, cell_timeout)
    failed = sum(result.failure is not None for result in results)
    typer.echo(f"Report: {output / 'index.html'}")
    typer.echo(f"notebooks: {len(results) - failed} passed, {failed} failed")
    raise typer.Exit(1 if failed else 0)


def _value(text: str) -> object:
    try:
        return ast.literal_eval(text)
    except ValueError, SyntaxError:
        return text
