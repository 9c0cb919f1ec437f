"""Imports arrays, sparse matrices and PyG's data. No library is loaded to tell which it is."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from . import _native
from ._array_edges import native_edges
from ._arrays import integers, native_column, to_numpy
from ._calls import Call, Progress
from ._declared import ImportSummary
from ._errors import InvalidArgumentError
from ._options import ImportOptions, fill, require_known, take_resources
from ._pyg_data import arrays_of_data
from ._results import copied
from ._sources import FOR_ARRAYS, by_type, refuse

_FOR_TABLES = (
    "format",
    "delimiter",
    "header",
    "source_column",
    "target_column",
    "type_column",
    "edge_id_column",
    "vertices",
    "id_column",
    "column_types",
    "on_bad_line",
)


def _ends(edges: Any) -> tuple[Any, Any]:
    if isinstance(edges, tuple) and len(edges) == 2:
        return edges[0], edges[1]
    if not (isinstance(edges, list | tuple) or hasattr(edges, "shape")):
        raise TypeError(
            f"a {type(edges).__name__} holds no edges that are known here: of a data set give "
            "dataset[0], and of a lazy table its collect()"
        )
    array = to_numpy(edges)
    if array.ndim != 2 or 2 not in array.shape:
        raise InvalidArgumentError(
            f"edges are files, a table, a sparse matrix, PyG's Data, or an array of the shape "
            f"(2, E) or (E, 2), and this {type(edges).__name__} has the shape {array.shape}"
        )
    # A list of two pairs is two edges, and an array with two rows is an edge_index.
    is_pairs = array.shape[0] != 2 or (isinstance(edges, list) and isinstance(edges[0], tuple))
    return (array[:, 0], array[:, 1]) if is_pairs else (array[0], array[1])


def _arrays_of_edges(
    source: Any, options: dict[str, Any]
) -> tuple[list[_native.ArrayEdges], list[_native.ArrayVertices]]:
    weight, time = options.pop("weight", None), options.pop("time", None)
    columns, count = options.pop("columns", {}), options.pop("vertex_count", None)
    is_typed = isinstance(source, dict)
    counts: dict[str, int] = {}
    edges = []
    for type, one in by_type(source).items():
        weights, times = (v.get(type) if isinstance(v, dict) else v for v in (weight, time))
        if hasattr(one, "tocoo"):
            one = one.tocoo()
            weights = one.data if weights is True else None if weights is False else weights
            for end, size in zip((type[0], type[2]), one.shape, strict=True):
                counts[end] = max(counts.get(end, 0), size)
            is_edge = slice(None) if one.data.all() else one.data != 0  # A stored zero is none.
            weights, times = (
                to_numpy(v)[is_edge] if to_numpy(v).shape == one.data.shape else v
                for v in (weights, times)
            )
            one = (one.row[is_edge], one.col[is_edge])
        sources, targets = (integers(end, "the ids in arrays") for end in _ends(one))
        edges.append(native_edges(type, sources, targets, weights, times, []))
    if is_typed and (columns or isinstance(count, int | np.integer)):
        raise TypeError("with types, vertex_count is a dict, and import_column() adds columns")
    if columns and count is None:
        count = counts.get("", len(next(iter(columns.values()))))
    counts |= count if isinstance(count, dict) else {} if count is None else {"": count}
    rows = [native_column(name, values) for name, values in columns.items()]
    return edges, [_native.ArrayVertices(type, size, rows) for type, size in counts.items()]


def import_arrays(
    build: Callable[..., _native.ImportSummary],
    source: Any,
    options: Mapping[str, Any],
    progress: Progress,
) -> ImportSummary:
    rest = require_known(options, ImportOptions)
    refuse(rest, _FOR_TABLES, "arrays")
    if hasattr(source, "node_stores"):
        refuse(rest, FOR_ARRAYS, "PyG's Data, which has its own")
        rest.setdefault("edge_ids", True)
        edges, vertices = arrays_of_data(source, rest)
    else:
        edges, vertices = _arrays_of_edges(source, rest)
    rest["resources"] = take_resources(rest)
    call = Call(progress)
    native = fill(_native.ImportOptions(), rest, call.monitor)
    summary = call.run(lambda: build(edges, vertices, native))
    return copied(ImportSummary, summary)
