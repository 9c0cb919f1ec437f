"""Edgeloam imports a pandas frame that is already in memory."""

import functools
import time

import pandas  # type: ignore[import, unused-ignore]

import edgeloam
from workers.protocol import CONFIG, Message, serve

read_frame = functools.cache(pandas.read_parquet)


def handle(request: Message) -> Message:
    frame = read_frame(request["parquet"])
    start = time.perf_counter()
    with edgeloam.create(request["database"], frame, threads=CONFIG["threads"]) as database:
        seconds, info = time.perf_counter() - start, database.info()
    return {"seconds": seconds, "vertices": info.vertices, "edges": info.edges}


if __name__ == "__main__":
    serve(handle)
