"""A store's tables as PyTorch Frame's `TensorFrame`s, which are made for each batch."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch_frame import TensorFrame, stype
from torch_frame.data import MultiEmbeddingTensor, MultiNestedTensor
from torch_frame.data.stats import StatType

from .._arrays import vertex_indices
from .._calls import notify
from .._errors import InvalidArgumentError, NotFoundError, UnsupportedError
from .._schema import Column
from .._snapshot import Snapshot
from . import _frame_columns as kinds
from ._attributes import Stored, StoredColumn
from ._clock import Seconds
from ._data import StoredData, as_stored
from ._statistics import raw_rows
from ._types import storage_of

_CONSTANT = "__const__"  # RelBench's name for the one feature of a table that has only keys


def _usual_stype(snapshot: Snapshot, column: Column) -> stype:
    if column.kind == "number":
        if np.prod(column.shape) > 1:
            return stype.embedding
        return stype.categorical if column.dtype == "bool" else stype.numerical
    if column.kind == "time":
        return stype.timestamp
    first = np.arange(min(snapshot.index_count(str(column.type)), 1000))
    words = [word for word in snapshot.gather(column.name, first, column.type, decode=True) if word]
    if words and all(word.startswith('["') or word == "[]" for word in words):
        return stype.multicategorical
    return stype.categorical if column.kind == "category" else stype.text_embedded


def _frame_column(snapshot: Snapshot, column: Column, kind: stype, embedder: Any) -> Any:
    has_words, is_one = column.kind in ("category", "text"), np.prod(column.shape) == 1
    fits = {
        stype.numerical: (kinds.Numerical, column.kind == "number" and is_one),
        stype.categorical: (kinds.Categorical, is_one),
        stype.multicategorical: (kinds.Multicategorical, has_words),
        stype.timestamp: (kinds.Timestamp, column.kind == "time"),
        stype.embedding: (kinds.Embedding, column.kind == "number"),
        stype.text_embedded: (kinds.EmbeddedText, has_words),
    }
    name = f"the column {column.name!r}" + f" of {column.type!r}" * bool(column.type)
    if kind not in fits:
        raise UnsupportedError(f"{name} cannot be {kind}: there are {', '.join(map(str, fits))}")
    make, does_fit = fits[kind]
    if not does_fit:
        shape = f" in the shape {column.shape}" * bool(column.shape)
        raise InvalidArgumentError(f"{name} is of the kind {column.kind}{shape}, and not {kind}")
    if kind != stype.text_embedded:
        return make(snapshot, column)
    config = embedder.get(column.name) if isinstance(embedder, Mapping) else embedder
    if config is None:
        raise InvalidArgumentError(f"{name} is {kind}, which needs a text_embedder_cfg")
    return make(snapshot, column, config.text_embedder, config.batch_size)


def _joined(parts: list[Any]) -> Any:
    kind = type(parts[0])
    if len(parts) == 1:
        return parts[0]
    is_multi = kind in (MultiNestedTensor, MultiEmbeddingTensor)
    return kind.cat(parts, dim=1) if is_multi else torch.cat(parts, dim=1)


class StoredFrame(Stored):
    """Stands for a table's whole `TensorFrame`. Indexing it reads those rows."""

    needs_host = True

    def __init__(self, snapshot: Snapshot, type: str, parts: list[tuple[stype, Any]]) -> None:
        self.snapshot, self.num_rows = snapshot, snapshot.index_count(type)
        self.columns = tuple(part.column for _, part in parts)
        # PyTorch Frame's order: by name, and embedded text after the other embeddings.
        self._parts: dict[stype, list[Any]] = {kind.parent: [] for kind, _ in parts}
        for kind, part in sorted(
            parts, key=lambda one: (one[0] != one[0].parent, one[1].column.name)
        ):
            self._parts[kind.parent].append(part)
        self.col_names_dict = {
            kind: [part.column.name for part in own] for kind, own in self._parts.items()
        } or {stype.numerical: [_CONSTANT]}
        self.stats = {part.column.name: part.stats for _, part in parts} or {
            _CONSTANT: {StatType.MEAN: 1.0, StatType.STD: 0.0, StatType.QUANTILES: [1.0] * 5}
        }

    def __len__(self) -> int:
        return self.num_rows

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"StoredFrame(num_rows={self.num_rows}, {self.col_names_dict})"

    def __getitem__(self, index: Any) -> TensorFrame:
        if isinstance(index, slice):
            index = np.arange(*index.indices(self.num_rows))
        indices = vertex_indices(index, self.num_rows, "rows")
        return self._frame(
            {one: raw_rows(self.snapshot, one, indices) for one in self.columns}, indices
        )

    def whole(self, device: torch.device) -> "StoredFrame":
        return self

    def of_batch(self, rows: Mapping[Column, torch.Tensor], indices: Any) -> TensorFrame:
        def array(values: torch.Tensor) -> Any:
            return (values.float() if values.dtype == torch.bfloat16 else values).numpy()

        return self._frame({one: array(rows[one]) for one in self.columns}, indices.numpy())

    def _frame(self, rows: Mapping[Column, Any], indices: Any) -> TensorFrame:
        features = {
            kind: _joined([part.features(rows[part.column], indices) for part in own])
            for kind, own in self._parts.items()
        } or {stype.numerical: torch.ones(len(indices), 1, device="cpu")}
        return TensorFrame(features, self.col_names_dict, num_rows=len(indices))


def _stypes_of(
    snapshot: Snapshot, type: str, store: Any, chosen: Mapping[str, Any] | None, has_embedder: bool
) -> dict[Column, stype]:
    columns = (one for one in snapshot.schema.columns if one.type == type and not one.of_edges)
    own = {one.name: one for one in columns if one.name in store}
    for name in own if chosen is None else chosen:
        if name in store and not store._mapping.stored(name):
            raise UnsupportedError(
                f"{name!r} of {type!r} was set or changed in memory, and frames are made from the "
                "store's columns: write it through a Database, or delete the attribute"
            )
    if chosen is None:
        usual = {column: _usual_stype(snapshot, column) for column in own.values()}
        texts = [one for one, kind in usual.items() if kind == stype.text_embedded]
        if texts and not has_embedder:
            names = ", ".join(one.name for one in texts)
            notify(
                f"the frames of {type or 'the graph'} lack {names}: text needs a text_embedder_cfg"
            )
        return {one: kind for one, kind in usual.items() if has_embedder or one not in texts}
    keys = {one.relation for one in snapshot.schema.edge_types if one.source_type == type}
    # RelBench's proposals have the primary key too, of which a store keeps no name.
    if len(unknown := chosen.keys() - own.keys() - keys) > 1:
        raise NotFoundError(f"{type!r} has no columns {sorted(unknown)}, but {list(own)}")
    for name in unknown:
        notify(f"{type!r} has no column {name!r}, which is left out as its primary key")
    return {own[name]: stype(kind) for name, kind in chosen.items() if name in own}


def with_frames(
    data: Any, col_to_stype_dict: Any = None, text_embedder_cfg: Any = None
) -> tuple[StoredData, dict[str, dict[str, dict[StatType, Any]]]]:
    """The graph and the statistics that RelBench's `make_pkey_fkey_graph` gives, from a store.

    Each table then has a `tf` in place of its columns, and one with times has them as `time`, in
    seconds. `col_to_stype_dict` has, for some tables, the semantic type of each column to use. The
    other tables use all their columns, but those that were deleted from `data`.
    It reads each column a few times, a part at a time.
    """
    framed = copy.copy(as_stored(data))
    snapshot, types, chosen = framed.snapshot, framed._types, col_to_stype_dict or {}
    for name in chosen.keys() - types.nodes.keys():
        raise NotFoundError(
            f"col_to_stype_dict has {name!r}, and the tables are {list(types.nodes)}"
        )
    statistics = {}
    for key, type in types.nodes.items():
        store = storage_of(framed, key)
        stypes = _stypes_of(snapshot, type, store, chosen.get(key), text_embedder_cfg is not None)
        parts = [
            (kind, _frame_column(snapshot, column, kind, text_embedder_cfg))
            for column, kind in stypes.items()
        ]
        for name in list(store):
            stored = store._mapping.stored(name)
            if isinstance(stored, StoredColumn) and not stored.of_edges:
                del store[name]
        store.tf = frame = StoredFrame(snapshot, type, parts)
        if time := snapshot.schema.vertex_times.get(type):
            store.time = Seconds(StoredColumn(snapshot, snapshot._names.column(time, type)))
        statistics[key or ""] = frame.stats
    return framed, statistics
