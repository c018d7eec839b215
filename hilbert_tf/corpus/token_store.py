"""A corpus as token ids, read once and kept on disk for the passes that follow.

Each part of the corpus becomes a shard, named after all that went into it. So any machine can
make it, and a run that finds it need not make it again.
"""

import contextlib
import dataclasses
import functools
import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import more_itertools
import numpy as np

from hilbert_tf.corpus.lemma_tally import Reading
from hilbert_tf.corpus.lexicon import LINE_END
from hilbert_tf.corpus.options import CorpusOptions
from hilbert_tf.corpus.sampling import Begun, language_of
from hilbert_tf.corpus.sources import Corpus, Part, Piece, split_corpus
from hilbert_tf.corpus.tokens import Encoder, parsed, word_ids
from hilbert_tf.errors import HilbertError
from hilbert_tf.io import storage
from hilbert_tf.io.staging import SHARD_SUFFIX, digest
from hilbert_tf.log import logger
from hilbert_tf.runtime.background import start_offered_work
from hilbert_tf.runtime.cluster import cluster_threads, map_on_cluster
from hilbert_tf.runtime.memory import return_freed_memory
from hilbert_tf.runtime.progress import progress_bar

SHARD_FORMAT = storage.FolderFormat("shard", version=1, is_shard=True)

SOME_TOKENS = 100_000
MANY_TOKENS = 1 << 20

# Not what the tokens depend on.
_LATER_OPTIONS = ("vocab_size", "min_count")

AnyOptions = TypeVar("AnyOptions", bound=CorpusOptions)
Report = Callable[[int], None]  # is told how many more tokens have been read


@dataclass(frozen=True)
class Tokens:
    """A run of tokens with a numbering of its own. A run may end in the middle of a line.

    Its blocks are those of an `Encoder`.
    """

    folder: Path
    number: int
    size: int  # in tokens, without line ends
    characters: int  # of all those tokens
    type_count: int
    block_count: int
    labels: list[str]
    came_split: bool

    def types(self) -> list[str]:
        return list(storage.read_json(self.folder / f"{self.number}-types.json"))

    def frequencies(self) -> np.ndarray:
        return np.load(self.folder / f"{self.number}-frequencies.npy")

    def readings(self) -> list[Reading]:
        """The forms that its types had, if those are lemmas."""
        rows = storage.read_json(self.folder / f"{self.number}-readings.json")
        return [Reading(*row) for row in rows]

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


class ReadCorpus(NamedTuple, Generic[AnyOptions]):
    """The shards in order, and the options with the language filled in."""

    shards: list[TokenShard]
    options: AnyOptions


class _Job(NamedTuple):
    shard: Path
    part: Part


def read_tokens(
    corpus: Corpus,
    options: AnyOptions,
    work: Path,
    need_heads: bool = False,
    meanwhile: Callable[[], object] | None = None,
) -> ReadCorpus[AnyOptions]:
    """Plain text is parsed on the way if heads or lemmas are needed.

    Args:
        meanwhile: Is run in a thread once the corpus has proved large.
    """
    threads = cluster_threads(options.scheduler) if options.scheduler else 0
    parts = split_corpus(corpus, options, threads)
    with contextlib.ExitStack() as stack:
        begun = None
        if options.language is None:
            first_pieces = parts[0].pieces(options) if parts else ()
            begun = stack.enter_context(contextlib.closing(Begun(first_pieces)))
            options = dataclasses.replace(options, language=language_of(begun.text))

        folders = [work / _shard_name(part, options, need_heads) for part in parts]
        # A file that is named twice is counted twice, but need be read only once.
        made = {folder: _runs(folder) for folder in set(folders) if is_finished(folder)}
        if made:
            logger.info("Reading: going on from %d finished shards in %s", len(made), work)
        parts_left = dict(zip(folders, parts, strict=True))
        jobs = [_Job(folder, part) for folder, part in parts_left.items() if folder not in made]
        report = stack.enter_context(_reporting(meanwhile))

        remote = [job for job in jobs if threads and job.part.portable]
        if options.scheduler and remote:
            task = functools.partial(_read_on_a_worker, options.for_a_worker(), need_heads)
            done = map_on_cluster(task, remote, options.scheduler)
            for job, runs in zip(remote, done, strict=True):
                made[job.shard] = runs
                report(sum(run.size for run in runs))
        for job in jobs:
            if job.shard in made:
                continue
            pieces: Iterable[Piece]
            if begun is not None and job.shard == folders[0]:
                pieces = begun
            else:
                pieces = job.part.pieces(options)
            made[job.shard] = _write_shard(job.shard, pieces, options, need_heads, report)

    return_freed_memory()
    shards: list[TokenShard] = []
    start = 0
    for folder in folders:
        shards.append(TokenShard(folder.name, start, made[folder]))
        start += shards[-1].size
    return ReadCorpus(shards, options)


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


def _shard_name(part: Part, options: CorpusOptions, need_heads: bool) -> str:
    names = {field.name for field in dataclasses.fields(CorpusOptions)} - {*_LATER_OPTIONS}
    settings = {name: value for name, value in options.stored().items() if name in names}
    mark = part.mark or uuid.uuid4().hex  # a stream can never be known again
    return digest([mark, settings, need_heads]) + SHARD_SUFFIX


@contextlib.contextmanager
def _reporting(meanwhile: Callable[[], object] | None) -> Iterator[Report]:
    """Shows the progress, and starts `meanwhile` once there are many tokens."""
    total = 0
    with progress_bar("Reading", None) as advance, ThreadPoolExecutor(1) as background:

        def report(tokens: int) -> None:
            nonlocal total
            if meanwhile is not None and total < MANY_TOKENS <= total + tokens:
                background.submit(meanwhile)
            total += tokens
            if total >= SOME_TOKENS:
                start_offered_work()
            advance(note=f"{total:,} tokens")

        yield report


def _runs(shard: Path) -> list[Tokens]:
    described = SHARD_FORMAT.read_metadata(shard, verify=False)["runs"]
    return [Tokens(shard, **run) for run in described]


def _read_on_a_worker(options: CorpusOptions, need_heads: bool, job: _Job) -> list[Tokens]:
    return _write_shard(job.shard, job.part.pieces(options), options, need_heads, report=None)


def _write_shard(
    shard: Path,
    pieces: Iterable[Piece],
    options: CorpusOptions,
    need_heads: bool,
    report: Report | None,
) -> list[Tokens]:
    """Writes a part's shard, unless another run of this task does so first."""
    if is_finished(shard):
        return _runs(shard)
    if need_heads or options.lemmas:
        pieces = parsed(iter(pieces), options, "This --context" if need_heads else "--lemmas")
    remaining = more_itertools.peekable(pieces)
    described: list[dict[str, object]] = []
    with SHARD_FORMAT.writing(shard, {"runs": described}, overwrite=False) as folder:
        while remaining:
            run = _write_run(folder, len(described), remaining, options, need_heads, report)
            described.append({key: value for key, value in vars(run).items() if key != "folder"})
    return _runs(shard)


def _write_run(
    folder: Path,
    number: int,
    pieces: Iterator[Piece],
    options: CorpusOptions,
    need_heads: bool,
    report: Report | None,
) -> Tokens:
    """Takes as many of the pieces as one encoder has room for."""
    encoder = Encoder(options, need_heads)
    size = 0
    block_count = 0
    with (folder / f"{number}-blocks.npy").open("wb") as file:
        for block in encoder(pieces):
            storage.append_array(file, block)
            tokens = int(np.count_nonzero(word_ids(block) != LINE_END))
            size += tokens
            block_count += 1
            if report is not None:
                report(tokens)

    types = encoder.words.types
    frequencies = encoder.words.frequencies
    lengths = np.fromiter(map(len, types), np.int64, len(types))
    run = Tokens(
        folder=folder,
        number=number,
        size=size,
        characters=int(lengths @ frequencies),
        type_count=len(types),
        block_count=block_count,
        labels=encoder.labels.types,
        came_split=encoder.came_split,
    )
    if encoder.lemmas is not None:
        storage.write_json(folder / f"{number}-readings.json", list(encoder.lemmas.readings()))
    del encoder  # writing the types needs its memory
    storage.write_array(folder / f"{number}-frequencies.npy", frequencies)
    storage.write_json(folder / f"{number}-types.json", types)
    return run
