"""Reads waits from a user's export: CSV, a workbook, or the JSON of `list-executions`."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sfnlab.asl.text import Unreadable
from sfnlab.cost.errors import BadInput
from sfnlab.cost.export import values
from sfnlab.cost.export.columns import Layout, find_layout
from sfnlab.cost.export.sheets import Sheet, sheets
from sfnlab.cost.export.timestamps import elapsed
from sfnlab.cost.export.values import Cells, Options, each
from sfnlab.cost.waits import Observed
from sfnlab.cost.wording import duration

MOST_ROWS = 2_000_000
SUMMARIES = [
    spell(label) + ending
    for label in ("total", "totals", "grand total", "subtotal", "sum", "average", "mean", "median")
    for spell in (str.lower, str.upper, str.title, str.capitalize)
    for ending in ("", ":", " ")
]
FAILURES = ("fail", "abort", "timed", "timeout", "cancel", "error", "pending_redrive")


def read_waits(file: str | Path, /, **choices: Any) -> Observed:
    """Reads a column of durations, or two of timestamps. `choices` are the fields of `Options`."""
    path, options = Path(file).expanduser(), Options.of(choices)
    try:
        return _read(path, *_only_fit(sheets(path, options.sheet), options), options)
    except (BadInput, Unreadable) as error:
        raise BadInput(f"{path.name}: {error}") from None


def _only_fit(found: list[Sheet], options: Options) -> tuple[Sheet, Layout]:
    fits, refusals = [], []
    for sheet in found:
        try:
            fits.append((sheet, find_layout(sheet.head, options)))
        except BadInput as error:
            refusals.append(f"sheet {sheet.name!r}: {error}" if len(found) > 1 else str(error))
    if len(fits) > 1:
        names = ", ".join(repr(sheet.name) for sheet, _ in fits)
        raise BadInput(f"sheets {names} all hold waits. Name one with --sheet.")
    if not fits:
        raise BadInput("\n".join(refusals))
    return fits[0]


def _read(path: Path, sheet: Sheet, layout: Layout, options: Options) -> Observed:
    rows = pd.concat(_sorted_out(chunk, layout, sheet.delimiter) for chunk in sheet.chunks)
    wanted = rows[~rows[["skip", "summary", "failed"]].any(axis=1)]
    columns: list[Cells] = [wanted[index].rename(layout.names[index]) for index in layout.chosen]
    if len(columns) == 1:
        seconds, unit = values.durations(columns[0], options, sheet.delimiter)
    else:
        seconds, unit = elapsed(columns[0], columns[1], options)
    sums = _sums(seconds, wanted["unnamed"])
    waits, unfinished = seconds[~sums].dropna(), seconds.index[seconds.isna()]
    if waits.empty:
        raise BadInput("no request in it has finished and succeeded.")

    source = " to ".join(repr(column.name) for column in columns)
    notes = [
        f"Read {len(waits):,} wait{'s' * (len(waits) > 1)} from {source} in {path.name}, "
        f"{unit}. The median is {duration(waits.median())}, "
        f"and the longest {duration(waits.max())}.",
        *filter(None, [sheet.note]),
    ]
    gaps = rows.index[rows["skip"] & (len(layout.names) == 1) & (rows.index < seconds.index[-1])]
    for numbers, what, so in (
        (rows.index[rows["summary"]].union(seconds.index[sums]), "as a total or a summary", ""),
        (rows.index[rows["failed"]], "that did not succeed", ""),
        (unfinished, "with no end yet", ", so the true waits are probably longer"),
        (gaps, "with no value", ", which may be requests with no end yet"),
    ):
        if len(numbers):
            where = f"{'the first is ' * (len(numbers) > 1)}row {numbers[0]}"
            notes.append(f"Left out {len(numbers):,} {what} ({where}){so}.")
    return Observed(waits, len(unfinished), notes, path)


def _sorted_out(chunk: pd.DataFrame, layout: Layout, delimiter: str) -> pd.DataFrame:
    """The chosen columns, with flags on the rows that are not requests that succeeded."""
    width, rows = len(layout.names), chunk[chunk.index > layout.header_row]
    if len(chunk) and chunk.index[-1] > MOST_ROWS + layout.header_row:
        raise BadInput(f"it has over {MOST_ROWS:,} rows. A sample gives the same answer.")
    for column in rows.columns[width:]:
        if (extra := each(rows[column], str.strip) != "").any():
            raise BadInput(
                f"row {extra.idxmax()} has more cells than there are columns. "
                f"Does a value hold {delimiter!r} without quotes around it?"
            )
    unnamed = rows[0].isin(["", " "])
    header = [*layout.header, ""][0]
    odd = rows[unnamed | rows[0].isin([header, *SUMMARIES])].iloc[:, :width]
    flags = {
        "skip": odd.isin(["", " "]).all(axis=1) | (odd == (layout.header or None)).all(axis=1),
        "summary": odd.isin(SUMMARIES).any(axis=1),
        "unnamed": unnamed,
        "failed": pd.Series(False),
    }
    if layout.status is not None:
        flags["failed"] = each(rows[layout.status], lambda cell: cell.lower().startswith(FAILURES))
    filled = {name: flag.reindex(rows.index, fill_value=False) for name, flag in flags.items()}
    return rows[layout.chosen].assign(**filled)


def _sums(seconds: pd.Series[float], unnamed: Cells) -> Any:
    """Finds a total that has no label: it has no name or ends a long column, and it adds up."""
    suspects = unnamed | (seconds.index.isin(seconds.index[-3:]) & (len(seconds) > 5))
    # It is half of the column down to itself, or of the whole column.
    adds_up = [np.isclose(2 * seconds, whole, 1e-3) for whole in (seconds.cumsum(), seconds.sum())]
    return suspects & np.logical_or(*adds_up) & (seconds > 0) & ((seconds > 0).sum() > 2)
