"""The report's answer to "is it any good?": each score on its whole scale, with what to beat.

A benchmark's reference values are computed on its own items, so they suit any file.
"""

import itertools
import math
from typing import NamedTuple

import more_itertools
import numpy as np

from hilbert_tf.analysis import fit
from hilbert_tf.evaluation.analogy import RULES
from hilbert_tf.evaluation.details import ALL, Answers, Interval
from hilbert_tf.evaluation.rated_pairs import RatedPair
from hilbert_tf.evaluation.result import rank_correlation
from hilbert_tf.model.word_vectors import WordVectors
from hilbert_tf.report.related_forms import related_forms
from hilbert_tf.report.sections import Cell, Check, Figure, Outline, Range, Section, Series, Table
from hilbert_tf.report.subject import Subject, needed

USUAL_FORMS = 0.88, 0.95  # of the default models in docs/benchmarks.md
SOUND_FORMS = 0.8
LEAST_COVERAGE = 0.7
STRENGTHS = {0.6: "strongly", 0.4: "moderately", 0.2: "weakly", -math.inf: "hardly or not at all"}

SECTIONS = Outline()


class Score(NamedTuple):
    """A model on one benchmark. `baseline` is what a method that is far simpler gets.

    `spelt` of the items that were scored have a word whose vector comes from its spelling alone.
    """

    benchmark: str
    model: str
    interval: Interval
    total: int
    baseline: float
    spelt: int = 0

    @property
    def coverage(self) -> float:
        """The share of the items whose words are all in the vocabulary."""
        return max(0, self.interval.items - self.spelt) / self.total


@SECTIONS.add(
    "Does it know related words?",
    "How often a word is closer to a longer form of itself than to another word that is as "
    "common. A model's folder is scored before spelling is mixed in; a file of vectors is scored "
    "as it is, and may pass by spelling alone. This shows that a model has learnt something; it "
    "cannot rank two good ones.",
)
def forms(subject: Subject, section: Section) -> None:
    found = subject.each(related_forms, section.left_out)
    rows = []
    for name, (score, pairs) in found.items():
        stem, form = pairs[len(pairs) // 50]
        rows.append(subject.about(name, f"{score:.2f}, on {len(pairs):,} pairs"))
        finding = (
            f"It puts words such as “{stem}” and “{form}” together {score:.0%} of the time, where "
            "guessing gives 50%."
        )
        if score < SOUND_FORMS:
            finding += " That is low: the text may be too small, or may not be running text."
        section.verdicts.append(subject.about(name, finding))
        section.checks.append(
            Check(subject.about(name, "Related words"), score >= SOUND_FORMS, finding)
        )
    numbers = np.arange(len(rows))
    usual = "default models of 2 to 75 million words"
    series = [
        Series.of(usual, "range", np.tile(USUAL_FORMS, len(rows)), numbers.repeat(2)),
        Series.of("score", "dots", [each.score for each in found.values()], numbers),
    ]
    rules = {"guessing": 0.5}
    section.figures.append(
        Figure("Related words", "share right", "", series, rows, rules, x_range=(0, 1))
    )


@SECTIONS.add(
    "Does it agree with people on which words are alike?",
    "The rank correlation (Spearman's) of the model's similarities with the file's ratings: 1 is "
    "the same order, and 0 no relation. “Spelling alone” rates the same pairs by the letters that "
    "they share. Files differ much in difficulty, so compare scores only on the same file.",
)
def similarity(subject: Subject, section: Section) -> None:
    rated = subject.suite.rated if subject.suite else {}
    needed(rated or None, "rated pairs of words", "--similarity")
    scores = []
    for name in rated:
        for model, interval in _intervals(subject, section, name).items():
            baseline = _by_spelling(subject.answers[model], name)
            spelt = _spelt_pairs(subject.models[model], rated[name])
            scores.append(Score(name, model, interval, len(rated[name]), baseline, spelt))
    for model, own in more_itertools.map_reduce(scores, lambda score: score.model).items():
        mean = float(np.mean([score.interval.score for score in own]))
        strength = next(word for least, word in STRENGTHS.items() if mean >= least)
        value = f"{mean:.2f}" if len(own) == 1 else f"a mean of {mean:.2f} on {len(own)} files"
        verdict = f"It agrees {strength} with the ratings ({value}). {_coverage(own, 'pairs')}"
        section.verdicts.append(subject.about(model, verdict))
    _show(subject, section, scores, "Word similarity", "correlation", "spelling alone", (-1, 1))


@SECTIONS.add(
    "Can it solve analogies?",
    "The share of questions such as “man is to king as woman is to …?” that it gets right (by "
    "3CosMul). Guessing gets next to none. “Nearest word” ignores the first two words, and answers "
    "with the word most like the third.",
)
def analogies(subject: Subject, section: Section) -> None:
    scores = []
    for name in subject.analogies:
        for model, interval in _intervals(subject, section, name).items():
            nearest = subject.answers[model].by_category()[name][ALL][RULES[-1]]
            scores.append(Score(name, model, interval, nearest.total, nearest.score or 0.0))
    for model, own in more_itertools.map_reduce(scores, lambda score: score.model).items():
        shares = " and ".join(f"{score.interval.score:.0%} of {score.benchmark}" for score in own)
        verdict = f"It solves {shares}. {_coverage(own, 'questions')}"
        section.verdicts.append(subject.about(model, verdict))
    _show(subject, section, scores, "Analogies", "share right", "nearest word", (0, 1))


@SECTIONS.add(
    "Does it predict text that it has not seen?",
    "Given a word, how well the model predicts the words near it. The score is the share of the "
    "perplexity that it removes, beside predicting by frequency alone. Language leaves much open, "
    "so no model comes near 1.",
)
def held_out(subject: Subject, section: Section) -> None:
    counts = needed(subject.held_out, "counts of text that the model has not seen", "--held_out")
    found = subject.each(lambda model: fit.held_out_likelihood(model, counts), section.left_out)
    gains = {name: each.model - each.frequency_alone for name, each in found.items()}
    for name, gain in gains.items():
        finding = (
            f"It gives the words of new text {math.exp(gain):.2f} times the probability that "
            "frequency alone gives."
        )
        if gain <= 0:
            finding += " It has learnt its own text by heart, or the new text is of another kind."
        section.verdicts.append(subject.about(name, finding))
        section.checks.append(Check(subject.about(name, "New text"), gain > 0, finding))
    shares = [1 - math.exp(-gain) for gain in gains.values()]
    figure = Figure(
        "Predicting new text",
        "share of the perplexity removed",
        series=[Series.of("score", "dots", shares, range(len(shares)))],
        rows=[subject.about(name, f"{x:.2f}") for name, x in zip(gains, shares, strict=True)],
        rules={"frequency alone": 0},
        x_range=(min(-1, math.floor(min(shares))), 1),
    )
    section.figures.append(figure)
    rows: list[list[Cell]] = [[name, *each, gains[name]] for name, each in found.items()]
    heads = ["Model", "By the model", "By frequency alone", "Gain"]
    section.tables.append(Table("Mean log probability of a pair", heads, rows, is_folded=True))


def _intervals(subject: Subject, section: Section, benchmark: str) -> dict[str, Interval]:
    """By model. One that has no score fails a check."""
    found = {}
    for model, intervals in subject.intervals.items():
        if benchmark in intervals:
            found[model] = intervals[benchmark]
        else:
            finding = "The model knows too few of its words to be scored."
            section.checks.append(Check(subject.about(model, benchmark), False, finding))
            section.left_out.append(f"{subject.about(model, benchmark)}: {finding}")
    return found


def _spelt_pairs(model: WordVectors, pairs: list[RatedPair]) -> int:
    if not model.subwords:
        return 0
    known = {word.lower() for word in model.words}
    return sum(not {pair.first.lower(), pair.second.lower()} <= known for pair in pairs)


def _by_spelling(answers: Answers, benchmark: str) -> float:
    """The correlation of shared pairs of letters (Dice's), on the pairs that the model knows."""
    predictions = []
    for pair, value in zip(answers.suite.rated[benchmark], answers.values[benchmark], strict=True):
        if not np.isnan(value):
            one = set(itertools.pairwise(f" {pair.first.lower()} "))
            other = set(itertools.pairwise(f" {pair.second.lower()} "))
            predictions.append((2 * len(one & other) / (len(one) + len(other)), pair.rating))
    return rank_correlation(predictions, len(predictions)).score or 0.0


def _coverage(scores: list[Score], items: str) -> str:
    known = sum(score.interval.items for score in scores)
    total = sum(score.total for score in scores)
    spelt = sum(score.spelt for score in scores)
    if spelt:
        return f"In {spelt / total:.0%} of the {items}, it knows a word only by its spelling."
    return f"That is on the {known / total:.0%} of the {items} whose words it knows."


def _show(
    subject: Subject,
    section: Section,
    scores: list[Score],
    title: str,
    measure: str,
    baseline: str,
    scale: Range,
) -> None:
    if not scores:
        return
    numbers = np.arange(len(scores))
    bounds = [bound for score in scores for bound in (score.interval.low, score.interval.high)]
    series = [
        Series.of("95% interval", "range", bounds, numbers.repeat(2)),
        Series.of("score", "dots", [score.interval.score for score in scores], numbers),
        Series.of(baseline, "marks", [score.baseline for score in scores], numbers),
    ]
    labels = []
    rows: list[list[Cell]] = []
    for score in scores:
        value, low, high, items = score.interval
        label = f"{score.benchmark}: {value:.2f}, on {score.coverage:.0%} of it"
        if score.spelt:
            label = f"{score.benchmark}: {value:.2f}, {1 - score.coverage:.0%} of it by spelling"
        labels.append(subject.about(score.model, label))
        figures = [value, low, high, score.baseline, items, score.total]
        rows.append([subject.about(score.model, score.benchmark), *figures])
    rules = {"guessing": 0.0} if min(scale) < 0 else {}
    section.figures.append(Figure(title, measure, "", series, labels, rules, scale))
    heads = ["File", "Score", "Low", "High", baseline.capitalize(), "Items known", "Items"]
    section.tables.append(Table(f"{title}: the figures", heads, rows, is_folded=True))
    for model, own in more_itertools.map_reduce(scores, lambda score: score.model).items():
        section.checks.append(_check(subject.about(model, title), own, baseline))


def _check(title: str, scores: list[Score], baseline: str) -> Check:
    partial = [score for score in scores if score.coverage < LEAST_COVERAGE]
    weak = [score.benchmark for score in scores if score.interval.low <= max(score.baseline, 0)]
    faults = []
    if partial:
        shares = ", ".join(f"{score.coverage:.0%} of {score.benchmark}" for score in partial)
        is_spelt = any(score.spelt for score in partial)
        rest = "guesses the rest from spelling" if is_spelt else "is not scored on the rest"
        faults.append(f"It knows the words of only {shares}, and {rest}.")
    if weak:
        faults.append(f"On {', '.join(weak)} it is not clearly better than “{baseline}”.")
    sound = f"It knows most of the words, and does better than “{baseline}”."
    return Check(title, not faults, " ".join(faults) or sound)
