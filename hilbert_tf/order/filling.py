"""The best words for a blank, or for the end of a history."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hilbert_tf.arrays import row_blocks
from hilbert_tf.counts.codes import FIRST_WORD
from hilbert_tf.model.scored_vectors import ScoredVectors
from hilbert_tf.order.blanks import PRIOR, TERMS, Blanks
from hilbert_tf.order.part import log_softmax
from hilbert_tf.order.reading import Gap, at_blank, codes_of, passages_of, words_of
from hilbert_tf.text.values import Text

CELLS_AT_ONCE = 1 << 22
UNSEEN_RARITY = 2.0  # in nats, below the rarest known word

LAST_TOKEN = TERMS.index("offset 1")
MIXED_SHARE = 0.25  # of a prediction; more ranks no better, and is less well calibrated
LEAST_RELIANCE = 0.25

Ranked = list[tuple[str, float]]

# Of each of `blanks.TERMS`. The prior is that of the whole candidate.
FIRST_WORD_SHARES = np.array([0, 0.5, 0.5, 0, 0, 1, 1], np.float32)
LAST_WORD_SHARES = np.array([0, 0.5, 0.5, 1, 1, 0, 0], np.float32)


class Reading(NamedTuple):
    """The words that stand for a candidate. A good fit of theirs counts by their `likeness`."""

    rows: list[int]
    log_prior: float
    likeness: float


def fill(
    model: ScoredVectors,
    blanks: Blanks,
    texts: Sequence[Text],
    *,
    candidates: list[list[str]] | None,
    topn: int | None,
    by_order: bool,
    by_probability: bool,
) -> list[Ranked]:
    """See `Embeddings.fill`."""
    passages = passages_of(model, list(map(at_blank, texts)))
    weights = blanks.weights(passages, by_order)
    if not by_probability:
        weights[:, PRIOR] = 0
    if candidates is None:
        rows = vocabulary_logits(blanks, passages, weights)
        if by_probability:
            return [likeliest(model, logits, topn) for logits in rows]
        return [best_words(model.words, logits, topn, model.twins) for logits in rows]

    results = []
    for passage, weight, words in zip(passages, weights, candidates, strict=True):
        logits = candidate_logits(model, blanks, passage, weight, words)
        results.append(best_words(words, _softmax(logits) if by_probability else logits, topn))
    return results


def predict_next(
    model: ScoredVectors,
    blanks: Blanks,
    histories: Sequence[Text],
    *,
    topn: int | None,
    exclude_seen: bool,
) -> list[Ranked]:
    """See `Embeddings.predict_next`."""
    seen = words_of(model, histories)
    passages = passages_of(model, [Gap(history, after=[]) for history in histories])
    weights = blanks.weights(passages, by_order=True)
    reliances = weights[:, LAST_TOKEN].clip(LEAST_RELIANCE, 1).tolist()
    rows = vocabulary_logits(blanks, passages, weights)
    results = []
    for words, logits, reliance in zip(seen, rows, reliances, strict=True):
        codes = codes_of(model, words) if exclude_seen else []
        without = [code - FIRST_WORD for code in codes if code >= FIRST_WORD]
        chances = _next_chances(logits, blanks.log_prior, reliance)
        results.append(likeliest(model, np.log(chances), topn, without))
    return results


def _next_chances(logits: np.ndarray, log_prior: np.ndarray, reliance: float) -> np.ndarray:
    """The blank's probabilities, mixed with those of a history that only sometimes matters.

    A fitted weight below 1 can mean that a history always says a little, as the blank has it. Or it
    says all that its scores claim in that share of cases, `reliance`, and nothing in the others, as
    when a customer either goes on or turns to something new. The two agree at a weight of 1.
    """
    relying = _softmax(log_prior + (logits - log_prior) / reliance)
    either = reliance * relying + (1 - reliance) * np.exp(log_prior)
    return (1 - MIXED_SHARE) * _softmax(logits) + MIXED_SHARE * either


def vocabulary_logits(
    blanks: Blanks, passages: np.ndarray, weights: np.ndarray
) -> Iterator[np.ndarray]:
    """Those of every word, for each blank in turn."""
    for block in row_blocks(len(passages), max(1, CELLS_AT_ONCE // len(blanks.log_prior))):
        yield from blanks.logits(passages[block], weights[block], slice(None))


def candidate_logits(
    model: ScoredVectors, blanks: Blanks, passage: np.ndarray, weights: np.ndarray, words: list[str]
) -> np.ndarray:
    """A candidate's first word meets what stands before the blank, and its last what is after."""
    readings = [_reading(model, blanks, word) for word in words]
    found = [reading for reading in readings if reading is not None]
    firsts = np.array([reading.rows[0] for reading in found], int)
    lasts = np.array([reading.rows[-1] for reading in found], int)
    fits = blanks.logits(passage[None], (weights * FIRST_WORD_SHARES)[None], firsts)[0]
    fits += blanks.logits(passage[None], (weights * LAST_WORD_SHARES)[None], lasts)[0]
    fits = np.minimum(fits, fits * [reading.likeness for reading in found])

    logits = np.full(len(words), -np.inf)
    log_prior = np.array([reading.log_prior for reading in found])
    logits[[reading is not None for reading in readings]] = weights[PRIOR] * log_prior + fits
    return logits


def _reading(model: ScoredVectors, blanks: Blanks, word: str) -> Reading | None:
    """With subwords, an unknown word is rarer than any known, and is read as its nearest."""
    rows = known_rows(model, word)
    if rows:
        log_prior = float(blanks.log_prior[rows].sum())
        if model.order is not None and len(rows) > 1:
            inner = model.order.word_scores(np.array(rows[1:]), np.array(rows[:-1]), offset=1)
            log_prior += float(inner.sum())
        return Reading(rows, log_prior, likeness=1.0)
    if model.subwords and model[word].any():
        ((nearest, cosine),) = model.most_similar(model[word], topn=1)
        log_prior = float(blanks.log_prior.min()) - UNSEEN_RARITY
        return Reading([model.vocabulary.row(nearest)], log_prior, likeness=max(cosine, 0) ** 2)
    return None


def known_rows(model: ScoredVectors, word: str) -> list[int]:
    """That of a word, or those of its tokens, as for "New York". Empty unless all are known."""
    row = known_row(model, word)
    if row is not None:
        return [row]
    rows = [model.vocabulary.find(token) for token in model.tokenize(word)]
    known = [row for row in rows if row is not None]
    return known if len(known) == len(rows) else []


def known_row(model: ScoredVectors, word: str) -> int | None:
    """That of a word or, in a model of lemmas, of its lemma."""
    row = model.vocabulary.find(word)
    if row is None:
        (lemma,) = model.tokenizer.lemmatised([model.vocabulary.normalise(word)])
        return model.vocabulary.find(lemma)
    return row


def likeliest(
    model: ScoredVectors, logits: np.ndarray, topn: int | None, without: Sequence[int] = ()
) -> Ranked:
    """With their probabilities among the words that are not left out."""
    left_out = {*without, *model.twins}
    logits[list(left_out)] = -np.inf
    return best_words(model.words, _softmax(logits), topn, left_out)


def best_words(
    words: Sequence[str], values: np.ndarray, topn: int | None, without: Collection[int] = ()
) -> Ranked:
    """Ties keep the order of `words`. Only the best are sorted."""
    wanted = len(words) if topn is None else min(len(words), topn + len(without))
    if not wanted:
        return []
    best = np.flatnonzero(values >= np.partition(values, -wanted)[-wanted])
    best = best[np.argsort(-values[best], kind="stable")].tolist()
    return [(words[row], float(values[row])) for row in best if row not in without][:topn]


def _softmax(logits: np.ndarray) -> np.ndarray:
    """In float64, so that an unlikely word still beats an impossible one. All zeros if all are."""
    if not np.isfinite(logits).any():
        return np.zeros(len(logits))
    return np.exp(log_softmax(logits[None].astype(np.float64))[0])
