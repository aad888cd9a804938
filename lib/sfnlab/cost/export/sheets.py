"""Opens a file as tables of text, whose rows are numbered as a spreadsheet numbers them."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, CellError

from sfnlab.asl.text import MEGABYTE, read_text
from sfnlab.cost.errors import BadInput, unknown

HEAD_ROWS, CHUNK_ROWS = 200, 100_000
WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
LARGEST_TEXT_MB, LARGEST_WORKBOOK_MB = 500, 50
EXECUTION_FIELDS = ["name", "status", "startDate", "stopDate"]


class Sheet(NamedTuple):
    name: str
    head: list[list[str]]  # the first rows
    chunks: Iterable[pd.DataFrame]  # all the rows
    delimiter: str = ""
    note: str = ""


def sheets(path: Path, wanted: str) -> list[Sheet]:
    if not path.is_file():
        raise BadInput(f"there is no file at {path}.")
    if path.suffix.lower() in WORKBOOKS:
        return _workbook(path, wanted)
    text = read_text(path, LARGEST_TEXT_MB)
    if "\0" in text[:MEGABYTE]:
        raise BadInput("it is not text. Save it as CSV, or as .xlsx.")
    is_json = path.suffix.lower() == ".json" or re.match(r"\s*(\{|\[\s*[\[{])", text)
    return [_executions(text) if is_json else _csv(text)]


def _csv(text: str) -> Sheet:
    def head(delimiter: str) -> list[list[str]]:
        lines = io.StringIO(text[: csv.field_size_limit()], newline="")
        return list(
            islice(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), HEAD_ROWS)
        )

    def evenness(delimiter: str) -> int:
        """How many rows it splits into the same number of cells."""
        widths = Counter(len(row) for row in head(delimiter) if len(row) > 1)
        return max(widths.values(), default=0)

    # The comma comes last and so loses a tie, because it may be a decimal mark.
    delimiter = max("\t;|,", key=evenness)
    delimiter = delimiter if evenness(delimiter) else ","
    width = max(map(len, head(delimiter)), default=0)
    return Sheet("", head(delimiter), _chunks(text.encode(), delimiter, width), delimiter)


def _chunks(data: bytes, delimiter: str, width: int) -> Iterator[pd.DataFrame]:
    try:
        for chunk in pd.read_csv(
            io.BytesIO(data),
            sep=delimiter,
            names=range(width + 1),  # one spare, to catch a row that is too long
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            chunksize=CHUNK_ROWS,
        ):
            yield chunk.set_axis(chunk.index + 1)
    except pd.errors.ParserError as error:
        why = str(error).rpartition("C error: ")[2].strip()
        raise BadInput(f"it is not CSV ({why}). Is a quote unclosed, or missing?") from None


def _workbook(path: Path, wanted: str) -> list[Sheet]:
    if path.stat().st_size > LARGEST_WORKBOOK_MB * MEGABYTE:
        raise BadInput(f"it is over {LARGEST_WORKBOOK_MB} MB. A sample gives the same answer.")
    try:
        with CalamineWorkbook.from_path(path) as book:
            names = [name for name in book.sheet_names if wanted in ("", name.strip().lower())]
            if not names:
                raise unknown("sheet", wanted, book.sheet_names)
            found = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    except (OSError, CalamineError) as error:
        raise BadInput(f"cannot read it: {error}") from None
    # Read through pandas, an error such as #DIV/0! would be blank, like a request with no end.
    return [
        _sheet(sheet.name, sheet.iter_rows(preserve_errors=True) if sheet.height else ())
        for sheet in found
    ]


def _executions(text: str) -> Sheet:
    try:
        document = json.loads(text)
        runs = document["executions"] if isinstance(document, dict) else document
        rows = [[run.get(name) or "" for name in EXECUTION_FIELDS] for run in runs]
    except json.JSONDecodeError as error:
        raise BadInput(f"line {error.lineno} is not JSON ({error.msg}).") from None
    except KeyError, TypeError, AttributeError, RecursionError:
        rows = []
    if not any(started for _, _, started, _ in rows):
        raise BadInput("JSON must be the output of aws stepfunctions list-executions, not empty.")
    note = "Each is a whole execution, so it includes the other states and any poller's delay."
    return _sheet("", [EXECUTION_FIELDS, *rows])._replace(note=note)


def _sheet(name: str, cells: Iterable[Iterable[object]]) -> Sheet:
    rows = [list(map(_text, row)) for row in cells]
    table = pd.DataFrame(rows, range(1, len(rows) + 1), dtype=object)
    return Sheet(name, rows[:HEAD_ROWS], [table])


def _text(cell: object) -> str:
    if isinstance(cell, timedelta):
        return f"{cell.total_seconds():f}s"
    return cell.value if isinstance(cell, CellError) else str(cell)
