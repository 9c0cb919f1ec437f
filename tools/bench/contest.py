"""Alternates the contenders' runs, and reports medians, spreads and the ratio."""

import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from programs import ContenderError, Programs, Settings

# OpenMP threads spin for up to 200 ms after their work, which the next contender would pay for.
SETTLE_SECONDS = 0.25

AnyGraph = TypeVar("AnyGraph")


@dataclass(frozen=True)
class Measurement:
    seconds: float
    edges: int  # Handled in that time. Contenders are ranked by edges a second.
    figures: dict[str, float] = field(default_factory=dict)  # More columns, by their headings.
    note: str = ""

    @property
    def rate(self) -> float:
        return self.edges / self.seconds


# Does the run of that number, checks the answer, and raises ContenderError unless it is right.
Trial = Callable[[int], Measurement]


@dataclass(frozen=True)
class Contest:
    """What a job yields. It is run before the job goes on."""

    title: str
    ours: Trial
    peers: dict[str, Trial]
    unit: str = "M edges/s"  # Of a million a second of what the measurements count.
    runs: int | None = None  # In place of the driver's number.


@dataclass
class Result:
    name: str
    warm_up: Measurement | None = None
    runs: list[Measurement] = field(default_factory=list)
    problem: str | None = None

    @property
    def rate(self) -> float:
        return statistics.median(run.rate for run in self.runs)

    def cells(self, headings: list[str]) -> list[str]:
        rates = [run.rate / 1e6 for run in self.runs]
        cells = [_number(self.rate / 1e6), f"{_number(min(rates))}-{_number(max(rates))}"]
        for heading in headings:
            values = [run.figures[heading] for run in self.runs if heading in run.figures]
            cells.append(_number(statistics.median(values)) if values else "")
        return cells


@dataclass(frozen=True)
class Outcome:
    title: str
    ours: Result
    peers: list[Result]
    fastest_peer: str | None
    ratio: float | None  # Our median rate over the fastest peer's.
    unit: str

    @property
    def passed(self) -> bool:
        """Whether Edgeloam was right, also where it stands in as its own yardstick."""
        own = [self.ours, *(peer for peer in self.peers if peer.name.startswith("the same"))]
        return all(result.problem is None for result in own)

    def report(self) -> str:
        results = [self.ours, *self.peers]
        timed = [result for result in results if result.problem is None]
        headings = list(dict.fromkeys(key for result in timed for key in result.runs[0].figures))
        rows = [["", self.unit, "min-max", *headings, "ours/this"]] if timed else []
        for result in timed:
            ratio = f"{self.ours.rate / result.rate:.2f}" if self.ratio and result.rate else ""
            rows.append([result.name, *result.cells(headings), ratio])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = [
            "   ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
            for name, *cells in rows
        ]
        for result in results:
            if remark := result.problem or (result.warm_up and result.warm_up.note):
                lines.append(f"{result.name}: {remark}")
        if self.ratio is not None:
            lines.append(f"ratio: {self.ratio:.2f}x the fastest peer ({self.fastest_peer})")
        return "\n  ".join([self.title, *lines])


def run_job(
    job: Callable[[AnyGraph, Programs], Iterator[Contest]], graph: AnyGraph, settings: Settings
) -> Iterator[Outcome]:
    """The job's workers, and the memory that its trials hold, go when it ends."""
    with Programs(settings) as programs:
        for contest in job(graph, programs):
            yield _run(contest, contest.runs or settings.runs)


def _run(contest: Contest, runs: int) -> Outcome:
    """Run 0 warms up: it is checked like the others, but stays out of the medians."""
    trials = {"Edgeloam": contest.ours} | contest.peers
    entries = [(Result(name), trial) for name, trial in trials.items()]
    for run in range(runs + 1):
        first = run % len(entries)  # Nobody always runs first.
        for result, trial in entries[first:] + entries[:first]:
            if result.problem:
                continue
            try:
                measurement = trial(run)
            except ContenderError as error:
                result.problem = f"{error.verdict}: {error}"
                continue
            if run == 0:
                result.warm_up = measurement
            else:
                result.runs.append(measurement)
            if result.name in contest.peers and not result.name.startswith("the same"):
                time.sleep(SETTLE_SECONDS)

    us, *others = (result for result, _ in entries)
    timed = [r for r in others if r.problem is None]
    # Edgeloam is its own yardstick only where no real peer ran.
    fastest = max(timed, key=lambda r: (not r.name.startswith("the same"), r.rate), default=None)
    if us.problem or fastest is None or fastest.rate == 0:
        return Outcome(contest.title, us, others, None, None, contest.unit)
    return Outcome(contest.title, us, others, fastest.name, us.rate / fastest.rate, contest.unit)


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
