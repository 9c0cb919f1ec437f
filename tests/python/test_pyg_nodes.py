import copy
import pickle
from datetime import datetime, timedelta, timezone

import pytest
from pyg_graphs import (
    BUYS,
    KNOWS,
    SOLD,
    assert_rows_are_the_graphs,
    edges_of,
    heterogeneous,
    homogeneous,
    names,
    pyg,
    torch,
)

import edgeloam
from edgeloam.pyg import NeighborLoader, load

DATA, HETERO = homogeneous(), heterogeneous()


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    path = tmp_path_factory.mktemp("nodes") / "store"
    return load(edgeloam.create(path, DATA, weight="edge_weight", time="edge_time"))


@pytest.mark.parametrize("hops", [1, 2, 3])
@pytest.mark.parametrize("subgraph_type", ["directional", "induced"])
def test_all_neighbors_give_the_edges_of_k_hop_subgraph(stored, hops, subgraph_type):
    for batch in NeighborLoader(stored, [-1] * hops, subgraph_type=subgraph_type, batch_size=7):
        seeds = batch.n_id[: batch.batch_size]
        nodes, _, _, mask = pyg.utils.k_hop_subgraph(
            seeds, hops, DATA.edge_index, num_nodes=90, directed=subgraph_type == "directional"
        )
        assert torch.equal(batch.n_id.sort().values, nodes)
        assert torch.equal(batch.e_id.sort().values, mask.nonzero().view(-1))
        assert torch.equal(batch.n_id[batch.edge_index], DATA.edge_index[:, batch.e_id])
        assert torch.equal(batch.input_id, seeds)
        assert_rows_are_the_graphs(batch, DATA)
        assert batch.validate()


def test_counts_per_hop_let_a_model_trim_its_layers(stored):
    batch = next(iter(NeighborLoader(stored, [3, 2], batch_size=9)))
    assert (batch.num_sampled_nodes[0], sum(batch.num_sampled_nodes)) == (9, batch.num_nodes)
    assert batch.num_sampled_edges[0] == pyg.utils.degree(DATA.edge_index[1])[:9].clamp(max=3).sum()
    model, x = pyg.nn.GraphSAGE(3, 4, 2), batch.x.float()
    trimmed = model(
        x,
        batch.edge_index,
        num_sampled_nodes_per_hop=batch.num_sampled_nodes,
        num_sampled_edges_per_hop=batch.num_sampled_edges,
    )
    assert torch.allclose(trimmed[:9], model(x, batch.edge_index)[:9], atol=1e-6)


def test_inputs_are_numbered_as_pyg_does(stored):
    for given, nodes, ids in [
        (stored.train_mask, DATA.train_mask.nonzero().view(-1).tolist(), None),
        (torch.tensor([9, 4, 9]), [9, 4, 9], [0, 1, 2]),
        ([7, 2], [7, 2], [0, 1]),
    ]:
        (batch,) = NeighborLoader(stored, [1], input_nodes=given, batch_size=100)
        assert (batch.n_id[: batch.batch_size].tolist(), batch.input_id.tolist()) == (
            nodes,
            ids or nodes,
        )


@pytest.mark.parametrize("drop_last", [False, True])
@pytest.mark.parametrize("batch_size", [1, 30, 40, 91])
def test_the_length_is_the_number_of_batches(stored, batch_size, drop_last):
    loader = NeighborLoader(stored, [1], batch_size=batch_size, drop_last=drop_last)
    expected = torch.utils.data.DataLoader(range(90), batch_size, drop_last=drop_last)
    assert len(loader) == len(expected)
    assert [batch.input_id.tolist() for batch in loader] == [ids.tolist() for ids in expected]


def test_epochs_differ_and_follow_the_seed_whatever_the_workers(stored):
    def epochs(**options):
        torch.manual_seed(5)
        loader = NeighborLoader(
            stored, [2], batch_size=8, shuffle=True, transform=lambda b: b.n_id.tolist(), **options
        )
        return list(loader), list(loader)

    first, second = epochs()
    assert first != second
    assert epochs(num_workers=3, pin_memory=True, persistent_workers=True) == (first, second)


def test_features_beyond_the_budget_are_those_of_the_nodes(tmp_path):
    torch.manual_seed(1)
    x = torch.randn(40_000, 100)
    edgeloam.create(tmp_path / "g", pyg.data.Data(x, torch.randint(len(x), (2, 200_000)))).close()
    data = load(tmp_path / "g", memory="8MiB", threads=2, scratch_folder=tmp_path)
    loader = NeighborLoader(data, [4, 4], torch.arange(4000), batch_size=32, shuffle=True)
    batches = list(loader)  # Each keeps its own rows.
    assert len(batches) == 125
    assert all(torch.equal(batch.x, x[batch.n_id]) for batch in batches)


def test_replacement_and_weights(stored):
    (batch,) = NeighborLoader(stored, [3000], [3], replace=True, weight_attr="edge_weight")
    weights = DATA.edge_weight * (DATA.edge_index[1] == 3)
    assert torch.allclose(
        batch.e_id.bincount(minlength=260) / 3000, weights / weights.sum(), atol=0.03
    )
    assert batch.edge_weight.min() > 0


@pytest.mark.parametrize("strategy", ["uniform", "last"])
@pytest.mark.parametrize("attribute", ["edge_time", "born"])
def test_times_limit_each_seed(stored, attribute, strategy):
    limits = torch.randint(200, (90,)) if attribute == "edge_time" else None
    (batch,) = NeighborLoader(
        stored,
        [2],
        input_time=limits,
        time_attr=attribute,
        temporal_strategy=strategy,
        batch_size=90,
    )
    times = DATA.edge_time if limits is not None else DATA.born[DATA.edge_index[0]]
    assert batch.batch[:90].tolist() == list(range(90))
    assert torch.equal(*batch.batch[batch.edge_index])
    assert torch.equal(batch.seed_time, limits) if limits is not None else "seed_time" not in batch
    for seed, limit in enumerate(DATA.born if limits is None else limits):
        admitted = sorted(times[(DATA.edge_index[1] == seed) & (times <= limit)].tolist())
        drawn = sorted(times[batch.e_id[batch.edge_index[1] == seed]].tolist())
        assert len(drawn) == min(len(admitted), 2) and set(drawn) <= set(admitted)
        assert strategy == "uniform" or drawn == admitted[-2:]


@pytest.mark.parametrize("attribute", ["edge_time", "born"])
@pytest.mark.parametrize("window", [0, 30, torch.arange(90)], ids=["0", "30", "each"])
def test_a_window_admits_nothing_older(stored, attribute, window):
    ends = torch.arange(90) * 2
    (batch,) = NeighborLoader(
        stored, [-1], input_time=ends, time_attr=attribute, time_window=window, batch_size=90
    )
    sources, targets = DATA.edge_index
    times = DATA.edge_time if attribute == "edge_time" else DATA.born[sources]
    admitted = (times <= ends[targets]) & (times >= (ends - window)[targets])
    assert torch.equal(batch.e_id.sort().values, admitted.nonzero().view(-1))


def test_a_window_of_dates_is_a_timedelta_or_in_the_stores_unit(create, tmp_path):
    days = "".join(f"{day},0,2024-03-0{day}T00:00:00\n" for day in range(1, 8))
    (tmp_path / "edges.csv").write_text("source,target,at\n" + days)
    store = create(tmp_path / "edges.csv", time="at")
    noon = datetime(2024, 3, 6, 12, tzinfo=timezone.utc)
    for end in ([noon], [int(noon.timestamp())]):
        for window, days in [
            (timedelta(days=2, hours=12), [4, 5, 6]),
            (timedelta(days=2, hours=12, milliseconds=-1), [5, 6]),
            (36 * 3600, [5, 6]),
        ]:
            (batch,) = NeighborLoader(store, [-1], [0], end, time_attr="at", time_window=window)
            assert batch.n_id[1:].tolist() == days


def test_disjoint_subgraphs_are_those_of_each_seed_alone(stored):
    (batch,) = NeighborLoader(stored, [-1, -1], [4, 8, 4], disjoint=True, batch_size=3)
    alone = enumerate(NeighborLoader(stored, [-1, -1], [4, 8, 4]))
    assert sorted(edges_of(batch)) == sorted(
        ((i, s), (i, t)) for i, one in alone for (_, s), (_, t) in edges_of(one)
    )


def test_bidirectional_subgraphs_add_the_reverses(stored):
    for data, seeds, key, reverse in [
        (stored, [1, 2], None, None),
        (HETERO, ("user", [1, 2]), BUYS, SOLD),
    ]:
        (one_way,) = NeighborLoader(data, [-1, -1], seeds, batch_size=2)
        (both,) = NeighborLoader(data, [-1, -1], seeds, subgraph_type="bidirectional", batch_size=2)
        expected = {*edges_of(one_way, key), *((t, s) for s, t in edges_of(one_way, reverse))}
        assert sorted(edges_of(both, key)) == sorted(expected)


def test_types_have_their_own_fan_outs_and_numbers():
    fanouts = {BUYS: [0, -1], ("item", "user"): [-1, 0], KNOWS: [1, 0]}
    for batch in NeighborLoader(
        HETERO, fanouts, ("user", HETERO["user"].train_mask), batch_size=6, disjoint=True
    ):
        users = batch["user"]
        assert names(users)[: users.batch_size] == list(enumerate(users.input_id.tolist()))
        assert_rows_are_the_graphs(batch, HETERO)
        for key, expanded in [(SOLD, users.input_id), (BUYS, batch["item"].n_id)]:
            wanted = [
                e
                for v in expanded
                for e in (HETERO[key].edge_index[1] == v).nonzero().view(-1).tolist()
            ]
            assert sorted(batch[key].e_id.tolist()) == sorted(wanted)
        for key in (BUYS, SOLD, KNOWS):
            ends = [[s[1], t[1]] for s, t in edges_of(batch, key)]
            assert ends == HETERO[key].edge_index.T[batch[key].e_id].tolist()
        assert batch[KNOWS].num_sampled_edges[0] <= users.batch_size
        assert batch["item"].num_sampled_nodes[0] == batch[KNOWS].num_sampled_edges[1] == 0


def test_stored_data_answers_as_data_does(stored, create):
    assert (stored.num_nodes, stored.num_edges, stored.num_features) == (90, 260, 3)
    for name in DATA.keys():  # noqa: SIM118
        assert torch.equal(pickle.loads(pickle.dumps(stored))[name], DATA[name])
    hetero = load(create(HETERO).path, threads=1)
    assert hetero.metadata() == HETERO.metadata()
    assert (hetero.num_features, hetero.num_edge_features) == (
        HETERO.num_features,
        HETERO.num_edge_features,
    )
    assert torch.equal(hetero.cpu().y_dict["user"], HETERO["user"].y)
    assert torch.equal(hetero["knows"].edge_index, HETERO[KNOWS].edge_index)
    assert (hetero["item"].num_nodes, hetero["item"].y.tolist()) == (40, HETERO["item"].y.tolist())


def test_a_column_may_be_called_types(create):
    data = load(create(([0, 1], [1, 2]), columns={"types": torch.tensor([7, 8, 9])}))
    assert data.types.tolist() == data["types"].tolist() == [7, 8, 9]
    (batch,) = NeighborLoader(data, [1], [2])
    assert batch.types.tolist() == [9, 8]


def test_a_store_with_removals_stays_in_line(create):
    database = create(DATA, write=True)
    gone = int(DATA.train_mask.nonzero()[0])
    database.commit(edgeloam.WriteBatch().remove_vertices(gone))
    data, kept = load(database), (DATA.edge_index != gone).all(dim=0)
    database.compact()
    data = pickle.loads(pickle.dumps(data))
    assert torch.equal(data.edge_index, DATA.edge_index[:, kept])
    assert torch.equal(data.edge_attr, DATA.edge_attr[kept])
    (batch,) = NeighborLoader(data, [1], data.train_mask, batch_size=90)
    assert batch.input_id.tolist() == DATA.train_mask.nonzero().view(-1).tolist()[1:]


def test_attributes_of_the_whole_graph_come_along_or_are_named(create):
    data = copy.copy(DATA)
    data.num_classes = 5
    loader = NeighborLoader(data, [1], columns=["y"])
    batch = next(iter(loader))
    assert batch.num_classes == 5 and "y" in batch and "x" not in batch
    path = loader._graph.snapshot._origin.place
    del loader
    assert not path.exists()
    with pytest.warns(edgeloam.Notice, match="not stored.*num_classes"):
        create(data)


def test_a_store_from_a_file_keeps_its_unit_of_time(create, tmp_path):
    (tmp_path / "edges.csv").write_text("source,target,at\n1,0,1.5\n2,0,2.5\n")
    (batch,) = NeighborLoader(
        create(tmp_path / "edges.csv", time="at"), [-1], [0], [2], time_attr="at"
    )
    assert batch.n_id.tolist() == [0, 1] and "e_id" not in batch


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"worker_init_fn": id}, NotImplementedError, "argument 'worker_init_fn'"),
        ({"fanout": 3}, NotImplementedError, "argument 'fanout'"),
        ({"columns": ["z"]}, KeyError, "'z'"),
        ({"time_window": 3}, ValueError, "needs a time_attr"),
        ({"time_attr": "born", "time_window": -1}, ValueError, "at least 0"),
        ({"time_attr": "born", "time_window": [1, 2]}, ValueError, "90 inputs and 2 time_window"),
        ({"batch_sampler": [[90]]}, IndexError, "90 inputs"),
        ({"data": HETERO, "num_neighbors": {BUYS: [1], SOLD: [], KNOWS: []}}, ValueError, "hops"),
        ({"transform_sampler_output": id}, NotImplementedError, "'transform_sampler_output'"),
        ({"weight_attr": "edge_attr"}, KeyError, "weights are 'edge_weight'"),
        ({"time_attr": "when"}, KeyError, "times are 'edge_time'"),
        ({"time_attr": "edge_time"}, ValueError, "need input_time"),
        ({"input_time": torch.arange(90)}, ValueError, "needs a time_attr"),
        ({"temporal_strategy": "first"}, ValueError, "'first'"),
        ({"input_nodes": "paper"}, KeyError, "no type 'paper'"),
        ({"input_nodes": [90]}, KeyError, "90"),
        ({"data": HETERO}, ValueError, "more than one type fits"),
        ({"data": HETERO, "num_neighbors": {BUYS: [1], SOLD: [1]}}, ValueError, "lacks.*knows"),
    ],
)
def test_what_is_wrong_or_lacking_is_refused_by_name(stored, options, error, message):
    with pytest.raises(error, match=message):
        list(NeighborLoader(**{"data": stored, "num_neighbors": [1]} | options))
