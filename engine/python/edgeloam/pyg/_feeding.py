"""The ways in which an epoch's batches reach the model."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import torch

from .._batches import Epoch
from .._errors import DeviceUnavailableError, OutOfMemoryError, UnsupportedError
from . import _pinned
from ._contents import Contents
from ._graphs import Graph
from ._samples import Sample, gpu_samples, host_samples, pinned_samples

# Begins the epoch with some more options.
Begin = Callable[..., Epoch]
# Makes a batch from a sample and a template.
Build = Callable[[Sample, Any], Any]


class Feed:
    """One loader's batches, on the host, in pinned memory or on a GPU."""

    def __init__(self) -> None:
        self._usual_sizes: list[int] = []

    def batches(
        self, graph: Graph, contents: Contents, begin: Begin, build: Build, pins: bool
    ) -> Iterator[Any]:
        """What is wrong with the epoch is thrown at once, and not by the iterator."""
        device = graph.device
        if device.type == "cpu":
            if pins and _pinned.is_available():
                return self._pinned(contents, begin(), build)
            return map(lambda sample: build(sample, contents.template), host_samples(begin()))

        def from_host(skip: int) -> Iterator[Any]:
            return _uploaded(self._pinned(contents, begin(skip=skip), build), device)

        epoch = None if contents.needs_host else begin_on_gpu(graph, begin)
        if epoch is None:
            return from_host(0)
        batches = map(lambda sample: build(sample, contents.template), gpu_samples(epoch, device))
        if not contents.is_all_gathered:
            batches = map(lambda batch: batch.to(device), batches)
        return _resumed(batches, from_host)

    def _pinned(self, contents: Contents, epoch: Epoch, build: Build) -> Iterator[Any]:
        template, is_all_pinned = (
            _pinned.pinned_template(contents.template),
            contents.is_all_gathered,
        )

        def pinned(sample: Sample) -> Any:
            batch = build(sample, template)
            if not is_all_pinned:
                batch.apply(_pinned.pinned_if_on_host)
            _pinned.mark_pinned(batch)
            return batch

        return map(pinned, pinned_samples(epoch, self._usual_sizes))


def begin_on_gpu(graph: Graph, begin: Begin) -> Epoch | None:
    """None where the host has to sample: past the GPU's limits, with no CUDA, or for a server."""
    if graph.snapshot._origin.is_remote:
        return None
    stream = torch.cuda.current_stream(graph.device).cuda_stream
    try:
        return begin(device=str(graph.device), stream=stream, keep_on_gpu=True)
    except (UnsupportedError, DeviceUnavailableError):
        return None


def _resumed(batches: Iterator[Any], from_host: Callable[[int], Iterator[Any]]) -> Iterator[Any]:
    """Where the edges outgrow the GPU and pinned memory, the host goes on with the same batches."""
    done = 0
    while True:
        try:
            yield next(batches)
        except StopIteration:
            return
        except OutOfMemoryError:
            break
        done += 1
    del batches
    yield from from_host(done)


def _uploaded(batches: Iterator[Any], device: torch.device) -> Iterator[Any]:
    """Each is copied while the model works on the one before."""
    ahead: deque[tuple[Any, _pinned.Upload]] = deque()

    def oldest() -> Any:
        batch, upload = ahead.popleft()
        upload.hand_over()
        return batch.to(device, non_blocking=True) if upload.left_some else batch

    for batch in batches:
        ahead.append((batch, _pinned.Upload(batch, device)))
        del batch
        if len(ahead) > 1:
            yield oldest()
    while ahead:
        yield oldest()


def transformed_ahead(
    batches: Iterator[Any], transform: Callable[[Any], Any], threads: int, most: int
) -> Iterator[Any]:
    ahead: deque[Future[Any]] = deque()
    with ThreadPoolExecutor(threads, "edgeloam") as workers:
        for batch in batches:
            ahead.append(workers.submit(transform, batch))
            if len(ahead) > most:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
