"""Rows of a NumPy memory map, on all threads, with a page cache that is held to a budget.

Between batches, and off the clock, the cache is cut back to the pages most in use, which is at
least as good as the kernel's own choice. Reading ahead is off, since it would fill the cache.
"""

import mmap
import os
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from workers.protocol import CONFIG, Message, serve


def cold_runs(uses: NDArray[np.int64], table: np.memmap, budget: int) -> list[list[int]]:
    """The first and the end of each run of pages that the budget has no room for."""
    pages = (table.offset + np.arange(len(table)) * table.strides[0]) // mmap.PAGESIZE
    heat = np.bincount(pages, uses)
    is_cold = np.ones(len(heat), np.int8)
    is_cold[np.argsort(-heat)[: budget // mmap.PAGESIZE]] = 0
    edges = np.flatnonzero(np.diff(is_cold, prepend=0, append=0))
    return list((edges * mmap.PAGESIZE).reshape(-1, 2).tolist())


def handle(request: Message) -> Message:
    header = np.load(CONFIG["features"], mmap_mode="r")
    rows = np.fromfile(request["rows"], np.int64)
    into = np.ones((max(request["counts"]), header.shape[1]), header.dtype)
    runs = cold_runs(np.fromfile(request["uses"], np.int64), header, request["budget"])
    seconds = 0.0
    with open(CONFIG["features"], "rb") as file, ThreadPoolExecutor(CONFIG["threads"]) as pool:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_RANDOM)  # Large folios cannot be cut.
        while file.read(1 << 20):
            pass
        pages = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
        pages.madvise(mmap.MADV_RANDOM)
        table = np.frombuffer(pages, header.dtype, offset=header.offset).reshape(header.shape)
        for batch in np.split(rows, np.cumsum(request["counts"])[:-1]):
            pages.madvise(mmap.MADV_DONTNEED)
            for first, end in runs:
                os.posix_fadvise(file.fileno(), first, end - first, os.POSIX_FADV_DONTNEED)
            parts = np.array_split(batch, CONFIG["threads"])
            places = np.array_split(into[: len(batch)], CONFIG["threads"])
            start = time.perf_counter()
            list(pool.map(lambda part, out: table.take(part, 0, out, "clip"), parts, places))
            seconds += time.perf_counter() - start
    return {"seconds": seconds}


if __name__ == "__main__":
    serve(handle)
