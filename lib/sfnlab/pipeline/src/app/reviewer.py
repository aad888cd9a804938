"""The reviewer, who is asked by email and answers on the page of `handlers/review.py`."""

import html
import os

from . import aws
from .model import Report, Step, Wait


class Reviewer:
    def submit(self, step: Step, wait: Wait) -> Report:
        page = f"{os.environ['API_URL']}/approvals/{wait.reference}/{wait.link_code}"
        approve, reject = f"{page}?decision=approve", f"{page}?decision=reject"
        opening = f"Request {step.request_id} needs your approval."
        text = f"{opening}\n\n{wait.question}\n\nApprove: {approve}\nReject: {reject}\n"
        markup = (
            f"<p>{html.escape(opening)}</p>"
            f'<pre style="white-space:pre-wrap">{html.escape(wait.question)}</pre>'
            f'<p><a href="{approve}">Approve</a> or <a href="{reject}">Reject</a></p>'
        )
        printable = "".join(each if each.isprintable() else " " for each in step.request_id)
        subject = f"Approval needed: {printable}"[:120]
        aws.client("ses").send_email(
            Source=os.environ["SENDER_EMAIL"],
            Destination={"ToAddresses": [os.environ["REVIEWER_EMAIL"]]},
            Message={
                "Subject": {"Data": subject, "Charset": "UTF-8"},
                "Body": {
                    "Text": {"Data": text, "Charset": "UTF-8"},
                    "Html": {"Data": markup, "Charset": "UTF-8"},
                },
            },
        )
        return Report(step.reference, "PENDING")

    def look_up(self, step: Step) -> None:
        """A decision is in the waits table or nowhere, and there is nothing to cancel."""

    cancel = look_up
