"""Grouping work into batches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")


def windows(
    items: Iterable[T], budget: int, size: Callable[[T], int] = lambda _: 1
) -> Iterator[list[T]]:
    """A stream in order, in lists that end once they reach `budget`."""
    window: list[T] = []
    total = 0
    for item in items:
        window.append(item)
        total += size(item)
        if total >= budget:
            yield window
            window, total = [], 0
    if window:
        yield window


def length_batches(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Indices, shortest first, in batches whose padded size is within `budget`.

    Padding costs as much as speech. An item over the budget gets a batch of its own.
    """
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and lengths[index] * (len(batch) + 1) > budget:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch
