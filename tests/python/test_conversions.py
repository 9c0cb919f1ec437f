"""Streams of Arrow batches, and graphs in the forms of SciPy and NetworkX."""

import subprocess
import sys
from datetime import datetime, timezone
from decimal import Decimal

import duckdb
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import edgeloam

DAYS = [datetime(2024, 1, day, tzinfo=timezone.utc) for day in (1, 2, 3)]
PEOPLE = {
    "id": ["ann", "bob", "cy"],
    "age": [30, None, 50],
    "city": ["Oslo", "Oslo", None],
    "adult": [True, False, True],
    "born": [DAYS[2], None, DAYS[0]],
    "x": [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]],
}
TRADES = {
    "source": ["ann", "ann", "bob"],
    "target": ["bob", "bob", "cy"],
    "weight": [0.5, 2.0, 4.0],
    "time": DAYS,
    "note": ["=1+1", None, "Grüße"],
}


@pytest.fixture
def trades(new_path):
    path = new_path()
    options = dict(vertices=pa.table(PEOPLE), weight="weight", time="time")
    edgeloam.create(path, pa.table(TRADES), **options).close()
    return path


def table_of(stream):
    table = pa.RecordBatchReader.from_stream(stream).read_all()
    table.validate(full=True)
    return table


@pytest.mark.parametrize("is_served", [False, True])
def test_streams_give_back_the_tables(trades, serve, is_served):
    graph = (
        edgeloam.connect(serve(trades).address) if is_served else edgeloam.open(trades)
    ).snapshot()
    edges = table_of(graph.stream_edges(batch_size=2))
    assert edges.to_pydict() == TRADES | {"edge_id": [0, 1, 2]}
    assert [len(batch) for batch in edges.to_batches()] == [2, 1]
    assert table_of(graph.stream_vertices(batch_size=2)).to_pydict() == PEOPLE
    late = table_of(graph.stream_edges(since=DAYS[1], columns=[], indices=True))
    assert late.select([0, 1]).to_pydict() == {"source": [0, 1], "target": [1, 2]}
    with pytest.raises(KeyError, match="no column"):
        graph.stream_vertices(columns="note")


def test_duckdb_polars_and_pandas_read_a_stream_that_outlives_its_store(trades):
    with edgeloam.open(trades) as database:
        edges, people = database.snapshot().stream_edges(), database.snapshot().stream_vertices()
    query = "SELECT city, sum(weight) FROM edges JOIN people ON source = id GROUP BY city"
    assert duckdb.sql(query).fetchall() == [("Oslo", 6.5)]
    assert pl.DataFrame(people)["x"].to_list() == PEOPLE["x"]
    assert pd.DataFrame.from_arrow(edges)["target"].tolist() == TRADES["target"]


def test_types_share_a_stream_and_edits_count(create):
    edges = {
        ("user", "buys", "item"): pa.table({"source": [1], "target": ["pen"]}),
        ("user", "knows", "user"): pa.table({"source": [1, 2], "target": [2, 3]}),
    }
    database = create(edges, write=True)
    database.import_column("half", np.array([0.5, 1.5, 2.5], np.float16), type="user")
    database.commit(edgeloam.WriteBatch().remove_vertices([3], "user").add_edge(4, 1, "knows"))
    graph = database.snapshot()
    assert sorted(map(tuple, table_of(graph.stream_edges()).to_pandas().to_numpy())) == [
        (1, "2", "knows"),
        (1, "pen", "buys"),
        (4, "1", "knows"),
    ]
    rows = table_of(graph.stream_vertices()).to_pylist()
    assert {(row["type"], row["id"]): row["half"] for row in rows} == {
        ("user", "1"): 0.5,
        ("user", "2"): 1.5,
        ("user", "4"): None,
        ("item", "pen"): None,
    }
    assert graph.to_scipy("buys").toarray().tolist() == [[1], [0], [0], [0]]
    assert graph.to_networkx().edges[("user", 1), ("item", "pen")] == {"type": "buys"}
    with pytest.raises(ValueError, match="two vertex types"):
        graph.to_scipy()


def test_a_column_with_the_name_of_another_types_weights_is_kept(create):
    table = pa.table({"source": [1], "target": [2], "amount": [7]})
    edges = {("v", "pays", "v"): table, ("v", "owes", "v"): table}
    graph = create(edges, weight={"pays": "amount"}).snapshot()
    rows = table_of(graph.stream_edges()).to_pylist()
    found = {row["type"]: (row["weight"], row["amount"]) for row in rows}
    assert found == {"pays": (7, None), "owes": (None, 7)}


def test_times_of_no_known_unit_stay_exact_and_an_empty_graph_has_fields(create, tmp_path):
    (tmp_path / "e.csv").write_text("a,b,t\n1,2,-1.25\n")
    graph = create(tmp_path / "e.csv", time="t").snapshot()
    assert table_of(graph.stream_edges())["time"].to_pylist() == [Decimal("-1.25")]
    assert table_of(create().snapshot().stream_edges()).to_pydict() == {"source": [], "target": []}


def test_the_command_writes_arrow(trades, tmp_path):
    command = [sys.executable, "-m", "edgeloam", "stream", trades]
    piped = subprocess.run([*command, "-", "--vertices"], capture_output=True, check=False)
    if b"Apache Arrow" in piped.stderr:
        pytest.skip("this build has no Apache Arrow")
    assert pa.ipc.open_stream(piped.stdout).read_all().to_pydict() == PEOPLE
    subprocess.run([*command, tmp_path / "e.arrow", "--before", "2024-01-01"], check=True)
    assert pl.read_ipc(tmp_path / "e.arrow")["note"].to_list() == ["=1+1"]


def test_scipy_adds_up_parallel_edges_and_networkx_keeps_them(trades):
    graph = edgeloam.open(trades).snapshot()
    assert graph.to_scipy().toarray().tolist() == [[0, 2.5, 0], [0, 0, 4], [0, 0, 0]]
    assert graph.to_scipy(weighted=False).sum() == 3
    multi = graph.to_networkx()
    assert type(multi) is nx.MultiDiGraph
    assert [one["weight"] for one in multi["ann"]["bob"].values()] == [0.5, 2]
    assert multi.nodes["cy"].keys() == {"age", "adult", "born", "x"}
    assert multi["bob"]["cy"][0]["note"] == "Grüße"
    assert type(graph.to_networkx(multigraph=False)) is nx.DiGraph


def test_an_undirected_networkx_graph_comes_back(create):
    club = nx.karate_club_graph()
    club.add_edge(3, 3, weight=2)
    back = create(club).snapshot().to_networkx()
    assert type(back) is nx.Graph
    assert dict(back.nodes(data="club")) == dict(club.nodes(data="club"))
    assert nx.utils.edges_equal(back.edges(data="weight"), club.edges(data="weight"))
