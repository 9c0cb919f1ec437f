"""A program written against version 0.1, which uses all of `edgeloam.pyg`.

From that release on this file stays unchanged: if it stops passing, so do users' programs.
"""

import contextlib

import pytest

import edgeloam

torch = pytest.importorskip("torch")
pyg = pytest.importorskip("torch_geometric")

import edgeloam.pyg  # noqa: E402

TO = ("v", "to", "v")
MODES = dict(
    replace=False,
    subgraph_type="directional",
    disjoint=False,
    temporal_strategy="uniform",
    time_attr=None,
    weight_attr=None,
)
LOADING = dict(
    batch_size=1,
    shuffle=False,
    drop_last=False,
    num_workers=1,
    prefetch_factor=2,
    pin_memory=False,
    generator=torch.Generator(),
    persistent_workers=False,
    is_sorted=False,
    filter_per_worker=None,
    columns=["x"],
    distributed=False,
)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    graph = pyg.data.HeteroData()
    graph["v"].x = torch.arange(8.0).reshape(4, 2)
    graph[TO].edge_index = torch.tensor([[0, 0, 1, 2], [1, 2, 2, 0]])
    path = edgeloam.create(tmp_path_factory.mktemp("program") / "store", graph).path
    return edgeloam.pyg.load(store=path, distributed=False, threads=2)


def test_stored_data(data):
    assert (data.num_nodes, data.num_edges, data.keys()) == (4, 4, [])
    assert data.metadata() == (data.node_types, data.edge_types) == (["v"], [TO])
    assert data.num_features == data.num_node_features == {"v": 2}
    assert data.num_edge_features == {TO: 0}
    assert data["v"].x[1].tolist() == data.x_dict["v"][1].tolist() == [2, 3]
    assert data[TO].edge_index.tolist() == [[0, 0, 1, 2], [1, 2, 2, 0]]
    same = edgeloam.pyg.StoredData(snapshot=data.snapshot, device="cpu")
    assert same.to(device="cpu", non_blocking=True).cpu().device == torch.device("cpu")
    # Which error PyTorch has for a missing GPU depends on its build.
    missing = pytest.raises((AssertionError, RuntimeError))
    with contextlib.nullcontext() if torch.cuda.is_available() else missing:
        on_gpu = same.cuda(device=None)
    assert not torch.cuda.is_available() or on_gpu.device.type == "cuda"


def test_node_loader(data):
    loader = edgeloam.pyg.NeighborLoader(
        data=data,
        num_neighbors=[-1],
        input_nodes=("v", torch.tensor([2])),
        input_time=None,
        transform=None,
        **MODES,
        **LOADING,
    )
    assert len(loader) == len(loader.dataset) == loader.batch_size == loader.num_workers == 1
    assert loader.data.num_nodes == 4 and loader.transform is None
    (batch,) = loader
    assert batch["v"].n_id.tolist() == [2, 0, 1] and batch["v"].x[:, 0].tolist() == [4, 0, 2]
    assert batch[TO].edge_index.tolist() == [[1, 2], [0, 0]]


def test_link_loader(data):
    loader = edgeloam.pyg.LinkNeighborLoader(
        data=data,
        num_neighbors=[-1],
        edge_label_index=(TO, torch.tensor([[0], [1]])),
        edge_label=None,
        edge_label_time=None,
        neg_sampling=None,
        neg_sampling_ratio=1,
        transform=None,
        exclude_links=True,
        **MODES,
        **LOADING,
    )
    assert loader.neg_sampling.is_binary()
    (batch,) = loader
    assert batch["v"].n_id[batch[TO].edge_label_index[:, 0]].tolist() == [0, 1]
    assert batch[TO].edge_label.tolist() == [1, 0] and 0 not in batch[TO].e_id


def test_back_end(data):
    features, graph = edgeloam.pyg.FeatureStore(data=data), edgeloam.pyg.GraphStore(data=data)
    assert [attr.attr_name for attr in features.get_all_tensor_attrs()] == ["x"]
    assert [attr.edge_type for attr in graph.get_all_edge_attrs()] == [TO]
    sampler = edgeloam.pyg.NeighborSampler(data=data, num_neighbors=[-1], **MODES)
    one, two = torch.tensor([1]), torch.tensor([2])
    nodes = pyg.sampler.NodeSamplerInput(None, two, input_type="v")
    assert sampler.sample_from_nodes(index=nodes).node["v"].tolist() == [2, 0, 1]
    links = pyg.sampler.EdgeSamplerInput(None, one, two, input_type=TO)
    assert sampler.sample_from_edges(index=links, neg_sampling=None).node["v"].tolist() == [1, 2, 0]
    (batch,) = pyg.loader.NodeLoader((features, graph), sampler, input_nodes=("v", two))
    assert batch["v"].x[:, 0].tolist() == [4, 0, 2]
