"""A whole PageRank iteration on the GPU, against cuSPARSE's matrix-vector product alone."""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

import reference
from contest import Contest, Measurement, run_contest
from graph import Graph
from programs import ContenderError, Programs, Worker
from reference import PEER_TOLERANCE, TOLERANCE, check_vector, require

# A call also starts up and copies the scores back. That cancels in the difference of two calls,
# which must be long enough to drown its jitter.
SHORT_CALL = 10
TIMED_ITERATIONS = 1000


def run(graph: Graph, programs: Programs) -> Iterator[Contest]:
    @cache
    def expected(iterations: int) -> NDArray[np.float64]:
        if iterations == SHORT_CALL:
            return reference.pagerank(graph, SHORT_CALL)
        return reference.pagerank(graph, iterations - SHORT_CALL, start=expected(SHORT_CALL))

    def measurement(seconds: float, figures: dict[str, float], note: str) -> Measurement:
        figures = {"ms/iteration": 1e3 * seconds / TIMED_ITERATIONS} | figures
        return Measurement(seconds, graph.edge_count * TIMED_ITERATIONS, figures, note)

    us = programs.worker(programs.ours("edgeloam-bench-pagerank"), store=graph.store, device="gpu")

    def call(iterations: int) -> tuple[float, int, float, str]:
        reply = us.ask(iterations=iterations)
        error = check_vector(us.answer / "scores", expected(iterations), TOLERANCE)
        return reply["seconds"], reply["bytes_uploaded"], error, reply["device"]

    def ours(run: int) -> Measurement:
        first = call(SHORT_CALL) if run == 0 else None
        short, short_bytes, short_error, device = call(SHORT_CALL)
        long, long_bytes, long_error, _ = call(SHORT_CALL + TIMED_ITERATIONS)
        require(short_bytes + long_bytes == 0, "a later call uploaded the graph again")
        if long <= short:
            raise ContenderError("the graph is too small to time")
        note = ""
        if first:
            note = (
                f"on {device}; the first call of {SHORT_CALL} iterations took {1e3 * first[0]:.1f}"
                f" ms and uploaded {first[1]:,} bytes, the second {1e3 * short:.1f} ms and"
                f" {short_bytes} bytes"
            )
        return measurement(long - short, {"L1 error": max(short_error, long_error)}, note)

    vector = np.random.default_rng(0).random(graph.vertex_count, np.float32)
    vector.tofile(vector_file := programs.settings.scratch / "vector.f32")
    product = reference.sum_over_in_edges(graph, vector.astype(np.float64))

    def cusparse(worker: Worker, _run: int) -> Measurement:
        reply = worker.ask(products=TIMED_ITERATIONS)
        error = check_vector(worker.answer / "product", product, PEER_TOLERANCE)
        return measurement(reply["seconds"], {"L1 error": error}, f"on {reply['device']}")

    program = programs.built_peer("edgeloam-bench-cusparse")
    start = partial(programs.worker, program, graph=graph.folder, vector=vector_file)
    yield run_contest(
        "gpu-pagerank: a whole iteration against one float32 SpMV",
        ours,
        {
            f"cuSPARSE {algorithm}": partial(cusparse, start(algorithm=algorithm))
            for algorithm in ("ALG_DEFAULT", "CSR_ALG1", "CSR_ALG2")
        },
        programs.settings.runs,
    )
