"""The keyword options of calls. None stands for an option's default.

Each takes the fields of its struct in C++ from `_declared`, which the build generates. Only what
Python takes in another form is declared here.
"""

import math
import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypedDict, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from . import _declared, _native
from ._arrays import Integers, floats, integers, require_same_length
from ._errors import InvalidArgumentError
from ._keywords import KEYWORDS, Size
from ._results import BadLine
from ._schema import EdgeTypeName, type_name
from ._times import STORE_UNIT, is_date, ticks_and_digits

Direction = Literal["in", "out"]
# For each hop, or that for each edge type, with None for the types that are not named.
Fanouts = Sequence[int] | Mapping[Any, Sequence[int]]
Ends = tuple[ArrayLike, ArrayLike]
EdgeTypes = EdgeTypeName | list[EdgeTypeName] | None
Native = TypeVar("Native")

_FIELDS = {keyword: field for field, keyword in KEYWORDS.items()}
_USUAL_QUERY = _native.QueryOptions()


class Resources(TypedDict, total=False):
    threads: int | None
    """By default, one for each core."""
    memory: Size | None
    """Bounds all that its calls keep resident at once. By default 80% of what is free."""
    runtime_id: int
    """All in a process that give the same sizes and the same number, unless 0, share them."""


class OpenOptions(Resources, _declared.OpenOptionsFields, total=False):
    """The options of `open`, `Database` and `edgeloam.pyg.load`."""


class ConnectOptions(_declared.ConnectOptionsFields, total=False):
    """The options of `connect`."""


class ImportOptions(Resources, _declared.ImportOptionsFields, total=False):
    """The options of `create` and `Database.append`."""

    weight: Any
    """The name of a column or of an edge attribute; an array; True for a matrix's values.
    With types, it may be a dict by edge type or relation, as may `time` and the ends' columns."""
    time: Any
    """The name of a column or of an attribute, or an array."""
    vertices: Any
    """A file or a table with ids and features, or a dict of them by vertex type."""
    id_column: str | Mapping[str, str] | None
    """The column of `vertices` with the ids. By default "id" or the like, or else the first."""
    source_column: str | Mapping[Any, str] | None
    """A name, or a number from 1. By default the header must make the ends evident."""
    target_column: str | Mapping[Any, str] | None
    """The same, for the edges' targets."""
    vertex_count: int | Mapping[str, int] | None
    """For arrays: the vertices are those from 0 to this less one, so each id is its index."""
    columns: Mapping[str, Any] | None
    """For arrays of one type: features by name, with a row for each vertex from 0 on."""
    on_bad_line: Callable[[BadLine], object] | None
    """Gets a `BadLine` for each row that cannot be read, and the import goes on."""


class ColumnOptions(_declared.ColumnOptionsFields, total=False):
    """The options of `Database.import_column`. An array takes those that are not about tables."""

    type: EdgeTypeName | None
    """The vertex type, or with `of_edges` the edge type."""


class _Stream(TypedDict, total=False):
    stream: int | None
    """The CUDA stream for a GPU's work, such as `torch.cuda.current_stream().cuda_stream`."""


class SampleOptions(_declared.SampleOptionsFields, _Stream, total=False):
    """The options of `Snapshot.sample` and `Snapshot.sample_hop`, which epochs take too."""

    before: Any
    """Admits only what is at or before this time: a datetime, or a number in the store's unit."""
    since: Any
    """Admits only what is at or after this time. Beside `times`, it may have one for each."""
    excluded_edges: Ends | Mapping[Any, Ends] | None
    """The sources and the targets of edges to leave out, or those by edge type."""


class EpochOptions(SampleOptions, _declared.BatchOptionsFields, total=False):
    """The options of `Snapshot.sample_epoch`, which `Snapshot.sample_links` takes too."""

    keep_on_gpu: bool
    """Gives each batch's arrays and columns as `GpuArray`s."""


class LinkOptions(EpochOptions, _declared.LinksFields, total=False):
    """The options of `Snapshot.sample_links`."""


class PageRankOptions(_declared.PageRankOptionsFields, _Stream, total=False):
    """The options of `Snapshot.pagerank`."""

    edge_types: EdgeTypeName | list[EdgeTypeName] | None
    """The edge types that count, by default all. A vertex type that none of them joins scores 0."""


class QueryOptions(_declared.QueryOptionsFields, total=False):
    """Which edges a point query sees."""

    edge_types: EdgeTypes
    """Those that count. By default all do but reverse types, which only show others again."""
    since: Any
    """Admits only what is at or after this time: a date, its text, or one in the store's unit."""
    before: Any
    """Admits only what is at or before this time. An edge type with no times admits all."""


class LocalRankOptions(QueryOptions, _declared.LocalRankOptionsFields, total=False):
    """The options of `Snapshot.local_pagerank`."""


def require_known(options: Mapping[str, object], known: type) -> dict[str, Any]:
    """A copy, less those that are None."""
    for name in options.keys() - known.__annotations__.keys():
        raise TypeError(
            f"there is no option {name!r}; there are {', '.join(known.__annotations__)}"
        )
    return {name: value for name, value in options.items() if value is not None}


def byte_count(size: Size) -> int:
    found = re.fullmatch(r"(\d+\.?\d*) *(?:([kmgt])i?)?b?", str(size).strip().lower())
    count: float = float(found[1]) * 1024 ** " kmgt".index(found[2] or " ") if found else 0
    if not 1 <= count < 2**63:
        raise InvalidArgumentError(f'{size!r} is not a size such as "64KiB" or "1.5GiB"')
    return math.ceil(count)


def fill(
    native: Native, options: Mapping[str, Any], monitor: _native.Monitor | None = None
) -> Native:
    """Sets the field that each option stands for. The monitor gets the progress and the notices."""
    if monitor is not None:
        native.report_to(monitor)  # type: ignore[attr-defined]
    for name, value in options.items():
        field = name if hasattr(native, name) else _FIELDS[name]
        default = getattr(native, field)
        if isinstance(default, np.ndarray):
            value = integers(value, name) if default.dtype == np.int64 else floats(value)
        elif isinstance(default, list) and isinstance(value, str | os.PathLike):
            value = [value]
        elif isinstance(default, dict) and isinstance(value, Mapping):
            value = dict(value)
        elif field.endswith("_bytes"):
            value = byte_count(value)
        try:
            setattr(native, field, value)
        except TypeError:
            raise TypeError(f"{name} cannot be {value!r}") from None
    return native


def take(options: dict[str, Any], known: type) -> dict[str, Any]:
    """Removes and returns those that `known` declares."""
    return {name: options.pop(name) for name in options.keys() & known.__annotations__}


def take_resources(options: dict[str, Any]) -> _native.Resources:
    memory = options.pop("memory", None)
    size = 0 if memory is None else byte_count(memory)
    return _native.Resources(options.pop("threads", 0), size, options.pop("runtime_id", 0))


def native_device(name: object, stream: int | None) -> _native.Device:
    """Also takes PyTorch's devices and their names."""
    return _native.Device(str(name or "auto").replace("cuda", "gpu"), stream or 0)


def store_times(graph: _native.Snapshot, times: Any) -> Integers:
    ticks, digits = ticks_and_digits(times)
    return ticks if digits == STORE_UNIT else graph.times_of(ticks, digits)


def start_times(graph: _native.Snapshot, times: Any) -> Integers:
    """Rounded up, where `store_times` rounds down."""
    if isinstance(times, str):
        return np.array([graph.parse_start_time(times)])
    ticks, digits = ticks_and_digits(times)
    if digits == STORE_UNIT:
        return ticks
    graph.times_of(ticks[:1], digits)  # so that an error names a time as it was given
    return -np.maximum(graph.times_of(-ticks, digits), -np.iinfo(np.int64).max)


def take_starts(graph: _native.Snapshot, options: dict[str, Any]) -> Integers:
    """Removes and returns `since`, where that is one time for each seed or link."""
    return start_times(graph, options.pop("since") if np.ndim(options.get("since", 0)) else None)


def convert_window(graph: _native.Snapshot, options: dict[str, Any]) -> None:
    """Puts `since` and `before` in the store's unit."""
    if isinstance(options.get("before"), str):
        options["before"] = graph.parse_time(options["before"])
    elif is_date(options.get("before")):
        options["before"] = store_times(graph, options["before"]).item()
    if "since" in options:
        starts = start_times(graph, options["since"])
        if len(starts) != 1:
            raise InvalidArgumentError(f"since is one time here, and not {len(starts)}")
        options["since"] = starts.item()


def edge_type_names(chosen: EdgeTypes) -> list[str]:
    if chosen is None:
        return []
    is_one = isinstance(chosen, str) or (isinstance(chosen, tuple) and len(chosen) == 3)
    names: Any = [chosen] if is_one else chosen
    if found := [*map(type_name, names)]:
        return found
    raise InvalidArgumentError("edge_types has no type")


def query_options(graph: _native.Snapshot, options: Mapping[str, Any]) -> _native.QueryOptions:
    if not options:
        return _USUAL_QUERY
    rest = require_known(options, QueryOptions)
    convert_window(graph, rest)
    rest["edge_types"] = edge_type_names(rest.get("edge_types"))
    return fill(_native.QueryOptions(), rest)


def sample_options(
    graph: _native.Snapshot, fanouts: Fanouts, options: Mapping[str, Any]
) -> _native.SampleOptions:
    rest = require_known(options, SampleOptions)
    convert_window(graph, rest)
    native = _native.SampleOptions()
    native.device = native_device(rest.pop("device", None), rest.pop("stream", None))
    by_type = fanouts if isinstance(fanouts, Mapping) else {None: fanouts}
    rest["fanouts"] = by_type.get(None, [])
    rest["fanouts_by_type"] = {type_name(t): one for t, one in by_type.items() if t is not None}
    excluded = rest.pop("excluded_edges", {})
    for type, ends in (excluded if isinstance(excluded, Mapping) else {"": excluded}).items():
        sources, targets = (integers(end, "excluded edges") for end in ends)
        require_same_length(sources=sources, targets=targets)
        native.exclude(sources, targets, type_name(type))
    return fill(native, rest)


def epoch_options(
    graph: _native.Snapshot, fanouts: Fanouts, options: Mapping[str, Any]
) -> tuple[_native.SampleOptions, _native.BatchOptions, bool]:
    """The last is `keep_on_gpu`."""
    rest = require_known(options, EpochOptions)
    on_gpu = rest.pop("keep_on_gpu", False)
    if on_gpu:
        rest.setdefault("device", "gpu")
    batching = take(rest, _declared.BatchOptionsFields)
    return sample_options(graph, fanouts, rest), fill(_native.BatchOptions(), batching), on_gpu
