"""The cost model's speed, and its error against metered runs. Exits 1 if a target is missed.

Give `speed` or `metering` to run only that half.
"""

import os
import subprocess
import sys
import tempfile
import time
import timeit
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

from sfnlab.cost import Scenario, sweep, what_if
from sfnlab.cost.scenario import examples

ROWS, REQUESTS = 1_000_000, 200
COMMAND = [str(Path(sys.executable).with_name("sfnlab")), "cost"]


def seconds(action, repeat=5):
    return median(timeit.repeat(action, number=1, repeat=repeat))


def run(*arguments):
    """The whole command's seconds and peak megabytes."""
    began = time.perf_counter()
    process = subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"sfnlab cost {' '.join(arguments)} failed")
    bytes_each = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - began, usage.ru_maxrss * bytes_each / 1e6


def million_waits():
    return np.random.default_rng(0).lognormal(8, 1.2, ROWS)


def write_exports(folder):
    waits = million_waits()
    starts = np.datetime64("2025-05-01T00:00:00") + np.arange(ROWS) * 2
    ends = starts + waits.astype(int)
    exports = {
        "seconds": ("wait_seconds", map("{:.3f}".format, waits)),
        "clock times": (
            "wait",
            (f"{w // 3600:02}:{w // 60 % 60:02}:{w % 60:02}" for w in waits.astype(int).tolist()),
        ),
        "timestamps": (
            "started,ended",
            map("{}Z,{}Z".format, starts.astype(str), ends.astype(str), strict=True),
        ),
        "day-first dates": (
            "started,ended",
            map(
                "{:%d/%m/%Y %X},{:%d/%m/%Y %X}".format, starts.tolist(), ends.tolist(), strict=True
            ),
        ),
    }
    for name, (header, rows) in exports.items():
        lines = (f"r{number},{row}\n" for number, row in enumerate(rows))
        (folder / f"{name}.csv").write_text(f"id,{header}\n{''.join(lines)}")


def speed():
    """(what, measured, the target that it must stay under, unit)"""
    # A child's peak memory starts from its parent's, so this process stays small until then.
    yield "sfnlab cost, start to finish", median(run()[0] for _ in range(5)), 1, "s"
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as writer:
        writer.submit(write_exports, Path(folder)).result()
        for path in sorted(Path(folder).iterdir()):
            times, peaks = zip(*(run("--waits", str(path)) for _ in range(3)), strict=True)
            yield f"a million waits as {path.stem}", median(times), 3, "s"
            yield "  its peak memory", max(peaks), 500, "MB"

    scenarios = [*map(Scenario.of, examples()), Scenario.of(waits=million_waits())]
    cases = [partial(what_if, s, requests=volume) for s in scenarios for volume in (1, 3500, 1e9)]
    yield f"a what-if, slowest of {len(cases)}", 1000 * max(map(seconds, cases)), 50, "ms"

    axes = {"wait": np.geomspace(1, 1e6, 100), "poll": np.geomspace(1, 3600, 100)}
    cases = [partial(sweep, s, **axes) for s in scenarios if not s.waits]
    yield f"a 100 by 100 sweep, slowest of {len(cases)}", max(map(seconds, cases)), 1, "s"


def metering():
    """Random waits, which unlike a lesson's are not spread evenly between two polls."""
    from sfnlab.race import Benchmark, Workload
    from sfnlab.race.contestants import CONTESTANTS
    from sfnlab.workshop import Lesson

    shape = np.random.default_rng(14).lognormal(-(0.7**2) / 2, 0.7, REQUESTS)
    hours = Workload(tuple((2 * 3600 * shape).tolist()), interval=600, timeout=5 * 3600)
    minutes = Workload(tuple((150 * shape).tolist()), interval=11)
    for name in CONTESTANTS:
        lab = Lesson("bench")
        workload = minutes if name == "express-poll" else hours
        faulty = workload.with_faults(seed=14, lost=10, duplicated=20)
        standings = Benchmark(lab, repeat_one_in=19).run(faulty, [name])
        errors = standings.errors().loc[name]
        yield f"{name}: the largest error, in {errors.idxmax()}", 100 * errors.max(), 2, "%"
        lab.clean_up()


def main():
    missed = False
    for half in speed, metering:
        for what, measured, target, unit in half() if sys.argv[1:] in ([], [half.__name__]) else ():
            missed |= measured >= target
            verdict = "ok" if measured < target else "MISSED"
            print(f"{what:56} {measured:8.2f} {unit:3} target < {target:<4} {verdict}", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
