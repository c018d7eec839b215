"""Running tasks on the workers of a Dask cluster."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from hilbert_tf.errors import HilbertError, LostWorkerError
from hilbert_tf.runtime.workers import Outcome, Task, map_ahead

CONNECT_SECONDS = 10
WORKER_SECONDS = 60
TASKS_A_THREAD = 4


def map_on_cluster(
    function: Callable[[Task], Outcome], tasks: Iterable[Task], scheduler: str
) -> Iterator[Outcome]:
    """`map`, in order. Dask gives a lost worker's tasks to another, so a task may run twice."""
    with _client(scheduler) as client:
        most = TASKS_A_THREAD * sum(client.nthreads().values())
        yield from map_ahead(lambda task: client.submit(function, task, pure=False), tasks, most)


def cluster_threads(scheduler: str) -> int:
    """How many tasks the cluster runs at once."""
    with _client(scheduler) as client:
        return int(sum(client.nthreads().values()))


@contextlib.contextmanager
def _client(scheduler: str) -> Iterator[Any]:
    try:
        import distributed
    except ImportError:
        raise HilbertError('--scheduler needs Dask. Run: pip install "dask[distributed]"') from None
    try:
        client = distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise HilbertError(
            f"No Dask scheduler answers at --scheduler={scheduler}. Start one with "
            f"`dask scheduler`, and give the address that it prints. Dask says: {error}"
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError:
            raise HilbertError(
                f"The scheduler has no workers. Start some with `dask worker {scheduler}`."
            ) from None
        try:
            yield client
        except (distributed.KilledWorker, distributed.CancelledError) as error:
            raise LostWorkerError(
                "The cluster lost its scheduler, or one task killed several workers. Pass a "
                f"--memory that fits a worker, and run the command again. Dask says: {error}"
            ) from None
