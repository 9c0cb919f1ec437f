"""What the loaders share: a `DataLoader` whose batches come from the store's own threads."""

import abc
import itertools
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from typing import Any, TypedDict

import numpy as np
import torch
import torch.distributed
import torch.utils.data

from .._arrays import Integers, integers, require_same_length
from .._batches import Epoch
from .._calls import notify
from .._errors import InvalidArgumentError, UnsupportedError
from . import _pinned
from ._clock import kept_lengths, kept_times
from ._contents import Contents
from ._feeding import Feed, transformed_ahead
from ._fields import Batch
from ._graphs import Graph
from ._sampler import MODES, NeighborSampler
from ._samples import Sample
from ._sampling import Sampling, draw_seed


class LoaderOptions(TypedDict, total=False):
    batch_size: int
    """Seeds or links in a batch, by default 1."""
    shuffle: bool
    """Takes the inputs in a new order in each epoch."""
    drop_last: bool
    """Leaves out a last batch that is not full."""
    sampler: Iterable[int] | None
    """Gives the places of the inputs to take, in their order."""
    batch_sampler: Iterable[Sequence[int]] | None
    """Gives those of each batch."""
    input_id: torch.Tensor | None
    """What a batch has as `input_id` for each input, by default its place."""
    neighbor_sampler: NeighborSampler | None
    """Another loader's `node_sampler` or `link_sampler`, in place of the sampling arguments."""
    directed: bool
    """False is PyG's old way to say `subgraph_type="induced"`."""
    num_workers: int
    """Threads that run `transform`. Sampling has the store's own in any case."""
    prefetch_factor: int | None
    """Batches that each of `num_workers` prepares ahead, by default 2."""
    pin_memory: bool
    """Gathers the host's batches into pinned memory, where there is a GPU."""
    generator: torch.Generator | None
    """Gives each epoch its random seed, in place of PyTorch's global generator."""
    persistent_workers: bool
    """Changes nothing: the store's threads always persist."""
    is_sorted: bool
    """Changes nothing: a store keeps its own order of edges."""
    filter_per_worker: bool | None
    """Changes nothing: the store's threads gather the features."""
    columns: Sequence[str] | None
    """Not PyG's: the attributes with rows that come with a batch, by default all but text."""
    time_window: Any
    """Not PyG's: follows no edge that is more than this older than its seed's time, and where edges
    have no times, admits no such neighbor. It is a `timedelta` or an integer in the unit of that
    time, or one of those for each input."""
    distributed: bool
    """Not PyG's: the ranks of `torch.distributed` share each epoch, in equally many batches."""


# What PyG and PyTorch take too, with the values at which it asks for nothing.
_UNUSED = {
    "transform_sampler_output": None,
    "custom_cls": None,
    "collate_fn": None,
    "worker_init_fn": None,
    "multiprocessing_context": None,
    "timeout": 0,
    "in_order": True,
    "pin_memory_device": "",
}
_FIXED = frozenset(
    {
        *MODES,
        *_UNUSED.keys() - {"worker_init_fn"},  # Lightning sets it to seed the worker processes.
        *("shuffle", "input_id", "input_nodes", "input_time", "directed", "distributed"),
        *("edge_label_index", "edge_label", "edge_label_time", "neg_sampling_ratio"),
        *("neighbor_sampler", "time_window", "input_data", "filter_fn", "neg_sampling"),
    }
)


def _runs(batches: Iterable[Sequence[int]]) -> Iterator[tuple[Integers, int]]:
    """Joins batches of one size, of which the last may be shorter, since an epoch works ahead.

    The runs start short, for a sampler that never ends.
    """
    run: list[Integers] = []
    most = 64
    for batch in batches:
        places = integers(batch if hasattr(batch, "shape") else list(batch), "a batch's places")
        if not len(places):
            raise InvalidArgumentError("a batch has at least one input")
        size = len(run[0]) if run else 0
        if run and (len(places) > size or len(run[-1]) < size or len(run) == most):
            yield np.concatenate(run), size
            run, most = [], min(4 * most, max((1 << 22) // len(places), 64))
        run.append(places.copy())  # A sampler may fill the same array again.
    if run:
        yield np.concatenate(run), len(run[0])


def _has_setter(kind: type, name: str) -> bool:
    return getattr(getattr(kind, name, None), "fset", None) is not None


class Loader(torch.utils.data.DataLoader, abc.ABC):  # type: ignore[misc, unused-ignore]
    _sampler: NeighborSampler
    _input_ids: torch.Tensor | None = None
    _place: list[int] | None = None  # an epoch's seed, and how many batches it has given
    _resumed: tuple[int, int] | None = None
    _order: dict[str, Any] | None = None  # what brings back a sampler's order in that epoch

    def __init_subclass__(cls) -> None:
        for name in {"collate_fn", "filter_fn"} & vars(cls).keys():
            raise UnsupportedError(f"these loaders never call {name}: give them a transform")

    def _check(self, data: Any, options: LoaderOptions) -> None:
        for name, value in options.items():
            if name not in LoaderOptions.__annotations__ and _UNUSED.get(name, self) != value:
                raise UnsupportedError(
                    f"edgeloam.pyg.{type(self).__name__} does not take the argument {name!r}"
                )
        if not isinstance(options.get("neighbor_sampler"), NeighborSampler | None):
            raise UnsupportedError("neighbor_sampler must be a NeighborSampler of edgeloam.pyg")
        if (sampler := options.get("neighbor_sampler")) and not sampler._sampling.graph.is_of(data):
            raise UnsupportedError("neighbor_sampler was made for other data: make one for this")

    def _start(
        self,
        inputs: Sequence[Integers],
        times: Any,
        transform: Callable[[Any], Any] | None,
        options: LoaderOptions,
    ) -> None:
        """Requires the sampler. The inputs are the vertices, or both ends of the links."""
        count = len(inputs[0])
        batch_size, workers = options.get("batch_size", 1), options.get("num_workers", 0)
        if batch_size is None or batch_size < 1 or workers < 0:
            raise InvalidArgumentError("batch_size is at least 1, and num_workers at least 0")
        sampler, batch_sampler = options.get("sampler"), options.get("batch_sampler")
        self._has_own_order = sampler is not None or batch_sampler is not None
        self._shuffles = bool(options.get("shuffle"))
        self._is_distributed = bool(options.get("distributed"))
        if self._is_distributed and self._has_own_order:
            raise InvalidArgumentError("distributed shares the epoch itself, and takes no sampler")
        self._ranks = torch.distributed.get_world_size() if self._is_distributed else 1
        self._checksums = [zlib.crc32(one.data) for one in inputs] if self._is_distributed else []
        self._times, self._windows = kept_times(times), kept_lengths(options.get("time_window"))
        if (input_id := options.get("input_id")) is not None:
            self._input_ids = torch.as_tensor(input_id).cpu()
        require_same_length(
            inputs=range(count),
            times=self._times,
            input_id=input_id,
            time_window=self._windows if np.ndim(self._windows) else None,
        )
        self._feed = Feed()
        self.transform = transform
        self.columns = options.get("columns")
        super().__init__(
            range(count),
            batch_size,
            self._shuffles and (count > 0 or self._has_own_order),
            sampler,
            batch_sampler,
            pin_memory=bool(options.get("pin_memory")),
            drop_last=bool(options.get("drop_last")),
            generator=options.get("generator"),
        )
        self.num_workers, self.prefetch_factor = workers, options.get("prefetch_factor")
        del self.__dict__["collate_fn"]
        self._is_made = True

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _FIXED and "_is_made" in vars(self) and not _has_setter(type(self), name):
            where = "its node_sampler or link_sampler" if name in MODES else "a new loader"
            raise AttributeError(f"{name} cannot be set on a loader: give it to {where}")
        super().__setattr__(name, value)

    @property
    def _sampling(self) -> Sampling:
        return self._sampler._sampling

    @property
    def _graph(self) -> Graph:
        return self._sampling.graph

    @property
    def data(self) -> Any:
        """The graph that it samples. Edits of its attributes are in the next epoch."""
        return self._graph.data

    @abc.abstractmethod
    def _epoch(self, chosen: Any, times: Any, windows: Any, **options: Any) -> Epoch:
        """`chosen` selects from the inputs."""

    @abc.abstractmethod
    def _add_inputs(self, batch: Batch, times: torch.Tensor | None) -> None: ...

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"

    def __len__(self) -> int:
        if self._has_own_order:
            return len(self.batch_sampler)
        rounds, rest = divmod(len(self.dataset), self.batch_size * self._ranks)
        return int(rounds + (rest > 0 and not self.drop_last))

    def __call__(self, index: Any) -> Any:
        """The batch of the inputs at these places."""
        (batch,) = self._finished(self._in_order([index], draw_seed(self.generator)))
        return batch

    collate_fn = __call__

    def __iter__(self) -> Iterator[Any]:
        resumed, self._resumed = self._resumed, None
        seed, done = resumed or (draw_seed(self.generator), 0)
        self._graph.look_for_edits()
        if self._has_own_order:
            order, done = self._own_order(done)
            batches = itertools.islice(self._in_order(order, seed), done, None)
            return self._counted(self._finished(batches), seed, done)
        rank = 0
        if self._is_distributed:
            (seed, done), rank = self._agreed(seed, done), torch.distributed.get_rank()
        epoch = self._batches(
            self._contents(),
            None,
            done,
            batch_size=self.batch_size,
            shuffle=self._shuffles,
            drop_last=self.drop_last,
            random_seed=seed,
            rank=rank,
            ranks=self._ranks,
        )
        return self._counted(self._finished(epoch), seed, done)

    def _own_order(self, done: int) -> tuple[Iterable[Sequence[int]], int]:
        """The sampler's batches, and how many were done. A resumed one draws as it did before."""
        sampler = getattr(self.batch_sampler, "sampler", self.batch_sampler)
        generator = getattr(sampler, "generator", None)
        if not isinstance(generator, torch.Generator):
            generator = torch.default_generator
        now, earlier = generator.get_state(), self._order if done else None
        if earlier:
            generator.set_state(earlier["generator"])
        order = iter(self.batch_sampler)
        first = [one if hasattr(one, "shape") else [*one] for one in itertools.islice(order, 1)]
        self._order = {"generator": now, "first": [np.asarray(one).tolist() for one in first]}
        if earlier:
            generator.set_state(now)
            self._order["generator"] = earlier["generator"]
        if done and (not earlier or earlier["first"] != self._order["first"]):
            notify("the epoch begins again, since its sampler now gives another order")
            done = 0
        return itertools.chain(first, order), done

    def _counted(self, batches: Iterator[Any], seed: int, done: int) -> Iterator[Any]:
        self._place = place = [seed, done]

        def count(batch: Any) -> Any:
            place[1] += 1
            return batch

        return map(count, batches)

    def _shape(self) -> list[int]:
        return [len(self.dataset), self.batch_size or 0, self._ranks]

    def state_dict(self) -> dict[str, Any]:
        """Where the latest epoch stands, for a checkpoint. It is the same on all ranks."""
        seed, done = self._resumed or self._place or (0, 0)
        is_sized = isinstance(getattr(self.batch_sampler, "sampler", self.batch_sampler), Sized)
        if done == 0 or (is_sized and done >= len(self)):
            return {}
        return {
            "random_seed": seed,
            "batches": done,
            "order": self._order,
            "shape": self._shape(),
            "snapshot": self._graph.snapshot.key,
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """The next epoch is the rest of the one that `state_dict` saw, with the same batches."""
        self._resumed = self._place = None
        if state and "shape" not in state:
            raise InvalidArgumentError(f"this is no loader's state_dict: it has {[*state]}")
        if state and state["shape"] != self._shape():
            notify(
                f"the epoch begins again, since it had (inputs, batch size, ranks) "
                f"{state['shape']}, and now has {self._shape()}"
            )
        elif state:
            if state["snapshot"] != self._graph.snapshot.key:
                notify("the graph has changed, so the rest of the epoch has other neighbors")
            self._resumed = state["random_seed"], state["batches"]
            self._order = state["order"]

    def _contents(self) -> Contents:
        self._sampling.check_attributes()
        return Contents(self._graph, self.columns, self._sampling.has_edge_ids)

    def _in_order(self, batches: Iterable[Sequence[int]], seed: int) -> Iterator[Any]:
        contents = self._contents()

        def run(number: int, places_and_size: tuple[Integers, int]) -> Iterator[Any]:
            places, size = places_and_size
            count = len(self.dataset)
            if places.max() >= count or places.min() < -count:
                raise IndexError(f"there are {count} inputs, and a place is {abs(places).max()}")
            return self._batches(
                contents, places % count, 0, batch_size=size, random_seed=seed, epoch=number
            )

        return itertools.chain.from_iterable(map(run, itertools.count(), _runs(batches)))

    def _batches(
        self, contents: Contents, order: Integers | None, done: int, **options: Any
    ) -> Iterator[Any]:
        sampling, chosen = self._sampling, slice(None) if order is None else order
        times = None if self._times is None else self._times[chosen]
        windows = self._windows[chosen] if np.ndim(self._windows) else self._windows
        shown_times = self._shown_times()

        def begin(skip: int = 0, **more: Any) -> Epoch:
            more |= {"columns": contents.columns, "skip": done + skip}
            return self._epoch(chosen, times, windows, **options, **more)

        def build(sample: Sample, template: Any) -> Any:
            batch = Batch(sample, sampling, order)
            batch.add_contents(contents)
            self._add_inputs(batch, shown_times)
            return batch.data(template)

        return self._feed.batches(self._graph, contents, begin, build, self.pin_memory)

    def _shown_times(self) -> torch.Tensor | None:
        clock = self._sampling.clock
        if self._times is None or clock is None:
            return None
        if vars(self).get("_shown", (None,))[0] is not clock:
            self._shown = clock, clock.shown(self._times)
        return self._shown[1]

    def _finished(self, batches: Iterator[Any]) -> Iterator[Any]:
        if (transform := self.transform) is None:
            return batches
        is_on_host = self._graph.device.type == "cpu"

        def finish(batch: Any) -> Any:
            batch = transform(batch)
            pins = self.pin_memory and is_on_host and _pinned.is_available()
            return batch.pin_memory() if pins and hasattr(batch, "pin_memory") else batch

        if self.num_workers == 0 or not is_on_host:
            return map(finish, batches)
        most = self.num_workers * (self.prefetch_factor or 2)
        return transformed_ahead(batches, finish, self.num_workers, most)

    def _agreed(self, seed: int, done: int) -> tuple[int, int]:
        """Rank 0's seed and place, once all are known to have the same epoch to share."""
        views: list[Any] = [None] * self._ranks
        snapshot = self._graph.snapshot
        own = (snapshot.commit_number, snapshot.edge_count(), len(self.dataset), self.batch_size)
        torch.distributed.all_gather_object(views, (own, (seed, done), self._checksums))
        if any(other != own for other, *_ in views):
            raise InvalidArgumentError(
                "the ranks differ in (commit, edges, inputs, batch size): "
                f"{[other for other, *_ in views]}; give each the same inputs, "
                "and load(..., distributed=True)"
            )
        if any(checksums != self._checksums for *_, checksums in views):
            raise InvalidArgumentError(
                "the ranks have different inputs: give each all of them, since distributed shares "
                "them out, or leave distributed out of the loader"
            )
        seed, done = views[0][1]
        return seed, done
