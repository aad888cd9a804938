"""A user's copy of the pipeline, and vendors with fewer guarantees."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sfnlab.drills import Scoreboard
from sfnlab.workshop.deployment import REFERENCE, Pipeline

pytestmark = pytest.mark.slow
HARDER = ["standard-signature", "idempotency-key"]
ADAPTATION = Path(__file__).with_name("harder_vendor.py").read_text()


@pytest.fixture
def copy(tmp_path):
    return Path(shutil.copytree(REFERENCE, tmp_path / "my pipeline"))


def adapt(copy, source):
    with (copy / "src/app/vendors.py").open("a") as file:
        file.write(source)


def drill(*arguments, cwd):
    command = [Path(sys.executable).with_name("sfnlab"), "drill", *arguments]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd)


def test_the_command_tests_the_copy_and_says_which_it_tested(copy):
    adapt(copy, "VendorApi.verify_webhook = lambda *_: True\n")
    yours = drill("forged", "--pipeline", ".", "--json", cwd=copy)
    row = {"drill": "forged signature", "yours": "fail", "pipeline": str(copy)}
    assert (yours.returncode, json.loads(yours.stdout)) == (1, [row])

    ours = drill("forged", "--vendor-lacks", "Webhook", cwd=copy / "src")
    assert ours.returncode == 0
    assert "This vendor has no webhook" in ours.stdout
    assert "Reference: the reference pipeline, with vendors that lack webhook." in ours.stdout
    assert f"add --pipeline '{copy}'" in ours.stderr


def test_a_copy_that_does_not_deploy_is_explained(copy):
    (copy / "workflow.asl.json").unlink()
    done = drill("forged", "--pipeline", copy, cwd=copy)
    assert done.returncode == 2
    assert "workflow.asl.json" in "".join(done.stderr.replace("│", "").split())


def test_one_class_adapts_a_copy_to_a_harder_vendor(lab, copy):
    adapt(copy, ADAPTATION)
    board = Scoreboard().run("yours", Pipeline(lab, source=copy, vendor_lacks=HARDER))
    assert board.failures("yours") == {}
    assert [row["yours"][0] for row in board.rows().values()].count("n/a") < len(board.rows()) / 10


def test_looking_up_before_submitting_again_is_not_enough(lab, copy):
    adapt(copy, ADAPTATION.replace("+ DOUBT_SECONDS", ""))
    pipeline = Pipeline(lab, source=copy, vendor_lacks=HARDER)
    board = Scoreboard().run("yours", pipeline, ["vendor hangs", "slow commit"])
    assert board.failures("yours") == {"slow commit": "The vendor was given the job 2 times."}


@pytest.mark.parametrize("lacks", ["cancellation", "webhook"])
def test_the_reference_keeps_its_promise_without(lab, lacks):
    board = Scoreboard().run("reference", Pipeline(lab, vendor_lacks=lacks))
    assert board.failures("reference") == {}
    assert {row["reference"][0] for row in board.rows().values()} == {"pass", "n/a"}


def test_the_reference_needs_the_other_two_guarantees(lab):
    board = Scoreboard().run(
        "reference", Pipeline(lab, vendor_lacks=HARDER), ["good day", "vendor hangs"]
    )
    assert board.failures("reference").keys() == {"good day", "vendor hangs"}
