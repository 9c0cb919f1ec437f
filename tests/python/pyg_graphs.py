"""Random graphs with every kind of attribute, and batches in a form that ignores their order."""

import pytest

torch = pytest.importorskip("torch")
pyg = pytest.importorskip("torch_geometric")

BUYS, SOLD, KNOWS = (
    ("user", "buys", "item"),
    ("item", "rev_buys", "user"),
    ("user", "knows", "user"),
)


def _fill_nodes(store, count):
    store.x = torch.randn(count, 3).bfloat16()
    store.y = torch.randint(5, (count,))
    store.train_mask = torch.rand(count) < 0.4
    store.born = torch.randperm(count)


def _fill_edges(store, sources, targets, count):
    keys = torch.randperm(sources * targets)[:count]
    store.edge_index = torch.stack([keys // targets, keys % targets])
    store.edge_attr = torch.randn(count, 1)
    store.edge_weight = torch.randint(3, (count,)).float()
    store.edge_time = torch.randperm(count)


def homogeneous():
    torch.manual_seed(0)
    data = pyg.data.Data()
    _fill_nodes(data, 90)
    _fill_edges(data, 85, 85, 260)
    return data


def heterogeneous():
    torch.manual_seed(0)
    data = pyg.data.HeteroData()
    _fill_nodes(data["item"], 40)
    _fill_nodes(data["user"], 50)
    _fill_edges(data[BUYS], 50, 40, 120)
    _fill_edges(data[SOLD], 40, 50, 110)
    _fill_edges(data[KNOWS], 50, 50, 100)
    return data


def part(data, key):
    return data if key is None else data[key]


def names(store):
    """Each vertex of a batch, with its subgraph's number."""
    groups = store.batch.tolist() if "batch" in store else [None] * len(store.n_id)
    return list(zip(groups, store.n_id.tolist(), strict=True))


def edges_of(batch, key=None, attribute="edge_index"):
    sources, targets = (names(part(batch, key and key[end])) for end in (0, 2))
    return [(sources[s], targets[t]) for s, t in part(batch, key)[attribute].T.tolist()]


def assert_rows_are_the_graphs(batch, data):
    for store in batch.stores:
        whole = part(data, store._key)
        rows = store.get("n_id") if "x" in store else None
        for name in ("x", "y", "train_mask", "born") * (rows is not None):
            assert store[name].dtype == whole[name].dtype
            assert torch.equal(store[name], whole[name][rows])
        if "e_id" in store:
            for name in ("edge_attr", "edge_weight", "edge_time"):
                assert torch.equal(store[name], whole[name][store.e_id])
