"""Levy and Goldberg's (2014) contexts: a word's head and dependents, each with its label.

In "scientist discovers star with telescope", the contexts of "discovers" are scientist/nsubj,
star/dobj and telescope/prep_with, and that of "star" is discovers/dobj-1.
"""

from collections.abc import Iterator

import numpy as np

from hilbert_tf.corpus.conll import NO_HEAD
from hilbert_tf.corpus.sources import Corpus
from hilbert_tf.corpus.tokens import read_tokens
from hilbert_tf.corpus.vocabulary import most_frequent
from hilbert_tf.counts.arcs import Treebank, Trees, add_up
from hilbert_tf.counts.options import CountOptions
from hilbert_tf.counts.table import Counts
from hilbert_tf.errors import HilbertError

CONTEXTS_A_WORD = 2  # the context vocabulary holds at most this times --vocab_size

_PREPOSITIONS = ("prep", "agent", "dative")  # spaCy: the preposition heads its noun, by pobj
_OBLIQUES = ("obl", "nmod")  # UD: the noun heads its preposition, by case


def count_labelled(corpus: Corpus, options: CountOptions) -> Counts:
    with read_tokens(corpus, options, need_heads=True) as tokens:
        treebank = Treebank(tokens, options)
        size = len(treebank.words)
        roles: dict[str, int] = {}

        def occurrences() -> Iterator[tuple[np.ndarray, np.ndarray]]:
            """Contexts as role * size + word, and their focal words."""
            for trees in treebank:
                dependent, head, names, name = _collapsed(trees, tokens.labels, tokens.types)
                for context, focal, mark in (dependent, head, ""), (head, dependent, "-1"):
                    role = np.array([roles.setdefault(n + mark, len(roles)) for n in names], int)
                    yield role[name] * size + context, focal

        keys, times = _tally(context for context, _ in occurrences())
        common = times >= options.min_count
        if not common.any():
            raise HilbertError(
                f"No labelled context reaches --min_count={options.min_count}. Lower it, or give "
                "more text."
            )
        keys, role_names = keys[common], list(roles)
        names = [f"{treebank.words[key % size]}/{role_names[key // size]}" for key in keys.tolist()]
        contexts, _, rows = most_frequent(
            names, times[common], CONTEXTS_A_WORD * options.vocab_size, options.min_count
        )

        def pairs() -> Iterator[tuple[np.ndarray, np.ndarray]]:
            for context, focal in occurrences():
                at = np.searchsorted(keys, context).clip(max=len(keys) - 1)
                known = (keys[at] == context) & (rows[at] >= 0)
                yield rows[at[known]], focal[known]

        cells = add_up(pairs(), (len(contexts), size))
    return Counts(
        treebank.words, treebank.frequencies, [cells], treebank.options, own_contexts=contexts
    )


def _collapsed(
    trees: Trees, label_names: list[str], type_names: list[str]
) -> tuple[np.ndarray, np.ndarray, list[str], np.ndarray]:
    """Arcs with prepositions collapsed: dependent ranks, head ranks, names, and each arc's name."""
    types, heads, labels, ranks = trees
    attached = heads != NO_HEAD

    def labelled(*wanted: str) -> np.ndarray:
        chosen = np.array([name.partition(":")[0] in wanted for name in label_names])
        return chosen[labels] & attached

    new_heads, preposition = heads.copy(), np.full(len(types), -1)
    objects = np.flatnonzero(labelled("pobj") & labelled(*_PREPOSITIONS)[heads])
    preposition[objects], new_heads[objects] = heads[objects], heads[heads[objects]]
    # Only a marker before its noun is a preposition: English 's comes after.
    marks = np.flatnonzero(labelled("case") & labelled(*_OBLIQUES)[heads])
    marks = marks[marks < heads[marks]]
    np.maximum.at(preposition, heads[marks], marks)
    new_heads[preposition[preposition >= 0]] = NO_HEAD

    arcs = (new_heads != NO_HEAD) & (ranks >= 0) & (ranks[new_heads] >= 0)
    codes = np.where(preposition >= 0, len(label_names) + types[preposition], labels)[arcs]
    distinct, name = np.unique(codes, return_inverse=True)
    names = [
        label_names[code]
        if code < len(label_names)
        else f"prep_{type_names[code - len(label_names)]}"
        for code in distinct.tolist()
    ]
    return ranks[arcs], ranks[new_heads[arcs]], names, name


def _tally(blocks: Iterator[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values, sorted, and how often each occurs."""
    parts = [np.unique(block, return_counts=True) for block in blocks]
    values, times = (np.concatenate(side) for side in zip(*parts, strict=True))
    distinct, slot = np.unique(values, return_inverse=True)
    return distinct, np.bincount(slot, times).astype(np.int64)
