import os
from typing import Generic, TypeVar

from . import _native

Native = TypeVar("Native")


class Handle(Generic[Native]):
    """An object of the library, which only the process that made it may destroy.

    In a forked child, that would wait for threads that are not there, or close the parent's store.
    """

    # The modules may be gone when the last handle goes.
    _getpid = staticmethod(os.getpid)
    _leak = staticmethod(_native.leak)

    def __init__(self, native: Native) -> None:
        self.native = native
        self._pid = os.getpid()

    @property
    def is_inherited(self) -> bool:
        return self._pid != self._getpid()

    def __del__(self) -> None:
        if self.is_inherited:
            self._leak(self.native)
