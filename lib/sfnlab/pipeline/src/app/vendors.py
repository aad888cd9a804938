"""All that is particular to a vendor's API. This is the class to change for your own vendors.

A method that cannot be sure of its answer must raise. The pipeline then tries again, and in the
end hands the request to a person. An answer is sure only if it names the job that was asked about:
a gateway in front of the vendor can send a 404 or a 200 too.
"""

import contextlib
import os
import urllib.request
from http.client import HTTPException, HTTPResponse
from urllib.parse import quote

from standardwebhooks import Webhook

from . import exact_json
from .model import Json, Report, Status, Step, Wait, payload_of

# Any other status is taken to mean that the job stands, and is not finished.
FINAL_STATUSES: dict[str, Status] = {
    "COMPLETED": "COMPLETED",
    "FAILED": "FAILED",
    "CANCELLED": "FAILED",
}


class VendorUnavailable(Exception):
    """The vendor refused a call, did not answer it, or gave an answer that is not a report."""


class VendorApi:
    def __init__(self, vendor_id: str, settings: Json) -> None:
        # Anyone can sign with a blank key, so no `verify_webhook` is given one.
        keys = [key for key in settings.get("webhookSecrets") or [] if key]
        self.vendor_id = vendor_id
        self.settings: Json = settings | {"webhookSecrets": keys}

    def submit(self, step: Step, wait: Wait) -> Report:
        """Orders the job. This may be called again for the same step, and must order it once."""
        job = {
            "requestId": step.request_id,
            "reference": step.reference,
            "payload": payload_of(step.request),
            "callbackUrl": f"{os.environ['API_URL']}/webhooks/{quote(self.vendor_id, safe='')}",
        }
        report = self._call(step, "POST", "/jobs", job, {"Idempotency-Key": step.reference})
        if report is None:
            raise VendorUnavailable(f"POST {step.reference}: the vendor did not take the job")
        return report

    def look_up(self, step: Step) -> Report | None:
        """How the job stands, or None if the vendor has no such job."""
        return self._call(step, "GET", f"/jobs/{step.reference}")

    def cancel(self, step: Step) -> Report | None:
        """Stops the job or undoes it, and says how it then stands, as `look_up` does."""
        return self._call(step, "DELETE", f"/jobs/{step.reference}")

    def verify_webhook(self, body: str, headers: dict[str, str]) -> bool:
        """Header names are in lower case. Any one secret will do, so that two keys can overlap."""
        for secret in self.settings["webhookSecrets"]:
            with contextlib.suppress(Exception):  # A mistyped key matches nothing.
                Webhook(secret).verify(body, headers, json_parse=False)
                return True
        return False

    def read_report(self, body: str) -> Report:
        """Reads a webhook or an answer. Raises ValueError if it is not a report."""
        match report := exact_json.loads(body):
            case {"reference": str(reference), "status": str(status)}:
                return Report(
                    reference,
                    FINAL_STATUSES.get(status, "PENDING"),
                    result=report.get("result"),
                    message=str(report.get("errorMessage") or status),
                    job_id=exact_json.escaped(str(report.get("jobId") or "")[:200]),
                )
        raise ValueError("A report is a JSON object with a reference and a status")

    def is_no_such_job(self, step: Step, body: str) -> bool:
        """Whether a 404 is the vendor's own word that it does not have this job."""
        with contextlib.suppress(ValueError):
            match exact_json.loads(body):
                case {"code": "no_such_job", "reference": step.reference}:
                    return True
        return False

    def _call(
        self,
        step: Step,
        method: str,
        path: str,
        body: Json | None = None,
        headers: dict[str, str] | None = None,
    ) -> Report | None:
        if not self.settings["apiKey"].isprintable():  # Python's own complaint would quote the key.
            raise VendorUnavailable(f"The apiKey of {self.vendor_id} holds a control character")
        request = urllib.request.Request(
            self.settings["url"] + path,
            method=method,
            data=exact_json.dumps(body).encode() if body else None,
            headers={
                "Content-Type": "application/json",
                "Authorization": f"Bearer {self.settings['apiKey']}",
                **(headers or {}),
            },
        )
        try:
            with _http.open(request, timeout=int(os.environ["VENDOR_SECONDS"])) as reply:
                return self._read_answer(step, reply.status, reply.read().decode())
        except (OSError, HTTPException, ValueError) as error:
            raise VendorUnavailable(f"{method} {step.reference}: {error}") from None

    def _read_answer(self, step: Step, status: int, body: str) -> Report | None:
        if status == 404 and self.is_no_such_job(step, body):
            return None
        if not 200 <= status < 300:
            raise ValueError(f"HTTP Error {status}")
        if (report := self.read_report(body)).reference != step.reference:
            raise ValueError("The answer is about another job")
        return report


class _AsItCame(urllib.request.HTTPErrorProcessor):
    """urllib would raise at a 404, and follow a redirected POST with a GET."""

    def http_response(self, request: object, response: HTTPResponse) -> HTTPResponse:
        return response

    https_response = http_response


_http = urllib.request.build_opener(_AsItCame)
