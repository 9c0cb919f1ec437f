"""Ladybug with its default, durable log. It has the edges' vertices, and starts with no edge."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import ladybug  # type: ignore[import, unused-ignore]
import numpy as np

from workers.protocol import CONFIG, Message, bytes_written, serve

ADD_ONE = "MATCH (a:Vertex {id: $a}), (b:Vertex {id: $b}) CREATE (a)-[:Edge]->(b)"


def copy(connection: Any, table: str, file: Path) -> None:
    connection.execute(f"COPY {table} FROM {str(file)!r} (header = false)")


def saved(rows: Any, file: Path) -> Path:
    np.savetxt(file, rows, fmt="%d", delimiter=",")
    return file


def add_edges(request: Message, database: Any, connection: Any) -> Message:
    """Batches go through COPY, from files that are written outside the timing."""
    edges = np.fromfile(request["edges"], np.int32).reshape(-1, 2)
    size, writers, folder = request["batch_size"], request["writers"], Path(request["answer"])
    connection.execute("CREATE NODE TABLE Vertex(id INT64, PRIMARY KEY (id))")
    connection.execute("CREATE REL TABLE Edge(FROM Vertex TO Vertex)")
    copy(connection, "Vertex", saved(np.unique(edges), folder / "vertices.csv"))
    starts = range(0, len(edges), size) if size > 1 else []
    files = [saved(edges[at : at + size], folder / f"{at}.csv") for at in starts]
    turn = threading.Lock()  # A second transaction that writes would be refused.

    def commit_share(first: int) -> None:
        with ladybug.Connection(database) as own:
            for file in files[first::writers]:
                copy(own, "Edge", file)
            for source, target in [] if files else edges[first::writers].tolist():
                with turn:
                    own.execute(ADD_ONE, {"a": source, "b": target})

    with ThreadPoolExecutor(writers) as pool:
        start = time.perf_counter()
        list(pool.map(commit_share, range(writers)))
        seconds = time.perf_counter() - start
    (count,) = connection.execute("MATCH ()-[:Edge]->() RETURN count(*)").get_next()
    return {"seconds": seconds, "edges": count}


def change_rows(request: Message, connection: Any) -> Message:
    ids = Path(request["answer"], "ids.npy")
    np.save(ids, np.arange(request["rows"]))
    connection.execute(
        f"CREATE NODE TABLE V(id INT64, x FLOAT[{request['width']}], PRIMARY KEY (id))"
    )
    connection.execute(f"COPY V FROM ({str(ids)!r}, {request['features']!r}) BY COLUMN")
    connection.execute("CHECKPOINT")
    before, start = bytes_written(), time.perf_counter()
    connection.execute("BEGIN TRANSACTION")
    for row in np.fromfile(request["indices"], np.int32).tolist():
        values = {"id": row, "x": [1.0] * request["width"]}
        connection.execute("MATCH (v:V {id: $id}) SET v.x = $x", values)
    connection.execute("COMMIT")
    connection.execute("CHECKPOINT")
    seconds, written = time.perf_counter() - start, bytes_written() - before
    (count,) = connection.execute("MATCH (v:V) WHERE v.x[1] = 1 RETURN count(*)").get_next()
    return {"seconds": seconds, "bytes": written, "rows": count}


def handle(request: Message) -> Message:
    with (
        ladybug.Database(request["store"], max_num_threads=CONFIG["threads"]) as database,
        ladybug.Connection(database) as connection,
    ):
        if "edges" in request:
            return add_edges(request, database, connection)
        return change_rows(request, connection)


if __name__ == "__main__":
    serve(handle)
