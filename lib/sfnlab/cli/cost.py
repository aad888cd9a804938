"""`sfnlab cost`: a month of each design, for the user's own numbers."""

import csv
import json
import math
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from sfnlab.cli.outputs import protect
from sfnlab.cost.errors import BadInput
lazy from sfnlab.cost import prices
lazy from sfnlab.cost.advice import Timeout, advice, best, caveats
lazy from sfnlab.cost.model import estimates, rows
lazy from sfnlab.cost.prices import Prices
lazy from sfnlab.cost.scenario import Scenario, files_of
lazy from sfnlab.views.cost import reports, terminal
lazy from sfnlab.views.cost.charts import bill
lazy from sfnlab.views.cost.pages import cost_page

Estimates = dict[str, dict[str, Any]]
WORKLOAD, FILE, OUTPUT = "Workload", "When the file of waits is ambiguous", "Output"


def _option(panel: str, metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel=panel)


def cost(
    scenario: Annotated[
        str | None, typer.Argument(help="A TOML file, or a shipped one such as manual-review.")
    ] = None,
    requests: Annotated[
        str | None, _option(WORKLOAD, "N", "Requests a month. Default 3500.")
    ] = None,
    wait: Annotated[
        str | None, _option(WORKLOAD, "TIME", "How long a job takes. Default 4.2h.")
    ] = None,
    shape: Annotated[
        str | None, _option(WORKLOAD, "NAME", "fixed (default), exponential or lognormal.")
    ] = None,
    waits: Annotated[
        Path | None,
        _option(WORKLOAD, "FILE", "Your own waits: CSV, Excel or list-executions JSON."),
    ] = None,
    poll: Annotated[
        str | None, _option(WORKLOAD, "TIME", "The time between polls. Default 5s.")
    ] = None,
    backoff: Annotated[
        str | None, _option(WORKLOAD, "FACTOR", "Grows the interval after each poll. Default 1.")
    ] = None,
    region: Annotated[str | None, _option(WORKLOAD, "NAME", "Default us-east-1.")] = None,
    free_tier: Annotated[
        bool | None, typer.Option(help="Subtract AWS's free tier.", rich_help_panel=WORKLOAD)
    ] = None,
    settings: Annotated[
        list[str] | None,
        _option(WORKLOAD, "KEY=VALUE", "Any key of a scenario, such as job=aws.", "--set"),
    ] = None,
    column: Annotated[str | None, _option(FILE, "NAME", "The column of durations.")] = None,
    start: Annotated[str | None, _option(FILE, "NAME", "The column of start times.")] = None,
    end: Annotated[str | None, _option(FILE, "NAME", "The column of end times.")] = None,
    sheet: Annotated[str | None, _option(FILE, "NAME", "The workbook's sheet.")] = None,
    unit: Annotated[str | None, _option(FILE, "NAME", "ms, s, min, h or d.")] = None,
    decimal: Annotated[str | None, _option(FILE, "MARK", "A point or a comma.")] = None,
    dates: Annotated[str | None, _option(FILE, "ORDER", "day-first or month-first.")] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print JSON, not tables.", rich_help_panel=OUTPUT)
    ] = False,
    csv_file: Annotated[Path | None, _option(OUTPUT, "FILE", "Also write CSV.", "--csv")] = None,
    chart: Annotated[Path | None, _option(OUTPUT, "FILE", "Also draw a PNG, SVG or PDF.")] = None,
    html: Annotated[Path | None, _option(OUTPUT, "FILE", "Also write a page to share.")] = None,
) -> None:
    """Compare a month of polling, .sync and callbacks: the bill, the delay and the limits hit."""
    changes = _given(
        requests=requests,
        wait=wait,
        shape=shape,
        poll=poll,
        backoff=backoff,
        region=region,
        free_tier=free_tier,
    )
    choices = _given(
        column=column, start=start, end=end, sheet=sheet, unit=unit, decimal=decimal, dates=dates
    )
    try:
        if waits:
            changes["waits"] = {"file": waits, **choices}
        elif choices:
            raise BadInput(f"--{next(iter(choices))} describes a file, so it needs --waits FILE.")
        s = Scenario.of(scenario, **(_settings(settings or []) | changes))
        inputs = [*(files_of(scenario) if scenario else []), s.waits.file if s.waits else None]
        protect([*inputs, prices.TABLE], [csv_file, chart, html])
        found = estimates(s)
        if chart:
            bill(s).save(chart)
        if csv_file:
            _write_csv(csv_file, found)
        if html:
            html.write_text(cost_page(s, found), encoding="utf-8")
    except (BadInput, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(2) from None
    if as_json:
        typer.echo(json.dumps(_report(s, found), indent=2, allow_nan=False))
    else:
        terminal.print_report(reports.comparison(s, found))


def _given(**options: Any) -> dict[str, Any]:
    return {key: value for key, value in options.items() if value is not None}


def _settings(pairs: list[str]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for pair in pairs:
        key, equals, value = (part.strip() for part in pair.partition("="))
        if not equals:
            raise BadInput(f"--set takes KEY=VALUE, not {pair!r}.")
        key = key.lower().replace("-", "_")
        if key.startswith("prices."):
            settings.setdefault("prices", {})[key.removeprefix("prices.")] = value
        elif key == "prices":
            raise BadInput("Set one price at a time, as in --set prices.transitions=20.")
        else:
            settings[key] = value
    return settings


def _report(s: Scenario, found: Estimates) -> dict[str, Any]:
    observed = {"waits": s.waits.seconds.size, "unfinished": s.waits.unfinished} if s.waits else {}
    return {
        "workload": {
            "requests": s.requests,
            "mean_wait_s": s.distribution.mean,
            "shape": "observed" if s.waits else s.shape,
            "poll_s": s.poll,
            "backoff": s.backoff,
            "region": s.region,
            "free_tier": s.free_tier,
            "prices_as_of": Prices.of().as_of.isoformat(),
            **observed,
        },
        "designs": {name: _without_nan(each) for name, each in found.items()},
        "recommendation": "\n".join(advice(s, found)),
        "best": {
            "with_workflow": best(s, found, resumes_workflow=True),
            "without_workflow": best(s, found, resumes_workflow=False),
        },
        "timeout": asdict(Timeout.of(s)),
        "notes": caveats(s, found),
        "assumptions": s.model_dump(exclude={"waits", "wait", "shape"}),
    }


def _write_csv(path: Path, found: Estimates) -> None:
    table = rows(found.values())
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, ["design", *table[0]])
        writer.writeheader()
        for name, row in zip(found, table, strict=True):
            writer.writerow({"design": name, **_without_nan(row)})


def _without_nan(row: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: None if isinstance(value, float) and math.isnan(value) else value
        for key, value in row.items()
    }
