"""What the point queries give."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import Integers, python_ids
from ._errors import InvalidArgumentError
from ._results import copied


@dataclass(frozen=True, eq=False, kw_only=True)
class EdgeList:
    """Parallel arrays. An edge has its own direction, whichever way it was followed.

    What its type lacks is 1 for a weight, and else 0.
    """

    sources: Integers
    targets: Integers
    types: Integers
    """Places in `schema.edge_types`."""
    weights: NDArray[np.float32]
    times: Integers
    ids: Integers
    _graph: Any = field(repr=False)

    @property
    def datetimes(self) -> NDArray[np.datetime64] | None:
        """The same times in UTC, where the store's unit is known."""
        is_known = self._graph.schema.time_unit != "unknown"
        return self._graph.to_datetime(self.times) if is_known else None

    def __len__(self) -> int:
        return len(self.sources)


@dataclass(frozen=True, eq=False, kw_only=True)
class VertexList:
    """Parallel arrays. While its vertices are of one type, it stands for its indices."""

    indices: Integers
    """Each within its type."""
    types: Integers
    """Places in `schema.vertex_types`."""
    _graph: Any = field(repr=False)

    @property
    def ids(self) -> NDArray[Any]:
        """The id of each, whatever its type."""
        names = self._graph.schema.vertex_types
        if len(names) == 1:
            return python_ids(self._graph._graph.ids_of(self.indices, ""))
        places = {names[type]: self.types == type for type in np.unique(self.types)}
        parts = [self._graph.id_of(self.indices[own], name) for name, own in places.items()]
        ids = np.empty(len(self), np.result_type(np.int64, *parts))
        for own, part in zip(places.values(), parts, strict=True):
            ids[own] = part
        return ids

    def __len__(self) -> int:
        return len(self.indices)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if (self.types != self.types[:1]).any():
            raise InvalidArgumentError("the vertices are of several types: use .indices and .types")
        return self.indices.astype(dtype or np.int64, copy=bool(copy))


@dataclass(frozen=True, eq=False, kw_only=True)
class EdgePage:
    """A part of one vertex's list."""

    edges: EdgeList
    columns: dict[str, NDArray[Any]]
    """A row for each edge, as `gather` gives it."""
    total: int
    """The edges on all pages."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Neighborhood:
    """By hops, then type, then index. The sources come first."""

    vertices: VertexList
    hops: Integers
    """For each, the fewest from any source."""


@dataclass(frozen=True, eq=False, kw_only=True)
class ShortestPath:
    """Its vertices from the source to the target, and the edges between them."""

    vertices: VertexList
    edges: EdgeList
    length: float


@dataclass(frozen=True, eq=False, kw_only=True)
class LocalRanks:
    """The highest first. The source is not left out."""

    vertices: VertexList
    scores: NDArray[np.float64]
    error: float
    """No exact score is further than this from its score here, or if it is not listed more than
    this above the lowest."""


def edge_list(native: _native.EdgeList, graph: object) -> EdgeList:
    return copied(EdgeList, native, _graph=graph)


def vertex_list(native: _native.VertexList, graph: object) -> VertexList:
    return VertexList(indices=native.indices, types=native.types, _graph=graph)
