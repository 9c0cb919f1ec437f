import itertools
import subprocess
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
import scipy.sparse

import edgeloam
from edgeloam import Table, WriteBatch
from tables import day, expected, pairs, random_days, source_of, stored

pytestmark = pytest.mark.filterwarnings("ignore::edgeloam.Notice")

COMMAND = Path(edgeloam.__file__).parents[2] / "bin/edgeloam"
FORMS = ["csv", "parquet", "arrow", "pandas", "polars", "duckdb"]
EDGES = pd.DataFrame({"src": [1, 2], "dst": [2, 3]})


def sources_of(form, days, like, folder):
    vertices = {row["id"]: row for rows, _ in days for row in rows}
    edges = [row for _, rows in days for row in rows]
    return {
        "edges": source_of(form, edges, like[1][0], folder / "edges"),
        "vertices": source_of(form, list(vertices.values()), like[0][0], folder / "vertices"),
    }


@pytest.mark.parametrize("seed", range(6))
def test_every_form_of_a_table_gives_the_same_store(new_path, tmp_path, seed):
    days, schemas = random_days(seed), set()
    for form in FORMS:
        sources = sources_of(form, days, days[0], tmp_path)
        graph = edgeloam.create(new_path(), **sources, weight="w", time="at").snapshot()
        assert stored(graph) == expected(days), form
        schemas.add(graph.schema)
    assert len(schemas) == 1


@pytest.mark.parametrize("seed", range(12))
def test_daily_appends_give_the_store_of_one_import(new_path, tmp_path, seed):
    days = random_days(seed)
    sources = sources_of(FORMS[seed % 6], days[:1], days[0], tmp_path)
    with edgeloam.create(new_path(), **sources, weight="w", time="at", write=True) as database:
        for number in range(1, len(days)):
            form = FORMS[(seed + number * (seed // 6)) % 6]
            database.append(**sources_of(form, days[number : number + 1], days[0], tmp_path))
            assert stored(database.snapshot()) == expected(days[: number + 1]), number
        assert stored(edgeloam.open(database.path).snapshot()) == expected(days)
        database.compact()
        assert stored(database.snapshot()) == expected(days)
    assert edgeloam.verify(database.path) == []


@pytest.mark.parametrize("extension", ["csv", "parquet"])
def test_an_export_brings_every_column_back(new_path, tmp_path, extension):
    days = random_days(1)
    sources = sources_of("arrow", days, days[0], tmp_path)
    store = edgeloam.create(new_path(), **sources, weight="w", time="at").path
    edges, vertices = tmp_path / f"e.{extension}", tmp_path / f"v.{extension}"
    subprocess.run(
        [COMMAND, "export", store, edges, "--edge-data", "--vertices", vertices], check=True
    )
    again = edgeloam.create(new_path(), edges, vertices=vertices, weight="weight", time="time")
    assert stored(again.snapshot()) == expected(days)


def test_an_append_beyond_the_budget_is_whole_or_nothing(create):
    count = 600_000
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"src": rng.integers(0, 50_000, count), "dst": rng.integers(0, 50_000, count)}
    )
    frame["kind"] = pd.Categorical.from_codes(rng.integers(0, 3, count), ["c", "a", "b"])
    frame["n"] = np.arange(count)
    with create(frame[:2], write=True, memory="48MiB") as database:
        before = database.snapshot()
        broken = frame[2:].astype({"dst": "Int64"})
        broken.iloc[-1, 1] = pd.NA
        with pytest.raises(edgeloam.BadInputError, match=f"row {count - 2}.*null"):
            database.append(broken)
        assert database.snapshot().commit_number == before.commit_number
        assert database.append(frame[2:], request_id="day").edges == count - 2
        database.append(frame[2:], request_id="day")
        assert database.info().pending_edits == 0  # It went past the log.
    graph = edgeloam.open(database.path).snapshot()
    assert before.edge_count() == 2
    np.testing.assert_array_equal(graph.id_of(graph.edge_index()).T, frame[["src", "dst"]])
    np.testing.assert_array_equal(graph.gather("n"), frame["n"])
    assert graph.gather("kind", decode=True).tolist() == frame["kind"].tolist()


def test_a_typed_source_is_never_guessed_at(create):
    users = pd.DataFrame(
        {
            "zip": ["02134", "7", "NA"],
            "flag": ["True", "False", "True"],
            "day": ["2024-01-01"] * 3,
            "emb": [np.float32([1, 2]), np.float32([3, 4]), None],
            "born": [date(1990, 1, 2), None, date(1960, 1, 1)],
        },
        index=[3, 2, 1],
    )
    graph = create(EDGES, vertices=users).snapshot()
    assert graph.gather("zip", decode=True).tolist() == ["NA", "7", "02134"]
    assert graph.categories("flag") == ["False", "True"]
    assert graph.words("day", [[0], [-1]]).tolist() == [["2024-01-01"], [None]]
    assert graph.gather("emb", [1, 2]).tolist() == [[3, 4], [1, 2]]
    assert graph.gather("emb").dtype == np.float32
    assert graph.nulls("emb").tolist() == [True, False, False]
    assert graph.gather("born").tolist() == [datetime(1960, 1, 1), None, datetime(1990, 1, 2)]
    mixed = pd.DataFrame({"src": [1, "a"], "dst": [2**70, 1]})
    assert pairs(create(mixed).snapshot()) == [("1", str(2**70)), ("a", "1")]


def test_a_batch_has_codes_dates_and_text(create):
    users = pd.DataFrame(
        {"id": [1, 2], "y": ["b", "a"], "bio": ["x" * 300, None], "at": [day(0), day(1)]}
    )
    graph = create(EDGES, vertices=users).snapshot()
    batch = graph.sample([2], [-1, -1], columns=["y", "bio", "at"])
    assert batch.column("y").tolist() == [-1, 0, 1]
    assert batch.column("bio").tolist() == [None, None, "x" * 300]
    np.testing.assert_array_equal(batch.column("at"), [np.datetime64("NaT"), day(1), day(0)])


def test_edits_take_words_dates_and_nulls(create, serve):
    users = pd.DataFrame({"id": [1], "y": ["a"], "n": [5], "at": [day(0)], "ok": [True]})
    path = create(EDGES, vertices=users).path
    for database in (edgeloam.open(path, write=True), None):
        with database or edgeloam.connect(serve(path).address) as writer:
            at = pd.Timestamp("2024-03-01 01:00:00.25+01:00")
            rows = {"y": ["b", None], "n": [None, 7], "at": [at, None], "ok": [False, True]}
            number = writer.commit(WriteBatch().add_vertices([1, 9], rows=rows))
            graph = writer.snapshot()
            ours = graph.index_of([1, 9])
            assert graph.gather("y", ours, decode=True).tolist() == ["b", None]
            assert graph.gather("n", ours).tolist() == [-1, 7]
            assert graph.nulls("n", ours).tolist() == [True, False]
            assert graph.gather("at", ours).tolist() == [
                datetime(2024, 3, 1, 0, 0, 0, 250000),
                None,
            ]
            assert graph.categories("y")[1] == "b"
            changes = [one for batch in writer.changes(number - 1) for one in batch.changes]
            assert [one.word for one in changes if one.column == "y"] == ["b", None]
            with pytest.raises(edgeloam.InvalidArgumentError, match='"n"'):
                writer.commit(WriteBatch().set_rows("n", [1], ["many"]))


@pytest.mark.parametrize(
    "moment",
    [
        datetime(2024, 1, 2),
        date(2024, 1, 2),
        datetime(2024, 1, 2, 3, tzinfo=timezone(timedelta(hours=3))),
        np.datetime64("2024-01-02"),
        np.datetime64("2024-01-02", "ns"),
        pd.Timestamp("2024-01-01 19:00", tz="America/New_York"),
    ],
)
@pytest.mark.parametrize("unit", ["s", "ms", "ns"])
def test_a_date_means_one_moment_in_every_call(create, moment, unit):
    times = np.array([day(0), day(1), day(2)]).astype(f"datetime64[{unit}]").view(np.int64)
    frame = pd.DataFrame({"src": [1, 2, 3], "dst": 9, "t": times})
    with create(frame, time="t", time_unit=unit, write=True) as database:
        graph = database.snapshot()
        seed = [graph.index_of(9)]
        for sample in (
            graph.sample(seed, [-1], before=moment),
            graph.sample(seed, [-1], times=[moment]),
            graph.sample(seed, [-1], times=pd.Series([moment])),
            next(graph.sample_links(seed, seed, [-1], times=[moment], exclude_links=False)),
        ):
            assert set(graph.id_of(sample.vertices)) == {9, 1, 2}
        assert graph.to_datetime(graph.parse_time(moment)) == day(1)
        database.commit(WriteBatch().add_edge(4, 9, time=moment).remove_edges_older_than(moment))
        kept = database.snapshot().edges(seed[0], "in").datetimes
        np.testing.assert_array_equal(kept, [day(1), day(1), day(2)])


def test_a_time_that_cannot_be_meant_is_refused(create):
    ends = np.array([[1, 2, 3], [9, 9, 9]])
    graph = create(ends, time=np.array([day(0), day(1), day(2)])).snapshot()
    for number in (2024, 1704067200_000_000):
        with pytest.raises(edgeloam.InvalidArgumentError, match="unit"):
            graph.sample([0], [1], before=number)
    with pytest.raises(edgeloam.InvalidArgumentError, match="missing"):
        graph.sample([0], [1], times=[np.datetime64("NaT", "s")])
    with create(ends, time=[2019, 2020, 2021], write=True) as years:
        with pytest.raises(edgeloam.InvalidArgumentError, match="no known unit"):
            years.snapshot().sample([0], [1], before=day(0))
        with pytest.raises(edgeloam.InvalidArgumentError, match="no known unit"):
            years.commit(WriteBatch().add_edge(1, 2, time=day(0)))


def shop(users, orders, views):
    return {
        "user": Table(pd.DataFrame({"uid": users}), primary_key="uid"),
        "order": Table(
            pd.DataFrame(orders, columns=["oid", "buyer", "at", "total"]),
            primary_key="oid",
            foreign_keys={"buyer": "user"},
            time="at",
        ),
        "views": Table(
            pd.DataFrame(views, columns=["who", "what", "when"]),
            foreign_keys={"who": "user", "what": "order"},
            time="when",
        ),
    }


def test_tables_with_keys_make_a_graph_whose_reverses_keep_in_step(create):
    first = shop(["a", "b"], [(1, "a", day(0), 2.5), (2, None, day(1), 4.0)], [("b", 1, day(1))])
    with create(first, write=True) as database:

        def check(buyers, views):
            graph = database.snapshot()
            assert (pairs(graph, "buyer"), pairs(graph, "views")) == (buyers, views)
            assert pairs(graph, "rev_buyer") == sorted(pair[::-1] for pair in buyers)
            assert pairs(graph, "rev_views") == sorted(pair[::-1] for pair in views)
            return graph

        check([(1, "a")], [("b", 1)])
        database.append(shop(["c"], [(1, "b", day(2), 3.0), (3, "c", day(3), 1.0)], []))
        graph = check([(1, "b"), (3, "c")], [("b", 1)])
        assert graph.gather("total", type="order").tolist() == [3, 4, 1]
        assert graph.edges(graph.index_of("c", "user"), type="rev_buyer").datetimes == [day(3)]
        batch = (
            WriteBatch().add_edge(3, "a", "rev_views", time=day(4)).remove_vertices(["b"], "user")
        )
        database.commit(batch)
        check([(3, "c")], [("a", 3)])
        database.compact()
        check([(3, "c")], [("a", 3)])


def test_pyg_samples_no_later_row_of_a_database(create):
    pytest.importorskip("torch_geometric")
    from edgeloam.pyg import NeighborLoader

    orders = [(number, "a", day(number), 1.0) for number in range(5)]
    database = create(shop(["a"], orders, [("a", 4, day(9))]))
    for seeds, times in ((("user", [0]), [day(2)]), (("order", [2]), None)):
        (batch,) = NeighborLoader(database, [-1, -1], seeds, times, time_attr="at")
        assert sorted(batch["order"].n_id.tolist()) == [0, 1, 2]
        assert batch["order"].at.max() == day(2).astype(int)


def test_a_column_comes_from_a_table_or_from_words(create):
    with create(EDGES, write=True) as database:
        assert database.import_column("y", ["b", None, "a"]).kind == "category"
        database.import_column("at", pd.to_datetime(["2024-01-01"] * 3, utc=True))
        table = pa.table({"id": [3, 1, 2], "v": [[1, 2], [3, 4], [5, 6]]})
        database.import_column("v", table, id_column="id")
        database.import_column("n", pd.Series([30, 10, 20], index=[3, 1, 2]))
        graph = database.snapshot()
    assert graph.gather("y").tolist() == [1, -1, 0]
    assert graph.gather("at", 0) == day(0)
    assert graph.gather("v").tolist() == [[3, 4], [5, 6], [1, 2]]
    assert graph.gather("n").tolist() == [10, 20, 30]


def test_a_preview_says_how_each_column_is_read_and_types_can_be_chosen(create):
    frame = EDGES.assign(zip=[2134, 7], kind=["a", "b"], secret=[1, 2])
    chosen = {"zip": "category", "kind": "text", "secret": "skip"}
    uses = {one.column: one.use for one in edgeloam.preview_import(frame, column_types=chosen)}
    assert "source" in uses["src"] and "category" in uses["zip"] and "text" in uses["kind"]
    with create(frame, column_types=chosen, write=True) as database:
        database.append(frame)
        graph = database.snapshot()
    assert [one.name for one in graph.schema.columns] == ["zip", "kind"]
    assert graph.gather("zip", decode=True).tolist() == ["2134", "7"] * 2


def test_a_stored_zero_is_no_edge(create):
    matrix = scipy.sparse.csr_matrix(([0.0, 2.0], ([0, 0], [0, 1])), shape=(2, 2))
    graph = create(matrix, weight=True).snapshot()
    assert (pairs(graph), graph.edges(0).weights.tolist()) == ([(0, 1)], [2])
    with pytest.warns(edgeloam.Notice, match="weighted=True"):
        graph.pagerank()


@pytest.mark.parametrize("threads", [1, 5])
def test_row_groups_of_any_size_keep_their_order(create, tmp_path, threads):
    rng = np.random.default_rng(threads)
    ends, rows = rng.integers(0, 3000, (2, 3000)), rng.random((3000, 2), np.float32)
    ends[0] = range(3000)
    rows[2500] = np.nan
    tables = {
        "edges": pa.table({"src": ends[0], "dst": ends[1]}),
        "list": pa.table({"x": [None if np.isnan(row[0]) else row for row in rows]}),
        "columns": pa.table({"a": rows[:, 0], "b": rows[:, 1]}),
    }
    for name, table in tables.items():
        with pyarrow.parquet.ParquetWriter(tmp_path / name, table.schema) as file:
            for first, end in itertools.pairwise([0, 0, 1, 700, 700, 701, 1500, 2000, 3000]):
                file.write_table(table[first:end])
    with create(tmp_path / "edges", edge_ids=True, threads=threads, write=True) as database:
        for name in ("list", "columns"):
            database.import_column(name, tmp_path / name)
            np.testing.assert_array_equal(database.snapshot().gather(name), rows)
            for wrong in (tables[name][1:], pa.concat_tables([tables[name]] * 2)):
                with pytest.raises(edgeloam.BadInputError, match="each of the 3000 vertices"):
                    database.import_column(name, wrong)
        np.testing.assert_array_equal(database.snapshot().edge_index(), ends)


def test_a_row_is_never_sampled_before_its_own_time(create):
    tables = shop(["a", "b"], [(n, "ab"[n % 2], day(n), 1.0) for n in range(4)], [("a", 3, day(0))])
    users = pd.DataFrame({"uid": ["a", "b"], "joined": [day(0), day(50)]})
    with create(
        tables | {"user": Table(users, primary_key="uid", time="joined")}, write=True
    ) as db:

        def reached(seed, type, **options):
            graph = db.snapshot()
            batch = graph.sample([seed], [-1], type, times=[day(2)], **options)
            return batch.vertices[batch.neighbors].tolist()

        assert reached(0, "user") == [0, 2]  # The order 3 was viewed before it was placed.
        assert reached(1, "order") == reached(1, "order", vertex_times="at") == []
        db.commit(WriteBatch().set_rows("at", [2], [day(9)], "order"))
        assert reached(0, "user") == reached(0, "user", latest=True) == [0]


def test_integer_vertex_times_in_another_unit_are_not_compared_with_dates(create):
    years = pd.DataFrame({"id": [1, 2, 3], "year": [2020, 2030, 2030], "seen": pd.Timestamp(1)})
    graph = create(EDGES.assign(t=day(0)), time="t", vertices=years).snapshot()
    assert graph.schema.time_digits == 0
    assert len(graph.sample([1], [-1], before=2025, vertex_times="year").vertices) == 2
    with pytest.raises(edgeloam.InvalidArgumentError, match="not in the store's unit"):
        graph.sample([2], [-1], before=day(1), vertex_times="year")


def test_a_new_vertex_is_in_no_class(create):
    labels = pd.DataFrame({"id": [1, 2, 3], "churn": [1, None, 0], "y": [True, None, False]})
    with create(EDGES, vertices=labels, write=True) as database:
        database.append(pd.DataFrame({"src": [1], "dst": [7]}))
        graph = database.snapshot()
    np.testing.assert_array_equal(graph.gather("churn"), [1, np.nan, 0, np.nan])
    assert graph.gather("y").tolist() == [1, -1, 0, -1]


def test_what_would_be_misread_is_refused(create):
    frame = pd.DataFrame({"payer": [1], "payee": [2], "q1": 0.5, "q2": 1.5})
    with create(frame, source_column="payer", target_column="payee", write=True) as database:
        with pytest.raises(edgeloam.BadInputError, match="source_column"):
            database.append(pd.DataFrame({"payee_id": [5], "payer_id": [6]}))
        with pytest.raises(edgeloam.BadInputError, match="the store's holds 2"):
            database.append(frame.drop(columns="q1"))
    with pytest.raises(edgeloam.BadInputError, match="not evident"):
        create(pd.DataFrame({"user_id": [1, 2], "age": [25, 31]}))
    with pytest.raises(edgeloam.BadInputError, match="does not fit float64"):
        create(EDGES.assign(amount=Decimal("12345678901234567.89")))
    twice = Table(pd.DataFrame({"id": 1, "k": [1, 2]}), primary_key="id", foreign_keys={"k": "t"})
    with pytest.raises(edgeloam.BadInputError, match="has a row already"):
        create({"t": twice}, on_bad_line=print)
    days = create(EDGES.assign(t=pd.Period("2024-01-02")), time="t").snapshot()
    assert days.edges(0).datetimes == [day(1)]
