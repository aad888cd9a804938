"""Distributed Map. The evidence is the developer guide's pages on it."""

import gzip
import json

import pytest

from machines import alone, chain, error_code, event_types, run
from policies import role_of
from sfnlab.workshop import After, Error

EXCEEDED = "States.ExceedToleratedFailureThreshold"
WORK = {"Type": "Task", "Resource": "arn:aws:states:::http:invoke"}
ROWS = [{"id": "1", "note": 'a, "b"'}, {"id": "2", "note": ""}]


def distributed(state=None, kind="STANDARD", **fields):
    config = {"ProcessorConfig": {"Mode": "DISTRIBUTED", "ExecutionType": kind}}
    processor = alone("Work", state or {"Type": "Pass"}) | config
    return chain({"Type": "Map", "ItemProcessor": processor, "Label": "Each", **fields})


def reader(bucket, key, **config):
    place = {"Bucket": bucket, "Key": key}
    return {
        "Resource": "arn:aws:states:::s3:getObject",
        "Parameters": place,
        "ReaderConfig": config,
    }


def map_run(sfn, execution):
    arn = sfn.list_map_runs(executionArn=execution.arn)["mapRuns"][-1]["mapRunArn"]
    return sfn.describe_map_run(mapRunArn=arn)


def odd_ones_fail(item):
    return Error("Odd") if item % 2 else item


@pytest.fixture
def bucket(lab):
    lab.client("s3").create_bucket(Bucket=lab.name("data"))
    return lab.name("data")


def test_items_that_all_fail_fail_the_run(lab, sfn):
    execution = run(lab, distributed({"Type": "Fail"}), [1, 2, 3, 4]).wait()
    assert execution.error == EXCEEDED
    assert event_types(execution)[3:6] == ["MapRunStarted", "MapRunFailed", "MapStateFailed"]
    assert map_run(sfn, execution)["itemCounts"]["failed"] == 4


@pytest.mark.parametrize(
    ("tolerance", "error"),
    [
        ({"ToleratedFailurePercentage": 50}, None),
        ({"ToleratedFailurePercentage": 49.9}, EXCEEDED),
        ({"ToleratedFailureCount": 2}, None),
        ({"ToleratedFailureCount": 1}, EXCEEDED),
        ({"ToleratedFailureCount": 1, "ToleratedFailurePercentage": 100}, EXCEEDED),
    ],
)
def test_a_tolerance_is_exceeded_and_not_just_reached(lab, tolerance, error):
    lab.stand_in("Work", odd_ones_fail)
    execution = run(lab, distributed(WORK, **tolerance), [0, 1, 2, 3]).wait()
    assert execution.error == error
    assert error or (execution.output[2], execution.output[3]["Error"]) == (2, "Odd")


@pytest.mark.parametrize("kind", ["STANDARD", "EXPRESS"])
def test_each_child_is_an_execution_of_its_own(lab, sfn, kind):
    execution = run(lab, distributed(kind=kind), ["a", "b"]).wait()
    children = sfn.list_executions(mapRunArn=map_run(sfn, execution)["mapRunArn"])["executions"]
    described = [sfn.describe_execution(executionArn=each["executionArn"]) for each in children]
    assert {each["output"] for each in described} == {'"a"', '"b"'}
    assert described[0]["stateMachineArn"].endswith("/Each")


def test_concurrency_can_be_changed_and_a_stop_aborts_the_children(lab, sfn):
    lab.stand_in("Work", After("1h", "done"))
    execution = run(lab, distributed(WORK, MaxConcurrency=2), list(range(10)))
    lab.skip("61m")
    arn = {"mapRunArn": map_run(sfn, execution)["mapRunArn"]}
    sfn.update_map_run(**arn, maxConcurrency=5)
    lab.skip("1m")
    sfn.stop_execution(executionArn=execution.arn)
    ended = sfn.describe_map_run(**arn)
    counts = [ended["executionCounts"][name] for name in ("succeeded", "aborted", "pending")]
    assert (ended["status"], counts) == ("ABORTED", [2, 5, 3])
    assert error_code(sfn.update_map_run, **arn, maxConcurrency=1) == "ValidationException"


def test_batches_are_cut_by_count_and_by_size(lab):
    batcher = {"MaxItemsPerBatch": 100, "BatchInput": {"day": 1}}
    batches = run(lab, distributed(ItemBatcher=batcher), list(range(1130))).wait().output
    assert [len(batch["Items"]) for batch in batches] == [100] * 11 + [30]
    assert batches[-1]["BatchInput"] == {"day": 1}
    small = distributed(ItemBatcher={"MaxInputBytesPerBatch": 40})
    batches = run(lab, small, ["x" * 10] * 5, name="small").wait().output
    assert [len(batch["Items"]) for batch in batches] == [2, 2, 1]


@pytest.mark.parametrize(
    ("key", "body", "config"),
    [
        ("a.csv", 'id,note\r\n1,"a, ""b"""\r\n2\r\n', {"InputType": "CSV"}),
        (
            "a.csv",
            '\ufeffid;note\n1;a, "b";extra\n\n2;\n',
            {"InputType": "CSV", "CSVDelimiter": "SEMICOLON"},
        ),
        ("a.jsonl", "\n".join(map(json.dumps, ROWS)), {"InputType": "JSONL"}),
        ("a.json", json.dumps([*ROWS, 3]), {"InputType": "JSON", "MaxItems": 2}),
        ("a.json.gz", json.dumps({"in": [ROWS]}), {"InputType": "JSON", "ItemsPointer": "/in/0"}),
    ],
)
def test_a_file_gives_its_rows(lab, bucket, key, body, config):
    data = gzip.compress(body.encode()) if key.endswith("gz") else body.encode()
    lab.client("s3").put_object(Bucket=bucket, Key=key, Body=data)
    assert run(lab, distributed(ItemReader=reader(bucket, key, **config))).wait().output == ROWS


@pytest.mark.parametrize(
    ("key", "kind", "error", "cause"),
    [
        ("missing", "JSON", "States.ItemReaderFailed", "key does not exist"),
        ("there", "JSON", "States.ItemReaderFailed", "is not valid JSON"),
        ("there", "PARQUET", "States.Runtime", "PARQUET is not supported here"),
    ],
)
def test_a_file_that_cannot_be_read(lab, bucket, key, kind, error, cause):
    lab.client("s3").put_object(Bucket=bucket, Key="there", Body=b"[1,")
    execution = run(lab, distributed(ItemReader=reader(bucket, key, InputType=kind))).wait()
    assert (execution.error, cause in execution.cause) == (error, True)


def test_a_listing_gives_its_objects_or_their_rows(lab, bucket):
    for key in "in/a", "in/b", "other":
        lab.client("s3").put_object(Bucket=bucket, Key=key, Body=json.dumps([key]))
    place = {"Bucket": bucket, "Prefix": "in/"}
    listing = {"Resource": "arn:aws:states:::s3:listObjectsV2", "Parameters": place}
    objects = run(lab, distributed(ItemReader=listing)).wait().output
    assert [(each["Key"], each["Size"]) for each in objects] == [("in/a", 8), ("in/b", 8)]
    listing["ReaderConfig"] = {"InputType": "JSON", "Transformation": "LOAD_AND_FLATTEN"}
    assert run(lab, distributed(ItemReader=listing), name="rows").wait().output == ["in/a", "in/b"]


def test_results_are_written_to_files_by_their_status(lab, bucket):
    def read(key):
        return json.load(lab.client("s3").get_object(Bucket=bucket, Key=key)["Body"])

    lab.stand_in("Work", odd_ones_fail)
    place = {"Bucket": bucket, "Prefix": "out"}
    writer = {"Resource": "arn:aws:states:::s3:putObject", "Parameters": place}
    definition = distributed(WORK, ResultWriter=writer, ToleratedFailureCount=1)
    output = run(lab, definition, [0, 1, 2]).wait().output
    files = read(output["ResultWriterDetails"]["Key"])["ResultFiles"]
    assert [each["Output"] for each in read(files["SUCCEEDED"][0]["Key"])] == ["0", "2"]
    assert [each["Error"] for each in read(files["FAILED"][0]["Key"])] == ["Odd"]


def test_results_can_be_flattened_but_not_past_the_size_limit(lab):
    writer = {"WriterConfig": {"Transformation": "FLATTEN", "OutputType": "JSON"}}
    assert run(lab, distributed(ResultWriter=writer), [[1, 2], [3]]).wait().output == [1, 2, 3]
    large = distributed({"Type": "Pass", "Result": "x" * 100_000})
    assert run(lab, large, [1, 2, 3], name="large").wait().error == "States.DataLimitExceeded"


def test_the_role_must_be_able_to_start_the_children(lab, sfn):
    machine = sfn.create_state_machine(
        name=lab.name("m"), roleArn=role_of(lab)(), definition=json.dumps(distributed())
    )
    assert "states:StartExecution" in lab.start(machine["stateMachineArn"], [1]).wait().cause


@pytest.mark.parametrize(("kind", "first_step"), [("STANDARD", 3), ("EXPRESS", 4)])
def test_a_redrive_runs_the_failed_and_the_pending_children(lab, sfn, kind, first_step):
    """A Standard child goes on from where it failed, and an Express one begins again."""
    definition = distributed(WORK, kind, MaxConcurrency=1)
    processor = definition["States"]["S0"]["ItemProcessor"]
    processor["States"]["First"], processor["StartAt"] = WORK | {"Next": "Work"}, "First"
    first, work = lab.stand_in("First", lambda x: x), lab.stand_in("Work", 0, Error("Busy"), 1, 2)
    execution = run(lab, definition, ["a", "b", "c"]).wait()
    sfn.redrive_execution(executionArn=execution.arn)
    assert (execution.wait().output, work.calls) == ([0, 1, 2], ["a", "b", "b", "c"])
    assert len(first.calls) == first_step
    again = map_run(sfn, execution)
    redriven = sfn.list_executions(mapRunArn=again["mapRunArn"], redriveFilter="REDRIVEN")
    assert (again["redriveCount"], len(redriven["executions"])) == (1, 1)
