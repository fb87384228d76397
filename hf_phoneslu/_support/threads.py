"""A clip for each core at a time, which is quicker than all cores on one clip."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

T = TypeVar("T")
U = TypeVar("U")

_WORKER = "phoneslu-worker"
_MOST_WORKERS = 16  # more would only wait for the interpreter
_AHEAD = 8  # items for each worker, so that a long one holds up no other


def cores() -> int:
    """`OMP_NUM_THREADS` limits them, as it does torch's."""
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(asked):
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_worker() -> bool:
    return threading.current_thread().name.startswith(_WORKER)


def map_in_threads(work: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
    """As `map`, reading only a little ahead. A lone item stays in this thread."""
    rest = iter(items)
    first = list(islice(rest, 2))
    workers = min(cores(), _MOST_WORKERS)
    if len(first) < 2 or workers < 2:
        yield from map(work, chain(first, rest))
        return
    pool = ThreadPoolExecutor(workers, _WORKER)
    pending: deque[Future[U]] = deque()
    try:
        for item in chain(first, rest):
            pending.append(pool.submit(work, item))
            if len(pending) > _AHEAD * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
