"""A deployed pipeline in which one mutant after another can be drilled."""

import json
import shutil
import tempfile
import uuid
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

from botocore.exceptions import ClientError

from pipeline_mutants.generate import DEFINITION, Mutant
from sfnlab.drills import DRILLS
from sfnlab.drills.side_by_side import new_lab
from sfnlab.drills.stage import Stage
from sfnlab.drills.trial import Trial
from sfnlab.workshop.deployment import REFERENCE, Pipeline

REFUSED = "Step Functions refuses it"


class Failed(Exception):
    """A drill's name."""


class Bed:
    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp())
        copy = Path(shutil.copytree(REFERENCE, self.folder / "pipeline"))
        shutil.copy(Path(__file__).with_name("switch.py"), copy / "src")
        (copy / "src" / "bed.txt").write_text(str(self.folder))
        template = (copy / "template.yaml").read_text()
        switched = template.replace("app.handlers.", "switch.").replace(".handler\n", "\n")
        (copy / "template.yaml").write_text(switched)
        self.lab = new_lab()
        self.pipeline = Pipeline(self.lab, source=copy)
        self.sfn = self.lab.client("stepfunctions")
        self.machine = {"stateMachineArn": self.pipeline.machine_arn}
        self.definition = self.sfn.describe_state_machine(**self.machine)["definition"]
        self.drills_played = 0

    def close(self) -> None:
        self.lab.clean_up()
        shutil.rmtree(self.folder)

    def moves_of(self, drill: str) -> set[str]:
        """Each line or state that it reaches, and after a bar, what happens there."""
        (lines := self.folder / "reached.txt").write_text("")
        self._load(trace=True)
        stage = Stage(self.pipeline)
        stage.play([DRILLS[drill](Trial(stage))])
        moves = set(lines.read_text().splitlines())
        for arn in chain.from_iterable(stage.executions.values()):
            states = {0: ""}
            for event in self.lab.execution(arn).history:
                before = states[event["previousEventId"]]
                state = event.get("stateEnteredEventDetails", {}).get("name", before)
                states[event["id"]] = state
                moves |= {f"{state}|{event['type']}", f"{before}|{state}"}
        self._clear()
        return moves

    def first_failure(self, mutant: Mutant | None, *batches: Sequence[str]) -> str | None:
        """Plays the batches in turn, and each one's drills side by side."""
        is_of_definition = mutant is not None and mutant.file == DEFINITION
        self._load(None if is_of_definition else mutant)
        try:
            if mutant and is_of_definition and not self._define(self._substituted(mutant.text)):
                return REFUSED
            for batch in filter(None, batches):
                self.drills_played += len(batch)
                stage = Stage(self.pipeline)
                stage.play([_play(drill, Trial(stage)) for drill in batch])
        except Failed as failure:
            return str(failure)
        finally:
            if is_of_definition:
                self._define(self.definition)
            self._clear()
        return None

    def _load(self, mutant: Mutant | None = None, trace: bool = False) -> None:
        wanted = {"file": mutant.file, "text": mutant.text} if mutant else {}
        wanted |= {"trace": trace and uuid.uuid4().hex}
        (new := self.folder / "new.json").write_text(json.dumps(wanted))
        new.replace(self.folder / "wanted.json")

    def _substituted(self, text: str) -> str:
        states = json.loads(self.definition)["States"]
        text = text.replace("${ProcessingQueue}", states["Vendor"]["Parameters"]["QueueUrl"])
        return text.replace("${Steward}", states["Compensate"]["Resource"])

    def _define(self, definition: str) -> bool:
        with suppress(ClientError):
            return bool(self.sfn.update_state_machine(**self.machine, definition=definition))
        return False

    def _clear(self) -> None:
        """So that nothing of one mutant's requests is left to slow or to fail the next."""
        self._load()
        self.lab.clock.cancel_calls()
        pages = self.sfn.get_paginator("list_executions")
        running = pages.paginate(**self.machine, statusFilter="RUNNING")
        for arn in list(running.search("executions[].executionArn")):
            self.sfn.stop_execution(executionArn=arn)
        self.lab.skip(0)
        for queue in self.pipeline.queues.values():
            self.lab.client("sqs").purge_queue(QueueUrl=queue)
        self.lab.instrument("forget")
        self.lab.skip(2)


async def _play(drill: str, trial: Trial) -> None:
    try:
        await DRILLS[drill](trial)
    except Exception as failure:
        raise Failed(drill) from failure
