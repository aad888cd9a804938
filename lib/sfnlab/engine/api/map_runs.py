"""Reading and changing Map Runs."""

from typing import TYPE_CHECKING, Any

from sfnlab.engine.api.requests import (
    ApiError,
    Request,
    Response,
    invalid,
    operation,
    without_nulls,
)

if TYPE_CHECKING:
    from sfnlab.engine.distributed.run import MapRun


def map_run_in(request: Request) -> MapRun:
    if not (run := request.engine.map_runs.get(arn := request.arn("mapRunArn", "mapRun"))):
        raise ApiError("ResourceNotFound", f"Resource not found: '{arn}'")
    return run


@operation
def describe_map_run(request: Request) -> Response:
    run = map_run_in(request)
    return _summary(run) | {
        "status": run.status,
        "maxConcurrency": run.concurrency,
        "toleratedFailureCount": run.tolerance.count or 0,
        "toleratedFailurePercentage": float(run.tolerance.percentage or 0),
        "itemCounts": run.counts(of_items=True),
        "executionCounts": run.counts(of_items=False),
        "redriveCount": run.redrive_count,
        "redriveDate": run.redriven,
    }


@operation
def list_map_runs(request: Request) -> Response:
    arn, engine = request.arn("executionArn", "execution"), request.engine
    if not (parent := engine.executions.get(arn)):
        raise ApiError("ExecutionDoesNotExist", f"Execution Does Not Exist: '{arn}'")

    def key(run: MapRun) -> list[Any]:
        return [run.started, run.arn]

    def show(run: MapRun) -> dict[str, Any]:
        return _summary(run) | {"stateMachineArn": f"{parent.machine.arn}/{run.label}"}

    runs = sorted((run for run in engine.map_runs.values() if run.parent is parent), key=key)
    return request.page("mapRuns", runs, key, show)


@operation
def update_map_run(request: Request) -> Response:
    if (run := map_run_in(request)).status != "RUNNING":
        raise invalid("Cannot update a completed Map Run")
    tolerance = run.tolerance
    run.concurrency = request.get("maxConcurrency", run.concurrency)
    tolerance.count = request.get("toleratedFailureCount", tolerance.count)
    tolerance.percentage = request.get("toleratedFailurePercentage", tolerance.percentage)
    run.fiber.wake()
    return None


def _summary(run: MapRun) -> dict[str, Any]:
    dates = {"startDate": round(run.started, 3), "stopDate": run.stopped and round(run.stopped, 3)}
    return without_nulls({"mapRunArn": run.arn, "executionArn": run.parent.arn} | dates)
