from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import (
    Id,
    Integers,
    bytes_of,
    floats,
    integers,
    is_one,
    native_ids,
    one_id,
    one_index,
    python_ids,
    require_same_length,
    to_numpy,
    vertex_indices,
)
from ._batches import Epoch, RowLoader, Subgraph, host_subgraph
from ._calls import Call, Progress, notify
from ._conversions import Conversions
from ._declared import Hop, LinksFields, RowLoaderOptionsFields, WalkOptionsFields
from ._drawing import draw
from ._errors import InvalidArgumentError
from ._gpu import GpuArray, gpu_of, ready_on
from ._notebook import Drawing, schema_html
from ._options import (
    Direction,
    EdgeTypes,
    EpochOptions,
    Fanouts,
    LinkOptions,
    Native,
    PageRankOptions,
    SampleOptions,
    edge_type_names,
    epoch_options,
    fill,
    native_device,
    require_known,
    sample_options,
    store_times,
    take,
    take_starts,
)
from ._origin import Origin
from ._points import PointQueries
from ._ranks import own_gpu
from ._results import Edges, PageRankResult, copied
from ._schema import Column, EdgeTypeName, Names, Schema, numpy_dtype, type_name
from ._times import datetimes_of, is_date

if TYPE_CHECKING:
    from typing_extensions import Unpack

_STEPS_AT_A_TIME = 1 << 22


class Snapshot(PointQueries, Conversions):
    """A graph that never changes, from `Database.snapshot`.

    Queries take and return indices: each vertex's dense number within its type. A `type` may be
    left out where only one would fit. It is safe from many threads, and survives fork, spawn and
    pickling: all processes then map the same files. Hold it until the others have it.
    """

    def __init__(self, native: _native.Snapshot, origin: Origin) -> None:
        self._graph = native
        self._origin = origin
        self._names = Names(native.schema(), native)

    def __repr__(self) -> str:
        counts = f"vertices={self.vertex_count()}, edges={self.edge_count()}"
        return f"Snapshot({counts}, commit_number={self.commit_number})"

    def _repr_html_(self) -> str:
        return schema_html(self, "Snapshot")

    def __reduce__(self) -> tuple[Any, ...]:
        return (_reopened, (self._origin, self.key))

    def __deepcopy__(self, _: object) -> Snapshot:
        return self

    @property
    def commit_number(self) -> int:
        """The number of its last commit; 0 after an import."""
        return self._graph.commit_number()

    @property
    def key(self) -> str:
        """Names it to `Database.snapshot` in another process, for as long as any holds it."""
        return self._graph.key()

    @property
    def schema(self) -> Schema:
        """Its types and columns."""
        return self._names.schema

    def vertex_count(self, type: str | None = None) -> int:
        """The number of vertices of one type, or with no type of all."""
        return self._graph.vertex_count(type_name(type))

    def edge_count(self, type: EdgeTypeName | None = None) -> int:
        """The number of edges of one type, or with no type of all."""
        return self._graph.edge_count(type_name(type))

    def index_count(self, type: str | None = None) -> int:
        """The size of an array by index, in which a removed vertex keeps its place."""
        return self._graph.index_count(type_name(type))

    def edge_id_count(self, type: EdgeTypeName | None = None) -> int:
        """The size of an array by edge id, in which a removed edge keeps its place."""
        return self._graph.edge_id_count(type_name(type))

    def vertices(self, type: str | None = None) -> Integers:
        """The indices of one type's vertices, in order and without those that were removed."""
        return self._graph.vertices(type_name(type))

    def has_index(self, vertex: int, type: str | None = None) -> bool:
        """Whether a vertex has this index. To ask about an id, use `find`."""
        return self._graph.has_index(vertex, type_name(type))

    def split(self, name: str, type: str | None = None) -> Integers:
        """The vertices that the column NAME_mask marks, such as those of "train"."""
        return self._graph.split(name, type_name(type)).vertices

    def find(self, id: Id, type: str | None = None) -> int | None:
        """The index of an id, or None if the graph lacks it."""
        return self._graph.find(one_id(id), type_name(type))

    @overload
    def index_of(self, ids: Id, type: str | None = None) -> int: ...  # type: ignore[overload-overlap]
    @overload
    def index_of(self, ids: ArrayLike, type: str | None = None) -> Integers: ...
    def index_of(self, ids: ArrayLike, type: str | None = None) -> int | Integers:
        """The index of one id, or an array for many. Raises `KeyError` for one that is missing."""
        if isinstance(ids, int | str) and (found := self.find(ids, type)) is not None:
            return found
        known = native_ids(ids)
        if isinstance(known, list):
            indices = self._graph.indices_of(known, type_name(type))
        else:
            indices = self._graph.indices_of_integers(known, type_name(type))
        return int(indices[0]) if is_one(ids) else indices

    @overload
    def id_of(self, vertices: int, type: str | None = None) -> Id: ...
    @overload
    def id_of(self, vertices: ArrayLike, type: str | None = None) -> NDArray[Any]: ...
    def id_of(self, vertices: ArrayLike, type: str | None = None) -> Id | NDArray[Any]:
        """The id of one index, or an array for many: integers if all the type's are, else text."""
        indices = to_numpy(vertices)
        ids = python_ids(self._graph.ids_of(integers(indices.ravel(), "vertices"), type_name(type)))
        return ids.reshape(indices.shape) if indices.ndim else one_id(ids[0])

    def degree(
        self, vertices: ArrayLike, direction: Direction = "out", type: EdgeTypeName | None = None
    ) -> Any:
        """The number of edges of one vertex, or an array of them for many."""
        degrees = self._graph.degrees(integers(vertices, "vertices"), direction, type_name(type))
        return int(degrees[0]) if is_one(vertices) else degrees

    def neighbors(
        self, vertex: int, direction: Direction = "out", type: EdgeTypeName | None = None
    ) -> Integers:
        """By time if the edges have one, then by index. Parallel edges each count."""
        return self._graph.neighbors(one_index(vertex), direction, type_name(type))

    def edges(
        self, vertex: int, direction: Direction = "out", type: EdgeTypeName | None = None
    ) -> Edges:
        """One vertex's neighbors in the order of `neighbors`, with weights, times and edge ids."""
        neighbors, weights, times, ids = self._graph.edges(
            one_index(vertex), direction, type_name(type)
        )
        dates = None if self.schema.time_unit == "unknown" else self.to_datetime(times)
        return Edges(neighbors=neighbors, weights=weights, times=times, ids=ids, datetimes=dates)

    def draw(self, subgraph: Any, direction: Direction = "in") -> Drawing:
        """A picture of up to 500 vertices, with their ids. Seeds have a ring.

        It takes a `Subgraph` that was sampled in that `direction`, a batch of one of PyG's loaders,
        or the edges that a point query gave.
        """
        return draw(subgraph, self, direction)

    def sample(
        self,
        seeds: ArrayLike,
        fanouts: Fanouts,
        type: str | None = None,
        *,
        times: ArrayLike | None = None,
        batch: int = 0,
        **options: Unpack[SampleOptions],
    ) -> Subgraph:
        """One batch, which equals that of the same number and seeds in an epoch.

        The first fan-out applies to the seeds, and -1 takes all. With a time for each seed, its
        subgraph is disjoint and has nothing later.
        """
        rest = dict(options)
        start = self._seeds(seeds, type, times, take_starts(self._graph, rest))
        native = self._graph.sample(start, sample_options(self._graph, fanouts, rest), batch)
        self._origin.notify()
        return host_subgraph(native, self._names)

    def sample_epoch(
        self,
        seeds: ArrayLike,
        fanouts: Fanouts,
        type: str | None = None,
        *,
        times: ArrayLike | None = None,
        **options: Unpack[EpochOptions],
    ) -> Epoch:
        """Samples around all the seeds, batch by batch, by default 1,024 at a time."""
        rest = dict(options)
        start = self._seeds(seeds, type, times, take_starts(self._graph, rest))
        sampling, batching, on_gpu = epoch_options(self._graph, fanouts, rest)
        native = self._graph.sample_epoch(start, sampling, batching)
        return Epoch(native, self._names, sampling.device if on_gpu else None, self._origin.notify)

    def sample_links(
        self,
        sources: ArrayLike,
        targets: ArrayLike,
        fanouts: Fanouts,
        type: EdgeTypeName | None = None,
        **options: Unpack[LinkOptions],
    ) -> Epoch:
        """An epoch whose seeds are the ends of links, and of `negatives` drawn pairs for each.

        `exclude_links` keeps a batch's links and their reverses out of its sample. The weights, by
        index, say how likely a vertex is as that end of a negative, for the kinds that take any.
        """
        rest = require_known(options, LinkOptions)
        fields = take(rest, LinksFields)
        fields |= {"sources": sources, "targets": targets, "type": type_name(type)}
        fields["times"] = store_times(self._graph, fields.get("times"))
        fields["since"] = take_starts(self._graph, rest)
        sampling, batching, on_gpu = epoch_options(self._graph, fanouts, rest)
        native = self._graph.sample_links(fill(_native.Links(), fields), sampling, batching)
        return Epoch(native, self._names, sampling.device if on_gpu else None, self._origin.notify)

    def sample_hop(
        self,
        vertices: Any,
        fanout: int,
        type: EdgeTypeName | None = None,
        *,
        batch: int = 0,
        **options: Unpack[SampleOptions],
    ) -> Hop:
        """Draws once from each vertex's edges of one type. Vertices on a GPU give `GpuArray`s."""
        if (gpu := gpu_of(vertices)) is None:
            sampling, keys = (
                sample_options(self._graph, [fanout], options),
                integers(vertices, "vertices"),
            )
            return copied(Hop, self._graph.sample_hop(keys, sampling, type_name(type), batch))
        given = {"device": f"gpu:{gpu}"} | require_known(options, SampleOptions)
        sampling = sample_options(self._graph, [fanout], given)
        device = sampling.device
        hop = self._graph.sample_hop_on_gpu(
            ready_on(device, vertices), sampling, type_name(type), batch
        )
        return Hop(**{name: GpuArray(getattr(hop, name), device) for name in Hop.__annotations__})

    def walk(
        self,
        starts: ArrayLike,
        steps: int = 10,
        type: EdgeTypeName | None = None,
        **options: Unpack[WalkOptionsFields],
    ) -> Integers:
        """A row for each start: itself, then the vertex after each step, or -1 past a dead end.

        With `p` or `q` they are node2vec's. A walk depends on its number, from `first_walk` on.
        """
        vertices = integers(starts, "starts")
        rule = require_known(options, WalkOptionsFields) | {"steps": steps, "type": type_name(type)}
        rule["device"] = native_device(rule.get("device"), None)

        def part(first: int, count: int) -> Integers:
            native = fill(_native.WalkOptions(), rule)
            native.first_walk += first
            return self._graph.walk(vertices[first : first + count], native).reshape(-1, steps + 1)

        count = _STEPS_AT_A_TIME // max(steps, 1) + 1  # Ctrl-C is seen between parts.
        if len(vertices) <= count:
            return part(0, count)
        walks = np.empty((len(vertices), steps + 1), np.int64)
        for first in range(0, len(vertices), count):
            walks[first : first + count] = part(first, count)
        return walks

    def gather(
        self,
        column: str,
        indices: Any = None,
        type: EdgeTypeName | None = None,
        *,
        out: Any = None,
        stream: int | None = None,
        decode: bool = False,
    ) -> Any:
        """A column's rows by vertex index or edge id, or with no indices all of them.

        Times come as `datetime64`, text as strings, and a category as its codes, or with `decode`
        as its words. `out` takes the numbers. Indices on a GPU need one there, and the work goes
        on `stream`.
        """
        described = self._names.column(column, type)
        if (gpu := gpu_of(indices)) is not None:
            if gpu_of(out) != gpu:
                raise InvalidArgumentError("indices on a GPU need an `out` on the same GPU")
            if str(out.dtype).removeprefix("torch.") != described.dtype:
                raise InvalidArgumentError(f"`out` must hold {described.dtype}, not {out.dtype}")
            device = native_device(f"gpu:{gpu}", stream)
            self._graph.gather_on_gpu(
                column, ready_on(device, indices), ready_on(device, out), type_name(type), device
            )
            return out

        rows = self._rows(described, indices)
        shape, dtype = (len(rows), *described.shape), numpy_dtype(described)
        if out is not None and described.kind == "time":
            dtype = np.dtype(np.int64)
        into: NDArray[Any] = np.empty(shape, dtype) if out is None else np.from_dlpack(out)
        if (into.shape, into.dtype) != (shape, dtype) or not into.flags.carray:
            raise InvalidArgumentError(
                f"`out` must be a writable, contiguous {dtype} array of the shape {shape}"
            )
        step = (1 << 28) // max(into[:1].nbytes, 1) + 1  # Ctrl-C is seen between parts.
        for first in range(0, len(rows), step):
            part = slice(first, first + step)
            self._graph.gather(column, rows[part], bytes_of(into[part]), type_name(type))
        if out is not None:
            return out
        if described.kind == "text" or (decode and described.kind == "category"):
            into = self._names.words(described, into)
        return into[0] if is_one(indices) else into

    def nulls(
        self, column: str, indices: Any = None, type: EdgeTypeName | None = None
    ) -> NDArray[np.bool_]:
        """Whether each of the rows that `gather` would give has no value, or only NaN."""
        rows = self._rows(self._names.column(column, type), indices)
        return self._graph.nulls(column, rows, type_name(type)).view(np.bool_)

    def categories(self, column: str, type: EdgeTypeName | None = None) -> list[str | None]:
        """A category's words by code. One that only removed rows had is erased with them."""
        return self._graph.categories(column, type_name(type))

    def words(
        self, column: str, codes: ArrayLike, type: EdgeTypeName | None = None
    ) -> NDArray[Any]:
        """The word for each code, such as those of a batch or a prediction; None for -1."""
        given = to_numpy(codes)
        words = self._names.words(
            self._names.column(column, type), integers(given.ravel(), "codes")
        )
        return words.reshape(given.shape)

    def _rows(self, column: Column, indices: Any) -> Integers:
        whose = type_name(column.type)
        count = (self.edge_id_count if column.of_edges else self.index_count)(whose)
        return np.arange(count) if indices is None else vertex_indices(indices, count, "rows")

    def load_rows(
        self,
        columns: Sequence[str],
        type: EdgeTypeName | None = None,
        **options: Unpack[RowLoaderOptionsFields],
    ) -> RowLoader:
        """Each row once, by sequential reads: runs of rows are shuffled in a buffer."""
        fields = require_known(options, RowLoaderOptionsFields)
        fields |= {"columns": columns, "type": type_name(type)}
        return RowLoader(
            self._graph.load_rows(fill(_native.RowLoaderOptions(), fields)), self._names
        )

    def pagerank(
        self,
        *,
        personalize: ArrayLike | Mapping[int, float] | Mapping[str, Any] | None = None,
        progress: Progress = None,
        **options: Unpack[PageRankOptions],
    ) -> PageRankResult:
        """Stops at `tolerance` in L1, or after exactly `iterations`.

        `personalize` has the vertices that jumps go to, perhaps with weights. With several vertex
        types, it is a dict of those by type. The scores, and the earlier ones in `start`, then have
        all indices in one range, type after type.
        With `top`, the result has that many `top_vertices` and `top_scores` in place of `scores`.
        """
        fields = require_known(options, PageRankOptions)
        if "weighted" not in fields and any(one.has_weights for one in self.schema.edge_types):
            notify(
                "the edges have weights, which this rank ignores: weighted=True uses them, "
                "and weighted=False ends this notice"
            )
        if self._origin.is_sharded and str(fields.get("device")) in ("gpu", "cuda"):
            fields["device"] = own_gpu()
        fields["device"] = native_device(fields.get("device"), fields.pop("stream", None))
        fields["edge_types"] = edge_type_names(fields.get("edge_types"))
        call = Call(progress)
        rule = fill(_native.PageRankOptions(), fields, call.monitor)
        if personalize is not None:
            is_typed = isinstance(personalize, Mapping) and isinstance(
                next(iter(personalize), 0), str
            )
            by_type: Any = personalize if is_typed else {"": personalize}
            for name, own in by_type.items():
                rule.personalize(*_teleports(own), name)
        result = call.run(lambda: self._graph.pagerank(rule))
        self._origin.notify()
        vertices, scores = result.top()
        return copied(PageRankResult, result, top_vertices=vertices, top_scores=scores)

    def distances(
        self,
        source: int,
        type: str | None = None,
        *,
        weighted: bool = False,
        direction: Literal["out", "in", "both"] = "out",
        edge_types: EdgeTypes = None,
        progress: Progress = None,
    ) -> NDArray[np.float64]:
        """The hops, or the least sum of weights, from that index to each. `inf` means no path.

        Like the next three, it gives a value for each index. Several vertex types have one range,
        type after type. None of the four runs through a server.
        """
        call, start = Call(progress), one_index(source)
        fields = {"type": type_name(type), "weighted": weighted, "direction": direction}
        rule = _rule(_native.DistanceOptions(), call, edge_types, **fields)
        return call.run(lambda: _native.distances(self._graph, start, rule))

    def components(
        self, *, strong: bool = False, edge_types: EdgeTypes = None, progress: Progress = None
    ) -> Integers:
        """The lowest index in each vertex's component, or -1 for a removed vertex."""
        call = Call(progress)
        rule = _rule(_native.ComponentOptions(), call, edge_types, strong=strong)
        return call.run(lambda: _native.components(self._graph, rule))

    def communities(
        self, *, iterations: int = 10, edge_types: EdgeTypes = None, progress: Progress = None
    ) -> Integers:
        """Label propagation: the index that each label came from, or -1 for a removed vertex."""
        call = Call(progress)
        rule = _rule(_native.CommunityOptions(), call, edge_types, iterations=iterations)
        return call.run(lambda: _native.communities(self._graph, rule))

    def clustering(
        self, *, edge_types: EdgeTypes = None, progress: Progress = None
    ) -> NDArray[np.float64]:
        """Of the ordered pairs of each vertex's neighbors, the share that an edge joins."""
        call = Call(progress)
        rule = _rule(_native.ClusteringOptions(), call, edge_types)
        return call.run(lambda: _native.clustering(self._graph, rule))

    def split_by_type(self, values: NDArray[Any]) -> dict[str, NDArray[Any]]:
        """Cuts an array that has all indices in one range into each type's part."""
        counts = [self.index_count(name) for name in self.schema.vertex_types]
        if len(values) != sum(counts):
            raise InvalidArgumentError(f"there are {len(values)} values for {sum(counts)} indices")
        parts = np.split(values, np.cumsum(counts)[:-1])
        return dict(zip(self.schema.vertex_types, parts, strict=True))

    def parse_time(self, time: object) -> int:
        """A number, an ISO 8601 date or a `datetime`, in the store's unit."""
        if is_date(time):
            return int(store_times(self._graph, time)[0])
        return self._graph.parse_time(str(time))

    def to_datetime(self, times: ArrayLike) -> NDArray[np.datetime64]:
        """Times in the store's unit as `datetime64` in UTC, where that unit is known."""
        ticks = to_numpy(times)
        dates = datetimes_of(integers(ticks.ravel(), "times"), self._graph.instant_digits())
        return dates.reshape(ticks.shape)

    def format_time(self, time: int) -> str:
        """A time in the store's unit, as the number that was imported."""
        return self._graph.format_time(time)

    def _seeds(
        self, seeds: ArrayLike, type: str | None, times: ArrayLike | None, since: Integers
    ) -> _native.Seeds:
        native = _native.Seeds()
        native.type = type_name(type)
        native.vertices = vertices = vertex_indices(seeds, self.index_count(type), "seeds")
        native.times = moments = store_times(self._graph, times)
        native.since = since
        require_same_length(seeds=vertices, times=None if times is None else moments)
        return native


def _reopened(origin: Origin, key: str) -> Snapshot:
    return Snapshot(origin.open(write=False).snapshot(key), origin)


def _weights_of_series(series: Any) -> dict[int, float]:
    if series.dtype.kind != "f":
        raise TypeError(
            "a Series of integers may hold vertices or their weights: give series.to_dict() for "
            "weights by vertex, or series.to_numpy() for vertices"
        )
    return dict(series.items())


def _rule(native: Native, call: Call, edge_types: EdgeTypes, **fields: object) -> Native:
    return fill(native, fields | {"edge_types": edge_type_names(edge_types)}, call.monitor)


def _teleports(given: Any) -> tuple[Integers, NDArray[np.float64]]:
    given = _weights_of_series(given) if hasattr(given, "iloc") else given
    is_weighted = isinstance(given, Mapping)
    targets = integers(list(given) if is_weighted else given, "personalize")
    if not len(targets):
        raise InvalidArgumentError("personalize has no vertex")
    return targets, floats(list(given.values()) if is_weighted else np.ones(len(targets)))
