"""Answering with a task token, and the activities that hand tokens out."""

from typing import Any

from sfnlab.asl.language.failures import Failure
from sfnlab.asl.language.json_text import NotJson, loads
from sfnlab.engine.api.requests import ApiError, Request, Response, operation
from sfnlab.engine.api.state_machines import OWN_KEY, tagged
from sfnlab.engine.machines import Activity
from sfnlab.engine.tasks import Attempt
from sfnlab.engine.tokens import FORM

POLL_SECONDS = 60


@operation
def send_task_success(request: Request) -> Response:
    attempt, output = _attempt(request), request["output"]
    try:
        loads(output)
    except NotJson:
        raise ApiError("InvalidOutput", f"Invalid Output: '{output}' is not valid JSON.") from None
    attempt.close(output)
    return None


@operation
def send_task_failure(request: Request) -> Response:
    _attempt(request).close(Failure(request.get("error"), request.get("cause")))
    return None


@operation
def send_task_heartbeat(request: Request) -> Response:
    _attempt(request).heartbeat()
    return None


def _attempt(request: Request) -> Attempt:
    tokens, token = request.engine.tokens, request["taskToken"]
    if attempt := tokens.open.get(token):
        return attempt
    if not FORM.fullmatch(token):
        raise ApiError("InvalidToken", "Invalid Token: 'Invalid token'")
    ending = " anymore" if tokens.was_issued(token) else "."
    raise ApiError("TaskTimedOut", f"Task Timed Out: 'Provided task does not exist{ending}'")


@operation
def create_activity(request: Request) -> Response:
    encryption = request.get("encryptionConfiguration", OWN_KEY)
    wanted = Activity(request.new_arn("activity"), request.now, encryption, tagged({}, request))
    activity = request.engine.activities.setdefault(wanted.arn, wanted)
    if activity.encryption != encryption:
        raise ApiError("ActivityAlreadyExists", f"Activity Already Exists: '{activity.arn}'")
    return {"activityArn": activity.arn, "creationDate": activity.created}


@operation
def delete_activity(request: Request) -> Response:
    request.engine.activities.pop(request.arn("activityArn", "activity"), None)
    return None


@operation
def describe_activity(request: Request) -> Response:
    activity = _activity(request)
    return _summary(activity) | {"encryptionConfiguration": activity.encryption}


@operation
def list_activities(request: Request) -> Response:
    activities = request.engine.activities
    arns = sorted(arn for arn in activities if arn.startswith(request.prefix))
    return request.page("activities", arns, str, lambda arn: _summary(activities[arn]))


@operation
def get_activity_task(request: Request) -> Response:
    activity = _activity(request)
    if not request.engine.changed.wait_for(lambda: activity.waiting, POLL_SECONDS):
        return None
    attempt, _ = activity.waiting.popitem(last=False)
    attempt.hand_to(request.get("workerName"))
    return {"taskToken": attempt.token, "input": attempt.text}


def _activity(request: Request) -> Activity:
    if not (
        activity := request.engine.activities.get(arn := request.arn("activityArn", "activity"))
    ):
        raise ApiError("ActivityDoesNotExist", f"Activity Does Not Exist: '{arn}'")
    return activity


def _summary(activity: Activity) -> dict[str, Any]:
    name = activity.arn.rpartition(":")[2]
    return {"activityArn": activity.arn, "name": name, "creationDate": activity.created}
