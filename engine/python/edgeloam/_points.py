from __future__ import annotations

import operator
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Integers, integers, is_one, one_index, vertex_indices
from ._batches import host_columns
from ._declared import LocalRankOptionsFields
from ._errors import InvalidArgumentError
from ._options import LocalRankOptions, QueryOptions, fill, query_options, require_known, take
from ._point_results import (
    EdgeList,
    EdgePage,
    LocalRanks,
    Neighborhood,
    ShortestPath,
    VertexList,
    edge_list,
    vertex_list,
)
from ._schema import Names

if TYPE_CHECKING:
    from typing_extensions import Unpack


class PointQueries:
    """A `Snapshot`'s queries that start at a few vertices, and read only what is near."""

    _graph: _native.Snapshot
    _names: Names

    def has_edge(
        self, source: ArrayLike, target: ArrayLike, **options: Unpack[QueryOptions]
    ) -> Any:
        """Whether an edge leads from the one index to the other, or an array of that for many."""
        if is_one(source) and is_one(target):
            query = query_options(self._graph, options)
            return self._graph.has_edge(one_index(source), one_index(target), query)
        query = self._query(options, source_type=source, target_type=target)
        sources, targets = (vertex_indices(end, 0, "vertices") for end in (source, target))
        if is_one(source) or is_one(target):
            sources, targets = map(np.ascontiguousarray, np.broadcast_arrays(sources, targets))
        return self._graph.has_edges(sources, targets, query).view(np.bool_)

    def edges_between(self, source: int, target: int, **options: Unpack[QueryOptions]) -> EdgeList:
        """All edges from the one to the other, by type and then by time."""
        query = query_options(self._graph, options)
        found = self._graph.edges_between(one_index(source), one_index(target), query)
        return edge_list(found, self)

    def edge_page(
        self,
        vertex: int,
        *,
        offset: int = 0,
        limit: int = 100,
        reverse: bool = False,
        columns: Sequence[str] = (),
        **options: Unpack[QueryOptions],
    ) -> EdgePage:
        """A part of its list. `reverse` starts at the end, where the latest edges are.

        `columns` are the edges', or else the neighbors'. They go with one edge type.
        """
        page = {"offset": offset, "limit": limit, "reverse": reverse, "columns": columns}
        found = self._graph.edge_page(
            one_index(vertex),
            fill(_native.PageOptions(), page),
            query_options(self._graph, options),
        )
        rows = host_columns(found.take_columns(), self._names)
        return EdgePage(
            edges=edge_list(found.edges, self),
            columns={column.name: own for column, own in rows.items()},
            total=found.total,
        )

    def scan_edges(
        self, batch_size: int = 65_536, **options: Unpack[QueryOptions]
    ) -> Iterator[EdgeList]:
        """All edges, by source, in parts of up to that many."""
        query = query_options(self._graph, options)
        cursor: int | None = 0
        while cursor is not None:
            run = self._graph.scan_edges(cursor, batch_size, query)
            cursor = run.next_cursor
            if edges := edge_list(run.edges, self):
                yield edges

    def common_neighbors(self, one: int, other: int, **options: Unpack[QueryOptions]) -> VertexList:
        """The vertices that are in the lists of both, each once."""
        query = query_options(self._graph, options)
        found = self._graph.common_neighbors(one_index(one), one_index(other), query)
        return vertex_list(found, self)

    def within_hops(
        self, sources: ArrayLike, hops: int, **options: Unpack[QueryOptions]
    ) -> Neighborhood:
        """One source or many, and all vertices that up to so many edges lead to from them."""
        query = self._query(options, source_type=sources)
        found = self._graph.within_hops(self._sources(sources, query), _hops(hops), query)
        return Neighborhood(vertices=vertex_list(found.vertices, self), hops=found.hops)

    def subgraph(
        self,
        vertices: ArrayLike | VertexList | Mapping[str, ArrayLike],
        **options: Unpack[QueryOptions],
    ) -> EdgeList:
        """Every edge with both ends among those indices, which may be a dict by vertex type."""
        query, listed = query_options(self._graph, options), _native.VertexList()
        if isinstance(vertices, VertexList):
            listed.indices, listed.types = vertices.indices, vertices.types
        elif isinstance(vertices, Mapping):
            parts = [
                vertex_indices(own, self._graph.index_count(name), "vertices")
                for name, own in vertices.items()
            ]
            types = integers([*map(self._names.vertex_type, vertices)], "types")
            listed.indices = np.concatenate([types[:0], *parts])
            listed.types = np.repeat(types, integers([*map(len, parts)], "lengths"))
        else:
            listed.indices = self._sources(vertices, query)
        return edge_list(self._graph.subgraph(listed, query), self)

    def shortest_path(
        self,
        source: int,
        target: int,
        *,
        weighted: bool = False,
        max_hops: int | None = None,
        **options: Unpack[QueryOptions],
    ) -> ShortestPath | None:
        """One with the fewest hops, or the least sum of weights. None if there is no path."""
        path = _native.PathOptions()
        path.weighted = weighted
        if max_hops is not None:
            path.max_hops = _hops(max_hops)
        query = query_options(self._graph, options)
        found = self._graph.shortest_path(one_index(source), one_index(target), path, query)
        if found is None:
            return None
        vertices = vertex_list(found.vertices, self)
        return ShortestPath(
            vertices=vertices, edges=edge_list(found.edges, self), length=found.length
        )

    def local_pagerank(self, sources: ArrayLike, **options: Unpack[LocalRankOptions]) -> Any:
        """The `top` of `pagerank(personalize=[source])`, estimated from the edges near the source.

        It gives `LocalRanks` for one source, and a list of them for many.
        """
        rest = require_known(options, LocalRankOptions)
        ranking = fill(_native.LocalRankOptions(), take(rest, LocalRankOptionsFields))
        query = self._query(rest, source_type=sources)
        found = [
            LocalRanks(vertices=vertex_list(one.vertices, self), scores=one.scores, error=one.error)
            for one in self._graph.local_pagerank(self._sources(sources, query), ranking, query)
        ]
        return found[0] if is_one(sources) else found

    def _query(self, options: Mapping[str, Any], **ends: object) -> _native.QueryOptions:
        """A `VertexList` brings its own type."""
        for option, vertices in ends.items():
            if isinstance(vertices, VertexList) and len(vertices):
                own = self._names.schema.vertex_types[vertices.types[0]]
                if options.get(option) not in (None, own):
                    raise InvalidArgumentError(f"the vertices are of {own!r}, and not of {option}=")
                options = {**options, option: own}
        return query_options(self._graph, options)

    def _sources(self, sources: Any, query: _native.QueryOptions) -> Integers:
        if type(sources) is int:
            return np.array([one_index(sources)])
        given = [*sources] if isinstance(sources, set | frozenset) else sources
        return vertex_indices(given, self._graph.source_count(query), "vertices")


def _hops(count: int) -> int:
    return max(min(operator.index(count), 2**31 - 1), -1)
