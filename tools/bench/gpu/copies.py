"""Plain copies, which bound what moving the same bytes can reach."""

import torch

from contest import Measurement

COPIES = 10


def time_copies(source: torch.Tensor, _run: int) -> Measurement:
    """To the GPU, in thousands of bytes."""
    target = source.to("cuda", copy=True)
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    for _ in range(COPIES):
        target.copy_(source, non_blocking=True)
    stop.record()
    stop.synchronize()
    return Measurement(start.elapsed_time(stop) / 1e3, COPIES * source.nbytes // 1000)
