"""A stored column as each of PyTorch Frame's semantic types: its statistics and its values."""

import abc
import json
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch_frame.data import MultiEmbeddingTensor, MultiNestedTensor
from torch_frame.data.stats import StatType

from .._schema import Column
from .._snapshot import Snapshot
from ._statistics import Values, frequencies, moments, quartiles, ranked


class FrameColumn(abc.ABC):
    stats: dict[StatType, Any]

    def __init__(self, snapshot: Snapshot, column: Column) -> None:
        self.snapshot, self.column = snapshot, column
        self._values = Values(snapshot, column)

    @abc.abstractmethod
    def features(self, rows: NDArray[Any], indices: Any) -> Any:
        """One column of a `TensorFrame`, from stored rows with dates and words as integers."""

    def _nulls(self, indices: Any) -> Any:
        """A missing number may look like a real one."""
        if not self._values.has_nulls:
            return False
        return self.snapshot.nulls(self.column.name, indices, self.column.type)

    def _words(self, codes: Any) -> list[Any]:
        words: list[Any] = self.snapshot.words(self.column.name, codes, self.column.type).tolist()
        return words


class Numerical(FrameColumn):
    def __init__(self, snapshot: Snapshot, column: Column) -> None:
        super().__init__(snapshot, column)

        def finite() -> Iterator[NDArray[Any]]:
            return (part[np.isfinite(part)] for part in self._values())

        count, mean, deviation = moments(finite)
        self.stats = {
            StatType.MEAN: mean,
            StatType.STD: deviation,
            StatType.QUANTILES: quartiles(finite, count),
        }

    def features(self, rows: NDArray[Any], indices: Any) -> torch.Tensor:
        values = np.where(self._nulls(indices), np.nan, rows.reshape(-1).astype(np.float64))
        return torch.from_numpy(values).to(torch.get_default_dtype()).unsqueeze(1)


class Categorical(FrameColumn):
    """A category's number is its place by frequency."""

    def __init__(self, snapshot: Snapshot, column: Column) -> None:
        super().__init__(snapshot, column)
        if column.kind == "text":  # Each row has a code of its own.
            counts = Counter[Any]()
            for part in self._values():
                counts.update(self._words(part))
        else:
            counts = frequencies(self._values)
        common = counts.most_common()
        values = [value for value, _ in common]
        self._places = {value: place for place, value in enumerate(values)}
        names = self._words(np.array(values, np.int64)) if column.kind == "category" else values
        self.stats = {StatType.COUNT: (names, [count for _, count in common])}

    def features(self, rows: NDArray[Any], indices: Any) -> torch.Tensor:
        distinct, places = np.unique(rows.reshape(-1), return_inverse=True)
        values = self._words(distinct) if self.column.kind == "text" else distinct.tolist()
        numbers = np.array([self._places.get(value, -1) for value in values], np.int64)[places]
        return torch.from_numpy(np.where(self._nulls(indices), -1, numbers)).unsqueeze(1)


def _items(word: str) -> list[str]:
    """A cell is a list in JSON, or words with commas between them."""
    if word.startswith("["):
        try:
            return list(dict.fromkeys(map(str, json.loads(word))))
        except ValueError:
            pass
    return list(dict.fromkeys(item.strip() for item in word.split(","))) if word.strip() else []


class Multicategorical(FrameColumn):
    def __init__(self, snapshot: Snapshot, column: Column) -> None:
        super().__init__(snapshot, column)
        counts = Counter[str]()
        for part in self._values():
            for word, count in Counter(self._words(part)).items():
                counts.update(dict.fromkeys(_items(word), count))
        common = counts.most_common()
        self._places = {item: place for place, (item, _) in enumerate(common)}
        self.stats = {StatType.MULTI_COUNT: (list(self._places), [count for _, count in common])}

    def features(self, rows: NDArray[Any], indices: Any) -> MultiNestedTensor:
        words = self._words(rows)
        known = {
            word: [-1] if word is None else [self._places[item] for item in _items(word)]
            for word in set(words)
        }
        values = np.array([place for word in words for place in known[word]], np.int64)
        offset = np.cumsum([0, *(len(known[word]) for word in words)])
        return MultiNestedTensor(len(words), 1, torch.from_numpy(values), torch.from_numpy(offset))


def _calendar(ticks: NDArray[np.int64], digits: int) -> torch.Tensor:
    """The year; the month, the day and the weekday from 0; the hour, the minute and the second."""
    seconds = ticks // 10**digits
    days = seconds // 86400
    months = days.astype("datetime64[D]").astype("datetime64[M]")
    count = months.astype(np.int64)
    day = days - months.astype("datetime64[D]").astype(np.int64)
    clock = [seconds // 3600 % 24, seconds // 60 % 60, seconds % 60]
    parts = np.stack([1970 + count // 12, count % 12, day, (days + 3) % 7, *clock], axis=1)
    return torch.from_numpy(np.where((ticks == np.iinfo(np.int64).min)[:, None], -1, parts))


class Timestamp(FrameColumn):
    def __init__(self, snapshot: Snapshot, column: Column) -> None:
        super().__init__(snapshot, column)
        count = sum(len(part) for part in self._values())
        ticks = np.full(3, np.iinfo(np.int64).min)
        if count:
            ticks = ranked(self._values, [0, count // 2, count - 1], np.int64)
        oldest, median, newest = _calendar(ticks, column.time_digits)
        self.stats = {
            StatType.YEAR_RANGE: [int(oldest[0]), int(newest[0])],
            StatType.NEWEST_TIME: newest,
            StatType.OLDEST_TIME: oldest,
            StatType.MEDIAN_TIME: median,
        }

    def features(self, rows: NDArray[Any], indices: Any) -> torch.Tensor:
        return _calendar(rows, self.column.time_digits).unsqueeze(1)


def _embeddings(values: torch.Tensor) -> MultiEmbeddingTensor:
    offset = torch.tensor([0, values.size(1)], device="cpu")
    return MultiEmbeddingTensor(len(values), 1, values.to("cpu", torch.get_default_dtype()), offset)


class Embedding(FrameColumn):
    def __init__(self, snapshot: Snapshot, column: Column) -> None:
        super().__init__(snapshot, column)
        self._width = int(np.prod(column.shape))
        self.stats = {StatType.EMB_DIM: self._width}

    def features(self, rows: NDArray[Any], indices: Any) -> MultiEmbeddingTensor:
        return _embeddings(torch.from_numpy(rows.reshape(len(rows), self._width)))


class EmbeddedText(FrameColumn):
    """Each batch's different texts are embedded as they come."""

    def __init__(
        self,
        snapshot: Snapshot,
        column: Column,
        embed: Callable[[list[str]], torch.Tensor],
        batch_size: int | None,
    ) -> None:
        super().__init__(snapshot, column)
        self._embed, self._batch_size = embed, batch_size
        self.stats = {StatType.EMB_DIM: self._embedded(["a"]).size(1)}

    def _embedded(self, texts: list[str]) -> torch.Tensor:
        step = self._batch_size or len(texts)
        with torch.no_grad():
            parts = [self._embed(texts[i : i + step]) for i in range(0, len(texts), step)]
        return torch.cat(parts).cpu()

    def features(self, rows: NDArray[Any], indices: Any) -> MultiEmbeddingTensor:
        if not len(rows):
            return _embeddings(torch.empty(0, self.stats[StatType.EMB_DIM]))
        places: dict[str, int] = {}
        chosen = [places.setdefault(word or "", len(places)) for word in self._words(rows)]
        return _embeddings(self._embedded(list(places))[chosen])
