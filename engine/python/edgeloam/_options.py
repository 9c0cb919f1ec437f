"""The keyword options that several calls share. None stands for an option's default."""

import enum
import math
import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypedDict, TypeVar

from numpy.typing import ArrayLike

from . import _native
from ._arrays import integers, require_same_length
from ._errors import InvalidArgumentError
from ._schema import EdgeTypeName, type_name

PathLike = str | os.PathLike[str]
Size = int | str  # bytes, or such as "1.5GiB"; every unit is a power of 1,024
Direction = Literal["in", "out"]
# For each hop, or that for each edge type, with None for the types that are not named.
Fanouts = Sequence[int] | Mapping[Any, Sequence[int]]
Ends = tuple[ArrayLike, ArrayLike]
Native = TypeVar("Native")
Choice = TypeVar("Choice", bound=enum.Enum)


class Resources(TypedDict, total=False):
    threads: int | None
    """By default, one for each core."""
    memory: Size | None
    """Bounds what a call or an epoch adds to resident memory. By default 80% of what is free."""


class OpenOptions(Resources, total=False):
    max_pending_edits: int
    background_compaction: bool
    gpu_cache: Size | None
    xclbin: PathLike
    card_timeout: float


class ImportOptions(Resources, total=False):
    """As the flags of `edgeloam import`."""

    format: str
    delimiter: str | None
    header: bool | None
    source: str | None
    """The name of a column, as are the next two."""
    target: str | None
    type: str | None
    weight: Any
    """The name of a column or of an edge attribute; an array; True for a matrix's values."""
    time: Any
    """The same, but for a matrix."""
    edge_ids: bool
    undirected: bool
    dedup: bool
    vertices: Any
    """A file or a table with ids and features, or a dict of them by vertex type."""
    id_column: str | None
    vertex_count: int | Mapping[str, int] | None
    """For arrays: the vertices are those from 0 to this less one, so each id is its index."""
    columns: Mapping[str, Any] | None
    """For arrays of one type: features by name, with a row for each vertex from 0 on."""
    on_bad_line: Callable[[str, str], object] | None
    """Gets the message and the text of each row that cannot be read, and the import goes on."""
    chunk_size: Size
    partition_size: Size
    folders: Sequence[PathLike]


class ColumnOptions(TypedDict, total=False):
    """As the flags of `edgeloam import-column`. All but the first two are for files."""

    of_edges: bool
    type: EdgeTypeName | None
    dtype: str | None
    order: Literal["auto", "index", "id"]
    id_column: str | None
    skip_unknown: bool
    columns: Sequence[str]
    delimiter: str | None
    header: bool | None


class SampleOptions(TypedDict, total=False):
    direction: Direction
    """By default "in", as in PyTorch Geometric."""
    replace: bool
    weighted: bool
    before: int | None
    """Admits only what is at or before this time; see `Snapshot.parse_time`."""
    vertex_times: str | None
    """A column, whose times count in place of the edges'."""
    latest: bool
    excluded: Ends | Mapping[Any, Ends] | None
    """The sources and the targets of edges to leave out, or those by edge type."""
    disjoint: bool
    subgraph: Literal["directed", "bidirectional", "induced"]
    edge_ids: bool
    vertex_ids: bool
    columns: Sequence[str]
    """Come with a row for each vertex or edge; `seed_columns`, for the seeds alone."""
    seed_columns: Sequence[str]
    random_seed: int
    epoch: int
    device: str | None
    """Such as "cpu", "gpu", "gpu:1" or "smartssd"."""
    stream: int | None
    """The CUDA stream for a GPU's work, such as `torch.cuda.current_stream().cuda_stream`."""


class EpochOptions(SampleOptions, total=False):
    batch_size: int
    shuffle: bool
    drop_last: bool
    rank: int
    """Of `ranks` trainers, which get equally many batches."""
    ranks: int
    skip: int
    """Resumes after this many batches."""
    keep_on_gpu: bool
    """Gives each batch's arrays and columns as `GpuArray`s."""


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


def choose(choices: type[Choice], text: str, what: str) -> Choice:
    names = {member.name.lower(): member for member in choices}
    if text not in names:
        raise InvalidArgumentError(f"{what} is one of {', '.join(names)}, not {text!r}")
    return names[text]


def fill(native: Native, options: Mapping[str, Any]) -> Native:
    """Sets the fields that have the options' names."""
    for name, value in options.items():
        default = getattr(native, name)
        if isinstance(default, enum.Enum):
            value = choose(type(default), value, name)
        elif isinstance(default, list) and isinstance(value, str | os.PathLike):
            value = [value]
        elif name in ("gpu_cache", "chunk_size", "partition_size"):
            value = byte_count(value)
        try:
            setattr(native, name, value)
        except TypeError:
            raise TypeError(f"{name} cannot be {value!r}") from None
    return native


def take_resources(options: dict[str, Any]) -> _native.Resources:
    memory = options.pop("memory", None)
    return _native.Resources(options.pop("threads", 0), 0 if memory is None else byte_count(memory))


def open_options(
    options: Mapping[str, Any], write: bool, monitor: _native.Monitor
) -> _native.OpenOptions:
    rest = require_known(options, OpenOptions)
    rest["resources"] = take_resources(rest)
    return fill(_native.OpenOptions(write, monitor), rest)


def native_device(name: object, stream: int | None) -> _native.Device:
    """Also takes PyTorch's devices and their names."""
    return _native.Device(str(name or "auto").replace("cuda", "gpu"), stream or 0)


def sample_options(fanouts: Fanouts, options: Mapping[str, Any]) -> _native.SampleOptions:
    rest = require_known(options, SampleOptions)
    native = _native.SampleOptions()
    native.device = native_device(rest.pop("device", None), rest.pop("stream", None))
    by_type = fanouts if isinstance(fanouts, Mapping) else {None: fanouts}
    rest["fanouts"] = by_type.get(None, [])
    rest["fanouts_by_type"] = {type_name(t): one for t, one in by_type.items() if t is not None}
    excluded = rest.pop("excluded", {})
    for type, ends in (excluded if isinstance(excluded, Mapping) else {"": excluded}).items():
        sources, targets = (integers(end, "excluded edges") for end in ends)
        require_same_length(sources=sources, targets=targets)
        native.exclude(sources, targets, type_name(type))
    return fill(native, rest)


def epoch_options(
    fanouts: Fanouts, options: Mapping[str, Any]
) -> tuple[_native.SampleOptions, _native.BatchOptions, bool]:
    """The last is `keep_on_gpu`."""
    rest = require_known(options, EpochOptions)
    on_gpu = rest.pop("keep_on_gpu", False)
    if on_gpu:
        rest.setdefault("device", "gpu")
    batching = {name: rest.pop(name) for name in rest.keys() - SampleOptions.__annotations__.keys()}
    return sample_options(fanouts, rest), fill(_native.BatchOptions(), batching), on_gpu
