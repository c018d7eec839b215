"""Decompressing the next files while the current one is being used."""

import collections
import itertools
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")

ITEMS_AHEAD = 16


def read_ahead(streams: Iterable[Iterator[Item]], workers: int) -> Iterator[Item]:
    """Chains streams in order, while threads fetch a few items from each of the next ones."""

    def fetch(stream: Iterator[Item]) -> tuple[Iterator[Item], list[Item]]:
        return stream, list(itertools.islice(stream, ITEMS_AHEAD))

    waiting = iter(streams)
    with ThreadPoolExecutor(workers) as pool:
        pending: collections.deque[Future] = collections.deque(
            pool.submit(fetch, stream) for stream in itertools.islice(waiting, workers)
        )
        while pending:
            stream, items = pending.popleft().result()
            if len(items) == ITEMS_AHEAD:
                pending.appendleft(pool.submit(fetch, stream))
            elif (following := next(waiting, None)) is not None:
                pending.append(pool.submit(fetch, following))
            yield from items
