"""DynamoDB from moto, without the empty and unrequested fields that moto adds to its answers."""

import json
from typing import Any

from localstack.aws.client import parse_response, raise_service_exception
from localstack.http import Response

from sfnlab.emulator.plugins.dynamodb.expiry import expire_and_dispatch


def answer(context: Any, request: Any) -> Any:
    response = expire_and_dispatch(context)
    if response.status_code >= 300:
        raise_service_exception(response, parse_response(context.operation, "json", response))
    shape = context.operation.output_shape
    is_metered = request.get("ReturnConsumedCapacity", "NONE") != "NONE"
    context.service_response = {
        key: value
        for key, value in json.loads(response.data or "{}").items()
        if shape and key in shape.members
        if value or key not in ("Attributes", "ItemCollectionMetrics")
        if is_metered or key != "ConsumedCapacity"
    }
    headers = {"Content-Type": "application/x-amz-json-1.0", "x-amzn-RequestId": context.request_id}
    return Response(json.dumps(context.service_response), headers=headers)
