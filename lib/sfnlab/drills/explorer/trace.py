"""All that a request's functions, workflow and vendors did, in one list."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import groupby

from sfnlab.drills.explorer.cases import WORKFLOW, Place
from sfnlab.drills.trial import Request
from sfnlab.workshop.deployment import Pipeline

# Finds the step in a row's key, a link or a message. It tells parallel branches' calls apart.
TOPICS = r"(?:_|step\W+(?:S\W+)?)(vendor|approval|payment|fulfilment)\b"


@dataclass(frozen=True)
class Happening:
    time: float
    place: Place
    fault: str | None
    answer: str = ""

    def __str__(self) -> str:
        who, call = self.place.who, self.place.call
        if call == "webhook":
            what = f"the {who} job's webhook"
        elif self.place.is_at_a_vendor:
            what = f"{call.replace('_', ' ')} the {who} job"
        else:
            what = " ".join(filter(None, [who, call]))
        return ": ".join(filter(None, [what, self.answer])) + (
            f" [{self.fault}]" * bool(self.fault)
        )


def trace_of(request: Request, pipeline: Pipeline) -> list[Happening]:
    happenings = sorted(_happenings(request, pipeline), key=lambda each: each.time)
    counts: Counter[Place] = Counter()
    for index, each in enumerate(happenings):
        if each.fault != "committed late" and each.place.call not in ("", "webhook"):
            counts[each.place] += 1
            happenings[index] = replace(each, place=replace(each.place, nth=counts[each.place]))
    return happenings


def _happenings(request: Request, pipeline: Pipeline) -> Iterator[Happening]:
    callers = {name: who for who, name in callers_of(pipeline).items() if who != "status"}
    for call in pipeline.lab.instrument("calls", about=request.marker, topics=TOPICS)["calls"]:
        who, name = callers.get(call["caller"]), f"{call['service']}:{call['operation']}"
        if who and (call["by_code"] or who == WORKFLOW):
            yield Happening(call["began"], Place(who, name, call["topic"] or ""), call["fault"])
        elif call["operation"] == "StopExecution":
            yield Happening(call["began"], Place("someone stops the execution"), "stop")
        elif (call["caller"], call["operation"]) == ("client", "StartExecution"):
            yield Happening(call["began"], Place("someone starts attempt 1 again"), "rerun")
        elif (call["caller"], call["operation"]) == ("client", "SendMessage"):
            yield Happening(call["began"], Place("the request is put on the entry queue"), None)
    for step, vendor in pipeline.vendors.items():
        for each in vendor.exchanges(request.id):
            answer = " ".join(str(part) for part in (each.reply, each.status) if part)
            yield Happening(each.time, Place(step, each.call), each.fault, answer)


def callers_of(pipeline: Pipeline) -> dict[str, str]:
    return pipeline.functions | {WORKFLOW: pipeline.machine_arn.rpartition(":")[2]}


def from_the_first_fault(trace: Sequence[Happening]) -> Sequence[Happening]:
    return trace[next((index for index, each in enumerate(trace) if each.fault), 0) :]


def told(trace: Sequence[Happening], most_lines: int | None) -> list[str]:
    """The faults, and what the vendors saw from then on, in a few lines."""
    shown = [
        each for each in from_the_first_fault(trace) if each.fault or ":" not in each.place.call
    ]
    lines = []
    for text, repeats in groupby(shown, key=str):
        first, *more = repeats
        moment = timedelta(seconds=round(first.time - trace[0].time))
        lines.append(f"{moment}  {text}" + (f", {len(more) + 1} times" if more else ""))
    if most_lines and len(lines) > most_lines:
        lines[most_lines // 2 : 1 - most_lines // 2] = ["…"]
    return lines
