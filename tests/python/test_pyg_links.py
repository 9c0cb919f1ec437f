import math

import pytest
from pyg_graphs import (
    BUYS,
    KNOWS,
    assert_rows_are_the_graphs,
    edges_of,
    heterogeneous,
    homogeneous,
    part,
    pyg,
    torch,
)

from edgeloam.pyg import LinkNeighborLoader

DATA, HETERO = homogeneous(), heterogeneous()
GRAPHS = pytest.mark.parametrize(("data", "key"), [(DATA, None), (HETERO, BUYS), (HETERO, KNOWS)])


def links_of(data, key, count=25):
    ends = part(data, key).edge_index[:, :count]
    return ends, (key, ends) if key else ends


def ids_of(batch, key, attribute="edge_label_index"):
    return torch.tensor([[s[1], t[1]] for s, t in edges_of(batch, key, attribute)]).T


@GRAPHS
def test_by_default_every_edge_is_a_link_and_stays_in_the_graph(data, key):
    labels = torch.arange(part(data, key).num_edges)
    seen = []
    for batch in LinkNeighborLoader(data, [-1], key, labels, batch_size=32, shuffle=True):
        own = part(batch, key)
        assert torch.equal(ids_of(batch, key), part(data, key).edge_index[:, own.input_id])
        assert torch.equal(own.edge_label, own.input_id)
        assert set(own.input_id.tolist()) <= set(own.e_id.tolist())
        assert_rows_are_the_graphs(batch, data)
        seen += own.input_id.tolist()
    assert sorted(seen) == labels.tolist() != seen
    batch = part(
        next(iter(LinkNeighborLoader(data, [-1], key, exclude_links=True, batch_size=32))), key
    )
    assert batch.e_id.min() >= 32 and "edge_label" not in batch


@GRAPHS
@pytest.mark.parametrize("amount", [0.3, 1, 2.5])
@pytest.mark.parametrize("labels", [None, torch.arange(25) % 3])
def test_binary_negatives_follow_the_links_with_the_label_0(data, key, amount, labels):
    ends, given = links_of(data, key)
    for batch in LinkNeighborLoader(
        data, [2], given, labels, neg_sampling={"mode": "binary", "amount": amount}, batch_size=10
    ):
        own = part(batch, key)
        count = len(own.input_id)
        positive = torch.ones(count) if labels is None else labels[own.input_id] + 1
        assert own.edge_label.dtype == positive.dtype
        assert own.edge_label.tolist() == positive.tolist() + [0] * math.ceil(count * amount)
        assert own.edge_label_index.size(1) == len(own.edge_label)
        assert torch.equal(ids_of(batch, key)[:, :count], ends[:, own.input_id])


@GRAPHS
@pytest.mark.parametrize("amount", [1, 3])
def test_triplets_have_a_row_of_negatives_in_each_links_subgraph(data, key, amount):
    ends, given = links_of(data, key)
    negatives = pyg.sampler.NegativeSampling("triplet", amount)
    (batch,) = LinkNeighborLoader(
        data, [2], given, neg_sampling=negatives, disjoint=True, batch_size=25
    )
    source, target = (part(batch, key and key[end]) for end in (0, 2))
    assert torch.equal(
        torch.stack([source.n_id[source.src_index], target.n_id[target.dst_pos_index]]), ends
    )
    assert target.dst_neg_index.shape == ((25,) if amount == 1 else (25, amount))
    assert target.batch[target.dst_neg_index].view(25, -1).tolist() == [
        [i] * amount for i in range(25)
    ]
    assert source.batch[source.src_index].tolist() == list(range(25))


def test_negatives_follow_their_weights():
    weights = torch.zeros(2, 90)
    weights[0, 5], weights[1, 7], weights[1, 9] = 1, 1, 3
    negatives = pyg.sampler.NegativeSampling("binary", 4000, *weights)
    (batch,) = LinkNeighborLoader(DATA, [0], DATA.edge_index[:, :1], neg_sampling=negatives)
    drawn = ids_of(batch, None)[:, 1:]
    for ends, wanted in zip(drawn, weights, strict=True):
        assert torch.allclose(ends.bincount(minlength=90) / 4000, wanted / wanted.sum(), atol=0.03)


@GRAPHS
@pytest.mark.parametrize("attribute", ["edge_time", "born"])
def test_nothing_is_later_than_its_link(data, key, attribute):
    _, given = links_of(data, key)
    times = torch.arange(25) + 10
    (batch,) = LinkNeighborLoader(
        data,
        [-1, 2],
        given,
        edge_label_time=times,
        time_attr=attribute,
        neg_sampling_ratio=2,
        batch_size=25,
    )
    own = part(batch, key)
    assert own.edge_label_time.tolist() == times.tolist() * 3
    assert [s[0] for s, t in edges_of(batch, key, "edge_label_index") if s[0] == t[0]] == list(
        range(25)
    ) * 3
    source = part(batch, key and key[0])
    if attribute == "edge_time":
        assert own.num_edges > 0 and (own.edge_time <= times[source.batch[own.edge_index[0]]]).all()
    else:
        drawn = torch.cat([own.edge_index[0], own.edge_label_index[0, 25:]])
        assert (source.born[drawn] <= times[source.batch[drawn]]).all()


def test_a_link_split_of_pygs_goes_in_as_it_is():
    train, _, _ = pyg.transforms.RandomLinkSplit(add_negative_train_samples=False)(DATA)
    loader = LinkNeighborLoader(
        train, [2], train.edge_label_index, train.edge_label, neg_sampling="binary", batch_size=8
    )
    batch = next(iter(loader))
    assert torch.equal(ids_of(batch, None)[:, :8], train.edge_label_index[:, :8])
    assert batch.edge_label.tolist() == [1] * 8 + [0] * 8
