"""Long calls: their progress, their notices, and Ctrl-C."""

import sys
import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from . import _native
from ._results import BadLine

Result = TypeVar("Result")
# True for a line on standard error, or a function of (stage, done, total), where the total is 0 if
# it is unknown. None shows the line on a terminal or in a notebook, once a call takes a second.
Progress = bool | Callable[[str, int, int], object] | None

_POLL_SECONDS = 0.05


class Notice(UserWarning):
    """Something that the user may not expect, such as an ignored column."""


def notify(text: str) -> None:
    """Names the caller's own line."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").split(".")[0] == "edgeloam":
        frame, level = frame.f_back, level + 1
    warnings.warn(text, Notice, stacklevel=level)


class _ProgressLine:
    def __init__(self, delay: float) -> None:
        self._next = time.monotonic() + delay
        self._width = 0

    def __call__(self, stage: str, done: int, total: int) -> None:
        if time.monotonic() < self._next:
            return
        self._next = time.monotonic() + 0.2
        self._show(f"{stage}: {done / total:.0%}" if total else f"{stage}: {done:,}")

    def erase(self) -> None:
        if self._width:
            self._show("")

    def _show(self, text: str) -> None:
        print(f"\r{text:{self._width}}\r", end="", file=sys.stderr, flush=True)
        self._width = len(text)


class Call:
    """Runs on a thread of its own, since only the main one can take a Ctrl-C."""

    def __init__(
        self,
        progress: Progress,
        on_bad_line: Callable[[BadLine], object] | None = None,
    ) -> None:
        self.monitor = _native.Monitor()
        is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self._line = _ProgressLine(delay=0 if progress else 1)
        shows_line = progress is True or (progress is None and is_watched)
        self._on_progress = progress if callable(progress) else self._line if shows_line else None
        self._on_bad_line = on_bad_line

    def run(self, work: Callable[[], Result]) -> Result:
        outcome: Future[Result] = Future()

        def run_work() -> None:
            self.monitor.adopt_thread()
            try:
                outcome.set_result(work())
            except BaseException as error:
                outcome.set_exception(error)

        thread = threading.Thread(target=run_work, name="edgeloam")
        thread.start()
        try:
            while not wait([outcome], _POLL_SECONDS).done:
                self._report()
            self._report()
        finally:
            self.monitor.cancel()
            thread.join()  # It cleans up first.
            self._line.erase()
        return outcome.result()

    def _report(self) -> None:
        for notice in self.monitor.take_notices():
            self._line.erase()
            notify(notice)
        for message, text, header, is_vertex in self.monitor.take_bad_lines():
            assert self._on_bad_line
            self._on_bad_line(
                BadLine(message=message, text=text, header=header, is_vertex=is_vertex)
            )
        stage, done, total = self.monitor.progress()
        if stage and self._on_progress:
            self._on_progress(stage, done, total)
