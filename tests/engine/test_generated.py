"""Generated definitions and inputs meet no Python error and no hang, and their events link."""

import copy
import itertools
import json

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from engine.events import events_of
from sfnlab.asl.language.compiler import diagnose
from sfnlab.asl.language.failures import Failure
from sfnlab.asl.visits import ENDINGS
from sfnlab.engine.simulation import Simulation
from sfnlab.engine.world import World

KEYS = st.sampled_from(["a", "b", "", "a b"])
SCALARS = st.sampled_from(
    [None, True, 0, 1, -1, 2.5, 10**30, 1e308, "", "1", "a{}", "2027-01-15T08:00:09Z", "\ud800é"]
)
DATA = st.recursive(
    SCALARS, lambda x: st.lists(x, max_size=3) | st.dictionaries(KEYS, x), max_leaves=6
)
REFERENCES = st.sampled_from(["$", "$", "$", "$.a", "$.a.b", "$[0]", "$['a b']", "$.a[-1]"])
PATHS = REFERENCES | st.sampled_from(
    ["$..a", "$[*]", "$[1:]", "$['a','b']", "$[?(@.a > 0 || @ == 'x')]", "$$.State", "$$"]
)
ARITIES = {
    **dict.fromkeys(["ArrayLength", "ArrayUnique", "Base64Decode", "Base64Encode"], 1),
    **dict.fromkeys(["JsonToString", "StringToJson", "Array"], 1),
    **dict.fromkeys(["ArrayContains", "ArrayGetItem", "ArrayPartition", "Format", "Hash"], 2),
    **dict.fromkeys(["MathAdd", "MathRandom", "StringSplit"], 2),
    **dict.fromkeys(["ArrayRange", "JsonMerge", "MathRandom"], 3),
}
ARGUMENTS = PATHS | st.sampled_from(["1", "-2.5", "1e300", "null", "false", "'{}'", "'MD5'"])
CALLS = st.sampled_from(sorted(ARITIES)).flatmap(
    lambda name: st.lists(ARGUMENTS, min_size=ARITIES[name], max_size=ARITIES[name]).map(
        lambda arguments: f"States.{name}({', '.join(arguments)})"
    )
)
QUERIES = st.sampled_from(
    [
        *("$states.input", "$states.input", "$states.input.a", "$states.context.State", "2", "[1]"),
        *("$states.input * 1e308", "$states.input > 0", "$string($states.input)", "true"),
        *("$parse($states.input)", "$range(0, $states.input, 1e29)", "$sort($states.input)"),
        *("$partition($states.input, 2)", "$fromMillis($states.input)", "$random($states.input)"),
    ]
).map("{{% {} %}}".format)
ERRORS = st.sampled_from([["States.ALL"], ["States.TaskFailed"], ["States.Timeout", "Mine"]])
TESTS = st.sampled_from(
    [
        *({"IsPresent": True}, {"IsTimestamp": False}, {"NumericLessThan": 2}),
        *({"StringMatches": "a*"}, {"TimestampLessThanPath": "$"}),
    ]
)


@st.composite
def scopes(draw, is_jsonata, names, depth=2, is_express=False):
    def maybe(**fields):
        return {name: draw(x) for name, x in fields.items() if draw(st.integers(0, 3)) == 3}

    def number(name):
        if is_jsonata:
            return maybe(**{name: QUERIES | st.integers(1, 3)})
        return maybe(**{name: st.integers(1, 3)}) or maybe(**{f"{name}Path": REFERENCES})

    template = st.fixed_dictionaries({"a": QUERIES} if is_jsonata else {"a.$": PATHS | CALLS})
    own = [next(names) for _ in range(draw(st.integers(1, 3)))]
    states, targets = {}, st.sampled_from(own)
    for name, following in itertools.zip_longest(own, own[1:]):
        kinds = [
            "Pass",
            "Task",
            "Wait",
            *["Choice"] * bool(following),
            *["Parallel", "Map"] * depth,
        ]
        state = {"Type": (kind := draw(st.sampled_from(kinds + ["Fail"] * (not following))))}
        states[name] = state
        if kind == "Fail":
            state |= maybe(Error=QUERIES) if is_jsonata else maybe(CausePath=REFERENCES)
            continue
        state |= maybe(Output=QUERIES) if is_jsonata else maybe(InputPath=PATHS, OutputPath=PATHS)
        if kind == "Choice":
            rule = (
                {"Condition": draw(QUERIES)}
                if is_jsonata
                else {"Variable": draw(PATHS)} | draw(TESTS)
            )
            state |= {"Choices": [rule | {"Next": draw(targets)}], "Default": following}
            continue
        state |= {"Next": following} if following else {"End": True}
        if kind == "Wait":
            state |= number("Seconds") or {"Seconds": 1}
            continue
        if not is_jsonata:
            state |= maybe(ResultPath=REFERENCES | st.none(), Parameters=template)
        if kind == "Pass":
            continue
        retrier = st.fixed_dictionaries({"ErrorEquals": ERRORS, "MaxAttempts": st.integers(0, 2)})
        catcher = st.fixed_dictionaries({"ErrorEquals": ERRORS, "Next": targets})
        state |= maybe(Retry=st.tuples(retrier).map(list), Catch=st.tuples(catcher).map(list))
        if kind == "Task":
            state |= {"Resource": "arn:aws:states:::http:invoke"} | number("TimeoutSeconds")
        elif kind == "Parallel":
            inner = scopes(is_jsonata, names, depth - 1, is_express)
            state["Branches"] = draw(st.lists(inner, min_size=1, max_size=3))
        else:
            is_distributed = not is_express and draw(st.booleans())
            processor = draw(scopes(is_jsonata, names, depth - 1, is_express or is_distributed))
            state |= {"ItemProcessor": processor} | number("MaxConcurrency")
            if is_distributed:
                processor["ProcessorConfig"] = {"Mode": "DISTRIBUTED", "ExecutionType": "STANDARD"}
                state |= number("ToleratedFailureCount")
                state |= maybe(ItemBatcher=st.just({"MaxItemsPerBatch": 2}))
    return {"StartAt": own[0], "States": states}


@st.composite
def definitions(draw):
    is_jsonata = draw(st.booleans())
    scope = draw(scopes(is_jsonata, (f"S{n}" for n in itertools.count())))
    return scope | {"QueryLanguage": "JSONata" if is_jsonata else "JSONPath", "TimeoutSeconds": 60}


class Moody(World):
    """It answers at once, fails, and answers late, in turn."""

    def __init__(self):
        self._moods = itertools.cycle(["prompt", "failing", "late"])

    async def answer(self, attempt):
        await attempt.start()
        if (mood := next(self._moods)) == "failing":
            raise Failure("Mine", "It was its turn.")
        await attempt.engine.scheduler.sleep_until(attempt.visit.now + 2 * (mood == "late"))
        return attempt.text


def check_links(events):
    open_states = set()
    for event in events:
        kind, previous = event["type"], event["previousEventId"]
        assert 0 <= previous < event["id"]
        # The state that an event belongs to is the nearest open one up its chain.
        while previous and previous not in open_states:
            previous = events[previous - 1]["previousEventId"]
        if kind.endswith("StateEntered"):
            open_states.add(event["id"])
        elif kind.endswith("StateExited") and not any(map(_breaks_the_chain, events)):
            name = event["stateExitedEventDetails"]["name"]
            while (
                previous
                and events[previous - 1].get("stateEnteredEventDetails", {}).get("name") != name
            ):
                previous = events[previous - 1]["previousEventId"]
            assert previous in open_states
            open_states.remove(previous)
    assert events[-1]["type"] in ENDINGS


def _breaks_the_chain(event):
    """As on AWS, these do not point at their own state."""
    return event["type"] in ("EvaluationFailed", "ExecutionRedriven")


@settings(max_examples=300, suppress_health_check=list(HealthCheck))
@given(definitions(), DATA | st.lists(DATA, max_size=4))
def test_any_execution_ends_cleanly_and_so_does_its_redrive(definition, data):
    simulation = Simulation(Moody())
    execution = simulation.start(definition, data)
    for _ in range(2):
        if execution.stopped and not execution.why_not_redrivable():
            simulation.call("RedriveExecution", executionArn=execution.arn)
        simulation.skip()
        for each in simulation.engine.executions.values():
            assert each.status != "RUNNING"
            assert "sfnlab" not in str(each.failure and each.failure.cause)
            assert json.loads(each.output_text or "0") == (
                each.cursor.value if each.output_text else 0
            )
            if each.history.count < 500:
                check_links(events_of(each))


def places_in(value):
    for key in (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    ):
        yield value, key
        yield from places_in(value[key])


@settings(max_examples=300, suppress_health_check=list(HealthCheck))
@given(definitions(), st.data())
def test_any_damaged_definition_is_refused_or_runs(definition, data):
    definition = copy.deepcopy(definition)
    holder, key = data.draw(st.sampled_from(list(places_in(definition))))
    holder[key] = data.draw(DATA | PATHS | QUERIES)
    if all(each.severity == "WARNING" for each in diagnose(definition)):
        simulation = Simulation(Moody())
        execution = simulation.start(definition, [1])
        simulation.skip()
        assert execution.status != "RUNNING"
        assert "sfnlab" not in str(execution.failure and execution.failure.cause)
