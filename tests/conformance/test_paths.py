"""The evidence is the States Language specification, which defers to Jayway's JsonPath, and the
developer guide's "Using JSONPath paths". LocalStack's recordings on AWS show `$[*]`."""

import pytest

from machines import chain, run

JOBS = [{"state": "DONE", "size": 3}, {"state": "DONE", "size": 2}, {"state": "NEW", "size": 9}]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("$.jobs[?(@.state == 'DONE' && @.size > 2)]", JOBS[:1]),
        ("$.jobs[?(@.state == 'NEW' || @.size < $.limit)].size", [2, 9]),
        ("$.jobs[?(@.state == 'LOST')]", []),
        ("$.one[*].id", [7]),
        ("$.empty[*]", []),
        ("$.sub-total", 5),
    ],
)
def test_a_path_gives_what_aws_gives(lab, path, expected):
    data = {"jobs": JOBS, "limit": 3, "one": [{"id": 7}], "empty": {}, "sub-total": 5}
    state = {"Type": "Pass", "Parameters": {"found.$": path, "none.$": "$.jobs[?(@.absent)]"}}
    assert run(lab, chain(state), data).wait().output == {"found": expected, "none": []}


def test_a_result_cannot_be_placed_inside_a_value_that_is_no_object(lab):
    state = {"Type": "Pass", "Result": 1, "ResultPath": "$.order.result"}
    assert run(lab, chain(state), {"order": "text"}).wait().error == "States.ReferencePathConflict"
