"""PageRank on the CPU: a whole call of a fixed number of iterations, divided by that number."""

import re
from collections.abc import Iterator
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

import reference
from contest import Contest, Measurement, Trial
from gap import run_gap
from graph import Graph
from programs import Programs, Worker
from reference import PEER_TOLERANCE, TOLERANCE, check_vector, require

ITERATIONS = 20


def run(graph: Graph, programs: Programs) -> Iterator[Contest]:
    our_worker = partial(programs.our_worker, "pagerank", store=graph.store, device="cpu")

    @cache
    def expected(spread_dangling: bool) -> NDArray[np.float64]:
        return reference.pagerank(graph, ITERATIONS, spread_dangling=spread_dangling)

    def measurement(seconds: float, figures: dict[str, float], note: str = "") -> Measurement:
        figures = {"ms/iteration": 1e3 * seconds / ITERATIONS} | figures
        return Measurement(seconds, graph.edge_count * ITERATIONS, figures, note)

    def ours(us: Worker, _run: int) -> Measurement:
        seconds = us.ask(iterations=ITERATIONS)["seconds"]
        error = check_vector(us.answer / "scores", expected(True), TOLERANCE)
        note = f"the first call took {1e3 * seconds / ITERATIONS:.3g} ms an iteration"
        return measurement(seconds, {"L1 error": error}, note)

    # The peers are spared the work of spreading the rank of vertices without out-edges.
    def peer(worker: Worker, normalizes: bool, _run: int) -> Measurement:
        seconds = worker.ask(iterations=ITERATIONS, damping=reference.DAMPING)["seconds"]
        scores = expected(False) / (expected(False).sum() if normalizes else 1)
        error = check_vector(worker.answer / "scores", scores, PEER_TOLERANCE)
        return measurement(seconds, {"L1 error": error})

    def gap(_run: int) -> Measurement:
        seconds, output = run_gap(graph, programs, "pr_spmv", "-i", ITERATIONS, "-t", 0)
        top = re.findall(r"^(\d+):(\S+)$", output, re.MULTILINE)  # It shows only its best five.
        errors = [abs(float(score) / expected(False)[int(vertex)] - 1) for vertex, score in top]
        require(errors and max(errors) <= PEER_TOLERANCE, "its top scores are not the reference's")
        return measurement(seconds, {})

    graphblas = programs.peer_worker("graphblas", graph=graph.folder)
    networkit = programs.python_peer("networkit", "networkit_pagerank")
    peers: dict[str, Trial] = {
        "GAP pr_spmv": gap,
        "GraphBLAS": partial(peer, graphblas, False),
        "NetworKit": partial(peer, programs.worker(networkit, graph=graph.folder), True),
        "the same on one thread": partial(ours, our_worker(threads=1)),
    }
    yield Contest(f"pagerank: {ITERATIONS} iterations", partial(ours, our_worker()), peers)
