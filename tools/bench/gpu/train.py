"""Training steps a second with each way to feed a GraphSAGE, beside it on ready batches."""

import itertools
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import torch

from contest import Contest, Measurement, Trial
from gpu.graph import GpuGraph
from jobs.sample import BATCH_SIZE, FANOUTS
from programs import NotInstalledError, Programs
from reference import require

MILLION = 10**6  # A contest counts in millions.
BATCHES = 512
PEER_BATCHES = 48
FEATURES, HIDDEN, CLASSES = 100, 256, 47


class Trainer:
    def __init__(self, features: torch.Tensor) -> None:
        from torch_geometric.nn import GraphSAGE

        self._features = features
        self._model = GraphSAGE(FEATURES, HIDDEN, len(FANOUTS[0]), CLASSES).cuda()
        self._optimizer = torch.optim.Adam(self._model.parameters())

    def step(self, batch: Any) -> None:
        scores = self._model(
            batch.x,
            batch.edge_index,
            num_sampled_nodes_per_hop=batch.num_sampled_nodes,
            num_sampled_edges_per_hop=batch.num_sampled_edges,
        )
        self._optimizer.zero_grad()
        seeds = slice(batch.batch_size)
        torch.nn.functional.cross_entropy(scores[seeds], batch.y[seeds]).backward()
        self._optimizer.step()

    def epoch(self, batches: Iterable[Any], trains: bool = True) -> Measurement:
        """All of it, with the wait for the first batch."""
        torch.cuda.synchronize()
        start, count = time.perf_counter(), 0
        for batch in batches:
            if not batch.x.is_cuda:
                batch = batch.to("cuda", non_blocking=True)
            if trains:
                self.step(batch)
            count += 1
        torch.cuda.synchronize()
        seconds = time.perf_counter() - start
        require(torch.equal(batch.x, self._features[batch.n_id]), "the features differ")
        return Measurement(seconds, count * MILLION)


def _pyg_loader(graph: GpuGraph, columns: dict[str, torch.Tensor], seeds: torch.Tensor) -> Any:
    import torch_geometric

    if not torch_geometric.typing.WITH_PYG_LIB:
        return None
    on_host = {name: rows.cpu() for name, rows in columns.items()}
    return torch_geometric.loader.NeighborLoader(
        torch_geometric.data.Data(edge_index=graph.pairs.long().cpu(), **on_host),
        FANOUTS[0],
        seeds,
        batch_size=BATCH_SIZE,
        shuffle=True,
        pin_memory=True,
        num_workers=torch.get_num_threads() - 1,
        persistent_workers=True,
    )


def run_train(graph: GpuGraph, programs: Programs) -> Iterator[Contest]:
    import edgeloam
    from edgeloam.pyg import NeighborLoader, load

    columns = {
        "x": torch.randn(graph.vertex_count, FEATURES),
        "y": torch.randint(CLASSES, (graph.vertex_count,)),
    }
    seeds = torch.randperm(graph.vertex_count)[: BATCHES * BATCH_SIZE].cpu()
    with edgeloam.open(graph.store, write=True) as database:
        for name, rows in columns.items():
            database.import_column(name, rows)
    edge_bytes = 4 * graph.edge_count + 8 * graph.vertex_count  # of one direction
    third, fifth = (
        edge_bytes + columns["x"].nbytes // 3,
        (2 * edge_bytes + columns["x"].nbytes) // 5,
    )

    def loader_of(device: str, **budgets: Any) -> Any:
        data = load(graph.store, **budgets).to(device)
        return NeighborLoader(
            data,
            FANOUTS[0],
            seeds,
            batch_size=BATCH_SIZE,
            shuffle=True,
            pin_memory=True,
            columns=["x", "y"],
        )

    with torch.device("cpu"):  # as in a user's script
        trainer = Trainer(columns["x"])
        cached = loader_of("cuda")
        pyg_loader = _pyg_loader(graph, columns, seeds)

        def model_alone(_run: int) -> Measurement:
            # Each is used once, as a loader's are.
            return trainer.epoch(list(cached))

        def pyg(_run: int) -> Measurement:
            if pyg_loader is None:
                raise NotInstalledError("this Python has no pyg-lib")
            return trainer.epoch(itertools.islice(pyg_loader, PEER_BATCHES))

        feeds: dict[str, Callable[[], Any]] = {
            "the GPU, all cached": partial(loader_of, "cuda"),
            "the GPU, with room for the edges and a third of the features": partial(
                loader_of, "cuda", gpu_cache=third
            ),
            "the host, pinned": partial(loader_of, "cpu"),
            "the drive, with budgets of a fifth of the store each": partial(
                loader_of, "cuda", gpu_cache=fifth, memory=fifth
            ),
        }
        for title, make in feeds.items():
            loader = make()

            def ours(_run: int, loader: Any = loader, trains: bool = True) -> Measurement:
                return trainer.epoch(loader, trains)

            peers: dict[str, Trial] = {
                "the same model alone": model_alone,
                "the same loader alone": partial(ours, trains=False),
            }
            if "host" in title:
                peers["PyG's loader"] = pyg
            yield Contest(f"train: batches from {title}", ours, peers, "steps/s")
