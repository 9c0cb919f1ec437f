"""GraphSAGE on shards with the columns x and y. After a restart it goes on from its checkpoint:

torchrun --nproc-per-node 2 --max-restarts 3 train_on_shards.py SHARDS CHECKPOINT
"""

import argparse
import os
from datetime import timedelta
from pathlib import Path

import torch
import torch.distributed as dist
import torch.nn.functional as F
from torch.nn.parallel import DistributedDataParallel
from torch_geometric.nn import GraphSAGE

from edgeloam.pyg import NeighborLoader, load

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("shards", type=Path, help="each rank reads only its own folder in it")
parser.add_argument("checkpoint", type=Path, help="a file on rank 0's machine")
parser.add_argument("--cuda", action="store_true", help="a GPU for each rank")
parser.add_argument("--epochs", type=int, default=10)
parser.add_argument("--batch-size", type=int, default=256)
parser.add_argument("--save-every", type=int, default=100, help="batches between checkpoints")
args = parser.parse_args()

device = torch.device(f"cuda:{os.environ['LOCAL_RANK']}" if args.cuda else "cpu")
if args.cuda:
    torch.cuda.set_device(device)
timeout = timedelta(minutes=2)
store, rank, ranks = next(dist.rendezvous("env://", timeout=timeout))
# torchrun's store outlasts a restart, and would give Gloo the addresses of the dead ranks.
store = dist.PrefixStore(os.environ["TORCHELASTIC_RESTART_COUNT"], store)
dist.init_process_group("nccl" if args.cuda else "gloo", None, timeout, ranks, rank, store)
is_first = rank == 0

torch.manual_seed(0)
threads = max(len(os.sched_getaffinity(0)) // int(os.environ["LOCAL_WORLD_SIZE"]), 1)
data = load(args.shards, distributed=True, threads=threads).to(device)
loader = NeighborLoader(data, [15, 10], batch_size=args.batch_size, shuffle=True, distributed=True)
sage = GraphSAGE(data.num_features, 64, num_layers=2, out_channels=int(data.y.max()) + 1)
model = DistributedDataParallel(sage.to(device))
optimizer = torch.optim.Adam(model.parameters(), lr=0.005)

saved = [torch.load(args.checkpoint, "cpu") if is_first and args.checkpoint.exists() else None]
dist.broadcast_object_list(saved)
step = 0
if state := saved[0]:
    step = state["step"]
    model.load_state_dict(state["model"])
    optimizer.load_state_dict(state["optimizer"])
    loader.load_state_dict(state["loader"])
    torch.set_rng_state(state["random"])  # It gives the later epochs their seeds.


def save() -> None:
    parts = {"model": model, "optimizer": optimizer, "loader": loader}
    state = {name: part.state_dict() for name, part in parts.items()}
    partial = args.checkpoint.with_suffix(".partial")
    torch.save(state | {"step": step, "random": torch.get_rng_state()}, partial)
    partial.replace(args.checkpoint)


while step < args.epochs * len(loader):
    for batch in loader:
        optimizer.zero_grad()
        scores = model(batch.x, batch.edge_index)[: batch.batch_size]
        loss = F.cross_entropy(scores, batch.y[: batch.batch_size])
        loss.backward()
        optimizer.step()
        step += 1
        if is_first and step % args.save_every == 0:
            save()
            print(f"step {step}: {batch.num_edges} edges, loss {loss:.4f}", flush=True)
dist.destroy_process_group()
