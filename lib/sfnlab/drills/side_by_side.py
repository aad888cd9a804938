"""Runs jobs at once, each on a LocalStack of its own, since a LocalStack uses one core."""

import secrets
from collections.abc import Callable, Sequence
from multiprocessing.pool import ThreadPool

from sfnlab.workshop.lesson import Lesson


def new_lab() -> Lesson:
    return Lesson(f"dr{secrets.token_hex(2)}")


def side_by_side[T](jobs: Sequence[Callable[[], T]]) -> list[T]:
    """Ctrl-C does not wait for these threads, as it would for a ThreadPoolExecutor's."""
    with ThreadPool(len(jobs)) as pool:
        return pool.map(lambda job: job(), jobs)
