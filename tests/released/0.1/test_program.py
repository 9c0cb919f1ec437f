"""A program written against version 0.1, which uses all of the package.

From that release on this file stays unchanged: if it stops passing, so do users' programs.
"""

import contextlib
import pickle
import subprocess
import sys

import numpy as np
import pytest

import edgeloam

RESOURCES = dict(threads=2, memory="1GiB")


def have_type(kind, *values):
    """For values that depend on the machine: only their names and types are held."""
    assert all(isinstance(value, kind) for value in values)


def write(file, text):
    file.write_text(text)
    return file


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    """The ids 10, 20, 30 and 40 get the indices 0 to 3, and the edges 0>1, 0>2, 1>2 and 2>0."""
    folder = tmp_path_factory.mktemp("program")
    edges = "a,b,w,t,r\n10,20,1,1,to\n10,30,2,2,to\n20,30,3,3,to\n30,10,4,4,to\n"
    (folder / "drive").mkdir()
    options = edgeloam.ImportOptions(
        format="csv",
        delimiter=",",
        header=True,
        source_column="a",
        target_column="b",
        type_column="r",
        weight="w",
        time="t",
        edge_ids=True,
        undirected=False,
        dedup=True,
        vertices=write(folder / "vertices.csv", "key\n40\n"),
        id_column="key",
        chunk_size="4KiB",
        partition_size=8192,
        folders=[folder / "drive"],
        **RESOURCES,
    )
    file = write(folder / "edges.csv", edges)
    with edgeloam.create(
        path=folder / "store", edges=file, write=True, progress=False, **options
    ) as database:
        rows = write(folder / "x.csv", "id,p,q\n10,0,1\n20,2,3\n30,4,5\n40,6,7\n")
        reading = edgeloam.ColumnOptions(
            of_edges=False,
            type=None,
            dtype="float32",
            order="auto",
            id_column="id",
            skip_unknown=True,
            value_columns=["p", "q"],
            delimiter=",",
            header=True,
        )
        database.import_column(name="x", rows=rows, progress=None, **reading)
        database.import_column("train_mask", np.array([False, True, True, False]))
        yield database


@pytest.fixture
def graph(database):
    return database.snapshot()


def test_errors_are_caught_as_the_built_in_ones():
    for error, base in [
        (edgeloam.AlreadyExistsError, FileExistsError),
        (edgeloam.BadInputError, ValueError),
        (edgeloam.BusyError, BlockingIOError),
        (edgeloam.CorruptionError, OSError),
        (edgeloam.DeviceFailureError, RuntimeError),
        (edgeloam.DeviceUnavailableError, RuntimeError),
        (edgeloam.InvalidArgumentError, ValueError),
        (edgeloam.IoError, OSError),
        (edgeloam.NewerFormatError, OSError),
        (edgeloam.NotFoundError, FileNotFoundError),
        (edgeloam.NotFoundError, KeyError),
        (edgeloam.OutOfMemoryError, MemoryError),
        (edgeloam.PermissionDeniedError, PermissionError),
        (edgeloam.TooLargeError, ValueError),
        (edgeloam.UnreachableError, ConnectionError),
        (edgeloam.UnsupportedError, NotImplementedError),
    ]:
        assert issubclass(error, edgeloam.Error) and issubclass(error, base)
    assert issubclass(edgeloam.Notice, UserWarning)


def test_import(database, tmp_path):
    summary = database.imported
    have_type(edgeloam.ImportSummary, summary)
    assert (summary.vertices, summary.edges) == (4, 4)
    assert (summary.duplicates_dropped, summary.bad_lines) == (0, 0)

    stages = []
    progress: edgeloam.Progress = lambda stage, done, total: stages.append(stage)  # noqa: E731
    options = edgeloam.ImportOptions(vertex_count=3, columns={"y": np.arange(3)})
    arrays = edgeloam.create(tmp_path / "arrays", ([0], [1]), progress=progress, **options)
    assert arrays.snapshot().gather("y").tolist() == [0, 1, 2] and stages


def test_schema(graph):
    schema = graph.schema
    assert (schema.vertex_types, schema.time_digits) == (("",), 0)
    assert (schema.weight_name, schema.time_name) == ("w", "t")
    (to,) = schema.edge_types
    assert (to.source_type, to.relation, to.target_type) == to.name == ("", "to", "")
    assert to.has_weights and to.has_times and to.has_ids
    x = schema.columns[0]
    assert (x.name, x.dtype, x.shape, x.of_edges, x.type) == ("x", "float32", (2,), False, "")


def test_lookups(graph):
    have_type(edgeloam.Snapshot, graph)
    assert graph.commit_number == 2 and pickle.loads(pickle.dumps(graph)).key == graph.key
    assert graph.vertex_count(type="") == graph.index_count(type="") == 4
    assert graph.edge_count(type="to") == graph.edge_id_count(type="to") == 4
    assert graph.vertices(type="").tolist() == [0, 1, 2, 3]
    assert not graph.has_index(vertex=4, type="") and graph.find(id=11, type="") is None
    assert graph.split(name="train", type="").tolist() == [1, 2]
    assert graph.index_of(ids=[40, 10], type="").tolist() == [3, 0] and graph.index_of("20") == 1
    assert graph.id_of(vertices=[3, 0], type="").tolist() == [40, 10] and graph.id_of(1) == 20
    assert graph.degree(vertices=2, direction="in", type="to") == 2
    assert graph.neighbors(vertex=0, direction="out", type="to").tolist() == [1, 2]
    edges = graph.edges(vertex=2, direction="out", type="to")
    have_type(edgeloam.Edges, edges)
    assert [*edges.neighbors, *edges.weights, *edges.times, *edges.ids] == [0, 4, 4, 3]
    assert graph.edge_index(type="to").tolist() == [[0, 0, 1, 2], [1, 2, 2, 0]]
    assert graph.edge_ids(type="to").tolist() == [0, 1, 2, 3]
    assert graph.format_time(time=graph.parse_time(time="86400")) == "86400"


def test_sampling(graph):
    options = edgeloam.SampleOptions(
        direction="out",
        replace=False,
        weighted=False,
        before=9,
        vertex_times=None,
        latest=False,
        excluded_edges=([0], [1]),
        disjoint=True,
        subgraph="directed",
        max_edges=100,
        edge_ids=True,
        vertex_ids=True,
        columns=["x"],
        seed_columns=["train_mask"],
        random_seed=1,
        epoch=2,
        device="cpu",
        stream=None,
    )
    sample = graph.sample(seeds=[0], fanouts={"to": [-1]}, type="", times=None, batch=3, **options)
    have_type(edgeloam.Subgraph, sample)
    assert sample.batch == 3 and sample.vertices.tolist() == [0, 2]
    assert [*sample.neighbors, *sample.expanded, *sample.edge_ids] == [1, 0, 1]
    assert (sample.vertices_per_hop, sample.edges_per_hop) == ([[1, 1]], [[1]])
    assert (sample.vertex_type_starts, sample.edge_type_starts) == ([0, 2], [0, 1])
    assert sample.seed_of.tolist() == [0, 0] and sample.vertex_ids.tolist() == [10, 30]
    assert sample.column(name="x", type="").tolist() == [[0, 1], [4, 5]]
    assert [column.name for column in sample.columns] == ["x", "train_mask"]

    hop = graph.sample_hop(vertices=[2, 3], fanout=-1, type="to", batch=1, edge_ids=True)
    have_type(edgeloam.Hop, hop)
    assert np.stack([hop.counts, hop.neighbors, hop.edge_ids]).tolist() == [[2, 0], [0, 1], [1, 2]]
    walks = graph.walk(
        starts=[1, 3],
        steps=2,
        type="to",
        p=2,
        q=0.5,
        direction="out",
        random_seed=1,
        epoch=2,
        first_walk=3,
    )
    assert walks.tolist() == [[1, 2, 0], [3, -1, -1]]


def test_epochs(graph):
    options = edgeloam.EpochOptions(
        batch_size=1,
        shuffle=False,
        drop_last=True,
        rank=0,
        ranks=2,
        skip=1,
        step=1,
        keep_on_gpu=False,
        device="cpu",
    )
    epoch = graph.sample_epoch(seeds=[0, 1, 2, 3], fanouts=[-1], type="", times=None, **options)
    have_type(edgeloam.Epoch, epoch)
    assert len(epoch) == 1 and [batch.positions.tolist() for batch in epoch] == [[2]]
    stats = epoch.stats()
    have_type(edgeloam.SampleStats, stats)
    assert stats.device.startswith("cpu") and (stats.batches, stats.sampled_edges) == (1, 2)
    cards = stats.cards
    have_type(edgeloam.CardStats, cards)
    have_type(int, stats.bytes_read, cards.waves, cards.reads, cards.link_bytes)
    have_type(
        int, cards.host_chosen_edges, cards.kernel_edges, cards.pages_checked, cards.kernel_cycles
    )

    (batch,) = graph.sample_links(
        sources=[0],
        targets=[1],
        fanouts=[1],
        type="to",
        times=None,
        negatives=1,
        negative_kind="any_pair",
        source_weights=[0, 0, 1, 0],
        target_weights=[0, 0, 0, 1],
        exclude_links=True,
    )
    assert batch.vertices[batch.link_sources].tolist() == [0, 2]
    assert batch.vertices[batch.link_targets].tolist() == [1, 3]


@pytest.mark.parametrize("subgraph", ["bidirectional", "induced"])
@pytest.mark.parametrize("kind", ["non_edge", "any_target"])
def test_other_choices(graph, subgraph, kind):
    assert len(graph.sample([2], [-1], subgraph=subgraph).neighbors) == 4
    (batch,) = graph.sample_links([0], [1], [1], negatives=2, negative_kind=kind)
    assert batch.vertices[batch.link_sources].tolist() == [0, 0, 0]


def test_rows(graph):
    out = np.empty((2, 2), np.float32)
    graph.gather(column="x", indices=[3, 1], type="", out=out, stream=None)
    assert out.tolist() == [[6, 7], [2, 3]]
    loader = graph.load_rows(
        columns=["x"], type="", batch_size=3, run_rows=2, buffer_rows=4, random_seed=1, epoch=2
    )
    have_type(edgeloam.RowLoader, loader)
    full, rest = loader
    have_type(edgeloam.RowBatch, full, rest)
    assert len(full.indices) == 3 and rest.columns["x"][0, 0] == 2 * rest.indices[0]


def test_pagerank(graph):
    step = graph.pagerank(
        damping=0.5,
        tolerance=1e-9,
        max_iterations=10,
        iterations=1,
        weighted=True,
        personalize={1: 2},
        start=None,
        top=1,
        device="cpu",
        stream=None,
        progress=None,
    )
    have_type(edgeloam.PageRankResult, step)
    assert [*step.top_vertices, *step.top_scores, step.iterations] == [1, 0.5, 1]
    assert step.device.startswith("cpu") and step.bytes_uploaded == 0
    ranks = graph.pagerank(weighted=False)
    assert ranks.converged and edgeloam.top_k(scores=ranks.scores, count=4).tolist() == [2, 0, 1, 3]


def test_gpu(database, graph):
    devices = edgeloam.list_devices()
    have_type(edgeloam.DeviceInfo, *devices)
    have_type(str, *(one.detail for one in devices))
    has_gpu = any(one.available and one.device.startswith("gpu") for one in devices)
    assert callable(edgeloam.GpuArray.__dlpack__) and callable(edgeloam.GpuArray.__dlpack_device__)
    with contextlib.nullcontext() if has_gpu else pytest.raises(edgeloam.DeviceUnavailableError):
        vertices = next(graph.sample_epoch([2], [-1], keep_on_gpu=True)).vertices
        have_type(edgeloam.GpuArray, vertices)
        assert (len(vertices), vertices.shape, vertices.dtype) == (3, (3,), "int64")
    stats = database.gpu_stats()
    have_type(edgeloam.GpuStats, stats)
    have_type(int, stats.cached_bytes, stats.pinned_bytes, stats.hits, stats.uploads)
    have_type(int, stats.evictions, stats.bytes_uploaded, stats.edit_bytes_uploaded)
    have_type(int, stats.bytes_streamed, stats.rows_gathered, stats.rows_from_host)


def test_upkeep(database, tmp_path):
    info = database.info()
    have_type(edgeloam.StoreInfo, info)
    assert (info.commit, info.vertices, info.edges, info.chunk_bytes) == (2, 4, 4, 4096)
    assert info.format_version >= 1 and info.pending_edits == info.unpublished_commits == 0
    have_type(int, info.pinned_snapshots, info.partitions, info.chunks, info.reclaimable_bytes)
    (folder,) = info.folders
    have_type(edgeloam.FolderInfo, folder)
    assert folder.path.parent.name == "drive" and folder.bytes < info.bytes
    cache = database.cache_stats()[0]
    have_type(edgeloam.CacheStats, cache)
    have_type(int, cache.hits, cache.misses)

    database.backup(path=tmp_path / "backup", progress=None)
    assert edgeloam.verify(path=tmp_path / "backup", progress=None, **RESOURCES) == []
    options = edgeloam.OpenOptions(
        max_pending_edits=1000,
        background_compaction=False,
        gpu_cache="64MiB",
        xclbin="",
        card_timeout=5,
        **RESOURCES,
    )
    backup = edgeloam.open(path=tmp_path / "backup", write=False, **options)
    assert backup.snapshot().edge_count() == 4
    backup.close()


def test_writes(tmp_path):
    to = edgeloam.EdgeType(source_type="v", relation="to", target_type="v")
    at = edgeloam.EdgeType(
        source_type="v",
        relation="at",
        target_type="v",
        has_weights=True,
        has_times=True,
        has_ids=True,
    )
    y = edgeloam.Column(name="y", dtype="int64", shape=(), of_edges=False, type="v")
    schema = edgeloam.Schema(
        vertex_types=("v",),
        edge_types=(to, at),
        columns=(y,),
        time_digits=0,
        weight_name="w",
        time_name="t",
    )
    database = edgeloam.create(tmp_path / "store", schema)
    assert database.snapshot().schema == schema

    batch = (
        edgeloam.WriteBatch()
        .add_edge(source="a", target="b", type="at", weight=2, time=3)
        .add_edges(sources=["a", "b"], targets=["b", "a"], type="to", weights=None, times=None)
        .remove_edge(source="a", target="b", type="to")
        .remove_edges(sources=["b"], targets=["a"], type=to.name)
        .add_vertices(ids=["c"], type="v")
        .remove_vertices(ids=["c"], type="v")
        .set_rows(column="y", ids=["b"], rows=[7], type="v")
    )
    assert database.commit(batch=batch, request_id="first") == 1
    assert database.commit(batch, request_id="first") == 1 and len(batch) == 8
    batch.clear()
    assert len(batch) == 0
    edits = write(tmp_path / "edits", "+ b d type=to\n")
    assert database.commit(edgeloam.WriteBatch.from_file(file=edits)) == 2

    bad = []
    more = {to.name: write(tmp_path / "more", "d a\nd b\nd\n")}
    options = edgeloam.ImportOptions(header=False, on_bad_line=bad.append)
    assert database.append(edges=more, progress=None, **options).edges == 2
    (line,) = bad
    have_type(edgeloam.BadLine, line)
    assert line.message and (line.text, line.header, line.is_vertex) == ("d", "", False)

    database.publish()
    reader = edgeloam.Database(path=database.path, write=False)
    graph = reader.snapshot(key=database.snapshot().key)
    assert graph.edge_count() == 4 and graph.gather("y").tolist() == [0, 7, 0, 0]
    summary = database.compact(progress=None)
    have_type(edgeloam.CompactionSummary, summary)
    assert summary.edits > 0 and summary.partitions_written > 0


def test_service(database):
    flags = ["--read-only", "--listen", "127.0.0.1:0"]
    command = [sys.executable, "-m", "edgeloam", "serve", database.path, *flags]
    options = edgeloam.ConnectOptions(token_file=None, tls_ca=None, timeout=30)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().split()[-1]
            with edgeloam.connect(addresses=[address], **options) as client:
                assert client.snapshot().neighbors(0).tolist() == [1, 2]
                stats = client.server_stats()
        finally:
            server.kill()
    have_type(edgeloam.ServerStats, stats)
    assert stats.uptime_seconds > 0 and stats.caches[0].name == "snapshots"
    have_type(int, stats.connections, stats.leases, stats.refused_connections)
    call = stats.calls[0]
    have_type(edgeloam.CallStats, call)
    assert call.name and call.requests > 0 and call.failures == 0
    have_type(float, call.median_seconds, call.p99_seconds, call.max_seconds)
