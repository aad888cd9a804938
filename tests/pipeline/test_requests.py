import json
import re
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sfnlab.pipeline.src.app import entry, exact_json
from sfnlab.pipeline.src.app.handlers.common import each_message
from sfnlab.pipeline.src.app.model import execution_name, payload_of
from texts import ANY_TEXT

LONGEST = {"vendor": 100, "payment": 10}
REQUEST = {"requestId": "req-1", "vendorId": "abc", "payload": {"a": 1, "b": 2}}
NUMBERS = st.decimals(allow_nan=False, allow_infinity=False) | st.integers()
VALUES = st.recursive(
    NUMBERS | ANY_TEXT | st.booleans() | st.none(),
    lambda inner: st.lists(inner) | st.dictionaries(ANY_TEXT, inner),
    max_leaves=8,
)


def parse(body):
    request = entry.parse(body, LONGEST)
    entry.check_vendors(request, {"abc", "payment"})
    return request


@given(st.text(min_size=1), st.text(min_size=1), st.integers(1, 999))
def test_any_id_gives_a_valid_name_of_its_own(prefix, suffix, attempt):
    name = execution_name(prefix * 50, attempt)
    assert re.fullmatch(r"[A-Za-z0-9_-]{1,80}", name)
    assert name != execution_name(prefix * 50 + suffix, attempt)


@given(VALUES)
def test_any_payload_comes_through_a_workflow_that_rounds_numbers(payload):
    request = parse(exact_json.dumps(REQUEST | {"payload": payload}))
    carried = json.loads(exact_json.dumps(request).encode())
    assert json.loads(exact_json.dumps(payload_of(carried)), parse_float=Decimal) == payload


@given(VALUES)
def test_a_dead_letter_keeps_its_requests_fingerprint(payload):
    body = exact_json.dumps(REQUEST | {"payload": payload})
    first = parse(body)
    again = parse(exact_json.dumps(REQUEST | {"payload": payload_of(first)}))
    assert again["fingerprint"] == first["fingerprint"]


def test_a_number_with_an_exponent_is_not_written_back_as_an_integer():
    number = exact_json.loads("1.000000000000000001E18")
    assert repr(exact_json.loads(exact_json.dumps(number))) == repr(number)


def test_a_request_is_the_same_however_its_json_is_laid_out():
    again = '\ufeff{ "payload": {"b": 2, "a": 1},\r\n "vendorId": "abc", "requestId": "req-1" }'
    assert parse(again) == parse(json.dumps(REQUEST))


def test_a_request_may_shorten_a_wait():
    request = parse(json.dumps(REQUEST | {"timeouts": {"vendor": 5}}))
    assert request["timeouts"] == {"vendor": 5, "payment": 10}


def test_size_is_counted_in_utf_8_however_the_client_escaped_it():
    assert parse(json.dumps(REQUEST | {"payload": "я" * 48_000}))
    with pytest.raises(entry.BadRequest, match="by reference"):
        parse(json.dumps(REQUEST | {"payload": "я" * 50_000}))


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"requestId": ""}, "requestId"),
        ({"requestId": 7}, "requestId"),
        ({"requestId": "a\uffff"}, "may not hold"),
        ({"vendorId": None}, "vendorId"),
        ({"vendorId": "nobody"}, "no 'nobody'"),
        ({"order": True}, "no 'fulfilment'"),
        ({"approval": "false"}, "approval"),
        ({"Approval": True}, "'Approval' is not a field"),
        ({"timeouts": {"vendor": 101}}, "timeouts"),
        ({"timeouts": {"vender": 5}}, "timeouts"),
        ({"timeouts": 5}, "timeouts"),
        ({"attempt": 0}, "attempt"),
        ({"payload": float("nan")}, "NaN is not a number"),
    ],
)
def test_a_bad_request_is_told_what_is_wrong(change, named):
    with pytest.raises(entry.BadRequest, match=named):
        parse(json.dumps(REQUEST | change))


@pytest.mark.parametrize("depth", [400, 900, 100_000])
def test_deep_nesting_is_refused_as_bad_input(depth):
    with pytest.raises(entry.BadRequest):
        parse(json.dumps(REQUEST).replace("1,", "[" * depth + "]" * depth + ","))


def test_a_refused_message_still_gives_its_id():
    assert entry.id_in('{"requestId": "a", "payload": {"n": NaN, "n": 2}}') == "a"


def test_a_key_given_twice_is_refused():
    body = json.dumps(REQUEST | {"approval": True})[:-1] + ', "approval": false}'
    with pytest.raises(entry.BadRequest, match="twice"):
        parse(body)


def test_only_the_messages_that_failed_come_back_and_the_log_names_their_request(caplog):
    bodies = ['{"requestId": "a", "n": 1}', '{"requestId": "b"}', '{"requestId": "c", "n": 3}']
    event = {"Records": [{"messageId": f"m{n}", "body": body} for n, body in enumerate(bodies)]}
    handled = []
    response = each_message(event, lambda record: handled.append(json.loads(record["body"])["n"]))
    assert response == {"batchItemFailures": [{"itemIdentifier": "m1"}]}
    assert handled == [1, 3]
    assert [json.loads(line)["requestId"] for line in caplog.messages] == ["b"]
