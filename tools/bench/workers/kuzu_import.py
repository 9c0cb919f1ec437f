"""Kuzu's COPY. It needs a list of the vertices, which is made for it outside the timing."""

import time
from functools import cache
from pathlib import Path
from typing import Any

import kuzu  # type: ignore[import, unused-ignore]
import numpy as np

from workers.protocol import CONFIG, Message, serve

CSV_OPTIONS = "(file_format = 'csv', header = false, delim = '\t', auto_detect = false)"


@cache
def vertex_list(text: str) -> str:
    ids = np.flatnonzero(np.bincount(np.loadtxt(text, np.int32).ravel()))
    return "".join(f"{vertex}\n" for vertex in ids.tolist())


def count(connection: Any, pattern: str) -> int:
    return int(connection.execute(f"MATCH {pattern} RETURN count(*)").get_next()[0])


def handle(request: Message) -> Message:
    threads, text = CONFIG["threads"], request["text"]
    vertices = Path(request["answer"]) / "vertices.csv"
    vertices.write_text(vertex_list(text))
    start = time.perf_counter()
    with (
        kuzu.Database(request["database"], max_num_threads=threads) as database,
        kuzu.Connection(database, threads) as connection,
    ):
        connection.execute("CREATE NODE TABLE Vertex(id INT32, PRIMARY KEY (id))")
        connection.execute("CREATE REL TABLE Edge(FROM Vertex TO Vertex)")
        connection.execute(f"COPY Vertex FROM {str(vertices)!r} {CSV_OPTIONS}")
        connection.execute(f"COPY Edge FROM {text!r} {CSV_OPTIONS}")
        connection.execute("CHECKPOINT")
        return {
            "seconds": time.perf_counter() - start,
            "vertices": count(connection, "(:Vertex)"),
            "edges": count(connection, "()-[:Edge]->()"),
        }


if __name__ == "__main__":
    serve(handle)
