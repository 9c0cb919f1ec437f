"""Our point queries. The time includes turning ids into indices, and back."""

import time
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

import edgeloam
from workers.protocol import CONFIG, Message, serve

GRAPH = edgeloam.open(CONFIG["store"], threads=CONFIG["threads"]).snapshot()


def ask(query: str, source_id: Any, target_id: Any) -> Any:
    source = GRAPH.index_of(source_id)
    if query == "list":
        return GRAPH.id_of(GRAPH.neighbors(source))
    if query == "two_hops":
        return GRAPH.within_hops(source, 2).vertices.ids[1:]
    if query == "has_edge":
        return GRAPH.has_edge(source, GRAPH.index_of(target_id))
    path = GRAPH.shortest_path(source, GRAPH.index_of(target_id))
    assert path is not None
    return len(path.vertices.ids) - 1


@cache
def exact_scores(source: int) -> NDArray[np.float64]:
    return GRAPH.pagerank(personalize=[source], tolerance=1e-7, device="cpu").scores


def rank(sources: list[int]) -> Message:
    """A vertex that ties with the 100th counts as one of the top."""
    seconds, found, recalls, is_within = [], [], [], True
    for source in sources:
        start = time.perf_counter()
        found.append(GRAPH.local_pagerank(source))
        seconds.append(time.perf_counter() - start)
    for source, ranks in zip(sources, found, strict=True):
        exact = exact_scores(source)
        top = np.sort(exact[exact > 1e-12])[-100:]
        theirs = exact[ranks.vertices.indices]
        recalls.append(min(np.count_nonzero(theirs >= top[0] * (1 - 1e-6)) / len(top), 1))
        is_within &= bool(np.abs(theirs - ranks.scores).max() <= ranks.error + 1e-6)
    return {"seconds": seconds, "recalls": recalls, "is_within_error": is_within}


def handle(request: Message) -> Message:
    if request["query"] == "rank":
        return rank(request["sources"])
    seconds, answers = [], []
    for source, target in GRAPH.id_of(np.array(request["pairs"])).tolist():
        start = time.perf_counter()
        answer = ask(request["query"], source, target)
        seconds.append(time.perf_counter() - start)
        answers.append(answer)
    return {
        "seconds": seconds,
        "answers": [int(np.sum(GRAPH.index_of(one)) if np.ndim(one) else one) for one in answers],
    }


if __name__ == "__main__":
    serve(handle)
