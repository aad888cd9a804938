"""The fields of a Map state, apart from its processor's states."""

import re
from typing import Any

from sfnlab.asl.language import expressions
from sfnlab.asl.language.failures import Fatal, QueryError
from sfnlab.asl.language.fields import Fields
from sfnlab.asl.language.json_text import MAX_PAYLOAD_BYTES
from sfnlab.asl.language.jsonpath import Path, conflict
from sfnlab.asl.language.model import Expression, ItemBatcher, ItemReader, ResultWriter, Setting

LABEL = re.compile(r"""[^\s?*<>{}\[\]:;,\\|^~$#%&`"\x00-\x1f\x7f-\x9f]{1,40}""")
S3_CALL = re.compile(r"arn:[^:]+:states:::(?:aws-sdk:)?s3:(\w+)")
DELIMITERS = {"COMMA": ",", "PIPE": "|", "SEMICOLON": ";", "SPACE": " ", "TAB": "\t"}
READER_CHOICES = {
    "InputType": ["CSV", "JSON", "JSONL", "PARQUET", "MANIFEST"],
    "CSVHeaderLocation": ["FIRST_ROW", "GIVEN"],
    "CSVDelimiter": list(DELIMITERS),
    "ManifestType": ["ATHENA_DATA", "S3_INVENTORY"],
    "Transformation": ["NONE", "LOAD_AND_FLATTEN"],
}
MOST_ITEMS = 100_000_000


def child_type(processor: Fields, is_express: bool) -> str | None:
    if not (config := processor.inner("ProcessorConfig")):
        return None
    kind: str | None = config.choice("ExecutionType", ["STANDARD", "EXPRESS"])
    is_distributed = config.choice("Mode", ["INLINE", "DISTRIBUTED"]) == "DISTRIBUTED"
    if is_distributed:
        config.require("ExecutionType")
        if is_express:
            problem = "with value 'DISTRIBUTED' is not supported inside 'EXPRESS' state machines"
            processor.report(f"The field 'Mode' {problem}", "Mode")
    config.finish()
    return (kind or "STANDARD") if is_distributed else None


def settings(state: Fields, is_distributed: bool) -> dict[str, Any]:
    label = state.take("Label", str)
    if label is not None and not LABEL.fullmatch(label):
        problem = "A Label has 1 to 40 characters, and no space, bracket or other special one"
        state.report(problem, "Label", "INVALID_LABEL_NAME")
    parts = {name: state.inner(name) for name in ("ItemReader", "ItemBatcher", "ResultWriter")}
    reader, batcher, writer = parts.values()
    selector = state.one_of("ItemSelector", *["Parameters"] * (not state.is_jsonata))
    found = {
        "items": _items(state, (list, dict) if is_distributed else (list,)),
        "item_selector": expressions.template(state, selector or "ItemSelector"),
        "concurrency": expressions.number(state, "MaxConcurrency", 0),
        "tolerated_count": expressions.number(state, "ToleratedFailureCount", 0),
        "tolerated_percentage": expressions.number(
            state, "ToleratedFailurePercentage", 0, 100, float
        ),
        "label": label,
        "reader": reader and _reader(reader),
        "batcher": batcher and _batcher(batcher),
        "writer": writer and _writer(writer),
    }
    for part in filter(None, parts.values()):
        part.finish()
    return found


def _items(state: Fields, kinds: tuple[type, ...]) -> Expression:
    if not state.is_jsonata:
        path = expressions.path(state, "ItemsPath", is_reference=True) or Path("$")
        find = expressions.reader(path, lambda _, problem: conflict(problem.step, problem.holder))
        shown = path.text.replace("$$", "$", 1)
    elif found := expressions.typed_query(state, "Items", *kinds):
        return found
    elif "Items" in state and type(state.values["Items"]) not in kinds:
        state.take("Items", list)

    def read(data: Any, setting: Setting) -> Any:
        if type(items := find(data, setting)) in kinds:
            return items
        if state.is_jsonata:
            raise QueryError(f"Map state input must be an array but was: {setting.text_of(items)}")
        raise Fatal("States.Runtime", f'Reference path "{shown}" must point to array.')

    if state.is_jsonata:
        find = expressions.template(state, "Items") or (lambda data, _: data)
    return read


def _s3_call(part: Fields, *actions: str) -> tuple[str, Expression]:
    name = "Arguments" if part.is_jsonata else "Parameters"
    part.require("Resource", name)
    call = S3_CALL.fullmatch(resource := part.take("Resource", str, ""))
    if resource and not (call and call[1] in actions):
        options = ", ".join(f"arn:aws:states:::s3:{action}" for action in actions)
        part.report(f"Value should be one of the following: [{options}]", "Resource")
    arguments = expressions.object_template(part, name) or expressions.constant({})
    return call[1] if call else "", arguments


def _reader(reader: Fields) -> ItemReader:
    action, arguments = _s3_call(reader, "getObject", "listObjectsV2")
    config = reader.inner("ReaderConfig") or Fields({}, f"{reader.place}/ReaderConfig", reader)
    constants = {name: config.choice(name, options) for name, options in READER_CHOICES.items()}
    constants["ItemsPointer"] = config.take("ItemsPointer", str)
    headers = constants["CSVHeaders"] = config.take("CSVHeaders", list)
    if headers and not all(isinstance(header, str) for header in headers):
        config.report("Expected values of type [STRING]", "CSVHeaders")
    reads_files = action == "getObject" or constants["Transformation"] == "LOAD_AND_FLATTEN"
    if reads_files and not constants["ManifestType"]:
        config.require("InputType")
    if constants["CSVHeaderLocation"] == "GIVEN":
        config.require("CSVHeaders")
    elif headers is not None:
        config.report("CSVHeaders needs the CSVHeaderLocation to be GIVEN", "CSVHeaders")
    most = expressions.number(config, "MaxItems", 0, MOST_ITEMS)
    config.finish()
    return ItemReader(action, arguments, most, constants)


def _batcher(batcher: Fields) -> ItemBatcher:
    most_items = expressions.number(batcher, "MaxItemsPerBatch", 1, MOST_ITEMS)
    most_bytes = expressions.number(batcher, "MaxInputBytesPerBatch", 1, MAX_PAYLOAD_BYTES)
    if not any(name.startswith("Max") for name in batcher.values):
        batcher.report("An ItemBatcher needs MaxItemsPerBatch, MaxInputBytesPerBatch or both")
    return ItemBatcher(most_items, most_bytes, expressions.template(batcher, "BatchInput"))


def _writer(writer: Fields) -> ResultWriter:
    config = writer.inner("WriterConfig") or Fields({}, f"{writer.place}/WriterConfig", writer)
    exports = "Resource" in writer or "WriterConfig" not in writer
    shapes = ["NONE", "COMPACT", "FLATTEN"]
    transformation = config.choice("Transformation", shapes, "NONE" if exports else "COMPACT")
    output_type = config.choice("OutputType", ["JSON", "JSONL"], "JSON")
    config.finish()
    arguments = _s3_call(writer, "putObject")[1] if exports else None
    return ResultWriter(arguments, transformation, output_type)
