"""ItemReader: a file in S3, or a listing of them."""

import csv
import functools
import gzip
import io
import itertools
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from typing import Any

from sfnlab.asl.integration import Integration
from sfnlab.asl.language import java, services
from sfnlab.asl.language.failures import Failure, NotSupported
from sfnlab.asl.language.json_text import NotJson, loads
from sfnlab.asl.language.maps import DELIMITERS
from sfnlab.asl.language.model import ItemReader
from sfnlab.engine.execution import Execution
from sfnlab.engine.integrations.calls import call_service
from sfnlab.engine.items import Item, items_in

MOST_ITEMS = 1_000_000
"""AWS takes a hundred times as many, but here every child is in memory."""
FIELDS = {"getObject": {"Bucket", "Key", "VersionId"}, "listObjectsV2": {"Bucket", "Prefix"}}
DECOMPRESS: dict[str, Callable[[bytes], bytes]] = {
    "gz": gzip.decompress,
    "zst": zstd.decompress,
    "zstd": zstd.decompress,
}
csv.field_size_limit(8 * 2**20)


class Unreadable(Failure):
    def __init__(self, cause: str | None) -> None:
        super().__init__("States.ItemReaderFailed", cause)


async def read_items(
    execution: Execution, reader: ItemReader, arguments: Any, most: int | None
) -> list[Item]:
    if most and most < 0:
        raise Unreadable("field MaxItems must be positive")
    check_texts(arguments, FIELDS[reader.action] | {"ExpectedBucketOwner"}, Unreadable)

    def read() -> list[Item]:
        found = _items(functools.partial(call_s3, execution, Unreadable), reader, arguments)
        items = list(itertools.islice(found, min(most or MOST_ITEMS + 1, MOST_ITEMS + 1)))
        if len(items) > MOST_ITEMS:
            raise NotSupported(f"A Map Run of over {MOST_ITEMS:,} items", "Set MaxItems.")
        return items

    return await execution.scheduler.elsewhere(execution.engine.world.submit, read)


def check_texts(arguments: Any, names: set[str], failure: Callable[[str], Failure]) -> None:
    if not (isinstance(arguments, dict) and arguments.get("Bucket")):
        raise failure("The field 'Bucket' is required but was missing")
    for name, value in arguments.items():
        if name not in names:
            raise failure(f"The field '{name}' is not supported by Step Functions")
        if not isinstance(value, str):
            raise failure(f"The value for the field '{name}' must be a STRING")


def call_s3(
    execution: Execution, failure: Callable[[str | None], Failure], action: str, **request: Any
) -> dict[str, Any]:
    call, operation = Integration("s3", action, sdk=True), services.operation("s3", action)
    try:
        return call_service(execution.engine.world, execution.caller, call, operation, request)
    except NotSupported:
        raise
    except Failure as error:
        raise failure(error.cause) from None


def _items(s3: Callable[..., Any], reader: ItemReader, arguments: dict[str, str]) -> Iterator[Item]:
    config, bucket = reader.config, arguments["Bucket"]
    if config["ManifestType"] or config["InputType"] in ("PARQUET", "MANIFEST"):
        raise NotSupported(f"An ItemReader of {config['ManifestType'] or config['InputType']}")
    if reader.action == "getObject":
        if not arguments.get("Key"):
            raise Unreadable("The field 'Key' is required but was missing")
        yield from _file(s3, config, arguments)
        return
    for found in _listing(s3, arguments):
        if config["Transformation"] != "LOAD_AND_FLATTEN":
            fields = {"Etag": found["ETag"], "Key": found["Key"]}
            fields["LastModified"] = int(found["LastModified"].timestamp())
            fields |= {name: found[name] for name in ("Size", "StorageClass")}
            yield Item(fields, f"S3://{bucket}")
        elif found["Size"]:
            yield from _file(s3, config, {"Bucket": bucket, "Key": found["Key"]})


def _listing(s3: Callable[..., Any], request: dict[str, str]) -> Iterator[dict[str, Any]]:
    while True:
        yield from (page := s3("listObjectsV2", **request)).get("Contents", [])
        if not page.get("NextContinuationToken"):
            return
        request = request | {"ContinuationToken": page["NextContinuationToken"]}


def _file(
    s3: Callable[..., Any], config: dict[str, Any], request: dict[str, str]
) -> Iterator[Item]:
    key, data = request["Key"], s3("getObject", **request)["Body"].read()
    if decompress := DECOMPRESS.get(key.rpartition(".")[2].lower()):
        try:
            data = decompress(data)
        except OSError, EOFError, zlib.error, zstd.ZstdError:
            raise Unreadable(f"{key} is not compressed as its name says.") from None
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise Unreadable(f"{key} is not UTF-8, at byte {error.start}.") from None
    return items_of(text, config, f"S3://{request['Bucket']}/{key}")


def items_of(text: str, config: dict[str, Any], source: str) -> Iterator[Item]:
    try:
        if config["InputType"] == "CSV":
            yield from (Item(row, source) for row in _rows(text, config))
        elif config["InputType"] == "JSONL":
            yield from (Item(loads(line), source) for line in text.split("\n") if line.strip())
        else:
            yield from items_in(_pointed_at(loads(text), config["ItemsPointer"]), source)
    except (NotJson, csv.Error) as error:
        raise Unreadable(f"{source} is not valid {config['InputType']}: {error}") from None


def _rows(text: str, config: dict[str, Any]) -> Iterator[dict[str, str]]:
    delimiter = DELIMITERS[config["CSVDelimiter"] or "COMMA"]
    rows = filter(None, csv.reader(io.StringIO(text, ""), delimiter=delimiter, escapechar="\\"))
    headers = config["CSVHeaders"] or next(rows, [])
    if len(set(headers)) < len(headers):
        raise Unreadable("CSV headers cannot contain duplicates.")
    columns = [(name, headers.index(name)) for name in java.in_hash_order(headers)]
    return ({name: row[at] if at < len(row) else "" for name, at in columns} for row in rows)


def _pointed_at(data: Any, pointer: str | None) -> Any:
    for step in (pointer or "").split("/")[1:]:
        key = step.replace("~1", "/").replace("~0", "~")
        try:
            data = data[int(key) if isinstance(data, list) else key]
        except LookupError, TypeError, ValueError:
            raise Unreadable(f"The ItemsPointer {pointer} points at nothing.") from None
    if not (isinstance(data, list) or (isinstance(data, dict) and pointer)):
        raise Unreadable("Attempting to map over non-iterable node.")
    return data
