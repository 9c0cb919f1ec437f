import json

import pytest
from pyg_graphs import BUYS, heterogeneous, homogeneous, part, torch

import edgeloam
from edgeloam.pyg import LinkNeighborLoader, NeighborLoader, load

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
DATA, HETERO = homogeneous(), heterogeneous()


@pytest.mark.parametrize(
    ("data", "loader", "options"),
    [
        (DATA, NeighborLoader, {"weight_attr": "edge_weight"}),
        (DATA, NeighborLoader, {"time_attr": "edge_time", "input_time": torch.arange(90) * 3}),
        (DATA, LinkNeighborLoader, {"neg_sampling": "binary"}),
        (HETERO, NeighborLoader, {"input_nodes": "user", "subgraph_type": "bidirectional"}),
        (
            HETERO,
            LinkNeighborLoader,
            {"edge_label_index": BUYS, "neg_sampling": "triplet", "disjoint": True},
        ),
    ],
)
def test_batches_on_the_gpu_equal_those_on_the_host(create, data, loader, options):
    stored = load(create(data, weight="edge_weight", time="edge_time"))
    epochs = []
    for device in ("cpu", "cuda"):
        torch.manual_seed(0)
        epochs.append(
            list(loader(stored.to(device), [3, 2], batch_size=16, shuffle=True, **options))
        )
    for host, gpu in zip(*epochs, strict=True):
        for store in host.stores:
            for name, value in store.items():
                other = part(gpu, store._key)[name]
                assert (
                    other.is_cuda and torch.equal(value, other.cpu())
                    if torch.is_tensor(value)
                    else value == other
                )


def test_batches_outlive_one_store_after_another(create):
    path = create(DATA).path
    for _ in range(30):
        graph = edgeloam.open(path).snapshot()
        epoch = graph.sample_epoch(range(90), [3], batch_size=16, columns=["x"], keep_on_gpu=True)
        batches = list(epoch)
        del graph, epoch
        for batch in batches:
            vertices, rows = map(torch.from_dlpack, (batch.vertices, batch.column("x")))
            assert torch.equal(rows.cpu(), DATA.x[vertices.cpu()])
        del batches, batch, vertices, rows


def test_no_batch_passes_through_the_host(create, tmp_path):
    ends, x = torch.randint(100_000, (2, 2_000_000)), torch.randn(100_000, 100)
    loader = NeighborLoader(
        load(create(ends, columns={"x": x})).to("cuda"), [15, 10], batch_size=1024
    )
    batch_bytes = sum(batch.edge_index.nbytes for batch in loader)  # This fills the cache.
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        assert all(batch.x.is_cuda for batch in loader)
    profile.export_chrome_trace(str(tmp_path / "trace.json"))
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    copies = [e["args"]["bytes"] for e in events if "HtoD" in e["name"] or "DtoH" in e["name"]]
    assert 0 < sum(copies) < batch_bytes / 20  # The seeds, and the counts.


def test_memory_outlasts_the_work_of_another_stream(create):
    x = torch.randn(5000, 64)
    graph = create(torch.randint(5000, (2, 50_000)), columns={"x": x}).snapshot()
    sampling, reading = torch.cuda.Stream(), torch.cuda.Stream()
    copies = []
    for batch in graph.sample_epoch(
        graph.vertices(),
        [5],
        batch_size=100,
        columns=["x"],
        keep_on_gpu=True,
        stream=sampling.cuda_stream,
    ):
        with torch.cuda.stream(reading):
            torch.cuda._sleep(10_000_000)
            copies.append(
                [torch.from_dlpack(array).clone() for array in (batch.vertices, batch.column("x"))]
            )
    torch.cuda.synchronize()
    assert all(torch.equal(rows.cpu(), x[vertices.cpu()]) for vertices, rows in copies)


def test_vertices_on_the_gpu_are_waited_for(create):
    graph = create(DATA).snapshot()
    ours = torch.cuda.Stream()
    vertices, out = (
        torch.zeros(90, dtype=torch.long, device="cuda"),
        torch.empty(90, 3, dtype=torch.bfloat16, device="cuda"),
    )
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(100_000_000)
        torch.arange(90, out=vertices)
        graph.gather("x", vertices, out=out, stream=ours.cuda_stream)
        hop = graph.sample_hop(vertices, 2, stream=ours.cuda_stream)
    assert torch.equal(out.cpu(), DATA.x)
    assert (
        torch.from_dlpack(hop.neighbors).tolist()
        == graph.sample_hop(range(90), 2).neighbors.tolist()
    )
