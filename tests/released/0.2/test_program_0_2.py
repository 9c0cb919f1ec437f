"""A program that uses all that version 0.2 adds to the package.

From that release on this file stays unchanged: if it stops passing, so do users' programs.
"""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import edgeloam

RESOURCES = dict(threads=2, memory="1GiB", runtime_id=1)


def test_edge_ids_repair_and_restore(tmp_path):
    store, copy, edges = tmp_path / "graph.db", tmp_path / "copy.db", tmp_path / "edges.csv"
    edges.write_text("source,target,number\na,b,7\n")
    options = edgeloam.ImportOptions(edge_id_column="number")
    with edgeloam.create(store, edges, **options) as database:
        assert database.snapshot().edges(0).ids.tolist() == [7]
        database.backup(copy)

    shutil.rmtree(store / "segments")
    report = edgeloam.repair(
        path=store, backup=copy, accept_loss=False, progress=False, **RESOURCES
    )
    assert isinstance(report, edgeloam.RepairReport)
    assert report.mended and report.lost == []

    with edgeloam.open(store, write=True) as database:
        database.commit(edgeloam.WriteBatch().remove_vertices("a"))
    edgeloam.restore(path=store, backup=copy, progress=False, **RESOURCES)
    assert edgeloam.open(store).snapshot().edge_count() == 1


def test_stores_share_a_runtime(tmp_path):
    store = tmp_path / "graph.db"
    edgeloam.create(store, [[0], [1]], **edgeloam.ImportOptions(runtime_id=1)).close()
    options = edgeloam.OpenOptions(runtime_id=1)
    assert edgeloam.open(store, **options).snapshot().edge_count() == 1
    assert edgeloam.verify(store, runtime_id=1) == []


def test_rows_beyond_memory(tmp_path):
    store = tmp_path / "graph.db"
    edgeloam.create(store, [[0], [1]]).close()
    options = edgeloam.OpenOptions(scratch_folder=tmp_path, scratch_size="1GiB")
    with edgeloam.open(store, write=True, **options) as database:
        narrow = edgeloam.ColumnOptions(stored_as="float16")
        column = database.import_column("x", np.array([[0.5], [2049]]), **narrow)
        assert (column.dtype, column.stored_as) == ("float32", "float16")
        epoch = database.snapshot().sample_epoch([1], [1], columns=["x"])
        assert [batch.column("x").tolist() for batch in epoch] == [[[2048], [0.5]]]
        rows = epoch.stats().rows
    assert isinstance(rows, edgeloam.RowStats)
    assert (rows.from_memory, rows.from_packs, rows.read_directly, rows.sweeps) == (2, 0, 0, 0)
    assert rows.column_bytes_read == rows.scratch_bytes_written == rows.scratch_bytes_read == 0

    schema = edgeloam.Schema(columns=(edgeloam.Column(name="x", stored_as="int8"),))
    assert edgeloam.create(tmp_path / "empty.db", schema).snapshot().schema == schema


@pytest.fixture
def bank(tmp_path):
    pays = edgeloam.EdgeType(has_weights=True, has_times=True, has_ids=True, undirected=False)
    edgeloam.create(tmp_path / "bank.db", edgeloam.Schema(edge_types=(pays,))).close()
    with edgeloam.open(tmp_path / "bank.db", write=True) as database:
        batch = edgeloam.WriteBatch().alter("add", "column", "balance", dtype="int64")
        database.commit(batch.alter("add", "column", "amount", dtype="int32", of_edges=True))
        yield database


def test_writes_with_values(bank):
    batch = edgeloam.WriteBatch().add_vertex(id=1, type="", rows={"balance": 50})
    batch.add_vertices([2, 3], rows={"balance": [7, 8]})
    batch.add_edge(1, 2, time=1, rows={"amount": 5})
    batch.add_edges([1], [2], times=[2], rows={"amount": [6]})
    batch.upsert_edge(source=2, target=1, type="", weight=2, time=3, rows={"amount": 1})
    batch.upsert_edges(sources=[2], targets=[1], type="", weights=[4], times=[4], rows=None)
    commit = bank.commit(batch)
    assert isinstance(commit, edgeloam.Commit) and commit.edge_ids.tolist() == [0, 1, 2, 2]
    read = bank.snapshot()
    assert read.gather("amount", [0, 1, 2]).tolist() == [5, 6, 1]
    assert read.gather("balance", [0, 1, 2]).tolist() == [50, 7, 8]
    assert not read.schema.edge_types[0].undirected

    batch = edgeloam.WriteBatch().remove_edges_by_id(ids=1, type="")
    bank.commit(batch.remove_edges_older_than(time=2, type=""))
    assert bank.snapshot().edge_count() == 1
    stale = edgeloam.WriteBatch().require_unchanged(snapshot=read, read="edge", ids=1, type="")
    with pytest.raises(edgeloam.ConflictError):
        bank.commit(stale.add_vertex(4))


def test_an_append_applies_once(tmp_path):
    (tmp_path / "more").write_text("1 2\n")
    edgeloam.create(tmp_path / "graph.db", [[0], [1]]).close()
    with edgeloam.open(tmp_path / "graph.db", write=True) as database:
        added = [database.append(tmp_path / "more", request_id="once").edges for _ in range(2)]
    assert added == [1, 0]


def test_schema_changes(bank):
    to_shops = edgeloam.SchemaOptions(
        source_type="user", target_type="shop", has_weights=True, has_times=True, has_ids=True
    )
    logo = edgeloam.SchemaOptions(
        type="shop", of_edges=False, dtype="float32", stored_as="float16", shape=(2, 2)
    )
    batch = edgeloam.WriteBatch()
    batch.alter(action="rename", part="vertex-type", name="", new_name="user")
    batch.alter("rename", "edge-type", "", **edgeloam.SchemaOptions(new_name="pays"))
    batch.alter("add", "vertex-type", "shop", **edgeloam.SchemaOptions(text_ids=True))
    batch.alter("add", "edge-type", "buys", **to_shops).alter("add", "column", "logo", **logo)
    batch.alter(
        "convert", "edge-type", "pays", **edgeloam.SchemaOptions(undirected=True, time=None)
    )
    bank.commit(batch.alter("drop", "column", "balance"))
    schema = bank.snapshot().schema
    assert [one.name for one in schema.edge_types] == [
        ("user", "pays", "user"),
        ("user", "buys", "shop"),
    ]
    assert [(one.name, one.shape) for one in schema.columns] == [("amount", ()), ("logo", (2, 2))]


def test_history(bank, tmp_path):
    bank.set_retention(seconds=3600)
    bank.tag(name="empty", snapshot=bank.snapshot())
    bank.commit(edgeloam.WriteBatch().add_edge(1, 2, weight=3, time=4, rows={"amount": 5}))

    feed = bank.changes(after_commit=1)
    batch = feed.next(wait=0)
    assert isinstance(feed, edgeloam.ChangeFeed) and isinstance(batch, edgeloam.ChangeBatch)
    assert (batch.commit, batch.ends_commit, list(feed)) == (2, True, [])
    vertex, _, edge, row = batch.changes
    assert isinstance(vertex, edgeloam.Change)
    assert (vertex.kind, vertex.type, vertex.id, vertex.description) == ("add-vertex", "", 1, None)
    assert (edge.source, edge.target, edge.edge_id, edge.weight, edge.time) == (1, 2, 0, 3, 4)
    assert (row.column, row.edge_id, row.values.tolist()) == ("amount", 0, [5])

    bank.compact()
    tagged = edgeloam.AsOf(tag="empty", commit=None, time=None)
    assert bank.snapshot_at(**tagged).edge_count() == 0
    assert bank.snapshot_at(time=batch.time + 0.001).edge_count() == 1
    info = bank.info()
    (hold,) = (one for one in info.holds if one.name)
    assert isinstance(hold, edgeloam.Hold) and info.retention_seconds == 3600
    assert (hold.kind, hold.name, hold.commit) == ("tag", "empty", 1) and hold.bytes > 0

    first, second = (bank.backup(tmp_path / "copy.db", incremental=True) for _ in range(2))
    assert isinstance(first, edgeloam.BackupSummary) and first.commit == 2
    assert (second.bytes_copied, second.bytes_kept) == (0, first.bytes_copied)
    assert bank.restore_to(progress=False, commit=1) == 3
    bank.drop_tag(name="empty")
    assert bank.snapshot().edge_count() == 0


def test_a_follower(tmp_path):
    edgeloam.create(tmp_path / "graph.db", [[0], [1]]).close()
    program = Path(edgeloam.__file__).parents[2] / "bin/edgeloam"
    if not program.exists():
        pytest.skip("this build has no command")
    command = [program, "serve", tmp_path / "graph.db", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as server:
        try:
            address = re.search(r"127.0.0.1:\d+", server.stdout.readline().decode())[0]
            with edgeloam.follow(
                path=tmp_path / "copy.db", primary=address, connect_options={}, progress=False
            ) as follower:
                assert follower.info().follows == address and not follower.info().follow_error
                served = edgeloam.connect(address).server_stats()
                assert served.followers in (0, 1) and served.store.commit == 0
                follower.promote()
                assert follower.commit(edgeloam.WriteBatch().add_edge(1, 2)) == 1
        finally:
            server.terminate()


@pytest.mark.filterwarnings("ignore::edgeloam.Notice")
def test_tables(tmp_path):
    day = np.datetime64("2024-01-01")
    (tmp_path / "users.csv").write_text("name,city,secret\nann,Oslo,1\nbob,,2\n")
    (tmp_path / "likes.csv").write_text("a,b,w,t\nann,bob,2,1704067200\n")
    likes = edgeloam.Table(
        data=tmp_path / "likes.csv", foreign_keys={"a": "user", "b": "user"}, time="t", weight="w"
    )
    tables = {"user": edgeloam.Table(tmp_path / "users.csv", primary_key="name"), "likes": likes}
    assert (likes.data.name, likes.primary_key, len(likes.foreign_keys)) == ("likes.csv", None, 2)
    options = edgeloam.ImportOptions(
        directed=True, reverse=True, time_unit="s", column_types={"secret": "skip"}
    )
    use = edgeloam.preview_import(edges=tables, store=None, progress=False, **options)[0]
    assert isinstance(use, edgeloam.ColumnUse) and use.file and use.column and use.use
    with edgeloam.create(tmp_path / "g", tables, write=True, **options) as database:
        number = database.commit(edgeloam.WriteBatch().set_rows("city", ["bob"], ["Rome"]))
        assert database.changes(number - 1).next().changes[0].word == "Rome"
        flag = edgeloam.SchemaOptions(is_boolean=True, kind="number", time_digits=0, missing="zero")
        reverse = edgeloam.SchemaOptions(reverse_of="likes")
        batch = edgeloam.WriteBatch().alter("drop", "edge-type", "rev_likes")
        batch.alter("add", "edge-type", "liked_by", **reverse).alter("add", "column", "ok", **flag)
        database.commit(batch)
        text = edgeloam.ColumnOptions(column_type="text")
        assert database.import_column("zip", ["02134", "7"], **text).kind == "text"
        graph = database.snapshot()
    assert graph.gather("city", decode=True).tolist() == ["Oslo", "Rome"]
    assert graph.categories(column="city", type="user") == ["Oslo", "Rome"]
    assert graph.words(column="city", codes=[1], type="user").tolist() == ["Rome"]
    assert graph.nulls(column="ok", indices=[0], type="user").tolist() == [True]
    assert (graph.schema.time_unit, graph.schema.columns[0].missing) == ("s", "minus-one")
    assert graph.schema.edge_types[1].reverse_of == ("user", "likes", "user")
    edges = graph.edges(1, type="liked_by")
    assert edges.datetimes == graph.to_datetime(times=edges.times) == day


def test_windows_and_batches_of_columns(tmp_path):
    schema = edgeloam.Schema(
        edge_types=(edgeloam.EdgeType(has_times=True),),
        columns=(edgeloam.Column(name="born", dtype="int64"),),
        vertex_times={"": "born"},
    )
    with edgeloam.create(tmp_path / "g", schema) as database:
        database.commit(edgeloam.WriteBatch().add_edge(0, 1, time=1).add_edge(2, 1, time=5))
        columns = edgeloam.ColumnBatch(folder=tmp_path)
        columns.append(name="born", rows=[0, 0, 0], type=None, of_edges=False, stored_as=None)
        database.import_columns(columns=columns, progress=False)
        graph = database.snapshot()
    assert graph.schema.vertex_times == {"": "born"}
    for since in (2, "1.5", [2]):
        options = edgeloam.SampleOptions(since=since)
        assert graph.sample([1], [5], times=[9], **options).vertices.tolist() == [1, 2]
    (batch,) = graph.sample_links([0], [1], [5], times=[9], since=[6])
    assert len(batch.neighbors) == 0


def test_ranks_by_type_and_from_the_last_ones(tmp_path):
    edges = {("user", "follows", "user"): [(0, 1)], ("user", "buys", "item"): [(0, 0)]}
    database = edgeloam.create(tmp_path / "g", edges, exist_ok=True)
    graph = database.snapshot()
    assert (
        graph.pagerank(edge_types=["follows"], warm=True).scores[
            graph.schema.vertex_types.index("item") * 2
        ]
        == 0
    )
    assert graph.pagerank(edge_types=["follows"], warm=True).iterations == 1
    assert graph.pagerank(personalize={"item": {0: 2}}, edge_types="buys").scores.max() == 1
    with pytest.raises(ValueError, match="must name the type"):
        graph.pagerank(personalize=[0])
    assert graph.walk([0], 1, "follows", device="cpu").tolist() == [[0, 1]]
    assert database.gpu_stats().layouts_built == 0


def test_whole_graph_algorithms(tmp_path):
    graph = edgeloam.create(tmp_path / "g", {("v", "to", "v"): [(0, 1), (1, 2), (2, 0)]}).snapshot()
    chosen = dict(edge_types="to", progress=False)
    hops = graph.distances(source=0, type="v", weighted=False, direction="in", **chosen)
    assert hops.tolist() == [0, 2, 1]
    assert graph.components(strong=True, **chosen).tolist() == [0, 0, 0]
    assert graph.communities(iterations=1, **chosen).tolist() == [1, 0, 0]
    assert graph.clustering(**chosen).tolist() == [0.5] * 3
    assert graph.split_by_type(values=hops)["v"].tolist() == [0, 2, 1]


def test_point_queries_and_conversions(tmp_path):
    edges = {
        ("v", "to", "v"): pa.table({"source": [0, 1, 2], "target": [1, 2, 0], "at": [5, 6, 7]})
    }
    graph = edgeloam.create(tmp_path / "g", edges, time="at").snapshot()
    seen = edgeloam.QueryOptions(
        edge_types="to",
        direction="both",
        since=0,
        before=9,
        source_type="v",
        target_type="v",
        max_edges=10_000,
    )
    assert graph.has_edge(source=1, target=0, **seen)
    found = graph.edges_between(source=1, target=0, **seen)
    assert isinstance(found, edgeloam.EdgeList)
    arrays = found.sources, found.targets, found.types, found.weights, found.times, found.ids
    assert [one[0] for one in arrays] == [0, 1, 0, 1, 5, 0]
    assert found.datetimes is None
    page = graph.edge_page(vertex=0, offset=1, limit=5, reverse=True, columns=[], **seen)
    assert isinstance(page, edgeloam.EdgePage)
    assert (len(page.edges), page.columns, page.total) == (1, {}, 2)
    assert [len(one) for one in graph.scan_edges(batch_size=2)] == [2, 1]
    common = graph.common_neighbors(one=0, other=1, **seen)
    assert isinstance(common, edgeloam.VertexList)
    assert common.indices.tolist() == [2]
    near = graph.within_hops(sources=0, hops=1)
    assert isinstance(near, edgeloam.Neighborhood)
    assert (near.hops.tolist(), len(graph.subgraph(vertices=near.vertices))) == ([0, 1], 1)
    path = graph.shortest_path(source=0, target=2, weighted=False, max_hops=2)
    assert isinstance(path, edgeloam.ShortestPath)
    assert path.length == 2
    ranks = graph.local_pagerank(
        sources=0, top=2, damping=0.5, epsilon=1e-6, weighted=False, **seen
    )
    assert isinstance(ranks, edgeloam.LocalRanks)
    assert abs(ranks.scores[0] - 0.6) <= ranks.error

    batching = dict(columns=[], indices=True, batch_size=2)
    stream = graph.stream_edges(edge_types="to", since=6, before=6, **batching)
    assert isinstance(stream, edgeloam.ArrowStream)
    assert pa.table(stream)["source"].to_pylist() == [1]
    assert len(pa.table(graph.stream_vertices(type="v", **batching))) == 3
    assert graph.to_scipy(edge_types="to", weighted=False).nnz == 3
    assert len(graph.to_networkx(edge_types="to", columns=[], multigraph=True).edges) == 3


def test_cards_count_their_rows_and_bytes(tmp_path):
    epoch = edgeloam.create(tmp_path / "g", [(0, 1)]).snapshot().sample_epoch([0], [1])
    assert len(list(epoch)) == 1
    cards = epoch.stats().cards
    assert (cards.kernel_rows, cards.spilled_bytes) == (0, 0)
    assert (cards.flash_bytes_read, cards.flash_bytes_written) == (0, 0)


def test_shards(tmp_path):
    whole, shards = tmp_path / "whole", tmp_path / "shards"
    edgeloam.create(whole, [(0, 1)], distributed=False)
    summary = edgeloam.write_shards(
        source=whole, path=shards, shards=2, only=[1], progress=False, **RESOURCES
    )
    assert isinstance(summary, edgeloam.ShardSummary)
    assert (summary.commit, len(summary.bytes)) == (0, 1)
    options = edgeloam.OpenOptions(hot_share=0.2)
    info = edgeloam.open(shards / "1", distributed=False, **options).info()
    assert (info.shard, info.shards) == (1, 2)
    assert edgeloam.Database(whole, distributed=False).info().shards == 1
    traffic = edgeloam.traffic()
    assert isinstance(traffic, edgeloam.Traffic)
    assert traffic.rounds == traffic.messages_sent == 0
    assert traffic.bytes_sent == traffic.bytes_received == 0


def test_counters_and_drawings(tmp_path):
    database = edgeloam.create(tmp_path / "g", [(0, 1)], write=True)
    database.commit(edgeloam.WriteBatch().add_edge(1, 0))
    stats = database.stats()
    assert isinstance(stats, edgeloam.StoreStats)
    assert (stats.commit, stats.pending_edits, stats.seconds_behind) == (1, 1, 0)
    assert stats.calls[0].total_seconds > 0 < database.info().epoch_memory_bytes
    assert stats.working_bytes + stats.cached_bytes + stats.pending_bytes <= stats.budget_bytes
    graph = database.snapshot()
    drawing = graph.draw(subgraph=graph.sample([0], [1]), direction="in")
    assert isinstance(drawing, edgeloam.Drawing) and drawing.svg.startswith("<svg")
    assert len(graph.pagerank(top=0).top_vertices) == 2
