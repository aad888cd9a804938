"""The explorer and the drills find nothing in the reference, and much in earlier releases."""

import json
import shlex
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from sfnlab.drills import Scoreboard
from sfnlab.drills.explorer import Case, explore, play
from sfnlab.drills.explorer.cases import mishaps
from sfnlab.drills.explorer.stories import STORIES
from sfnlab.workshop.deployment import Pipeline

pytestmark = pytest.mark.slow


def test_no_single_fault_breaks_the_promise():
    # That story takes as long as all the others together, so it is left to `make bench`.
    exploration = explore(stories=[story for story in STORIES if story != "retried"])
    assert exploration.summary()["findings"] == []
    assert len(exploration.singles) > 500
    # Whether a function reads the secret again depends on its cache, so such a fault can miss.
    unmet = [played.case for played in exploration.singles if not played.met_its_faults]
    assert sum("secretsmanager" not in str(case) for case in unmet) < len(exploration.singles) / 20
    assert all(Case.parse(str(played.case)) == played.case for played in exploration.played)


def test_it_finds_the_first_releases_lost_money_and_says_how_to_replay_it(releases):
    first_release = releases["0.1.0"]
    exploration = explore(partial(Pipeline, source=first_release), stories=["refunded"])
    found = {
        str(played.case).removeprefix("refunded/"): " ".join(played.breaches)
        for played in exploration.singles
    }
    assert "payment job stands" in found["late-commit@payment.submit.1"]
    assert "fulfilment job is not confirmed undone" in found["outage@fulfilment.submit.1"]
    assert "payment job stands" in found["outage@payment.cancel.1"]
    assert "no ending" in found["stop@payment"]

    command = shlex.join(["sfnlab", "drill", "--json", f"--pipeline={first_release}", "--replay"])
    finding = exploration.summary(command)["findings"][-1]
    _, *arguments = shlex.split(finding["replay"])
    sfnlab = Path(sys.executable).with_name("sfnlab")
    replayed = subprocess.run([sfnlab, *arguments], capture_output=True, text=True)
    assert replayed.returncode == 1
    assert finding["breach"] in json.loads(replayed.stdout)["breaches"]


def test_it_finds_the_second_releases_untrue_statuses(lab, releases):
    deploy = partial(Pipeline, source=releases["0.2.0"])
    played = explore(deploy, stories=["refunded", "slow"]).played
    # The other two stories are long, so they get only the faults that belong to no call.
    cases = [Case("overturned"), *map(Case("retried").plus, mishaps("retried"))]
    played += play(deploy(lab), cases)
    found = {str(each.case): " ".join(each.breaches) for each in played}
    assert "payment job stands" in found["refunded/commit-an-hour-late@payment.submit.1"]
    assert "payment job stands" in found["overturned"]
    assert "more than once" in found["slow/gateway-404@payment.submit.2"]
    assert "payment job is not done" in found["slow/another-job@payment.submit.1"]
    assert "vendor job is not done" in found["retried/rerun@client"]
    assert "vendor job is not done" in found["retried/late-duplicate@client"]


def test_the_second_release_fails_the_drill_for_each_of_its_faults(lab, releases):
    drills = [
        *("very late commit", "decline overturned", "gateway 404", "another job paid"),
        *("rerun of an old attempt", "duplicate on day 91", "unsendable characters"),
        *("broken secret", "wrong key rotation"),
    ]
    board = Scoreboard().run("old", Pipeline(lab, source=releases["0.2.0"]), [*drills, "good day"])
    assert board.failures("old").keys() == set(drills)


def test_the_first_release_fails_the_drill_for_each_of_its_faults(lab, releases):
    drills = [
        *("late commit", "late commit after decline", "warehouse down", "refund fails"),
        *("vendor down at timeout", "stop during vendor wait", "stop during approval"),
        *("stop during order", "runtime error", "unknown field", "refund ignored"),
        *("vendor redirects", "error with 200", "exact number", "nan in result"),
        *("cyrillic payload", "missing vendor", "start outage", "cut off link"),
        *("status table outage", "rejection after the job", "steward outage"),
    ]
    board = Scoreboard().run("old", Pipeline(lab, source=releases["0.1.0"]), [*drills, "good day"])
    assert board.failures("old").keys() == set(drills)
