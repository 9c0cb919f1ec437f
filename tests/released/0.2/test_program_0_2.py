"""A program that uses all that version 0.2 adds to the package.

From that release on this file stays unchanged: if it stops passing, so do users' programs.
"""

import shutil

import numpy as np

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
