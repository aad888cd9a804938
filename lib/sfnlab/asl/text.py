"""Turns a user's file into text, for every reader."""

from pathlib import Path

lazy from charset_normalizer import from_bytes

MEGABYTE = 2**20
# What editors, shells and spreadsheets write, likeliest first. Left to choose among all
# encodings, or to rank these, the library misreads short files.
ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252", "latin_1"]


class Unreadable(ValueError):
    """Why a file cannot be used, in words for its owner. It never quotes the file's content."""


def read_text(path: Path, megabytes: int) -> str:
    """The file's text, without a byte-order mark."""
    limit = megabytes * MEGABYTE
    try:
        with path.open("rb") as file:
            # A pipe has no size, so the read is limited too.
            data = None if path.stat().st_size > limit else file.read(limit + 1)
    except OSError as error:
        raise Unreadable(f"{error.strerror}.") from None
    if data is None or len(data) > limit:
        raise Unreadable(f"It is larger than the limit of {megabytes} MB.")
    readings = from_bytes(data, cp_isolation=ENCODINGS, threshold=100, preemptive_behaviour=False)
    return str(min(readings, key=lambda reading: ENCODINGS.index(reading.encoding)))
