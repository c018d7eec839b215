"""The report's answer to "what is this?", and the checks that need nothing but the model."""

from collections.abc import Iterator

import numpy as np

from hilbert_tf.arrays import unit
from hilbert_tf.counts.codes import EDGE, OTHER
from hilbert_tf.groups.passages import FEWEST_DOCUMENTS
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.word_vectors import WordVectors
from hilbert_tf.report.packing import Data
from hilbert_tf.report.related_forms import SHORTEST_STEM, is_of_letters, width
from hilbert_tf.report.sections import Check, Table, Words

LITTLE_TEXT = 1_000_000  # tokens
LEAST_COVERAGE = 0.85
ENOUGH_USES = 50
FEWEST_WELL_USED = 1000  # words
MOST_MEAN_COSINE = 0.5
COMMON_WORDS = 5000
SAMPLED_RANKS = 200, 400, 800, 1600, 3200, 6400

_LEARNT_FROM = {
    "symmetric": "the words within {window} places on either side",
    "right": "the next {window} words",
    "left": "the {window} words before",
    "dependency": "the words that it is linked to in a parse",
    "labelled": "the words that it is linked to in a parse, with their relations",
    "typed": "the words that it is linked to in a parse, relation by relation",
    "document": "the lines that it is in",
    "pairs": "the pairs that it is in",
}


def summary(model: WordVectors) -> Data:
    """What the model is, as a sentence and as named facts."""
    facts = {"Words it knows": f"{len(model):,}", "Numbers a word": f"{model.dim:,}"}
    sentence = f"A model of {len(model):,} words"
    tokens = corpus_size(model)
    if tokens is not None:
        share = coverage(model)
        at_least = "at least " if share is None else ""
        sentence += f", learnt from a text of {at_least}{_rounded(tokens)} words"
        facts["Words of text"] = f"{at_least}{tokens:,}"
        facts["Share of the text it knows"] = "not recorded" if share is None else f"{share:.1%}"
    language = None
    if isinstance(model, Embeddings) and model.context != "none":
        counting = model.metadata["counts"]
        if model.context in _LEARNT_FROM:
            source = _LEARNT_FROM[model.context].format(window=counting.get("window", "few"))
            facts["A word is known by"] = source
        facts["Knows word order"] = "yes" if model.offsets else "no"
        if model.groups:
            facts["Groups"] = f"{len(model.groups):,}"
        if "objective" in model.metadata.get("training", {}):
            facts["Method"] = f"{model.metadata['training']['objective']}, {model.score_name}"
        if counting.get("tokenizer") != "whitespace" and model.context != "pairs":
            language = counting.get("language")
    if model.geometry:
        facts["Map and shape"] = "of its points, taken as plain vectors"
    return {"sentence": f"{sentence}.", "facts": list(facts.items()), "language": language}


def coverage(model: WordVectors) -> float | None:
    """The share of the corpus's tokens that the vocabulary holds. Only word order records it."""
    if not isinstance(model, Embeddings) or model.order is None:
        return None
    shares = np.exp(model.order.log_prior.astype(np.float64))
    return float(1 - shares[OTHER] / (shares.sum() - shares[EDGE]))


def corpus_size(model: WordVectors) -> int | None:
    """In tokens. Where `coverage` is unknown, only those of the vocabulary count."""
    if not model.knows_frequencies:
        return None
    return round(float(model.frequencies.sum()) / (coverage(model) or 1))


def checks(model: WordVectors) -> Iterator[Check]:
    tokens = corpus_size(model)
    if tokens is not None:
        yield _text_check(tokens, int(np.count_nonzero(model.frequencies >= ENOUGH_USES)), model)
    share = coverage(model)
    if share is not None:
        finding = f"The model knows {share:.1%} of the words that it read."
        if share < LEAST_COVERAGE:
            finding += " It skipped the rest. Raise --vocab_size, or check how the text was split."
        yield Check("Coverage", share >= LEAST_COVERAGE, finding)
    if len(model) > 1 and not model.geometry:
        yield _spread_check(model)
    if isinstance(model, Embeddings) and model.shifts is not None:
        yield _groups_check(model)


def samples(model: WordVectors, title: str) -> Table:
    """Words that are chosen by rank alone, so that they flatter nothing."""
    words = model.words
    scale = min(1, len(words) / (2 * SAMPLED_RANKS[-1]))
    chosen = []
    for rank in SAMPLED_RANKS:
        later = words[int(rank * scale) :]
        plain = (word for word in later if is_of_letters(word) and width(word) >= SHORTEST_STEM)
        chosen.append(next((word for word in plain if word not in chosen), later[0]))
    rows = [
        [Words([word]), Words(other for other, _ in model.most_similar(word, topn=5))]
        for word in dict.fromkeys(chosen)
        if model.geometry or model[word].any()
    ]
    return Table(title, ["Word", "Used most like it"], rows)


def _text_check(tokens: int, well_used: int, model: WordVectors) -> Check:
    finding = (
        f"{well_used:,} of the {len(model):,} words occur {ENOUGH_USES} times or more. What is "
        "said of rarer words is less sure."
    )
    if well_used == len(model):
        finding = f"Each of the {len(model):,} words occurs {ENOUGH_USES} times or more."
    is_enough = tokens >= LITTLE_TEXT or well_used >= FEWEST_WELL_USED
    if not is_enough:
        finding = (
            f"{_rounded(tokens)} words is little text. {finding} More text, or --start_from a "
            "larger model, would help."
        )
    return Check("Amount of text", is_enough, finding)


def _spread_check(model: WordVectors) -> Check:
    directions = unit(model.word_vectors[:COMMON_WORDS].astype(np.float64))
    total = directions.sum(axis=0)
    pairs = len(directions) * (len(directions) - 1)
    mean_cosine = (total @ total - np.sum(directions**2)) / pairs
    finding = f"Two words picked at random have a similarity of {mean_cosine:z.2f}."
    if mean_cosine <= MOST_MEAN_COSINE:
        return Check("Words are told apart", True, f"{finding} Unrelated is 0, and the same is 1.")
    finding += (
        " It should be near 0: here all words look alike. Try hilbert transform --remove_top."
    )
    return Check("Words are told apart", False, finding)


def _groups_check(model: Embeddings) -> Check:
    shifts = model.shifts
    assert shifts is not None
    _, groups = np.nonzero(np.isfinite(shifts.noise))
    thin = len(shifts.labels) - len(np.unique(groups[shifts.testable]))
    if not thin:
        return Check("Groups", True, "Every group has enough documents to tell change from chance.")
    finding = (
        f"{thin:,} of the {len(shifts.labels):,} groups have too little text to tell change from "
        f"chance. That takes {FEWEST_DOCUMENTS} documents or more: make the groups wider."
    )
    return Check("Groups", False, finding)


def _rounded(count: int) -> str:
    for size, name in (10**9, "billion"), (10**6, "million"):
        if count >= size:
            return f"{float(f'{count / size:.2g}'):g} {name}"
    return f"{count:,}"
