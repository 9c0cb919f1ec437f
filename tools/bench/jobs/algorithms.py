"""The whole-graph algorithms: each is one whole call, and its rate is of the graph's edges."""

import shutil
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cold import make_cold
from contest import Contest, Measurement, Trial
from gap import run_gap
from graph import Graph, group
from programs import Programs, Worker
from reference import require

ITERATIONS = 10
CHECKED_VERTICES = 50
DELTAS = (1, 8, 128)  # GAP leaves the width of its buckets to the user.

Values = NDArray[Any]


def _call(worker: Worker, **request: object) -> tuple[float, Values]:
    seconds = worker.ask(**request)["seconds"]
    return seconds, np.fromfile(worker.answer / "values", np.float64)


def _measured(graph: Graph, seconds: float) -> Measurement:
    return Measurement(seconds, graph.edge_count, {"ms": 1e3 * seconds})


def _trial(
    graph: Graph, worker: Worker, check: Callable[[Values], bool], **request: object
) -> Callable[[int], Measurement]:
    def trial(_run: int) -> Measurement:
        seconds, values = _call(worker, **request)
        require(len(values) == graph.vertex_count and check(values), "the values are wrong")
        return _measured(graph, seconds)

    return trial


def _weak_components(graph: Graph) -> Values:
    labels = np.arange(graph.vertex_count, dtype=np.int32)
    one, other = graph.sources, graph.targets()
    while len(one):
        np.minimum.at(labels, np.maximum(one, other), np.minimum(one, other))
        while not np.array_equal(labels, labels[labels]):
            labels = labels[labels]
        apart = labels[one] != labels[other]
        one, other = labels[one[apart]], labels[other[apart]]
    return labels


def run_paths(graph: Graph, programs: Programs) -> Iterator[Contest]:
    us = programs.our_worker("algorithms", store=graph.store)
    source = int(graph.sources[graph.edge_count // 3])
    request = {"algorithm": "distances", "source": source}

    def are_shortest(weights: Values | int, found: Values) -> bool:
        expected, has_edges = np.full(len(found), np.inf), graph.in_degrees > 0
        starts = graph.offsets[:-1][has_edges]
        expected[has_edges] = np.minimum.reduceat(found[graph.sources] + weights, starts)
        expected[source] = 0
        return np.array_equal(found, expected)

    def gap(kernel: str, answer: Callable[[], str], flags: list[object], _run: int) -> Measurement:
        seconds, output = run_gap(graph, programs, kernel, *flags)
        require(answer() in output, f"it does not say {answer()!r}")
        return _measured(graph, seconds)

    @cache
    def reached(verb: str) -> str:
        return f"{verb} {np.isfinite(_call(us, **request)[1]).sum()} nodes"

    ours = _trial(graph, us, partial(are_shortest, 1), **request)
    bfs = partial(gap, "bfs", partial(reached, "has"), ["-r", source])
    yield Contest("distances", ours, {"GAP bfs": bfs})

    store = graph.store_with("weighted", "--weight", 3)
    with Programs(programs.settings) as own:
        weighted = own.our_worker("algorithms", store=store)
        check = partial(are_shortest, graph.weights)
        peers: dict[str, Trial] = {
            f"GAP sssp, delta {delta}": partial(
                gap, "sssp", partial(reached, "reaches"), ["-r", source, "-d", delta]
            )
            for delta in DELTAS
        }
        ours = _trial(graph, weighted, check, weighted=True, **request)
        yield Contest("weighted distances", ours, peers)
    shutil.rmtree(store)

    labels = _weak_components(graph)
    count = f"are {len(np.unique(labels))} components"
    ours = _trial(graph, us, partial(np.array_equal, labels), algorithm="components")
    yield Contest("components", ours, {"GAP cc": partial(gap, "cc", lambda: count, [])})


def run_budget(graph: Graph, programs: Programs) -> Iterator[Contest]:
    """The arrays by vertex stay in memory, so a graph with few edges a vertex gets more."""
    edge_bytes = 8 * graph.edge_count
    budget = max(edge_bytes // 4, 36 * graph.vertex_count + (4 << 20))
    cold = shutil.copytree(graph.store, programs.settings.scratch / "cold-algorithms")
    on_disk = programs.our_worker("algorithms", store=cold, memory=budget)
    in_memory = programs.our_worker("algorithms", store=graph.store)

    def from_disk(trial: Trial, run: int) -> Measurement:
        make_cold(cold.glob("segments/*"))
        return trial(run)

    for algorithm in ("components", "pagerank"):
        request = {"algorithm": algorithm, "iterations": ITERATIONS}
        is_same = partial(np.array_equal, _call(in_memory, **request)[1])
        yield Contest(
            f"{algorithm} with edges {edge_bytes / budget:.2g} times the budget",
            partial(from_disk, _trial(graph, on_disk, is_same, **request)),
            {"the same in memory": _trial(graph, in_memory, is_same, **request)},
        )


def run_neighborhoods(graph: Graph, programs: Programs) -> Iterator[Contest]:
    us = programs.our_worker("algorithms", store=graph.store)
    program = programs.python_peer("networkit", "networkit_algorithms")
    networkit = programs.worker(program, graph=graph.folder)
    offsets, targets = group(graph.sources, graph.targets(), graph.vertex_count)
    checked = np.random.default_rng(0).integers(graph.vertex_count, size=CHECKED_VERTICES)

    def out_of(vertex: int) -> Values:
        own = targets[offsets[vertex] : offsets[vertex + 1]]
        return np.asarray(own[own != vertex])

    def around(vertex: int) -> Values:
        own = graph.sources[graph.offsets[vertex] : graph.offsets[vertex + 1]]
        return np.concatenate([out_of(vertex), own[own != vertex]])

    def has_coefficients(neighbors_of: Callable[[int], Values]) -> Callable[[Values], bool]:
        def coefficient(vertex: int) -> float:
            near = np.unique(around(vertex))
            links = sum(len(np.intersect1d(near, neighbors_of(one))) for one in near)
            return links / max(len(near) * (len(near) - 1), 1)

        expected = [coefficient(vertex) for vertex in checked]
        return lambda values: np.allclose(values[checked], expected)

    # NetworKit takes only undirected graphs, so its coefficient counts an edge in both directions.
    yield Contest(
        "clustering",
        _trial(graph, us, has_coefficients(out_of), algorithm="clustering"),
        {"NetworKit": _trial(graph, networkit, has_coefficients(around), algorithm="clustering")},
    )

    before = _call(us, algorithm="communities", iterations=ITERATIONS - 1)[1].astype(np.int64)
    expected = [
        np.bincount(before[around(one)]).argmax() if len(around(one)) else before[one]
        for one in checked
    ]
    request = {"algorithm": "communities", "iterations": ITERATIONS}
    # NetworKit's labels change one after another, so they have no one right value.
    yield Contest(
        f"communities: up to {ITERATIONS} iterations",
        _trial(graph, us, lambda labels: np.array_equal(labels[checked], expected), **request),
        {"NetworKit": _trial(graph, networkit, lambda one: len(set(one)) < len(one), **request)},
    )
