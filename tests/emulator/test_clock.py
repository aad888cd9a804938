"""Skipping time: what a skip promises, and each kind of timer."""

import json
import threading
import time
from datetime import UTC, datetime, timedelta

import pytest
import urllib3
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from machines import callback, chain, ecs_job, forever, run, task
from sfnlab.workshop import Lesson

HOUR, DAY = 3600, 86_400


def wait(seconds):
    return {"Type": "Wait", "Seconds": seconds}


def seconds_taken(execution):
    history = execution.history
    return (history[-1]["timestamp"] - history[0]["timestamp"]).total_seconds()


def bodies(lab, queue):
    """Takes every message that is on the queue now."""
    sqs, found = lab.client("sqs"), []
    while batch := sqs.receive_message(QueueUrl=queue, MaxNumberOfMessages=10).get("Messages"):
        for message in batch:
            found.append(message["Body"])
            sqs.delete_message(QueueUrl=queue, ReceiptHandle=message["ReceiptHandle"])
    return found


def test_a_timeout_fires_at_its_time_and_not_before(lab, queue):
    execution = run(lab, chain(callback(queue, TimeoutSeconds=7 * DAY)))
    lab.skip("6d 23h")
    assert execution.status == "RUNNING"
    lab.skip("1h")
    assert execution.error == "States.Timeout"
    assert seconds_taken(execution) == pytest.approx(7 * DAY, abs=5)


def test_a_learner_can_answer_by_hand_between_skips(lab, sfn, queue):
    execution = run(lab, chain(callback(queue, HeartbeatSeconds=HOUR)))
    token = lab.receive(queue)["token"]
    for _ in range(3):
        lab.skip("50min")
        sfn.send_task_heartbeat(taskToken=token)
    sfn.send_task_success(taskToken=token, output="7")
    assert execution.wait().output == 7


@pytest.mark.parametrize(
    ("states", "top", "status", "seconds"),
    [
        (lambda q: [wait(HOUR)] * 24, {}, "SUCCEEDED", DAY),
        (lambda q: [wait(9 * DAY)], {"TimeoutSeconds": DAY}, "TIMED_OUT", DAY),
        (lambda q: [callback(q, HeartbeatSeconds=HOUR)], {}, "FAILED", HOUR),
        (
            lambda q: [
                callback(
                    q,
                    TimeoutSeconds=60,
                    Retry=[{"ErrorEquals": ["States.ALL"], "IntervalSeconds": HOUR}],
                )
            ],
            {},
            "FAILED",
            4 * 60 + (1 + 2 + 4) * HOUR,
        ),
    ],
)
def test_a_skip_of_just_the_length_is_enough(lab, queue, states, top, status, seconds):
    execution = run(lab, chain(*states(queue)) | top)
    lab.skip(seconds)
    assert execution.status == status
    assert seconds_taken(execution) == pytest.approx(seconds, abs=5)


def test_a_wait_until_a_timestamp_and_the_entered_time(lab):
    moment = (lab.now + timedelta(days=3)).replace(microsecond=0)
    entered = {"Type": "Pass", "Parameters": {"at.$": "$$.State.EnteredTime"}}
    execution = run(lab, chain({"Type": "Wait", "Timestamp": f"{moment:%FT%TZ}"}, entered))
    lab.skip(until=execution)
    assert 0 <= (datetime.fromisoformat(execution.output["at"]) - moment).total_seconds() < 0.5
    assert lab.now - moment < timedelta(minutes=1)


def test_a_skip_waits_for_a_working_function_which_reads_the_same_clock(lab, deploy):
    name = deploy("""
        import datetime, select, time
        def handler(*_):
            select.select([], [], [], 0.7)
            print("worked")
            return [time.time(), datetime.datetime.now(datetime.UTC).timestamp()]
    """)
    began = lab.clock.time()
    invoke = task("lambda:invoke", {"FunctionName": name}) | {"TimeoutSeconds": 60}
    execution = run(lab, chain(wait(DAY), invoke))
    lab.skip("30d")
    assert execution.output["Payload"] == pytest.approx([began + DAY] * 2, abs=30)
    logs = lab.client("logs").filter_log_events(logGroupName=f"/aws/lambda/{name}")
    assert logs["events"][0]["timestamp"] / 1000 == pytest.approx(began + DAY, abs=30)


def test_a_function_that_sleeps_past_its_timeout_times_out(lab, deploy):
    name = deploy("import time\ndef handler(*_): time.sleep(1000)", timeout=900)
    execution = run(lab, chain(wait(60), task("lambda:invoke", {"FunctionName": name})))
    lab.skip(until=execution)
    assert execution.error == "Sandbox.Timedout"
    assert seconds_taken(execution) == pytest.approx(960, abs=5)


HOURS_OF_WORK = {
    "one sleep": "import time; time.sleep(4 * 3600)",
    "a monotonic deadline": """
import time
end = time.monotonic() + 4 * 3600 - 1
while time.monotonic() < end: time.sleep(600)
""",
    "two threads": """
import threading, time
done, beats = threading.Event(), []
def beat():
    while not done.wait(1000): beats.append(1)
threading.Thread(target=beat).start()
time.sleep(4 * 3600)
done.set()
assert len(beats) == 14, beats
""",
}


@pytest.mark.parametrize("way", HOURS_OF_WORK)
def test_a_job_can_take_hours(lab, way):
    resource, parameters = ecs_job(lab, HOURS_OF_WORK[way])
    execution = run(lab, chain(task(f"{resource}.sync", parameters)))
    lab.skip("3h")
    assert execution.status == "RUNNING"
    lab.skip(until=execution)
    assert execution.status == "SUCCEEDED", execution.cause
    assert seconds_taken(execution) == pytest.approx(4 * HOUR, abs=60)


def test_a_child_workflow_wakes_its_parent(lab):
    child = lab.state_machine("child", chain(wait(2 * DAY)))
    execution = run(lab, chain(task("states:startExecution.sync:2", {"StateMachineArn": child})))
    lab.skip("2d")
    assert execution.status == "SUCCEEDED"


@pytest.mark.parametrize("suffix", ["", ".fifo"])
def test_a_message_is_delayed_hidden_and_at_last_dropped(lab, suffix):
    sqs = lab.client("sqs")
    attributes = {"DelaySeconds": "900", "VisibilityTimeout": "3600"}
    attributes |= {"FifoQueue": "true", "ContentBasedDeduplication": "true"} if suffix else {}
    queue = sqs.create_queue(QueueName=lab.name("q") + suffix, Attributes=attributes)["QueueUrl"]
    sqs.send_message(QueueUrl=queue, MessageBody="x", **({"MessageGroupId": "g"} if suffix else {}))
    seen = []
    for duration in "14min", "2min", "59min", "2min", "3d", "1d":
        lab.skip(duration)
        seen.append("Messages" in sqs.receive_message(QueueUrl=queue))
    assert seen == [False, True, False, True, True, False]


def test_a_row_goes_at_its_time_to_live(lab):
    dynamodb, table = lab.client("dynamodb"), {"TableName": lab.name("rows")}
    dynamodb.create_table(
        **table,
        KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}],
        AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "S"}],
        BillingMode="PAY_PER_REQUEST",
    )
    dynamodb.update_time_to_live(
        **table, TimeToLiveSpecification={"Enabled": True, "AttributeName": "ttl"}
    )
    now = int(lab.clock.time())
    for name, ttl in {"short": now + 2 * DAY, "long": now + 9 * DAY, "in days": 2}.items():
        dynamodb.put_item(**table, Item={"id": {"S": name}, "ttl": {"N": str(ttl)}})
    lab.skip("6d")
    assert {row["id"]["S"] for row in dynamodb.scan(**table)["Items"]} == {"long", "in days"}


@pytest.mark.parametrize(
    ("schedule", "times", "weekdays"),
    [("rate(36 hours)", 9, None), ("cron(30 9 ? * 2 *)", 2, {"Mon"})],
)
def test_a_schedule_fires_each_time(lab, schedule, times, weekdays):
    events, sqs, rule = lab.client("events"), lab.client("sqs"), lab.name("rule")
    keep = {"MessageRetentionPeriod": str(14 * DAY)}
    queue = sqs.create_queue(QueueName=lab.name("q"), Attributes=keep)["QueueUrl"]
    arn = sqs.get_queue_attributes(QueueUrl=queue, AttributeNames=["QueueArn"])["Attributes"]
    events.put_rule(Name=rule, ScheduleExpression=schedule)
    for _ in range(2):
        events.put_targets(Rule=rule, Targets=[{"Id": "q", "Arn": arn["QueueArn"]}])
    lab.skip("14d")
    sent = [datetime.fromisoformat(json.loads(body)["time"]) for body in bodies(lab, queue)]
    assert len(sent) == times
    assert not weekdays or {f"{moment:%a}" for moment in sent} == weekdays
    events.disable_rule(Name=rule)
    lab.skip("8d")
    assert bodies(lab, queue) == []
    events.remove_targets(Rule=rule, Ids=["q"])


def test_a_name_is_free_again_90_days_after_the_end(lab, sfn):
    start = {"stateMachineArn": lab.state_machine("m", chain(wait(DAY))), "name": "once"}
    sfn.start_execution(**start)
    lab.skip("90d")
    with pytest.raises(sfn.exceptions.ExecutionAlreadyExists):
        sfn.start_execution(**start)
    lab.skip("25h")
    assert lab.execution(sfn.start_execution(**start)["executionArn"]).status == "RUNNING"


def test_each_timer_finishes_its_work_before_the_next_fires(lab):
    order = []

    def slowly(name):
        threading.Event().wait(0.2)
        order.append(name)

    lab.clock.call_later(HOUR, lambda: slowly("first"))
    lab.clock.call_later(HOUR + 0.001, lambda: order.append("second"))
    lab.clock.call_later(DAY, lambda: order.append("third"))
    lab.skip(until=lambda: len(order) == 2)
    assert order == ["first", "second"]
    assert lab.now - datetime.now(UTC) < timedelta(hours=1, minutes=1)


def test_until_stops_at_its_limit(lab, queue):
    execution = run(lab, chain(callback(queue)))
    with pytest.raises(TimeoutError, match=r"Skipped 2d, and it has not ended.*waiting in"):
        lab.skip(until=execution, limit="2d")
    with pytest.raises(TimeoutError, match="still false"):
        lab.skip(until=lambda: False, limit="1h")


def test_a_skip_in_one_lesson_ends_no_wait_in_another(lab):
    other = Lesson("other")
    ours, theirs = (run(each, chain(wait(HOUR))) for each in (lab, other))
    lab.skip("1d")
    other.skip(0)
    assert (ours.status, theirs.status) == ("SUCCEEDED", "RUNNING")
    other.clean_up()


def test_the_next_lesson_begins_at_the_real_time():
    (first := Lesson("first")).skip("300d")
    first.clean_up()
    second = Lesson("second")
    assert second.endpoint == first.endpoint
    assert second.clock.time() == pytest.approx(time.time(), abs=1)
    second.clean_up()


def test_a_skip_that_cannot_settle_names_what_is_busy(lab, deploy):
    name = deploy("def handler(*_):\n    while True: pass", name="spin", timeout=60)
    run(lab, chain(task("lambda:invoke", {"FunctionName": name})))
    lab.clock.patience = 2
    with pytest.raises(TimeoutError, match=f"the function {name}"):
        lab.skip("1h")
    lab.crash(name)


def test_an_interrupted_skip_leaves_a_running_clock(lab):
    loop = forever(wait(1))
    execution, began = run(lab, loop), lab.clock.time()

    def interrupt():
        if lab.clock.time() > began + 100:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        lab.skip(until=interrupt)
    events = len(execution.history)
    lab.wait_for(lambda: len(execution.history) > events, "the loop to go on in real time")


@pytest.mark.parametrize("duration", ["-1h", -1, "soon", "", "3 fortnights", float("nan")])
def test_a_bad_duration_is_a_clear_error(lab, duration):
    with pytest.raises(ValueError, match=r"negative|length of time"):
        lab.skip(duration)


def steps(queue):
    seconds = st.integers(1, 40).map(lambda n: n * 600)
    caught = {"Catch": [{"ErrorEquals": ["States.ALL"], "Next": "Caught"}]}
    retry = st.builds(
        lambda gap, times: [
            {"ErrorEquals": ["States.Timeout"], "IntervalSeconds": gap, "MaxAttempts": times}
        ],
        seconds,
        st.integers(0, 2),
    )
    silent = st.builds(
        lambda field, limit, retry: callback(queue, Retry=retry, **{field: limit}),
        st.sampled_from(["TimeoutSeconds", "HeartbeatSeconds"]),
        seconds,
        retry,
    )

    def with_catch(states, prefix):
        definition = chain(*[s | caught if s["Type"] == "Task" else s for s in states])
        definition["States"]["Caught"] = wait(600) | {"End": True}
        text = json.dumps(definition)
        for name in definition["States"]:
            text = text.replace(json.dumps(name), json.dumps(f"{prefix} {name}"))
        return json.loads(text)

    branch = st.tuples(st.lists(seconds.map(wait), max_size=3), silent).map(
        lambda drawn: [*drawn[0], drawn[1]]
    )
    # An odd start for each branch keeps any two timers at least a minute apart.
    return st.lists(branch, min_size=1, max_size=3).map(
        lambda branches: chain(
            {
                "Type": "Parallel",
                "Branches": [
                    with_catch([wait(100 * (n + 1)), *states], n)
                    for n, states in enumerate(branches)
                ],
            }
        )
    )


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_one_skip_and_the_same_time_in_pieces_give_the_same_history(lab, queue, data):
    definition, whole = data.draw(steps(queue)), data.draw(st.integers(1, 200)) * 600 + 450
    cuts = sorted(data.draw(st.lists(st.integers(0, whole), min_size=1, max_size=6)))
    pieces = [end - start for start, end in zip([0, *cuts], [*cuts, whole], strict=True)]

    def story(durations):
        execution = run(lab, definition)
        for seconds in durations:
            lab.skip(seconds)
        history = execution.history
        began = history[0]["timestamp"]
        return [
            (event["type"], round((event["timestamp"] - began).total_seconds(), -2))
            for event in history
        ]

    assert story([whole]) == story(pieces)


def test_an_action_can_wait_for_an_api_whose_function_sleeps(lab, deploy):
    source = "import time\ndef handler(*_):\n    time.sleep(20)\n    return {'statusCode': 201}"
    name, api = deploy(source, timeout=29), lab.client("apigateway")
    function = lab.client("lambda").get_function_configuration(FunctionName=name)["FunctionArn"]
    created = api.create_rest_api(name=lab.name("api"))
    method = {"restApiId": created["id"], "resourceId": created["rootResourceId"]}
    api.put_method(**method, httpMethod="GET", authorizationType="NONE")
    uri = f"arn:aws:apigateway:us-east-1:lambda:path/2015-03-31/functions/{function}/invocations"
    api.put_integration(
        **method, httpMethod="GET", type="AWS_PROXY", integrationHttpMethod="POST", uri=uri
    )
    api.create_deployment(restApiId=created["id"], stageName="live")
    url, replies = f"{lab.endpoint}/_aws/execute-api/{created['id']}/live/", []
    lab.clock.call_later(
        HOUR, lambda: replies.append(urllib3.request("GET", url, timeout=15).status)
    )
    lab.skip("2h")
    assert replies == [201]
