"""Point queries from Python, each from ids to ids, and a sample beside a stream of edits."""

import shutil
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from contest import Contest, Measurement, Trial
from graph import Graph, group
from jobs.gather import features_of
from jobs.writes import fresh_copy
from programs import Programs, Worker
from reference import require

QUERIES = {"has_edge": 200, "list": 200, "two_hops": 20, "path": 10}
WALK_STEPS = 20  # to a path's target, since Ladybug follows at most 30
RANKED = 16
EDITS_A_SECOND = 100_000
RENEW_MS = 100  # between two snapshots
UNIT = "M queries/s"

Vertices = NDArray[np.int64]


def _measured(reply: dict[str, Any], **figures: float) -> Measurement:
    seconds = np.array(reply["seconds"])
    times = {"mean µs": seconds.mean(), "median": np.median(seconds), "most": seconds.max()}
    return Measurement(
        seconds.sum(), len(seconds), {name: 1e6 * one for name, one in times.items()} | figures
    )


def _sources(graph: Graph, count: int) -> Vertices:
    return np.random.default_rng(7).choice(np.flatnonzero(graph.out_degrees), count)


def _hubs(degrees: NDArray[np.int64], count: int) -> Vertices:
    return np.argsort(-degrees, kind="stable")[:count]


class _PlainQueries:
    """Each answer is one number: whether, the sum of the vertices, or the hops."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._offsets, self._targets = group(graph.sources, graph.targets(), graph.vertex_count)

    def list(self, vertex: int) -> NDArray[np.int32]:
        return self._targets[self._offsets[vertex] : self._offsets[vertex + 1]]

    def step(self, level: Vertices) -> Vertices:
        is_next = np.zeros(self._graph.vertex_count, bool)
        is_next[np.concatenate([level[:0], *map(self.list, level.tolist())])] = True
        return np.flatnonzero(is_next)

    def walked(self, sources: Vertices, steps: int) -> Vertices:
        random, ends = np.random.default_rng(8), sources.copy()
        for place in np.tile(np.arange(len(ends)), steps).tolist():
            if len(own := self.list(ends[place])):
                ends[place] = random.choice(own)
        return ends

    def answer(self, query: str, source: int, target: int) -> int:
        if query == "has_edge":
            return int(target in self.list(source))
        if query == "list":
            return int(self.list(source).sum())
        level = seen = np.array([source])
        for hops in range(2 if query == "two_hops" else WALK_STEPS + 1):
            if query == "path" and target in level:
                return hops
            if query == "path" and np.isin(self._into(target), level).any():
                return hops + 1
            level = np.setdiff1d(self.step(level), seen, assume_unique=True)
            seen = np.concatenate([seen, level])
        return int(seen[1:].sum())

    def _into(self, target: int) -> NDArray[np.int32]:
        return self._graph.sources[self._graph.offsets[target] : self._graph.offsets[target + 1]]


def run(graph: Graph, programs: Programs) -> Iterator[Contest]:
    program = programs.python_peer("numpy", "edgeloam_points", tuned=False)
    us = programs.worker(program, store=graph.store)
    ladybug = programs.worker(
        programs.python_peer("ladybug", "ladybug_points"),
        graph=graph.folder,
        store=programs.settings.scratch / "ladybug-points",
    )
    plain = _PlainQueries(graph)

    def asked(query: str, sources: Vertices, targets: Vertices) -> Any:
        expected = [*map(partial(plain.answer, query), sources.tolist(), targets.tolist())]

        def trial(worker: Worker, form: int, _run: int) -> Measurement:
            pairs = np.stack([sources, targets], axis=1).tolist()
            reply = worker.ask(query=query, form=form, pairs=pairs)
            require(reply["answers"] == expected, "the answers are wrong")
            return _measured(reply)

        return trial

    for query, count in QUERIES.items():
        sources = _sources(graph, count)
        targets = plain.walked(sources, WALK_STEPS)
        if query == "has_edge":
            targets[::2] = plain.walked(sources[::2], 1)
        trial = asked(query, sources, targets)
        peers: dict[str, Trial] = {"Ladybug": partial(trial, ladybug, 0)}
        if query == "two_hops":
            peers["Ladybug, as joins"] = partial(trial, ladybug, 1)
        yield Contest(query.replace("_", " "), partial(trial, us, 0), peers, UNIT)

    ladybug.close()
    store = graph.store_with("timed", "--time", 4)
    timed = programs.worker(program, store=store)
    hubs = np.meshgrid(_hubs(graph.out_degrees, 16), _hubs(graph.in_degrees, 16))
    trial = asked("has_edge", hubs[0].ravel(), hubs[1].ravel())
    peers = {"the same with no times": partial(trial, us, 0)}
    yield Contest("has edge between hubs, in timed lists", partial(trial, timed, 0), peers, UNIT)
    timed.close()
    shutil.rmtree(store)


def run_local_rank(graph: Graph, programs: Programs) -> Iterator[Contest]:
    program = programs.python_peer("numpy", "edgeloam_points", tuned=False)
    us = programs.worker(program, store=graph.store)

    def trial(sources: Vertices, _run: int) -> Measurement:
        reply = us.ask(query="rank", sources=sources.tolist())
        require(reply["is_within_error"], "a score is further from the exact one than its error")
        recalls = 100 * np.array(reply["recalls"])
        return _measured(reply, **{"% of the top": recalls.mean(), "least": recalls.min()})

    for name, sources in [
        ("any vertex with an edge", _sources(graph, RANKED)),
        ("the source of any edge", np.random.default_rng(9).choice(graph.sources, RANKED)),
        ("the largest hubs", _hubs(graph.out_degrees, RANKED // 2)),
    ]:
        yield Contest(f"local rank: the top 100 for {name}", partial(trial, sources), {}, UNIT)


def run_live(graph: Graph, programs: Programs) -> Iterator[Contest]:
    store = fresh_copy(graph.store, programs.settings.scratch / "live")
    programs.ours().run("import-column", store, "x", features_of(graph))
    us = programs.our_worker("writes")

    def trial(rate: int, renew_ms: int, run: int) -> Measurement:
        count = EDITS_A_SECOND * min(programs.settings.seconds, 10)
        random = np.random.default_rng(run)
        edges = np.stack(
            [random.choice(ends, count) for ends in (graph.sources, graph.targets())], 1
        )
        reply = us.ask(
            store=store,
            live_edges=edges,
            seconds=count / EDITS_A_SECOND,
            rate=rate,
            renew_ms=renew_ms,
        )
        require(reply["new_edges"] >= reply["edits"], "the edits are not all there")
        seconds = np.fromfile(us.answer / "seconds", np.float64)
        figures = {f"p{one} µs": 1e6 * float(np.percentile(seconds, one)) for one in (50, 99)}
        figures["k edits/s"] = reply["edits"] / reply["seconds"] / 1e3
        return Measurement(seconds.sum(), len(seconds), figures)

    yield Contest(
        f"a sample 10,10 with features, beside {EDITS_A_SECOND:,} edits a second",
        partial(trial, EDITS_A_SECOND, RENEW_MS),
        {
            "the same with no edits": partial(trial, 0, RENEW_MS),
            "the same with a new snapshot each": partial(trial, EDITS_A_SECOND, 0),
        },
        UNIT,
        runs=min(programs.settings.runs, 2),
    )
    shutil.rmtree(store)
