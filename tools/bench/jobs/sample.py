"""Neighbor sampling along in-edges, with deduplication and relabeling.

Draws are uniform, or weighted without replacement, or temporal with a time for each seed.
"""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from contest import Contest, Measurement, Trial
from graph import LATEST_TIME, Graph
from programs import Programs, Worker
from reference import Subgraph, check_sample, check_weights, require

BATCH_SIZE = 1024
FANOUTS = ([15, 10, 5], [20, 15, 10])
# Checking a batch takes far longer than drawing it, so these many are picked at random.
CHECKED_IN_WARM_UP = 8
CHECKED_IN_RUN = 1


def draw_seeds(graph: Graph, batches: int, random: np.random.Generator) -> NDArray[np.int64]:
    """Distinct seeds, as in an epoch; pyg-lib is wrong for repeated ones."""
    return random.choice(graph.vertex_count, min(batches * BATCH_SIZE, graph.vertex_count), False)


@dataclass(frozen=True)
class Epoch:
    """What each contender samples in a run."""

    graph: Graph
    batches: int
    fanouts: list[int]
    mode: str = "uniform"

    def __str__(self) -> str:
        return f"fan-outs {self.fanouts}, up to {self.batches} batches of {BATCH_SIZE}"

    def by(self, worker: Worker, resamples: bool = False) -> Trial:
        return partial(self._trial, worker, resamples)

    def _trial(self, worker: Worker, resamples: bool, run: int) -> Measurement:
        random = np.random.default_rng(run)
        seeds = draw_seeds(self.graph, self.batches, random)
        batches = -(-len(seeds) // BATCH_SIZE)
        times = random.integers(LATEST_TIME // 2, LATEST_TIME, len(seeds))
        keep = random.permutation(batches)[: CHECKED_IN_RUN if run else CHECKED_IN_WARM_UP].tolist()
        reply = worker.ask(
            seeds=seeds,
            batch_size=BATCH_SIZE,
            fanouts=self.fanouts,
            keep=keep,
            run=run,
            weighted=self.mode == "weighted",
            **({"times": times} if self.mode == "temporal" else {}),
        )
        require(reply["batches"] == batches, f"{reply['batches']} batches, not {batches}")
        for batch in keep:
            own = slice(batch * BATCH_SIZE, (batch + 1) * BATCH_SIZE)
            own_times = times[own] if self.mode == "temporal" else None
            sample = Subgraph.load(worker.answer, batch)
            check_sample(self.graph, sample, seeds[own], self.fanouts, resamples, own_times)
            if self.mode == "weighted":
                check_weights(self.graph, sample, self.fanouts[-1])
        figures = {"batches/s": batches / reply["seconds"], "edges/batch": reply["edges"] / batches}
        return Measurement(reply["seconds"], reply["edges"], figures)


def run(graph: Graph, programs: Programs) -> Iterator[Contest]:
    ours = programs.our_worker("sample", store=graph.store)
    others = list(_peers(graph, programs, "uniform"))
    for fanouts in FANOUTS:
        epoch = Epoch(graph, programs.settings.batches, fanouts)
        peers = {name: epoch.by(peer, resamples) for name, peer, resamples in others}
        yield Contest(f"sample: {epoch}", epoch.by(ours), peers)


def run_threads(graph: Graph, programs: Programs) -> Iterator[Contest]:
    epoch = Epoch(graph, programs.settings.batches, FANOUTS[0])
    start = partial(programs.our_worker, "sample", store=graph.store)
    title = f"threads: fan-outs {FANOUTS[0]} on {programs.settings.threads} threads"
    yield Contest(title, epoch.by(start()), {"the same on one thread": epoch.by(start(threads=1))})


def run_modes(graph: Graph, programs: Programs) -> Iterator[Contest]:
    settings = programs.settings
    batches = max(settings.batches // 4, 1)  # The peers take about a second for a weighted one.
    require(len(graph.weights) == len(graph.time_keys), "the peers' arrays differ in length")
    for mode, column in (("weighted", ["--weight", 3]), ("temporal", ["--time", 4])):
        store = graph.store_with(mode, *column)
        epoch = Epoch(graph, batches, FANOUTS[0], mode)
        with Programs(settings) as own:
            ours = own.our_worker("sample", store=store)
            peers = {name: epoch.by(peer, again) for name, peer, again in _peers(graph, own, mode)}
            yield Contest(f"{mode}: {epoch}", epoch.by(ours), peers)
        shutil.rmtree(store)


def _peers(graph: Graph, programs: Programs, mode: str) -> Iterator[tuple[str, Worker, bool]]:
    """Each peer that has the mode, in each setting that may be its best, and if it resamples."""
    cores = programs.settings.threads
    for processes in sorted({1, cores}):
        layout = "" if cores == 1 else ", threads" if processes == 1 else ", processes"
        start = partial(programs.worker, graph=graph.folder, processes=processes, mode=mode)
        dgl = programs.python_peer("dgl", "dgl_sample", threads=cores // processes)
        if mode != "temporal":
            yield f"DGL int32{layout}", start(dgl, fused=False), True
            yield f"DGL fused{layout}", start(dgl, fused=True), True
        pyg = programs.python_peer("pyg", "pyg_sample", threads=cores // processes)
        yield f"pyg-lib{layout}", start(pyg), False
