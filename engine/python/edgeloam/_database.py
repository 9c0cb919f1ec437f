from __future__ import annotations

import contextlib
import os
from collections.abc import Mapping, Sequence
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _native
from ._array_sources import import_arrays
from ._arrays import native_column, to_numpy
from ._calls import Call, Progress
from ._column_batch import ColumnBatch
from ._declared import (
    BackupSummary,
    CacheStats,
    ColumnUse,
    CompactionSummary,
    GpuStats,
    ImportSummary,
    RepairReport,
    ServerStats,
    ShardSummary,
    StoreInfo,
    StoreStats,
)
from ._errors import InvalidArgumentError, NotFoundError, UnsupportedError
from ._history import AsOf, ChangeFeed, Commit, native_as_of
from ._keywords import PathLike
from ._notebook import schema_html
from ._options import (
    ColumnOptions,
    ConnectOptions,
    ImportOptions,
    OpenOptions,
    Resources,
    fill,
    require_known,
    take_resources,
)
from ._origin import Origin
from ._ranks import ranks
from ._relbench import tables_of_relbench
from ._results import copied
from ._schema import Column, Schema, native_schema, type_name
from ._snapshot import Snapshot
from ._sources import has_files_or_tables, read_tables
from ._streams import is_table, stream_of, table_of
from ._times import as_datetimes
from ._write_batch import WriteBatch

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Database:
    """An open store: one writer, and any number of readers in any process.

    It is safe from many threads. A copy that is pickled, or that a forked child has, only reads,
    unless it is from `connect`. It stays with the store that it opened, and raises `NotFoundError`
    once that has been removed or restored, or another has taken its path.
    """

    def __init__(
        self,
        path: PathLike,
        *,
        write: bool = False,
        distributed: bool = False,
        **options: Unpack[OpenOptions],
    ) -> None:
        self._start(Origin(Path(path).absolute(), options, distributed), write)

    def _start(self, origin: Origin, write: bool, identity: str = "") -> None:
        self._adopt(origin, origin.open(write, identity), write)

    def _adopt(self, origin: Origin, native: _native.Database, write: bool) -> None:
        self._origin = origin
        self._native: _native.Database | None = native
        self._last_identity = self._native.identity()
        self._pid = os.getpid()
        self._opened_to_write = write
        self.imported: ImportSummary | None = None
        """What `create` read."""

    @property
    def path(self) -> Path:
        """The store's folder, as an absolute path."""
        if not isinstance(self._origin.place, Path):
            raise UnsupportedError(f"the store of {self._origin.place} has no folder on this host")
        return self._origin.place

    @property
    def _writes(self) -> bool:
        return self._opened_to_write and self._pid == os.getpid()

    def __repr__(self) -> str:
        if self._origin.is_remote:
            return f"connect({self._origin.place!r})"
        shards = ", distributed=True" if self._origin.is_sharded else ""
        return f"Database({str(self.path)!r}, write={self._writes}{shards})"

    def _repr_html_(self) -> str | None:
        # One shard by itself has no snapshot.
        if self._native is None or (not self._origin.is_sharded and self.info().shards > 1):
            return None
        return schema_html(self.snapshot(), str(self._origin.place))

    def __reduce__(self) -> tuple[Any, ...]:
        native = self._native
        return (_reader_of, (self._origin, native.identity() if native else self._last_identity))

    def __enter__(self) -> Database:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Publishes a writer's commits, and lets another writer in. Snapshots stay valid."""
        native, self._native = self._native, None
        if native:
            if self._pid == os.getpid():  # a child would open the store to find it
                self._last_identity = native.identity()
            native.close()
        self._origin.notify()

    def snapshot(self, key: str | None = None) -> Snapshot:
        """The graph with every commit that has been acknowledged, in any process.

        With a `Snapshot.key`, that very snapshot, which another process must still hold.
        """
        native = self._open().snapshot() if key is None else self._open().snapshot(key)
        self._origin.notify()
        return Snapshot(native, self._origin)

    def snapshot_at(self, **as_of: Unpack[AsOf]) -> Snapshot:
        """The graph as it was at a `tag`, a `commit` or a `time`.

        A tag or the retention must have kept it, unless it is from after the last compaction.
        """
        return Snapshot(self._open().snapshot_at(native_as_of(as_of)), self._origin)

    def changes(self, after_commit: int) -> ChangeFeed:
        """The commits after that one, which must be as recent as for `snapshot_at`."""
        return ChangeFeed(self._open().changes(after_commit))

    def info(self) -> StoreInfo:
        """The store's counts and sizes."""
        return copied(StoreInfo, self._open().info())

    def stats(self) -> StoreStats:
        """Its commits and compactions with their latencies, its memory, and a follower's lag."""
        return copied(StoreStats, self._open().stats())

    def cache_stats(self) -> list[CacheStats]:
        """Since it was opened: "pages" and "rows", for what is read from disk, and "gpu"."""
        return [copied(CacheStats, cache) for cache in self._open().cache_stats()]

    def server_stats(self) -> ServerStats:
        """After `connect`: the requests and caches of the first replica that answers."""
        return copied(ServerStats, self._open().server_stats())

    def gpu_stats(self) -> GpuStats:
        """What the GPUs have cached and copied since the store was opened."""
        return copied(GpuStats, self._open().gpu_stats())

    def backup(
        self,
        path: PathLike,
        *,
        incremental: bool = False,
        progress: Progress = None,
        **as_of: Unpack[AsOf],
    ) -> BackupSummary:
        """Copies the graph and its request ids to a new or empty folder, while a writer may run.

        If it is `incremental`, the folder may hold an earlier backup, which gets what it lacks.
        """
        native, call, state = self._open(), Call(progress), native_as_of(as_of)
        summary = call.run(lambda: native.backup(path, call.monitor, state, incremental))
        return copied(BackupSummary, summary)

    def commit(self, batch: WriteBatch, *, request_id: str | None = None) -> Commit:
        """Atomic, and durable on return. Returns the commit's number, with its `edge_ids`.

        If one of the last 100,000 commits had this `request_id`, it only returns that one's number.
        """
        with batch._use() as edits:
            number, edge_ids = self._writer().commit(edits, request_id or "")
        commit = Commit(number)
        commit.edge_ids = edge_ids
        return commit

    def append(
        self,
        edges: Any = None,
        *,
        request_id: str | None = None,
        progress: Progress = None,
        **options: Unpack[ImportOptions],
    ) -> ImportSummary:
        """Adds files or tables such as `create` takes, all or none, once for a `request_id`.

        They are read as at the import. A vertex that exists takes its new row.
        """
        if not has_files_or_tables(edges):
            raise TypeError(
                "append takes files and tables; commit arrays with WriteBatch.add_edges"
            )
        given = _only_resources(self._origin.options) | options
        append, name = self._writer().append_files, request_id or ""
        summary = read_tables(lambda files, how: append(files, how, name), edges, given, progress)
        return copied(ImportSummary, summary)

    def import_column(
        self, name: str, rows: Any, *, progress: Progress = None, **options: Unpack[ColumnOptions]
    ) -> Column:
        """Adds or replaces a column, as one commit: from a file, a table, or an array by index."""
        rest = require_known(options, ColumnOptions)
        rest["type"] = type_name(rest.get("type"))
        writer, call = self._writer(), Call(progress)
        native = fill(_native.ColumnOptions(), rest, call.monitor)
        if not (isinstance(rows, str | os.PathLike) or is_table(rows) or hasattr(rows, "detach")):
            dates, rows = as_datetimes(rows), to_numpy(rows)
            if rows.ndim == 1 and rows.dtype.kind in "MOTU":
                rows = table_of({name: rows.astype(object) if dates is None else dates})
                native.order = rest.get("order", "index")
        if is_table(rows):
            native.read_table(stream := stream_of(rows))
            index = getattr(stream, "index_names", [])
            if len(index) == 1 and not rest.keys() & {"id_column", "order"}:
                native.id_column = index[0]
            rows = f"the table of {name}"
        if isinstance(rows, str | os.PathLike):
            added = call.run(lambda: writer.import_column(name, rows, native))
        else:
            for option in rest.keys() - {"of_edges", "type", "stored_as"}:
                raise TypeError(
                    f"the option {option!r} is for files and tables, and not for arrays"
                )
            values = native_column(name, rows)
            added = call.run(lambda: writer.import_column(values, native))
        return self.snapshot()._names.column_of(added)

    def import_columns(self, columns: ColumnBatch, *, progress: Progress = None) -> None:
        """Adds or replaces all the batch's columns in one commit, also through a server.

        Vertices or edges beyond a column's last row, such as those that were added meanwhile, have
        no value in it.
        """
        writer, call = self._writer(), Call(progress)
        with columns._turn:
            call.run(lambda: writer.import_columns(columns._columns, call.monitor))

    def tag(self, name: str, snapshot: Snapshot | None = None) -> None:
        """Keeps a snapshot, by default the latest, under a new name until that is dropped."""
        self._writer().tag(name, (snapshot or self.snapshot())._graph)

    def drop_tag(self, name: str) -> None:
        """Frees what only that tag holds."""
        self._writer().drop_tag(name)

    def set_retention(self, seconds: float | timedelta) -> None:
        """From now on, each state stays for that long after the next commit. 0 keeps none."""
        if isinstance(seconds, timedelta):
            seconds = seconds.total_seconds()
        self._writer().set_retention(seconds)

    def restore_to(self, *, progress: Progress = None, **as_of: Unpack[AsOf]) -> int:
        """Commits a return to the state at a `tag`, a `commit` or a `time`, schema included."""
        writer, call, state = self._writer(), Call(progress), native_as_of(as_of)
        return call.run(lambda: writer.restore_to(state, call.monitor))

    def promote(self) -> None:
        """Makes a follower a store of its own, which takes commits. Stop the old primary first."""
        self._writer().promote()

    def publish(self) -> None:
        """Copies all commits to the second copy of the log now, and not within about a second."""
        self._writer().publish()

    def compact(self, *, progress: Progress = None) -> CompactionSummary:
        """Seals the pending edits, erases what was removed, and frees what nothing holds."""
        writer, call = self._writer(), Call(progress)
        return copied(CompactionSummary, call.run(lambda: writer.compact(call.monitor)))

    def _open(self) -> _native.Database:
        native = self._native
        if native is None:
            raise InvalidArgumentError(f"{self._origin.place} is closed")
        self._origin.notify()
        return native

    def _writer(self) -> _native.Database:
        native = self._open()
        if not self._writes and not self._origin.is_remote:
            why = "the process that writes opens it with write=True"
            if self._opened_to_write:
                why = "a forked child does not get its parent's right to write"
            raise InvalidArgumentError(f"{self.path} is open only to read: {why}")
        return native


def _reader_of(origin: Origin, identity: str = "") -> Database:
    database = Database.__new__(Database)
    database._start(origin, write=False, identity=identity)
    return database


def _only_resources(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: options[name] for name in options.keys() & Resources.__annotations__}


def open(
    path: PathLike,
    *,
    write: bool = False,
    distributed: bool = False,
    **options: Unpack[OpenOptions],
) -> Database:
    """Opens a store. A reader changes no file, and has every commit of a writer that crashed.

    With `distributed`, all ranks of `torch.distributed` open a folder of shards, each its own. Any
    rank may then sample and gather by itself. All commit, append and run PageRank together.
    """
    return Database(path, write=write, distributed=distributed, **options)


def write_shards(
    source: PathLike,
    path: PathLike,
    *,
    shards: int,
    only: Sequence[int] = (),
    progress: Progress = None,
    **resources: Unpack[Resources],
) -> ShardSummary:
    """Writes a store, or a folder of shards, as the shards `path`/0, `path`/1 and so on.

    `only` names those to write, so that each machine can write its own.
    """
    call = Call(progress)
    given = {"shards": shards, "only": list(only)}
    own = take_resources(require_known(resources, Resources))
    native = fill(_native.ShardOptions(), given | {"resources": own}, call.monitor)
    return copied(ShardSummary, call.run(lambda: _native.write_shards(source, path, native)))


def connect(addresses: str | Sequence[str], **options: Unpack[ConnectOptions]) -> Database:
    """The store of `edgeloam serve` at "host:port", with the same calls and loaders.

    Of several replicas, all share the queries, and the first takes the writes. Queries run on the
    server's devices. `append`, `import_column`, `backup` and results on a GPU are for its own host.
    `import_columns` works from any.
    """
    given = require_known(options, ConnectOptions)
    for file in given.keys() & {"token_file", "tls_ca"}:
        given[file] = Path(given[file]).absolute()  # Workers may have another working folder.
    place = addresses if isinstance(addresses, str) else ",".join(addresses)
    return _reader_of(Origin(place, given))


def follow(
    path: PathLike,
    primary: str,
    *,
    connect_options: ConnectOptions | None = None,
    progress: Progress = None,
    **options: Unpack[OpenOptions],
) -> Database:
    """Opens a store that a thread keeps current with the server at "host:port".

    A new or empty folder first gets a copy. It takes no commit until `Database.promote`.
    """
    origin, call = Origin(Path(path).absolute(), options), Call(progress)
    to_primary = fill(
        _native.ConnectOptions(), require_known(connect_options or {}, ConnectOptions)
    )
    own = origin.open_options(write=True)
    native = call.run(lambda: _native.Database.follow(path, primary, to_primary, own, call.monitor))
    database = Database.__new__(Database)
    database._adopt(origin, native, write=True)
    return database


def create(
    path: PathLike,
    edges: Any = None,
    *,
    write: bool = False,
    exist_ok: bool = False,
    distributed: bool = False,
    progress: Progress = None,
    **options: Unpack[ImportOptions],
) -> Database:
    """Builds a store in a new or empty folder, and opens it. A failure leaves nothing behind.

    `edges` is one of these:

    - A file, a folder or a list of them, in any format that `edgeloam import` reads.
    - A table of pandas, Polars, DuckDB or Arrow, or anything with `__arrow_c_stream__`.
    - An array of integer ids of the shape (2, E) or (E, 2), or a tuple (sources, targets).
    - A SciPy sparse matrix, whose rows are the sources.
    - A dict of any one of those by (source type, relation, target type).
    - A dict of `Table`s by name, with their keys and times, or a RelBench `Database`.
    - A NetworkX graph, whose attributes become columns.
    - PyG's `Data` or `HeteroData`, whose vertex and edge attributes become columns.
    - A `Schema`, or nothing, for a store with no vertices, which is opened to write.

    With `exist_ok`, a store that is already there is opened as it is, and `edges` is not read. With
    `distributed`, all ranks of `torch.distributed` read the same input, and each keeps its shard.
    """
    summary = None
    is_empty = isinstance(edges, Schema) or (edges is None and options.get("vertices") is None)
    write = write or is_empty
    if exist_ok:
        with contextlib.suppress(NotFoundError):
            resources = _only_resources(require_known(options, ImportOptions))
            return Database(path, write=write, distributed=distributed, **resources)
    if "table_dict" in getattr(edges, "__dict__", ()):
        edges = tables_of_relbench(edges)
    importer = ranks() if distributed else _native
    if is_empty and distributed:
        raise UnsupportedError("for empty shards, create an empty store and shard that")
    if is_empty:
        rest = require_known(options, ImportOptions)
        for option in rest.keys() - {"folders", *Resources.__annotations__}:
            raise TypeError(f"the option {option!r} is not for an empty store: give a Schema")
        _native.Database.create(path, native_schema(edges or Schema()), rest.get("folders", []))
    elif has_files_or_tables(edges):
        read = read_tables(partial(importer.import_files, path), edges, options, progress)
        summary = copied(ImportSummary, read)
    else:
        summary = import_arrays(partial(importer.import_arrays, path), edges, options, progress)
    database = Database(path, write=write, distributed=distributed, **_only_resources(options))
    database.imported = summary
    return database


def preview_import(
    edges: Any = None,
    *,
    store: PathLike | None = None,
    progress: Progress = None,
    **options: Unpack[ImportOptions],
) -> list[ColumnUse]:
    """How `create`, or an append to `store`, would read each column. It stores nothing."""
    if not has_files_or_tables(edges):
        raise TypeError("preview takes files and tables")
    uses = read_tables(
        lambda files, how: _native.preview_import(files, how, store or ""), edges, options, progress
    )
    return [copied(ColumnUse, use) for use in uses]


def verify(
    path: PathLike, *, progress: Progress = None, **resources: Unpack[Resources]
) -> list[str]:
    """Reads every byte of a store, and returns a line for each damaged file."""
    native, call = take_resources(require_known(resources, Resources)), Call(progress)
    return call.run(lambda: _native.verify(path, native, call.monitor))


def repair(
    path: PathLike,
    *,
    backup: PathLike | None = None,
    accept_loss: bool = False,
    progress: Progress = None,
    **resources: Unpack[Resources],
) -> RepairReport:
    """Mends a store from what it keeps twice: its edges, its catalog and its log.

    A damaged file is copied from `backup` if that has the very same one. What cannot be brought
    back is listed in `lost`, and stays damaged unless `accept_loss` gives it up.
    """
    native, call = take_resources(require_known(resources, Resources)), Call(progress)
    report = call.run(lambda: _native.repair(path, backup, accept_loss, native, call.monitor))
    return copied(RepairReport, report)


def restore(
    path: PathLike, *, backup: PathLike, progress: Progress = None, **resources: Unpack[Resources]
) -> None:
    """Replaces the store at `path` by a copy of `backup`, while readers but no writer may run."""
    native, call = take_resources(require_known(resources, Resources)), Call(progress)
    call.run(lambda: _native.restore(path, backup, native, call.monitor))
