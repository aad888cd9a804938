"""Times our LocalStack, alone and beside MiniStack, and measures its memory."""

import contextlib
import json
import math
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import ministack_peer
import psutil
import workflow_shapes

from sfnlab.emulator import process
from sfnlab.workshop import Lesson
from sfnlab.workshop.deployment import Pipeline
from sfnlab.workshop.waiting import wait_for

ROUNDS = 5
RESUMER = """
import json, boto3
sfn = boto3.client("stepfunctions")
def handler(event, context):
    for record in event["Records"]:
        sfn.send_task_success(taskToken=json.loads(record["body"])["token"], output="{}")
"""


@contextlib.contextmanager
def fresh_lab():
    lab = Lesson("b")
    try:
        yield lab
    finally:
        process.stop(lab.connection)


class Callbacks:
    """A state machine that sends its token to a queue, on whatever `client` talks to."""

    def __init__(self, client, name="callbacks"):
        self.sfn, self.sqs = client("stepfunctions"), client("sqs")
        self.queue = self.sqs.create_queue(QueueName=name)["QueueUrl"]
        message = {"execution.$": "$$.Execution.Id", "token.$": "$$.Task.Token"}
        ask = {
            "Type": "Task",
            "Resource": "arn:aws:states:::sqs:sendMessage.waitForTaskToken",
            "Parameters": {"QueueUrl": self.queue, "MessageBody": message},
            "TimeoutSeconds": 7 * 24 * 3600,
            "ResultPath": "$.answer",
            "Next": "Go on",
        }
        states = {"Ask": ask, "Go on": {"Type": "Pass", "End": True}}
        self.machine = self.sfn.create_state_machine(
            name=name,
            definition=json.dumps({"StartAt": "Ask", "States": states}),
            roleArn=Lesson.role,
        )["stateMachineArn"]

    def start(self):
        return self.sfn.start_execution(stateMachineArn=self.machine, input="{}")["executionArn"]

    def receive(self, _):
        def arrived():
            return self.sqs.receive_message(QueueUrl=self.queue, WaitTimeSeconds=5).get("Messages")

        (message,) = wait_for(arrived, "a token")
        self.sqs.delete_message(QueueUrl=self.queue, ReceiptHandle=message["ReceiptHandle"])
        return json.loads(message["Body"])

    def pause(self, count):
        in_8_threads(lambda _: self.start(), range(count))
        return in_8_threads(self.receive, range(count))

    def resume(self, paused):
        def has_succeeded(each):
            described = self.sfn.describe_execution(executionArn=each["execution"])
            return described["status"] == "SUCCEEDED"

        in_8_threads(
            lambda each: self.sfn.send_task_success(taskToken=each["token"], output="{}"), paused
        )
        in_8_threads(lambda each: wait_for(lambda: has_succeeded(each), "its end"), paused)

    def complete(self, count):
        self.resume(self.pause(count))


def in_8_threads(work, items):
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(work, items))


def timed(work, *arguments):
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def family(pid):
    return [parent := psutil.Process(pid), *parent.children(recursive=True)]


def cpu_seconds(pid):
    return sum(sum(each.cpu_times()[:2]) for each in family(pid))


def megabytes(pid):
    return sum(each.memory_info().rss for each in family(pid)) / 1e6


def report(label, figure, target, is_met):
    print(
        f"{label:<40} {figure:<62} target {target:<10} {'ok' if is_met else 'MISSED'}", flush=True
    )
    return is_met


def against_ministack():
    """The two take turns, so that a busy spell slows both."""
    with fresh_lab() as lab, ministack_peer.running() as (peer_pid, peer_client):
        sides = {lab.connection.pid: Callbacks(lab.client), peer_pid: Callbacks(peer_client)}
        for side in sides.values():
            side.complete(8)
        before = [cpu_seconds(pid) for pid in sides]
        rounds = [[timed(side.complete, 200) for side in sides.values()] for _ in range(ROUNDS)]
        cpu = [
            (cpu_seconds(pid) - then) / ROUNDS / 200 * 1000
            for pid, then in zip(sides, before, strict=True)
        ]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    figure = f"{ours:.2f} s; MiniStack {theirs:.2f} s; {ours / theirs:.2f}x"
    figure += f" (CPU each: {cpu[0]:.1f} and {cpu[1]:.1f} ms)"
    yield report("200 callbacks from 8 threads", figure, "<= 1x", ours <= theirs)


def runner(sfn, name, shape):
    """Gives a function that runs the shape once, and returns its time."""
    machine = sfn.create_state_machine(
        name=name, definition=json.dumps(shape.definition), roleArn=Lesson.role
    )["stateMachineArn"]
    given = json.dumps(shape.input)

    def run():
        began = time.perf_counter()
        arn = sfn.start_execution(stateMachineArn=machine, input=given)["executionArn"]
        while (seen := sfn.describe_execution(executionArn=arn))["status"] == "RUNNING":
            time.sleep(0.01)
        seconds = time.perf_counter() - began
        return seconds if json.loads(seen.get("output", "null")) == shape.output else math.nan

    return run


def shapes():
    """A side whose output is wrong has NaN for its time, which meets no target."""
    with fresh_lab() as lab, ministack_peer.running() as (_, peer_client):
        for number, (label, shape) in enumerate(workflow_shapes.SHAPES.items()):
            clients = [lab.client] if shape.most_seconds else [lab.client, peer_client]
            sides = [runner(each("stepfunctions"), f"shape-{number}", shape) for each in clients]
            rounds = [[side() for side in sides] for _ in range(ROUNDS + 1)][1:]
            ours, *peer = map(statistics.median, zip(*rounds, strict=True))
            if shape.most_seconds:
                limit = shape.most_seconds
                yield report(label, f"{ours:.3f} s", f"<= {limit} s", ours <= limit)
            else:
                figure = f"{ours:.3f} s; MiniStack {peer[0]:.3f} s; {ours / peer[0]:.2f}x"
                yield report(label, figure, f"<= {shape.share}x", ours <= shape.share * peer[0])


def trigger_hop():
    """From the state's call to SQS until its TaskSucceeded, by the history's own clock."""
    with fresh_lab() as lab:
        callbacks = Callbacks(lab.client)
        lab.handlers["resumer"] = RESUMER
        lab.client("lambda").create_event_source_mapping(
            EventSourceArn="arn:aws:sqs:us-east-1:000000000000:callbacks",
            FunctionName=lab.function("resumer"),
        )

        def hop():
            history = lab.execution(callbacks.start()).wait().history
            at = {event["type"]: event["timestamp"] for event in history}
            return (at["TaskSucceeded"] - at["TaskStarted"]).total_seconds()

        return statistics.median([hop() for _ in range(8)][1:])


def first_execution():
    began = time.perf_counter()
    with fresh_lab() as lab:
        definition = {"StartAt": "Go", "States": {"Go": {"Type": "Pass", "End": True}}}
        assert lab.start(lab.state_machine("first", definition)).wait().status == "SUCCEEDED"
        return time.perf_counter() - began


def delays():
    hop, start = trigger_hop(), statistics.median(first_execution() for _ in range(3))
    yield report("queue to Lambda to workflow", f"{hop * 1000:.0f} ms", "< 100 ms", hop < 0.1)
    yield report("start to first execution", f"{start:.2f} s", "<= 1.04 s", start <= 1.04)


def idle(seconds=10):
    with fresh_lab() as lab:
        pipeline = Pipeline(lab)
        pipeline.submit("warm-up")
        lab.skip(until=pipeline.execution("warm-up"))
        before = cpu_seconds(lab.connection.pid)
        time.sleep(seconds)
        percent = 100 * (cpu_seconds(lab.connection.pid) - before) / seconds
    yield report("idle, pipeline deployed", f"{percent:.2f}% of a core", "< 3%", percent < 3)


def at_scale():
    with fresh_lab() as lab:
        callbacks = Callbacks(lab.client)
        few = statistics.median(timed(callbacks.resume, callbacks.pause(200)) for _ in range(3))
        paused = callbacks.pause(20_000)
        used = megabytes(lab.connection.pid)
        many = [timed(callbacks.resume, paused[start : start + 200]) for start in (0, 200, 400)]
    growth = statistics.median(many) / few
    yield report("20,000 paused executions", f"{used:.0f} MB", "< 400 MB", used < 400)
    yield report("a resume among 20,000, against 200", f"{growth:.2f}x", "< 1.25x", growth < 1.25)


def memory_kept():
    """The first thousand are left out, because they also load code and fill caches."""
    with fresh_lab() as lab:
        after = []
        for _ in range(4):
            callbacks = Callbacks(Lesson("b").client)
            for _ in range(5):
                callbacks.complete(200)
            lab.clean_up()
            after.append(megabytes(lab.connection.pid))
    kept = (after[-1] - after[0]) / 3
    yield report(
        "kept after clean_up", f"{kept:.1f} MB for each 1,000 executions", "< 3 MB", kept < 3
    )


if __name__ == "__main__":
    parts = against_ministack, shapes, delays, idle, at_scale, memory_kept
    chosen = [part for part in parts if part.__name__ in sys.argv[1:]] or parts
    sys.exit(0 if all([is_met for part in chosen for is_met in part()]) else 1)  # noqa: C419
