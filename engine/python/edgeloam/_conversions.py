"""A whole graph in the forms of other libraries."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import Integers
from ._errors import InvalidArgumentError
from ._options import EdgeTypes, convert_window, edge_type_names, fill
from ._schema import Column, EdgeType, EdgeTypeName

if TYPE_CHECKING:
    from ._snapshot import Snapshot


class ArrowStream:
    """Edges or vertices for any reader of Arrow, such as DuckDB, Polars, pandas or PyArrow.

    Each reader starts at the first row, and gets batches that are read only then.
    """

    def __init__(self, graph: _native.Snapshot, options: dict[str, Any], of_edges: bool) -> None:
        given = {name: value for name, value in options.items() if value is not None}
        convert_window(graph, given)
        if isinstance(given.get("columns"), str):
            given["columns"] = [given["columns"]]
        self._arguments = (fill(_native.StreamOptions(), given), of_edges)
        self._graph = graph
        self.__arrow_c_stream__()  # A bad option fails here, and not inside a reader.

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._graph.stream(*self._arguments)


class Conversions:
    """A `Snapshot`'s calls that give all of its edges or vertices."""

    def stream_edges(
        self: Any,
        edge_types: EdgeTypes = None,
        *,
        columns: Sequence[str] | None = None,
        indices: bool = False,
        since: Any = None,
        before: Any = None,
        batch_size: int | None = None,
    ) -> ArrowStream:
        """`source` and `target`; `type`, `weight`, `time` and `edge_id` if any; then the columns.

        The ends are ids, unless `indices` is set. An undirected edge comes once each way.
        """
        options = {"columns": columns, "indices": indices, "batch_size": batch_size}
        chosen = {"types": edge_type_names(edge_types), "since": since, "before": before}
        return ArrowStream(self._graph, options | chosen, of_edges=True)

    def stream_vertices(
        self: Any,
        type: str | Sequence[str] | None = None,
        *,
        columns: Sequence[str] | None = None,
        indices: bool = False,
        batch_size: int | None = None,
    ) -> ArrowStream:
        """`id`; with `indices` also `index`; `type` if there are several; then the columns."""
        options = {"types": type, "columns": columns, "indices": indices, "batch_size": batch_size}
        return ArrowStream(self._graph, options, of_edges=False)

    def edge_index(self: Any, type: EdgeTypeName | None = None) -> Integers:
        """Every edge of one type, as sources above targets: by edge id, or with none by source."""
        return _ordered_edges(self, type)[0]

    def edge_ids(self: Any, type: EdgeTypeName | None = None) -> Integers:
        """The ids for `edge_index`: a removed edge leaves a gap, an undirected one comes twice."""
        return _ordered_edges(self, type)[1]

    def to_scipy(self: Any, edge_types: EdgeTypes = None, *, weighted: bool | None = None) -> Any:
        """A `csr_array` with a row for each source's index and a column for each target's.

        An entry is the sum of those edges' weights, or without `weighted` their number. By default
        weights count where there are any. The edge types must all join the same two vertex types.
        """
        import scipy.sparse  # type: ignore[import, unused-ignore]

        types = _chosen_types(self, edge_types)
        if len({one.name[::2] for one in types}) != 1:
            raise InvalidArgumentError("a matrix joins two vertex types: choose the edge_types")
        has_weights = any(one.has_weights for one in types)
        if weighted and not has_weights:
            raise InvalidArgumentError("these edges have no weights")
        uses_weights = has_weights and weighted is not False
        fields = ["sources", "targets", *["weights"] * uses_weights]
        sources, targets, *weights = _edge_arrays(self, types, fields)
        values = weights[0].astype(np.float64) if weights else np.ones(len(sources), np.int64)
        shape = tuple(map(self.index_count, types[0].name[::2]))
        return scipy.sparse.csr_array((values, (sources, targets)), shape)

    def to_networkx(
        self: Any,
        edge_types: EdgeTypes = None,
        *,
        columns: Sequence[str] | None = None,
        multigraph: bool | None = None,
    ) -> Any:
        """A node is an id, or with several vertex types (type, id). Columns become attributes.

        It is directed unless all those edge types are undirected. By default it is a multigraph
        only if it has parallel edges. With `multigraph=False`, the last of those stays.
        """
        import networkx  # type: ignore[import, unused-ignore]

        types = _chosen_types(self, edge_types)
        chosen = [columns] if isinstance(columns, str) else columns
        for name in set(chosen or ()) - {one.name for one in self.schema.columns}:
            self._names.column(name, None)  # words the error
        kept = [one for one in self.schema.columns if chosen is None or one.name in chosen]
        is_directed = not all(one.undirected for one in types)
        nodes = {name: _nodes(self, name, kept) for name in self.schema.vertex_types}
        edges = [edge for one in types for edge in _edges(self, one, nodes, kept, is_directed)]
        if multigraph is None:
            pairs = {edge[:2] if is_directed else frozenset(edge[:2]) for edge in edges}
            multigraph = len(pairs) < len(edges)
        graph = getattr(networkx, "Multi" * multigraph + "Di" * is_directed + "Graph")()
        graph.add_nodes_from(node for own in nodes.values() for node in own.values())
        graph.add_edges_from(edges)
        return graph


def _chosen_types(graph: Snapshot, chosen: EdgeTypes) -> list[EdgeType]:
    types = graph.schema.edge_types
    numbers = sorted({*map(graph._names.edge_type, edge_type_names(chosen))})
    return [types[one] for one in numbers] or [one for one in types if one.reverse_of is None]


def _edge_arrays(graph: Snapshot, types: list[EdgeType], fields: list[str]) -> list[NDArray[Any]]:
    count = sum(graph.edge_count(one.name) for one in types)
    arrays = [np.empty(count, np.float32 if name == "weights" else np.int64) for name in fields]
    done = 0
    for edges in graph.scan_edges(1 << 14, edge_types=[one.name for one in types]):
        for name, array in zip(fields, arrays, strict=True):
            array[done : done + len(edges)] = getattr(edges, name)
        done += len(edges)
    return arrays


def _ordered_edges(graph: Snapshot, name: EdgeTypeName | None) -> tuple[Integers, Integers]:
    type = graph.schema.edge_types[graph._names.edge_type(name)]
    arrays = _edge_arrays(graph, [type], ["sources", "targets", *["ids"] * type.has_ids])
    if not type.has_ids:
        return np.stack(arrays), np.empty(0, np.int64)
    order = arrays[2].argsort(kind="stable")
    return np.stack([arrays.pop(0)[order], arrays.pop(0)[order]]), arrays[0][order]


def _attributes(graph: Snapshot, columns: list[Column], rows: Integers) -> list[dict[str, Any]]:
    """A null is left out."""
    found: list[dict[str, Any]] = [{} for _ in rows]
    for column in columns:
        values = graph.gather(column.name, rows, column.type, decode=True)
        if column.dtype == "bfloat16":
            values = (values.astype(np.uint32) << 16).view(np.float32)
        plain = values if column.shape or column.kind == "time" else values.tolist()
        for place in np.flatnonzero(~graph.nulls(column.name, rows, column.type)):
            found[place][column.name] = plain[place]
    return found


def _nodes(graph: Snapshot, type: str, columns: list[Column]) -> dict[int, Any]:
    """By index: each node with its attributes."""
    indices = graph.vertices(type)
    ids = graph.id_of(indices, type).tolist()
    names = [(type, one) for one in ids] if len(graph.schema.vertex_types) > 1 else ids
    own = [one for one in columns if not one.of_edges and one.type == type]
    nodes = zip(names, _attributes(graph, own, indices), strict=True)
    return dict(zip(indices.tolist(), nodes, strict=True))


def _edges(
    graph: Snapshot,
    type: EdgeType,
    nodes: dict[str, dict[int, Any]],
    columns: list[Column],
    is_directed: bool,
) -> Iterator[tuple[Any, Any, dict[str, Any]]]:
    schema = graph.schema
    own = [one for one in columns if one.of_edges and one.type in (type.name, type.reverse_of)]
    copies = [schema.weight_name] * type.has_weights + [schema.time_name] * type.has_times
    own = [one for one in own if one.name not in copies]
    for edges in graph.scan_edges(edge_types=type.name):
        times = edges.times / 10**schema.time_digits if schema.time_digits else edges.times
        data: dict[str, Any] = {}
        if len(schema.edge_types) > 1:
            data["type"] = [type.relation] * len(edges)
        if type.has_weights:
            data["weight"] = edges.weights.tolist()
        if type.has_times:
            data["time"] = times.tolist() if (dates := edges.datetimes) is None else dates
        if type.has_ids:
            data["edge_id"] = edges.ids.tolist()
        rows = _attributes(graph, own, edges.ids)
        ends = zip(edges.sources.tolist(), edges.targets.tolist(), strict=True)
        for place, (source, target) in enumerate(ends):
            if is_directed or source <= target:
                row = rows[place]
                for name, values in data.items():
                    if name in row:
                        row[f"{name}_"] = row[name]
                    row[name] = values[place]
                yield nodes[type.source_type][source][0], nodes[type.target_type][target][0], row
