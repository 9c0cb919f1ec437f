"""Random graphs, as NetworkX and SciPy write them, against what those hold."""

import json
import random

import networkx as nx
import pytest
import scipy.io
import scipy.sparse

from tables import pairs

pytestmark = pytest.mark.filterwarnings("ignore::edgeloam.Notice", "ignore:.*is not processed")

WORDS = ["a & b", "<c>", "Zoë", "d's"]


def write_json(graph, path):
    path.write_text(json.dumps(nx.node_link_data(graph)))


WRITERS = {
    "graphml": nx.write_graphml,
    "gexf": nx.write_gexf,
    "gml": nx.write_gml,
    "json": write_json,
    "graphml.gz": nx.write_graphml,
    "net": nx.write_pajek,
    "in memory": None,
}


def random_graph(seed):
    rng = random.Random(seed)
    graph = [nx.Graph, nx.DiGraph, nx.MultiDiGraph][seed % 3]()
    for number in range(12):
        graph.add_node(f"v {number}", kind=rng.choice(WORDS), size=rng.randrange(100))
    nodes = list(graph)[:-1]
    for _ in range(30):
        graph.add_edge(
            *rng.choices(nodes, k=2), weight=rng.randrange(1, 64) / 8, tag=rng.choice(WORDS)
        )
    return graph


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("extension", WRITERS)
def test_a_graph_reads_as_networkx_holds_it(create, tmp_path, extension, seed):
    source = reference = random_graph(seed)
    if WRITERS[extension]:
        WRITERS[extension](reference, source := tmp_path / f"graph.{extension}")
    graph = create(source, weight="weight").snapshot()
    assert sorted(graph.id_of(graph.vertices())) == sorted(reference)
    has_columns = extension != "net"
    for node, row in reference.nodes.items():
        edges = graph.edges(vertex := graph.index_of(node))
        wanted = [
            (to, data["weight"], data["tag"]) for _, to, data in reference.edges(node, data=True)
        ]
        found = [graph.id_of(edges.neighbors), edges.weights]
        if has_columns:
            found.append(graph.gather("tag", edges.ids, decode=True))
            assert {name: graph.gather(name, vertex, decode=True) for name in row} == row
        assert sorted(zip(*found, strict=True)) == sorted(one[: len(found)] for one in wanted)


@pytest.mark.parametrize("seed", range(3))
def test_lists_and_matrices_read_as_their_writers_hold_them(create, tmp_path, seed):
    reference = nx.gnp_random_graph(15, 0.3, seed, directed=True)
    matrix = nx.to_scipy_sparse_array(reference)
    nx.write_adjlist(reference, tmp_path / "g.adjlist")
    nx.to_pandas_edgelist(reference).to_json(tmp_path / "g.jsonl", orient="records", lines=True)
    for form in ("csr", "csc", "coo"):
        scipy.sparse.save_npz(tmp_path / f"{form}.npz", matrix.asformat(form))
    for file in list(tmp_path.iterdir()):
        assert pairs(create(file).snapshot()) == sorted(reference.edges), file
    scipy.io.mmwrite(tmp_path / "g.mtx", matrix.astype("uint32"))
    shifted = sorted((source + 1, target + 1) for source, target in reference.edges)
    assert pairs(create(tmp_path / "g.mtx").snapshot()) == shifted
