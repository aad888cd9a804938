"""Reads the notebooks to run, fills in their solutions and hands out the parameters."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat

from sfnlab.course import COURSE, answer_as_cell, lessons, tagged


class BadRun(Exception):
    """The request cannot be run at all."""


@dataclass(frozen=True)
class NotebookPlan:
    file: Path
    notebook: Any
    parameters: dict[str, object]
    is_solved: bool

    @property
    def name(self) -> str:
        return self.file.stem


def make_plans(paths: list[Path], parameters: dict[str, object], solve: bool) -> list[NotebookPlan]:
    files = [file for path in paths for file in (lessons(path) if path.is_dir() else [path])]
    if not files:
        raise BadRun(f"There is no notebook in {', '.join(map(str, paths))}.")
    plans: dict[str, NotebookPlan] = {}
    offered = {}
    for file in dict.fromkeys(files):
        if file.stem in [*plans, "index"]:
            raise BadRun(f"The report already has a page named {file.stem}: rename {file}.")
        notebook = _read(file)
        if solve:
            _fill_in_solutions(notebook, file)
        offered[file.name] = names = _parameter_names(notebook)
        own = {name: value for name, value in parameters.items() if name in names}
        plans[file.stem] = NotebookPlan(file, notebook, own, solve)
    if unknown := set(parameters).difference(*offered.values()):
        lines = [f"  {file}: {', '.join(names) or 'none'}" for file, names in offered.items()]
        problem = f"No notebook has the parameter {', '.join(sorted(unknown))}."
        raise BadRun("\n".join([f"{problem} Their parameters cells have:", *lines]))
    return list(plans.values())


def _read(file: Path) -> Any:
    try:
        notebook = nbformat.read(file, as_version=4)
        nbformat.validate(notebook)
    except OSError as error:
        raise BadRun(f"Cannot read {file}: {error.strerror}.") from None
    except ValueError, AttributeError, nbformat.ValidationError:
        raise BadRun(f"{file} is not a Jupyter notebook.") from None
    notebook.nbformat_minor = 5
    for number, cell in enumerate(notebook.cells, start=1):
        cell.id = f"cell-{number}"  # papermill inserts cells; failures name the user's numbers
    return notebook


def _fill_in_solutions(notebook: Any, file: Path) -> None:
    for cell in notebook.cells:
        for exercise in tagged(cell, "exercise:"):
            places = [folder / "solutions" / f"{exercise}.py" for folder in (file.parent, COURSE)]
            if not (found := [place for place in places if place.exists()]):
                raise BadRun(f"{file.name} has an exercise with no solution at {places[0]}.")
            cell.source = answer_as_cell(found[0])


def _parameter_names(notebook: Any) -> list[str]:
    cells = [cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", [])]
    return [name for cell in cells for name in re.findall(r"(?m)^(\w+)\s*[:=]", cell.source)]
