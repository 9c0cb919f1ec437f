"""NetworKit's PageRank. It scales the final scores to a sum of 1."""

import time
from pathlib import Path

import networkit  # type: ignore[import, unused-ignore]
import numpy as np

from workers.protocol import CONFIG, Message, read_in_edges, serve


def main() -> None:
    networkit.setNumberOfThreads(CONFIG["threads"])
    offsets, sources = read_in_edges()
    targets = np.repeat(np.arange(len(offsets) - 1, dtype=np.uint64), np.diff(offsets))
    graph = networkit.Graph(len(offsets) - 1, directed=True)
    graph.addEdges((sources.astype(np.uint64), targets))
    del sources, targets

    def handle(request: Message) -> Message:
        # No change is below a negative tolerance, so it runs every iteration.
        pagerank = networkit.centrality.PageRank(graph, damp=request["damping"], tol=-1)
        pagerank.maxIterations = request["iterations"]
        start = time.perf_counter()
        pagerank.run()
        seconds = time.perf_counter() - start
        if pagerank.numberOfIterations() != request["iterations"]:
            raise RuntimeError(f"NetworKit ran {pagerank.numberOfIterations()} iterations")
        np.array(pagerank.scores()).tofile(Path(request["answer"]) / "scores")
        return {"seconds": seconds}

    serve(handle)


if __name__ == "__main__":
    main()
