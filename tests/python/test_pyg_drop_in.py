"""What PyG's programs do with a loader and its data, beyond iterating."""

import copy
import itertools
import pickle

import numpy as np
import pytest
from pyg_graphs import BUYS, KNOWS, heterogeneous, homogeneous, part, pyg, torch
from torch_geometric.testing import MyFeatureStore, MyGraphStore

import edgeloam
import edgeloam.pyg
from edgeloam.pyg import LinkNeighborLoader, NeighborLoader, NeighborSampler, _pinned, load

DATA, HETERO = homogeneous(), heterogeneous()


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drop-in") / "store"
    return edgeloam.create(folder, DATA, weight="edge_weight", time="edge_time").path


def assert_same(one, other):
    for store in one.stores:
        theirs = part(other, store._key) if store._key else other.stores[0]
        assert sorted(store.keys()) == sorted(theirs.keys())
        for name, value in store.items():
            assert torch.equal(torch.as_tensor(value), torch.as_tensor(theirs[name])), name


@pytest.mark.parametrize("loader", [NeighborLoader, LinkNeighborLoader])
def test_a_loader_is_a_data_loader_that_can_be_called(path, loader):
    whole = loader(path, [-1], batch_size=3)
    assert isinstance(whole, torch.utils.data.DataLoader)
    second = next(itertools.islice(whole, 1, None))
    for places in ([3, 4, 5], torch.tensor([3, 4, 5]), range(3, 6)):
        assert_same(whole(places), second)


@pytest.mark.parametrize("drop_last", [False, True])
def test_a_sampler_gives_the_order(path, drop_last):
    order = torch.randint(30, (1000,)).tolist()
    options = {"batch_size": 7, "sampler": order, "drop_last": drop_last}
    loader = NeighborLoader(path, [1], torch.arange(30) + 5, **options)
    expected = [one.tolist() for one in torch.utils.data.DataLoader(range(30), **options)]
    batches = list(loader)
    assert len(loader) == len(expected) and [one.input_id.tolist() for one in batches] == expected
    assert all(torch.equal(one.n_id[: one.batch_size], one.input_id + 5) for one in batches)


def test_a_batch_sampler_may_vary_its_sizes_and_never_end(path):
    places = [[1, 2], [3, 4], [5], [6], [7, 8, 9], [1, 2]]
    labels, times = torch.arange(260) * 2, torch.arange(260) + 100
    loader = LinkNeighborLoader(
        path, [2], None, labels, times, time_attr="edge_time", batch_sampler=itertools.cycle(places)
    )
    for batch, own in zip(loader, places * 2, strict=False):
        assert batch.input_id.tolist() == own and torch.equal(batch.edge_label, labels[own])
        assert torch.equal(batch.edge_label_time, times[own])
        assert torch.equal(batch.n_id[batch.edge_label_index], DATA.edge_index[:, own])


def test_no_hops_no_edges_and_the_old_directed(path):
    (batch,) = NeighborLoader(path, [], [4, 2], batch_size=2)
    assert (batch.n_id.tolist(), batch.num_edges) == ([4, 2], 0)
    assert (batch.num_sampled_nodes, batch.num_sampled_edges) == ([2], [])
    (batch,) = NeighborLoader(pyg.data.Data(x=torch.eye(3)), [5], batch_size=3)
    assert torch.equal(batch.x, torch.eye(3)) and batch.num_edges == 0
    assert_same(
        NeighborLoader(path, [-1], directed=False)([1, 2]),
        NeighborLoader(path, [-1], subgraph_type="induced")([1, 2]),
    )


def test_a_graph_with_types_needs_no_edge_type(create):
    data = pyg.data.HeteroData(user={"x": torch.eye(4)}, item={"num_nodes": 2})
    stored = load(create(data))
    assert stored.metadata() == (["user", "item"], [])
    batch = NeighborLoader(stored, [2], "user")([3])
    assert batch.edge_types == [] and torch.equal(batch["user"].x, torch.eye(4)[3:])
    links = (("user", "item"), torch.tensor([[3], [1]]))
    (batch,) = LinkNeighborLoader(data, [], links)
    assert batch["item"].n_id[batch["user", "item"].edge_label_index[1]].tolist() == [1]


@pytest.mark.parametrize("data", [DATA, HETERO], ids=["plain", "typed"])
def test_a_pair_of_stores_gives_the_same_batches(create, data):
    features, graph = MyFeatureStore(), MyGraphStore()
    for store in data.node_stores:
        features.put_tensor(store.y, group_name=store._key, attr_name="y", index=None)
    for store in data.edge_stores:
        size = store.size() if store._key else (90, 90)
        graph.put_edge_index(tuple(store.edge_index), edge_type=store._key, layout="coo", size=size)
    stored = load(create(data))
    ours = edgeloam.pyg.FeatureStore(stored), edgeloam.pyg.GraphStore(stored)
    seeds = ("user", range(9)) if data is HETERO else range(9)
    (expected,) = NeighborLoader(data, [-1, -1], seeds, batch_size=9)
    for pair in ((features, graph), ours, (features, ours[1])):
        (batch,) = NeighborLoader(pair, [-1, -1], seeds, batch_size=9)
        for store in batch.node_stores:
            assert torch.equal(store.y, part(expected, store._key).y)
        for store in batch.edge_stores:
            assert torch.equal(store.edge_index, part(expected, store._key).edge_index)


@pytest.mark.parametrize("is_stored", [True, False])
def test_edits_of_the_data_are_in_the_next_epoch(path, is_stored):
    data = load(path) if is_stored else DATA.clone()
    loader, untouched = NeighborLoader(copy.copy(data), [2]), NeighborLoader(data, [2])
    del loader.data.x
    loader.data.num_nodes = 90
    loader.data.n_id = torch.arange(90) + 1000
    loader.data.names = [str(vertex) for vertex in range(90)]
    loader.data.edge_score = torch.arange(260.0, requires_grad=True)
    loader.data.y = data.y + 1
    loader.data.title = "a graph"
    batch = loader([5, 6])
    vertices = batch.n_id - 1000
    assert batch.x is None and batch.title == "a graph" and vertices[:2].tolist() == [5, 6]
    assert batch.names == list(map(str, vertices.tolist()))
    assert torch.equal(batch.y, DATA.y[vertices] + 1)
    assert torch.equal(batch.edge_score, batch.e_id.float()) and batch.edge_score.requires_grad
    assert torch.equal(untouched([5]).y[:1], DATA.y[5:6]) and untouched([5]).x is not None

    data.born.fill_(7)  # In place.
    assert set(untouched([5]).born.tolist()) == {7}


@pytest.mark.parametrize("undirected", [False, True])
def test_an_attribute_of_edges_follows_edge_index_whatever_their_ids(create, undirected):
    ends = ([0, 1, 2, 3, 3], [1, 2, 3, 0, 3])
    database = create(ends, edge_ids=True, undirected=undirected, write=True)
    database.commit(edgeloam.WriteBatch().remove_edge(1, 2))
    data = load(database)
    data.edge_ends = data.edge_index.T
    (batch,) = NeighborLoader(data, [-1], batch_size=4)
    assert batch.num_edges == data.num_edges
    assert torch.equal(batch.edge_ends, batch.n_id[batch.edge_index].T)


def test_an_edit_that_cannot_take_effect_raises(path):
    for name, value, options, message in [
        ("edge_index", DATA.edge_index.flip(0), {}, "edge_index was changed"),
        ("num_nodes", 91, {}, "num_nodes is 91"),
        ("edge_weight", DATA.edge_weight + 1, {"weight_attr": "edge_weight"}, "set or changed"),
        ("born", DATA.born + 1, {"time_attr": "born"}, "set or changed"),
    ]:
        for data in (load(path), copy.copy(DATA)):
            loader = NeighborLoader(data, [1], **options)
            data[name] = value
            with pytest.raises(NotImplementedError, match=message):
                iter(loader)
    loader = NeighborLoader(path, [1])
    for owner, name in [
        (loader, "num_neighbors"),
        (loader, "input_nodes"),
        (loader, "data"),
        (loader.node_sampler, "fanouts"),
        (loader.data, "device"),
    ]:
        with pytest.raises(AttributeError):
            setattr(owner, name, [2])


@pytest.mark.parametrize("is_stored", [True, False])
def test_edits_that_pytorch_does_not_count_are_seen(create, is_stored):
    data = pyg.data.Data(torch.ones(5, 3), torch.tensor([[0], [1]]), y=torch.arange(5))
    data = load(create(data)) if is_stored else data
    loader = NeighborLoader(data, [], batch_size=5)
    data.y.numpy()[2] = -1
    assert next(iter(loader)).y.tolist() == [0, 1, -1, 3, 4]
    data.x.requires_grad_()
    assert next(iter(loader)).x.requires_grad


def test_a_batch_sampler_may_fill_one_tensor_again(path):
    def batches():
        places = torch.tensor([0, 1])
        for _ in range(3):
            yield places
            places += 2

    loader = NeighborLoader(path, [], batch_sampler=batches())
    assert [batch.n_id.tolist() for batch in loader] == [[0, 1], [2, 3], [4, 5]]


def test_what_a_loader_would_never_look_at_is_refused(path, create):
    loader = NeighborLoader(load(path), [2])
    for name in ("input_data", "filter_fn", "neg_sampling"):
        with pytest.raises(AttributeError, match=name):
            setattr(loader, name, None)
    with pytest.raises(NotImplementedError, match="filter_fn"):
        type("Own", (NeighborLoader,), {"filter_fn": None})
    with pytest.raises(NotImplementedError, match="other data"):
        NeighborLoader(load(path), [2], neighbor_sampler=loader.node_sampler)
    typed = load(create(heterogeneous()))
    del typed["item"]
    with pytest.raises(NotImplementedError, match="'item' was deleted"):
        next(iter(NeighborLoader(typed, [2], "user")))


def test_a_samplers_arguments_can_be_set(path):
    loader = NeighborLoader(path, [0], batch_size=90)
    same = copy.copy(loader.node_sampler)
    loader.node_sampler.num_neighbors = [-1]
    assert next(iter(loader)).num_edges == 260 and same.num_neighbors.values == [0]
    with pytest.raises(ValueError, match="'first'"):
        same.temporal_strategy = "first"


def test_stored_data_reads_only_what_is_asked_for(path, create, monkeypatch):
    both = load(path), load(create(HETERO))
    monkeypatch.delattr(edgeloam.Snapshot, "gather")
    monkeypatch.setattr(edgeloam.Snapshot, "edge_index", None)
    for data, given, seeds in zip(both, (DATA, HETERO), (None, "user"), strict=True):
        data = pickle.loads(pickle.dumps(data.clone().to("cpu")))
        assert isinstance(data, type(given)) and "x" in data and repr(data) and not data.is_cuda
        assert (data.num_nodes, data.num_edges) == (given.num_nodes, given.num_edges)
        assert data.num_features == given.num_features
        assert sorted(data.node_attrs()) == sorted(given.node_attrs())
        assert NeighborLoader(data, [1], seeds)([0]).num_edges > 0


def test_a_deleted_edge_type_is_not_followed(create):
    data = load(create(HETERO))
    del data[KNOWS]
    batch = NeighborLoader(data, [-1], "user")(range(50))
    assert KNOWS not in batch.edge_types and batch["user"].num_sampled_nodes == [50, 0]


def test_a_column_may_be_called_device(create):
    data = load(create(([0], [1]), columns={"device": np.array([7, 8])}))
    assert data["device"].tolist() == [7, 8] and data.device == torch.device("cpu")


def test_times_for_all_nodes_may_include_removed_ones(create):
    database = create(DATA, time="edge_time", write=True)
    database.commit(edgeloam.WriteBatch().remove_vertices([2]))
    (batch,) = NeighborLoader(
        database, [2], None, torch.arange(90), time_attr="edge_time", batch_size=90
    )
    assert batch.seed_time.tolist() == batch.input_id.tolist() == [0, 1, *range(3, 90)]


def test_a_time_of_both_vertices_and_edges_is_refused_until_one_goes(create, tmp_path):
    (tmp_path / "edges.csv").write_text("source,target,time\n0,2,1\n1,2,9\n")
    (tmp_path / "nodes.csv").write_text("id,time\n0,0\n1,0\n2,0\n")
    data = load(create(tmp_path / "edges.csv", vertices=tmp_path / "nodes.csv", time="time"))
    with pytest.raises(ValueError, match="both vertices and edges"):
        NeighborLoader(data, [-1], [2], [4], time_attr="time")
    del data.time
    assert NeighborLoader(data, [-1], [2], [4], time_attr="time")([0]).n_id.tolist() == [2, 0]


def test_sparse_rows_and_a_weight_beside_as_many_vertices_are_stored(create):
    ends, weights = torch.tensor([[0, 1, 2], [2, 2, 0]]), torch.tensor([0, 0.5, 1])
    data = pyg.data.Data(torch.eye(3).to_sparse(), ends, weight=weights)
    batch = NeighborLoader(create(data, weight="weight"), [-1], weight_attr="weight")([2])
    assert torch.equal(batch.x, torch.eye(3)[[2, 1]]) and batch.weight.tolist() == [0.5]
    data.x = torch.sparse_coo_tensor([[0], [0]], [1.0], (3, 1 << 30), check_invariants=True)
    with pytest.raises(edgeloam.TooLargeError, match="sparse"):
        create(data)


def test_pygs_own_loader_takes_stored_data(create):
    database = create(DATA, write=True)
    database.commit(edgeloam.WriteBatch().remove_vertices([int(DATA.edge_index[0, 0])]))
    data = load(database)
    theirs = pyg.loader.NodeLoader(data, NeighborSampler(data, [-1]), [80, 81, 82])([0, 1, 2])
    ours = NeighborLoader(data, [-1], [80, 81, 82])([0, 1, 2])
    assert theirs.num_nodes == ours.num_nodes and theirs.num_edges == ours.num_edges > 0
    assert all(torch.equal(theirs[name], ours[name]) for name in ("x", "edge_attr", "edge_index"))


@pytest.mark.parametrize("module", [edgeloam.pyg, pyg.data], ids=["ours", "pyg"])
def test_lightnings_modules_take_stored_data(path, module):
    pytest.importorskip("pytorch_lightning")
    data = load(path)
    if module is pyg.data:
        import torch_geometric.data.lightning as module

        nodes, links = (
            {name: NeighborSampler(data, [0])} for name in ("node_sampler", "link_sampler")
        )
    else:
        nodes = links = {"num_neighbors": [0]}
    options = {"batch_size": 90, "pin_memory": False, "eval_loader_kwargs": {"num_neighbors": [-1]}}
    of_nodes = module.LightningNodeData(data, input_val_nodes=torch.arange(90), **nodes, **options)
    (batch,) = of_nodes.train_dataloader()
    assert (batch.batch_size, batch.num_edges) == (DATA.train_mask.sum(), 0)
    assert [batch.num_edges for batch in of_nodes.val_dataloader()] == [260]
    ends = DATA.edge_index[:, :5]
    of_links = module.LightningLinkData(data, input_val_edges=ends, **links, **options)
    (batch,) = of_links.val_dataloader()
    assert torch.equal(batch.n_id[batch.edge_label_index], ends) and batch.num_edges > 0


@pytest.mark.parametrize("is_served", [False, True])
def test_batches_in_offered_buffers_equal_the_others(create, serve, monkeypatch, is_served):
    """Ordinary memory stands in for pinned memory, which needs a GPU."""
    monkeypatch.setattr(_pinned, "is_available", lambda: True)
    monkeypatch.setattr(_pinned, "empty", lambda shape, dtype: torch.empty(shape, dtype=dtype))
    monkeypatch.setattr(_pinned.Buffers, "_LEAST_BYTES", 64)
    tickets, take = [], _pinned.Buffers.take

    def counted(self, arrays):
        tickets.extend(ticket for _, ticket in arrays)
        assert len(self._offered) < 100
        return take(self, arrays)

    monkeypatch.setattr(_pinned.Buffers, "take", counted)
    for data, loader, options in [
        (DATA, NeighborLoader, {"disjoint": True}),
        (HETERO, LinkNeighborLoader, {"edge_label_index": BUYS, "neg_sampling": "binary"}),
    ]:
        store = create(data)
        store = edgeloam.connect(serve(store.path).address) if is_served else store
        epochs = []
        for pins in (False, True):
            torch.manual_seed(0)
            own = loader(store, [3, 2], batch_size=4, shuffle=True, pin_memory=pins, **options)
            epochs.append([*own, *own])  # Each stays valid for as long as it is kept.
        for plain, pinned in zip(*epochs, strict=True):
            assert_same(plain, pinned)
    assert sum(ticket is not None for ticket in tickets) > len(tickets) / 4
