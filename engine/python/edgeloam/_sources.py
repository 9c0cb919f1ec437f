"""Imports whatever holds a graph. No library is loaded to tell what that is."""

import csv
import os
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from . import _native
from ._arrays import integers, native_column, native_edges, to_numpy
from ._calls import Call, Progress
from ._declared import ImportSummary
from ._errors import Error, InvalidArgumentError
from ._keywords import PathLike
from ._options import ImportOptions, fill, require_known, take_resources
from ._pyg_data import arrays_of_data
from ._results import copied

ReadFiles = Callable[[list[_native.EdgeFile], _native.ImportOptions], _native.ImportSummary]

_FOR_ARRAYS = ("vertex_count", "columns")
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
)


def _is_table(source: object) -> bool:
    return hasattr(source, "to_csv") or hasattr(source, "__arrow_c_stream__")


def _is_file(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def _by_type(source: Any) -> Mapping[tuple[str, str, str], Any]:
    if not isinstance(source, dict):
        return {("", "", ""): source}
    for type in source:
        if not (isinstance(type, tuple) and len(type) == 3):
            raise InvalidArgumentError(
                f"a dict of edges has keys (source type, relation, target type), not {type!r}"
            )
    return source


def _shards(source: Any) -> list[Any]:
    return list(source) if isinstance(source, list | tuple) else [source]


def has_files_or_tables(source: Any) -> bool:
    return all(
        _is_file(shard) or (_is_table(shard) and getattr(shard, "ndim", 2) == 2)
        for edges in _by_type(source).values()
        for shard in _shards(edges)
    )


def _refuse(options: Mapping[str, Any], names: tuple[str, ...], what: str) -> None:
    for name in options.keys() & names:
        raise TypeError(f"the option {name!r} is not for {what}")


def _as_file(source: Any, folder: Path, name: str) -> PathLike:
    """A table goes through a file, so that every rule for files holds for it too."""
    if _is_file(source):
        return os.fspath(source)  # type: ignore[no-any-return]
    path = folder / f"the table of {name}"
    if hasattr(source, "to_csv"):
        if name.startswith("edges"):  # After a gap, pandas keeps integer ids as floats.
            source = source.convert_dtypes()
        has_ids_in_index = source.index.name not in (None, *source.columns)
        header = [name if isinstance(name, str) else f"x{name}" for name in source.columns]
        source.to_csv(path, header=header, index=has_ids_in_index, quoting=csv.QUOTE_NONNUMERIC)
    elif _is_table(source):
        import pyarrow.ipc

        batches = pyarrow.RecordBatchReader.from_stream(source)
        with pyarrow.ipc.new_file(path, batches.schema) as writer:
            for batch in batches:
                writer.write_table(pyarrow.table(batch), max_chunksize=1 << 16)
    else:
        raise TypeError(f"{name} are a file or a table, not {type(source).__name__}")
    return path


def import_tables(
    read: ReadFiles, source: Any, options: Mapping[str, Any], progress: Progress
) -> ImportSummary:
    rest = require_known(options, ImportOptions)
    _refuse(rest, _FOR_ARRAYS, "files and tables: give `vertices`")
    shards = [(type, one) for type, edges in _by_type(source).items() for one in _shards(edges)]
    if any(_is_table(shard) for _, shard in shards):
        rest.setdefault("header", True)
    with tempfile.TemporaryDirectory(prefix="edgeloam-") as scratch:

        def reword(message: str) -> str:
            return message.replace(scratch + os.sep, "")

        def name(kind: str, number: int, count: int) -> str:
            return kind if count == 1 else f"{kind} {number + 1}"

        files = [
            _native.EdgeFile(_as_file(shard, Path(scratch), name("edges", i, len(shards))), *type)
            for i, (type, shard) in enumerate(shards)
        ]
        vertices, id_column = rest.pop("vertices", {}), rest.pop("id_column", "")
        tables = vertices if isinstance(vertices, dict) else {"": vertices}
        rest["vertex_files"] = [
            _native.VertexFile(
                _as_file(one, Path(scratch), name("vertices", i, len(tables))), type, id_column
            )
            for i, (type, one) in enumerate(tables.items())
        ]
        on_bad_line = rest.pop("on_bad_line", None)
        rest["resources"] = take_resources(rest)
        call = Call(progress, on_bad_line, reword)
        native = fill(_native.ImportOptions(), rest, call.monitor)
        if on_bad_line is not None:
            native.skip_bad_lines(call.monitor)
        try:
            return copied(ImportSummary, call.run(lambda: read(files, native)))
        except Error as error:
            error.args = (reword(str(error)),)
            raise


def _ends(edges: Any) -> tuple[Any, Any]:
    if hasattr(edges, "tocoo"):
        return edges.row, edges.col
    if isinstance(edges, tuple) and len(edges) == 2:
        return edges[0], edges[1]
    if not (isinstance(edges, list | tuple) or hasattr(edges, "shape")):
        raise TypeError(
            f"a {type(edges).__name__} holds no edges that are known here: of a data set give "
            "dataset[0], and of a NetworkX graph networkx.to_pandas_edgelist(graph)"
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
    for type, one in _by_type(source).items():
        weights, times = (v.get(type) if isinstance(v, dict) else v for v in (weight, time))
        if hasattr(one, "tocoo"):
            one = one.tocoo()
            weights = one.data if weights is True else None if weights is False else weights
            for end, size in zip((type[0], type[2]), one.shape, strict=True):
                counts[end] = max(counts.get(end, 0), size)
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
    path: PathLike, source: Any, options: Mapping[str, Any], progress: Progress
) -> ImportSummary:
    rest = require_known(options, ImportOptions)
    _refuse(rest, (*_FOR_TABLES, "on_bad_line"), "arrays")
    if hasattr(source, "node_stores"):
        _refuse(rest, _FOR_ARRAYS, "PyG's Data, which has its own")
        rest.setdefault("edge_ids", True)
        edges, vertices = arrays_of_data(source, rest)
    else:
        edges, vertices = _arrays_of_edges(source, rest)
    rest["resources"] = take_resources(rest)
    call = Call(progress)
    native = fill(_native.ImportOptions(), rest, call.monitor)
    summary = call.run(lambda: _native.import_arrays(path, edges, vertices, native))
    return copied(ImportSummary, summary)
