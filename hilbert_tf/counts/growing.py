"""The sum of counts that were made over one vocabulary."""

import collections
import dataclasses
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy import sparse

from hilbert_tf.counts.adding_up import BYTES_A_PAIR, CELLS_AT_ONCE, summed
from hilbert_tf.counts.as_given import summed_unthinned
from hilbert_tf.counts.cells import strips
from hilbert_tf.counts.lexicons import ranked, ranks_of
from hilbert_tf.counts.nearby import as_ranks, write_uses
from hilbert_tf.counts.offset_sums import summed_offsets
from hilbert_tf.counts.options import CONTEXT_FIELDS, CountOptions
from hilbert_tf.counts.spill import Spill
from hilbert_tf.counts.table import Counts, as_counts
from hilbert_tf.counts.token_ids import TokenIds
from hilbert_tf.errors import HilbertError
from hilbert_tf.io.staging import writing_to
from hilbert_tf.io.storage import PathLike
from hilbert_tf.log import logger
from hilbert_tf.text.relations import COMPOSED

USES_AT_ONCE = 1 << 16

_SHARED_OPTIONS = ["context", "lowercase", "dotless_i", "lemmas", "tokenizer", "language"]
_SHARED_OPTIONS += ["token_rules", "passive_objects", "composition"]


def add_counts(*terms: Counts | PathLike, memory: str | None = None) -> Counts:
    """The counts of several corpora together. The words are put in their new order of frequency.

    Args:
        *terms: Counts, or their folders. Make all but the first with `count(vocabulary=first)`.
        memory: As in `count`.
    """
    parts = list(map(as_counts, terms))
    first = _checked(parts)
    places = [ranks_of(first.words, part.words) for part in parts]
    times = np.sum([part.frequencies[at] for part, at in zip(parts, places, strict=True)], axis=0)
    words, frequencies = ranked(dict(zip(first.words, times.tolist(), strict=True)))
    relations = list(dict.fromkeys(name for part in parts for name in part.relations))
    spare = CountOptions(memory=memory).spare_bytes
    largest = sum(part.margins[0].max() * part.denominator for part in parts)
    dtype: type = np.uint32 if largest < 2**32 else np.uint64
    if any(shard.dtype.kind == "f" for part in parts for shard in part.shards):
        dtype = np.float64
    shards = []
    names: Sequence[str | None] = relations
    for relation in names or [None]:
        with (
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as work,
            writing_to(Path(work)),
        ):
            spills: list[Spill] = []
            for part in parts:
                if relation is None or relation in part.relations:
                    for term in _reordered(part, relation, words, spare):
                        spills.append(Spill(Path(work, str(len(spills))), term.shape, dtype))
                        spills[-1].write([term])
            shards.append(summed(spills, (len(words),) * 2, dtype, spare, Path(work)))
    alike = len({part.options.subsample for part in parts}) == 1
    subsample, tokens = first.options.subsample if alike else None, _tokens(parts, words)
    if len({bool(part.options.subsample) for part in parts}) > 1:
        logger.warning("Only some of the counts are subsampled, so the others weigh more.")
    composed = {name for part in parts for name in part.nearby or ()}
    offsets = summed_offsets(parts, words, spare)
    options = dataclasses.replace(first.options, subsample=subsample, keep_tokens=bool(tokens))
    if options.keeps_order and offsets is None:
        options = dataclasses.replace(options, order=False)  # type: ignore[call-arg]
    return dataclasses.replace(
        first,
        words=words,
        frequencies=frequencies,
        shards=shards,
        options=options,
        offsets=offsets,
        relations=relations,
        tokens=tokens,
        documents=_documents(parts, words),
        lemmas=dict(collections.ChainMap(*(part.lemmas for part in parts))),
        unthinned=summed_unthinned(parts, words),
        nearby={name: _uses(parts, name, words) for name in COMPOSED if name in composed} or None,
    )


def _checked(parts: Sequence[Counts]) -> Counts:
    """The first, once all are known to count the same thing."""
    if not parts:
        raise HilbertError("There are no counts to add. Give at least one.")
    first = parts[0]
    if any(part.grouping for part in parts):
        raise HilbertError("Counts with groups cannot be added. Count the corpora together.")
    if first.own_contexts:
        raise HilbertError(
            f"Counts of --context={first.options.context} cannot be added, because each corpus has "
            "contexts of its own. Count the corpora together."
        )
    for part in parts[1:]:
        # A context's own options may differ, unless they change the unit of its counts.
        own = CONTEXT_FIELDS if part.denominator != first.denominator else ()
        for name in [n for n in (*_SHARED_OPTIONS, *own) if n not in first.options.unused]:
            one = getattr(first.options, name)
            other = getattr(part.options, name)
            if one != other:
                raise HilbertError(
                    f"Counts made with --{name}={one} and --{name}={other} cannot be added. "
                    "Count one of them again."
                )
        if bool(first.relations) != bool(part.relations):
            raise HilbertError("Only some of the counts have relations. Give all of them some.")
        odd = set(first.words) ^ set(part.words)
        if odd:
            raise HilbertError(
                f"The counts have different vocabularies: only one has {min(odd)!r}. Count the "
                "second corpus with --vocabulary set to the first counts."
            )
    return first


def _reordered(
    counts: Counts, relation: str | None, words: list[str], spare_bytes: int
) -> Iterator[sparse.csr_array]:
    """Matrices whose sum is a shard, with its rows and columns in the order of `words`."""
    moved = ranks_of(counts.words, words)
    shard = counts.shards[counts.relations.index(relation) if relation else 0]
    for span, strip in strips(shard, min(CELLS_AT_ONCE, spare_bytes // BYTES_A_PAIR)):
        rows, columns = np.repeat(moved[span], np.diff(strip.indptr)), moved[strip.indices]
        if counts.triangular:
            rows, columns = np.maximum(rows, columns), np.minimum(rows, columns)
        yield sparse.csr_array((strip.data, (rows, columns)), shape=shard.shape)


def _tokens(parts: Sequence[Counts], words: list[str]) -> TokenIds | None:
    """The corpora one after another, if all were kept."""
    kept = [(part.tokens, ranks_of(part.words, words)) for part in parts if part.tokens]
    if len(kept) < len(parts):
        if kept:
            logger.warning("Only some of the counts keep their tokens, so the sum keeps none.")
        return None
    return _joined(kept, len(words))


def _documents(parts: Sequence[Counts], words: list[str]) -> TokenIds | None:
    """Those of the corpora that have any."""
    kept = [(part.documents, ranks_of(part.words, words)) for part in parts if part.documents]
    return _joined(kept, len(words)) if kept else None


def _joined(kept: list[tuple[TokenIds, np.ndarray]], words: int) -> TokenIds:
    """Lines of ranks, each lot with the new rank of each of its own."""
    blocks = (np.where(b < 0, b, moved[b.clip(0)]) for ids, moved in kept for b in ids.blocks())
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as work:
        return TokenIds.write(Path(work, "tokens"), blocks, words)


def _uses(parts: Sequence[Counts], relation: str, words: list[str]) -> np.ndarray:
    """Those of the corpora, one after another."""

    def blocks() -> Iterator[np.ndarray]:
        for part in parts:
            if part.nearby and relation in part.nearby:
                uses, moved = part.nearby[relation], np.append(ranks_of(part.words, words), -1)
                for start in range(0, len(uses), USES_AT_ONCE):
                    yield moved[as_ranks(uses[start : start + USES_AT_ONCE])]

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as work:
        return write_uses(Path(work, "uses"), blocks(), len(words))
