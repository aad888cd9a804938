"""Gives pytest the `lab` fixture. It imports nothing more until a test asks for it.

`lazy import` would not do here, because pytest reads every name in a plugin.
"""

from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from sfnlab.workshop import Lesson

LAB = pytest.StashKey["Lesson"]()


@pytest.fixture
def lab(request: pytest.FixtureRequest) -> Iterator[Lesson]:
    """An empty LocalStack with a clock that can skip. boto3 points at it during the test."""
    from sfnlab.workshop.isolation import lab_for_a_test

    with lab_for_a_test(request.path.parent) as lesson:
        request.node.stash[LAB] = lesson
        yield lesson


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None]:
    __tracebackhide__ = True
    if LAB not in item.stash:
        return (yield)
    from sfnlab.workshop.post_mortem import task_names

    lesson = item.stash[LAB]
    try:
        yield
    finally:
        lesson.stand_ins.raise_mistakes()
    lesson.stand_ins.require_states(lambda: task_names(lesson))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item,
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.failed and report.when != "teardown" and LAB in item.stash:
        from sfnlab.asl.history import hide_tokens
        from sfnlab.workshop.post_mortem import what_happened

        sections = [*report.sections, ("Workflows and functions", what_happened(item.stash[LAB]))]
        report.sections = [(title, hide_tokens(text)) for title, text in sections]
        if (hidden := hide_tokens(report.longreprtext)) != report.longreprtext:
            report.longrepr = hidden
    return report
