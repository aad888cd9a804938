"""Runs what the README and the manual show: a page's blocks in order, in one empty folder.

A block whose info string has title="NAME" is a file. One marked needs-aws is left out, and one
marked installs is run by test_installs.py. What the prose only mentions must at least exist.
"""

import os
import pkgutil
import re
import shlex
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
import typer
from nbformat.v4 import new_code_cell, new_notebook

from sfnlab.cli import app

ROOT = Path(__file__).parents[2]
SFNLAB = Path(sys.executable).with_name("sfnlab")
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?ms)^```(\w*)([^\n]*)\n(.*?)^```$")
# CI runs make's targets itself, and JupyterLab runs until it is stopped.
SHELL = f"""%%bash
set -e -o pipefail
make() {{ command make --dry-run -C {shlex.quote(str(ROOT))} "$@"; }}
sfnlab() {{
  [ "$1" = lab ] || {{ command sfnlab "$@"; return; }}
  runtime=$(mktemp -d)
  BROWSER=true JUPYTER_RUNTIME_DIR="$runtime" {shlex.quote(str(SFNLAB))} "$@" >/dev/null 2>&1 &
  until ls "$runtime"/jpserver-*.json 2>/dev/null; do
    kill -0 $! 2>/dev/null || {{ wait $!; return; }}
    sleep 0.1
  done
  kill $!; wait $! || true
}}
"""


def cells_of(text):
    for language, marks, body in BLOCK.findall(text):
        if title := re.search(r'title="(.+?)"', marks):
            file = f"__import__('pathlib').Path({title[1]!r})"
            yield f"{file}.parent.mkdir(parents=True, exist_ok=True); {file}.write_text({body!r})"
        elif language in ("sh", "python") and not {"needs-aws", "installs"} & set(marks.split()):
            yield SHELL + body if language == "sh" else body


def run_page(text, folder):
    cells = list(map(new_code_cell, cells_of(text)))
    nbformat.write(new_notebook(cells=cells), folder / "page.ipynb")
    (folder / "empty").mkdir()
    private = {name: str(folder / name) for name in ("SFNLAB_HOME", "JUPYTER_CONFIG_DIR")}
    options = {"cwd": folder / "empty", "env": os.environ | private}
    command = [SFNLAB, "run", "../page.ipynb", "--output=../report", "--cell-timeout=900"]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    subprocess.run([SFNLAB, "down"], check=True, **options)
    return done


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(cells_of(page.read_text()))], ids=lambda page: page.name
)
def test_every_example_runs(page, tmp_path):
    done = run_page(page.read_text(), tmp_path)
    assert done.returncode == 0, done.stdout + (tmp_path / "report/page.html").read_text()[-3000:]


@pytest.mark.slow
@pytest.mark.parametrize(
    "block", ["sh\nsfnlab cost --no-such\ntrue", "sh\nsfnlab lab a b", "python\nimport sfnlab.no"]
)
def test_a_wrong_example_fails(block, tmp_path):
    assert run_page(f"```{block}\n```\n", tmp_path).returncode == 1


def unknown_names(text):
    commands, makefile = typer.main.get_command(app).commands, (ROOT / "Makefile").read_text()
    for code in re.findall(r"`([^`\n]+)`", BLOCK.sub("", text)):
        if call := re.match(r"sfnlab ([a-z]+)(.*?)( -- .*)?$", code):
            if call[1] not in commands:
                yield code
                continue
            options = [[*p.opts, *p.secondary_opts] for p in commands[call[1]].params]
            known = {"--help"}.union(*options)
            yield from set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", call[2])) - known
        elif (target := re.match(r"make ([a-z-]+)", code)) and f"\n{target[1]}:" not in makefile:
            yield code
        elif name := re.match(r"sfnlab(\.\w+)+", code):
            try:
                pkgutil.resolve_name(name[0])
            except AttributeError, ImportError:
                yield code


@pytest.mark.parametrize("page", PAGES[:1] + PAGES[2:], ids=lambda page: page.name)
def test_what_a_page_mentions_exists(page, lab):
    text = page.read_text()
    assert list(unknown_names(text)) == []
    assert [name for name in re.findall(r"`lab\.(\w+)", text) if not hasattr(lab, name)] == []
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_a_wrong_mention_is_found():
    text = "`sfnlab costs` `sfnlab run --job 2` `make tests` `sfnlab.cost.nothing` `sfnlab up`"
    assert list(unknown_names(text)) == [
        "sfnlab costs",
        "--job",
        "make tests",
        "sfnlab.cost.nothing",
    ]


def test_the_architecture_page_lists_the_packages_that_there_are():
    tree = BLOCK.findall((ROOT / "docs/architecture.md").read_text())[0][2]
    listed = set(re.findall(r"(?m)^  (\w+)(?:/|\.py) ", tree))
    assert listed == {module.name for module in pkgutil.iter_modules([ROOT / "lib/sfnlab"])}
