"""Why a word is said to differ between two groups: its contexts, neighbours and sentences."""

from typing import NamedTuple

import numpy as np

from hilbert_tf.arrays import unit
from hilbert_tf.groups.examples import Examples
from hilbert_tf.groups.paths import best_words, shifts_of
from hilbert_tf.model.embeddings import Embeddings

EXAMPLES = 2


class Evidence(NamedTuple):
    """Of a word in one group.

    Attributes:
        contexts: Those that are more likely here than in the other group.
        examples: The sentences that are most typical of the difference.
    """

    contexts: tuple[str, ...]
    neighbours: tuple[str, ...]
    examples: tuple[str, ...]


def evidence_in(
    model: Embeddings, words: list[str], group: int, other: int, sentences: Examples
) -> list[Evidence]:
    """For each word, what sets its use in `group` apart from that in `other`."""
    shifts = shifts_of(model)
    label = shifts.labels[group]
    own = model.group(label)
    directions = unit(own.word_vectors)
    times = shifts.frequencies[:, group]
    terms = model._inducer.terms()
    found = []
    for word, row in zip(words, model.vocabulary.rows(words), strict=True):
        towards = shifts.departure(row, group) - shifts.departure(row, other)
        pmi = own.tile_scores(slice(None), np.array([row]), 0)[:, 0]
        likelihoods = times * np.exp(pmi)
        texts = list(dict.fromkeys(sentences.get((word, label), ())))
        most_typical = np.argsort(-model._inducer(texts, word) @ towards)[:EXAMPLES]
        evidence = Evidence(
            contexts=best_words(model, np.sqrt(likelihoods) * (terms @ towards), times, row),
            neighbours=best_words(model, directions @ directions[row], times, row),
            examples=tuple(texts[number] for number in most_typical),
        )
        found.append(evidence)
    return found
