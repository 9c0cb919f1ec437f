"""PageRank: an iteration against cuSPARSE, whole calls against our CPU path, and streaming."""

from collections.abc import Iterator
from functools import partial
from typing import Any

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


def _call(graph: GpuGraph, worker: Worker, iterations: int, **request: object) -> dict[str, Any]:
    reply = worker.ask(iterations=iterations, **request)
    error = check_vector(worker.answer / "scores", graph.pagerank(iterations), TOLERANCE)
    return reply | {"error": error}


def _between(graph: GpuGraph, worker: Worker, iterations: int, run: int) -> dict[str, Any]:
    """What that many iterations add to a call. Both calls return only the top score."""
    error = _call(graph, worker, SHORT_CALL)["error"] if run == 0 else 0
    short = worker.ask(iterations=SHORT_CALL, top=1)
    long = worker.ask(iterations=SHORT_CALL + iterations, top=1)
    require(short["bytes_uploaded"] + long["bytes_uploaded"] == 0, "it uploaded the graph again")
    best = graph.pagerank(SHORT_CALL + iterations).max()
    require(abs(long["top_score"] / best - 1) < TOLERANCE, "the top score is not the reference's")
    if long["seconds"] <= short["seconds"]:
        raise ContenderError("the graph is too small to time")
    added = {key: long[key] - short[key] for key in ("seconds", "bytes_streamed")}
    return added | {"note": f"on {long['device']}, {error:.1g} in L1 from float64"}


def run_iteration(graph: GpuGraph, programs: Programs) -> Iterator[Contest]:
    iterations = min(max(2**35 // graph.edge_count, 50), 1000)
    us = programs.our_worker("pagerank", store=graph.store, device="gpu")

    def measurement(seconds: float, note: str = "") -> Measurement:
        figures = {"ms/iteration": 1e3 * seconds / iterations}
        return Measurement(seconds, graph.edge_count * iterations, figures, note)

    def ours(run: int) -> Measurement:
        reply = _between(graph, us, iterations, run)
        return measurement(reply["seconds"], reply["note"])

    def cusparse(worker: Worker, product: torch.Tensor, algorithm: str, _run: int) -> Measurement:
        seconds = worker.ask(algorithm=algorithm, products=iterations)["seconds"]
        check_vector(worker.answer / "product", product, PEER_TOLERANCE)
        return measurement(seconds)

    places = graph.out_degrees.argsort(descending=True, stable=True).argsort().int()
    for order in ("as stored", "in the order of degrees"):
        matrix = graph.matrix if order == "as stored" else graph.matrix_of(places[graph.pairs])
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
