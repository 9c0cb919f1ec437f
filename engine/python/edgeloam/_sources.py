"""Describes files and tables to the library."""

import os
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, TypeVar

from . import _native
from ._calls import Call, Progress
from ._errors import InvalidArgumentError, NotFoundError
from ._networkx import is_networkx, tables_of_graph
from ._options import ImportOptions, fill, require_known, take_resources
from ._streams import is_table, stream_of

Result = TypeVar("Result")
EdgeKey = tuple[str, str, str]

FOR_ARRAYS = ("vertex_count", "columns")


@dataclass(frozen=True)
class Table:
    """One table of a database, for `create` and `Database.append`, which take a dict of them.

    With a primary key its rows are vertices, and each foreign key is a relation. With none it
    needs two foreign keys, and its rows are edges from the first to the second. Each relation
    gets its reverse.
    """

    data: Any
    """A file or a table, or a list of them."""
    _: KW_ONLY
    primary_key: str | None = None
    foreign_keys: Mapping[str, str] = field(default_factory=dict)
    """By column, the name of the table whose primary keys it holds."""
    time: str | None = None
    """The column with each row's time, which its edges get."""
    weight: str | None = None
    """For a table of edges: the column with their weights."""


def _is_file(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def _is_database(source: object) -> bool:
    return isinstance(source, dict) and any(isinstance(one, Table) for one in source.values())


def by_type(source: Any) -> Mapping[EdgeKey, Any]:
    if not isinstance(source, dict):
        return {} if source is None else {("", "", ""): source}
    for type in source:
        if not (isinstance(type, tuple) and len(type) == 3):
            raise InvalidArgumentError(
                f"a dict of edges has keys (source type, relation, target type), not {type!r}; "
                "a dict by name holds edgeloam.Table"
            )
    return source


def _shards(source: Any) -> list[Any]:
    return list(source) if isinstance(source, list | tuple) else [source]


def has_files_or_tables(source: Any) -> bool:
    return (
        _is_database(source)
        or is_networkx(source)
        or all(
            _is_file(shard) or (is_table(shard) and getattr(shard, "ndim", 2) == 2)
            for edges in by_type(source).values()
            for shard in _shards(edges)
        )
    )


def refuse(options: Mapping[str, Any], names: tuple[str, ...], what: str) -> None:
    for name in options.keys() & names:
        raise TypeError(f"the option {name!r} is not for {what}")


def _each_file(
    source: Any, name: str, make: Callable[[Any], Result], **fields: Any
) -> list[Result]:
    """`make` takes a path, which for a table only names it in messages."""
    files = []
    for number, shard in enumerate(shards := _shards(source), 1):
        if _is_file(shard):
            file = make(shard)
        elif is_table(shard):
            file = make(f"the table of {name}" + f" {number}" * (len(shards) > 1))
            file.read_table(stream_of(shard))  # type: ignore[attr-defined]
        else:
            raise TypeError(f"{name} are a file or a table, not {type(shard).__name__}")
        files.append(fill(file, {key: value for key, value in fields.items() if value}))
    return files


def _edge_files(source: Any, type: EdgeKey, **columns: str | None) -> list[_native.EdgeFile]:
    return _each_file(
        source, type[1] or "edges", lambda path: _native.EdgeFile(path, *type), **columns
    )


def _vertex_files(source: Any, type: str, **fields: Any) -> list[_native.VertexFile]:
    def make(path: Any) -> _native.VertexFile:
        return fill(_native.VertexFile(), {"path": path, "type": type})

    return _each_file(source, type or "vertices", make, **fields)


def _files_of_database(
    tables: Mapping[str, Any], options: dict[str, Any]
) -> list[_native.EdgeFile]:
    files = []
    for name, table in tables.items():
        if not isinstance(name, str) or not isinstance(table, Table):
            raise TypeError(
                f"a dict of tables has an edgeloam.Table for each name, unlike {name!r}"
            )
        keys = dict(table.foreign_keys)
        if table.primary_key is not None:
            if table.weight is not None:
                raise InvalidArgumentError(f"the rows of {name!r} are vertices, and have no weight")
            options["vertex_files"] += _vertex_files(
                table.data, name, id_column=table.primary_key, foreign_keys=keys, time=table.time
            )
            continue
        if len(keys) != 2:
            raise InvalidArgumentError(
                f"{name!r} needs a primary key, or two foreign keys for its rows to be edges"
            )
        (source, source_type), (target, target_type) = keys.items()
        files += _edge_files(
            table.data,
            (source_type, name, target_type),
            source_column=source,
            target_column=target,
            time=table.time,
            weight=table.weight,
        )
    options.setdefault("reverse", True)
    return files


def _files_of_edges(source: Any, options: dict[str, Any]) -> list[_native.EdgeFile]:
    edges = by_type(source)
    chosen = {
        option: options.pop(option)
        for option in ("weight", "time", "source_column", "target_column")
        if isinstance(options.get(option), Mapping)
    }
    for option, columns in chosen.items():
        for key in columns.keys() - edges.keys() - {type[1] for type in edges}:
            raise NotFoundError(f"{option} names {key!r}, and the edges are of {list(edges)}")
    files = []
    for type, one in edges.items():
        own = {option: names.get(type, names.get(type[1])) for option, names in chosen.items()}
        files += _edge_files(one, type, **own)
    return files


def read_tables(
    read: Callable[[list[_native.EdgeFile], _native.ImportOptions], Result],
    source: Any,
    options: Mapping[str, Any],
    progress: Progress,
) -> Result:
    rest = require_known(options, ImportOptions)
    refuse(rest, FOR_ARRAYS, "files and tables: give `vertices`")
    if is_networkx(source):
        refuse(rest, ("vertices",), "a NetworkX graph, which has its own")
        source = tables_of_graph(source, rest)
    vertices, ids = rest.pop("vertices", {}), rest.pop("id_column", None)
    rest["vertex_files"] = [
        file
        for type, one in (vertices if isinstance(vertices, dict) else {"": vertices}).items()
        for file in _vertex_files(
            one, type, id_column=ids.get(type) if isinstance(ids, Mapping) else ids
        )
    ]
    files = (_files_of_database if _is_database(source) else _files_of_edges)(source, rest)
    on_bad_line = rest.pop("on_bad_line", None)
    rest["resources"] = take_resources(rest)
    call = Call(progress, on_bad_line)
    native = fill(_native.ImportOptions(), rest, call.monitor)
    if on_bad_line is not None:
        native.skip_bad_lines(call.monitor)
    return call.run(lambda: read(files, native))
