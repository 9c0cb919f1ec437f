"""PageRank: an iteration against cuSPARSE, whole calls against our CPU path, and streaming."""

import shutil
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch

from contest import Contest, Measurement, Trial
from gpu.copies import time_copies
from gpu.graph import GpuGraph
from programs import ContenderError, Programs, Worker
from reference import PEER_TOLERANCE, TOLERANCE, check_vector, require

# A call also starts up and copies the scores back. That cancels in the difference of two calls,
# which must be long enough to drown its jitter.
SHORT_CALL = 10
WHOLE_CALL = 25
STREAMED = 10


def _call(
    graph: GpuGraph, worker: Worker, iterations: int, weighted: bool = False, repeats: int = 1
) -> dict[str, Any]:
    reply = worker.ask(iterations=iterations, weighted=weighted, repeats=repeats)
    error = check_vector(worker.answer / "scores", graph.pagerank(iterations, weighted), TOLERANCE)
    return reply | {"error": error}


def _between(
    graph: GpuGraph, worker: Worker, iterations: int, run: int, weighted: bool = False
) -> dict[str, Any]:
    """What that many iterations add to a call. Both calls return only the top score."""
    error = _call(graph, worker, SHORT_CALL, weighted)["error"] if run == 0 else 0
    short = worker.ask(iterations=SHORT_CALL, top=1, weighted=weighted)
    long = worker.ask(iterations=SHORT_CALL + iterations, top=1, weighted=weighted)
    require(short["bytes_uploaded"] + long["bytes_uploaded"] == 0, "it uploaded the graph again")
    best = graph.pagerank(SHORT_CALL + iterations, weighted).max()
    require(abs(long["top_score"] / best - 1) < TOLERANCE, "the top score is not the reference's")
    if long["seconds"] <= short["seconds"]:
        raise ContenderError("the graph is too small to time")
    added = {key: long[key] - short[key] for key in ("seconds", "bytes_streamed")}
    return added | {"note": f"on {long['device']}, {error:.1g} in L1 from float64"}


def run_iteration(graph: GpuGraph, programs: Programs, weighted: bool = False) -> Iterator[Contest]:
    iterations = min(max(2**35 // graph.edge_count, 50), 1000)
    store = graph.weighted_store if weighted else graph.store
    us = programs.our_worker("pagerank", store=store, device="gpu")

    def measurement(seconds: float, note: str = "") -> Measurement:
        figures = {"ms/iteration": 1e3 * seconds / iterations}
        return Measurement(seconds, graph.edge_count * iterations, figures, note)

    def ours(run: int) -> Measurement:
        reply = _between(graph, us, iterations, run, weighted)
        return measurement(reply["seconds"], reply["note"])

    def cusparse(worker: Worker, product: torch.Tensor, algorithm: str, _run: int) -> Measurement:
        seconds = worker.ask(algorithm=algorithm, products=iterations)["seconds"]
        check_vector(worker.answer / "product", product, PEER_TOLERANCE)
        return measurement(seconds)

    places = graph.out_degrees.argsort(descending=True, stable=True).argsort().int()
    for order in ("with weights",) if weighted else ("as stored", "in the order of degrees"):
        is_sorted = "degrees" in order
        matrix = graph.matrix_of(places[graph.pairs]) if is_sorted else graph.matrix(weighted)
        vector = torch.rand(graph.vertex_count)
        arrays = matrix.crow_indices(), matrix.col_indices(), matrix.values().float(), vector
        for name, array in zip(("offsets", "columns", "values", "vector"), arrays, strict=True):
            array.cpu().numpy().tofile(programs.settings.scratch / name)
        product = (matrix @ vector.double()).cpu().numpy()
        del matrix, arrays
        torch.cuda.empty_cache()
        peer = programs.peer_worker("cusparse", matrix=programs.settings.scratch)
        peers: dict[str, Trial] = {
            f"cuSPARSE {algorithm}": partial(cusparse, peer, product, algorithm)
            for algorithm in ("ALG_DEFAULT", "CSR_ALG1", "CSR_ALG2")
        }
        yield Contest(f"iteration: a whole one against one float32 SpMV, {order}", ours, peers)
        peer.close()


def run_calls(graph: GpuGraph, programs: Programs) -> Iterator[Contest]:
    def call(worker: Worker, first: bool, _run: int) -> Measurement:
        repeats = 1 if first else min(max(2**24 // graph.edge_count, 1), 101)
        seconds = _call(graph, worker, WHOLE_CALL, repeats=repeats)["seconds"]
        if first:
            worker.close()
        return Measurement(seconds, graph.edge_count * WHOLE_CALL, {"ms": 1e3 * seconds})

    gpu, cpu = (
        programs.our_worker("pagerank", store=graph.store, device=d) for d in ("gpu", "cpu")
    )
    for first, which in ((True, "a new process's first"), (False, "a later one")):
        yield Contest(
            f"calls: {WHOLE_CALL} iterations with the scores on the host, {which}",
            partial(call, gpu, first),
            {"the same on the CPU": partial(call, cpu, first)},
        )


def run_streaming(graph: GpuGraph, programs: Programs) -> Iterator[Contest]:
    cache = graph.edge_count + graph.vertex_count
    us = programs.our_worker("pagerank", store=graph.store, device="gpu", gpu_cache=cache)

    def ours(run: int) -> Measurement:
        reply = _between(graph, us, STREAMED, run)
        figures = {"G edges/s": graph.edge_count * STREAMED / reply["seconds"] / 1e9}
        return Measurement(
            reply["seconds"], reply["bytes_streamed"] // 1000, figures, reply["note"]
        )

    pinned = torch.ones(1 << 26, device="cpu").pin_memory()
    title = "streaming: with a cache of a quarter of the in-edges and their offsets"
    yield Contest(title, ours, {"a copy from pinned memory": partial(time_copies, pinned)}, "GB/s")


def run_refresh(graph: GpuGraph, programs: Programs) -> Iterator[Contest]:
    import edgeloam

    store = shutil.copytree(graph.store, programs.settings.scratch / "changing")
    writer = edgeloam.open(store, write=True, background_compaction=False)
    writer.snapshot().pagerank(device="gpu")

    def timed(snapshot: Any, **options: Any) -> tuple[Measurement, Any]:
        start = time.perf_counter()
        result = snapshot.pagerank(device="gpu", **options)
        seconds = time.perf_counter() - start
        figures = {"ms": 1e3 * seconds, "iterations": result.iterations}
        return Measurement(seconds, graph.edge_count, figures), result

    def ours(top: int | None, compacts: bool, _run: int) -> Measurement:
        writer.compact()
        before = writer.snapshot()
        before.pagerank(device="gpu", warm=True, top=1)
        ends = graph.pairs[:, torch.randint(graph.edge_count, (graph.edge_count // 1000,))].cpu()
        sources, targets = (before.id_of(end.numpy()) for end in ends)
        new = graph.vertex_count // 1000
        sources[:new] = -np.arange(new) - before.index_count()
        writer.commit(edgeloam.WriteBatch().add_edges(np.roll(sources, 1), targets))
        if compacts:
            writer.compact()
        after = writer.snapshot()
        measurement, result = timed(after, warm=True, top=top)
        cold = after.pagerank(device="gpu").scores
        found, wanted = (
            (result.top_scores, cold[result.top_vertices]) if top else (result.scores, cold)
        )
        require(np.abs(found - wanted).sum() < TOLERANCE, "the scores are not a cold run's")
        return measurement

    def from_nothing(top: int | None, _run: int) -> Measurement:
        with edgeloam.open(graph.store) as reader:
            return timed(reader.snapshot(), top=top)[0]

    cases = (
        (None, False, "all scores"),
        (100, False, "the top 100"),
        (None, True, "all, compacted,"),
    )
    for top, compacts, what in cases:
        yield Contest(
            f"refresh: {what} after 0.1% more edges and vertices",
            partial(ours, top, compacts),
            {"the same with upload, layout and a cold run": partial(from_nothing, top)},
        )
    writer.close()
