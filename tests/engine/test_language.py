"""Paths, functions and expressions. A row with no source follows the developer guide."""

import pytest

from machines import alone, catching, chain

DATA = {
    "a": [1, 2, 3],
    "rows": [{"a": 1, "b": 2, "id": "x"}, {"a": 3, "id": "y"}],
    "row": {"a": 1, "b": 2, "c": 3},
    "bad": "%%%",
    "most": 2**31 - 1,
    "mixed": [1, 1.0, "1", [1], [1], None, None, True, True],
    "floats": [1.0, 1e21, -0.0, 0.1],
    "nulls": [None, 1],
}


def reading(expression):
    return {"Type": "Pass", "Parameters": {"v.$": expression}}


def inside_a_catcher(state):
    return catching({"Type": "Parallel", "Branches": [alone("A", state)]}, "States.ALL")


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        # From AWS's samples.
        ("$.rows.[*].a", [1, 3]),
        ("$.rows[*].['a','b']", [{"a": 1, "b": 2}, {"a": 3}]),
        ("$.rows[?(@.id==y)].a", [3]),
        # From Jayway's library.
        ("$.row['a','b']", {"a": 1, "b": 2}),
        ("$.row[?(@.a == 1)].c", [3]),
        ("$.rows[?(@.id in ['y', 'z'] || !(@.b))].a", [3]),
        ("$.rows[?(@.id =~ /X/i)].a", [1]),
        ("$..id", ["x", "y"]),
        ("$.a[0,2]", [1, 3]),
        ("$.a[-2:]", [2, 3]),
        ("$.a[(@.length-1)]", 3),
        # ASL-05.
        ("States.ArrayGetItem($.a, 5)", None),
        ("States.Base64Decode($.bad)", ""),
        # ASL-06.
        ("States.ArrayLength(States.ArrayUnique($.mixed))", 6),
        ("States.ArrayContains($.floats, 1)", True),
        ("States.ArrayContains($.a, true)", False),
        ("States.Format('{}', $.floats)", "[1.0, 1.0E21, -0.0, 0.1]"),
        ("States.MathRandom(0, 1000, 7)", 236),
        ("States.MathRandom(0.6, 2.4)", 1),
    ],
)
def test_a_path_or_a_function_gives_what_aws_gives(ended, expression, expected):
    assert ended(chain(reading(expression)), DATA).cursor.value == {"v": expected}


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("States.ArrayGetItem($.a, -1)", "Invalid arguments in States.ArrayGetItem"),
        ("States.ArrayPartition($.a, 0)", "Invalid arguments in States.ArrayPartition"),
        ("States.ArrayRange(1, 1001, 1)", "Invalid arguments in States.ArrayRange"),
        ("States.ArrayRange(1, 5, 0)", "Invalid arguments in States.ArrayRange"),
        ("States.Hash('x', 'SHA-3')", "Invalid arguments in States.Hash"),
        ("States.MathAdd($.most, 1)", "Invalid arguments in States.MathAdd"),
        ("States.StringToJson($.bad)", "Cannot convert String to Json in States.StringToJson"),
        ("States.JsonMerge($.row, $.row, true)", "Deep merge not supported in States.JsonMerge"),
        ("States.Format('{} {}', 1)", "number of arguments do not match the occurrences of {}."),
        ("$.a.length()", "specified for the field 'v.$' could not be found in the input"),
    ],
)
def test_a_function_that_fails_ends_the_execution(ended, expression, cause):
    """ASL-05 and ASL-19."""
    failure = ended(inside_a_catcher(reading(expression)), DATA).failure
    assert (failure.error, cause in failure.cause) == ("States.Runtime", True)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("$random(42)", 0.7275636800328681),  # floci-io/floci#2662
        ("$range(0, 9, 3)", [0, 3, 6, 9]),
        ("$partition($states.input.a, 2)", [[1, 2], [3]]),
        ("$parse('[null]')", [None]),
        ("$states.input.nulls.$type($)", ["null", "number"]),
        ("$now()", "2027-01-15T08:00:00.000Z"),
        # From here on, as JSONata 2.0.6 gives them, which is the version that AWS names.
        (r"$contains('aab', /(?<f>a)\k<f>[^]/)", True),
        (r"$contains('12\n', /^\d+$/)", False),
        (r"$contains('É', /é/i)", True),
        (r"$replace('café 1', /\W/, '_')", "caf__1"),
        (r"$replace('é_a-1', /[\W_]/, '')", "a1"),
        (r"$replace('ab', /a/, 'C:\\new')", "C:\\newb"),
        (r"$replace('5', /(\d)(x)?/, '$$$1$2$10$0')", "$5505"),
        (r"$replace('aaa', /a/, 'ba', 2)", "babaa"),
        (r"$replace('a.b', '.', '$$')", "a$$b"),
        (r"$replace('x 68F', /(\d+)F/, function($m) { $m.groups[0] & '@' & $m.index })", "x 68@2"),
        (r"['a b'].$replace(' ', '-')", "a-b"),
        (r"$split('a1b', /(\d)/)", ["a", "b"]),
        (r"$match('ab', /a(b)/)", {"match": "ab", "index": 0, "groups": ["b"]}),
        ("[1 in [true], 1 in [1.0], null in [null], 'a' in 'a']", [False, True, True, True]),
        ("$distinct([1, true, '1', 1.0, null, null])", [1, True, "1", None]),
        ("$map(['0x1F', '-1.5', '1e2', '007', true], $number)", [31, -1.5, 100, 7, 1]),
    ],
)
def test_jsonata_gives_what_aws_gives(ended, expression, expected):
    state = {"Type": "Pass", "QueryLanguage": "JSONata", "Output": f"{{% {expression} %}}"}
    assert ended(chain(state), DATA).cursor.value == expected


@pytest.mark.parametrize(
    "expression",
    ["1 / 0", "$number('1_000')", "$number(null)", "($f := function($n){1 + $f($n)}; $f(1))"],
)
def test_jsonata_that_goes_wrong_can_be_caught(ended, expression):
    state = {"Type": "Pass", "QueryLanguage": "JSONata", "Output": f"{{% {expression} %}}"}
    assert ended(inside_a_catcher(state)).cursor.value == "States.ALL"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("foo", 'Unable to apply ReferencePath $.x to input "foo"'),
        ([1], 'Unable to apply step "x" to input [1]'),
    ],
)
def test_a_result_needs_an_object_to_go_in(ended, data, cause):
    """ASL-03."""
    failure = ended(chain({"Type": "Pass", "Result": 1, "ResultPath": "$.x"}), data).failure
    assert (failure.error, failure.cause) == ("States.ReferencePathConflict", cause)


def test_a_missing_items_path_is_a_conflict(ended):
    """ASL-06."""
    state = {"Type": "Map", "ItemsPath": "$.r", "ItemProcessor": alone("A", {"Type": "Pass"})}
    assert ended(chain(state)).failure.cause == 'Unable to apply step "r" to input {}'


def choosing(**rule):
    choice = {"Type": "Choice", "Choices": [{"Variable": "$.x", **rule, "Next": "Yes"}]}
    branch = {"StartAt": "C", "States": {"C": choice, "Yes": {"Type": "Succeed"}}}
    return catching({"Type": "Parallel", "Branches": [branch]}, "States.ALL")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"x": 2}, "The state does not point to a next state."),
        ({"x": "1"}, "The state does not point to a next state."),
        ({}, "Invalid path '$.x': The choice state's condition path references an invalid value."),
    ],
)
def test_a_choice_that_cannot_choose_ends_the_execution(ended, data, cause):
    """ASL-08."""
    failure = ended(choosing(NumericEquals=1), data).failure
    assert (failure.error, failure.cause.endswith(cause)) == ("States.Runtime", True)


@pytest.mark.parametrize(
    ("pattern", "text", "matches"),
    [
        ("a\\*b\\\\c*", "a*b\\cdef", True),
        ("a\\*", "ab", False),
        ("*.log", "a.log.log", True),
        ("*a*a*a*a*a*a*a*a*b", "a" * 5000, False),
    ],
)
def test_string_matches(ended, pattern, text, matches):
    assert (ended(choosing(StringMatches=pattern), {"x": text}).status == "SUCCEEDED") == matches


@pytest.mark.parametrize(
    ("field", "value", "seconds"),
    [
        ("TimestampPath", "2027-01-15T10:00:00.9+01:00", 3600),
        ("TimestampPath", "2027-01-15T08:01:00z", 60),
        ("SecondsPath", "1", 1),
    ],
)
def test_a_wait_reads_its_time_as_aws_does(ended, field, value, seconds):
    """ASL-09."""
    execution = ended(chain({"Type": "Wait", field: "$"}), value)
    assert (execution.status, execution.stopped - execution.started) == ("SUCCEEDED", seconds)


def test_a_look_behind_that_python_cannot_run_is_not_called_invalid(ended):
    output = "{% $contains('ab', /(?<=a+)b/) %}"
    state = {"Type": "Pass", "QueryLanguage": "JSONata", "Output": output}
    assert "not supported here" in ended(inside_a_catcher(state)).failure.cause
