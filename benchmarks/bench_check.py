"""Times `sfnlab check`, `graph` and `price`, start-up included, on generated files.

Pass folders of your own definitions to time those too.
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml

SFNLAB = Path(sys.executable).with_name("sfnlab")


def definition(jobs: int) -> dict:
    """Jobs in a row, each with its own poll loop: four states a job."""
    states: dict = {f"Start {jobs}": {"Type": "Succeed"}}
    for n in range(jobs):
        done = {"Variable": "$.status", "StringEquals": "DONE", "Next": f"Start {n + 1}"}
        states |= {
            f"Start {n}": task("glue:startJobRun", f"Wait {n}"),
            f"Wait {n}": {"Type": "Wait", "Seconds": 5, "Next": f"Ask {n}"},
            f"Ask {n}": task("aws-sdk:glue:getJobRun", f"Done? {n}", RunId="run"),
            f"Done? {n}": {"Type": "Choice", "Choices": [done], "Default": f"Wait {n}"},
        }
    return {"StartAt": "Start 0", "States": states}


def tangle(size: int) -> dict:
    pick = random.Random(1).randrange
    states = {
        str(n): {"Type": "Choice", "Choices": [{"Next": str(pick(size))}], "Default": str(n + 1)}
        if n % 3 == 0
        else task("lambda:invoke", str(n + 1))
        for n in range(size)
    }
    return {"StartAt": "0", "States": states}


def task(api: str, following: str, **more: str) -> dict:
    resource, given = f"arn:aws:states:::{api}", {"JobName": "job"} | more
    return {"Type": "Task", "Resource": resource, "Parameters": given, "Next": following}


def full_history() -> dict:
    """A poll loop that runs into the limit of 25,000 events."""
    call = {"resourceType": "lambda", "resource": "invoke", "parameters": "x" * 500}
    lap = [
        *(("WaitStateEntered", "Wait"), ("WaitStateExited", "Wait"), ("TaskStateEntered", "Ask")),
        *(("TaskScheduled", ""), ("TaskStarted", ""), ("TaskSucceeded", "")),
        *(("TaskStateExited", "Ask"), ("ChoiceStateEntered", "?"), ("ChoiceStateExited", "?")),
    ]
    steps = [("ExecutionStarted", ""), *(lap * 2778)[:24_998], ("ExecutionFailed", "")]
    return {
        "events": [
            {"id": n + 1, "previousEventId": n, "type": kind, "EventDetails": {"name": name} | call}
            for n, (kind, name) in enumerate(steps)
        ]
    }


def met(what: str, target: float, command: str, path: Path, statuses: tuple = (0,)) -> bool:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        result = subprocess.run([SFNLAB, command, path], capture_output=True, text=True)
        times.append(time.perf_counter() - start)
        if result.returncode not in statuses or "Traceback" in result.stderr:
            sys.exit(result.stderr or result.stdout)
    median = sorted(times)[1]
    print(f"{what:<50} {median:5.2f} s  (target {target} s, median of 3)")
    return median <= target


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        folder, large, history = (Path(scratch, name) for name in ("many", "large.json", "h.json"))
        drawn, tangled = Path(scratch, "drawn.json"), Path(scratch, "tangled.json")
        folder.mkdir()
        for n in range(200):
            dump, extension = (yaml.dump, "yaml") if n % 10 == 0 else (json.dumps, "json")
            (folder / f"{n}.{extension}").write_text(dump(definition(5)))
        large.write_text(json.dumps(definition(499)))
        history.write_text(json.dumps(full_history()))
        drawn.write_text(json.dumps(definition(15)))
        tangled.write_text(json.dumps(tangle(300)))
        results = [
            met("check: 200 definitions of 21 states", 2, "check", folder),
            met("check: one definition of 1,997 states", 2, "check", large),
            met("graph: 61 states", 1, "graph", drawn),
            met("graph: 300 states that jump at random", 3, "graph", tangled),
            met("price: a history of 25,000 events", 2, "price", history),
            *(met(f"check: {own}", 2, "check", Path(own), (0, 1, 2)) for own in sys.argv[1:]),
        ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
