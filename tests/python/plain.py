"""References that share nothing with the package."""

import numpy as np


def random_edges(vertices=200, edges=2000, seed=0):
    return np.random.default_rng(seed).integers(vertices, size=(2, edges))


def pairs(ends):
    return sorted(zip(*(np.asarray(end).tolist() for end in ends), strict=True))


def stored_pairs(graph, type=None):
    """By id."""
    edge_type = next(one for one in graph.schema.edge_types if type in (None, one.relation))
    sources, targets = graph.edge_index(type)
    return pairs(
        [graph.id_of(sources, edge_type.source_type), graph.id_of(targets, edge_type.target_type)]
    )


def pagerank(ends, count, weights=None, jumps=None):
    matrix = np.zeros((count, count))
    np.add.at(matrix, (ends[1], ends[0]), 1 if weights is None else weights)
    jumps = np.ones(count) / count if jumps is None else jumps
    matrix[:, matrix.sum(axis=0) == 0] = jumps[:, None]
    return np.linalg.solve(np.eye(count) - 0.85 * matrix / matrix.sum(axis=0), 0.15 * jumps)
