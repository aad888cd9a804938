"""Turns a report into an outcome that fits in a workflow."""

import os

from . import aws, exact_json
from .model import Json, Report, digest

# Four results and the request have to share a state's 256 KiB.
MAX_INLINE_RESULT_BYTES = 32 * 1024
MAX_MESSAGE_CHARACTERS = 1000


def outcome_of(report: Report | None) -> Json | None:
    """Only a final status makes one. A result that a workflow cannot carry unchanged goes to S3."""
    if report is None or report.status == "PENDING":
        return None
    if report.status == "FAILED":
        message = exact_json.escaped(report.message[:MAX_MESSAGE_CHARACTERS])
        return {"status": "FAILED", "message": message}
    text = exact_json.dumps(report.result).encode()
    if len(text) <= MAX_INLINE_RESULT_BYTES and exact_json.is_plain(report.result):
        return {"status": "COMPLETED", "result": report.result}
    bucket, key = os.environ["RESULTS_BUCKET"], f"{digest(report.result)}.json"
    aws.client("s3").put_object(Bucket=bucket, Key=key, Body=text)
    return {"status": "COMPLETED", "resultLocation": f"s3://{bucket}/{key}"}
