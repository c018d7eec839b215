"""Levy and Goldberg's (2014) contexts: a word's head and dependents, each with its label.

In "scientist discovers star with telescope", the contexts of "discovers" are scientist/nsubj,
star/dobj and telescope/prep_with, and that of "star" is discovers/dobj-1.
"""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from hilbert_tf.corpus.lexicon import NO_HEAD
from hilbert_tf.counts.contexts.arcs import Dependency
from hilbert_tf.counts.contexts.context import Cells, Pairs
from hilbert_tf.errors import HilbertError
from hilbert_tf.text.vocabulary import by_frequency

if TYPE_CHECKING:
    from hilbert_tf.corpus.token_store import TokenShard
    from hilbert_tf.counts.treebank import Treebank, Trees

KEYS_AT_ONCE = 1 << 21
CONTEXTS_A_WORD = 2  # the context vocabulary holds at most this times --vocab_size

_PREPOSITIONS = ("prep", "agent", "dative")  # spaCy: the preposition heads its noun, by pobj
_OBLIQUES = ("obl", "nmod")  # UD: the noun heads its preposition, by case


@dataclass(frozen=True)
class Labelled(Dependency):
    heads = ("its contexts",)
    of_words = False

    @classmethod
    def word_of(cls, name: str) -> str:
        word, _, _ = name.rpartition("/")
        return word

    def count(self, treebank: "Treebank") -> Cells:
        size = len(treebank.words)
        options = treebank.options
        roles: dict[str, int] = {}
        found = (_occurrences(treebank, roles, shard) for shard in treebank.shards)
        keys, times = _tally(context for pairs in found for context, _ in pairs)
        common = times >= options.min_count
        if not common.any():
            raise HilbertError(
                f"No labelled context reaches --min_count={options.min_count}. Lower it, or give "
                "more text."
            )
        keys = keys[common]
        role_names = list(roles)
        names = [f"{treebank.words[k % size]}/{role_names[k // size]}" for k in keys.tolist()]
        entries = list(zip(names, times[common].tolist(), strict=True))
        order = sorted(range(len(names)), key=lambda at: by_frequency(entries[at]))
        kept = order[: CONTEXTS_A_WORD * options.vocab_size]
        contexts = [names[at] for at in kept]
        rows = np.full(len(keys), -1)
        rows[kept] = np.arange(len(kept))
        pairs = functools.partial(_pairs, treebank, roles, keys, rows)
        return Cells([treebank.add_pairs(pairs, len(contexts), contexts)], own_contexts=contexts)


def _occurrences(treebank: "Treebank", roles: dict[str, int], shard: "TokenShard") -> Pairs:
    """Contexts as role * words + word, and their focal words. A new role is added to `roles`."""
    for trees in treebank.trees(shard):
        dependent, head, names, name = _collapsed(trees, treebank.labels)
        for context, focal, mark in (dependent, head, ""), (head, dependent, "-1"):
            role = np.array([roles.setdefault(n + mark, len(roles)) for n in names], int)
            yield role[name] * len(treebank.words) + context, focal


def _pairs(
    treebank: "Treebank",
    roles: dict[str, int],
    keys: np.ndarray,
    rows: np.ndarray,
    shard: "TokenShard",
) -> Pairs:
    """The context keys[n] has the row rows[n], unless that is -1."""
    for context, focal in _occurrences(treebank, roles, shard):
        at = np.searchsorted(keys, context).clip(max=len(keys) - 1)
        known = (keys[at] == context) & (rows[at] >= 0)
        yield rows[at[known]], focal[known]


def _collapsed(
    trees: "Trees", label_names: list[str]
) -> tuple[np.ndarray, np.ndarray, list[str], np.ndarray]:
    """Arcs with prepositions collapsed: dependent ranks, head ranks, names, and each arc's name."""
    types, heads, labels, ranks, type_names = trees
    attached = heads != NO_HEAD

    def labelled(*wanted: str) -> np.ndarray:
        chosen = np.array([name.partition(":")[0] in wanted for name in label_names])
        return chosen[labels] & attached

    new_heads = heads.copy()
    preposition = np.full(len(types), -1)
    objects = np.flatnonzero(labelled("pobj") & labelled(*_PREPOSITIONS)[heads])
    preposition[objects] = heads[objects]
    new_heads[objects] = heads[heads[objects]]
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
    import more_itertools

    distinct, times = np.zeros(0, np.int64), np.zeros(0, np.int64)
    for group in more_itertools.constrained_batches(blocks, KEYS_AT_ONCE, strict=False):
        more, more_times = np.unique(np.concatenate(group), return_counts=True)
        distinct, slot = np.unique(np.concatenate([distinct, more]), return_inverse=True)
        times = np.bincount(slot, np.concatenate([times, more_times])).astype(np.int64)
    return distinct, times
