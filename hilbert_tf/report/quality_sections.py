"""The report's answer to "is it any good?"."""

from typing import Any

import numpy as np

from hilbert_tf.analysis import dimension, fit
from hilbert_tf.errors import HilbertError
from hilbert_tf.evaluation.analogy import RULES
from hilbert_tf.evaluation.details import ALL, bootstrap_intervals, paired_test
from hilbert_tf.report.sections import Outline, Section, Subject, Table, needed

POINTS_A_BAND = 1500
SECTIONS = Outline()


@SECTIONS.add(
    "Benchmarks",
    "A dot is a score, and its line is a 95% bootstrap interval. Between two models, trust a lead "
    "whose p is below 0.05.",
)
def benchmarks(subject: Subject, section: Section) -> None:
    found = {name: bootstrap_intervals(answers) for name, answers in subject.answers.items()}
    names = list(dict.fromkeys(name for intervals in found.values() for name in intervals))
    if not names:
        raise HilbertError("The model knows too few of the benchmarks' words to be scored.")
    with section.chart("score", "", height=1.2 + 0.25 * len(names)) as axes:
        for number, (model, intervals) in enumerate(found.items()):
            score, low, high, _ = np.array(list(intervals.values())).reshape(-1, 4).T
            places = np.array([names.index(name) for name in intervals]) + 0.25 * number
            axes.hlines(places, low, high, color=f"C{number}")
            axes.plot(score, places, "o", color=f"C{number}", markersize=4, label=model)
        axes.set_yticks(range(len(names)), [name[-22:] for name in names])
        axes.invert_yaxis()
    rows = [[name, model, *i] for model, each in found.items() for name, i in each.items()]
    heads = ["benchmark", "model", "score", "low", "high", "items known"]
    section.tables.append(Table(heads, sorted(rows), "The figures"))
    if len(found) == 2:
        first, second = subject.answers.values()
        tests = [[name, *test] for name, test in paired_test(first, second).items()]
        heads = ["benchmark", f"lead of {next(iter(found))}", "low", "high", "p", "items"]
        section.tables.append(Table(heads, tests))


@SECTIONS.add(
    "Analogies, rule by rule",
    "The offset earns only what the first two bars add to the last, which ignores it. With any "
    "word allowed, the answer is often one of the question's own.",
)
def analogy_rules(subject: Subject, section: Section) -> None:
    for benchmark in subject.analogies:
        found = {name: each.by_category()[benchmark] for name, each in subject.answers.items()}
        with section.chart("accuracy", "", benchmark, height=2.6) as axes:
            for number, (model, categories) in enumerate(found.items()):
                scores = [result.score or 0 for result in categories[ALL].values()]
                axes.barh(np.arange(len(RULES)) + 0.4 * number, scores, 0.4, label=model)
            axes.set_yticks(range(len(RULES)), RULES)
            axes.invert_yaxis()
        for model, categories in found.items():
            rows = [
                [category, *(r.score for r in results.values()), results[RULES[0]].covered]
                for category, results in categories.items()
            ]
            heads = ["category", *RULES, "questions known"]
            section.tables.append(Table(heads, rows, f"{benchmark} by category: {model}"))


@SECTIONS.add(
    "Analogies that the counts support",
    "A dot is a category. Its offsets can be parallel only if its pairs have about equal csPMI, "
    "so those on the left should be the easier ones.",
)
def supported_analogies(subject: Subject, section: Section) -> None:
    counts = needed(subject.counts, "counts", "--counts")
    categories = subject.analogies
    accuracies = next(iter(subject.answers.values())).by_category()
    rows: list[list[Any]] = []
    with section.chart("deviation of csPMI", "3CosMul accuracy") as axes:
        for benchmark, each in categories.items():
            found = [
                [name, support.deviation, score, support.mean, f"{support.seen} of {support.pairs}"]
                for name, support in fit.analogy_support(counts, each).items()
                if (score := accuracies[benchmark][name][RULES[0]].score) is not None
            ]
            axes.plot([row[1] for row in found], [row[2] for row in found], "o", label=benchmark)
            rows += found
        if not rows:
            raise HilbertError("No category has three pairs that the counts have seen together.")
    heads = ["category", "deviation", "accuracy", "mean csPMI", "pairs seen"]
    section.tables.append(Table(heads, sorted(rows, key=lambda row: row[1]), "By category"))


@SECTIONS.add(
    "Training curve",
    "The loss should fall and level out. If it still falls steeply at the end, train for more "
    "--steps.",
)
def training(subject: Subject, section: Section) -> None:
    for model, curve in subject.each(section, fit.training_curve).items():
        with section.chart("step", "loss", model) as axes:
            axes.plot(*curve.T)


@SECTIONS.add(
    "Fit to PMI",
    "A dot is a pair seen at least five times, coloured by its focal word's rank of frequency. A "
    "perfect fit lies on the line; rare words are shrunk below it on purpose.",
)
def fit_to_pmi(subject: Subject, section: Section) -> None:
    counts = needed(subject.counts, "counts", "--counts")
    rows = []
    for model, bands in subject.each(section, lambda m: fit.pmi_fit(m, counts)).items():
        with section.chart("true PMI", "learnt score", model) as axes:
            for band in bands:
                ranks = f"{band.first:,} to {band.last:,}"
                some = slice(None, None, len(band.pmi) // POINTS_A_BAND + 1)
                points = band.pmi[some], band.score[some]
                axes.scatter(*points, 4, alpha=0.5, lw=0, label=ranks, rasterized=True)
                rows.append([model, ranks, band.correlation, band.bias, band.error, len(band.pmi)])
            axes.axline((0, 0), slope=1, color="black", linewidth=0.8)
    heads = ["model", "ranks of frequency", "correlation", "bias", "error", "pairs"]
    section.tables.append(Table(heads, rows))


@SECTIONS.add(
    "Held-out likelihood",
    "The mean of ln p(context | focal word) on new text. The gain over frequency alone is what "
    "the model has learnt, in nats a pair.",
)
def likelihood(subject: Subject, section: Section) -> None:
    counts = needed(subject.held_out, "counts of text that the model has not seen", "--held_out")
    found = subject.each(section, lambda model: fit.held_out_likelihood(model, counts))
    rows = [[name, *each, each.model - each.frequency_alone] for name, each in found.items()]
    section.tables.append(Table(["model", "by the model", "by frequency alone", "gain"], rows))


@SECTIONS.add(
    "How many dimensions?",
    "Left of the lowest point the vectors miss signal, and right of it they learn noise. It is "
    "for the 2,000 most frequent words, and a larger vocabulary needs more.",
)
def best_dimension(subject: Subject, section: Section) -> None:
    found = dimension.recommend_dimension(needed(subject.counts, "counts", "--counts"))
    with section.chart("dimensions", "PIP loss", f"Least at {found.best}") as axes:
        losses = found.losses[: max(4 * found.best, 10)]
        axes.plot(np.arange(1, len(losses) + 1), losses)
        axes.axvline(found.best, color="black", linewidth=0.8)
