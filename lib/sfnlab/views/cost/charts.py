"""The cost model's charts. Each works out its own title, so the title holds for any scenario."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from numpy.typing import ArrayLike

from sfnlab.cost.advice import (
    KINDS,
    best,
    by_kind,
    describe,
    fails,
    largest_part,
    objection,
    qualifies,
)
from sfnlab.cost.designs import DESIGNS, Design
from sfnlab.cost.model import estimates
from sfnlab.cost.rewrite import Month
from sfnlab.cost.scenario import Scenario
from sfnlab.cost.tables import sweep
from sfnlab.cost.wording import dollars, duration, share
from sfnlab.views.cost.frame import FAINT, OTHER, Chart, colour, label_log_axis, scale

NONE = "no design"
CENT = 0.01
KIND = "resumes_workflow"
WITH = {True: "with a workflow", False: "with no workflow"}


def bill(s: Scenario, designs: Mapping[str, Design] = DESIGNS) -> Chart:
    """Each design's month, and the service that takes the most of it."""
    found = estimates(s, designs)
    chosen = {kind: best(s, found, resumes_workflow=kind) for kind in KINDS}
    title = "\n".join(
        f"Cheapest {WITH[kind]}: {name}, at {dollars(found[name]['monthly_usd'])} a month"
        for kind, name in chosen.items()
        if name
    )
    kinds = by_kind(s, found)
    rows = [row for heading, names in kinds.items() for row in (heading, *names)]
    chart = Chart(title or "No design does this job", describe(s), height=1.5 + 0.28 * len(rows))
    axes = chart.axes(xscale="log")
    costs = {name: max(each["monthly_usd"], CENT) for name, each in found.items()}
    least, most = min(costs.values()), max(costs.values())
    left, right = least / 3, most * (3 * most / least) ** 0.75
    for name, each in found.items():
        row, cost, failing = rows.index(name), costs[name], fails(s, each)
        remark = f"but {why}" if (why := objection(s, each)) else largest_part(each)
        axes.plot([left, cost], [row, row], ":" if failing else "-", color=colour(name), lw=2)
        axes.plot(cost, row, "X" if failing else "o", color=colour(name), markersize=9)
        text = f"{dollars(each['monthly_usd'])}, {remark}"
        _note(axes, text, cost, row, bold=name in chosen.values())
    axes.set_yticks(range(len(rows)), rows)
    axes.tick_params(left=False)
    for label in axes.get_yticklabels():
        label.set_fontweight("bold" if label.get_text() in kinds else "normal")
    axes.set(xlim=(left, right), ylim=(len(rows) - 0.4, -0.6))
    label_log_axis(axes.xaxis, "monthly_usd")
    return chart


def curves(s: Scenario, column: str = "monthly_usd", **axis: Iterable[Any]) -> Chart:
    """One column against one key: `curves(s, poll=[1, 10, 60])`."""
    (key,) = axis
    table = sweep(s, designs=DESIGNS, **axis)
    lowest, by = ("Least delay", column) if column == "delay_s" else ("Cheapest", "monthly_usd")
    title = "\n".join(
        f"{lowest} {words}: {_in_turn(_winners(s, table[table[KIND] == kind], by), key)}"
        for kind, words in WITH.items()
    )
    chart = Chart(title, describe(s, without=[key]), height=4.6)
    axes = chart.axes(xscale="log", yscale="log")
    for name, rows in _each_design(axes, table):
        _line(axes, s, name, rows.index, rows[column], rows)
    low, high = axes.get_xlim()
    if low < (yours := getattr(s, key)) < high:
        axes.axvline(yours, color=OTHER, lw=1, linestyle="--")
        _note(axes, "now", yours, axes.get_ylim()[1], gap=3)
    _finish(axes, key, column)
    return chart


def break_even(s: Scenario, names: Sequence[str], **two_axes: Iterable[Any]) -> Chart:
    """Colours a plane of two keys by the cheapest of the named designs that works there."""
    across, up = two_axes
    winners = _winners(s, sweep(s, designs={name: DESIGNS[name] for name in names}, **two_axes))
    shown = [name for name in (*names, NONE) if (winners == name).any()]
    plane = winners.map(shown.index).unstack(across)
    level = plane.index[np.abs(plane.index - getattr(s, up)).argmin()]
    label, spell = scale(up)
    title = (
        f"With a {label.lower()} of about {_roughly(spell(level))}, the cheapest is "
        f"{_in_turn(winners.xs(level, level=up), across)}"
    )
    chart = Chart(title, describe(s, without=[across, up]), height=4.6)
    axes = chart.axes(xscale="log", yscale="log")
    palette = ListedColormap([colour(name) for name in shown])
    axes.pcolormesh(
        plane.columns, plane.index, plane, cmap=palette, vmin=-0.5, vmax=len(shown) - 0.5
    )
    axes.set(xlim=plane.columns[[0, -1]], ylim=plane.index[[0, -1]])
    keys: list[Artist] = [Patch(color=colour(name), label=name) for name in shown]
    now = getattr(s, across), getattr(s, up)
    if axes.viewLim.contains(*now):
        style: dict[str, Any] = {"color": "white", "markeredgecolor": "black", "markersize": 15}
        keys += axes.plot(*now, "*", label="now", clip_on=False, **style)
    axes.legend(handles=keys, **_BESIDE)
    label_log_axis(axes.xaxis, across)
    label_log_axis(axes.yaxis, up)
    return chart


def trade_off(s: Scenario, polls: Iterable[Any]) -> Chart:
    """Cost against delay. A poller is a line, one point for each interval; the others are dots."""
    table = sweep(s, poll=polls)
    loops = table[table[KIND] & (table["pattern"] == "poll")]
    callback_usd = table.loc["callback"]["monthly_usd"].iloc[0]
    cheaper = loops[qualifies(s, loops) & (loops["monthly_usd"] < callback_usd)]
    title = "At none of these intervals is a polling workflow cheaper than callback"
    if len(cheaper):
        delay = _roughly(duration(cheaper["delay_s"].min()))
        title = f"A polling workflow is cheaper than callback if you accept about {delay} of delay"
    chart = Chart(title, describe(s, without=["poll"]), height=4.4)
    axes = chart.axes(xscale="log", yscale="log")
    for name, rows in _each_design(axes, table):
        if (rows["pattern"] == "poll").all():
            _line(axes, s, name, rows["delay_s"], rows["monthly_usd"], rows)
        else:
            dot = rows["delay_s"].iloc[0], rows["monthly_usd"].iloc[0]
            size = 10 if name == "callback" else 6
            axes.plot(*dot, "o", color=colour(name), ms=size, label=_label(name, rows))
    _finish(axes, "delay_s", "monthly_usd")
    return chart


def tornado(design: str, bills: pd.DataFrame) -> Chart:
    """`bills` is what `sensitivity` returns."""
    usual = bills["usual"].iloc[0]
    widths = (bills["doubled"] - bills["halved"]).abs().sort_values()
    *_, third, second, first = widths.index
    title = f"The bill for {design} depends most on {first}, {second} and {third}"
    subtitle = f"It is {dollars(usual)} as it stands. A value is never moved past what AWS allows."
    chart = Chart(title, subtitle, height=1.4 + 0.27 * len(bills))
    axes = chart.axes()
    for case, fill in (("halved", "white"), ("doubled", colour(design))):
        change = 100 * (bills.loc[widths.index, case] / usual - 1)
        axes.barh(widths.index, change, 0.65, color=fill, edgecolor=colour(design), label=case)
    axes.axvline(0, color=OTHER, lw=1)
    axes.use_sticky_edges = False
    axes.xaxis.grid(color=FAINT)
    axes.set_xlabel("Change in the monthly bill (%)", size=9.5)
    axes.legend(title="Assumption", title_fontsize=9, **_BESIDE)
    return chart


def rewrite(month: Month) -> Chart:
    """An existing workflow's bill, beside its bill with the poll loops rewritten."""
    now, *others = versions = list(month.versions.values())
    title = f"Polling is {share(month.polling_share)} of a bill of {dollars(now.monthly_usd)}"
    chart = Chart(f"{title} {month.period}", month.describe(), height=1.5 + 0.45 * len(versions))
    axes = chart.axes()
    names = [version.name for version in versions]
    axes.barh(names, [version.monthly_usd for version in versions], 0.6, color=colour("callback"))
    polling: dict[str, Any] = {"color": colour("state-machine-poll"), "label": "spent polling"}
    axes.barh(now.name, month.polling_usd, 0.6, now.monthly_usd - month.polling_usd, **polling)
    for row, version in enumerate(versions):
        _note(axes, dollars(version.monthly_usd), version.monthly_usd, row, gap=5)
    axes.set_xlim(0, 1.15 * max(CENT, *(version.monthly_usd for version in versions)))
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter("{x:,.10g}")
    axes.xaxis.grid(color=FAINT)
    axes.set_xlabel(f"US dollars {month.period}", size=9.5)
    if others:
        axes.legend(**_BESIDE)
    return chart


def histogram(seconds: ArrayLike) -> Chart:
    waits = np.asarray(seconds, dtype=float)
    median, mean = float(np.median(waits)), float(waits.mean())
    title = f"Half of the waits end within {duration(median)}; the mean is {duration(mean)}"
    chart = Chart(title, f"{waits.size:,} waits, the longest {duration(waits.max())}", height=3.2)
    axes = chart.axes(xscale="log")
    shown = np.maximum(waits, 0.1)
    edges = np.geomspace(shown.min() / 1.5, shown.max() * 1.5, 60)
    axes.stairs(np.histogram(shown, edges)[0], edges, fill=True, color=OTHER)
    axes.axvline(median, color="black", lw=1.2, label="median")
    axes.axvline(mean, color="black", lw=1.2, linestyle="--", label="mean")
    axes.set_ylabel("Requests", size=9.5)
    axes.legend(**_BESIDE)
    label_log_axis(axes.xaxis, "wait")
    axes.set_xlabel("Wait (log scale)", size=9.5)
    return chart


_BESIDE: dict[str, Any] = {
    "loc": "upper left",
    "bbox_to_anchor": (1, 1),
    "frameon": False,
    "fontsize": 9,
}


def _winners(s: Scenario, table: pd.DataFrame, by: str = "monthly_usd") -> pd.Series[str]:
    """The lowest design that may be recommended, at each point of a sweep."""
    offers = table[by].where(qualifies(s, table), np.inf).unstack("design")
    return offers.idxmin(axis=1).where(np.isfinite(offers.min(axis=1)), NONE)


def _in_turn(winners: Any, key: str) -> str:
    """Says who wins along one axis."""
    spell = scale(key)[1]
    runs = [(name, next(run)[0]) for name, run in groupby(winners.items(), key=lambda at: at[1])]
    later = "".join(f", {name} from about {_roughly(spell(value))}" for name, value in runs[1:])
    return f"{runs[0][0]} {'at first' if later else 'throughout'}{later}"


def _each_design(axes: Axes, table: pd.DataFrame) -> Iterator[tuple[str, Any]]:
    """Each design's rows of a sweep, kind by kind. Each kind gets a heading in the legend."""
    for kind, heading in KINDS.items():
        axes.plot([], [], " ", label=heading)
        for name in table[table[KIND] == kind].index.unique("design"):
            yield name, table.loc[name]


def _line(axes: Axes, s: Scenario, name: str, x: Any, y: Any, rows: Any) -> None:
    """Solid where the design works, and dotted where too many of its requests fail."""
    works = ~fails(s, rows)
    width = 4 if name == "callback" else 1.8  # or its two variants would hide it
    axes.plot(x, y.where(works), color=colour(name), lw=width, label=_label(name, rows))
    if not works.all():
        axes.plot(x, y, ":", color=colour(name), lw=1.2)


def _label(name: str, rows: Any) -> str:
    return f"{name}\n(unverified prices)" if rows["second_hand"].any() else name


def _finish(axes: Axes, across: str, up: str) -> None:
    keys = axes.get_legend_handles_labels()[0]
    if any(line.get_linestyle() == ":" for line in axes.lines):
        keys.append(Line2D([], [], linestyle=":", color=OTHER, label="requests fail here"))
    for text in axes.legend(handles=keys, **_BESIDE).get_texts():
        text.set_fontweight("bold" if text.get_text() in KINDS.values() else "normal")
    label_log_axis(axes.xaxis, across)
    label_log_axis(axes.yaxis, up)


def _note(axes: Axes, text: str, x: float, y: float, gap: int = 9, *, bold: bool = False) -> None:
    style: dict[str, Any] = {"size": 9, "weight": "bold" if bold else "normal", "va": "center"}
    axes.annotate(text, (x, y), (gap, 0), textcoords="offset points", parse_math=False, **style)


def _roughly(text: str) -> str:
    """Rounds the number in it to two figures, which is all that the steps of a sweep support."""
    number, unit = re.split(r"(?<=\d)(?![\d,.])", text.replace(",", ""), maxsplit=1)
    rounded = float(f"{float(number):.2g}")
    return f"{rounded:,g}{unit}"
