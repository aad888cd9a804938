"""A Map Run's results: in the state's output, or in S3 through a ResultWriter."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from sfnlab.asl.language.failures import Failure
from sfnlab.asl.language.json_text import dumps, size, timestamp
from sfnlab.asl.language.model import Map, ResultWriter
from sfnlab.engine.distributed.reader import call_s3, check_texts
from sfnlab.engine.execution import Execution
from sfnlab.engine.visit import Visit

if TYPE_CHECKING:
    from sfnlab.engine.distributed.run import MapRun

FILES = {"SUCCEEDED": "SUCCEEDED", "PENDING": "PENDING", "PENDING_REDRIVE": "PENDING"}


class Unwritable(Failure):
    def __init__(self, cause: str | None) -> None:
        super().__init__("States.ResultWriterFailed", cause)


class Writer:
    def __init__(self, visit: Visit, state: Map) -> None:
        self._config = state.writer or ResultWriter(None, "COMPACT", "JSON")
        arguments = self._config.arguments
        self._place: Any = arguments(visit.effective, visit) if arguments else None

    async def write(self, run: MapRun) -> str:
        """Returns the state's result."""
        if not self._config.arguments:
            text = self._joined(run.children)
            run.has_results = True
            return text if self._config.output_type == "JSON" else dumps(text)
        check_texts(self._place, {"Bucket", "Prefix", "ExpectedBucketOwner"}, Unwritable)
        bucket, files = self._place["Bucket"], self._files(run)

        def put() -> None:
            for key, text in files.items():
                call_s3(
                    run.parent, Unwritable, "putObject", Bucket=bucket, Key=key, Body=text.encode()
                )

        await run.parent.scheduler.elsewhere(run.parent.engine.world.submit, put)
        run.has_results = True
        details = {"Bucket": bucket, "Key": next(reversed(files))}
        return dumps({"MapRunArn": run.arn, "ResultWriterDetails": details})

    def _files(self, run: MapRun) -> dict[str, str]:
        """The manifest comes last."""
        redrive = f"Redrive-{run.redrive_count}" if run.redrive_count else ""
        folder = "/".join(
            filter(None, [self._place.get("Prefix", "").rstrip("/"), run.id, redrive])
        )
        files: dict[str, str] = {}
        listed: dict[str, list[dict[str, Any]]] = {"FAILED": [], "PENDING": [], "SUCCEEDED": []}
        for name, entries in listed.items():
            if children := [x for x in run.children if FILES.get(x.status, "FAILED") == name]:
                key = f"{folder}/{name}_0.{self._config.output_type.lower()}"
                files[key] = self._joined(children)
                entries.append({"Key": key, "Size": size(files[key])})
        manifest = {"DestinationBucket": self._place["Bucket"], "MapRunArn": run.arn}
        return files | {f"{folder}/manifest.json": dumps(manifest | {"ResultFiles": listed})}

    def _joined(self, children: list[Execution]) -> str:
        texts = [text for child in children for text in self._results(child)]
        if self._config.output_type == "JSONL":
            return "".join(text.replace("\n", " ") + "\n" for text in texts)
        return f"[{','.join(texts)}]"

    def _results(self, child: Execution) -> Iterator[str]:
        transformation, output = self._config.transformation, child.cursor.value
        if transformation == "NONE" or child.output_text is None:
            yield dumps(_record(child))
        elif transformation == "FLATTEN" and isinstance(output, list):
            yield from map(dumps, output)
        else:
            yield child.output_text


def _record(child: Execution) -> dict[str, Any]:
    if child.status == "PENDING":
        return {"Input": child.input_text, "InputDetails": {"Included": True}, "Status": "PENDING"}
    record = {}
    for name, value in sorted(child.description().items()):
        if value is not None and name != "mapRunArn":
            shown = {"Included": True} if name.endswith("Details") else value
            record[name[0].upper() + name[1:]] = (
                timestamp(value) if name.endswith("Date") else shown
            )
    return record
