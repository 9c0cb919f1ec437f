"""A Python worker's side of the protocol."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Message = dict[str, Any]

CONFIG: Message = json.loads(sys.argv[1])


class Subgraph(NamedTuple):
    """As edgeloam::Subgraph."""

    vertices: ArrayLike
    neighbors: ArrayLike
    expanded: ArrayLike
    vertices_per_hop: ArrayLike
    edges_per_hop: ArrayLike
    seed_of: ArrayLike = ()

    def write(self, request: Message, batch: int) -> None:
        for name, array in self._asdict().items():
            np.asarray(array).astype(np.int64).tofile(Path(request["answer"], f"{batch}.{name}"))


def read_array(name: str, dtype: type) -> NDArray[Any]:
    """One of the graph's files."""
    return np.fromfile(Path(CONFIG["graph"], name), dtype)


def read_in_edges() -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """The graph's offsets and sources."""
    return read_array("offsets.i64", np.int64), read_array("sources.i32", np.int32)


def read_edge_index() -> NDArray[np.int64]:
    """Sources above targets, sorted by target."""
    offsets, sources = read_in_edges()
    return np.stack([sources, np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))])


def bytes_written() -> int:
    counters = dict(line.split() for line in Path("/proc/self/io").read_text().splitlines())
    return int(counters["wchar:"])


def serve(handle: Callable[[Message], Message]) -> None:
    for line in sys.stdin:
        print(json.dumps(handle(json.loads(line))), flush=True)
