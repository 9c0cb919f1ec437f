"""Inference over a whole graph, layer by layer, with no layer's output in memory.

Each layer's output is a column of a scratch store, which shares the budget of the graph's store. So
all layers see one snapshot, and nobody else sees a thing until the last output is committed.
"""

import functools
import itertools
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch_geometric.nn.models.basic_gnn import BasicGNN

from .._arrays import Integers
from .._batches import Subgraph
from .._column_batch import ColumnBatch
from .._database import Database, _only_resources, create
from .._errors import (
    AlreadyExistsError,
    ConflictError,
    InvalidArgumentError,
    NotFoundError,
    OutOfMemoryError,
    TooLargeError,
    UnsupportedError,
)
from .._keywords import PathLike
from .._options import byte_count
from .._schema import Column, numpy_dtype
from .._snapshot import Snapshot
from ._evaluation import Evaluation
from ._types import NodeKey, Types, to_tensor

Layer = Callable[..., Any]
# By the key of a vertex type: where its input to a layer is.
Inputs = dict[NodeKey, tuple[Snapshot, Column]]

_USUAL_BATCH_BYTES = 256 << 20
_MOST_HOPS = 3


@dataclass(frozen=True)
class _Part:
    """Some vertices of one type with all their neighbors, as a layer takes them."""

    key: NodeKey
    seeds: Integers
    x: dict[NodeKey, torch.Tensor]
    edge_index: dict[Any, torch.Tensor]
    edge_values: dict[str, dict[Any, torch.Tensor]]  # by the layer's keyword


@dataclass(frozen=True)
class _Setting:
    """What all layers' passes share."""

    graph: Snapshot
    device: torch.device
    batch_bytes: int
    edge_columns: dict[str, dict[Any, Column]]  # by the layer's keyword, and by edge type
    evaluation: Evaluation


class _Pass:
    """One layer's pass over the graph."""

    def __init__(self, setting: _Setting, layer: Layer, inputs: Inputs) -> None:
        self._graph, self._types = setting.graph, Types(setting.graph)
        self._setting, self._layer, self._inputs = setting, layer, inputs
        # An edge type whose source has no input sends no message.
        self._followed = {
            key: type for key, type in self._types.edges.items() if key is None or key[0] in inputs
        }
        of_edges = [one for own in setting.edge_columns.values() for one in own.values()]
        columns = [one for _, one in inputs.values()] + of_edges
        widest = max(int(np.prod(one.shape)) * numpy_dtype(one).itemsize for one in columns)
        self._most_edges = max(setting.batch_bytes // (2 * widest + 48), 1)

    def _sample(self, key: NodeKey, seeds: Integers, fanouts: list[int], most: int = 0) -> Subgraph:
        by_type = {
            type.name: fanouts if name in self._followed else [0] * len(fanouts)
            for name, type in self._types.edges.items()
        }
        type, has_ids = self._types.nodes[key], bool(self._setting.edge_columns)
        return self._graph.sample(seeds, by_type, type, max_edges=most, edge_ids=has_ids)

    def _part(self, key: NodeKey, seeds: Integers, batch: Subgraph) -> _Part:
        starts = dict(
            zip(self._types.nodes, itertools.pairwise(batch.vertex_type_starts), strict=True)
        )
        x = {}
        for node, (store, column) in self._inputs.items():
            indices = batch.vertices[slice(*starts[node])]
            x[node] = to_tensor(store.gather(column.name, indices, column.type), column)
        edge_index = {}
        values: dict[str, dict[Any, torch.Tensor]] = {one: {} for one in self._setting.edge_columns}
        for edge, part in zip(
            self._types.edges, itertools.pairwise(batch.edge_type_starts), strict=True
        ):
            if edge in self._followed and edge in self._types.shown_edges:
                ends = np.stack([batch.neighbors[slice(*part)], batch.expanded[slice(*part)]])
                firsts = [[starts[edge and edge[end]][0]] for end in (0, 2)]
                edge_index[edge] = to_tensor(ends - np.array(firsts))
                for keyword, columns in self._setting.edge_columns.items():
                    if of_edges := columns.get(edge):
                        ids = batch.edge_ids[slice(*part)]
                        rows = self._graph.gather(of_edges.name, ids, of_edges.type)
                        values[keyword][edge] = to_tensor(rows, of_edges)
        return _Part(key, seeds, x, edge_index, values)

    def _output(self, part: _Part) -> torch.Tensor | None:
        def given(by_type: dict[Any, torch.Tensor]) -> Any:
            moved = {key: value.to(self._setting.device) for key, value in by_type.items()}
            return moved if self._types.is_hetero else moved[None]

        keywords = {name: given(own) for name, own in part.edge_values.items()}
        out = self._layer(given(part.x), given(part.edge_index), **keywords)
        out = out.get(part.key) if self._types.is_hetero else out
        return None if out is None else out[: len(part.seeds)].cpu()

    def _with_neighbors(self, key: NodeKey, vertices: Integers) -> Integers:
        """A few of them at random, of which as many as can be have an edge to follow."""
        random = np.random.default_rng(0)
        some = vertices[random.choice(len(vertices), min(len(vertices), 4096), replace=False)]
        batch = self._sample(key, some, [1])
        linked = batch.vertices[np.unique(batch.expanded)][:128]
        return linked if len(linked) else some[:128]

    def _hops_seen(self, key: NodeKey, vertices: Integers) -> int | None:
        """How far the layer looks, such as 2 if it divides by the neighbors' degrees.

        It is tried on small samples of ever more hops. None if it gives the type no output.
        """
        seeds, evaluation = self._with_neighbors(key, vertices), self._setting.evaluation
        evaluation.divides_by_degrees, before = False, None
        for hops in range(1, _MOST_HOPS + 2):
            out = self._output(self._part(key, seeds, self._sample(key, seeds, [3] * hops)))
            if out is None:
                return None
            if before is not None and _are_alike(out, before):
                return max(hops - 1, 2 * evaluation.divides_by_degrees)
            before = out
        raise UnsupportedError(
            f"a layer's output for a vertex depends on more than {_MOST_HOPS} hops, on the rest of "
            "its batch or on chance, so it cannot be computed a part of the graph at a time"
        )

    def _parts(self, key: NodeKey, vertices: Integers, hops: int) -> Iterator[_Part]:
        step = min(1024, self._most_edges)
        while len(seeds := vertices[:step]):
            try:
                batch = self._sample(key, seeds, [-1] * hops, self._most_edges * (len(seeds) > 1))
            except (OutOfMemoryError, TooLargeError):
                if len(seeds) == 1:
                    raise
                step = len(seeds) // 2
                continue
            vertices = vertices[step:]
            filled = (len(batch.neighbors) + len(seeds)) / self._most_edges
            step = max(int(len(seeds) * min(0.7 / filled, 2)), 1 + (filled < 0.35))
            yield self._part(key, seeds, batch)

    def outputs(self) -> Iterator[tuple[NodeKey, torch.Tensor]]:
        """Each type's rows by index, in parts. A removed vertex gets zeros."""
        for key, type in self._types.nodes.items():
            vertices = self._graph.vertices(type)
            hops = self._hops_seen(key, vertices) if len(vertices) else None
            if hops is None:
                continue
            done, parts = 0, self._parts(key, vertices, hops)
            with ThreadPoolExecutor(1, "edgeloam") as reader:  # It works beside the layer.
                ahead = reader.submit(next, parts, None)
                while part := ahead.result():
                    ahead = reader.submit(next, parts, None)
                    out = self._output(part)
                    assert out is not None
                    yield from ((key, rows) for rows in _by_index(out, part.seeds, done))
                    done = int(part.seeds[-1]) + 1
            yield from ((key, rows) for rows in _zeros(out, self._graph.index_count(type) - done))


def _are_alike(rows: torch.Tensor, others: torch.Tensor) -> bool:
    """But for rounding, which goes by each row's own size."""
    noise = max(8 * torch.finfo(rows.dtype).eps, 2e-3) if rows.is_floating_point() else 0
    one, other = (own.double().nan_to_num().reshape(len(own), -1) for own in (rows, others))
    return bool(((one - other).abs() <= noise * one.abs().amax(dim=1, keepdim=True)).all())


def _zeros(like: Any, count: int) -> Iterator[torch.Tensor]:
    for first in range(0, count, 4096):
        yield like.new_zeros(min(4096, count - first), *like.shape[1:])


def _by_index(rows: torch.Tensor, indices: Integers, first: int) -> Iterator[torch.Tensor]:
    """Fills the gaps that removed vertices leave, from the index `first` on."""
    breaks = [0, *(np.flatnonzero(np.diff(indices) > 4096) + 1).tolist(), len(indices)]
    for begin, end in itertools.pairwise(breaks):
        low, high = int(indices[begin]), int(indices[end - 1]) + 1
        yield from _zeros(rows, low - first)
        if high - low == end - begin:
            yield rows[begin:end]
        else:
            spread = rows.new_zeros(high - low, *rows.shape[1:])
            yield spread.index_copy_(0, to_tensor(indices[begin:end] - low), rows[begin:end])
        first = high


def _layers_of(model: Any) -> tuple[list[Layer], list[torch.nn.Module]]:
    if isinstance(model, BasicGNN):
        if model.jk_mode not in (None, "last"):
            raise UnsupportedError(f"a model with jk={model.jk_mode!r} needs all layers at once")

        def layer(number: int, x: torch.Tensor, edge_index: torch.Tensor, **of_edges: Any) -> Any:
            # PyG's own call passes on no values of edges.
            with model.convs[number].register_forward_pre_hook(
                lambda _, arguments, keywords: (arguments, keywords | of_edges), with_kwargs=True
            ):
                return model.inference_per_layer(number, x, edge_index, len(x))

        return [functools.partial(layer, number) for number in range(model.num_layers)], [model]
    if not isinstance(model, Sequence | torch.nn.ModuleList) or not len(model):
        raise TypeError("give a model such as GraphSAGE, or a list with a function for each layer")
    owners = (getattr(layer, "__self__", layer) for layer in model)
    return list(model), [one for one in owners if isinstance(one, torch.nn.Module)]


def _named(graph: Snapshot, types: Types, name: str) -> Inputs:
    columns = (one for one in graph.schema.columns if one.name == name and not one.of_edges)
    return {types.node_key(str(column.type)): (graph, column) for column in columns}


def _edge_columns(
    model: Any, graph: Snapshot, types: Types, **names: str | bool | None
) -> dict[str, dict[Any, Column]]:
    columns, found = [one for one in graph.schema.columns if one.of_edges], {}
    for keyword, name in names.items():
        if name:
            found[keyword] = {types.key_of(one): one for one in columns if one.name == name}
            if not found[keyword]:
                raise NotFoundError(f"{keyword} is {name!r}, and the edges have no such column")
        elif name is None and getattr(model, f"supports_{keyword}", False):
            has_weights = keyword == "edge_weight" and graph.schema.edge_types[0].has_weights
            if has_weights or any(one.name == keyword for one in columns):
                raise InvalidArgumentError(
                    f"the model may need {keyword}: name its column, or say {keyword}=False"
                )
    return found


def _check_replaceable(
    old: Inputs, key: NodeKey, rows: torch.Tensor, stored_as: str | None
) -> None:
    """Before the last pass, and not after it."""
    if key not in old:
        return
    column = old[key][1]
    dtype = "float32" if stored_as else str(rows.dtype).removeprefix("torch.")
    if (column.dtype, np.prod(column.shape), column.stored_as) != (
        dtype,
        rows[0].numel(),
        stored_as,
    ):
        raise AlreadyExistsError(
            f"the column {column.name!r} has rows of {column.shape} {column.dtype}, which rows of "
            f"{tuple(rows.shape[1:])} {dtype} cannot replace: choose another name"
        )


def _check_same_vertices(graph: Snapshot, latest: Snapshot) -> None:
    """An index means one vertex for good, unless the store has gone back to an earlier state."""
    for type in graph.schema.vertex_types:
        for last in graph.vertices(type)[-1:].tolist():
            is_same = type in latest.schema.vertex_types and last < latest.index_count(type)
            if not is_same or (
                latest.has_index(last, type) and latest.id_of(last, type) != graph.id_of(last, type)
            ):
                raise ConflictError("the store has other vertices now than when inference began")


def infer(
    model: Any,
    database: Database,
    column: str,
    *,
    features: str = "x",
    edge_weight: str | bool | None = None,
    edge_attr: str | bool | None = None,
    snapshot: Snapshot | None = None,
    device: Any = None,
    stored_as: str | None = None,
    scratch_folder: PathLike | None = None,
) -> None:
    """Runs a model with every neighbor of every vertex, and commits its output as a column.

    `model` is one of PyG's `GraphSAGE`, `GCN`, `GAT` and the like, or a list with a function
    `layer(x, edge_index)` for each layer. With types, those take and give dicts, and all types'
    outputs are one commit. `database` is open to write, or is from `connect`. `edge_weight` and
    `edge_attr` name columns of the edges, which each layer gets under those keywords.

    All layers see `snapshot`, by default the latest. A vertex that is added meanwhile has no value.
    `device` is by default the model's, or for plain functions the CPU.
    `stored_as` keeps the output in fewer bytes. The outputs wait
    in `scratch_folder`, by default beside the store, or with a server in the system's own.
    """
    layers, modules = _layers_of(model)
    if not isinstance(database, Database):
        raise TypeError("infer writes to a Database: give it edgeloam.open(path, write=True)")
    database._writer()
    graph = snapshot or database.snapshot()
    types, origin = Types(graph), graph._origin
    inputs = _named(graph, types, features)
    if not inputs:
        raise NotFoundError(f"the vertices have no column {features!r}: name theirs with features=")
    parameters = (one for module in modules for one in module.parameters())
    device = torch.device(device or next((one.device for one in parameters), "cpu"))
    resources = _only_resources(origin.options)
    budget = resources.get("memory")
    batch_bytes = min(byte_count(budget) // 8, _USUAL_BATCH_BYTES) if budget else _USUAL_BATCH_BYTES
    folder = scratch_folder or origin.options.get("scratch_folder")
    folder = folder or (None if origin.is_remote else Path(origin.place).parent)

    edge_columns = _edge_columns(model, graph, types, edge_weight=edge_weight, edge_attr=edge_attr)
    with (
        torch.no_grad(),
        Evaluation(modules) as evaluation,
        tempfile.TemporaryDirectory(prefix=".edgeloam-", dir=folder) as scratch,
    ):
        setting = _Setting(graph, device, batch_bytes, edge_columns, evaluation)
        for number, layer in enumerate(layers, 1):
            is_last, outputs = number == len(layers), ColumnBatch(scratch)
            old, counts = _named(database.snapshot(), types, column), dict[str, int]()
            for key, rows in _Pass(setting, layer, inputs).outputs():
                type = types.nodes[key]
                if is_last and type not in counts:
                    _check_replaceable(old, key, rows, stored_as)
                counts[type] = graph.index_count(type)
                outputs.append(column, rows, type, stored_as=stored_as if is_last else None)
            if not counts:
                raise InvalidArgumentError(f"layer {number} gives no vertex an output")
            if not is_last:
                inputs = _stored(Path(scratch), number, outputs, counts, types, resources)
        _check_same_vertices(graph, database.snapshot())
        database.import_columns(outputs)


def _stored(
    scratch: Path,
    number: int,
    outputs: ColumnBatch,
    counts: Mapping[str, int],
    types: Types,
    resources: dict[str, Any],
) -> Inputs:
    """A layer's outputs in a store of their own, in place of those before."""
    shutil.rmtree(scratch / str(number - 1), ignore_errors=True)
    first, no_edges = next(iter(counts)), (list[int](), list[int]())
    with create(
        scratch / str(number),
        {(first, "to", first): no_edges} if first else no_edges,
        vertex_count=dict(counts),
        write=True,
        progress=False,
        **resources,
    ) as store:
        store.import_columns(outputs, progress=False)
        snapshot = store.snapshot()
    return _named(snapshot, types, snapshot.schema.columns[0].name)
