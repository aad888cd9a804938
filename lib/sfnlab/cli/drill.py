"""`sfnlab drill`."""

import json
import shlex
import tokenize
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from sfnlab.cli.emulator import emulator_errors_as_messages
lazy from sfnlab.drills import DRILLS, FirstDraft, Scoreboard
lazy from sfnlab.drills.explorer import Case, explore, play
lazy from sfnlab.drills.explorer.stories import STORIES
lazy from sfnlab.drills.first_draft import HANDLERS
lazy from sfnlab.drills.side_by_side import new_lab, side_by_side
lazy from sfnlab.vendor.plans import guarantees_named
lazy from sfnlab.views.drill_terminal import print_exploration, print_scoreboard, progress_bars
lazy from sfnlab.workshop import Lesson
lazy from sfnlab.workshop.deployment import REFERENCE, Deployment, Pipeline, pipeline_folder
lazy from sfnlab.workshop.function_code import DeployError

DEFAULT_PAIRS = 100


@emulator_errors_as_messages()
def drill(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            help="Run only drills, or the explorer's stories, with one of these in their name.",
            metavar="[WORD]...",
        ),
    ] = None,
    handler: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=FILE",
            help="Also drill the first draft with your own starter, worker or webhook in it.",
        ),
    ] = None,
    pipeline: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Test your copy of the pipeline, not ours.")
    ] = None,
    vendor_lacks: Annotated[
        list[str] | None,
        typer.Option(
            metavar="GUARANTEE",
            help="Play vendors with no standard-signature, idempotency-key, cancellation or "
            "webhook. Repeat it for more than one.",
        ),
    ] = None,
    explore: Annotated[
        bool, typer.Option("--explore", help="Try every fault at every call, and then pairs.")
    ] = False,
    pairs: Annotated[
        int | None,
        typer.Option(
            min=0, max=100_000, help=f"How many pairs to explore. Usually {DEFAULT_PAIRS}."
        ),
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Explore other pairs.")] = None,
    replay: Annotated[
        str | None, typer.Option(metavar="CASE", help="Play one of the explorer's cases again.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Cause real faults in lesson 05's first draft and the reference pipeline, or in your own.

    The exit status is 1 if the reference, your copy or a handler of yours fails.
    """
    if handler and (pipeline or vendor_lacks or explore or replay):
        raise typer.BadParameter("--handler changes the first draft, so it takes no other option.")
    if not explore and (pairs is not None or seed is not None):
        raise typer.BadParameter("--pairs and --seed need --explore.")
    with _bad_input():
        lacks = sorted(guarantees_named(vendor_lacks or []))
        source = pipeline and pipeline_folder(pipeline)
    if not source:
        _mention_a_copy_here()
    deploy = partial(Pipeline, source=source, vendor_lacks=lacks)
    options = [f"--pipeline={pipeline}"] * bool(source) + [f"--vendor-lacks={x}" for x in lacks]

    if replay is not None:
        has_failed = _replay(deploy, replay, as_json)
    elif explore:
        pairs = DEFAULT_PAIRS if pairs is None else pairs
        seed = 1 if seed is None else seed
        command = shlex.join(["sfnlab", "drill", *options, "--replay"])
        has_failed = _explore(deploy, names or [], pairs, seed, command, as_json)
    else:
        columns = {} if options else _drafts(dict(map(_read_handler, handler or [])))
        board = _run(columns | {"yours" if source else "reference": deploy}, names or [])
        _print_board(board, source, as_json)
        has_failed = any(board.failures(each) for each in board.results if each != "first draft")
    if has_failed:
        raise typer.Exit(1)


@contextmanager
def _bad_input() -> Iterator[None]:
    try:
        yield
    except (DeployError, ValueError) as error:
        raise typer.BadParameter(str(error)) from None


def _mention_a_copy_here() -> None:
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / "src/app/callbacks.py").is_file() and not folder.samefile(REFERENCE):
            option = shlex.join(["--pipeline", str(folder)])
            typer.echo(f"This tests our pipeline. To test your copy, add {option}", err=True)


def _choose(words: list[str], names: list[str], what: str) -> list[str]:
    words = [word.lower().replace("_", " ").replace("-", " ") for word in words]
    for word in words:
        if not any(word in name for name in names):
            raise typer.BadParameter(f"No {what} matches {word!r}. They are: {', '.join(names)}.")
    return [name for name in names if not words or any(word in name for word in words)]


def _read_handler(option: str) -> tuple[str, str]:
    name, _, path = option.partition("=")
    if name.lower() not in HANDLERS or not path:
        raise typer.BadParameter(f"Write --handler NAME=FILE, with one of {', '.join(HANDLERS)}.")
    try:
        with tokenize.open(Path(path).expanduser()) as file:
            source = file.read()
        defined = compile(source, path, "exec").co_names
    except (OSError, SyntaxError, ValueError) as error:
        raise typer.BadParameter(f"Cannot use {path}: {error}") from None
    if "handler" not in defined:
        raise typer.BadParameter(f"{path} must define handler(event, context).")
    return name.lower(), source


def _drafts(handlers: dict[str, str]) -> dict[str, Callable[[Lesson], Deployment]]:
    yours = {"yours": lambda lab: FirstDraft(lab).using(**handlers)} if handlers else {}
    return {"first draft": FirstDraft, **yours}


def _run(columns: dict[str, Callable[[Lesson], Deployment]], words: list[str]) -> Scoreboard:
    drills, board = _choose(words, list(DRILLS), "drill"), Scoreboard()
    board.results = {column: {} for column in columns}

    def run(column: str) -> None:
        with _bad_input():
            deployment = columns[column](new_lab())
        board.run(column, deployment, drills, partial(show, column.capitalize()))

    with progress_bars() as show:
        side_by_side([partial(run, column) for column in columns])
    return board


def _print_board(board: Scoreboard, source: Path | None, as_json: bool) -> None:
    if not as_json:
        print_scoreboard(board.rows(), {column: board.tested[column] for column in board.results})
        return
    rows = [
        {"drill": name}
        | {column.replace(" ", "_"): mark for column, (mark, _) in row.items()}
        | ({"pipeline": str(source)} if source else {})
        for name, row in board.rows().items()
    ]
    typer.echo(json.dumps(rows, indent=2))


def _explore(
    deploy: Callable[[Lesson], Pipeline],
    words: list[str],
    pairs: int,
    seed: int,
    command: str,
    as_json: bool,
) -> bool:
    stories = _choose(words, list(STORIES), "story")
    with progress_bars() as show, _bad_input():
        summary = explore(deploy, pairs, seed, stories, show).summary(command)
    if as_json:
        typer.echo(json.dumps(summary, indent=2))
    else:
        print_exploration(summary)
    return bool(summary["findings"])


def _replay(deploy: Callable[[Lesson], Pipeline], text: str, as_json: bool) -> bool:
    with _bad_input():
        case, pipeline = Case.parse(text), deploy(new_lab())
    (played,) = play(pipeline, [case])
    story = played.story(most_lines=None)
    if not played.met_its_faults:
        story.append("The request never made a call that the case names, so it met no fault there.")
    if as_json:
        shown = {"tested": pipeline.title, "story": story, "breaches": played.breaches}
        typer.echo(json.dumps(shown, indent=2))
    else:
        verdict = [f"✗ {breach}" for breach in played.breaches] or ["✓ The promise was kept."]
        typer.echo("\n".join([f"Tested {pipeline.title}.", *story, *verdict]))
    return bool(played.breaches)
