"""`sfnlab graph`: a definition or a saved history as a picture."""

from pathlib import Path
from typing import Annotated, NoReturn

import typer

from sfnlab.cli.outputs import protect
lazy from sfnlab.asl.check import check_definition
lazy from sfnlab.asl.definition import walk
lazy from sfnlab.asl.drawable import read_drawable
lazy from sfnlab.asl.text import Unreadable
lazy from sfnlab.views.execution.graph import MAX_STATES, graph_svg
lazy from sfnlab.views.execution.svg import as_file


def graph(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            help="A file that `check` reads, a saved history, or one of each.",
        ),
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The SVG file to write. Without it, it is printed."),
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="Which workflow to draw, if the file has several.")
    ] = None,
) -> None:
    """Draw a workflow with its findings, or the path that an execution took."""
    if output and output.suffix.lower() != ".svg":
        _refuse(f"The picture is an SVG, so {output} must end in .svg.")
    try:
        workflow, events = read_drawable(files, name)
    except Unreadable as error:
        _refuse(str(error))
    protect([*files, workflow.file], [output])
    if (states := len(list(walk(workflow.definition)))) > MAX_STATES:
        _refuse(f"{states:,} states are too many to draw. The limit is {MAX_STATES}.")
    findings = [] if events else check_definition(workflow.definition, workflow.express)
    picture = as_file(graph_svg(workflow.definition, events, findings)).encode()
    if output is None:
        typer.echo(picture, nl=False)
        return
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_bytes(picture)
    except OSError as error:
        _refuse(f"Could not write {output}: {error.strerror}.")
    typer.echo(f"Wrote {output}")


def _refuse(why: str) -> NoReturn:
    typer.echo("".join(c if c.isprintable() else " " for c in why), err=True)
    raise typer.Exit(2)
