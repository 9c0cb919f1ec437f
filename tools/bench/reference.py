"""Plain NumPy answers and checks, from the input's text and never from a store."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from graph import HEAVIEST, Graph, pack, time_of, weight_of
from programs import WrongAnswerError

DAMPING = 0.85
TOLERANCE = 1e-5  # In L1.
PEER_TOLERANCE = 1e-3  # They add a hub's terms one by one in float32.
# Once a step changes less, all later steps together change less than 6 times as much.
SETTLED = 1e-10


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise WrongAnswerError(complaint)


def pagerank(graph: Graph, iterations: int, *, spread_dangling: bool) -> NDArray[np.float64]:
    count = graph.vertex_count
    scores, sums = np.full(count, 1 / count), np.zeros(count)
    reached = graph.in_degrees > 0
    for _ in range(iterations):
        dangling = scores[graph.out_degrees == 0].sum() if spread_dangling else 0
        shares = scores / np.maximum(graph.out_degrees, 1)
        sums[reached] = np.add.reduceat(shares[graph.sources], graph.offsets[:-1][reached])
        previous, scores = scores, (1 - DAMPING) / count + DAMPING * (sums + dangling / count)
        if np.abs(scores - previous).sum() < SETTLED:
            break
    return scores


def check_vector(file: Path, expected: NDArray[np.float64], tolerance: float) -> float:
    """Returns the L1 distance of a worker's float64 array, relative to the expected sum."""
    found = np.fromfile(file, np.float64)
    require(len(found) == len(expected), f"{len(found)} values for {len(expected)} vertices")
    distance = float(np.abs(found - expected).sum() / expected.sum())
    require(distance <= tolerance, f"{distance:.2g} in L1 from the float64 reference")
    return distance


@dataclass(frozen=True)
class Subgraph:
    """As edgeloam::Subgraph."""

    vertices: NDArray[np.int64]
    neighbors: NDArray[np.int64]
    expanded: NDArray[np.int64]
    vertices_per_hop: NDArray[np.int64]
    edges_per_hop: NDArray[np.int64]
    seed_of: NDArray[np.int64]

    @staticmethod
    def load(folder: Path, batch: int) -> "Subgraph":
        files = [folder / f"{batch}.{name}" for name in Subgraph.__annotations__]
        require(all(file.exists() for file in files), f"batch {batch} is missing")
        return Subgraph(*(np.fromfile(file, np.int64) for file in files))


def check_sample(
    graph: Graph,
    sample: Subgraph,
    seeds: NDArray[np.int64],
    fanouts: list[int],
    resamples: bool = False,
    times: NDArray[np.int64] | None = None,
) -> None:
    """With `resamples`, a hop expands every vertex so far, and not only the new ones.

    With `times`, each seed has a subgraph of its own, with nothing later than its time.
    """
    vertices = sample.vertices
    vertex_ends = np.cumsum([0, *sample.vertices_per_hop])
    edge_ends = np.cumsum([0, *sample.edges_per_hop])
    require(len(edge_ends) == len(vertex_ends) - 1 == len(fanouts) + 1, "wrong number of hops")
    require(vertex_ends[-1] == len(vertices), "the hops' vertices do not add up")
    require(edge_ends[-1] == len(sample.neighbors) == len(sample.expanded), "edges do not add up")
    require(np.array_equal(vertices[: vertex_ends[1]], seeds), "the seeds do not come first")
    require(_within(vertices, 0, graph.vertex_count), "a vertex is not in the graph")
    seed_of = np.zeros_like(vertices) if times is None else sample.seed_of
    require(np.diff(np.sort(pack(seed_of, vertices))).all(), "a vertex appears twice")
    degrees = graph.in_degrees[vertices]
    if times is not None:
        ends = graph.time_keys.searchsorted(pack(vertices, times[seed_of]), "right")
        degrees = ends - graph.offsets[vertices]
        owners = seed_of[sample.expanded]
        require((owners == seed_of[sample.neighbors]).all(), "an edge joins two subgraphs")
        drawn = pack(vertices[sample.expanded], vertices[sample.neighbors])
        require((time_of(drawn) <= times[owners]).all(), "an edge is from the future")

    for hop, fanout in enumerate(fanouts):
        first = 0 if resamples else vertex_ends[hop]
        known, reached = vertex_ends[hop + 1], vertex_ends[hop + 2]
        neighbors = sample.neighbors[edge_ends[hop] : edge_ends[hop + 1]]
        expanded = sample.expanded[edge_ends[hop] : edge_ends[hop + 1]]
        require(_within(expanded, first, known), "an edge does not start in the frontier")
        require(_within(neighbors, 0, reached), "an edge leaves the vertices reached")
        require(np.bincount(neighbors, minlength=reached)[known:].all(), "a vertex was not drawn")

        counts = np.bincount(expanded, minlength=known)[first:]
        wanted = np.minimum(degrees[first:known], fanout)
        require(np.array_equal(counts, wanted), "a count is not min(degree, fan-out)")

        pairs, draws = np.unique(pack(expanded, neighbors), return_counts=True)
        keys = pack(vertices[pairs >> 32], vertices[pairs & 0xFFFFFFFF])
        copies = graph.edge_keys.searchsorted(keys, "right") - graph.edge_keys.searchsorted(keys)
        require(copies.all(), "a sampled edge is not in the graph")
        require((draws <= copies).all(), "an edge was drawn twice")


def check_weights(graph: Graph, sample: Subgraph, last_fanout: int) -> None:
    """From long lists, the mean weight is about 2/3 of the heaviest, and 1/2 for even draws."""
    last_hop = slice(len(sample.expanded) - sample.edges_per_hop[-1], None)
    targets = sample.vertices[sample.expanded[last_hop]]
    weights = weight_of(pack(targets, sample.vertices[sample.neighbors[last_hop]]))
    weights = weights[graph.in_degrees[targets] > 20 * last_fanout]
    if len(weights) >= 1000:
        require(0.62 < weights.mean() / HEAVIEST < 0.72, "the draws do not follow the weights")


def _within(values: NDArray[np.int64], low: int, high: int) -> bool:
    return bool(((low <= values) & (values < high)).all())
