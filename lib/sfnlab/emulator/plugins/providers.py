"""The services that we add or change. Each loads on its first request."""

from collections.abc import Callable, Mapping
from typing import Any

from localstack.aws.skeleton import Skeleton
from localstack.aws.spec import load_service
from localstack.services import providers as stock
from localstack.services.lambda_.invocation.plugins import RuntimeExecutorPlugin
from localstack.services.plugins import Service, aws_provider

from sfnlab.emulator.plugins import install
from sfnlab.emulator.plugins.unsupported import not_supported

Operation = Callable[[Any, Any], Any]  # (request context, parsed request) -> response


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
    """From moto, in place of the Java server that LocalStack would download."""
    from sfnlab.emulator.plugins.tables import answer

    install("clock.tables")
    return _service("dynamodb", dict.fromkeys(load_service("dynamodb").operation_names, answer))


@aws_provider()
def pipes() -> Service:
    from sfnlab.emulator.plugins.pipes.api import OPERATIONS

    return _service("pipes", OPERATIONS)


@aws_provider(name="sfnlab")
def events() -> Service:
    install("clock.schedules")
    return stock.events.factory().create_service()


@aws_provider(api="lambda", name="sfnlab")
def lambda_() -> Service:
    install(
        "functions.assignment",
        "functions.layers",
        "functions.runtimes",
        "functions.triggers",
        "tuning.functions",
        "tuning.logs",
    )
    return stock.lambda_.factory().create_service()


@aws_provider(name="sfnlab")
def cloudformation() -> Service:
    install("corrections.stacks", "corrections.stack_updates", "tuning.stacks")
    return stock.cloudformation_v2.factory().create_service()


class ProcessExecutorPlugin(RuntimeExecutorPlugin):
    name = "process"

    def load(self) -> type:
        from sfnlab.emulator.plugins.functions.executor import ProcessExecutor

        return ProcessExecutor
