import gzip
import os
import re
import subprocess
import sys

import numpy as np
import pytest
from pyg_graphs import pyg, torch

TORCHRUN = [
    "-m",
    "torch.distributed.run",
    "--rdzv-backend=c10d",
    "--rdzv-endpoint=127.0.0.1:0",
    "--local-addr=127.0.0.1",
]


def run(*arguments):
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    done = subprocess.run(
        [sys.executable, *map(str, arguments)], capture_output=True, text=True, env=environment
    )
    assert done.returncode == 0, done.stderr
    print(done.stdout)
    return done.stdout


def accuracies(output):
    return [float(found) for found in re.findall(r"test accuracy: (\S+)", output)]


@pytest.fixture(scope="module")
def full_batch_accuracy(real_data):
    """The examples' model and split, with no part of Edgeloam."""
    with gzip.open(real_data / "cora" / "cora.content.gz", "rt") as lines:
        rows = np.array(sorted(map(str.split, lines), key=lambda row: int(row[0])))
    x = torch.from_numpy(rows[:, 1:-1] == "1").float()
    y = torch.from_numpy(np.unique(rows[:, -1], return_inverse=True)[1])
    cites = np.searchsorted(
        rows[:, 0].astype(int), np.loadtxt(real_data / "cora" / "cora.cites", int)
    )
    edge_index = pyg.utils.to_undirected(torch.from_numpy(cites).T)
    train = torch.from_numpy(np.random.default_rng(0).permutation(len(x)) < 0.6 * len(x))

    torch.manual_seed(0)
    torch.set_num_threads(1)
    model = pyg.nn.GraphSAGE(x.size(1), 64, num_layers=2, out_channels=7, dropout=0.5)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.005, weight_decay=5e-4)
    for _ in range(70):  # As many steps as the examples take.
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(x, edge_index)[train], y[train]).backward()
        optimizer.step()
    accuracy = float((model.eval()(x, edge_index).argmax(dim=1) == y)[~train].float().mean())
    print(f"full batch: {accuracy:.4f}")
    assert accuracy > 0.8
    return accuracy


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_cora_is_within_two_points_of_full_batch(
    examples, real_data, new_path, full_batch_accuracy, device
):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("there is no GPU")
    output = run(examples / "train_cora.py", real_data / "cora", new_path(), "--device", device)
    assert accuracies(output) == [pytest.approx(full_batch_accuracy, abs=0.02)]


def test_two_ranks_cover_every_seed_and_train_as_well(
    examples, real_data, new_path, full_batch_accuracy
):
    output = run(
        *TORCHRUN,
        "--nproc-per-node=2",
        examples / "train_with_torchrun.py",
        real_data / "cora",
        new_path(),
    )
    assert output.count("7 batches each, 1625 of 1625 seeds") == 10
    first, second = accuracies(output)
    assert first == second == pytest.approx(full_batch_accuracy, abs=0.02)


def test_training_sees_the_edges_that_another_process_adds(examples, real_data, new_path):
    output = run(examples / "train_while_writing.py", real_data / "cora", new_path())
    counts = [int(found) for found in re.findall(r"with (\d+) edges", output)]
    assert counts == sorted(counts) and (counts[0], counts[-1]) == (1056, 10556)
    assert accuracies(output)[0] > 0.75


def test_true_links_of_wn18rr_score_higher(examples, real_data, new_path):
    output = run(examples / "predict_wn18rr_links.py", real_data / "wn18rr", new_path())
    assert float(output.split()[-1]) > 0.75


RANK = """
import sys, torch, torch.distributed as dist, edgeloam
from edgeloam.pyg import NeighborLoader, load
dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(rank)
store = edgeloam.open(sys.argv[1], write=rank == 0)
if rank == 0:  # It sees a commit that the others could not have, but for pinning.
    store.commit(edgeloam.WriteBatch().add_edge(0, 1))
data = load(store, distributed=True)
loader = NeighborLoader(data, [2], batch_size=1024, shuffle=True, distributed=True)
batches = [batch.input_id for batch in loader]
seen = torch.cat(batches).bincount(minlength=4097)
dist.all_reduce(seen)
commit = data.snapshot.commit_number
sys.stdout.write(f"{commit} {len(loader)} {len(batches)} {seen.count_nonzero()}\\n")
dist.destroy_process_group()
"""


def test_4097_seeds_on_4_ranks_of_one_snapshot(create, tmp_path):
    (tmp_path / "rank.py").write_text(RANK)
    output = run(
        *TORCHRUN,
        "--nproc-per-node=4",
        tmp_path / "rank.py",
        create(([0], [1]), vertex_count=4097).path,
    )
    assert output.splitlines() == ["1 2 2 4097"] * 4
