"""Runs a Python peer's sampler in this process, or in several that share the graph.

Batches stay in the process that drew them, which spares the peer the copy that a loader makes.
"""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from workers.protocol import CONFIG, Message, Subgraph, serve


class Sampler(Protocol):
    def sample(
        self, seeds: NDArray[np.int64], fanouts: list[int], times: NDArray[np.int64]
    ) -> tuple[Any, int]:
        """One batch in the peer's own form, and its number of edges. Only this is timed."""

    def subgraph_of(self, batch: Any) -> Subgraph: ...


# Forked processes inherit both.
_sampler: Sampler
_next_batch = multiprocessing.get_context("fork").Value("q")


def _take_batch() -> int:
    with _next_batch.get_lock():
        _next_batch.value += 1
        return int(_next_batch.value) - 1


def _sample_share(request: Message) -> Message:
    seeds, size = np.fromfile(request["seeds"], np.int64), request["batch_size"]
    times = np.fromfile(request["times"], np.int64) if "times" in request else seeds[:0]
    kept = {}
    batches = edges = 0
    start = time.monotonic()  # One clock for all processes.
    while (number := _take_batch()) * size < len(seeds):
        own = slice(number * size, (number + 1) * size)
        batch, batch_edges = _sampler.sample(seeds[own], request["fanouts"], times[own])
        batches += 1
        edges += batch_edges
        if number in request["keep"]:
            kept[number] = batch
    end = time.monotonic()
    for number, batch in kept.items():
        _sampler.subgraph_of(batch).write(request, number)
    return {"start": start, "end": end, "batches": batches, "edges": edges}


def serve_sampler(sampler: Sampler) -> None:
    global _sampler
    _sampler = sampler
    processes = CONFIG["processes"]
    with ProcessPoolExecutor(processes, multiprocessing.get_context("fork")) as pool:

        def handle(request: Message) -> Message:
            _next_batch.value = 0
            if processes == 1:
                shares = [_sample_share(request)]
            else:
                shares = list(pool.map(_sample_share, [request] * processes))
            return {
                "seconds": max(s["end"] for s in shares) - min(s["start"] for s in shares),
                "batches": sum(s["batches"] for s in shares),
                "edges": sum(s["edges"] for s in shares),
            }

        serve(handle)
