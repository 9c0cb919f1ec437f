"""Inference and Node2Vec, against PyG's models on the whole graph in memory."""

import pytest
from pyg_graphs import heterogeneous, pyg, torch

import edgeloam
from edgeloam.pyg import Node2Vec, infer, load


@pytest.fixture(scope="module")
def data():
    torch.manual_seed(0)
    ends = torch.randint(3000, (2, 12_000))
    ends[1, :2000] = 7  # a hub, whose neighbors' rows alone fill a batch
    return pyg.data.Data(torch.randn(3000, 64), ends)


@pytest.mark.parametrize("kind", ["GraphSAGE", "GCN", "GAT"])
def test_inference_equals_the_model_on_the_whole_graph(create, data, kind):
    model = getattr(pyg.nn, kind)(64, 128, 3, 5, dropout=0.5, norm="batch_norm")
    with edgeloam.open(create(data).path, write=True, memory="12MiB") as database:
        infer(model, database, "z")
        assert model.training and database.snapshot().commit_number == 1
        assert [one.name for one in database.path.parent.iterdir()] == [database.path.name]
        expected = model.eval()(data.x, data.edge_index)
        assert torch.allclose(load(database).z, expected, atol=1e-4)


@pytest.mark.parametrize("case", ["cached", "filled cache", "one huge row", "few edges", "weights"])
def test_inference_of_a_gcn_sees_its_neighbors_degrees(create, data, case):
    data, model = data.clone(), pyg.nn.GCN(64, 8, 2, cached="cache" in case)
    weights = {"edge_weight": torch.rand(12_000)} if case == "weights" else {}
    data.update(weights)
    data.x[0] *= 2000 if case == "one huge row" else 1
    data.edge_index |= int(case == "few edges")
    if case == "filled cache":
        model(data.x, data.edge_index)
    with edgeloam.open(create(data).path, write=True, memory="12MiB") as database:
        infer(model, database, "z", **{name: name for name in weights})
        expected = model(data.x, data.edge_index, **weights)
        assert torch.allclose(load(database).z, expected, rtol=1e-3, atol=1e-3)
        if weights:
            with pytest.raises(ValueError, match="may need edge_weight"):
                infer(model, database, "z")


def test_the_modules_behind_a_function_are_evaluated_and_left_as_they_were(create, data):
    conv, norm = pyg.nn.SAGEConv(64, 4), torch.nn.BatchNorm1d(4)
    database = create(data, write=True)
    infer([lambda x, ends: norm(conv(x, ends))], database, "z")
    assert norm.training and not norm.running_mean.any()
    assert torch.allclose(load(database).z, norm.eval()(conv(data.x, data.edge_index)), atol=1e-4)


def test_node2vec_refuses_edges_that_were_changed(create, data):
    stored = load(create(data))
    stored.edge_index = stored.edge_index[:, :100]
    with pytest.raises(NotImplementedError, match="edge_index was changed"):
        Node2Vec(stored, 4, 4, 2)


def test_all_types_are_one_commit_through_a_server_that_takes_edits(create, serve):
    data = heterogeneous()
    for store in data.node_stores:
        store.x = store.x.float()
    database = edgeloam.connect(serve(create(data).path, "--max-request", "4KiB").address)
    database.commit(edgeloam.WriteBatch().remove_vertices([0, 20, 49], type="user"))
    before = load(database)
    convs = [
        pyg.nn.HeteroConv({key: pyg.nn.SAGEConv(width, 40) for key in data.edge_types})
        for width in (3, 40)
    ]

    def last(x, edge_index):
        if database.snapshot().commit_number == 1:
            database.commit(edgeloam.WriteBatch().add_edge(50, 0, type="buys"))
        return convs[1](x, edge_index)

    infer([convs[0], last], database, "z")
    after, edges = load(database), before.edge_index_dict
    assert after.snapshot.commit_number == 3
    for key, expected in convs[1](convs[0](before.x_dict, edges), edges).items():
        live = before.snapshot.vertices(key)
        assert torch.allclose(after[key].z[live], expected[live], atol=1e-5)
    assert after.snapshot.nulls("z", [48, 50], "user").tolist() == [False, True]


def test_a_failure_commits_nothing(create, data):
    database = create(data, write=True)
    conv = pyg.nn.SAGEConv(64, 4)
    for layers, column, error, message in [
        ([conv, lambda x, _: x / 0 + x.no_such], "z", AttributeError, "no_such"),
        ([lambda x, ends: conv(x, ends) + len(x)], "z", NotImplementedError, "rest of its batch"),
        ([conv], "x", edgeloam.AlreadyExistsError, "cannot replace"),
        (conv, "z", TypeError, "a function for each layer"),
    ]:
        with pytest.raises(error, match=message):
            infer(layers, database, column)
    with pytest.raises(ValueError, match="only to read"):
        infer([conv], edgeloam.open(database.path), "z")
    assert database.snapshot().commit_number == 0


def test_node2vec_has_pygs_contexts_and_learns_two_communities(create):
    torch.manual_seed(0)
    ends = torch.randint(20, (2, 200))
    ends = torch.cat([ends, ends + 20, torch.tensor([[40], [41]])], dim=1)
    model = Node2Vec(load(create(ends)), 8, 6, 3, walks_per_node=4, q=2, num_negative_samples=2)
    positive, negative = model.sample([0, 40])
    assert (positive.shape, negative.shape) == ((2 * 4 * 4, 3), (2 * 4 * 2 * 4, 3))
    assert positive[:2, 0].tolist() == [0, 40] and torch.equal(positive[:-8, 1:], positive[8:, :2])
    steps = {tuple(step) for step in positive.unfold(1, 2, 1).reshape(-1, 2).tolist()}
    assert steps - set(map(tuple, ends.T.tolist())) == {(41, 41)}  # It stays at a dead end.

    optimizer = torch.optim.Adam(model.parameters(), lr=0.1)
    for _ in range(20):
        for positive, negative in model.loader(batch_size=21, shuffle=True):
            optimizer.zero_grad()
            model.loss(positive, negative).backward()
            optimizer.step()
    scores = model() @ model().T
    assert scores[:20, :20].mean() > scores[:20, 20:40].mean() + 1
    assert len(list(model.loader(batch_size=21, num_workers=1))) == 2
