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
from ._results import BadLine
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
    """The options of `open`, `Database` and `edgeloam.pyg.load`."""

    max_pending_edits: int
    """A commit that finds this many edits pending waits for a compaction."""
    background_compaction: bool
    """Whether a writer compacts on a thread of its own. By default it does."""
    gpu_cache: Size | None
    """What each GPU may keep of the store. By default three quarters of what is free."""
    xclbin: PathLike
    """The sampling kernel for a SmartSSD, in place of the installed one."""
    card_timeout: float
    """Seconds that one run of a SmartSSD's kernel may take. By default 20, or 600 for its RTL."""


class ConnectOptions(TypedDict, total=False):
    """The options of `connect`."""

    token_file: PathLike | None
    """Holds the server's token."""
    tls_ca: PathLike | None
    """The server's certificate or its authority's. It turns TLS on for loopback; any other address
    always has TLS, and with no file the system's authorities."""
    timeout: float
    """Seconds that a call goes on trying a server that is away (10); a quarter more if frozen."""


class ImportOptions(Resources, total=False):
    """As the flags of `edgeloam import`."""

    format: str
    """Such as "csv", "mtx", "npz", "parquet" or "arrow". By default the file shows it."""
    delimiter: str | None
    """Overrides the format's separator. A space stands for any run of spaces and tabs."""
    header: bool | None
    """Whether the first row names the columns. By default the first rows decide."""
    source_column: str | None
    """The name, or the number from 1 as text, of the column with the edges' sources."""
    target_column: str | None
    """The name, or the number from 1 as text, of the column with the edges' targets."""
    type_column: str | None
    """The name, or the number from 1 as text, of the column with each edge's relation."""
    weight: Any
    """The name of a column or of an edge attribute; an array; True for a matrix's values."""
    time: Any
    """The name of a column or of an attribute, or an array."""
    edge_ids: bool
    """Stores each edge's id, which samples can return and edge columns need."""
    edge_id_column: str | None
    """The column with the id that each edge is to keep. By default the one that export wrote."""
    undirected: bool
    """Stores each edge in both directions, and a self loop once."""
    dedup: bool
    """Keeps the first of each set of parallel edges."""
    vertices: Any
    """A file or a table with ids and features, or a dict of them by vertex type."""
    id_column: str | None
    """The column of `vertices` with the ids. By default "id" or the like, or else the first."""
    vertex_count: int | Mapping[str, int] | None
    """For arrays: the vertices are those from 0 to this less one, so each id is its index."""
    columns: Mapping[str, Any] | None
    """For arrays of one type: features by name, with a row for each vertex from 0 on."""
    on_bad_line: Callable[[BadLine], object] | None
    """Gets a `BadLine` for each row that cannot be read, and the import goes on."""
    chunk_size: Size
    """The unit in which edges travel to a device: a multiple of 4 KiB, by default 4 MiB."""
    partition_size: Size
    """About how large a partition's file is, by default 32 MiB."""
    folders: Sequence[PathLike]
    """Deals the partitions among these existing folders, such as one on each drive."""


class ColumnOptions(TypedDict, total=False):
    """As the flags of `edgeloam import-column`. An array takes only `of_edges` and `type`."""

    of_edges: bool
    """Whether the rows are by edge id, and not by vertex."""
    type: EdgeTypeName | None
    """The vertex type, or with `of_edges` the edge type."""
    dtype: str | None
    """What to store. By default an array's own, and for text float32 or int64."""
    order: Literal["auto", "index", "id"]
    """Whether row i is for the index i or for the id i, where no column has the ids."""
    id_column: str | None
    """Joins the rows to the graph by the ids in this column."""
    skip_unknown: bool
    """Passes over the rows of ids that the graph lacks, with a notice."""
    value_columns: Sequence[str]
    """The columns to read: names, numbers or ranges such as "2-101". By default all but the id."""
    delimiter: str | None
    """Overrides the separator. A space stands for any run of spaces and tabs."""
    header: bool | None
    """Whether the first row names the columns. By default the first rows decide."""


class SampleOptions(TypedDict, total=False):
    """The options of `Snapshot.sample` and `Snapshot.sample_hop`, which epochs take too."""

    direction: Direction
    """Which edges of a vertex to follow. By default "in", as in PyTorch Geometric."""
    replace: bool
    """Whether one edge may be drawn twice for a vertex."""
    weighted: bool
    """Draws in proportion to the weights, and never an edge of weight 0."""
    before: int | None
    """Admits only what is at or before this time; see `Snapshot.parse_time`."""
    vertex_times: str | None
    """A column, whose times count in place of the edges'."""
    latest: bool
    """Takes the latest of what is admitted, as many as the fan-out."""
    excluded_edges: Ends | Mapping[Any, Ends] | None
    """The sources and the targets of edges to leave out, or those by edge type."""
    disjoint: bool
    """Gives each seed a subgraph of its own, in which a vertex may recur."""
    subgraph: Literal["directed", "bidirectional", "induced"]
    """The edges that were drawn, those and their reverses, or all between the vertices."""
    max_edges: int | None
    """A batch with more edges raises `TooLargeError`. Draws that are then ruled out may count."""
    edge_ids: bool
    """Whether a batch comes with its edges' ids."""
    vertex_ids: bool
    """Whether a batch comes with its vertices' ids."""
    columns: Sequence[str]
    """Columns that come with a batch, with a row for each of its vertices or edges."""
    seed_columns: Sequence[str]
    """Columns that come with a batch, with a row for each seed."""
    random_seed: int
    """The same seed gives the same sample, on every device."""
    epoch: int
    """Gives each pass over the data its own draws and its own shuffle."""
    device: str | None
    """Such as "cpu", "gpu", "gpu:1" or "smartssd"."""
    stream: int | None
    """The CUDA stream for a GPU's work, such as `torch.cuda.current_stream().cuda_stream`."""


class EpochOptions(SampleOptions, total=False):
    """The options of `Snapshot.sample_epoch` and `Snapshot.sample_links`."""

    batch_size: int
    """Seeds or links in a batch, by default 1,024."""
    shuffle: bool
    """Takes the seeds or links in an order that `random_seed` and `epoch` decide."""
    drop_last: bool
    """Leaves out the last batch of each rank, unless all of those are full."""
    rank: int
    """This trainer's number among `ranks`, from 0."""
    ranks: int
    """How many trainers share the epoch, in equally many batches."""
    skip: int
    """Resumes after this many of the rank's batches."""
    step: int
    """Takes every step-th of the rank's batches, from `skip` on."""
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
    names = {name.lower(): member for name, member in choices.__members__.items()}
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
    excluded = rest.pop("excluded_edges", {})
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
