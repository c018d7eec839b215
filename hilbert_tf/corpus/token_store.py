"""A corpus as token ids, read once and kept on disk for the passes that follow.

Each part of the corpus becomes a shard, named after all that went into it. So any machine can
make it, and a run that finds it need not make it again.
"""

import dataclasses
import functools
import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import more_itertools
import numpy as np

from hilbert_tf.corpus.lexicon import LINE_END
from hilbert_tf.corpus.options import CorpusOptions
from hilbert_tf.corpus.sources import Corpus, Part, split_corpus
from hilbert_tf.corpus.tokens import Encoder, parsed
from hilbert_tf.errors import HilbertError
from hilbert_tf.io import storage
from hilbert_tf.io.staging import SHARD_SUFFIX, digest
from hilbert_tf.log import logger
from hilbert_tf.runtime.cluster import cluster_threads, map_on_cluster
from hilbert_tf.runtime.memory import return_freed_memory
from hilbert_tf.runtime.progress import progress_bar

SHARD_FORMAT = storage.FolderFormat("shard", version=1, is_shard=True)

MANY_TOKENS = 1 << 20

# Not what the tokens depend on.
_LATER_OPTIONS = ("vocab_size", "min_count")


@dataclass(frozen=True)
class Tokens:
    """A run of tokens with a numbering of its own. A run may end in the middle of a line.

    Its blocks are those of an `Encoder`.
    """

    folder: Path
    number: int
    size: int  # in tokens, without line ends
    type_count: int
    block_count: int
    labels: list[str]
    came_split: bool = False

    def types(self) -> list[str]:
        return list(storage.read_json(self.folder / f"{self.number}-types.json"))

    def frequencies(self) -> np.ndarray:
        return np.load(self.folder / f"{self.number}-frequencies.npy")

    def blocks(self) -> Iterator[np.ndarray]:
        with (self.folder / f"{self.number}-blocks.npy").open("rb") as file:
            for _ in range(self.block_count):
                yield np.load(file)


class TokenShard(NamedTuple):
    """Whole lines of the corpus, of which the first token is the corpus's `start`-th."""

    name: str
    start: int
    runs: list[Tokens]

    @property
    def size(self) -> int:
        return sum(run.size for run in self.runs)


def read_tokens(
    corpus: Corpus,
    options: CorpusOptions,
    work: Path,
    need_heads: bool = False,
    meanwhile: Callable[[], object] = int,
) -> list[TokenShard]:
    """Plain text is parsed on the way if heads or lemmas are needed.

    Args:
        meanwhile: Is run in a thread once the corpus has proved large.
    """
    if not (need_heads or options.lemmas):
        options.warn_unless_words()
    threads = cluster_threads(options.scheduler) if options.scheduler else 0
    parts = split_corpus(corpus, options, threads)
    names = {field.name for field in dataclasses.fields(CorpusOptions)} - {*_LATER_OPTIONS}
    settings = {name: value for name, value in options.stored().items() if name in names}
    folders = [
        work / f"{digest([part.mark or uuid.uuid4().hex, settings, need_heads])}{SHARD_SUFFIX}"
        for part in parts
    ]
    # A file that is named twice is counted twice, but need be read only once.
    made = {folder: _runs(folder) for folder in set(folders) if is_finished(folder)}
    jobs = {f: part for f, part in zip(folders, parts, strict=True) if f not in made}
    if made:
        logger.info("Reading: going on from %d finished shards in %s", len(made), work)
    remote = {f: part for f, part in jobs.items() if threads and part.portable}
    with progress_bar("Reading", None) as advance, ThreadPoolExecutor(1) as background:
        total = 0

        def report(tokens: int) -> None:
            nonlocal total
            if total < MANY_TOKENS <= total + tokens:
                background.submit(meanwhile)
            total += tokens
            advance(note=f"{total:,} tokens")

        if options.scheduler and remote:
            task = functools.partial(_read_part, options.for_a_worker(), need_heads, None)
            done = map_on_cluster(task, remote.items(), options.scheduler)
            for folder, runs in zip(remote, done, strict=True):
                made[folder] = runs
                report(sum(run.size for run in runs))
        for job in jobs.items():
            if job[0] not in remote:
                made[job[0]] = _read_part(options, need_heads, report, job)

    return_freed_memory()
    shards: list[TokenShard] = []
    for folder in folders:
        start = shards[-1].start + shards[-1].size if shards else 0
        shards.append(TokenShard(folder.name, start, made[folder]))
    return shards


def is_finished(shard: Path) -> bool:
    """Whether a shard is there and whole. A damaged one is deleted, to be made again."""
    if not shard.parent.is_dir():
        raise HilbertError(
            f"A worker cannot see {shard.parent}. Put the corpus and --output (work_dir in Python) "
            "on storage that every machine has under the same path."
        )
    # NFS remembers that a name was absent, even after another machine has made it. So never ask.
    if shard.name not in os.listdir(shard.parent):  # noqa: PTH208
        return False
    try:
        SHARD_FORMAT.read_metadata(shard)
    except (HilbertError, FileNotFoundError):
        shutil.rmtree(shard, ignore_errors=True)
        return False
    return True


def _runs(shard: Path) -> list[Tokens]:
    return [Tokens(shard, **run) for run in SHARD_FORMAT.read_metadata(shard, verify=False)["runs"]]


def _read_part(
    options: CorpusOptions,
    need_heads: bool,
    report: Callable[[int], None] | None,
    job: tuple[Path, Part],
) -> list[Tokens]:
    """Writes a part's shard, unless another run of this task does so first."""
    shard, part = job
    if is_finished(shard):
        return _runs(shard)
    pieces = part.pieces(options)
    if need_heads or options.lemmas:
        pieces = parsed(pieces, options, "This --context" if need_heads else "--lemmas")
    remaining = more_itertools.peekable(pieces)
    runs: list[dict[str, Any]] = []
    with SHARD_FORMAT.writing(shard, {"runs": runs}, overwrite=False) as folder:
        while remaining:
            encoder, number, size, blocks = Encoder(options, need_heads), len(runs), 0, 0
            with (folder / f"{number}-blocks.npy").open("wb") as file:
                for block in encoder(remaining):
                    storage.append_array(file, block)
                    tokens = int(np.count_nonzero((block[0] if need_heads else block) != LINE_END))
                    size, blocks = size + tokens, blocks + 1
                    if report:
                        report(tokens)
            types, labels = encoder.words.types, encoder.labels.types
            storage.write_array(folder / f"{number}-frequencies.npy", encoder.words.frequencies)
            came_split = encoder.came_split
            del encoder
            storage.write_json(folder / f"{number}-types.json", types)
            run = Tokens(folder, number, size, len(types), blocks, labels, came_split)
            runs.append({key: value for key, value in vars(run).items() if key != "folder"})
            del types
    return _runs(shard)
