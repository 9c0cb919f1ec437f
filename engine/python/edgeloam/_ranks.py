"""This process as a rank of `torch.distributed`, which carries the bytes between shards.

Requests and rows travel on a Gloo group of their own, from a thread of the library, even where the
model uses NCCL. Two NCCL groups that two threads use at once can deadlock, and those bytes are in
the host's memory anyway. PageRank on GPUs runs on the caller's thread, and so takes NCCL.
"""

import atexit
import contextlib
import dis
import multiprocessing.util
import os
import re
import sys
import threading
import traceback
from collections import Counter
from collections.abc import Iterator
from types import FrameType
from typing import Any, NoReturn

from . import _native
from ._declared import Traffic
from ._errors import InvalidArgumentError
from ._results import copied

Views = list[tuple[int, memoryview]]


class _DeviceBytes:
    def __init__(self, address: int, size: int) -> None:
        self.__cuda_array_interface__ = {
            "data": (address, False),
            "shape": (size,),
            "typestr": "|u1",
            "version": 2,
        }


@contextlib.contextmanager
def _patient_threads() -> Iterator[None]:
    """Threads that start in it do not push others off their cores when they wake.

    Gloo's own would do so to a thread that holds its lock, and then spin for a whole time slice.
    """
    policy, priority = os.sched_getscheduler(0), os.sched_getparam(0)
    with contextlib.ExitStack() as restore:
        with contextlib.suppress(OSError):  # Some sandboxes have only one policy.
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
            restore.callback(os.sched_setscheduler, 0, policy, priority)
        yield


class _ExitWatch:
    """Stands in for sys.exit, since Python does not tell atexit's functions the status."""

    def __init__(self) -> None:
        self._exit = sys.exit
        self._last: tuple[Any, FrameType] | None = None
        sys.exit = self

    def __call__(self, status: Any = None, /) -> NoReturn:
        if threading.current_thread() is threading.main_thread():
            *_, (outermost, _line) = traceback.walk_stack(sys._getframe())
            self._last = status, outermost
        self._exit(status)

    def uncaught(self) -> SystemExit | None:
        """A script that caught it has gone on to its end."""
        if self._last is None:
            return None
        status, script = self._last
        has_returned = dis.opname[script.f_code.co_code[script.f_lasti]].startswith("RETURN")
        return None if has_returned else SystemExit(status)


class _Job:
    def __init__(self) -> None:
        import torch
        import torch.distributed as dist

        self._torch, self._pid = torch, os.getpid()
        self.world = dist.group.WORLD
        self.rank, self._ranks = dist.get_rank(), dist.get_world_size()
        self._timeout = self.world.get_group_store().timeout  # as init_process_group set it
        has_nccl = "nccl" in str(dist.get_backend_config()) and torch.cuda.is_available()
        with _patient_threads():
            self._group = dist.new_group(backend="gloo", timeout=self._timeout)
            self.native = _native.Ranks(
                self.rank,
                self._ranks,
                self._timeout.total_seconds(),
                self._transfer,
                self._all_gather_on_gpu if has_nccl else None,
            )
        self._exits = _ExitWatch()
        atexit.register(self.leave)
        # A child of multiprocessing may end with no atexit.
        multiprocessing.util.Finalize(None, self.leave, exitpriority=0)

    def _transfer(self, sends: Views, receives: Views) -> None:
        # The group's own calls go on working after destroy_process_group().
        started = []
        try:
            for start, views in ((self._group.recv, receives), (self._group.send, sends)):
                tags: Counter[int] = Counter()
                for rank, view in views:
                    tensor = self._torch.frombuffer(view, dtype=self._torch.uint8)
                    started.append(start([tensor], rank, tags[rank]))
                    tags[rank] += 1
            while started:
                started.pop().wait()
        except RuntimeError as error:
            cause = re.sub(r"^\[[^]]*\] *", "", str(error).splitlines()[0])
            raise RuntimeError(cause.split(". This is typically")[0]) from None
        finally:
            started.clear()  # Gloo must let go of the memory.

    def _all_gather_on_gpu(self, address: int, size: int) -> None:
        parts = self._torch.as_tensor(_DeviceBytes(address, size))
        with self._torch.cuda.device(parts.device):
            own = parts.view(self._ranks, -1)[self.rank]
            self._torch.distributed.all_gather_into_tensor(parts, own)
            self._torch.cuda.current_stream().synchronize()

    def leave(self) -> None:
        """The others may still need this rank's shard, unless it ends in failure."""
        if self._pid != os.getpid():
            return
        error = sys.exc_info()[1] or getattr(sys, "last_value", None) or self._exits.uncaught()
        if error is not None and not (isinstance(error, SystemExit) and not error.code):
            self.native.abort(f"rank {self.rank} has ended with {error!r}")
        try:
            self.native.leave()
        except BaseException:
            self.native.abort(f"rank {self.rank} was interrupted")
            self.native.leave()
            raise


_job: _Job | None = None


def ranks() -> _native.Ranks:
    """All ranks make their first call together."""
    global _job
    dist: Any = sys.modules.get("torch.distributed")
    if dist is None or not dist.is_initialized():
        raise InvalidArgumentError(
            "distributed needs the ranks of torch.distributed: call init_process_group first"
        )
    if _job is None or _job.world is not dist.group.WORLD:
        _job = _Job()
    return _job.native


def own_gpu() -> str:
    """The one that PyTorch uses on this rank, or else the one of its place on its host."""
    cuda = sys.modules["torch"].cuda
    if cuda.is_initialized():
        return f"gpu:{cuda.current_device()}"
    return f"gpu:{int(os.environ.get('LOCAL_RANK', 0)) % max(cuda.device_count(), 1)}"


def traffic() -> Traffic:
    """What this rank has exchanged with the other shards so far."""
    return copied(Traffic, _job.native.traffic() if _job else _native.Traffic())
