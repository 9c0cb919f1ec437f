"""A program that uses all that version 0.2 adds to `edgeloam.pyg`.

From that release on this file stays unchanged: if it stops passing, so do users' programs.
"""

import pytest

import edgeloam

torch = pytest.importorskip("torch")
pyg = pytest.importorskip("torch_geometric")

import edgeloam.pyg  # noqa: E402

LOADING = dict(
    sampler=[1],
    batch_sampler=None,
    input_id=torch.tensor([7, 8]),
    neighbor_sampler=None,
    directed=True,
    time_window=5,
)


@pytest.fixture
def database(tmp_path):
    graph = pyg.data.Data(torch.eye(3), torch.tensor([[0, 1], [2, 2]]), at=torch.tensor([1, 9]))
    return edgeloam.create(tmp_path / "store", graph, time="at", write=True)


def test_loaders(database):
    data, times = edgeloam.pyg.load(database), [9, 9]
    assert not data.clone().is_cuda
    assert not torch.cuda.is_available() or data.cuda(non_blocking=True).is_cuda
    loader = edgeloam.pyg.NeighborLoader(data, [5], [0, 2], times, time_attr="at", **LOADING)
    loader.columns = ["x"]
    (batch,) = loader
    assert (batch.n_id.tolist(), batch.input_id.tolist()) == ([2, 1], [8]) and "at" not in batch
    assert loader.collate_fn([0]).n_id.tolist() == [0]
    loader.node_sampler.num_neighbors = [0]
    assert loader([1]).num_edges == 0
    loader.load_state_dict(state=loader.state_dict())

    links = edgeloam.pyg.LinkNeighborLoader(data, [5], None, None, times, time_attr="at", **LOADING)
    assert links.link_sampler.time_attr == "at" and links([1]).num_edges == 1
    links.exclude_links = True
    assert links([1]).num_edges == 0
    sampler = edgeloam.pyg.NeighborSampler(
        data, [1], is_sorted=True, share_memory=True, directed=True
    )
    assert sampler.edge_permutation is None


def test_whole_graphs(database, tmp_path):
    edgeloam.pyg.infer(
        model=[lambda x, _: 2 * x],
        database=database,
        column="z",
        features="x",
        edge_weight=False,
        edge_attr=None,
        snapshot=database.snapshot(),
        device="cpu",
        stored_as="float16",
        scratch_folder=tmp_path,
    )
    assert torch.equal(edgeloam.pyg.load(database).z, 2 * torch.eye(3))
    model = edgeloam.pyg.Node2Vec(
        edge_index=database,
        embedding_dim=2,
        walk_length=2,
        context_size=2,
        walks_per_node=1,
        p=1,
        q=1,
        num_negative_samples=1,
        num_nodes=3,
        sparse=False,
        edge_type=None,
    )
    assert model.pos_sample(batch=torch.tensor([0])).tolist() == [[0, 2]]
    assert len(model.loader(batch_size=2)) == 2 and model.EPS > 0
    assert (model.num_nodes, model.embedding_dim, model.embedding.weight.shape) == (3, 2, (3, 2))


def test_frames(database):
    pytest.importorskip("torch_frame")
    data, statistics = edgeloam.pyg.with_frames(
        data=database, col_to_stype_dict=None, text_embedder_cfg=None
    )
    assert len(data.tf[:2]) == 2 and list(statistics[""]) == ["x"]


def test_lightning(database):
    pytest.importorskip("pytorch_lightning")
    data = edgeloam.pyg.load(database)
    nodes = edgeloam.pyg.LightningNodeData(data=data, num_neighbors=[1])
    links = edgeloam.pyg.LightningLinkData(data=data, num_neighbors=[1])
    assert len(nodes.train_dataloader()) == 3 and len(links.train_dataloader()) == 2
    of_nodes = nodes.dataloader(
        input_nodes=[0], input_time=None, input_id=None, node_sampler=nodes.graph_sampler
    )
    of_links = links.dataloader(
        input_edges=[[0], [1]],
        input_labels=None,
        input_time=None,
        input_id=None,
        link_sampler=links.graph_sampler,
    )
    assert len(of_nodes) == len(of_links) == 1
