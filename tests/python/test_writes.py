import numpy as np
import pandas as pd
import pytest

import edgeloam
from edgeloam import WriteBatch
from plain import random_edges, stored_pairs


def test_random_edits_agree_with_a_list(create, new_path):
    random = np.random.default_rng(0)
    database, edges, history = create(), [], []
    for step in range(20):
        added, removed = random.integers(12, size=(2, 2, 15))
        gone = int(random.integers(12))
        database.commit(
            WriteBatch().add_edges(*added).remove_edges(*removed.tolist()).remove_vertices(gone)
        )
        edges += zip(*added.tolist(), strict=True)
        edges = [e for e in edges if list(e) not in removed.T.tolist() and gone not in e]
        history.append((database.snapshot(), sorted(edges)))
        if step % 7 == 0:
            assert database.compact().edits > 0
    assert all(stored_pairs(graph) == expected for graph, expected in history)
    database.backup(copy := new_path())
    assert stored_pairs(edgeloam.open(copy).snapshot()) == sorted(edges)


def test_edits_carry_values_and_rows(create, tmp_path):
    database = create(
        ([0], [1]), weight=[1], time=[1], columns={"x": np.zeros((2, 2), np.float16)}, write=True
    )
    database.commit(WriteBatch().alter("convert", "vertex-type", "", text_ids=True))
    batch = WriteBatch().add_edge(0, "new", weight=0.5, time=9).add_vertices(["a", 2**70])
    assert database.commit(batch.set_rows("x", ["new", 0], [[1, 2], [3, 4]])) == 2
    (tmp_path / "edits").write_text("- 0 1\n")
    database.commit(WriteBatch.from_file(tmp_path / "edits"))
    more = pd.DataFrame({"source": ["a"], "target": ["b"], "t": [4]})
    assert database.append(more, time="t").edges == 1
    graph = database.snapshot()
    assert graph.commit_number == 4
    assert stored_pairs(graph) == [("0", "new"), ("a", "b")]
    assert (graph.edges(0).weights, graph.edges(0).times, graph.index_of(str(2**70))) == (0.5, 9, 4)
    assert graph.gather("x", graph.index_of([0, "new", "a"])).tolist() == [[3, 4], [1, 2], [0, 0]]


def test_half_of_a_call_is_never_committed(create):
    database, batch = create(), WriteBatch()
    with pytest.raises(ValueError, match="empty"):
        batch.add_edges(["a", ""], ["b", "c"])
    with pytest.raises(ValueError, match="only a part"):
        database.commit(batch)
    batch.clear()
    assert database.commit(batch.add_edge(1, 2)) == len(batch) == 1


def test_there_is_one_writer_until_it_closes(create):
    with create(random_edges(), write=True) as database:
        graph = database.snapshot()
        with pytest.raises(BlockingIOError):
            edgeloam.open(database.path, write=True)
        with pytest.raises(ValueError, match="write=True"):
            edgeloam.open(database.path).commit(WriteBatch())
    with pytest.raises(ValueError, match="closed"):
        database.info()
    edgeloam.open(database.path, write=True).commit(WriteBatch().add_edge(1, 2))
    assert (graph.edge_count(), edgeloam.open(database.path).info().edges) == (2000, 2001)


def test_an_error_in_the_block_still_closes_the_store(create):
    with (
        pytest.raises(ValueError, match="has 3 rows") as kept,
        create(([1], [2]), write=True) as database,
    ):
        database.commit(WriteBatch().add_edge(2, 1))
        database.import_column("z", np.ones(3))
    assert kept.tb and edgeloam.open(database.path, write=True).info().edges == 2


def test_a_column_comes_from_a_file(create, tmp_path):
    database = create(([5], [3]), write=True)
    (tmp_path / "rows.csv").write_text("id,a,b\n5,1,2\n3,3,4\n")
    column = database.import_column("x", tmp_path / "rows.csv", id_column="id", dtype="int16")
    assert column == edgeloam.Column(name="x", dtype="int16", shape=(2,))
    assert database.snapshot().gather("x").tolist() == [[3, 4], [1, 2]]
    database.import_column("b", tmp_path / "rows.csv", id_column="id", value_columns=["b"])
    assert database.snapshot().gather("b").tolist() == [4, 2]


def test_damage_and_a_small_budget_are_named(create):
    path = create(random_edges()).path
    with pytest.raises(MemoryError, match="needs at least"):
        edgeloam.open(path, memory="1KiB").snapshot().pagerank()
    for segment in (path / "segments").iterdir():
        segment.write_bytes(b"!" + segment.read_bytes()[1:])
    assert len(edgeloam.verify(path)) == 2
    with pytest.raises(edgeloam.CorruptionError, match="damaged"):
        edgeloam.open(path).snapshot().neighbors(0)
