"""Counting shards of tokens apart, here or on a cluster, and adding up their cells."""

import functools
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from hilbert_tf.corpus.options import TokenOptions
from hilbert_tf.corpus.token_store import SHARD_FORMAT, TokenShard, is_finished
from hilbert_tf.counts.contexts.context import Pairs
from hilbert_tf.counts.spill import Spill, summed_strips
from hilbert_tf.io.staging import SHARD_SUFFIX, digest
from hilbert_tf.runtime.cluster import map_on_cluster
from hilbert_tf.runtime.progress import progress_bar

PAIRS_AT_ONCE = 1 << 23
CELLS_AT_ONCE = 1 << 24
MOST_UNMAPPED_BYTES = 1 << 24
BYTES_A_PAIR = 200  # while pairs are sorted into a matrix, or cells are summed

# A matrix, as consecutive strips of its rows.
Strips = Iterable[sparse.csr_array]


@dataclass(frozen=True)
class Tally:
    """How to count one shard of tokens.

    Attributes:
        terms: Gives matrices whose sum is the shard's counts. It must be picklable for Dask.
        made_of: All that they depend on besides the shard and the options, as JSON can hold it.
    """

    terms: Callable[[TokenShard], Iterable[Strips]]
    shape: tuple[int, int]
    dtype: type
    made_of: object


def add_up(
    tally: Tally,
    shards: Sequence[TokenShard],
    options: TokenOptions,
    work: Path,
    title: str = "Counting",
) -> sparse.csr_array:
    """Counts are integers, so their sum is the same however the corpus was divided."""
    job = digest([tally.made_of, options.stored()])
    folders = [work / f"{digest([job, s.name, s.start])}{SHARD_SUFFIX}" for s in shards]
    task, tasks = functools.partial(_count_shard, tally), zip(folders, shards, strict=True)
    done = map_on_cluster(task, tasks, options.scheduler) if options.scheduler else map(task, tasks)
    with progress_bar(title, len(shards) + 1) as advance:
        spills = []
        for found in done:
            spills += found
            advance()
        cells = summed(spills, tally.shape, tally.dtype, options.spare_bytes, work)
        advance(note=f"{tally.shape[1]:,} words, {cells.nnz:,} cells")
    return cells


def summed(
    spills: Sequence[Spill], shape: tuple[int, int], dtype: type, spare_bytes: int, work: Path
) -> sparse.csr_array:
    """The sum of stored matrices, which stays in `work` if it is large."""
    if not spills:
        return sparse.csr_array(shape, dtype=dtype)
    total = spills[0]
    if len(spills) > 1:
        folder = work / f"sum{SHARD_SUFFIX}"
        shutil.rmtree(folder, ignore_errors=True)  # not overwritten: it may still be mapped
        folder.mkdir()
        total = Spill(folder / "cells", shape, dtype)
        total.write(summed_strips(spills, min(CELLS_AT_ONCE, spare_bytes // BYTES_A_PAIR)))
    return total.whole(min(MOST_UNMAPPED_BYTES, spare_bytes // 8))


def pair_terms(
    pairs: Callable[[TokenShard], Pairs],
    shape: tuple[int, int],
    spare_bytes: int,
    shard: TokenShard,
) -> Iterator[Strips]:
    """Matrices whose sum tells how often each (row, column) of a shard occurs."""
    most = min(PAIRS_AT_ONCE, spare_bytes // BYTES_A_PAIR)
    held: list[np.ndarray] = []

    def term() -> Strips:
        rows, columns = np.hstack(held)
        held.clear()
        return [sparse.csr_array((np.ones(len(rows), np.int64), (rows, columns)), shape)]

    waiting = 0
    for pair in pairs(shard):
        held.append(np.stack(pair))
        waiting += len(pair[0])
        if waiting >= most:
            yield term()
            waiting = 0
    if waiting:
        yield term()


def _count_shard(tally: Tally, task: tuple[Path, TokenShard]) -> list[Spill]:
    folder, shard = task
    if not is_finished(folder):
        metadata = {"terms": 0}
        with SHARD_FORMAT.writing(folder, metadata, overwrite=False) as staging:
            for number, strips in enumerate(tally.terms(shard)):
                Spill(staging / str(number), tally.shape, tally.dtype).write(strips)
                metadata["terms"] += 1
    terms = SHARD_FORMAT.read_metadata(folder, verify=False)["terms"]
    return [Spill(folder / str(number), tally.shape, tally.dtype) for number in range(terms)]
