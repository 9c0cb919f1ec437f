"""PyTorch's index_select, into a tensor that exists."""

import time
from pathlib import Path

import numpy as np
import torch

from workers.protocol import CONFIG, Message, serve

table = torch.from_numpy(np.load(CONFIG["features"]))


def handle(request: Message) -> Message:
    parts = torch.from_numpy(np.fromfile(request["indices"], np.int64)).split(request["rows"])
    into = torch.zeros(request["rows"], table.shape[1])
    start = time.perf_counter()
    for part in parts:
        torch.index_select(table, 0, part, out=into)
    seconds = time.perf_counter() - start
    into.numpy().tofile(Path(request["answer"]) / "rows")
    return {"seconds": seconds}


if __name__ == "__main__":
    serve(handle)
