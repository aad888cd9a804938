import re
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sfnlab.cost import Scenario, recommend, sweep, what_if
from sfnlab.cost.advice import caveats
from sfnlab.cost.designs import DESIGNS, Plan
from sfnlab.cost.errors import BadInput
from sfnlab.cost.model import SERVICES, estimates
from sfnlab.cost.prices import Prices
from sfnlab.cost.scenario import examples
from sfnlab.cost.usage import Usage


def test_the_case_studys_month():
    month = what_if("case-study")
    assert month.loc["lambda-poll", "polls"] == pytest.approx(3500 * 3024.5)
    assert month.loc["sweeper", "polls"] == 30 * 86_400 / 5
    assert month.loc["callback", "polls"] == 0
    assert month.loc["callback", "Step Functions"] == pytest.approx(3500 * 5 * 0.000025)


def test_a_loop_that_outgrows_its_history_fails_and_is_never_cheap():
    assert what_if(wait="3.85h").loc["state-machine-poll", "failed_share"] == 0
    loop = what_if(wait="3.86h").loc["state-machine-poll"]
    assert (loop["failed_share"], loop["limit"]) == (1, "history")
    assert np.isnan(loop["usd_per_1000"])
    assert np.isnan(loop["delay_s"])
    assert recommend(prices={"transitions": 0, "api_requests": 1e6}).startswith("Choose callback ")


def test_a_wait_past_the_timeout_fails_every_design():
    month = what_if(wait="25h", timeout="24h", poll="1m")
    assert set(month["failed_share"]) == {1}
    assert set(month["limit"].drop("express-poll")) == {"timeout"}
    assert recommend(wait="25h", timeout="24h").startswith("No design")


def test_without_a_timeout_a_lost_webhook_is_a_failure_unless_something_sweeps():
    failed = what_if(lost_share="2%")["failed_share"]
    assert (failed["callback"], failed["callback-with-sweep"]) == (0.02, 0)


def test_an_idle_pipeline_still_pays_for_its_triggers_its_secret_and_its_alarms():
    idle = what_if(requests=0).loc["callback"]
    assert idle["idle_receives"] == 3 * 259_200
    assert idle["monthly_usd"] == pytest.approx(3 * 259_200 * 0.4e-6 + 0.40 + 6 * 0.10)


def test_the_free_tier_is_off_until_asked_for():
    saving = what_if()["Step Functions"] - what_if(free_tier=True)["Step Functions"]
    assert saving["callback"] == pytest.approx(4000 * 0.000025)


def test_sizes_round_up_to_what_is_billed():
    usual, large = what_if().loc["callback"], what_if(message_kb=65, token_kb=0.5).loc["callback"]
    assert large["queue_requests"] - usual["queue_requests"] == 3 * 3500  # a send, two receives
    assert large["DynamoDB"] == pytest.approx(usual["DynamoDB"] * 7 / 10, rel=0.1)


def test_a_price_can_be_overridden():
    doubled = what_if(prices={"transitions": 50})["Step Functions"]["callback"]
    assert doubled == pytest.approx(2 * what_if()["Step Functions"]["callback"])


def test_an_express_loop_fails_past_five_minutes_and_is_billed_for_them():
    quick, slow = (what_if(requests="1M", wait=w).loc["express-poll"] for w in ("4min", "6min"))
    assert (quick["failed_share"], quick["transitions"]) == (0, 0)
    assert (slow["failed_share"], slow["limit"]) == (1, "express")
    gb_seconds = 1e6 * 300 / 16
    tiers = 3.6e6 * 0.00001667 + 14.4e6 * 0.00000833 + (gb_seconds - 18e6) * 0.00000456
    assert slow["Step Functions"] == pytest.approx(1 + tiers, rel=1e-3)
    assert what_if(wait="1s", poll="10min")["failed_share"]["express-poll"] == 1


def test_other_states_cost_transitions_in_each_standard_workflow_and_fill_the_history():
    plain, longer = (what_if(requests=1, wait="1min", job="aws", steps=n) for n in (0, 6))
    added = (longer["transitions"] - plain["transitions"]).round(9)
    assert added[plain["transitions"] > 0].tolist() == [6] * 5
    assert added[plain["transitions"] == 0].tolist() == [0] * 5
    assert what_if(wait="3.85h", steps=10)["failed_share"]["state-machine-poll"] == 1


def test_logs_are_cheaper_past_10_tb():
    usd = Prices.of()["log_gb"].cost(60 * 1024)
    assert usd == pytest.approx(1024 * (10 * 0.5 + 20 * 0.25 + 20 * 0.1 + 10 * 0.05))


def test_a_sleeping_function_hands_over_each_half_hour():
    assert what_if(requests=1, wait="70min")["invocations"]["sleeping-lambda"] == pytest.approx(4)


def test_quotas_are_reported():
    s = Scenario.of(requests="200M")
    notes = " ".join(caveats(s, estimates(s)))
    assert re.search(r"sleeping-lambda[^.]*1,000 functions", notes)
    assert re.search(r"callback[^.]*1,000,000 executions", notes)


def test_the_recommendation_can_go_either_way():
    assert recommend("quick-jobs").startswith("Choose express-poll")
    assert recommend("quick-jobs", max_delay="1s").startswith("Choose callback ")
    assert recommend("unreliable-webhooks").startswith("Choose callback-with-sweep")


def test_a_new_design_is_one_function_and_an_unpriced_meter_is_an_error():
    def always_on(s):
        return Plan(Usage(), Usage(fargate_vcpu_hours=100))

    month = what_if(designs={**DESIGNS, "always-on": always_on})
    assert month["Fargate"].tolist() == pytest.approx([0] * 8 + [4.048])
    with pytest.raises(BadInput, match="'gold'"):
        what_if(designs={"rich": lambda s: Plan(Usage(gold=1))})


@pytest.mark.parametrize(
    ("scenario", "axes"),
    [
        ("manual-review", {"wait": [0, "1m", "2d"], "poll": [1, "1h"]}),
        ("own-waits", {"backoff": [1, 1.1, 3], "requests": [10, 1e9]}),
        ("unreliable-webhooks", {"timeout": ["1h", "365d"], "review_share": [0, 0.5]}),
        ("case-study", {"poll_time": [0.0005, 2]}),
    ],
)
def test_each_cell_of_a_sweep_is_a_what_if(scenario, axes):
    swept = sweep(scenario, **axes)
    for values in swept.loc["callback"].index:
        values = values if isinstance(values, tuple) else (values,)
        expected = what_if(scenario, **dict(zip(axes, values, strict=True)))
        pd.testing.assert_frame_equal(
            swept.xs(values, level=list(axes)), expected, check_dtype=False
        )


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    requests=st.floats(1, 1e9),
    wait=st.floats(0, 4e7),
    shape=st.sampled_from(["fixed", "exponential", "lognormal"]),
    poll=st.floats(0.001, 1e5),
    backoff=st.sampled_from([1, 1.01, 2, 100]),
    timeout=st.floats(1, 365 * 86_400),
    lost_share=st.floats(0, 1),
    free_tier=st.booleans(),
)
def test_any_month_adds_up_and_more_requests_never_cost_less(requests, **keys):
    month = what_if(requests=requests, **keys)
    assert month[list(SERVICES)].sum(axis=1).tolist() == pytest.approx(month["monthly_usd"])
    assert (month.select_dtypes("number").fillna({"delay_s": 0, "usd_per_1000": 0}) >= 0).all(
        axis=None
    )
    assert month["failed_share"].between(0, 1).all()
    assert (what_if(requests=2 * requests, **keys)["monthly_usd"] >= month["monthly_usd"]).all()


@pytest.mark.parametrize(
    "wait",
    [15_120, "4.2h", "4.2 Hours", "4h 12min", "4h12m", "04:12:00", "PT4H12M", timedelta(hours=4.2)],
)
def test_a_duration_can_be_written_many_ways(wait):
    assert Scenario.of(wait=wait).wait == pytest.approx(15_120)


@pytest.mark.parametrize("requests", [3500, "3500", "3,500", "3.5k", "3_500", np.int64(3500)])
def test_a_volume_can_be_written_many_ways(requests):
    assert Scenario.of(requests=requests).requests == 3500


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"reqests": 1}, "Unknown key 'reqests'. Did you mean 'requests'"),
        ({"requests": -1}, "requests: should be greater than or equal to 0"),
        ({"requests": "nan"}, "requests: should be"),
        ({"requests": True}, "requests: True is not a number"),
        ({"wait": "-2h"}, "wait: '-2h' is negative"),
        ({"wait": float("inf")}, "wait: 'inf' is not a finite"),
        ({"wait": "4 huors"}, "wait: '4 huors' is not a length of time"),
        ({"wait": "4:12"}, "could be hours and minutes"),
        ({"poll": 0}, "poll: should be greater"),
        ({"backoff": 1.0001}, "backoff: use 1"),
        ({"shape": "bell"}, "shape: should be 'fixed'"),
        ({"prices": {"transitions": -1}}, "prices.transitions"),
        ({"waits": [1, -2]}, "item 1 is -2"),
        ({"waits": []}, "one or more numbers"),
        ({"waits": [1], "wait": 2}, "not both"),
    ],
)
def test_a_bad_value_is_named(changes, message):
    with pytest.raises(BadInput, match=message):
        what_if(**changes)


def test_waits_can_be_timedeltas():
    assert Scenario.of(waits=pd.Series(pd.to_timedelta(["1h", "3h"]))).distribution.mean == 7200


@pytest.mark.parametrize("name", examples())
def test_each_shipped_scenario_has_a_recommendation(name):
    assert recommend(name).startswith("Choose")


def test_the_manual_names_every_assumption_design_and_column():
    manual = (Path(__file__).parents[2] / "docs" / "cost-model.md").read_text(encoding="utf-8")
    names = [*Scenario.model_fields, *DESIGNS, *what_if().columns.difference(SERVICES), *examples()]
    assert [name for name in names if f"`{name}`" not in manual] == []
