"""The services that we add or change. Each loads on its first request."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any

from localstack.aws.skeleton import Skeleton
from localstack.aws.spec import load_service
from localstack.services import providers as stock
from localstack.services.lambda_.invocation.plugins import RuntimeExecutorPlugin
from localstack.services.plugins import Service, aws_provider

from sfnlab.emulator.plugins.gateway.unsupported import not_supported

Operation = Callable[[Any, Any], Any]  # (request context, parsed request) -> response


def _install(*modules: str) -> None:
    """They patch LocalStack as they load, in any order."""
    for module in modules:
        import_module(f"{__package__}.{module}")


def _service(name: str, operations: Mapping[str, Operation]) -> Service:
    def refuse(context: Any, _: Any) -> None:
        supported = f"For {name} we have {', '.join(sorted(operations))}."
        raise not_supported(f"{name}:{context.operation.name}", supported)

    model = load_service(name)
    table = {operation: operations.get(operation, refuse) for operation in model.operation_names}
    return Service(name, skeleton=Skeleton(model, table))


@aws_provider(name="sfnlab")
def batch() -> Service:
    from sfnlab.emulator.plugins.jobs.batch import OPERATIONS

    return _service("batch", OPERATIONS)


@aws_provider(name="sfnlab")
def ecs() -> Service:
    from sfnlab.emulator.plugins.jobs.ecs import OPERATIONS

    return _service("ecs", OPERATIONS)


@aws_provider(name="sfnlab")
def glue() -> Service:
    from sfnlab.emulator.plugins.jobs.glue import OPERATIONS

    return _service("glue", OPERATIONS)


@aws_provider(name="sfnlab")
def dynamodb() -> Service:
    from sfnlab.emulator.plugins.dynamodb.tables import answer

    return _service("dynamodb", dict.fromkeys(load_service("dynamodb").operation_names, answer))


@aws_provider()
def pipes() -> Service:
    from sfnlab.emulator.plugins.pipes.api import OPERATIONS

    return _service("pipes", OPERATIONS)


@aws_provider(name="sfnlab")
def events() -> Service:
    _install("events.schedules")
    return stock.events.factory().create_service()


@aws_provider(api="lambda", name="sfnlab")
def lambda_() -> Service:
    parts = "assignment", "invocations", "layers", "runtimes", "triggers"
    _install("logs", *(f"lambda_.{part}" for part in parts))
    return stock.lambda_.factory().create_service()


@aws_provider(name="sfnlab")
def cloudformation() -> Service:
    _install("cloudformation.polling", "cloudformation.templates", "cloudformation.updates")
    return stock.cloudformation_v2.factory().create_service()


@aws_provider(name="sfnlab")
def logs() -> Service:
    from moto.logs.models import logs_backends

    from sfnlab.emulator.plugins.logs import store_in

    service = stock.logs.factory().create_service()
    store_in(logs_backends)
    return service


@aws_provider(name="sfnlab")
def stepfunctions() -> Service:
    from sfnlab.emulator.plugins.stepfunctions.provider import answer
    from sfnlab.engine.api import OPERATIONS

    return _service("stepfunctions", dict.fromkeys(OPERATIONS, answer))


class ProcessExecutorPlugin(RuntimeExecutorPlugin):
    name = "process"

    def load(self) -> type:
        from sfnlab.emulator.plugins.lambda_.executor import ProcessExecutor

        return ProcessExecutor
