"""GraphSAGE on Cora with DistributedDataParallel:

torchrun --standalone --nproc-per-node 2 train_with_torchrun.py CORA STORE
"""

import argparse
import os
from pathlib import Path

import sage
import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel

from edgeloam.pyg import NeighborLoader, load

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("cora", type=Path, help="the folder with cora.cites and cora.content")
parser.add_argument("store", type=Path, help="it is made if it is not there")
parser.add_argument("--cuda", action="store_true", help="a GPU for each rank")
parser.add_argument("--epochs", type=int, default=10)
args = parser.parse_args()

device = torch.device(f"cuda:{os.environ['LOCAL_RANK']}" if args.cuda else "cpu")
if args.cuda:
    torch.cuda.set_device(device)
dist.init_process_group("nccl" if args.cuda else "gloo")
rank, ranks = dist.get_rank(), dist.get_world_size()
if rank == 0 and not args.store.exists():
    sage.create_cora(args.store, args.cora)
dist.barrier()

torch.manual_seed(rank)
threads = max(len(os.sched_getaffinity(0)) // int(os.environ["LOCAL_WORLD_SIZE"]), 1)
data = load(args.store, distributed=True, threads=threads).to(device)
loader = NeighborLoader(
    data,
    sage.FANOUTS,
    input_nodes=data.train_mask,
    batch_size=256 // ranks,
    shuffle=True,
    distributed=True,
)
model = DistributedDataParallel(sage.make_model(data.num_features).to(device))
optimizer = sage.make_optimizer(model)
for epoch in range(args.epochs):
    seeds = sage.train_epoch(model, optimizer, loader)
    seen = torch.zeros(data.num_nodes, device=device).index_fill_(0, torch.cat(seeds), 1)
    dist.all_reduce(seen)
    if rank == 0:
        print(
            f"epoch {epoch}: {len(seeds)} batches each, "
            f"{seen.count_nonzero()} of {len(loader.dataset)} seeds",
            flush=True,
        )
print(f"rank {rank}: test accuracy: {sage.accuracy(model.module, data):.4f}\n", end="", flush=True)
dist.destroy_process_group()
