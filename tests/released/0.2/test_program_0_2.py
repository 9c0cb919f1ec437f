"""A program that uses all that version 0.2 adds to the package.

From that release on this file stays unchanged: if it stops passing, so do users' programs.
"""

import shutil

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
