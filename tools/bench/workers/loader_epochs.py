"""Times a Python loader: its first batch from the stored graph, then a second, warm epoch."""

import re
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from workers.protocol import Message, read_config, serve


def _resident(field: str) -> int:
    found = re.search(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())
    assert found
    return int(found[1]) << 10


def loader_arguments(request: Message) -> dict[str, Any]:
    workers = request.get("workers", 0)
    return {
        "batch_size": request["batch_size"],
        "num_workers": workers,
        "persistent_workers": workers > 0,
    }


def pyg_arrays(batch: Any) -> dict[str, ArrayLike]:
    return {
        "vertices": batch.n_id,
        "neighbors": batch.edge_index[0],
        "expanded": batch.edge_index[1],
        "vertices_per_hop": batch.num_sampled_nodes,
        "edges_per_hop": batch.num_sampled_edges,
        "seed_of": [],
    }


def serve_loader(
    store: Callable[[Message, str], object],
    load: Callable[[Message], Iterable[Any]],
    features: Callable[[Any], Any],
    arrays: Callable[[Any], dict[str, ArrayLike]],
) -> None:
    def handle(request: Message) -> Message:
        if "store" in request:
            store(read_config(), request["store"])
            return {}
        reply: Message = {}
        idle_bytes = _resident("VmRSS")
        start = time.perf_counter()
        loader = load(request)
        for batch in loader:
            features(batch)
            reply.setdefault("first_seconds", time.perf_counter() - start)
        del batch

        sizes = []
        start = time.perf_counter()
        for batch in loader:
            rows = features(batch)
            sizes.append(len(rows))
        reply |= {
            "seconds": time.perf_counter() - start,
            "peak_bytes": _resident("VmHWM"),
            "added_bytes": _resident("VmHWM") - idle_bytes,
            "batches": len(sizes),
            "rows": sum(sizes),
            "largest_batch_bytes": max(sizes) * rows[0].numpy().nbytes,
        }
        rows.numpy().tofile(Path(request["answer"]) / "rows")
        for name, array in arrays(batch).items():
            np.asarray(array).astype(np.int64).tofile(Path(request["answer"]) / f"0.{name}")
        return reply

    serve(handle)
