"""Reads a column of durations."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import pandas as pd

from sfnlab.cost.durations import LONGEST, UNITS, NoUnit, seconds
from sfnlab.cost.errors import BadInput, unknown
from sfnlab.cost.wording import duration

type Cells = "pd.Series[Any]"  # named after their column, and indexed by row number

CHOICES = {"unit": list(UNITS), "decimal": [".", ","], "dates": ["day-first", "month-first"]}
NO_END = {"", "-", "\N{EN DASH}", "\N{EM DASH}", "n/a", "#n/a", "na", "nat", "null", "none", "\\n"}
NO_END |= {"pending", "running", "waiting", "open", "in progress"}
# Alone, "day" or "second" may be a date or an ordinal, and "m" a month.
SURE_UNITS = {word for word in UNITS if len(word) > 3 and word.endswith("s")} | {"msec", "hrs"}
SURE_AT_THE_END = {"ns", "\N{MICRO SIGN}s", "\N{GREEK SMALL LETTER MU}s", "ms", "s", "sec", "min"}
SURE_AT_THE_END |= {"h", "hr", "d"}
CLOCKS = {"hh:mm": "h", "h:mm": "h", "mm:ss": "min", "m:ss": "min"}

_NUMBER = re.compile(r"[-+]?[\d.,'\s]*\d\.?(e[-+]?\d+)?", re.IGNORECASE)
_QUICK = re.compile(r"(\d+(?:\.\d+)?)(ms|s|min|h|d)")
_GROUPING = re.compile(r"(?<=\d)['\N{RIGHT SINGLE QUOTATION MARK}\s](?=\d{3}(?!\d))")
_MARKED = re.compile(r"(?<![\d:])\d*(?:[.,]\d+)+")
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = {
    ".": re.compile(r"[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d+)?|\d*\.\d+"),
    ",": re.compile(r"[1-9]\d{0,2}(\.\d{3})+(,\d+)?|\d*,\d+"),
}


class Options(NamedTuple):
    """The answers to what a file leaves ambiguous."""

    column: str = ""
    start: str = ""
    end: str = ""
    sheet: str = ""
    unit: str = ""
    decimal: str = ""
    dates: str = ""

    @classmethod
    def of(cls, choices: Mapping[str, Any]) -> Options:
        given = {key: str(value).strip().lower() for key, value in choices.items() if value}
        for key, value in given.items():
            if key not in cls._fields:
                raise unknown("key", key, cls._fields)
            if value not in CHOICES.get(key, [value]):
                raise unknown(key, value, CHOICES[key])
        if "column" in given and given.keys() & {"start", "end"}:
            raise BadInput("Name either a column of durations, or start and end, but not both.")
        return cls(**given)


def fault(cells: Cells, bad: pd.Series[bool], what: str) -> BadInput:
    """Names the first bad cell."""
    row, cell = next(iter(cells.loc[bad.index[bad]].items()))
    return BadInput(f"row {row}, {cells.name!r}: {cell[:40]!r} {what}")


def each(cells: Cells, read: Callable[[str], Any]) -> Cells:
    """Reads each distinct cell once."""
    codes, distinct = pd.factorize(cells)
    return pd.Series([read(cell) for cell in distinct.tolist()]).take(codes).set_axis(cells.index)


def words(name: str) -> list[str]:
    """wait_seconds, WaitSeconds and Wait (seconds) all give wait and seconds."""
    return re.findall(r"(?:[^\W_]|['/])+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def is_blank(cell: str) -> bool:
    return cell.strip().lower() in NO_END


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip()))


def is_length(cell: str) -> bool:
    try:
        return is_number(cell) or seconds(cell.strip().lstrip("-").replace(",", ""), 60) >= 0
    except BadInput:
        return False


def unit_in(name: str) -> str | None:
    """The unit that a header names beyond doubt."""
    found = words(re.sub(r"(?i)(second|minute|hour|day|week)\(s\)", r"\1s", name))
    if re.search(r"(?i)business|work(ing)?[ _]?(day|hour)|\bper\b|[a-z]:[a-z]|\b\d", name):
        return None
    units = [word for word in found if word in SURE_UNITS]
    units += [word for word in found[-1:] if word in SURE_AT_THE_END]
    return units[0] if len({UNITS[word] for word in units}) == 1 else None


def durations(cells: Cells, options: Options, delimiter: str) -> tuple[pd.Series[float], str]:
    """Seconds, with NaN for a request that has no end yet, and the unit that they were read in."""
    unit = options.unit or _clock_in(cells) or unit_in(str(cells.name)) or ""
    mark = options.decimal or _decimal_mark(cells, delimiter)

    def read(cell: str) -> float:
        quick = _QUICK.fullmatch(cell) if mark == "." else None
        if quick and (value := float(quick[1]) * UNITS[quick[2]]) <= LONGEST:
            return value
        try:
            return math.nan if is_blank(cell) else seconds(_plain(cell, mark), UNITS.get(unit))
        except NoUnit:
            raise fault(cells, cells == cell, _readings(_plain(cell, mark))) from None
        except BadInput as error:
            row = (cells == cell).idxmax()
            raise BadInput(f"row {row}, {cells.name!r}: {error}.") from None

    found = pd.Series(math.nan, cells.index)
    if unit and mark == ".":
        found = pd.to_numeric(cells, errors="coerce") * float(UNITS[unit])
    plain = found.between(0, LONGEST)
    found[~plain] = each(cells[~plain], read).astype(float)
    spellings = [word for word in UNITS if UNITS[word] == UNITS.get(unit)]
    return found, f"in {max(spellings, key=len, default='the units that they give')}"


def _clock_in(cells: Cells) -> str | None:
    """The unit before the colon, under a header such as Wait (hh:mm)."""
    forms = [form for form in re.findall(r"[hms:]+", str(cells.name).lower()) if form in CLOCKS]
    # A spreadsheet keeps such a column as fractions of a day, so the header says nothing of those.
    return CLOCKS[forms[0]] if forms and cells.str.contains(":").any() else None


def _readings(cell: str) -> str:
    units = ("h", "min") if ":" in cell else ("ms", "s", "min", "h", "d")
    scale, text = (1.0, cell) if ":" in cell else (float(cell), "1")
    gives = (f"{duration(scale * seconds(text, UNITS[unit]))} with --unit {unit}" for unit in units)
    return f"has no certain unit. It would be {', '.join(gives)}."


def _decimal_mark(cells: Cells, delimiter: str) -> str:
    """The first number that can be read only one way decides for the column."""
    text = "\n".join(cells.tolist())
    if "," not in text and delimiter != ";":
        return "."
    doubtful = ""
    for found in _MARKED.finditer(text):
        if _EITHER.fullmatch(found[0]):
            doubtful = doubtful or found[0]
        elif marks := [mark for mark, form in _GROUPED.items() if form.fullmatch(found[0])]:
            return marks[0]
    if doubtful:
        bad = cells.str.contains(doubtful, regex=False)
        raise fault(cells, bad, "could be a decimal or thousands. Say --decimal . or --decimal ,")
    return "."


def _plain(cell: str, mark: str) -> str:
    """Takes out thousands separators, and makes the decimal mark a point."""

    def plain(number: re.Match[str]) -> str:
        if not _GROUPED[mark].fullmatch(number[0]):
            raise BadInput(f"{cell!r} does not have the decimal mark that the others have")
        return number[0].replace("," if mark == "." else ".", "").replace(",", ".")

    cell = _GROUPING.sub("", cell)
    return _MARKED.sub(plain, cell) if mark == "," or "," in cell else cell
