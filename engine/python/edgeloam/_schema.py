"""A store's types and columns, which Python calls by their names."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._times import UNITS

# A relation, or (source type, relation, target type).
EdgeTypeName = str | tuple[str, str, str]


def type_name(type: EdgeTypeName | None) -> str:
    return ":".join(type) if isinstance(type, tuple) else type or ""


@dataclass(frozen=True, kw_only=True)
class EdgeType:
    """A relation between two vertex types, and what each of its edges carries."""

    source_type: str = ""
    relation: str = ""
    target_type: str = ""
    has_weights: bool = False
    has_times: bool = False
    has_ids: bool = False
    undirected: bool = False
    """Each edit then acts on both directions, which share an edge's id."""
    reverse_of: EdgeTypeName | None = None
    """The type whose edges this one shows from their other end. An edit of either is of both."""

    @property
    def name(self) -> tuple[str, str, str]:
        """(source type, relation, target type), as a `type` argument takes it."""
        return (self.source_type, self.relation, self.target_type)


@dataclass(frozen=True, kw_only=True)
class Column:
    """A row for each vertex index, or each edge id, of one type."""

    name: str
    dtype: str = "float32"
    """As NumPy and PyTorch call it. NumPy lacks "bfloat16", and gets its bits as uint16."""
    shape: tuple[int, ...] = ()
    """Of one row."""
    of_edges: bool = False
    type: EdgeTypeName = ""
    stored_as: str | None = None
    """For float32: "float16", "bfloat16" or "int8", if the store keeps it in fewer bytes."""
    kind: Literal["number", "time", "category", "text"] = "number"
    """The others are kept as int64: ticks since 1970, or a code for each word."""
    time_digits: int = 0
    """The decimals of a second that a time has: 0, 3, 6 or 9."""
    missing: Literal["zero", "minus-one", "lowest", "nan"] = "zero"
    """What a row with no value is delivered as."""


@dataclass(frozen=True, kw_only=True)
class Schema:
    """A plain graph has one vertex type and one edge type, with empty names."""

    vertex_types: tuple[str, ...] = ("",)
    edge_types: tuple[EdgeType, ...] = (EdgeType(),)
    columns: tuple[Column, ...] = ()
    time_digits: int = 0
    """A stored time is the imported number times 10 to this power."""
    weight_name: str = ""
    time_name: str = ""
    time_unit: Literal["unknown", "s", "ms", "us", "ns"] = "unknown"
    """What the imported numbers count since 1970. Dates are refused unless it is known."""
    vertex_times: Mapping[str, str] = field(default_factory=dict, hash=False)
    """By vertex type, the column that tells when each vertex came to be. A temporal sample admits
    no neighbor that is later."""


def numpy_dtype(column: Column) -> np.dtype[Any]:
    if column.kind == "time":
        return np.dtype(f"datetime64[{UNITS[column.time_digits // 3]}]")
    return np.dtype("uint16" if column.dtype == "bfloat16" else column.dtype)


def rows_of(column: Column, raw: NDArray[np.uint8]) -> NDArray[Any]:
    return raw.view(numpy_dtype(column)).reshape(-1, *column.shape)


def _spellings(type: EdgeTypeName) -> tuple[str, ...]:
    return (type[1], type_name(type)) if isinstance(type, tuple) else (type,)


class Names:
    """Looks up a snapshot's types and columns."""

    def __init__(self, native: _native.Schema, graph: _native.Snapshot | None = None) -> None:
        self._native = native
        self._graph = graph
        vertex_types = tuple(native.vertex_types)
        names = [
            (vertex_types[one.source_type], one.relation, vertex_types[one.target_type])
            for one in native.edge_types
        ]
        edge_types = tuple(
            EdgeType(
                source_type=vertex_types[one.source_type],
                relation=one.relation,
                target_type=vertex_types[one.target_type],
                has_weights=one.has_weights,
                has_times=one.has_times,
                has_ids=one.has_ids,
                undirected=one.undirected,
                reverse_of=names[one.reverse_of] if one.reverse_of >= 0 else None,
            )
            for one in native.edge_types
        )
        self._columns = {
            (one.name, one.of_edges, one.type): Column(
                name=one.name,
                dtype="bool" if one.is_boolean else one.value_type,
                shape=tuple(one.shape.tolist() or [one.width] * (one.width > 1)),
                of_edges=one.of_edges,
                type=edge_types[one.type].name if one.of_edges else vertex_types[one.type],
                stored_as=one.stored_as or None,
                kind=one.kind,  # type: ignore[arg-type]
                time_digits=one.time_digits,
                missing=one.missing,  # type: ignore[arg-type]
            )
            for one in native.columns
        }
        columns = tuple(self._columns.values())
        self.schema = Schema(
            vertex_types=vertex_types,
            edge_types=edge_types,
            columns=columns,
            time_digits=native.time_digits,
            weight_name=native.weight_name,
            time_name=native.time_name,
            time_unit=native.time_unit,  # type: ignore[arg-type]
            vertex_times={
                str(columns[number].type): columns[number].name for number in native.vertex_times
            },
        )

    @cached_property
    def _numbers(self) -> dict[tuple[str, ...], set[int]]:
        """By each name that the library takes: the numbers of all that it fits."""
        numbers: dict[tuple[str, ...], set[int]] = defaultdict(set)
        for number, name in enumerate(self.schema.vertex_types):
            numbers["vertex", name].add(number)
        for number, type in enumerate(self.schema.edge_types):
            for name in _spellings(type.name):
                numbers["edge", name].add(number)
        for number, column in enumerate(self.schema.columns):
            for name in ("", *_spellings(column.type)):
                numbers["column", column.name, name].add(number)
        return numbers

    def _find(self, kind: str, scan: Callable[..., int], *name: str) -> int:
        """Unless the name fits just one, the library scans them all, and words the error."""
        fits = self._numbers.get((kind, *name), ())
        return min(fits) if len(fits) == 1 else scan(*name)

    def vertex_type(self, name: EdgeTypeName) -> int:
        return self._find("vertex", self._native.find_vertex_type, type_name(name))

    def edge_type(self, name: EdgeTypeName | None) -> int:
        return self._find("edge", self._native.find_edge_type, type_name(name))

    def column(self, name: str, type: EdgeTypeName | None) -> Column:
        number = self._find("column", self._native.find_column, name, type_name(type))
        return self.schema.columns[number]

    def column_of(self, native: _native.Column) -> Column:
        return self._columns[native.name, native.of_edges, native.type]

    def words(self, column: Column, codes: NDArray[np.int64]) -> NDArray[Any]:
        assert self._graph
        # Each word is looked up once, and its rows share one string.
        distinct, places = np.unique(codes, return_inverse=True)
        words = self._graph.words(column.name, distinct, type_name(column.type))
        return np.array(words, object)[places].reshape(codes.shape)


def _copy(source: object, native: object, *fields: str) -> None:
    for name in fields:
        setattr(native, name, getattr(source, name))


def _native_column(column: Column, names: Names) -> _native.Column:
    native = _native.Column()
    _copy(column, native, "name", "of_edges", "kind", "time_digits", "missing")
    native.is_boolean = column.dtype == "bool"
    native.value_type = "uint8" if native.is_boolean else column.dtype
    if column.kind != "number":
        native.value_type = "int64"
        native.missing = "lowest" if column.kind == "time" else "minus-one"
    native.shape = np.array(column.shape, np.int64)
    native.width = math.prod(column.shape)
    if column.stored_as is not None:
        native.stored_as = column.stored_as
    native.type = (names.edge_type if column.of_edges else names.vertex_type)(column.type)
    return native


def native_schema(schema: Schema) -> _native.Schema:
    native = _native.Schema()
    _copy(schema, native, "vertex_types", "time_digits", "weight_name", "time_name", "time_unit")
    native.edge_types = []
    names, types = Names(native), [_native.EdgeType() for _ in schema.edge_types]
    for one, type in zip(schema.edge_types, types, strict=True):
        _copy(one, type, "relation", "has_weights", "has_times", "has_ids", "undirected")
        type.source_type, type.target_type = map(names.vertex_type, one.name[::2])
    native.edge_types = types
    names = Names(native)
    for one, type in zip(schema.edge_types, types, strict=True):
        type.reverse_of = -1 if one.reverse_of is None else names.edge_type(one.reverse_of)
    native.edge_types = types
    native.columns = [_native_column(column, names) for column in schema.columns]
    native.vertex_times = [
        native.find_column(name, type) for type, name in schema.vertex_times.items()
    ]
    return native
