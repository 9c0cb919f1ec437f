"""The point queries, against a plain list of edges and NetworkX."""

import itertools
import math
import random
from collections import Counter, namedtuple

import networkx as nx
import numpy as np
import pyarrow as pa
import pytest

import edgeloam

# The ends are (type, id).
Edge = namedtuple("Edge", "source target relation weight time")
RELATIONS = {
    "knows": dict(source_type="user", target_type="user", has_weights=True, has_times=True),
    "buys": dict(source_type="user", target_type="item", has_times=True),
    "likes": dict(source_type="user", target_type="user"),
    "near": dict(source_type="item", target_type="item", has_weights=True, undirected=True),
}
COUNT = 60


class World:
    """A store, and the same edges in a list. The lowest ids are hubs with parallel edges."""

    def __init__(self, create, seed):
        self.random, self.edges = random.Random(seed), []
        types = tuple(edgeloam.EdgeType(relation=name, **how) for name, how in RELATIONS.items())
        self.database = create(edgeloam.Schema(vertex_types=("user", "item"), edge_types=types))
        batch = edgeloam.WriteBatch()
        self.database.commit(
            batch.add_vertices(range(COUNT), "user").add_vertices(range(COUNT), "item")
        )
        self.vertices = [(type, id) for type in ("user", "item") for id in range(COUNT)]

    def id(self):
        return self.random.randrange(COUNT) >> self.random.choice([0, 0, 0, 2, 5])

    def edit(self, added, between_hubs, removed):
        batch = edgeloam.WriteBatch()
        for gone in self.random.sample(self.edges, removed):
            batch.remove_edge(gone.source[1], gone.target[1], gone.relation)
            pairs = {gone[:2], gone[1::-1] if gone.relation == "near" else None}
            self.edges = [
                e for e in self.edges if e.relation != gone.relation or e[:2] not in pairs
            ]
        for number in range(added + between_hubs):
            relation = self.random.choice([*RELATIONS]) if number < added else "knows"
            how, ends = RELATIONS[relation], [self.id(), self.id()]
            if number >= added:
                ends[number % 2] = number % 4 // 2
                ends[1 - number % 2] = self.random.randrange(COUNT // 4)
            weight = self.random.randrange(8) / 4 if how.get("has_weights") else None
            time = self.random.randrange(100) if how.get("has_times") else None
            batch.add_edge(*ends, relation, weight=weight, time=time)
            ends = (how["source_type"], ends[0]), (how["target_type"], ends[1])
            for pair in {ends, ends[::-1] if relation == "near" else ends}:
                self.edges.append(Edge(*pair, relation, 1 if weight is None else weight, time))
        self.database.commit(batch)

    def options(self):
        chosen = self.random.choice([None, ["knows"], ["buys", "near"], ["knows", "likes"]])
        options = {"edge_types": chosen, "direction": self.random.choice(["out", "in", "both"])}
        if self.random.random() < 0.4:
            options |= {"since": self.random.randrange(50), "before": self.random.randrange(50, 99)}
        return options

    def steps(self, edge_types, direction, since=0, before=100):
        """(from, to, edge) for each way in which an edge can be followed."""
        edges = [
            one
            for one in self.edges
            if one.relation in (edge_types or RELATIONS)
            and (one.time is None or since <= one.time <= before)
        ]
        back = [one for one in edges if direction == "in" or one.relation != "near"]
        return [(*one[:2], one) for one in edges if direction != "in"] + [
            (*one[1::-1], one) for one in back if direction != "out"
        ]


def named(graph, vertices):
    types = [graph.schema.vertex_types[one] for one in vertices.types]
    return list(zip(types, vertices.ids.tolist(), strict=True))


def plain_edges(graph, edges):
    found = []
    for place, number in enumerate(edges.types):
        type = graph.schema.edge_types[number]
        source = type.source_type, graph.id_of(edges.sources[place], type.source_type)
        target = type.target_type, graph.id_of(edges.targets[place], type.target_type)
        time = edges.times[place] if type.has_times else None
        found.append(Edge(source, target, type.relation, edges.weights[place], time))
    return found


def check_queries(world, graph):
    options = world.options()
    steps = world.steps(**options)
    plain = nx.MultiDiGraph()
    plain.add_nodes_from(world.vertices)
    plain.add_weighted_edges_from((one, other, edge.weight) for one, other, edge in steps)
    one, other = ((world.random.choice(["user", "user", "item"]), world.id()) for _ in range(2))
    first, second = (graph.index_of(id, type) for type, id in (one, other))
    single = options | {"source_type": one[0]}
    pair = single | {"target_type": other[0]}

    between = [edge for *ends, edge in steps if ends == [one, other]]
    if one == other and options["direction"] == "both":
        between = list({id(edge): edge for edge in between}.values())
    assert graph.has_edge(first, second, **pair) == bool(between)
    assert Counter(plain_edges(graph, graph.edges_between(first, second, **pair))) == Counter(
        between
    )
    assert graph.has_edge(first, graph.vertices(other[0]), **pair).tolist() == [
        plain.has_edge(one, (other[0], id)) for id in range(COUNT)
    ]

    whole = graph.edge_page(first, limit=10_000, **single)
    listed = plain_edges(graph, whole.edges)
    assert Counter(listed) == Counter(edge for start, _, edge in steps if start == one)
    if None not in (times := [edge.time for edge in listed]):
        assert times == sorted(times)
    offset = world.random.randrange(whole.total + 2)
    for reverse in (False, True):
        page = graph.edge_page(first, offset=offset, limit=7, reverse=reverse, **single)
        assert plain_edges(graph, page.edges) == listed[:: -1 if reverse else 1][offset:][:7]
        assert page.total == len(listed)

    def in_order(vertices):
        return sorted(vertices, key=world.vertices.index)

    common = in_order(set(plain[one]) & set(plain[other]))
    assert named(graph, graph.common_neighbors(first, second, **pair)) == common
    hops = world.random.randrange(4)
    near = graph.within_hops(first, hops, **single)
    lengths = nx.single_source_shortest_path_length(plain, one, hops)
    assert named(graph, near.vertices) == sorted(in_order(lengths), key=lengths.get)
    assert near.hops.tolist() == sorted(lengths.values())

    members = {one, other, *world.random.sample(world.vertices, world.random.choice([0, 9]))}
    by_type = {type: [id for own, id in members if own == type] for type in ("user", "item")}
    outward = world.steps(**options | {"direction": "out"})
    assert Counter(plain_edges(graph, graph.subgraph(by_type, **options))) == Counter(
        edge for *ends, edge in outward if members.issuperset(ends)
    )

    for weighted in (False, True):
        path = graph.shortest_path(first, second, weighted=weighted, **pair)
        assert (path is not None) == nx.has_path(plain, one, other)
        if path is None:
            continue
        assert path.length == nx.shortest_path_length(
            plain, one, other, "weight" * weighted or None
        )
        vertices, edges = named(graph, path.vertices), plain_edges(graph, path.edges)
        assert (vertices[0], vertices[-1]) == (one, other)
        assert len(set(vertices)) == len(vertices)
        taken = zip(itertools.pairwise(vertices), edges, strict=True)
        assert {(*ends, edge) for ends, edge in taken} <= set(steps)
        if not weighted and path.length:
            assert graph.shortest_path(first, second, max_hops=len(edges) - 1, **pair) is None
            assert graph.shortest_path(first, second, max_hops=len(edges), **pair).length
    return plain, one, first, single, steps


def check_ranks(world, graph, plain, one, first, single):
    weighted = world.random.random() < 0.5
    exact = nx.pagerank(
        plain, 0.7, {one: 1}, 300, 1e-13, weight="weight" if weighted else None, nstart={one: 1}
    )
    for epsilon in (1e-3, 1e-10):
        ranks = graph.local_pagerank(
            first, top=8, damping=0.7, epsilon=epsilon, weighted=weighted, **single
        )
        left = dict(exact)
        for vertex, score in zip(named(graph, ranks.vertices), ranks.scores, strict=True):
            assert abs(left.pop(vertex) - score) <= ranks.error + 1e-9
        assert max(left.values()) <= ranks.scores[-1] + ranks.error + 1e-9
        assert ranks.scores.tolist() == sorted(ranks.scores, reverse=True)
    assert ranks.error < 1e-5


@pytest.mark.parametrize("seed", range(2))
def test_queries_equal_a_plain_graph_with_pending_edits_and_after_compaction(create, seed):
    world = World(create, seed)
    for step in range(4):
        if step % 2:
            world.database.compact()
        else:
            world.edit(*[(200, 2400 * seed, 0), (40, 200 * seed, 8)][step // 2])
        graph = world.database.snapshot()
        for round in range(20):
            *ranked, steps = check_queries(world, graph)
            if round % 5 == 0:
                check_ranks(world, graph, *ranked)
        options = world.options()
        parts = list(graph.scan_edges(37, **options))
        assert {len(part) for part in parts[:-1]} <= {37}
        scanned = [edge for part in parts for edge in plain_edges(graph, part)]
        assert Counter(scanned) == Counter(edge for *_, edge in world.steps(**options))


def test_a_server_answers_alike_and_refuses_what_outgrows_its_limit(new_path, serve):
    path = new_path()
    world = World(lambda schema: edgeloam.create(path, schema), 5)
    world.edit(400, 800, 0)
    world.database.close()
    graph = edgeloam.connect(serve(path).address).snapshot()
    for _ in range(6):
        check_ranks(world, graph, *check_queries(world, graph)[:-1])
    small = edgeloam.connect(serve(path, "--read-only", "--max-result", "8KiB").address).snapshot()
    with pytest.raises(edgeloam.TooLargeError, match="ask for less"):
        small.subgraph(small.vertices("user"), source_type="user")
    assert sum(map(len, small.scan_edges())) == len(world.edges)
    assert len(small.local_pagerank(range(COUNT), top=20, edge_types="knows")) == COUNT


def test_ranks_and_paths_do_not_depend_on_threads_budget_or_compaction(new_path):
    path, ends = new_path(), np.random.default_rng(1).zipf(1.3, (2, 200_000)) % 20_000
    with edgeloam.create(path, ends, write=True) as database:
        database.commit(edgeloam.WriteBatch().add_edges(ends[1, :99], ends[0, 99:198]))

        def answers(graph):
            ranks = graph.local_pagerank(range(0, 900, 100), epsilon=1e-4)
            paths = [graph.shortest_path(one, 5000 - one, direction="both") for one in range(50)]
            return [(one.vertices.ids.tolist(), one.scores.tolist()) for one in ranks], [
                one and one.vertices.ids.tolist() for one in paths
            ]

        pending = answers(database.snapshot())
        database.compact()
    small = edgeloam.open(path, threads=1, memory="2MiB").snapshot()
    assert answers(small) == pending
    with pytest.raises(edgeloam.OutOfMemoryError, match="this query"):
        small.subgraph(small.vertices())


def test_a_path_takes_memory_by_its_vertices_and_not_its_edges(new_path):
    path, (one, other) = new_path(), np.mgrid[1:501, 0:500].reshape(2, -1)
    layers = [np.stack([one + 500 * step, other + 501 + 500 * step]) for step in range(3)]
    ends = [[0] * 500 + [*range(1501, 2001)], [*range(1, 501)] + [2001] * 500]
    edgeloam.create(path, np.hstack([*layers, ends])).close()
    assert edgeloam.open(path, memory="2MiB").snapshot().shortest_path(0, 2001).length == 5


def test_a_vertex_that_is_later_than_the_limit_is_not_seen(create):
    born = np.array(["2020", "2021", "2023", "2021"], "datetime64[s]")
    links = pa.table({"one": [1, 1, 3, 2], "other": [2, 3, 4, 3]})
    tables = {
        "person": edgeloam.Table(
            pa.table({"id": [1, 2, 3, 4], "born": born}), primary_key="id", time="born"
        ),
        "knows": edgeloam.Table(links, foreign_keys={"one": "person", "other": "person"}),
    }
    graph = create(tables).snapshot()
    assert graph.shortest_path(0, 3).length == 2
    assert graph.shortest_path(0, 3, before="2022-01-01") is None
    assert graph.shortest_path(1, 3, before="2022-01-01") is None
    assert graph.has_edge(0, [1, 2], before="2022-01-01").tolist() == [True, False]
    assert graph.within_hops(0, 9, before="2022-01-01").vertices.ids.tolist() == [1, 2]
    assert graph.edge_page(0, since="2022-01-01").edges.targets.tolist() == [2]


def test_local_ranks_follow_reverse_relations_within_the_bound_by_degree(create):
    ends = np.random.default_rng(2).zipf(1.4, (2, 5000)) % 500
    edges = {("user", "buys", "item"): pa.table({"source": ends[0], "target": ends[1]})}
    graph = create(edges, reverse=True).snapshot()
    exact = graph.pagerank(personalize={"user": [40]}, tolerance=1e-10).scores
    ranks = graph.local_pagerank(40, top=50, epsilon=1e-4, source_type="user")
    items = graph.local_pagerank(40, top=3, epsilon=1e-4, source_type="user", target_type="item")
    assert items.scores.tolist() == ranks.scores[ranks.vertices.types == 1][:3].tolist()
    with pytest.raises(ValueError, match="source_type="):
        graph.local_pagerank(40)
    with pytest.raises(ValueError, match="only reverse relations"):
        graph.within_hops(items.vertices, 1)
    assert set(ranks.vertices.types) == {0, 1}
    places = ranks.vertices.indices + ranks.vertices.types * graph.index_count("user")
    degrees = np.r_[
        graph.degree(graph.vertices("user"), "out", "buys"),
        graph.degree(graph.vertices("item"), "in", "buys"),
    ]
    errors = np.abs(exact[places] - ranks.scores)
    assert errors.max() > 1e-6
    assert (errors <= 1e-4 * degrees[places]).all()


def test_a_page_has_the_columns_of_its_edges_or_neighbors(create):
    edges = {"source": ["a", "a", "c"], "target": ["b", "c", "b"], "amount": [5, 7, 9]}
    people = {"id": ["a", "b", "c"], "age": [30, 40, 50]}
    graph = create(pa.table(edges), vertices=pa.table(people)).snapshot()
    page = graph.edge_page(0, reverse=True, columns=["amount", "age"])
    assert {name: rows.tolist() for name, rows in page.columns.items()} == {
        "amount": [7, 5],
        "age": [50, 40],
    }
    assert graph.edge_page(1, direction="in", columns="age").columns["age"].tolist() == [30, 50]
    assert graph.id_of(graph.common_neighbors(0, 2)).tolist() == ["b"]


@pytest.mark.parametrize(
    ("error", "text", "call"),
    [
        (KeyError, "index 9", lambda graph: graph.has_edge(0, 9)),
        (KeyError, "index -1", lambda graph: graph.local_pagerank([0, -1])),
        (TypeError, "index_of", lambda graph: graph.shortest_path("a", "b")),
        (TypeError, "no option", lambda graph: graph.has_edge(0, 1, type="x")),
        (ValueError, "no times", lambda graph: graph.has_edge(0, 1, before=5)),
        (ValueError, "2020-01-01", lambda graph: graph.has_edge(0, 1, since="2020-01-01")),
        (ValueError, "0.999", lambda graph: graph.local_pagerank(0, damping=1 - 1e-12)),
        (ValueError, "no weights", lambda graph: graph.shortest_path(0, 1, weighted=True)),
        (ValueError, "2 sources and 1", lambda graph: graph.has_edge([0, 1], [1])),
        (ValueError, "offset=", lambda graph: graph.edge_page(0, offset=-1)),
        (ValueError, "epsilon=", lambda graph: graph.local_pagerank(0, epsilon=math.nan)),
        (edgeloam.TooLargeError, "max_edges=", lambda graph: graph.within_hops(0, 3, max_edges=2)),
    ],
)
def test_a_bad_query_names_its_cause(create, error, text, call):
    with pytest.raises(error, match=text):
        call(create([(0, 1), (1, 2), (2, 3)]).snapshot())


def test_an_edge_type_implies_the_types_of_its_ends(create):
    edges = {
        ("user", "buys", "item"): pa.table({"source": [1], "target": [7]}),
        ("item", "has", "tag"): pa.table({"source": [7], "target": ["red"]}),
    }
    graph = create(edges).snapshot()
    assert graph.has_edge(0, 0, edge_types="buys")
    assert graph.within_hops(0, 2, source_type="user").vertices.ids.tolist() == [1, 7, "red"]
    item = graph.within_hops(0, 2**70, source_type="user", target_type="item")
    assert (item.vertices.ids.tolist(), item.hops.tolist()) == ([7], [1])
    assert graph.within_hops(item.vertices, 1).vertices.ids.tolist() == [7, "red"]
    assert [len(one) for one in graph.scan_edges(source_type="item", target_type="tag")] == [1]
    with pytest.raises(ValueError, match="source_type="):
        graph.has_edge(0, 0)
    with pytest.raises(ValueError, match="several types"):
        graph.id_of(graph.within_hops(0, 1, source_type="user").vertices, "user")
