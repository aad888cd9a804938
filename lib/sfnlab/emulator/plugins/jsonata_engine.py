"""JSONata from jsonata-python, in place of the JVM that LocalStack would download."""

import hashlib
import itertools
import json
import threading
import uuid
from typing import Any

from localstack.utils.patch import patch

from sfnlab.emulator.plugins import engine

AWS_FUNCTIONS = {
    "hash": lambda text, name: hashlib.new(name.replace("-", ""), text.encode()).hexdigest(),
    "parse": json.loads,
    "partition": lambda items, size: [
        list(itertools.islice(items, start, start + size)) for start in range(0, len(items), size)
    ],
    "range": lambda first, last, step: _range(first, last, step),
    "uuid": lambda: str(uuid.uuid4()),
}
_lock = threading.Lock()  # the library keeps its parser's state between calls


def _range(first: int, last: int, step: int) -> Any:
    """A sequence, so that one number stands alone and none is undefined."""
    numbers = list(range(first, last + (1 if step > 0 else -1), step))
    return numbers if len(numbers) > 1 else next(iter(numbers), None)


@patch(engine.JsonataString._eval_body, pass_target=False)
def _evaluate(string: Any, env: Any) -> None:
    from jsonata import JException, Jsonata, Utils  # 0.1 s that most lessons need not pay

    # Values are bound, not pasted into the expression, so a quote in the data stays data.
    store = env.variable_store
    variables = {**store._outer_scope, **store._inner_scope, "states": env.states._states_data}
    try:
        with _lock:
            # The wrapper tells null, which is a value, from undefined, which is an error.
            expression = Jsonata(f'{{"value": ({string.expression}\n)}}')
            for name, function in AWS_FUNCTIONS.items():
                expression.register_lambda(name, function)
            for name, value in variables.items():
                expression.assign(name, Utils.NULL_VALUE if value is None else value)
            result = expression.evaluate(None)
    except Exception as error:
        code = f"{error.error}: " if isinstance(error, JException) else ""
        problem = f"threw an error during evaluation. {code}{error}"
    else:
        try:
            env.stack.append(json.loads(json.dumps(result))["value"])
            return
        except KeyError:
            problem = "returned nothing (undefined)."
        except TypeError, ValueError:
            problem = "returned an unsupported result type."
    field = getattr(string, "location", "")
    cause = (
        f"The JSONata expression '{string.expression}' specified for the field '{field}' {problem}"
    )
    raise engine.failure.FailureEventException(engine.evaluation_failure(env, cause, field))


@patch(engine.preprocessor.Preprocessor.visitString_jsonata)
def _note_location(visit: Any, preprocessor: Any, ctx: Any) -> Any:
    """Such as Choices[0]/Condition."""
    string, node, location = visit(preprocessor, ctx), ctx, ""
    while (parent := node.parentCtx) and type(parent).__name__ != "State_decl_bodyContext":
        marks = [getattr(getattr(child, "symbol", None), "text", None) for child in parent.children]
        if "[" in marks:
            location = f"[{marks[: parent.children.index(node)].count(',')}]{location}"
        if marks[1:2] == [":"]:
            location = f"/{json.loads(parent.children[0].getText())}{location}"
        node = parent
    string.location = location.removeprefix("/")
    return string
