"""The plain results of calls."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import Integers, floats

Record = TypeVar("Record")


def copied(record: type[Record], native: object, **others: Any) -> Record:
    """Takes the other fields from those of the same names."""
    names = [field.name for field in dataclasses.fields(record)]  # type: ignore[arg-type]
    return record(**{name: getattr(native, name) for name in names if name not in others}, **others)


@dataclass(frozen=True, kw_only=True)
class BadLine:
    """A row that an import could not read, as `on_bad_line` gets it."""

    message: str
    """The file, the line, the column and the cause."""
    text: str
    """The row itself, with bytes that are not UTF-8 as escapes."""
    header: str
    """The header of its file of edges, or empty if there is none."""
    is_vertex: bool
    """Whether it is from `vertices`, and not from the edges."""


@dataclass(frozen=True, kw_only=True)
class ImportSummary:
    """What `create` or `Database.append` read."""

    vertices: int
    edges: int
    """As stored: an undirected edge counts twice."""
    duplicates_dropped: int
    bad_lines: int


@dataclass(frozen=True, kw_only=True)
class RepairReport:
    """What `repair` did. Both lists are empty for a sound store."""

    mended: list[str]
    """A line for each damaged file that was made whole again."""
    lost: list[str]
    """A line for each run of commits, edges, rows or ids that could not be brought back."""


@dataclass(frozen=True, kw_only=True)
class CompactionSummary:
    """What `Database.compact` sealed."""

    edits: int
    partitions_written: int


@dataclass(frozen=True, kw_only=True)
class FolderInfo:
    """A store's subfolder in one of the `folders` that it was created with."""

    path: Path
    bytes: int


@dataclass(frozen=True, kw_only=True)
class StoreInfo:
    """As `edgeloam info` shows it."""

    format_version: int
    commit: int
    vertices: int
    edges: int
    pending_edits: int
    unpublished_commits: int
    pinned_snapshots: int
    partitions: int
    chunks: int
    chunk_bytes: int
    bytes: int
    reclaimable_bytes: int
    folders: list[FolderInfo]
    """The store's subfolder on each of several drives, in the order in which they were given."""


@dataclass(frozen=True, kw_only=True)
class CacheStats:
    """How often a cache had what was asked of it."""

    name: str
    hits: int
    misses: int


@dataclass(frozen=True, kw_only=True)
class CallStats:
    """A server's requests of one kind, and their latencies."""

    name: str
    requests: int
    failures: int
    median_seconds: float
    p99_seconds: float
    max_seconds: float


@dataclass(frozen=True, kw_only=True)
class ServerStats:
    """As `edgeloam status` shows it."""

    uptime_seconds: float
    connections: int
    leases: int
    refused_connections: int
    calls: list[CallStats]
    caches: list[CacheStats]


@dataclass(frozen=True, kw_only=True)
class GpuStats:
    """The cache's counters, over all GPUs, since the store was opened."""

    cached_bytes: int
    pinned_bytes: int
    hits: int
    uploads: int
    evictions: int
    bytes_uploaded: int
    edit_bytes_uploaded: int
    bytes_streamed: int
    rows_gathered: int
    rows_from_host: int


@dataclass(frozen=True, kw_only=True)
class CardStats:
    """What SmartSSDs did, all together."""

    waves: int
    reads: int
    link_bytes: int
    host_chosen_edges: int
    kernel_edges: int
    pages_checked: int
    kernel_cycles: int


@dataclass(frozen=True, kw_only=True)
class SampleStats:
    """What an epoch has done so far, from `Epoch.stats`."""

    device: str
    batches: int
    sampled_edges: int
    bytes_read: int
    cards: CardStats


@dataclass(frozen=True, eq=False, kw_only=True)
class Edges:
    """One vertex's edges. What their type lacks is 1 for a weight, and else 0."""

    neighbors: Integers
    weights: NDArray[np.float32]
    times: Integers
    ids: Integers


@dataclass(frozen=True, eq=False, kw_only=True)
class PageRankResult:
    """What `Snapshot.pagerank` gives: all scores, or with `top` only the highest."""

    scores: NDArray[np.float64]
    """By vertex index, summing to 1. Empty with `top`."""
    top_vertices: Integers
    """With `top`: indices, the highest score first and equal scores by index. Else empty."""
    top_scores: NDArray[np.float64]
    """The score of each of `top_vertices`."""
    iterations: int
    converged: bool
    device: str
    bytes_uploaded: int


@dataclass(frozen=True, kw_only=True)
class DeviceInfo:
    """An entry of `list_devices`."""

    device: str
    """As the option `device` takes it."""
    available: bool
    detail: str
    """What it is, or why it cannot be used."""


def list_devices() -> list[DeviceInfo]:
    """Every device of this machine, and one entry for each kind that it lacks."""
    return [copied(DeviceInfo, device) for device in _native.list_devices()]


def top_k(scores: ArrayLike, count: int) -> Integers:
    """The indices of the highest scores: highest first, and equal scores by index."""
    return _native.top_k(floats(scores), count)
