"""The reviewer, and whatever else follows an emailed link."""

from concurrent.futures import ThreadPoolExecutor

import urllib3

from sfnlab.drills.stage import wait
from sfnlab.drills.trial import Request, Trial, expect


async def mail_scanner(trial: Trial) -> None:
    """A mail scanner opens the reject link and the approve link before the reviewer does."""
    pipeline, request = trial.pipeline_with("approval"), await _awaiting_approval(trial)
    for decision in ("reject", "approve"):
        page = _open(pipeline.links(request.id)[decision])
        expect("<form" in page, "Opening a link did more than show a form.")
        expect("Arrived broken" in page, "The page does not show what is being approved.")
    await wait()
    expect(not request.has_ended(), "The scanner made the decision.")
    request.decide("approve")
    await request.expect_result()


async def approval_email(trial: Trial) -> None:
    """The request's id is long and holds a new line, and the reviewer's program shows no HTML."""
    pipeline = trial.pipeline_with("approval")
    request = trial.request("\n<b>" + "x" * 200, seconds=0).send(["Arrived broken"], approval=True)
    mail, *_ = await trial.until(lambda: pipeline.emails(request.id), "No email was sent.")
    expect(mail["Destination"].get("ToAddresses"), "The email is addressed to nobody.")
    subject, text = mail["Subject"], mail["Body"].get("text_part") or ""
    is_plain = request.marker in subject and subject.isprintable() and len(subject) < 200
    expect(is_plain, "The subject is not one short line that names the request.")
    is_whole = all(each in text for each in [*pipeline.links(request.id).values(), "broken"])
    expect(is_whole, "The email's text lacks a link, or what is being approved.")


async def review_pages(trial: Trial) -> None:
    """The reviewer opens a wrong link and the right one, posts nonsense, decides, and returns."""
    request = await _awaiting_approval(trial)
    link = trial.pipeline_with("approval").links(request.id)["approve"]
    bare = link.partition("?")[0]
    page, wrong, nonsense = _call("GET", link), _call("GET", bare + "x"), _call("POST", bare)
    expect([page.status, wrong.status, nonsense.status] == [200, 404, 400], "A status is wrong.")
    expect(page.data.count(b"<button") == 1, "The page does not offer just the link's choice.")
    expect(_open(bare).count("<button") == 2, "A link with no choice does not offer both.")
    needed = {"Cache-Control", "Referrer-Policy", "Content-Security-Policy"}
    is_guarded = all(name in page.headers for name in needed)
    expect(is_guarded, "A page whose address is a secret may be cached, framed or leaked.")
    expect("html" in page.headers.get("Content-Type", ""), "The page is not served as HTML.")
    first, second = request.decide("approve"), request.decide("approve")
    is_told = "changed nothing" not in first and "changed nothing" in second
    expect(is_told, "A click was told wrongly whether it had decided.")
    again = _call("GET", link)
    expect(again.status == 200 and b"was approved" in again.data, "It offers to decide again.")
    await request.expect_result()
    expect(request.run.output["decision"]["status"] == "APPROVED", "The output has no decision.")


async def email_outage(trial: Trial) -> None:
    """The approval email cannot be sent."""
    trial.pipeline_with("approval")
    request = trial.request(seconds=0)
    request.fail_call("worker", "ses:SendEmail", times=3)
    await request.send(approval=True).expect_handed_over(error="DeadLettered")


async def double_click(trial: Trial) -> None:
    """The reviewer presses Reject twice, and then Approve."""
    request = await _awaiting_approval(trial)
    with ThreadPoolExecutor(2) as pool:
        pages = list(pool.map(request.decide, ["reject"] * 2))
    pages.append(request.decide("approve"))
    expect(all("was rejected" in page for page in pages), "A click was not told the decision.")
    expect("changed nothing" in pages[-1], "The last click was not told that it changed nothing.")
    await request.expect_end("Rejected")


async def rejection_after_the_job(trial: Trial) -> None:
    """The reviewer says no when the vendor's job is done already, and will be billed."""
    trial.needs("cancellation")
    request = await _awaiting_approval(trial, order=True)
    request.decide("reject")
    await request.expect_end("Rejected")


async def silent_reviewer(trial: Trial) -> None:
    """The reviewer does not answer until it is too late."""
    request = await _awaiting_approval(trial)
    await wait("7d")
    await request.expect_end("TimedOut")
    expect("run out" in request.decide("approve"), "The late click counted.")
    link = trial.pipeline_with("approval").links(request.id)["approve"]
    expect(_call("GET", link).status == 410, "The link's page does not say that it is gone.")


async def cut_off_link(trial: Trial) -> None:
    """A mail program breaks the link across two lines."""
    request = await _awaiting_approval(trial)
    link = trial.pipeline_with("approval").links(request.id)["approve"].partition("?")[0]
    expect("<form" in _open(link), "Without its query, the link offers no decision.")
    for cut in (link[:-5], link.rsplit("/", 1)[0], link.rsplit("/", 2)[0]):
        expect("<html" in _open(cut), "The reviewer was shown JSON, and not a page.")


async def stop_during_approval(trial: Trial) -> None:
    """Someone stops the execution, and then the reviewer presses Approve."""
    request = await _awaiting_approval(trial)
    request.stop()
    expect("was approved" not in request.decide("approve"), "The click was thanked for nothing.")
    link = trial.pipeline_with("approval").links(request.id)["approve"]
    expect(_call("GET", link).status == 410, "The link's page does not say that it is gone.")
    await request.expect_handed_over()
    await request.redrive()
    emails = trial.pipeline_with("approval").emails(request.id)
    expect(len(emails) > 1, "After the redrive, the reviewer was not asked again.")
    request.decide("approve")
    await request.expect_result()


async def _awaiting_approval(trial: Trial, order: bool = False) -> Request:
    pipeline = trial.pipeline_with("approval")
    request = trial.request(seconds=0)
    request.send({"reason": "Arrived broken"}, approval=True, order=order)
    await trial.until(lambda: pipeline.emails(request.id), "No email was sent.")
    return request


def _open(link: str) -> str:
    return _call("GET", link).data.decode()


def _call(method: str, link: str) -> urllib3.BaseHTTPResponse:
    return urllib3.request(method, link, timeout=30)
