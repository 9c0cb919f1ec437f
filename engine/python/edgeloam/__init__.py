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
from ._database import Database, connect, create, open, repair, restore, verify
from ._declared import (
    CacheStats,
    CallStats,
    CardStats,
    CompactionSummary,
    DeviceInfo,
    FolderInfo,
    GpuStats,
    Hop,
    ImportSummary,
    RepairReport,
    RowStats,
    SampleStats,
    ServerStats,
    StoreInfo,
)
from ._errors import (
    AlreadyExistsError,
    BadInputError,
    BusyError,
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
from ._options import (
    ColumnOptions,
    ConnectOptions,
    EpochOptions,
    ImportOptions,
    OpenOptions,
    SampleOptions,
)
from ._results import BadLine, Edges, PageRankResult, list_devices, top_k
from ._schema import Column, EdgeType, Schema
from ._snapshot import Snapshot
from ._write_batch import WriteBatch

__version__ = _native.version()

__all__ = [
    "AlreadyExistsError",
    "BadInputError",
    "BadLine",
    "BusyError",
    "CacheStats",
    "CallStats",
    "CardStats",
    "Column",
    "ColumnOptions",
    "CompactionSummary",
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
    "ServerStats",
    "Snapshot",
    "StoreInfo",
    "Subgraph",
    "TooLargeError",
    "UnreachableError",
    "UnsupportedError",
    "WriteBatch",
    "connect",
    "create",
    "list_devices",
    "open",
    "repair",
    "restore",
    "top_k",
    "verify",
]
