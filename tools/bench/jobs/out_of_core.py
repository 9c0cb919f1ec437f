"""An epoch under a small budget from a cold page cache, against memory and plain direct reads."""

import shutil
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from cold import Drive, make_cold
from contest import Contest, Measurement
from graph import Graph
from jobs.sample import BATCH_SIZE, FANOUTS, draw_seeds
from programs import Programs, Worker
from reference import Subgraph, check_sample, require

# A read for each vertex is so slow that it is timed on the epoch's first batches.
READ_BATCHES = 4


class Epochs:
    def __init__(self, graph: Graph, programs: Programs) -> None:
        self._graph = graph
        self._budget = programs.settings.memory << 20
        self.batches = min(8 * programs.settings.batches, -(-graph.vertex_count // BATCH_SIZE))
        # A copy, since pages that another process has mapped cannot be made cold.
        self._cold = shutil.copytree(graph.store, programs.settings.scratch / "cold")
        self._on_disk = programs.our_worker("sample", store=self._cold, memory=self._budget)
        self._in_memory = programs.our_worker("sample", store=graph.store)
        self._reader = programs.peer_worker("direct")
        self._digests: dict[str, list[int]] = {}

    def _ask(self, worker: Worker, fanouts: list[int], run: int, keep: int = 0) -> dict[str, Any]:
        seeds = draw_seeds(self._graph, self.batches, np.random.default_rng(run))
        reply = worker.ask(
            seeds=seeds[: keep * BATCH_SIZE or None],
            batch_size=BATCH_SIZE,
            fanouts=fanouts,
            keep=list(range(keep)),
            digest=list(range(0, self.batches, 16)),
            run=run,
        )
        if keep:
            first = Subgraph.load(worker.answer, 0)
            check_sample(self._graph, first, seeds[:BATCH_SIZE], fanouts)
        else:
            known = self._digests.setdefault(f"{fanouts} {run}", reply["digests"])
            require(known and known == reply["digests"], "the samples differ")
        return reply

    def in_memory(self, fanouts: list[int], run: int) -> Measurement:
        reply = self._ask(self._in_memory, fanouts, run)
        return Measurement(reply["seconds"], reply["edges"])

    def on_disk(self, fanouts: list[int], run: int) -> Measurement:
        segments = sorted(self._cold.glob("segments/*"))
        make_cold(segments)
        drive_rate = Drive.measure(self._reader, segments).reads
        reply = self._ask(self._on_disk, fanouts, run)
        self._on_disk.close()  # Each run is a new process, with its own peak and no cache.
        require(reply["peak_bytes"] <= 1.1 * self._budget, f"it took {reply['peak_bytes']} bytes")
        figures = {
            "GB read": reply["bytes_read"] / 1e9,
            "GB/s": reply["bytes_read"] / 1e9 / reply["seconds"],
            "of the drive's": reply["bytes_read"] / reply["seconds"] / drive_rate,
            "peak MiB": reply["peak_bytes"] / 2**20,
        }
        return Measurement(reply["seconds"], reply["edges"], figures)

    def read_each_vertex(self, fanouts: list[int], run: int) -> Measurement:
        """Only the reads are timed, each of the one page where its list starts."""
        keep = min(READ_BATCHES, self.batches)
        reply = self._ask(self._in_memory, fanouts, run, keep)
        samples = [Subgraph.load(self._in_memory.answer, batch) for batch in range(keep)]
        expanded = np.concatenate([s.vertices[np.unique(s.expanded)] for s in samples])
        pages = self._graph.offsets[expanded] * 4 // 4096
        reads = self._reader.ask(files=[self._graph.folder / "sources.i32"], pages=pages)
        figures = {"GB/s": reads["bytes"] / 1e9 / reads["seconds"]}
        return Measurement(reads["seconds"], reply["edges"], figures)


def run(graph: Graph, programs: Programs) -> Iterator[Contest]:
    epochs = Epochs(graph, programs)
    budget = programs.settings.memory
    for fanouts in FANOUTS:
        yield Contest(
            f"out of core: fan-outs {fanouts}, {epochs.batches} batches, {budget} MiB",
            partial(epochs.on_disk, fanouts),
            {
                "the same in memory": partial(epochs.in_memory, fanouts),
                "a read for each vertex": partial(epochs.read_each_vertex, fanouts),
            },
        )
