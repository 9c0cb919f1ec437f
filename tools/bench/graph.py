"""The graph of a benchmark, in each form that a contender needs. Slow steps are kept on disk."""

import hashlib
import json
import sys
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from edge_text import Edges, read_edges, write_edges
from programs import Programs, WrongAnswerError

EDGE_FACTOR = 16
RANDOM_SEED = 1
HEAVIEST = 100
LATEST_TIME = 1_000_000


def _fingerprint(file: Path) -> str:
    status = file.stat()
    return hashlib.sha256(f"{file} {status.st_size} {status.st_mtime_ns}".encode()).hexdigest()[:8]


class Graph:
    """Vertices are numbered in id order, as in a store.

    The sources of vertex v's in-edges are sources[offsets[v]:offsets[v + 1]], in rising order.
    Workers find both arrays in `folder`, as offsets.i64 and sources.i32.
    """

    def __init__(self, programs: Programs) -> None:
        self._programs = programs
        self._settings = settings = programs.settings
        file = settings.graph
        kind = "uniform" if settings.uniform else "mesh" if settings.mesh else "kronecker"
        generated = f"{kind}-{settings.scale}"
        self.name = (file.name if file else generated) + "-symmetric" * settings.symmetric
        version = f"-{_fingerprint(file)}" if file else ""
        self.folder = settings.scratch.parent / f"{self.name}{version}"
        self.folder.mkdir(exist_ok=True)
        self._input = file or self.cached("generated.el", self._generate)
        self.sources = np.fromfile(self.cached("sources.i32", self._write_arrays), np.int32)
        self.offsets = np.fromfile(self.folder / "offsets.i64", np.int64)
        self.in_degrees = np.diff(self.offsets)
        self.vertex_count = len(self.in_degrees)
        self.edge_count = len(self.sources)

    def cached(self, name: str, write: Callable[[Path], object]) -> Path:
        """The file of that name, which `write` makes the first time."""
        path = self.folder / name
        if not path.exists():
            print(f"preparing {path}", file=sys.stderr)
            partial = path.with_name(f"partial-{name}")
            partial.unlink(missing_ok=True)
            write(partial)
            partial.rename(path)
        return path

    @cached_property
    def out_degrees(self) -> NDArray[np.int64]:
        return np.bincount(self.sources, minlength=self.vertex_count)

    @cached_property
    def edge_keys(self) -> NDArray[np.int64]:
        """pack(target, source) of every edge, in rising order."""
        return pack(self.targets(), self.sources)

    @cached_property
    def time_keys(self) -> NDArray[np.int64]:
        """pack(target, time) of every edge, in rising order."""

        def write(path: Path) -> None:
            keys = pack(self.targets(), time_of(self.edge_keys))
            order = keys.argsort()
            self.sources[order].tofile(self.folder / "sources_by_time.i32")
            keys[order].tofile(path)

        return np.fromfile(self.cached("time_keys.i64", write), np.int64)

    @cached_property
    def weights(self) -> NDArray[np.float32]:
        file = self.cached("weights.f32", lambda path: weight_of(self.edge_keys).tofile(path))
        return np.fromfile(file, np.float32)

    def targets(self) -> NDArray[np.int32]:
        return np.repeat(np.arange(self.vertex_count, dtype=np.int32), self.in_degrees)

    @cached_property
    def plain_text(self) -> Path:
        """The edges in input order as tab-separated small integers, which every peer can read."""
        if self._settings.graph is None and not self._settings.symmetric:
            return self._input
        return self.cached("plain.el", lambda path: write_edges(path, self._read().pairs))

    @cached_property
    def text_with_data(self) -> Path:
        """Each line has a source, a target, a weight and a time."""

        def write(path: Path) -> None:
            columns = [self.sources, self.targets(), self.weights, time_of(self.edge_keys)]
            write_edges(path, np.column_stack([column.astype(np.int32) for column in columns]))

        return self.cached("with_data.el", write)

    @cached_property
    def store(self) -> Path:
        """Imported from the input itself, and never kept: it belongs to the build under test."""
        store = self._settings.scratch / "store"
        undirected = ["--undirected"] if self._settings.symmetric else []
        self._programs.ours().run("import", store, self._input, *undirected)
        check_store(self._programs, store, self.vertex_count, self.edge_count)
        return store

    def store_with(self, name: str, *column: object) -> Path:
        """Imported anew, with weights or times as the flags say. Its ids are the indices."""
        store = self._settings.scratch / name
        self._programs.ours().run("import", store, self.text_with_data, *column)
        check_store(self._programs, store, self.vertex_count, self.edge_count)
        return store

    def _generate(self, path: Path) -> None:
        scale = self._settings.scale
        if self._settings.uniform:
            random = np.random.default_rng(RANDOM_SEED)
            write_edges(path, random.integers(0, 1 << scale, (EDGE_FACTOR << scale, 2), np.int32))
        elif self._settings.mesh:
            grid = np.arange(1 << scale, dtype=np.int32).reshape(1 << scale // 2, -1)
            steps = [(grid[:, :-1], grid[:, 1:]), (grid[:-1], grid[1:])]
            pairs = np.concatenate([np.stack(step, axis=-1).reshape(-1, 2) for step in steps])
            write_edges(path, pairs)
        else:
            flags = ["--scale", scale, "--edge-factor", EDGE_FACTOR, "--seed", RANDOM_SEED]
            self._programs.ours().run("generate", path, *flags)

    def _read(self) -> Edges:
        edges = read_edges(self._input)
        return edges.both_ways() if self._settings.symmetric else edges

    def _write_arrays(self, sources_path: Path) -> None:
        edges = self._read()
        offsets, sources = group(edges.pairs[:, 1], edges.pairs[:, 0], edges.vertex_count)
        offsets.tofile(self.folder / "offsets.i64")
        sources.tofile(sources_path)


def pack(high: NDArray[np.integer], low: NDArray[np.integer]) -> NDArray[np.int64]:
    keys = high.astype(np.int64)
    keys <<= 32
    keys |= low
    return keys


def weight_of(keys: NDArray[np.int64]) -> NDArray[np.float32]:
    """An edge's weight and time follow from pack(target, source), so that a check can find them."""
    return (_scrambled(keys, 1) % HEAVIEST + 1).astype(np.float32)


def time_of(keys: NDArray[np.int64]) -> NDArray[np.int32]:
    return (_scrambled(keys, 2) % LATEST_TIME).astype(np.int32)


def _scrambled(keys: NDArray[np.int64], salt: int) -> NDArray[np.uint32]:
    mixed = keys.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15 + 2 * salt)
    mixed ^= mixed >> np.uint64(29)
    mixed *= np.uint64(0xBF58476D1CE4E5B9)
    return (mixed >> np.uint64(32)).astype(np.uint32)


def group(
    rows: NDArray[np.int32], columns: NDArray[np.int32], row_count: int
) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """Compressed sparse rows: their offsets, and their sorted columns."""
    keys = pack(rows, columns)
    keys.sort()
    return np.searchsorted(keys, np.arange(row_count + 1) << 32), keys.astype(np.int32)


def check_store(programs: Programs, store: Path, vertices: int, edges: int) -> None:
    info = json.loads(programs.ours().run("info", store, "--json"))
    if (info["vertices"], info["edges"]) != (vertices, edges):
        raise WrongAnswerError(
            f"the store has {info['vertices']} vertices and {info['edges']} edges, "
            f"but NumPy reads {vertices} and {edges}"
        )
