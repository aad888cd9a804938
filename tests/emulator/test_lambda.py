import io
import json
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from machines import chain, run, task

MISBEHAVES = """
    import os, signal, sys, time
    def handler(event, context):
        exec(event)
        return os.getpid()
"""


@pytest.fixture
def invoke(lab):
    def invoke(function, event=None):
        response = lab.client("lambda").invoke(FunctionName=function, Payload=json.dumps(event))
        return response.get("FunctionError"), json.load(response["Payload"])

    return invoke


def test_context_and_warm_reuse(deploy, invoke):
    source = """
        calls = []
        def handler(event, context):
            calls.append(context.aws_request_id)
            return [context.function_name, context.get_remaining_time_in_millis(), calls]
    """
    function = deploy(source, timeout=7)
    invoke(function)
    _, (name, remaining, calls) = invoke(function)
    assert (name, len(set(calls))) == (function, 2)
    assert 0 < remaining <= 7000


@pytest.mark.parametrize(
    ("code", "kind", "message"),
    [
        ("raise KeyError('k')", "KeyError", "'k'"),
        ("time.sleep(60)", "Sandbox.Timedout", "Task timed out after 2.00 seconds"),
        ("sys.exit(3)", "Runtime.ExitError", "exit status 3"),
        ("os._exit(0)", "Runtime.ExitError", "without providing a reason"),
        ("os.kill(os.getpid(), signal.SIGKILL)", "Runtime.ExitError", "signal: killed"),
        ("while True: print('x' * 99999)", "Runtime.ExitError", "over 8 MiB of output"),
    ],
)
def test_a_misbehaving_function_fails_only_that_invocation(deploy, invoke, code, kind, message):
    function = deploy(MISBEHAVES, timeout=2)
    error, payload = invoke(function, code)
    assert (error, payload["errorType"]) == ("Unhandled", kind)
    assert message in payload["errorMessage"]
    assert invoke(function, "")[0] is None


@pytest.mark.parametrize(
    ("source", "kind", "message"),
    [
        ("import requests", "Runtime.ImportModuleError", "No module named 'requests'"),
        ("import sfnlab", "Runtime.ImportModuleError", "No module named 'sfnlab'"),
        ("def handler(:", "Runtime.UserCodeSyntaxError", "Syntax error in module 'index'"),
        ("x = 1", "Runtime.HandlerNotFound", "Handler 'handler' missing on module 'index'"),
        ("handler = lambda *_: {1}", "Runtime.MarshalError", "set is not JSON serializable"),
        ("handler = lambda *_: 'x' * 7_000_000", "Function.ResponseSizeTooLarge", "exceeded"),
    ],
)
def test_errors_name_their_cause(deploy, invoke, source, kind, message):
    _, payload = invoke(deploy(source))
    assert payload["errorType"] == kind
    assert message in payload["errorMessage"]


def test_invocations_run_side_by_side(lab, deploy, invoke, queue):
    source = """
        import boto3
        sqs = boto3.client("sqs")
        def handler(queue, context):
            sqs.send_message(QueueUrl=queue, MessageBody="here")
            while True:  # returns only once all six have arrived
                counts = sqs.get_queue_attributes(QueueUrl=queue, AttributeNames=["All"])
                if counts["Attributes"]["ApproximateNumberOfMessages"] == "6":
                    return context.log_stream_name
    """
    function = deploy(source, timeout=60)
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(lambda _: invoke(function, queue), range(6)))
    assert len({stream for error, stream in results if not error}) == 6


def test_logs_reach_cloudwatch_with_a_report(lab, deploy, invoke):
    function = deploy(MISBEHAVES)
    invoke(function, "print('hello')")
    lines = lab.wait_for(lambda: lab.logs(function), "the logs")
    assert [line.split()[0] for line in lines] == ["START", "hello", "END", "REPORT"]
    for field in "Billed Duration:", "Memory Size: 128 MB", "Max Memory Used:", "Init Duration:":
        assert field in lines[-1]


def test_packages_in_the_zip_win_over_the_runtimes(lab, invoke):
    package = io.BytesIO()
    with zipfile.ZipFile(package, "w") as archive:
        archive.writestr("boto3/__init__.py", "origin = 'zip'")
        archive.writestr("app/main.py", "import boto3\nrun = lambda *_: boto3.origin")
    lab.client("lambda").create_function(
        FunctionName=lab.name("zipped"),
        Runtime="python3.15",
        Handler="app.main.run",
        Role=lab.role,
        Code={"ZipFile": package.getvalue()},
    )
    assert invoke(lab.name("zipped")) == (None, "zip")


def test_a_queue_trigger_dead_letters_only_the_failed_message(lab, deploy):
    source = """
        def handler(event, context):
            bad = [record for record in event["Records"] if "bad" in record["body"]]
            return {"batchItemFailures": [{"itemIdentifier": r["messageId"]} for r in bad]}
    """
    sqs, dead_letters = lab.client("sqs"), lab.queue("dead")
    arn = "arn:aws:sqs:us-east-1:000000000000:{}".format
    redrive = {"deadLetterTargetArn": arn(lab.name("dead")), "maxReceiveCount": 1}
    attributes = {"VisibilityTimeout": "3", "RedrivePolicy": json.dumps(redrive)}
    queue = sqs.create_queue(QueueName=lab.name("work"), Attributes=attributes)["QueueUrl"]
    for body in "good", "bad":
        sqs.send_message(QueueUrl=queue, MessageBody=json.dumps([body]))
    lab.client("lambda").create_event_source_mapping(
        EventSourceArn=arn(lab.name("work")),
        FunctionName=deploy(source, timeout=3),
        FunctionResponseTypes=["ReportBatchItemFailures"],
    )
    assert lab.receive(dead_letters) == ["bad"]
    assert not sqs.receive_message(QueueUrl=dead_letters).get("Messages")


@pytest.mark.parametrize(("moment", "delivered"), [("before", 1), ("after", 2)])
def test_calls_are_recorded_and_can_crash_their_caller(
    lab, deploy, invoke, queue, moment, delivered
):
    source = """
        import boto3
        def handler(queue, context):
            boto3.client("sqs").send_message(QueueUrl=queue, MessageBody="{}")
    """
    function = deploy(source)
    lab.crash(function, **{moment: "sqs:SendMessage"})
    assert [invoke(function, queue)[0] for _ in range(2)] == ["Unhandled", None]
    waiting = lab.client("sqs").receive_message(QueueUrl=queue, MaxNumberOfMessages=10)["Messages"]
    calls = [(call["caller"], call["operation"], call["resources"]) for call in lab.calls()]
    queue_arn = f"arn:aws:sqs:us-east-1:000000000000:{lab.name('tokens')}"
    assert len(waiting) == delivered
    assert calls == [(function, "SendMessage", [queue_arn])] * delivered


def zipped(name, text):
    package = io.BytesIO()
    with zipfile.ZipFile(package, "w") as archive:
        archive.writestr(name, text)
    return {"ZipFile": package.getvalue()}


def test_a_function_imports_from_its_layer(lab, invoke):
    functions = lab.client("lambda")
    layer = functions.publish_layer_version(
        LayerName=lab.name("layer"), Content=zipped("python/shared.py", "ANSWER = 42")
    )
    functions.create_function(
        FunctionName=lab.name("layered"),
        Runtime="python3.15",
        Handler="index.handler",
        Role=lab.role,
        Code=zipped("index.py", "import shared\ndef handler(*_): return shared.ANSWER"),
        Layers=[layer["LayerVersionArn"]],
    )
    assert invoke(lab.name("layered")) == (None, 42)


def test_a_function_in_another_language_deploys_and_points_to_a_stand_in(lab, invoke):
    lab.client("lambda").create_function(
        FunctionName=lab.name("node"),
        Runtime="nodejs22.x",
        Handler="index.handler",
        Role=lab.role,
        Code=zipped("index.js", "exports.handler = async () => 1"),
    )
    failed, error = invoke(lab.name("node"))
    assert failed
    assert "only Python functions run here" in error["errorMessage"]
    assert "lab.stand_in(" in error["errorMessage"]


def test_a_task_on_a_missing_function_fails_under_lambdas_error_name(lab):
    execution = run(lab, chain(task("lambda:invoke", {"FunctionName": "missing"}))).wait()
    assert execution.error == "Lambda.ResourceNotFoundException"


def test_an_event_sent_during_a_skip_runs_and_is_retried_twice(lab, deploy):
    function = deploy("def handler(event, context):\n    raise ValueError('again')")
    invoke = lab.client("lambda").invoke
    lab.clock.call_later(5, lambda: invoke(FunctionName=function, InvocationType="Event"))
    lab.skip("10m")
    assert sum("ValueError: again" in line for line in lab.logs(function)) == 3
