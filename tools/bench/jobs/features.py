"""An epoch whose features outgrow the budget, from a cold page cache, with all its preparation."""

import shutil
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from cold import CacheWatch, Drive, make_cold
from contest import Contest, Measurement
from graph import Graph
from jobs.gather import WIDTH, features_of
from jobs.sample import BATCH_SIZE, draw_seeds
from programs import Programs, Worker
from reference import Subgraph, require

FANOUTS = [15, 10, 5]
# No smaller budget holds the buffers of a batch with ease.
LEAST_BUDGET = 64 << 20
# The memory map is so slow that it is timed on the epoch's first batches.
MAPPED_BATCHES = 4


class Epochs:
    def __init__(self, graph: Graph, programs: Programs) -> None:
        self._graph = graph
        self._programs = programs
        settings = programs.settings
        self.batches = min(8 * settings.batches, -(-graph.vertex_count // BATCH_SIZE))
        warm = shutil.copytree(graph.store, settings.scratch / "features-warm")
        narrow = ["--stored-as", settings.stored_as] if settings.stored_as else []
        programs.ours().run("import-column", warm, "x", features_of(graph), *narrow)
        self._cold = shutil.copytree(warm, settings.scratch / "features-cold")
        self._in_memory = programs.our_worker("sample", store=warm)
        self._direct = programs.peer_worker("direct")
        self._digests: dict[int, list[int]] = {}

    def _ask(self, worker: Worker, run: int, keep: int = 0) -> dict[str, Any]:
        seeds = draw_seeds(self._graph, self.batches, np.random.default_rng(run))
        reply = worker.ask(
            seeds=seeds[: keep * BATCH_SIZE or None],
            batch_size=BATCH_SIZE,
            fanouts=FANOUTS,
            columns=["x"],
            keep=list(range(keep)),
            digest=[0, 1, self.batches // 8, self.batches // 2, self.batches - 1],
            run=run,
        )
        if not keep:
            known = self._digests.setdefault(run, reply["digests"])
            require(known and known == reply["digests"], "the batches differ")
        return reply

    def in_memory(self, run: int) -> Measurement:
        return _measurement(self._ask(self._in_memory, run))

    def on_disk(self, budget: int, run: int) -> Measurement:
        segments = sorted(self._cold.glob("segments/*"))
        make_cold(segments)
        drive = Drive.measure(self._direct, segments, self._cold)
        worker = self._programs.our_worker("sample", store=self._cold, memory=budget)
        with CacheWatch() as cache:
            reply = self._ask(worker, run)
        worker.close()  # Each run is a new process, with its own peak and no hot rows.
        require(reply["peak_bytes"] <= budget, f"it took {reply['peak_bytes']} bytes")
        require(cache.growth <= budget, f"the page cache grew by {cache.growth} bytes")
        read = reply["bytes_read"] + reply["scratch_bytes_read"]
        written = reply["scratch_bytes_written"]
        rows = reply["from_memory"] + reply["from_packs"] + reply["read_directly"]
        figures = {
            "first, s": reply["first_seconds"],
            "hits": reply["from_memory"] / rows,
            "GB read": read / 1e9,
            "written": written / 1e9,
            "of the drive's": drive.seconds_for(read, written) / reply["seconds"],
            "peak MiB": reply["peak_bytes"] / 2**20,
            "cache MiB": cache.growth / 2**20,
        }
        return _measurement(reply, figures)

    def memory_map(self, numpy: Worker, budget: int, run: int) -> Measurement:
        """Only its gathering is timed, and it starts with the pages most in use already cached."""
        keep = min(MAPPED_BATCHES, self.batches)
        reply = self._ask(self._in_memory, run, keep)
        batches = [Subgraph.load(self._in_memory.answer, batch).vertices for batch in range(keep)]
        timed = numpy.ask(
            rows=np.concatenate(batches),
            counts=[len(rows) for rows in batches],
            uses=self._graph.out_degrees,
            budget=budget,
        )
        return _measurement(reply | timed)


def _measurement(reply: dict[str, Any], figures: dict[str, float] | None = None) -> Measurement:
    rate = {"batches/s": reply["batches"] / reply["seconds"]}
    return Measurement(reply["seconds"], reply["edges"], rate | (figures or {}))


def run(graph: Graph, programs: Programs) -> Iterator[Contest]:
    epochs = Epochs(graph, programs)
    numpy = programs.worker(
        programs.python_peer("numpy", "numpy_gather"), features=features_of(graph)
    )
    for share in programs.settings.shares:
        budget = max(int(share * graph.vertex_count * WIDTH * 4), LEAST_BUDGET)
        yield Contest(
            f"features beyond RAM: {epochs.batches} batches, {budget >> 20} MiB, "
            f"{share:.0%} of the features",
            partial(epochs.on_disk, budget),
            {
                "the same in memory": epochs.in_memory,
                "a NumPy memory map": partial(epochs.memory_map, numpy, budget),
            },
        )
