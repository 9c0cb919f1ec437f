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
        (DATA, NeighborLoader, {"time_attr": "born", "time_window": 40}),
        (DATA, LinkNeighborLoader, {"exclude_links": True, "subgraph_type": "induced"}),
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
        assert_same_on_the_gpu(host, gpu)
    torch.manual_seed(0)
    pinned = loader(stored, [3, 2], batch_size=16, shuffle=True, pin_memory=True, **options)
    for host, batch in zip(epochs[0], pinned, strict=True):
        assert all(
            one.is_pinned()
            for s in batch.stores
            for one in s.values()
            if torch.is_tensor(one) and one.numel()
        )
        assert_same_on_the_gpu(host, batch.to("cuda"))


def assert_same_on_the_gpu(host, gpu):
    for store in host.stores:
        for name, value in store.items():
            other = part(gpu, store._key)[name]
            if torch.is_tensor(value):
                assert other.is_cuda and torch.equal(value.cpu(), other.cpu()), name
            else:
                assert value == other


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    torch.manual_seed(0)
    x = torch.randn(200_000, 100)
    ends = (torch.rand(2, 2_000_000) ** 3 * len(x)).long()
    path = tmp_path_factory.mktemp("wide") / "store"
    return edgeloam.create(path, ends, columns={"x": x, "y": torch.arange(len(x))}).path, x


@pytest.mark.parametrize(
    "budgets",
    [
        {},
        {"gpu_cache": "40MiB"},
        {"gpu_cache": "30MiB", "memory": "48MiB"},
        {"gpu_cache": "1MiB", "memory": "16MiB"},
        None,
    ],
    ids=["cached", "partly", "drive", "edges too", "pinned"],
)
def test_batches_are_right_behind_a_busy_stream(wide, budgets):
    """Each is dropped while its readers are still queued, so its memory must not be reused yet."""
    path, x = wide
    data = load(path, **budgets or {}).to("cpu" if budgets is None else "cuda")
    loader = NeighborLoader(
        data, [5, 5], batch_size=256, input_nodes=range(0, 200_000, 5), pin_memory=True
    )
    on_gpu, wrong, count = x.cuda(), torch.zeros((), device="cuda"), 0
    for batch in loader:
        assert batch.x.is_cuda if budgets is not None else batch.x.is_pinned()
        torch.cuda._sleep(3_000_000)
        if count % 2:
            rows, vertices = (one.to("cuda", non_blocking=True) for one in (batch.x, batch.n_id))
        else:
            batch = batch.to("cuda", non_blocking=True)
            rows, vertices = batch.x, batch.n_id
        wrong += (rows != on_gpu[vertices]).sum()
        count += 1
    assert (count, float(wrong)) == (len(loader), 0)


def test_keeping_a_small_tensor_keeps_no_large_one(wide):
    loader = NeighborLoader(load(wide[0]).to("cuda"), [15, 10, 5], batch_size=128)
    all_bytes = sum(batch.x.nbytes for batch in loader)
    torch.cuda.synchronize()
    free = torch.cuda.mem_get_info()[0]
    kept = [(batch.y[:128], batch.n_id[:128]) for batch in loader]
    torch.cuda.synchronize()
    assert free - torch.cuda.mem_get_info()[0] < all_bytes / 8
    assert all(torch.equal(*pair) for pair in kept)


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
