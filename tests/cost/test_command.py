import html
import json
import re
import subprocess
import sys

import pandas as pd
import pytest
from typer.testing import CliRunner

from sfnlab.cli import app
from sfnlab.cost import what_if


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def cost(arguments="", **options):
    return CliRunner().invoke(app, ["cost", *arguments.split()], **options)


def report(arguments):
    result = cost(f"{arguments} --json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout, parse_constant=pytest.fail)


@pytest.mark.parametrize("columns", ["40", "120"])
def test_the_table_shows_a_failing_design_as_failing(columns):
    lines = cost(env={"COLUMNS": columns}).stdout.splitlines()
    loop = next(line for line in lines if line.startswith("state-machine-poll"))
    assert "FAILS" in loop
    assert loop.rstrip().endswith("100%")
    assert any(line.startswith("Choose callback ") for line in lines)


def test_json_holds_the_month():
    found = report("--requests 3500 --wait 4.2h --poll 5s --region eu-west-1")
    assert (found["workload"]["requests"], found["workload"]["mean_wait_s"]) == (3500, 15_120)
    poller, loop = found["designs"]["lambda-poll"], found["designs"]["state-machine-poll"]
    assert (poller["polls"], poller["transitions"]) == pytest.approx((3500 * 3024.5, 0))
    assert found["best"] == {"with_workflow": "callback", "without_workflow": "sweeper"}
    assert sum(poller["by_service"].values()) == pytest.approx(poller["monthly_usd"])
    assert (loop["failed_share"], loop["usd_per_1000"]) == (1, None)


def test_the_csv_is_the_dataframe_and_the_chart_is_a_picture(tmp_path):
    assert cost("manual-review --csv out.csv --chart out.png").exit_code == 0
    written = pd.read_csv("out.csv", index_col="design")
    numbers = what_if("manual-review").drop(columns=["limit", "needs"])
    pd.testing.assert_frame_equal(written.drop(columns=["limit", "needs"]), numbers)
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")


def test_flags_override_a_scenario_whose_file_of_waits_lies_beside_it(tmp_path):
    (folder := tmp_path / "ours").mkdir()
    (folder / "w.csv").write_text("id,wait\na,1\nb,3\nc,\n")
    (folder / "s.toml").write_text(
        '\ufeffRequests = 7\nwaits = {file = "w.csv", unit = "h"}', "utf-8"
    )
    workload = report("ours/s.toml")["workload"]
    assert [workload[key] for key in ("requests", "mean_wait_s", "unfinished")] == [7, 7200, 1]
    workload = report("ours/s.toml --wait 1m --requests 9")["workload"]
    assert [workload[key] for key in ("requests", "mean_wait_s", "shape")] == [9, 60, "fixed"]


def test_any_assumption_or_price_can_be_set():
    callback = report("--set alarms=2 --set prices.alarms=50 --set handler_log_kb=0")["designs"]
    assert callback["callback"]["by_service"]["CloudWatch"] == 50 * (6 + 2)


def test_a_column_name_is_printed_as_text(tmp_path):
    (tmp_path / "w.csv").write_text("[/red]\x1b[K wait_s\n5\n")
    assert r"'[/red]\x1b[K wait_s'" in cost("--waits w.csv").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--wait soon", "wait: 'soon'"),
        ("--requests -4", "requests"),
        ("--region mars-1", "Unknown region 'mars-1'"),
        ("--set pol=5s", "Did you mean 'poll'"),
        ("--set poll", "KEY=VALUE"),
        ("--waits missing.csv", "no file"),
        ("--waits w.csv --csv w.csv", "overwrite"),
        ("--waits w.csv --column wiat_s", "Did you mean 'wait_s'"),
        ("--waits w.csv --unit eons", "Unknown unit"),
        ("--csv out --html ./out", "Two outputs"),
        ("--set job=cloud", "job: should be"),
        ("--unit h", "needs --waits"),
        ("missing.toml", "manual-review"),
        ("w.csv", "--waits"),
        ("--chart out.doc", ".png"),
        ("--csv no/such/folder.csv", "folder.csv"),
    ],
)
def test_bad_input_is_explained_with_status_2(tmp_path, arguments, message):
    (tmp_path / "w.csv").write_text("wait_s\n5\n")
    result = cost(arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.parametrize("flag", ["--csv", "--html", "--chart"])
@pytest.mark.parametrize(
    "arguments",
    [
        "ours.toml {} export.svg",
        "ours.toml {} ours.toml",
        "ours.toml --wait 1h {} export.svg",
        "--set waits=export.svg {} export.svg",
        "--waits export.svg {} folder/../export.svg",
        "--waits export.svg {} soft.svg",
        "--waits soft.svg {} hard.svg",
    ],
)
def test_no_output_replaces_an_input(tmp_path, arguments, flag):
    files = {"ours.toml": 'waits = "export.svg"', "export.svg": "wait_s\n5\n"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "folder").mkdir()
    (tmp_path / "soft.svg").symlink_to("export.svg")
    (tmp_path / "hard.svg").hardlink_to("export.svg")
    result = cost(arguments.format(flag))
    assert (result.exit_code, "would overwrite" in result.stderr) == (2, True)
    assert {name: (tmp_path / name).read_text() for name in files} == files


def test_the_page_stands_alone_and_keeps_the_users_text_as_text(tmp_path):
    (tmp_path / "w.csv").write_text("<script>wait_min\n10\n14\n")
    found = report("--waits w.csv --requests 2M --set job=aws --html page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    text = html.unescape(" ".join(re.sub("<[^>]*>", " ", page).split()))
    assert "2M AWS jobs a month, of 12 min on average: should we poll, use .sync" in text
    assert found["recommendation"].replace("\n", " ") in text
    assert f"sync ${found['designs']['sync']['monthly_usd']:.2f}" in text
    assert "List prices of 18 June 2025" in text
    assert re.findall(r'(?:src|href)="(.{14})', page) == ["data:image/png"]
    assert ("<script" in page, "<script>wait_min" in text) == (False, True)


def test_it_starts_without_the_slow_libraries():
    script = (
        "import sys; from sfnlab.cli import app; app(['cost'], standalone_mode=False);"
        "assert not {'pandas', 'matplotlib', 'boto3'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
