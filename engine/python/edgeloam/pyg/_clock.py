"""What PyG's `time_attr` and its integer times mean in a store."""

from datetime import timedelta
from typing import Any

import numpy as np
import torch

from .._arrays import Integers, integers, to_numpy
from .._errors import InvalidArgumentError, NotFoundError, UnsupportedError
from .._options import store_times
from .._schema import Column
from .._times import STORE_UNIT, UNITS, datetimes_of, ticks_and_digits
from ._attributes import Stored, StoredColumn
from ._graphs import Graph
from ._types import NodeKey, to_tensor


class Seconds(Stored):
    """A type's declared times as RelBench has them: dates as seconds since 1970."""

    def __init__(self, stored: StoredColumn) -> None:
        self.snapshot, self.columns, self._stored = stored.snapshot, stored.columns, stored

    def _seconds(self, ticks: torch.Tensor) -> torch.Tensor:
        return ticks.div(10 ** self.columns[0].time_digits, rounding_mode="floor")

    def whole(self, device: torch.device) -> torch.Tensor:
        return self._seconds(self._stored.whole(device))

    def of_batch(self, rows: Any, indices: torch.Tensor | None) -> torch.Tensor:
        return self._seconds(rows[self.columns[0]])


def require_attribute(argument: str, name: str, stored_name: str, is_stored: bool) -> None:
    what = argument.removesuffix("_attr")
    if not is_stored:
        raise NotFoundError(
            f"{argument} is {name!r}, and the edges have no {what}s: "
            f"create the store with {what}={name!r}"
        )
    # Arrays, and columns that were chosen by number, have no name.
    if stored_name and not stored_name.isdigit() and stored_name.lower() != name.lower():
        raise NotFoundError(f"{argument} is {name!r}, and the store's {what}s are {stored_name!r}")


def require_unedited(graph: Graph, argument: str, name: str | None) -> None:
    for store in graph.view.stores:
        if name is None or name not in store or graph.stored(store, name):
            continue
        key, snapshot = store._key, graph.snapshot
        columns = [one for one in snapshot.schema.columns if graph.types.key_of(one) == key]
        own = [StoredColumn(snapshot, one) for one in columns if one.name == name]
        given = torch.as_tensor(store[name]).detach().cpu()
        if not own or not torch.equal(own[0].whole(given.device), given):
            raise UnsupportedError(
                f"{argument} is {name!r}, which was set or changed in memory, and the sampler goes "
                "by the store's: set it before `create`, or through a Database"
            )


class Clock:
    """The times of vertices or of edges that `time_attr` names."""

    def __init__(self, graph: Graph, name: str) -> None:
        self._graph, self._snapshot, self.name = graph, graph.snapshot, name
        schema = graph.snapshot.schema
        shown = [graph.stored(one, name) for one in graph.view.node_stores if name in one]
        seconds = [one.columns[0] for one in shown if isinstance(one, Seconds)]
        named = [one for one in schema.columns if one.name == name and not one.of_edges]
        has_times = any(type.has_times for type in schema.edge_types)
        is_declared = name in schema.vertex_times.values()
        if named and not seconds and not is_declared and has_times and schema.time_name == name:
            if shown:
                raise InvalidArgumentError(
                    f"time_attr is {name!r}, and both vertices and edges have such a time: to go "
                    "by the edges', delete the vertices' attribute from the data"
                )
            named = []
        self._columns: list[Column] = seconds or named
        self.options = {"vertex_times": name} if named and not seconds else {}
        # Of an integer time: the unit of the column that it is compared with, or else the imported.
        self._digits = max(
            (0 if seconds else one.time_digits for one in self._columns if one.kind == "time"),
            default=None,
        )
        if not self._columns:
            require_attribute("time_attr", name, schema.time_name, has_times)

    def own_times(self, key: NodeKey, nodes: Integers) -> Any:
        """Of seeds that were given none."""
        type = self._graph.types.nodes[key]
        own = [column for column in self._columns if column.type == type]
        if not own:
            whose = "other types" if self._columns else "edges"
            raise InvalidArgumentError(
                f"{self.name!r} is a time of {whose}, so the seeds need input_time"
            )
        times = self._snapshot.gather(own[0].name, nodes, type).reshape(-1)
        if times.dtype.kind == "M" and np.isnat(times).any():
            raise InvalidArgumentError(f"some seeds have no {self.name}: give input_time")
        return times

    def shown(self, times: Any) -> torch.Tensor:
        """The integers that a batch has for these."""
        ticks, digits = ticks_and_digits(times)
        if digits != STORE_UNIT and self._digits is None:
            ticks = (
                store_times(self._snapshot._graph, times) // 10**self._snapshot.schema.time_digits
            )
        elif digits != STORE_UNIT:
            unit = datetimes_of(ticks[:0], self._digits or 0).dtype
            ticks = datetimes_of(ticks, digits).astype(unit).view(np.int64)
        return to_tensor(ticks.copy())

    def for_store(self, times: Any) -> Any:
        """As datetimes, or in the store's unit."""
        schema = self._snapshot.schema
        ticks, digits = ticks_and_digits(times)
        if digits != STORE_UNIT or self._digits is not None:
            return datetimes_of(ticks, (self._digits or 0) if digits == STORE_UNIT else digits)
        scale = 10**schema.time_digits
        limit = np.iinfo(np.int64).max // scale
        if (np.abs(ticks) > limit).any() and schema.time_unit != "unknown":
            raise InvalidArgumentError(
                f"the time {np.abs(ticks).max()} cannot be in the store's unit, which is "
                f"{schema.time_unit} since 1970: give datetimes"
            )
        return ticks.clip(-limit, limit) * scale

    def window_starts(self, ends: Any, lengths: Any) -> Any:
        """`ends` are from `for_store`, and `lengths` from `kept_lengths`."""
        schema = self._snapshot.schema
        if lengths.dtype.kind == "m":
            return (ends if ends.dtype.kind == "M" else self._snapshot.to_datetime(ends)) - lengths
        if ends.dtype.kind == "M":
            unit = schema.time_unit if self._digits is None else UNITS[self._digits // 3]
            return ends - lengths.astype(f"timedelta64[{unit}]")
        lowest, scale = np.iinfo(np.int64).min, 10**schema.time_digits
        lengths = np.minimum(lengths, -(lowest + 1) // scale) * scale
        return np.maximum(ends, lowest + lengths) - lengths


def kept_times(times: Any) -> Any:
    """A copy, as integers or as datetimes."""
    if times is None:
        return None
    ticks, digits = ticks_and_digits(times)
    return ticks.copy() if digits == STORE_UNIT else datetimes_of(ticks, digits)


def kept_lengths(window: Any) -> Any:
    """One length of time or many, as integers or as `timedelta64`."""
    if window is None:
        return None
    lengths = to_numpy(window)
    if lengths.dtype == object and all(isinstance(one, timedelta) for one in lengths.flat):
        lengths = lengths.astype("timedelta64[us]")
    if lengths.dtype.kind != "m":
        lengths = integers(lengths, "time_window").reshape(lengths.shape)
    if not (lengths >= np.zeros((), lengths.dtype)).all():
        raise InvalidArgumentError("time_window is a length of time, which is at least 0")
    return lengths.copy()
