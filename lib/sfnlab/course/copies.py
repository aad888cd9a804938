"""A learner's copy of the course. It is their data: an upgrade replaces only what they left alone.

`RECORD`, in the copy, lists a fingerprint of each version of each file that we have put there.
"""

import hashlib
import itertools
import json
from collections.abc import Iterator
from pathlib import Path

from sfnlab.course import COURSE

RECORD = ".sfnlab-course.json"
# Release 0.1.0 kept no record. This is the one that it would have written.
FIRST_RECORD = Path(__file__).with_name("record-0.1.0.json")


def update(folder: Path) -> list[str]:
    """Brings the copy up to date, or makes it. Returns what the learner should be told."""
    if folder.exists() and folder.samefile(COURSE):
        return []
    given, notes, replaced = _read_record(folder), [], 0
    sources = {file.relative_to(COURSE).as_posix(): file for file in _files()}
    for name, source in sources.items():
        target, versions, new = folder / name, given.setdefault(name, []), fingerprint(source)
        if not target.exists():
            _write(target, source.read_bytes())
        elif (theirs := fingerprint(target)) in versions and theirs != new:
            _write(target, source.read_bytes())
            replaced += 1
        elif new not in [theirs, *versions]:
            beside = next(_places_beside(target, [*versions, new]))
            _write(beside, source.read_bytes())
            notes.append(f"Your work is kept in {target}. The new version is {beside}.")
        versions += [] if new in versions else [new]
    for name in given.keys() - sources.keys():
        retired = folder / name
        is_inside = retired.resolve().is_relative_to(folder.resolve())
        if is_inside and retired.is_file() and fingerprint(retired) in given[name]:
            retired.unlink()
    _write(folder / RECORD, json.dumps({"format": 2, "given": given}, indent=1).encode())
    updated = f"Updated {replaced} of the files in {folder}. You had not changed them."
    return [updated, *notes] if replaced else notes


def fingerprint(file: Path) -> str:
    """The same after JupyterLab has saved a notebook that was only read."""
    content = file.read_bytes().replace(b"\r\n", b"\n")
    if file.suffix == ".ipynb":
        try:
            cells = [
                [cell["cell_type"], "".join(cell["source"]), cell["metadata"].get("tags") or []]
                + [cell[key] for key in ("outputs", "attachments") if cell.get(key)]
                for cell in json.loads(content)["cells"]
            ]
            content = json.dumps(cells).encode()
        except AttributeError, KeyError, TypeError, ValueError:
            pass  # no longer a notebook, so certainly not as we gave it
    return hashlib.sha256(content).hexdigest()[:16]


def _files() -> list[Path]:
    return [
        file
        for file in sorted(COURSE.rglob("*"))
        if file.is_file()
        and not any(part.startswith((".", "__")) for part in file.relative_to(COURSE).parts)
    ]


def _read_record(folder: Path) -> dict[str, list[str]]:
    try:
        return dict(json.loads((folder / RECORD).read_bytes())["given"])
    except FileNotFoundError, KeyError, TypeError, ValueError:
        is_a_copy = any(folder.glob("*.ipynb"))
        return dict(json.loads(FIRST_RECORD.read_bytes())["given"]) if is_a_copy else {}


def _places_beside(target: Path, ours: list[str]) -> Iterator[Path]:
    for number in itertools.count(1):
        place = target.with_suffix(f".new{number if number > 1 else ''}{target.suffix}")
        if not place.exists() or fingerprint(place) in ours:
            yield place


def _write(target: Path, content: bytes) -> None:
    """Whole or not at all, or half a lesson would pass for the learner's own work."""
    target.parent.mkdir(parents=True, exist_ok=True)
    unfinished = target.with_name(f".{target.name}.sfnlab-unfinished")
    unfinished.write_bytes(content)
    unfinished.replace(target)
