"""For experts: how the model was fitted, and what its analogies rest on."""

import numpy as np

from hilbert_tf.analysis import dimension, fit
from hilbert_tf.errors import HilbertError
from hilbert_tf.evaluation.analogy import RULES
from hilbert_tf.evaluation.details import ALL
from hilbert_tf.report.sections import Cell, Figure, Outline, Section, Series, Table
from hilbert_tf.report.subject import Subject, needed

POINTS_A_BAND = 300
LEVEL = 0.05  # the last fifth of training may take this share of the loss's whole fall
CLOSE_FIT = 0.8
FEWEST_CATEGORIES = 3

SECTIONS = Outline()


@SECTIONS.add("Did training settle?", "The loss should fall, and then level out.")
def training(subject: Subject, section: Section) -> None:
    for model, curve in subject.each(fit.training_curve, section.left_out).items():
        steps, losses = curve.T
        fall = losses[0] - losses[-1]
        late_fall = np.interp(0.8 * steps[-1], steps, losses) - losses[-1]
        change = f"The loss went from {losses[0]:.3g} to {losses[-1]:.3g}"
        if fall <= 0:
            verdict = f"No. {change}: it did not fall."
        elif late_fall > LEVEL * fall:
            verdict = f"Not quite. {change}, and was still falling. More --steps may help."
        else:
            verdict = f"Yes. {change}, and levelled out."
        section.verdicts.append(subject.about(model, verdict))
        series = [Series.of("loss", "line", steps, losses)]
        section.figures.append(
            Figure(subject.about(model, "Training curve"), "step", "loss", series)
        )


@SECTIONS.add(
    "Does it fit its own text?",
    "The model estimates how much more often two words meet than chance would have it (their PMI). "
    "A dot is a pair seen five times or more, coloured by its word's rank of frequency. Rare words "
    "are kept below the line on purpose.",
)
def fit_to_pmi(subject: Subject, section: Section) -> None:
    counts = needed(subject.counts, "counts", "--counts")
    rows: list[list[Cell]] = []
    for model, bands in subject.each(lambda m: fit.pmi_fit(m, counts), section.left_out).items():
        figure = Figure(subject.about(model, "Fit to PMI"), "counted PMI", "the model's estimate")
        for band in bands:
            ranks = f"{band.first:,} to {band.last:,}"
            some = slice(None, None, len(band.pmi) // POINTS_A_BAND + 1)
            figure.series.append(Series.of(ranks, "cloud", band.pmi[some], band.score[some]))
            figures = [band.correlation, band.bias, band.error, len(band.pmi)]
            rows.append([subject.about(model, ranks), *figures])
        pmi = np.concatenate([band.pmi for band in bands])
        ends = [pmi.min(), pmi.max()]
        figure.series.append(Series.of("a perfect fit", "line", ends, ends))
        section.figures.append(figure)
        correlation = bands[0].correlation
        answer = "Closely" if correlation >= CLOSE_FIT else "Only loosely"
        verdict = f"{answer}: the correlation is {correlation:.2f} for the most frequent words."
        section.verdicts.append(subject.about(model, verdict))
    heads = ["Ranks of frequency", "Correlation", "Bias", "Error", "Pairs"]
    section.tables.append(Table("Fit by frequency", heads, rows))


@SECTIONS.add(
    "Has it the right number of dimensions?",
    "Left of the lowest point the vectors miss signal, and right of it they learn noise. It is "
    "for the 2,000 most frequent words, and a larger vocabulary needs more.",
)
def best_dimension(subject: Subject, section: Section) -> None:
    found = dimension.recommend_dimension(needed(subject.counts, "counts", "--counts"))
    losses = found.losses[: max(4 * found.best, 10)]
    series = [Series.of("loss", "line", np.arange(1, len(losses) + 1), losses)]
    rules: dict[str, float] = {f"least at {found.best}": found.best}
    section.figures.append(Figure("Loss by dimension", "dimensions", "PIP loss", series, (), rules))
    for name, model in subject.models.items():
        answer = "About right"
        if model.dim > 2 * found.best:
            answer = "More than these words need"
        elif model.dim < found.best / 2:
            answer = "Fewer than the text could fill"
        verdict = f"{answer}: it has {model.dim}, and the counts suggest {found.best}."
        section.verdicts.append(subject.about(name, verdict))


@SECTIONS.add(
    "What do its analogies rest on?",
    "The first two words of a question earn only what the first two bars add to the last, which "
    "ignores them. With any word allowed, the answer is often one of the question's own.",
)
def analogy_rules(subject: Subject, section: Section) -> None:
    for benchmark in subject.analogies:
        for model, answers in subject.answers.items():
            categories = answers.by_category()[benchmark]
            name = subject.about(model, benchmark)
            scores = [result.score or 0.0 for result in categories[ALL].values()]
            section.verdicts.append(
                f"{name}: {scores[0]:.0%} are right, and {scores[-1]:.0%} would be without the "
                "first two words."
            )
            series = [Series.of("share right", "bars", scores, range(len(RULES)))]
            section.figures.append(
                Figure(f"{name}, rule by rule", "share right", "", series, RULES, x_range=(0, 1))
            )
            rows = [
                [category, *(r.score for r in results.values()), results[RULES[0]].covered]
                for category, results in categories.items()
            ]
            heads = ["Category", *RULES, "Questions known"]
            section.tables.append(Table(f"{name}, by category", heads, rows, is_folded=True))


@SECTIONS.add(
    "Which analogies does the text support?",
    "A dot is a category. Its offsets can be parallel only if its pairs have about equal csPMI, "
    "which is PMI plus the log of the pair's probability. So those on the left should be easier.",
)
def supported_analogies(subject: Subject, section: Section) -> None:
    counts = needed(subject.counts, "counts", "--counts")
    categories = subject.analogies
    accuracies = next(iter(subject.answers.values())).by_category()
    rows: list[list[Cell]] = []
    points = []
    for benchmark, each in categories.items():
        for name, support in fit.analogy_support(counts, each).items():
            score = accuracies[benchmark][name][RULES[0]].score
            if score is not None:
                points.append([support.deviation, score])
                seen = f"{support.seen} of {support.pairs}"
                rows.append([name, support.deviation, score, support.mean, seen])
    if not rows:
        raise HilbertError("No category has three pairs that the counts have seen together.")
    table = np.array(points)
    if len(rows) < FEWEST_CATEGORIES or not table.std(axis=0).all():
        section.verdicts.append("The categories are too few, or too alike, to show a trend.")
    else:
        correlation = np.corrcoef(table.T)[0, 1]
        answer = "are" if correlation < 0 else "are not"
        section.verdicts.append(
            f"The better supported categories {answer} the easier ones: the correlation is "
            f"{correlation:.2f}."
        )
    series = [Series("category", "dots", points)]
    section.figures.append(
        Figure("Accuracy by support", "deviation of csPMI", "share right", series, y_range=(0, 1))
    )
    heads = ["Category", "Deviation", "Share right", "Mean csPMI", "Pairs seen"]
    section.tables.append(Table("Support by category", heads, rows, is_folded=True))
