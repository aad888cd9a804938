"""Finds the workflows in a file, whichever tool it was written for."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sfnlab.asl.definition import mapping
from sfnlab.asl.documents import parse
from sfnlab.asl.readers import cloudformation, serverless
from sfnlab.asl.readers.workflow import MAX_MEGABYTES, Workflow, not_checked, unreadable, workflow
from sfnlab.asl.text import Unreadable, read_text
lazy from sfnlab.asl.readers import terraform

CODE = (".ts", ".js", ".mjs", ".py", ".java", ".go", ".cs")
TERRAFORM_TEMPLATES = (".tftpl", ".tpl")
DECLARES_ONE = re.compile(r"""StartAt\\*["']?\s*[:=]|["' ]AWS::\w+::StateMachine\b""")


def workflows_in(path: Path) -> list[Workflow]:
    """Empty if the file is something else."""
    try:
        text, suffix = read_text(path, MAX_MEGABYTES), path.suffix.lower()
        if suffix in CODE:
            fix = "Run cdk synth and check cdk.out, or save the definition as JSON."
            return [not_checked(path, "is built by code, which the checker does not run", fix=fix)]
        if suffix in (".tf", *TERRAFORM_TEMPLATES):
            read = terraform.workflows if suffix == ".tf" else terraform.template_alone
            found = list(read(path, text))
        else:
            found = list(_in_document(path, parse(text)))
    except Unreadable as error:
        return [unreadable(path, str(error))]
    if not found and DECLARES_ONE.search(text):
        return [not_checked(path, "is in a form that the checker does not know")]
    return found


def _in_document(path: Path, content: Any) -> Iterator[Workflow]:
    if isinstance(content, str):  # saved with --query definition
        content = parse(content)
    document = mapping(content)
    if "States" in document or "StartAt" in document:
        yield workflow(path, document)
    elif isinstance(document.get("definition"), str):
        yield workflow(path, document["definition"], document.get("type"))
    else:
        yield from cloudformation.workflows(path, mapping(document.get("Resources")))
        yield from serverless.workflows(path, document)
