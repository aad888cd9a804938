"""Times the clock's skips.

Temporal's time-skipping test server is the natural peer, but its SDK downloads it when a test
first runs, and no package registry has it.
"""

import statistics
import sys

from bench_localstack import Callbacks, fresh_lab, report, timed

from sfnlab.workshop.deployment import Pipeline

POLLS = 1000


def a_weeks_timeout():
    with fresh_lab() as lab:
        callbacks, times = Callbacks(lab.client), []
        for _ in range(5):
            run = lab.execution(callbacks.start()).wait_until_paused()
            times.append(timed(lambda run: lab.skip(until=run), run))
            assert run.error == "States.Timeout"
    seconds = statistics.median(times)
    return report("a callback's 7-day timeout", f"{seconds:.3f} s", "< 0.2 s", seconds < 0.2)


def an_idle_month():
    with fresh_lab() as lab:
        Pipeline(lab)
        seconds = timed(lab.skip, "30d")
    return report("a month, pipeline deployed and idle", f"{seconds:.3f} s", "< 1 s", seconds < 1)


def milliseconds_a_poll():
    with fresh_lab() as lab:
        lab.handlers["check"] = "def handler(left, context):\n    print(left)\n    return left - 1"
        again = {"Variable": "$", "NumericGreaterThan": 0, "Next": "Wait"}
        states = {
            "Wait": {"Type": "Wait", "Seconds": 5, "Next": "Check"},
            "Check": {
                "Type": "Task",
                "Resource": "arn:aws:states:::lambda:invoke",
                "Parameters": {"FunctionName": lab.function("check"), "Payload.$": "$"},
                "OutputPath": "$.Payload",
                "Next": "Done?",
            },
            "Done?": {"Type": "Choice", "Choices": [again], "Default": "Done"},
            "Done": {"Type": "Succeed"},
        }
        machine = lab.state_machine("loop", {"StartAt": "Wait", "States": states})

        def loop(polls):
            lab.skip(until=(run := lab.start(machine, polls)))
            assert run.status == "SUCCEEDED"

        loop(1)
        return timed(loop, POLLS) / POLLS * 1000


def a_polling_loop():
    ours = milliseconds_a_poll()
    return report("a Wait, Lambda, Choice poll", f"{ours:.2f} ms", "<= 0.88 ms", ours <= 0.88)


if __name__ == "__main__":
    results = [a_weeks_timeout(), an_idle_month(), a_polling_loop()]
    sys.exit(0 if all(results) else 1)
