"""Shards on torch.distributed, against the whole store. The C++ tests cover every mode."""

import functools
import hashlib
import itertools
import os
import pickle
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow
import pytest
from pyg_graphs import pyg, torch

import edgeloam
from edgeloam.pyg import LinkNeighborLoader, NeighborLoader, load
from edgeloam.pyg._sampling import draw_seed
from hosts import Hosts, start_ranks
from test_examples import TORCHRUN

COUNTS = {"item": 300, "user": 500}
BUYS, KNOWS = ("user", "buys", "item"), ("user", "knows", "user")


def make_graph(path, **options):
    random = np.random.default_rng(0)
    ends = {
        type: tuple((random.random(6000) ** 2 * COUNTS[type[end]]).astype(int) for end in (0, 2))
        for type in (BUYS, KNOWS)
    }
    values = {
        name: {type: random.integers(1, 90, 6000) for type in ends} for name in ("weight", "time")
    }
    store = edgeloam.create(
        path, ends, vertex_count=COUNTS, edge_ids=True, write=True, **values, **options
    )
    with store:
        store.import_column("x", random.random((500, 12), np.float32), type="user")
        store.import_column("train_mask", random.random(500) < 0.4, type="user")
        store.import_column("price", random.random(6000, np.float32), type=BUYS, of_edges=True)


def digest_of(batch):
    tensors = [
        (str(store._key), name, value.cpu().numpy().tobytes())
        for store in batch.stores
        for name, value in store.items()
        if torch.is_tensor(value)
    ]
    return hashlib.sha256(repr(sorted(tensors)).encode()).hexdigest()


def loaders_of(data):
    common = {"batch_size": 16, "shuffle": True, "distributed": True}
    seeds = {"input_nodes": ("user", data["user"].train_mask)}
    times = torch.arange(int(data["user"].train_mask.sum())) % 90
    links = (BUYS, torch.stack([torch.arange(70), torch.arange(70) * 3]))
    return [
        NeighborLoader(data, [3, 2], weight_attr="weight", **seeds, **common),
        NeighborLoader(data, [3, 2], time_attr="time", input_time=times, **seeds, **common),
        LinkNeighborLoader(data, [3, 2], links, neg_sampling="binary", **common),
    ]


def answers_of(path, device="cpu"):
    data = load(path, distributed=True, threads=1).to(device)
    torch.manual_seed(5)
    # The loaders run side by side, with a collective of the model's after each batch.
    batches = []
    for together in itertools.zip_longest(*loaders_of(data)):
        batches += [digest_of(batch) for batch in together if batch is not None]
        torch.distributed.all_reduce(torch.ones(3, device=device))
    ranks = data.snapshot.pagerank(iterations=8, device="gpu" if device == "cuda" else "cpu")
    return batches, ranks.scores.tobytes()


def compare(rank, folder):
    """The ranks import the shards together, and later update them."""
    make_graph(folder / "shards", distributed=True)
    assert answers_of(folder / "shards") == answers_of(folder / "whole")
    batch = edgeloam.WriteBatch()
    batch.add_edges([1, 2], [3, 4], KNOWS, weights=[5, 6], times=[7, 8])
    batch.remove_edges([0], [0], BUYS)
    batch.set_rows("x", [0, 7], np.ones((2, 12), np.float32), "user")
    with edgeloam.open(folder / "shards", write=True, distributed=True) as shards:
        shards.commit(batch)
        with pytest.raises(edgeloam.UnsupportedError, match="another process"):
            pickle.dumps(shards.snapshot())
    if rank == 0:
        edgeloam.open(folder / "whole", write=True).commit(batch)
    torch.distributed.barrier()
    found = answers_of(folder / "shards")
    assert found == answers_of(folder / "whole")
    ours, theirs = (load(folder / name, distributed=True) for name in ("shards", "whole"))
    assert torch.equal(ours[KNOWS].edge_index, theirs[KNOWS].edge_index)
    assert torch.equal(ours[BUYS].price, theirs[BUYS].price)
    tables = [pyarrow.table(one.snapshot.stream_edges(edge_types=BUYS)) for one in (ours, theirs)]
    assert tables[0] == tables[1]

    # One rank goes on alone, long after the others have ended.
    data = load(folder / "shards", distributed=True)
    torch.distributed.destroy_process_group()
    if rank == 0:
        time.sleep(0.5)
        assert torch.equal(data["user"].x, load(folder / "whole")["user"].x)
    return len(found[0])


def returned(results):
    for one in results:
        if isinstance(one, Exception):
            raise one
    return results


@pytest.fixture
def run(new_path):
    return lambda *arguments, **options: start_ranks(*arguments, meeting=new_path(), **options)()


@pytest.fixture
def whole(tmp_path):
    make_graph(tmp_path / "whole")
    return tmp_path / "whole"


@pytest.mark.parametrize("ranks", [1, 2, 3, 5])
def test_loaders_and_ranks_equal_those_of_the_whole_store(run, whole, ranks):
    counts = returned(run(ranks, compare, whole.parent))
    assert len(set(counts)) == 1
    assert counts[0] >= 30 // ranks


def on_gpu(_rank, folder):
    return answers_of(folder / "shards", "cuda") == answers_of(folder / "whole", "cuda")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
@pytest.mark.parametrize(("backend", "ranks"), [("nccl", 1), ("gloo", 3)])
def test_on_a_gpu(run, whole, backend, ranks):
    """NCCL takes only one rank for each GPU."""
    edgeloam.write_shards(whole, whole.parent / "shards", shards=ranks)
    assert all(returned(run(ranks, on_gpu, whole.parent, backend=backend, uses_gpu=True)))


def only_load(_rank, path):
    load(path, distributed=True)


def fail_on_one(rank, path):
    data = load(path, distributed=True)
    if rank == 1:
        raise ValueError("no such model")
    while True:
        list(NeighborLoader(data, [2], "user", batch_size=100))


def make_mistakes(rank, path):
    with pytest.raises(edgeloam.InvalidArgumentError, match="open the folder above it"):
        load(path / str(rank), distributed=True)
    data = load(path, distributed=True)
    with pytest.raises(edgeloam.InvalidArgumentError, match="different inputs"):
        iter(NeighborLoader(data, [2], ("user", torch.arange(9) + rank), distributed=True))


EXITING = """
import sys, torch, edgeloam.pyg
_, meeting, shards, rank = sys.argv
torch.distributed.init_process_group("gloo", f"file://{meeting}", world_size=2, rank=int(rank))
data = edgeloam.pyg.load(shards, distributed=True)
if rank == "1":
    sys.exit("the loss is NaN")
torch.distributed.barrier()
"""


def test_a_rank_that_exits_in_failure_does_not_keep_the_others_waiting(whole, new_path):
    edgeloam.write_shards(whole, shards := new_path(), shards=2)
    command = [sys.executable, "-c", EXITING, new_path(), shards]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    ranks = [subprocess.Popen([*command, rank], env=environment) for rank in "01"]
    try:
        assert [rank.wait(120) for rank in ranks] == [1, 1]  # Gloo's own time-out is 30 minutes.
    finally:
        for rank in ranks:
            rank.kill()


def test_a_fault_on_one_rank_is_an_error_on_all(run, whole):
    shards = whole.parent / "shards"
    edgeloam.write_shards(whole, shards, shards=2)
    first, second = run(2, fail_on_one, shards)
    assert isinstance(second, ValueError)
    assert isinstance(first, edgeloam.UnreachableError)
    assert "rank 1 has ended" in str(first)
    assert run(2, make_mistakes, shards) == [None, None]
    shutil.rmtree(shards / "1")
    for error in run(2, only_load, shards):
        assert isinstance(error, edgeloam.NotFoundError)
        assert "shard 1 of 2 is missing" in str(error)
    with pytest.raises(edgeloam.InvalidArgumentError, match="init_process_group"):
        load(shards, distributed=True)


def test_a_loader_resumes_in_the_middle_of_an_epoch(whole):
    data = load(whole)
    for options in ({"shuffle": True}, {"sampler": torch.utils.data.RandomSampler(range(500))}):
        first, second, other = (
            NeighborLoader(data, [3], "user", batch_size=size, **options) for size in (64, 64, 32)
        )
        assert first.state_dict() == {}
        epoch = iter(first)
        assert len(list(itertools.islice(epoch, 3))) == 3
        second.load_state_dict(state := pickle.loads(pickle.dumps(first.state_dict())))
        assert second.state_dict()["batches"] == 3
        assert list(map(digest_of, second)) == list(map(digest_of, epoch))
        assert first.state_dict() == {}
        assert len(list(second)) == len(second)
        with pytest.warns(edgeloam.Notice, match="begins again"):
            other.load_state_dict(state)
        assert len(list(other)) == len(other)
    second.load_state_dict(state | {"order": state["order"] | {"first": [[0]]}})
    with pytest.warns(edgeloam.Notice, match="another order"):
        assert len(list(second)) == len(second)


def train_on_hosts(rank, folder, outside, state, fault):
    """Gives the batches up to the fault, and the loader's state after three."""
    assert folder == outside / "whole" or os.listdir(folder) == [str(rank)]
    torch.manual_seed(rank)
    loader = NeighborLoader(
        load(folder, distributed=True), [3, 2], "user", batch_size=8, shuffle=True, distributed=True
    )
    loader.load_state_dict(state)
    epoch = iter(loader)
    batches = [digest_of(batch) for batch in itertools.islice(epoch, 3)]
    state = loader.state_dict()
    torch.distributed.barrier()
    if not fault:
        return batches + list(map(digest_of, epoch)), state
    if rank == 1:
        fault()
    with pytest.raises(edgeloam.UnreachableError, match="has lost the other ranks"):
        while True:
            list(NeighborLoader(loader.data, [2], "user", batch_size=100))
    return batches, state


def be_killed():
    os.kill(os.getpid(), signal.SIGKILL)


def test_hosts_that_see_only_their_shard_outlast_a_kill_and_a_cut_link(run, whole):
    outside = whole.parent
    for rank in range(3):
        (outside / "hosts" / str(rank)).mkdir(parents=True)
        edgeloam.write_shards(
            whole, outside / "hosts" / str(rank) / "shards", shards=3, only=[rank]
        )
    expected = [one[0] for one in returned(run(3, train_on_hosts, whole, outside, {}, None))]

    with Hosts(3, outside / "hosts") as hosts:

        def attempt(state, fault):
            arguments = (hosts.folder / "shards", outside, state, fault)
            return returned(run(3, train_on_hosts, *arguments, hosts=hosts, timeout=8))

        killed = attempt({}, be_killed)
        assert killed[1] is None
        assert [killed[rank][0] for rank in (0, 2)] == [expected[rank][:3] for rank in (0, 2)]
        cut = attempt(killed[0][1], functools.partial(hosts.set_link, 1, "down"))
        assert [one[0] for one in cut] == [own[3:6] for own in expected]
        hosts.set_link(1, "up")
        assert [one[0] for one in attempt(cut[0][1], None)] == [own[6:] for own in expected]


def test_torchrun_restarts_a_killed_job_which_goes_on_with_the_same_batches(tmp_path, examples):
    random = np.random.default_rng(1)
    columns = {"x": random.random((800, 8), np.float32), "y": random.integers(3, size=800)}
    edgeloam.create(tmp_path / "whole", random.integers(800, size=(2, 9000)), columns=columns)
    edgeloam.write_shards(tmp_path / "whole", tmp_path / "shards", shards=2)
    script = [examples / "train_on_shards.py", tmp_path / "shards", tmp_path / "checkpoint"]
    flags = ["--epochs=2", "--batch-size=10", "--save-every=3"]
    with subprocess.Popen(
        [sys.executable, *TORCHRUN, "--nproc-per-node=2", "--max-restarts=1", *script, *flags],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"},
    ) as job:
        output = ""
        for line in job.stdout:
            output += line
            if line.startswith("step 6:"):
                children = Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split()
                os.kill(int(children[-1]), signal.SIGKILL)
    assert job.returncode == 0, output
    assert "exitcode: -9" in output

    # The model takes its first weights from the same generator as the epochs take their seeds.
    torch.manual_seed(0)
    pyg.nn.GraphSAGE(8, 64, num_layers=2, out_channels=3)
    graph, expected = edgeloam.open(tmp_path / "whole").snapshot(), []
    for _ in range(2):
        options = {"batch_size": 10, "shuffle": True, "ranks": 2, "random_seed": draw_seed()}
        epoch = graph.sample_epoch(graph.vertices(), [15, 10], **options)
        expected += [len(batch.neighbors) for batch in epoch]
    found = {int(step): int(edges) for step, edges in re.findall(r"step (\d+): (\d+)", output)}
    assert len(found) >= 25  # The kill may come between a checkpoint and its line.
    assert found == {step: expected[step - 1] for step in found}
