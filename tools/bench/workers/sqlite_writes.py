"""SQLite in WAL mode with full syncs. Edges have an index for each direction, and start empty."""

import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np

from workers.protocol import Message, bytes_written, serve


def connect(request: Message) -> closing[sqlite3.Connection]:
    database = sqlite3.connect(request["store"], timeout=600)
    database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")
    return closing(database)


def add_edges(request: Message) -> Message:
    edges = np.fromfile(request["edges"], np.int32).reshape(-1, 2).tolist()
    size, writers = request["batch_size"], request["writers"]

    def commit_share(first: int) -> None:
        own = edges[first::writers]
        with connect(request) as database:
            database.execute("PRAGMA cache_size = -1000000")
            for at in range(0, len(own), size):
                with database:
                    database.executemany("INSERT INTO edge VALUES (?, ?)", own[at : at + size])

    with connect(request) as database, ThreadPoolExecutor(writers) as pool:
        database.executescript(
            "CREATE TABLE edge(source INTEGER, target INTEGER);"
            "CREATE INDEX forth ON edge(source, target); CREATE INDEX back ON edge(target, source)"
        )
        start = time.perf_counter()
        list(pool.map(commit_share, range(writers)))
        seconds = time.perf_counter() - start
        (count,) = database.execute("SELECT count(*) FROM edge").fetchone()
    return {"seconds": seconds, "edges": count}


def change_rows(request: Message) -> Message:
    ones, zeros = (np.full(request["width"], value, np.float32).tobytes() for value in (1, 0))
    with connect(request) as database:
        with database:
            database.execute("CREATE TABLE vertex(id INTEGER PRIMARY KEY, x BLOB)")
            rows = ((row, zeros) for row in range(request["rows"]))
            database.executemany("INSERT INTO vertex VALUES (?, ?)", rows)
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        before, start = bytes_written(), time.perf_counter()
        with database:
            changed = [(ones, row) for row in np.fromfile(request["indices"], np.int32).tolist()]
            database.executemany("UPDATE vertex SET x = ? WHERE id = ?", changed)
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        seconds, written = time.perf_counter() - start, bytes_written() - before
        (count,) = database.execute("SELECT count(*) FROM vertex WHERE x = ?", [ones]).fetchone()
    return {"seconds": seconds, "bytes": written, "rows": count}


if __name__ == "__main__":
    serve(lambda request: add_edges(request) if "edges" in request else change_rows(request))
