"""`sfnlab price`: what the user's own executions cost, and what their poll loops do."""

import json
from pathlib import Path
from typing import Annotated

import typer

from sfnlab.cli.outputs import protect
from sfnlab.cost.errors import BadInput
lazy from sfnlab.asl.count import count
lazy from sfnlab.asl.saved_history import history_files, read_history
lazy from sfnlab.asl.text import Unreadable
lazy from sfnlab.cost.prices import TABLE, Prices
lazy from sfnlab.cost.rewrite import Month
lazy from sfnlab.views.bill import Bill
lazy from sfnlab.views.cost import reports, terminal
lazy from sfnlab.views.cost.pages import price_page


def price(
    histories: Annotated[
        list[Path],
        typer.Argument(
            metavar="HISTORY_OR_FOLDER...", help="Saved output of get-execution-history."
        ),
    ],
    requests: Annotated[
        str | None,
        typer.Option(metavar="N", help="Executions a month. The histories are a sample of them."),
    ] = None,
    region: Annotated[str, typer.Option(help="The region whose prices to use.")] = "us-east-1",
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a page to share.")
    ] = None,
) -> None:
    """Price your own executions, and what rewriting their poll loops would save."""
    files = history_files(histories)
    protect([*files, TABLE], [html])
    sampled = requests is not None or (any(map(Path.is_dir, histories)) and not as_json)
    try:
        bills = _read(files, Prices.of(region))
        if bills and (sampled or html):
            month = Month([bill.count for bill in bills.values()], requests, region)
            if html:
                html.write_text(price_page(month), encoding="utf-8")
    except (BadInput, OSError) as error:
        _say(f"Error: {error}", err=True)
        raise typer.Exit(2) from None

    if as_json:
        records = [{"file": str(path), **bill.as_dict()} for path, bill in bills.items()]
        whole = {**(month.as_dict() if bills and sampled else {}), "executions": records}
        typer.echo(json.dumps(whole if sampled else records, indent=2))
    elif sampled and bills:
        terminal.print_report(reports.rewrite(month))
    else:
        _print_each(bills)
    raise typer.Exit(2 if len(bills) < len(files) else 0)


def _read(files: list[Path], prices: Prices) -> dict[Path, Bill]:
    """Reports each file that cannot be read, and goes on with the others."""
    bills = {}
    for path in files:
        try:
            bills[path] = Bill(count(read_history(path)), prices)
        except Unreadable as error:
            _say(f"{path}: {error}", err=True)
    return bills


def _print_each(bills: dict[Path, Bill]) -> None:
    for path, bill in bills.items():
        _say(str(path), bold=True)
        for name, value in bill.rows():
            _say(f"  {name:<14} {value}")
    if len(bills) > 1:
        total = sum(each.count.transitions for each in bills.values())
        _say(f"In all: {total:,} transitions, ${bill.usd(total):,.6f}.", bold=True)


def _say(line: str, *, bold: bool | None = None, err: bool = False) -> None:
    """Names come from users' files, so no control character may reach the terminal."""
    typer.secho("".join(c if c.isprintable() else " " for c in line), bold=bold, err=err)
