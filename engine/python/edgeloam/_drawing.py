"""Draws a batch or a few edges as SVG, with a spring layout."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
from numpy.typing import NDArray

from ._batches import Subgraph
from ._errors import TooLargeError
from ._notebook import Drawing, add_text
from ._point_results import EdgeList

if TYPE_CHECKING:
    from ._snapshot import Snapshot

_MOST_VERTICES, _MOST_EDGES, _MOST_LABELS = 500, 5000, 100
_WIDTH, _HEIGHT, _MARGIN, _RADIUS, _LABEL_WIDTH = 720, 480, 40, 6, 160
# Okabe and Ito's, which people who are color-blind tell apart.
_COLORS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442")


@dataclass
class _Picture:
    vertices: list[tuple[int, int]] = field(default_factory=list)  # type and index
    seeds: set[int] = field(default_factory=set)
    edges: list[tuple[int, int, str]] = field(default_factory=list)  # with the relation


def _require_small(vertices: int, edges: int) -> None:
    if vertices > _MOST_VERTICES or edges > _MOST_EDGES:
        raise TooLargeError(
            f"a drawing has at most {_MOST_VERTICES} vertices and {_MOST_EDGES} edges, and this "
            f"has {vertices} or more, and {edges}: sample fewer seeds"
        )


def _of_edges(edges: EdgeList, graph: Snapshot) -> _Picture:
    schema, picture = graph.schema, _Picture()
    places: dict[tuple[int, int], int] = {}
    for source, target, number in zip(edges.sources, edges.targets, edges.types, strict=True):
        type = schema.edge_types[number]
        first, second = (
            places.setdefault((schema.vertex_types.index(name), int(index)), len(places))
            for name, index in ((type.source_type, source), (type.target_type, target))
        )
        picture.edges.append((first, second, type.relation))
        _require_small(len(places), len(edges))
    picture.vertices = list(places)
    return picture


def _of_batch(batch: Subgraph, graph: Snapshot, direction: str) -> _Picture:
    _require_small(len(batch.vertices), len(batch.neighbors))
    vertices, *ends = (
        (array if isinstance(array, np.ndarray) else _from_gpu(array)).tolist()
        for array in (batch.vertices, batch.neighbors, batch.expanded)
    )
    picture, starts = _Picture(), batch.vertex_type_starts
    for type, (first, end) in enumerate(zip(starts, starts[1:], strict=False)):
        picture.vertices += [(type, index) for index in vertices[first:end]]
        picture.seeds.update(range(first, first + batch.vertices_per_hop[type][0]))
    relations = [type.relation for type in graph.schema.edge_types]
    kinds = np.repeat(relations, np.diff(batch.edge_type_starts)).tolist()
    sources, targets = ends if direction == "in" else ends[::-1]
    picture.edges = list(zip(sources, targets, kinds, strict=True))
    return picture


def _from_gpu(array: Any) -> Any:
    import torch

    return torch.from_dlpack(array)


def _of_pyg(batch: Any, graph: Snapshot) -> _Picture:
    _require_small(batch.num_nodes, batch.num_edges)
    names, picture, starts = graph.schema.vertex_types, _Picture(), {}
    for store in batch.node_stores:
        type = names.index(store._key) if len(names) > 1 else 0
        first = starts[store._key] = len(picture.vertices)
        picture.vertices += [(type, index) for index in store.n_id.tolist()]
        picture.seeds.update(range(first, first + store.get("batch_size", 0)))
    for store in batch.edge_stores:
        source_type, relation, target_type = store._key or (None, "", None)
        picture.edges += [
            (starts[source_type] + source, starts[target_type] + target, relation)
            for source, target in store.edge_index.T.tolist()
        ]
    return picture


def _layout(picture: _Picture) -> NDArray[np.float64]:
    """Fruchterman and Reingold's, with a pull that keeps loose parts near."""
    count = len(picture.vertices)
    points = np.random.default_rng(0).random((count, 2)) - 0.5
    joined = np.zeros((count, count))
    for source, target, _ in picture.edges:
        joined[source, target] = joined[target, source] = 1
    length = 1 / np.sqrt(max(count, 1))
    for step in np.linspace(0.15, 0.002, 150):
        gaps = points[:, None] - points
        distances = np.maximum(np.linalg.norm(gaps, axis=2), 0.01 * length)
        pushes = (length / distances) ** 2 - joined * distances / length
        moves = np.einsum("ijk,ij->ik", gaps, pushes) - points
        points += step * moves / np.maximum(np.linalg.norm(moves, axis=1, keepdims=True), step)
    points -= points.min(axis=0, initial=np.inf)
    points /= np.maximum(points.max(axis=0, initial=0), 1e-9)
    return np.asarray(points * (_WIDTH - _MARGIN - _LABEL_WIDTH, _HEIGHT - 2 * _MARGIN) + _MARGIN)


def _path(start: NDArray[np.float64], end: NDArray[np.float64]) -> str:
    gap = float(np.linalg.norm(end - start))
    if gap == 0:
        return f"M{start[0] - 3:.1f} {start[1] - _RADIUS:.1f}c-14 -24 20 -24 6 0"
    end = end - (end - start) * min((_RADIUS + 2) / gap, 0.5)
    return f"M{start[0]:.1f} {start[1]:.1f}L{end[0]:.1f} {end[1]:.1f}"


def _short(text: object) -> str:
    return f"{str(text):.19}\u2026" if len(str(text)) > 20 else str(text)


def draw(what: Any, graph: Snapshot, direction: str) -> Drawing:
    if isinstance(what, Subgraph):
        picture = _of_batch(what, graph, direction)
    elif isinstance(edges := getattr(what, "edges", what), EdgeList):
        picture = _of_edges(edges, graph)
    elif hasattr(what, "node_stores") and all("n_id" in store for store in what.node_stores):
        picture = _of_pyg(what, graph)
    else:
        raise TypeError(f"draw takes a batch or an EdgeList, and not a {type(what).__name__}")

    points, names = _layout(picture), graph.schema.vertex_types
    size = {"width": str(_WIDTH), "height": str(_HEIGHT), "viewBox": f"0 0 {_WIDTH} {_HEIGHT}"}
    style = "font: 11px sans-serif; background: white; max-width: 100%"
    svg = Element("svg", size, xmlns="http://www.w3.org/2000/svg", style=style)
    tip = {"refX": "7", "refY": "3", "markerWidth": "7", "markerHeight": "6", "orient": "auto"}
    SubElement(SubElement(svg, "marker", tip, id="tip"), "path", d="M0 0L7 3L0 6z", fill="#888")
    lines = SubElement(svg, "g", {"marker-end": "url(#tip)"}, stroke="#aaa", fill="none")
    for (source, target, relation), count in Counter(picture.edges).items():
        line = SubElement(lines, "path", d=_path(points[source], points[target]))
        add_text(line, "title", f"{count} x {relation or 'edge'}")
    for place, ((number, index), (x, y)) in enumerate(zip(picture.vertices, points, strict=True)):
        id, at = graph.id_of(index, names[number]), {"cx": f"{x:.1f}", "cy": f"{y:.1f}"}
        ring = {"stroke": "black", "stroke-width": "2"} if place in picture.seeds else {}
        dot = SubElement(
            svg, "circle", at | ring, r=str(_RADIUS), fill=_COLORS[number % len(_COLORS)]
        )
        add_text(dot, "title", f"{id} ({names[number]})" if names[number] else id)
        if ring or len(points) <= _MOST_LABELS:
            add_text(svg, "text", _short(id), x=f"{x + _RADIUS + 3:.1f}", y=f"{y + 4:.1f}")
    for row, number in enumerate(sorted({number for number, _ in picture.vertices})):
        if names[number]:
            color = _COLORS[number % len(_COLORS)]
            add_text(svg, "text", _short(names[number]), x="6", y=str(14 * row + 14), fill=color)
    return Drawing(svg=tostring(svg, "unicode"))
