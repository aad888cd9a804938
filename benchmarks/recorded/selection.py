"""A pytest plugin that chooses among LocalStack's tests, and keeps them on this machine."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any

import pytest
from botocore.httpsession import URLLib3Session

from sfnlab.emulator.plugins.sandbox.offline import refuse_other_hosts

EXCEPTIONS = tomllib.loads(Path(__file__).with_name("exceptions.toml").read_text("utf-8"))
_send = URLLib3Session.send


def _send_with_the_secret(session: Any, request: Any) -> Any:
    """The tests make their own credentials."""
    request.headers["X-Amz-Security-Token"] = os.environ["AWS_SESSION_TOKEN"]
    return _send(session, request)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--as-recorded", action="store_true")


def pytest_configure() -> None:
    refuse_other_hosts()
    URLLib3Session.send = _send_with_the_secret


def _rows(table: str, item: pytest.Item) -> list[dict[str, Any]]:
    return [row for row in EXCEPTIONS[table] if re.search(row["tests"], item.nodeid)]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    validated = [item for item in items if item.get_closest_marker("aws_validated")]
    items[:] = [item for item in validated if not _rows("left_out", item)]
    for item in items:
        for node in item.listchain():  # LocalStack skips the tests that it fails.
            node.own_markers = [x for x in node.own_markers if not _skips_here(x)]
        if not config.getoption("--as-recorded"):
            for row in _rows("contradicted", item):
                item.add_marker(pytest.mark.skip_snapshot_verify(paths=row["paths"]))
            for row in _rows("failing", item):
                item.add_marker(pytest.mark.xfail(reason=row["why"], strict=True))


def _skips_here(mark: pytest.Mark) -> bool:
    conditions = [*mark.args[:1], mark.kwargs.get("condition")]
    return mark.name == "skip" or (mark.name == "skipif" and any(conditions))
