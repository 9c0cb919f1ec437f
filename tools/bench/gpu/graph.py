"""A graph made on the GPU, where a billion edges take seconds, and its float64 PageRank."""

import math
import re
import warnings
from functools import cache, cached_property, partial
from pathlib import Path

import torch

from edge_text import read_edges
from graph import EDGE_FACTOR, RANDOM_SEED, check_store
from programs import ContenderError, Programs
from reference import DAMPING

# Graph500's chances for the quarters of the matrix: top left, top right, bottom left.
A, B, C = 0.57, 0.19, 0.19
TEXT_STEP = 1 << 22
TIMES = 1_000_000

torch.set_default_device("cuda")
warnings.filterwarnings("ignore", "Sparse")


def _kronecker(scale: int) -> torch.Tensor:
    pairs = torch.zeros(2, EDGE_FACTOR << scale, dtype=torch.int32)
    for _ in range(scale):
        chance = torch.rand(pairs.shape[1])
        pairs *= 2
        pairs[0] += chance >= A + B
        pairs[1] += (chance >= A) ^ (chance >= A + B) ^ (chance >= A + B + C)
    return torch.randperm(1 << scale, dtype=torch.int32)[pairs]


def _uniform(scale: int) -> torch.Tensor:
    return torch.randint(1 << scale, (2, EDGE_FACTOR << scale), dtype=torch.int32)


def _mesh(scale: int) -> torch.Tensor:
    """A square grid, numbered by rows, with an edge each way between neighbors."""
    side = math.isqrt(1 << scale)
    grid = torch.arange(side * side, dtype=torch.int32).view(side, side)
    ends = [(grid[:-1], grid[1:]), (grid[:, :-1], grid[:, 1:])]
    pairs = torch.cat([torch.stack([a.flatten(), b.flatten()]) for a, b in ends], 1)
    return torch.cat([pairs, pairs.flip(0)], 1)


GENERATORS = {"kronecker": _kronecker, "uniform": _uniform, "mesh": _mesh}


def _as_text(pairs: torch.Tensor) -> memoryview:
    powers = 10 ** torch.arange(9, -1, -1, dtype=torch.int32)
    ends = pairs.T.unsqueeze(2)
    separators = torch.tensor([[ord("\t")], [ord("\n")]]).expand(ends.shape)
    cells = torch.cat([ends // powers % 10 + ord("0"), separators], 2).to(torch.uint8)
    used = torch.cat([(ends >= powers) | (powers == 1), separators > 0], 2)
    return memoryview(cells[used].cpu().numpy())


class GpuGraph:
    """Vertices are numbered in id order, as in its store. A vertex's row has its in-edges."""

    def __init__(self, name: str, programs: Programs) -> None:
        self.store = programs.settings.scratch / "store"
        torch.manual_seed(RANDOM_SEED)
        if generated := re.fullmatch(rf"({'|'.join(GENERATORS)})-(\d+)", name):
            pairs = GENERATORS[generated[1]](int(generated[2]))
            self._import(pairs, programs)
            used = torch.zeros(int(pairs.max()) + 1, dtype=torch.int32)
            used[pairs.flatten()] = 1
            pairs = (used.cumsum(0, dtype=torch.int32) - 1)[pairs]
            self.vertex_count = int(used.sum())
        else:
            programs.ours().run("import", self.store, name)
            edges = read_edges(Path(name))
            pairs, self.vertex_count = torch.tensor(edges.pairs).T, edges.vertex_count
        self.pairs = pairs
        self.edge_count = int(pairs.shape[1])
        self.out_degrees = torch.bincount(pairs[0], minlength=self.vertex_count)
        check_store(programs, self.store, self.vertex_count, self.edge_count)
        self.matrix = cache(partial(self.matrix_of, pairs))
        self.pagerank = cache(self._pagerank)

    def _import(self, pairs: torch.Tensor, programs: Programs) -> None:
        with programs.ours().start("import", self.store, "-") as process:
            assert process.stdin
            with open(process.stdin.fileno(), "wb", closefd=False) as pipe:
                pipe.writelines(map(_as_text, pairs.split(TEXT_STEP, 1)))
            process.communicate()
        if process.returncode != 0:
            raise ContenderError("the import failed")

    @cached_property
    def weights(self) -> torch.Tensor:
        return torch.rand(self.edge_count) + 0.01

    @cached_property
    def weighted_store(self) -> Path:
        """The same with those weights, and with a random `time` below TIMES for each vertex."""
        import edgeloam

        path, times = self.store.with_name("weighted"), torch.randint(TIMES, (self.vertex_count,))
        columns = {"time": times.cpu()}
        edgeloam.create(path, self.pairs.cpu(), weight=self.weights.cpu(), columns=columns).close()
        return path

    def matrix_of(self, pairs: torch.Tensor, weighted: bool = False) -> torch.Tensor:
        """Parallel edges are one, with their count or the sum of their weights."""
        keys = pairs[1].long() << 32 | pairs[0]
        if weighted:
            keys, places = keys.unique(return_inverse=True)
            values = (
                self.weights.new_zeros(len(keys))
                .double()
                .index_add(0, places, self.weights.double())
            )
        else:
            keys, values = keys.unique(return_counts=True)
        offsets = torch.searchsorted(keys, torch.arange(self.vertex_count + 1) << 32)
        shape = (self.vertex_count, self.vertex_count)
        return torch.sparse_csr_tensor(offsets.int(), keys.int(), values.double(), shape)

    def _pagerank(self, iterations: int, weighted: bool = False) -> torch.Tensor:
        count, leaving = self.vertex_count, self.out_degrees.double()
        if weighted:
            leaving = torch.zeros_like(leaving).index_add(0, self.pairs[0], self.weights.double())
        scores = torch.full((count,), 1 / count, dtype=torch.float64)
        dangling, divisors = leaving == 0, leaving.clamp(min=1e-9)
        for _ in range(iterations):
            sums = self.matrix(weighted) @ (scores / divisors) + (scores * dangling).sum() / count
            scores = (1 - DAMPING) / count + DAMPING * sums
        return scores.cpu().numpy()
