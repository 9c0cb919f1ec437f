"""What a store's history costs: a reader's refresh, sealing a few rows, and a follower's lag."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from contest import Contest, Measurement
from edge_text import write_edges
from graph import Graph
from jobs.writes import BULK_EDGES, databases, edges_like, fresh_copy, new_folder
from programs import Programs, Worker
from reference import require

REFRESHES = 200
CHANGED_ROWS, WIDTH, COLUMN_ROWS = 20, 128, 1 << 19
EDITS_A_SECOND, EDITS_A_COMMIT = 100_000, 100


def run(graph: Graph, programs: Programs) -> Iterator[Contest]:
    scratch = programs.settings.scratch
    us = programs.our_worker("history")
    many = min(BULK_EDGES, graph.edge_count)

    def refresh(pending: int, removed: int, _run: int) -> Measurement:
        reply = us.ask(
            job="refresh",
            store=fresh_copy(graph.store, scratch / "written"),
            indices=edges_like(graph, pending + REFRESHES, seed=5),
            pending=pending,
            removed=removed,
        )
        require(reply["edges"] == REFRESHES, "the reader lacks an edge")
        return Measurement(reply["seconds"], REFRESHES, {"us": 1e6 * reply["seconds"] / REFRESHES})

    for what, pending, removed in [("pending edges", many, 0), ("removed vertices", 0, many)]:
        yield Contest(
            f"history: a reader's refresh after an edge and a removal, with {many:,} {what}",
            partial(refresh, pending, removed),
            {"the same with a hundredth of them": partial(refresh, pending // 100, removed // 100)},
        )

    rows = min(COLUMN_ROWS, graph.edge_count)
    features = scratch / "x.npy"
    np.save(features, 2 + np.random.default_rng(6).random((rows, WIDTH), np.float32))
    write_edges(
        scratch / "ring.el", np.column_stack([np.arange(rows), np.roll(np.arange(rows), 1)])
    )
    programs.ours().run("import", ring := scratch / "ring", scratch / "ring.el")
    programs.ours().run("import-column", ring, "x", features)

    def change_rows(worker: Worker, run: int) -> Measurement:
        changed = np.random.default_rng(run).choice(rows, CHANGED_ROWS, replace=False)
        folder = scratch / "written"
        reply = worker.ask(
            job="rows",
            store=fresh_copy(ring, folder) if worker is us else new_folder(folder) / "db",
            indices=changed.astype(np.int32),
            features=features,
            rows=rows,
            width=WIDTH,
        )
        require(reply["rows"] == CHANGED_ROWS, "a row was not changed")
        figures = {"ms": 1e3 * reply["seconds"], "KiB written": reply["bytes"] / 1024}
        return Measurement(reply["seconds"], CHANGED_ROWS, figures)

    yield Contest(
        f"history: committing and sealing {CHANGED_ROWS} rows of {rows * WIDTH >> 18} MiB",
        partial(change_rows, us),
        {name: partial(change_rows, peer) for name, peer in databases(programs).items()},
        unit="M rows/s",
    )

    def follow(in_snapshot: bool, run: int) -> Measurement:
        count = EDITS_A_SECOND * (programs.settings.seconds if run else 1)
        reply = us.ask(
            job="lag",
            store=fresh_copy(graph.store, scratch / "written"),
            follower=new_folder(scratch / "follower"),
            indices=edges_like(graph, count, seed=7),
            batch_size=EDITS_A_COMMIT,
            rate=EDITS_A_SECOND,
            in_snapshot=in_snapshot,
        )
        require(reply["is_same"], "the follower has another graph")
        lags = np.percentile(reply["lags"], [50, 99, 100]) * 1e3
        headings = ("median lag ms", "p99", "most")
        return Measurement(reply["seconds"], count, dict(zip(headings, lags, strict=True)))

    for place in ("log", "snapshots"):
        title = f"history: the lag of a follower's {place}, at {EDITS_A_SECOND:,} edits a second"
        yield Contest(title, partial(follow, place == "snapshots"), {}, runs=1)
