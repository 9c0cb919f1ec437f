"""Under PyG's own loaders, and where pyg-lib is installed, against them."""

import pytest
from pyg_graphs import BUYS, KNOWS, edges_of, heterogeneous, homogeneous, names, part, pyg, torch

import edgeloam.pyg
from edgeloam.pyg import FeatureStore, GraphStore, NeighborSampler

DATA, HETERO = homogeneous(), heterogeneous()


def back_end(create, data):
    stored = edgeloam.pyg.load(create(data))
    return (FeatureStore(stored), GraphStore(stored)), NeighborSampler(stored, [-1, -1])


@pytest.mark.parametrize(
    ("data", "seeds", "workers"),
    [
        (DATA, torch.arange(90), {}),
        (DATA, DATA.train_mask, {"num_workers": 2, "multiprocessing_context": "fork"}),
        (HETERO, "item", {}),
        (
            HETERO,
            ("user", torch.arange(20)),
            {"num_workers": 1, "multiprocessing_context": "spawn"},
        ),
    ],
)
def test_node_loader_gives_our_loaders_batches(create, data, seeds, workers):
    theirs = pyg.loader.NodeLoader(
        *back_end(create, data), input_nodes=seeds, batch_size=16, **workers
    )
    ours = edgeloam.pyg.NeighborLoader(data, [-1, -1], input_nodes=seeds, batch_size=16)
    for one, other in zip(theirs, ours, strict=True):
        for store in other.stores:
            for name in set(store) - {"edge_attr", "edge_weight", "edge_time"}:
                assert torch.equal(
                    *(torch.as_tensor(s[name]) for s in (store, part(one, store._key)))
                )


@pytest.mark.parametrize("mode", [None, "binary", "triplet"])
def test_link_loader_gets_its_links(create, mode):
    loader = pyg.loader.LinkLoader(*back_end(create, HETERO), BUYS, neg_sampling=mode, batch_size=8)
    batch = next(iter(loader))
    sources = batch["user"].src_index if mode == "triplet" else batch[BUYS].edge_label_index[0, :8]
    assert torch.equal(batch["user"].n_id[sources], HETERO[BUYS].edge_index[0, :8])


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_server_feeds_the_same_loaders(create, serve, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("there is no GPU")
    store, epochs = create(HETERO), []
    server = edgeloam.connect(serve(store.path).address)
    for data in (edgeloam.pyg.load(store), edgeloam.pyg.load(server).to(device)):
        torch.manual_seed(0)
        workers = {"num_workers": 1} if device == "cpu" else {}
        ends = (FeatureStore(data), GraphStore(data)), NeighborSampler(data, [2])
        epochs.append(
            [
                *edgeloam.pyg.NeighborLoader(data, [3, 2], "user", batch_size=16, shuffle=True),
                *edgeloam.pyg.LinkNeighborLoader(
                    data, [2], BUYS, neg_sampling="triplet", disjoint=True, batch_size=50
                ),
                *pyg.loader.NodeLoader(*ends, input_nodes="item", batch_size=20, **workers),
            ]
        )
    assert epochs[1][0]["user"].x.device.type == device
    for local, served in zip(*epochs, strict=True):
        assert local.keys() and sorted(local.keys()) == sorted(served.keys())
        for own in local.stores:
            for name, value in own.items():
                assert torch.equal(
                    torch.as_tensor(value), torch.as_tensor(part(served, own._key)[name]).cpu()
                )


def test_the_feature_store_reads_and_refuses_to_write(create):
    (features, _), _ = back_end(create, HETERO)
    for index in (slice(2, 9, 3), 4, torch.tensor([5, 1])):
        assert torch.equal(features["user", "x", index], HETERO["user"].x[index])
    assert features.get_tensor_size("item", "x") == (40, 3)
    with pytest.raises(NotImplementedError, match="never changes"):
        features.put_tensor(torch.ones(1), "user", "x", None)


def comparable(batch, subgraph_type):
    """All that does not depend on the order of the draws."""
    facts = {}
    for store in batch.stores:
        for name, value in store.items():
            if name in ("edge_index", "edge_label_index"):
                value = sorted(edges_of(batch, store._key, name))
            elif name == "n_id":
                value = sorted(names(store))
            elif subgraph_type and name in ("e_id", "edge_attr", "edge_weight", "edge_time"):
                value = value.shape  # Where two edges are each other's reverse, PyG keeps either.
            elif torch.is_tensor(value):
                flat = value.flatten().tolist()
                value = (
                    value.dtype,
                    value.shape,
                    flat if name in ("input_id", "edge_label") else sorted(flat),
                )
            facts[store._key, name] = value
    return facts


@pytest.mark.parametrize(("data", "key"), [(DATA, None), (HETERO, BUYS), (HETERO, KNOWS)])
@pytest.mark.parametrize("of_links", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"disjoint": True},
        {"subgraph_type": "bidirectional"},
        {"time_attr": "born"},
        {"time_attr": "edge_time"},
        {"time_attr": "edge_time", "temporal_strategy": "last", "num_neighbors": [2, 1]},
    ],
    ids=str,
)
def test_pygs_own_loaders_give_the_same_fields(data, key, of_links, options):
    pytest.importorskip("pyg_lib")
    options = {"num_neighbors": [-1, -1], "batch_size": 5} | options
    if "time_attr" in options:
        options["edge_label_time" if of_links else "input_time"] = torch.arange(12) * 5 + 20
    given = part(data, key).edge_index[:, :12] if of_links else torch.arange(12) + 3
    options["edge_label_index" if of_links else "input_nodes"] = (
        (key if of_links else key[2], given) if key else given
    )
    if of_links:
        options["edge_label"] = torch.arange(12)
    name = "LinkNeighborLoader" if of_links else "NeighborLoader"
    loaders = (getattr(module, name)(data, **options) for module in (edgeloam.pyg, pyg.loader))
    for ours, theirs in zip(*loaders, strict=True):
        subgraph_type = options.get("subgraph_type")
        assert comparable(ours, subgraph_type) == comparable(theirs, subgraph_type)
