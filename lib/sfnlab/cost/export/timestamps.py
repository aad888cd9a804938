"""Reads waits from a start column and an end column."""

import math
import re
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from sfnlab.cost.errors import BadInput
from sfnlab.cost.export.values import Cells, Options, each, fault, is_blank

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"([a-z]+,? )?(\d{{1,4}}([-/.])\d\d?\3\d{{1,4}}(?![\d.-])|\d{{8}}t\d{{4}}"
    rf"|\d\d?[a-z]{{0,2}}[- /]{_MONTH}[-, /]+\d\d|{_MONTH} \d\d?[a-z]{{0,2}},? \d\d)",
    re.IGNORECASE,
)
_UNIX_TIME = re.compile(r"1\d{9}(\d{3}){0,3}(\.\d+)?")
_DAY_AND_MONTH = re.compile(r"(?:[A-Za-z]+,? )?(\d\d?)([-/.])(\d\d?)\2\d\d")
_FROM_UTC = re.compile(r"\(?(?:UTC|GMT)([-+]\d\d?(?::?\d\d)?)?\)?", re.IGNORECASE)
_NOT_A_ZONE = "0123456789:., AaPpMm"


def is_moment(cell: str) -> bool:
    return bool(_DATE.match(cell.strip()) or _UNIX_TIME.fullmatch(cell.strip()))


def elapsed(start: Cells, end: Cells, options: Options) -> tuple[pd.Series[float], str]:
    """Seconds from start to end, with NaN where there is no end yet, and how they were read."""
    seconds = pd.Series(math.nan, start.index)
    if any(re.match(r"\d{4}-\d\d-|\d{8}T", cell) for cell in start.iloc[:1000]):
        seconds[:] = np.fromiter(
            map(_in_iso_8601, start.tolist(), end.tolist(), strict=True), float
        )
    start, end = start[seconds.isna()], end[seconds.isna()]
    start_dates, end_dates = _dates(start), _dates(end)
    order = options.dates or _order_of_dates((start, start_dates), (end, end_dates))
    began, zoned = _moments(start, start_dates, order == "day-first")
    ended, also_zoned = _moments(end, end_dates, order == "day-first")
    for cells, bad, what in (
        (start, began.isna(), "is empty, so the start is missing."),
        (end, (zoned != also_zoned) & ended.notna(), "and its start need a time zone, or neither."),
        (end, ended < began, "is before its start, so the wait is negative."),
    ):
        if bad.any():
            raise fault(cells, bad, what)
    how = f"as the time between them, with {order} dates" if order else "as the time between them"
    return seconds.fillna(ended - began).round(3), how


def _in_iso_8601(began: str, ended: str) -> float:
    """Several times quicker than pandas, which gets every row that this cannot read."""
    try:
        wait = (datetime.fromisoformat(ended) - datetime.fromisoformat(began)).total_seconds()
    except ValueError, TypeError:
        return math.nan
    return wait if wait >= 0 else math.nan


def _dates(cells: Cells) -> Cells:
    """Dates and clock times each repeat often, so it is much quicker to parse them apart."""
    up_to_the_hour = [cell[: cell.find(":") + 1] or cell for cell in cells.tolist()]
    return each(
        pd.Series(up_to_the_hour, cells.index, object),
        lambda head: head[:-1].rstrip("0123456789") if head[1:].endswith(":") else head,
    ).astype(object)


def _moments(cells: Cells, dates: Cells, day_first: bool) -> tuple[Any, Any]:
    """Each cell's Unix time, and whether it gives its zone."""
    rest = map(str.removeprefix, cells.tolist(), dates.tolist(), strict=True)
    codes, clocks = pd.factorize(np.fromiter(rest, object))
    # pandas would read UTC+02:00 as POSIX does, with the sign reversed.
    plain = (_FROM_UTC.sub(lambda zone: zone[1] or "Z", clock) or "00:00" for clock in clocks)
    texts = "1970-01-01 " + np.fromiter(plain, object)
    seconds = np.full(len(texts), math.nan)
    for form in ("ISO8601", "%Y-%m-%d %I:%M:%S %p", "mixed"):  # each is slower than the last
        read = pd.to_datetime(texts[np.isnan(seconds)], format=form, utc=True, errors="coerce")
        seconds[np.isnan(seconds)] = (read - pd.Timestamp(0, tz="UTC")).total_seconds()
    moments = each(dates, lambda date: _midnight(date, day_first)).astype(float) + seconds[codes]
    if not (blank := each(cells[moments.isna()], is_blank)).all():
        raise fault(cells, ~blank, "is not a date and time.")
    return moments, np.array([bool(clock.strip(_NOT_A_ZONE)) for clock in clocks], bool)[codes]


def _midnight(date: str, day_first: bool) -> float:
    date = date.rstrip("T ,").strip()
    if _UNIX_TIME.fullmatch(date):
        return float(date) / math.pow(1000, round(math.log(float(date) / 1e9, 1000)))
    numeric = _DAY_AND_MONTH.match(date)
    # pandas would read "now", and would swap a day and a month that do not fit.
    if not _DATE.match(date) or (numeric and int(numeric[3 if day_first else 1]) > 12):
        return math.nan
    day = pd.to_datetime(date, "coerce", day_first and bool(numeric), format="mixed", utc=True)
    return math.nan if pd.isna(day) else float(day.timestamp())


def _order_of_dates(*columns: tuple[Cells, Cells]) -> str:
    """The first date that can be read only one way decides for the file."""
    doubt: BadInput | None = None
    for cells, days in columns:
        for day in days.unique():
            if date := _DAY_AND_MONTH.match(day):
                first, mark, second = int(date[1]), date[2], int(date[3])
                if mark == "." or max(first, second) > 12:
                    return "day-first" if second <= 12 else "month-first"
                if first != second and not doubt:
                    advice = "Say --dates day-first or --dates month-first."
                    doubt = fault(cells, days == day, f"can be read two ways. {advice}")
    if doubt:
        raise doubt
    return ""
