"""POST /webhooks/{vendorId} -> the outcome is recorded and the workflow resumes."""

from urllib.parse import unquote

from .. import aws, entry, exact_json, log
from ..model import Json
from ..outcomes import outcome_of
from .common import callbacks, respond, vendor


def handler(event: Json, context: object) -> Json:
    vendor_id, body = unquote(event["pathParameters"]["vendorId"]), event["body"] or ""
    headers = {name.lower(): value for name, value in (event["headers"] or {}).items()}
    if vendor_id not in aws.vendors() or not vendor(vendor_id).verify_webhook(body, headers):
        return _refuse(vendor_id, body, 401, "The signature is missing, stale or wrong")

    # The URL is not signed, so only the body says which job this is.
    try:
        report = vendor(vendor_id).read_report(body)
    except ValueError as error:
        return _refuse(vendor_id, body, 400, str(error))

    request_id = entry.id_in(body) or report.reference
    with log.failures_of(request_id):
        reference = exact_json.escaped(report.reference)[:200] or "none"
        party, outcome = f"vendor:{vendor_id}", outcome_of(report)
        if not callbacks().finish(reference, party, outcome, report.job_id):
            log.warn(request_id, f"{vendor_id} reported on {reference}, which it was not given")
    # Also for progress, duplicates and latecomers: any other answer asks the vendor to try again.
    return respond(200, {"received": True})


def _refuse(vendor_id: str, body: str, status: int, why: str) -> Json:
    """Lambda counts no error for this. The API's alarm counts it, and the log says why."""
    request_id = (entry.id_in(body) or "unknown")[:200]
    log.warn(request_id, f"Refused a webhook from {vendor_id[:80]}: {why}")
    return respond(status, {"error": why})
