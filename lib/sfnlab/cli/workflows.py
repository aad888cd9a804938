"""`sfnlab check`: the user's own definitions."""

import json
import shutil
import textwrap
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

lazy from sfnlab.asl.files import check_paths
lazy from sfnlab.asl.findings import Finding
lazy from sfnlab.asl.history import hide_tokens
lazy from sfnlab.asl.readers.workflow import Workflow
lazy from sfnlab.cost.errors import BadInput
lazy from sfnlab.cost.prices import Prices

COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Region = Annotated[str, typer.Option(help="The region whose prices to use.")]


def check(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE_OR_FOLDER...",
            help="Definitions, templates, serverless.yml, Terraform files, or folders of them.",
        ),
    ],
    express: Annotated[
        bool, typer.Option("--express", help="Check them as Express workflows.")
    ] = False,
    skip_others: Annotated[
        bool, typer.Option("--skip-others", help="Skip named files that hold no workflow.")
    ] = False,
    region: Region = "us-east-1",
    as_json: AsJson = False,
) -> None:
    """Find integration-pattern mistakes in your own workflows."""
    checked = check_paths(paths, express, _prices(region)["transitions"].unit_price, skip_others)
    findings = [finding for _, found in checked for finding in found]
    for workflow, found in checked:
        if workflow.problem and workflow.problem.severity == "error":
            _say(f"{workflow.file}: {workflow.problem.why}", err=True)
        elif found and not as_json:
            _print_findings(workflow, found)
    if as_json:
        records = [_record(workflow, finding) for workflow, found in checked for finding in found]
        typer.echo(json.dumps(records, indent=2))
    else:
        _say(_summary(checked))
    if any(finding.rule == "unreadable" for finding in findings):
        raise typer.Exit(2)
    raise typer.Exit(int(any(finding.severity != "note" for finding in findings)))


def _prices(region: str) -> Prices:
    try:
        return Prices.of(region)
    except BadInput as error:
        _say(str(error), err=True)
        raise typer.Exit(2) from None


def _summary(checked: list[tuple[Workflow, list[Finding]]]) -> str:
    read = [found for workflow, found in checked if not workflow.problem]
    severities = Counter[str](finding.severity for found in read for finding in found)
    tally = ", ".join(_some(severities[name], name) for name in COLOURS if severities[name])
    summary = f"Checked {_some(len(read), 'workflow')}: {tally or 'no findings'}."
    if missed := len(checked) - len(read):
        summary += f" {_some(missed, 'workflow')} not checked."
    return summary


def _record(workflow: Workflow, finding: Finding) -> dict[str, str | None]:
    return {
        "file": str(workflow.file),
        "state": finding.state,
        "rule": finding.rule,
        "severity": finding.severity,
        "message": finding.message,
    }


def _print_findings(workflow: Workflow, findings: list[Finding]) -> None:
    """States with the very same finding share its explanation."""
    states: dict[Finding, list[str | None]] = {}
    for finding in findings:
        states.setdefault(replace(finding, state=None), []).append(finding.state)
    _say(f"{workflow.file} ({workflow.name})" if workflow.name else str(workflow.file), bold=True)
    width = min(100, shutil.get_terminal_size().columns) - 4
    for finding, names in states.items():
        for name in names:
            heading = f"  {finding.severity} {finding.rule}" + (f' in "{name}"' if name else "")
            _say(heading, colour=COLOURS[finding.severity])
        for part in finding.paragraphs:
            for line in textwrap.wrap(part, width, break_long_words=False, break_on_hyphens=False):
                _say(f"    {line}")
    _say("")


def _say(line: str, colour: str | None = None, bold: bool | None = None, err: bool = False) -> None:
    """Names come from users' files, so no control character may reach the terminal."""
    printable = "".join(c if c.isprintable() else " " for c in hide_tokens(line))
    typer.secho(printable, fg=colour, bold=bold, err=err)


def _some(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
