"""Small graphs of a known shape, and epochs on them that are checked against the CPU's."""

import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edge_text import write_edges
from programs import Programs
from reference import require

PAPERS_VERTICES = 111_059_956
PAPERS_EDGES = 1_615_685_872
PAPERS_SEEDS = 1_207_179
PAPERS_BATCH = 1024

Stats = dict[str, int]


@dataclass(frozen=True)
class CardGraph:
    programs: Programs
    store: Path
    vertices: int

    @property
    def shrink(self) -> float:
        return PAPERS_VERTICES / self.vertices

    def sample(self, device: str, seeds: ArrayLike, batch: int, fanouts: str, *flags: str) -> Stats:
        """The statistics of an epoch."""
        np.savetxt(file := self.store.with_suffix(".seeds"), seeds, "%d")
        common = ["--seeds-file", file, "--batch-size", batch, f"--fanout={fanouts}", *flags]
        run = partial(self.programs.ours().run, "sample", self.store, *common, "--stats")
        ours, cpu = (json.loads(run("--device", name)) for name in (device, "cpu"))
        # A later hop's count depends on every neighbor before it. The tests compare the bytes.
        require(ours["sampled_edges"] == cpu["sampled_edges"], "the CPU drew other edges")
        return dict(ours) | {"cpu_bytes_read": cpu["bytes_read"]}


def from_degrees(
    programs: Programs, name: str, degrees: NDArray[np.int64], skewed: bool = False
) -> CardGraph:
    """Vertex i has degrees[i] in-edges. If `skewed`, it is as often a source."""
    random = np.random.default_rng(0)
    targets = np.repeat(np.arange(len(degrees), dtype=np.int32), degrees)
    if skewed:
        sources = random.permutation(targets)
    else:
        sources = random.integers(len(degrees), size=len(targets), dtype=np.int32)
    text, store = (programs.settings.scratch / f"{name}.{kind}" for kind in ("tsv", "db"))
    if not store.exists():
        write_edges(text, np.stack([sources, targets], axis=1))
        programs.ours().run("import", store, text)
        text.unlink()
    return CardGraph(programs, store, len(degrees))


def papers_degrees(shrink: int, skewed: bool) -> NDArray[np.int64]:
    """With papers100M's mean: Poisson's spread around it, or a power law's."""
    random = np.random.default_rng(2)
    count = PAPERS_VERTICES // shrink
    weights = random.pareto(1.5, count) + 0.2 if skewed else np.ones(count)
    degrees = 1 + random.poisson(weights / weights.mean() * (PAPERS_EDGES / PAPERS_VERTICES - 1))
    return np.asarray(degrees, np.int64)


def papers_like(programs: Programs, shrink: int, skewed: bool) -> CardGraph:
    name = f"papers-{shrink}-{skewed}"
    return from_degrees(programs, name, papers_degrees(shrink, skewed), skewed)
