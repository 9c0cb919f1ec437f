"""A Python worker's side of the protocol."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Message = dict[str, Any]


def read_config() -> Message:
    return dict(json.loads(sys.argv[1]))


def read_in_edges(config: Message) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """The graph's offsets and sources."""
    folder = Path(config["graph"])
    offsets = np.fromfile(folder / "offsets.i64", np.int64)
    return offsets, np.fromfile(folder / "sources.i32", np.int32)


def read_edge_index(config: Message) -> NDArray[np.int64]:
    """Sources above targets, sorted by target."""
    offsets, sources = read_in_edges(config)
    return np.stack([sources, np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))])


def read_weights(config: Message) -> NDArray[np.float32]:
    return np.fromfile(Path(config["graph"]) / "weights.f32", np.float32)


def serve(handle: Callable[[Message], Message]) -> None:
    for line in sys.stdin:
        print(json.dumps(handle(json.loads(line))), flush=True)
