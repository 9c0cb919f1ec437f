"""Times a Python loader: its first batch from the stored graph, then a second, warm epoch."""

import re
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from workers.protocol import Message, Subgraph, serve


def _resident(field: str) -> int:
    return int(re.findall(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())[0]) << 10


def loader_arguments(request: Message) -> dict[str, Any]:
    workers = request.get("workers", 0)
    return {
        "batch_size": request["batch_size"],
        "num_workers": workers,
        "persistent_workers": workers > 0,
    }


def _pyg_subgraph(batch: Any) -> Subgraph:
    neighbors, expanded = batch.edge_index
    return Subgraph(
        batch.n_id, neighbors, expanded, batch.num_sampled_nodes, batch.num_sampled_edges
    )


def serve_loader(
    store: Callable[[str], object],
    load: Callable[[Message], Iterable[Any]],
    features: Callable[[Any], Any] = lambda batch: batch.x,
    subgraph_of: Callable[[Any], Subgraph] = _pyg_subgraph,
) -> None:
    """The defaults are for PyG's batches."""

    def handle(request: Message) -> Message:
        if "store" in request:
            store(request["store"])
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
        subgraph_of(batch).write(request, 0)
        return reply

    serve(handle)
