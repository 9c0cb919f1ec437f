import dataclasses

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest
import scipy.sparse

import edgeloam
from plain import pairs, random_edges, stored_pairs

ENDS = random_edges(50, 300)


def needs_arrow(make):
    try:
        return make()
    except edgeloam.UnsupportedError as error:
        pytest.skip(str(error))


@pytest.mark.parametrize(
    "edges",
    [
        ENDS,
        ENDS.T,
        ENDS.T.copy(),
        ENDS.astype(">u2"),
        (ENDS[0], ENDS[1].tolist()),
        (pd.Series(ENDS[0]), pa.array(ENDS[1])),
        pairs(ENDS),
        scipy.sparse.coo_array((np.ones(300), tuple(ENDS))),
        pd.DataFrame({"target": ENDS[1], "source": ENDS[0]}),
        pd.DataFrame(ENDS.T),
        [pd.DataFrame(ENDS.T[:100]), pd.DataFrame(ENDS.T[100:])],
        pa.table({"dst": ENDS[1], "src": ENDS[0]}),
    ],
)
@pytest.mark.filterwarnings(
    "ignore:.*column 2 to column 1; source_column= and target_column= choose"
)
def test_every_form_gives_the_same_graph(create, edges):
    database = needs_arrow(lambda: create(edges))
    assert stored_pairs(database.snapshot()) == pairs(ENDS)
    assert database.imported == edgeloam.ImportSummary(
        vertices=50, edges=300, duplicates_dropped=0, bad_lines=0
    )


def test_files_are_read_beside_the_callers_own_arrow(create, tmp_path):
    np.savetxt(tmp_path / "a.txt.gz", ENDS.T[:100], "%d")
    pyarrow.parquet.write_table(pa.table({"a": ENDS[0, 100:], "b": ENDS[1, 100:]}), tmp_path / "b")
    database = needs_arrow(lambda: create([tmp_path / "a.txt.gz", str(tmp_path / "b")]))
    assert stored_pairs(database.snapshot()) == pairs(ENDS)


def test_ids_that_pandas_made_floats_are_integers(create):
    edges = pd.DataFrame({"src": [1, 2, None], "dst": [2, 3, 1], "w": [0.5, 2, 1]}).dropna()
    graph = create(edges, weight="w").snapshot()
    assert (stored_pairs(graph), graph.edges(0).weights) == ([(1, 2), (2, 3)], 0.5)
    assert graph.id_of(graph.walk([0], 2)).tolist() == [[1, 2, 3]]


def test_a_script_that_runs_again_can_keep_its_store(tmp_path):
    for edges in ([[0], [1]], [[0, 1, 2], [1, 2, 0]]):
        with edgeloam.create(tmp_path / "kept", np.array(edges), exist_ok=True) as database:
            assert database.snapshot().edge_count() == 1
    with pytest.raises(edgeloam.AlreadyExistsError):
        edgeloam.create(tmp_path / "kept", ENDS)
    with pytest.raises(edgeloam.AlreadyExistsError):  # It has files, and is no store.
        edgeloam.create(tmp_path, ENDS, exist_ok=True)


def test_two_pairs_are_two_edges(create):
    assert stored_pairs(create([(1, 2), (3, 4)]).snapshot()) == [(1, 2), (3, 4)]
    assert stored_pairs(create(np.array([[1, 2], [3, 4]])).snapshot()) == [(1, 3), (2, 4)]


@pytest.mark.parametrize("table", [pd.DataFrame, pa.table])
def test_text_in_a_table_stays_text(create, table):
    ids = ["#a", "b,c", 'd"e', "f\ng", " h ", "007", "=1+1", "é", "NA"]
    columns = {
        "from": ids,
        "to": ids[::-1],
        "amount": np.arange(9) / 4,
        "at": pd.date_range("2024-01-01", periods=9),
    }
    graph = needs_arrow(lambda: create(table(columns), weight="amount", time="at")).snapshot()
    assert stored_pairs(graph) == pairs([ids, ids[::-1]])
    edges = graph.edges(graph.index_of("b,c"))
    assert (edges.weights.tolist(), edges.times.tolist()) == (
        [0.25],
        [graph.parse_time("2024-01-02")],
    )
    assert (graph.schema.weight_name, graph.schema.time_name) == ("amount", "at")


def test_a_table_of_vertices_gives_columns(create):
    people = pd.DataFrame(
        {"f0": [1.5, 2.5, 3.5], "f1": [0.0, 1, 2], "split": ["train", "test", "train"]},
        pd.Index(["c", "a", "alone"], name="id"),
    )
    graph = create(pd.DataFrame({"source": ["a"], "target": ["c"]}), vertices=people).snapshot()
    assert graph.gather("f", graph.index_of(["alone", "a"])).tolist() == [[3.5, 2], [2.5, 1]]
    assert graph.gather("train_mask").tolist() == [False, True, True]
    assert graph.id_of(graph.split("train")).tolist() == ["alone", "c"]


@pytest.mark.parametrize("form", ["csr", "csc", "lil"])
def test_a_matrix_keeps_its_size_and_its_values(create, form):
    matrix = scipy.sparse.coo_matrix(([0.5, 2, 3], ([2, 0, 0], [0, 1, 2])), shape=(6, 4))
    graph = create(matrix.asformat(form), weight=True).snapshot()
    assert graph.vertex_count() == 6
    assert [graph.edges(vertex).weights.tolist() for vertex in range(3)] == [[2, 3], [], [0.5]]


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float16", ">f4", "float64"])
@pytest.mark.parametrize("shape", [(), (1,), (2, 3)])
def test_columns_keep_their_type_and_shape(create, dtype, shape):
    rows = np.asfortranarray(np.random.default_rng(0).integers(0, 3, (60, *shape)).astype(dtype))
    database = create(ENDS, columns={"x": rows}, write=True)
    database.import_column("later", rows[::-1])
    graph = edgeloam.open(database.path).snapshot()
    assert graph.vertex_count() == 60
    for name, expected in [("x", rows), ("later", rows[::-1])]:
        np.testing.assert_array_equal(
            graph.gather(name), expected.astype(np.dtype(dtype).name), strict=True
        )


def test_types_have_their_own_ids(create):
    buys, knows = ("user", "buys", "item"), ("user", "knows", "user")
    graph = create(
        {buys: ([0, 1], [5, 5]), knows: ([1], [3])}, weight={buys: [2, 3]}, vertex_count={"user": 4}
    ).snapshot()
    assert (graph.vertex_count("user"), graph.vertex_count("item")) == (4, 1)
    assert [(one.name, one.has_weights) for one in graph.schema.edge_types] == [
        (buys, True),
        (knows, False),
    ]
    assert stored_pairs(graph, "buys") == [(0, 5), (1, 5)]
    assert graph.edges(1, type=buys).weights.tolist() == [3]


def test_an_empty_store_has_its_schema(create):
    likes = edgeloam.EdgeType(
        source_type="user", relation="likes", target_type="post", has_times=True, has_ids=True
    )
    columns = (
        edgeloam.Column(name="seen", dtype="bool", of_edges=True, type=likes.name),
        edgeloam.Column(name="x", dtype="bfloat16", shape=(2, 2), type="post"),
    )
    schema = edgeloam.Schema(
        vertex_types=("user", "post"),
        edge_types=(likes,),
        columns=columns,
        time_digits=3,
        time_name="at",
    )
    assert create(schema).snapshot().schema == schema
    assert create().snapshot().schema == edgeloam.Schema()
    with pytest.raises(KeyError, match='no vertex type "post"'):
        create(dataclasses.replace(schema, vertex_types=("user",)))


@pytest.mark.parametrize(
    ("edges", "options", "error", "message"),
    [
        ("missing.csv", {}, FileNotFoundError, "missing.csv"),
        (ENDS / 2, {}, TypeError, "must be integers, not float64"),
        (np.zeros((3, 3), int), {}, ValueError, r"has the shape \(3, 3\)"),
        (([1, 2], [3]), {}, ValueError, "2 sources and 1 targets"),
        (([0, 5], [1, 1]), {"vertex_count": 5}, ValueError, "edge 1 of the graph has the source 5"),
        (([0], [-1]), {"vertex_count": 5}, ValueError, "has the target -1"),
        (([0, 1], [1, 0]), {"weight": [1, np.nan]}, ValueError, "weight nan of edge 1"),
        (([0], [1]), {"weight": [1e300]}, ValueError, "weight inf of edge 0"),
        (([0], [1]), {"weight": "w"}, TypeError, "arrays too"),
        (([0], [1]), {"time": [0.5]}, TypeError, "times must be integers"),
        (np.array([[2**63], [1]], np.uint64), {}, ValueError, "must fit a signed 64 bits"),
        (ENDS, {"vertex_count": 50, "columns": {"x": np.ones(49)}}, ValueError, "has 49 rows"),
        (ENDS, {"columns": {"x": np.ones((50, 0))}}, ValueError, "a row takes from one value"),
        (ENDS, {"columns": {"x": ["a"] * 50}}, TypeError, "needs rows of numbers"),
        (ENDS, {"columns": {"x": pd.Series(range(50))}}, TypeError, "pandas index would be lost"),
        ({1, 2}, {}, TypeError, "a set holds no edges"),
        (ENDS, {"weights": [1]}, TypeError, "no option 'weights'"),
        (ENDS, {"header": True}, TypeError, "'header' is not for arrays"),
        (ENDS, {"memory": "lots"}, ValueError, "'lots' is not a size"),
        ({"buys": ENDS}, {}, ValueError, "source type, relation, target type"),
        ("a.csv", {"format": "xml"}, ValueError, "format is one of auto"),
        (
            pd.DataFrame({"a": ["x", None], "b": ["y", "z"]}),
            {},
            ValueError,
            "^the table of edges, row 2",
        ),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(tmp_path, edges, options, error, message):
    with pytest.raises(error, match=message):
        edgeloam.create(tmp_path / "store", edges, **options)
    assert list(tmp_path.iterdir()) == []


def test_a_store_is_never_overwritten(create):
    database = create(ENDS)
    with pytest.raises(FileExistsError):
        edgeloam.create(database.path, ([1], [2]))
    assert edgeloam.verify(database.path) == []
    assert database.info().edges == 300


def test_notices_and_bad_lines_reach_the_caller(create, tmp_path):
    (tmp_path / "edges").write_bytes(b"source,target,note\n1,2,x\n\xff,3,x\n2,3,y\n")
    bad = []
    with pytest.warns(edgeloam.Notice, match="labels are numbered") as caught:
        database = create(tmp_path / "edges", on_bad_line=bad.append)
    assert caught[0].filename.endswith("conftest.py")
    assert (database.imported.edges, database.imported.bad_lines) == (2, 1)
    assert "line 3, column 1" in bad[0].message
    assert bad[0].text.startswith("\\xff,3,x")
    assert (bad[0].header.rstrip(), bad[0].is_vertex) == ("source,target,note", False)


def test_messages_name_keywords_and_leave_the_callers_text_alone(create, tmp_path):
    edges = tmp_path / "my --src `header`"
    edges.write_text("head,relation,tail\na,b,c\n")
    with pytest.raises(edgeloam.BadInputError) as raised:
        create(edges)
    assert edges.name in str(raised.value)
    assert str(raised.value).endswith('format="triples", or source_column= and target_column=')
    with pytest.raises(ValueError, match="^chunk_size= must be"):
        create(ENDS, chunk_size=5000)
    edges.write_text("1 2\n3 4\n")
    with pytest.warns(edgeloam.Notice, match="pass header=False$"):
        graph = create(edges, header=True).snapshot()
    with pytest.raises(ValueError, match="import it with weight=$"):
        graph.pagerank(weighted=True)


def test_a_bad_line_of_vertices_says_so(create, tmp_path):
    (tmp_path / "edges").write_text("1 2\n")
    (tmp_path / "vertices").write_bytes(b"id,x\n1,0.5\n\xff,1\n2,1.5\n")
    bad = []
    create(tmp_path / "edges", vertices=tmp_path / "vertices", on_bad_line=bad.append)
    assert [line.is_vertex for line in bad] == [True]


def test_columns_of_a_table_are_chosen_by_name(create):
    table = pd.DataFrame({"a": [1, 2], "b": [3, 4], "c": ["likes", "knows"]})
    graph = create(edges=table, source_column="b", target_column="a", type_column="c").snapshot()
    assert (stored_pairs(graph, "likes"), stored_pairs(graph, "knows")) == ([(3, 1)], [(4, 2)])


@pytest.mark.parametrize("format", ["npz", "arrow"])
def test_formats_have_the_names_of_the_command(create, tmp_path, format):
    with (tmp_path / "edges").open("wb") as file:
        if format == "npz":
            np.savez(file, edge_index=ENDS)
        else:
            pyarrow.feather.write_feather(pa.table({"src": ENDS[0], "dst": ENDS[1]}), file)
    database = needs_arrow(lambda: create(tmp_path / "edges", format=format))
    assert stored_pairs(database.snapshot()) == pairs(ENDS)


@pytest.mark.parametrize("edges", [ENDS, None])
def test_a_store_lists_its_folders(create, tmp_path, edges):
    drives = [tmp_path / "a", tmp_path / "b"]
    for drive in drives:
        drive.mkdir()
    folders = create(edges, folders=drives).info().folders
    assert all(isinstance(folder, edgeloam.FolderInfo) for folder in folders)
    assert [folder.path.parent for folder in folders] == drives
    assert edges is None or sum(folder.bytes for folder in folders) > 0


def test_fields_and_write_are_given_by_name(create):
    for record in filter(dataclasses.is_dataclass, vars(edgeloam).values()):
        assert all(field.kw_only or field.name == "data" for field in dataclasses.fields(record)), (
            record
        )
    for opener in (edgeloam.open, edgeloam.Database):
        with pytest.raises(TypeError, match="positional"):
            opener(create(ENDS).path, True)
