"""Every function's handler in the test bed. It changes code with no deployment or cold start."""

import functools
import importlib
import json
import sys
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any

import boto3

HERE = Path(__file__).parent
BED = Path((HERE / "bed.txt").read_text())
_loaded: dict[str, Any] = {}
_reached: set[str] = set()


def __getattr__(function: str) -> Callable[[Any, Any], Any]:
    def handler(event: Any, context: Any) -> Any:
        global _loaded
        if (wanted := json.loads((BED / "wanted.json").read_bytes())) != _loaded:
            _loaded = wanted
            _reached.clear()
            for name in [name for name in sys.modules if name.partition(".")[0] == "app"]:
                del sys.modules[name]
        sys.settrace(_note_moves if wanted["trace"] else None)
        return importlib.import_module(f"app.handlers.{function}").handler(event, context)

    return handler


def _note_moves(frame: Any, *_: object) -> Any:
    _, is_ours, file = frame.f_code.co_filename.partition(f"{HERE}/app/")
    before = frame.f_lineno

    def note(frame: Any, event: str, _: object) -> Any:
        nonlocal before
        if (move := f"{file}:{frame.f_lineno}|{event} after {before}") not in _reached:
            _reached.add(move)
            with (BED / "reached.txt").open("a") as reached:  # At once, since a drill may kill us.
                print(move, file=reached)
        before = frame.f_lineno
        return note

    return note if is_ours else None


def _get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
    if loader.path == f"{HERE}/app/{_loaded.get('file')}":
        return compile(_loaded["text"], loader.path, "exec")
    return _usual_code(loader, name)


def _kept(make: Callable[..., Any]) -> Callable[..., Any]:
    """A client outlives the module that made it, unless its settings have changed."""
    made: dict[str, Any] = {}

    def make_once(service: str, config: Any = None) -> Any:
        if (key := f"{service} {config and vars(config)}") not in made:
            made[key] = make(service, config=config)
        return made[key]

    return make_once


_usual_code = functools.cache(SourceFileLoader.get_code)
SourceFileLoader.get_code = _get_code
boto3.client, boto3.resource = _kept(boto3.client), _kept(boto3.resource)
