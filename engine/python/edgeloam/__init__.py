"""An embedded graph store for sampling and ranking graphs that outgrow their RAM.

Start at `create`, `open` and `connect`. `edgeloam.pyg` has the loaders for PyTorch Geometric.
"""

import contextlib as _contextlib

# A process has one OpenSSL. Python's own, as conda's, may be newer than the one that we link.
with _contextlib.suppress(ImportError):
    import ssl as _ssl  # noqa: F401

from . import _native
from ._batches import Epoch, RowBatch, RowLoader, Subgraph
from ._calls import Notice, Progress
from ._column_batch import ColumnBatch
from ._conversions import ArrowStream
from ._database import (
    Database,
    connect,
    create,
    follow,
    open,
    preview_import,
    repair,
    restore,
    verify,
    write_shards,
)
from ._declared import (
    BackupSummary,
    CacheStats,
    CallStats,
    CardStats,
    ColumnUse,
    CompactionSummary,
    DeviceInfo,
    FolderInfo,
    GpuStats,
    Hold,
    Hop,
    ImportSummary,
    RepairReport,
    RowStats,
    SampleStats,
    ServerStats,
    ShardSummary,
    StoreInfo,
    StoreStats,
    Traffic,
)
from ._errors import (
    AlreadyExistsError,
    BadInputError,
    BusyError,
    ConflictError,
    CorruptionError,
    DeviceFailureError,
    DeviceUnavailableError,
    Error,
    InvalidArgumentError,
    IoError,
    NewerFormatError,
    NotFoundError,
    OutOfMemoryError,
    PermissionDeniedError,
    TooLargeError,
    UnreachableError,
    UnsupportedError,
)
from ._gpu import GpuArray
from ._history import AsOf, Change, ChangeBatch, ChangeFeed, Commit
from ._notebook import Drawing
from ._options import (
    ColumnOptions,
    ConnectOptions,
    EpochOptions,
    ImportOptions,
    OpenOptions,
    QueryOptions,
    SampleOptions,
)
from ._point_results import EdgeList, EdgePage, LocalRanks, Neighborhood, ShortestPath, VertexList
from ._ranks import traffic
from ._results import BadLine, Edges, PageRankResult, list_devices, top_k
from ._schema import Column, EdgeType, Schema
from ._snapshot import Snapshot
from ._sources import Table
from ._write_batch import SchemaOptions, WriteBatch

__version__ = _native.version()

__all__ = [
    "AlreadyExistsError",
    "ArrowStream",
    "Drawing",
    "EdgeList",
    "EdgePage",
    "LocalRanks",
    "Neighborhood",
    "ShortestPath",
    "VertexList",
    "QueryOptions",
    "AsOf",
    "BackupSummary",
    "BadInputError",
    "BadLine",
    "BusyError",
    "CacheStats",
    "CallStats",
    "CardStats",
    "Change",
    "ChangeBatch",
    "ChangeFeed",
    "Column",
    "ColumnBatch",
    "ColumnOptions",
    "ColumnUse",
    "Commit",
    "CompactionSummary",
    "ConflictError",
    "ConnectOptions",
    "CorruptionError",
    "Database",
    "DeviceFailureError",
    "DeviceInfo",
    "DeviceUnavailableError",
    "EdgeType",
    "Edges",
    "Epoch",
    "EpochOptions",
    "Error",
    "FolderInfo",
    "GpuArray",
    "GpuStats",
    "Hold",
    "Hop",
    "ImportOptions",
    "ImportSummary",
    "InvalidArgumentError",
    "IoError",
    "NewerFormatError",
    "NotFoundError",
    "Notice",
    "OpenOptions",
    "OutOfMemoryError",
    "PageRankResult",
    "PermissionDeniedError",
    "Progress",
    "RepairReport",
    "RowBatch",
    "RowLoader",
    "RowStats",
    "SampleOptions",
    "SampleStats",
    "Schema",
    "SchemaOptions",
    "ServerStats",
    "ShardSummary",
    "Snapshot",
    "StoreInfo",
    "StoreStats",
    "Subgraph",
    "Table",
    "TooLargeError",
    "Traffic",
    "UnreachableError",
    "UnsupportedError",
    "WriteBatch",
    "connect",
    "create",
    "follow",
    "list_devices",
    "open",
    "preview_import",
    "repair",
    "restore",
    "write_shards",
    "top_k",
    "traffic",
    "verify",
]
