"""For experts: the shape of the space."""

import numpy as np

from hilbert_tf.analysis import shape
from hilbert_tf.report.sections import Cell, Figure, Outline, Section, Series, Table
from hilbert_tf.report.subject import Subject

MOST_POINTS = 1500
NARROW_CONE = 0.5  # the mean cosine
DOMINANT = 0.1  # a component's share of the variance, if it is also thrice an even share
STRONG_CORRELATION = 0.5

SECTIONS = Outline()


@SECTIONS.add(
    "Do the vectors use every direction?",
    "The flatter the line, the more evenly they do. A few large directions would sway every "
    "similarity. Evenness runs from 0 to 1, and is Mu and Viswanath's measure.",
)
def spectra(subject: Subject, section: Section) -> None:
    figure = Figure(
        "Variance by direction", "principal component", "share of the variance", is_logarithmic=True
    )
    rows: list[list[Cell]] = []
    for name, values in subject.each(shape.spectrum, section.left_out).items():
        shares = values**2 / max(np.sum(values**2), 1e-300)
        figure.series.append(Series.of(name, "line", np.arange(1, len(shares) + 1), shares))
        half = min(int(np.searchsorted(np.cumsum(shares), 0.5)) + 1, len(shares))
        rows.append([name, half, shape.isotropy(subject.models[name])])
        largest = f"The largest of {len(shares)} directions holds {shares[0]:.1%} of the variance."
        if shares[0] > max(DOMINANT, 3 / len(shares)):
            verdict = f"No. {largest} hilbert transform --remove_top takes it out."
        else:
            verdict = f"Yes. {largest}"
        section.verdicts.append(subject.about(name, verdict))
    section.figures.append(figure)
    heads = ["Model", "Directions for half the variance", "Evenness"]
    section.tables.append(Table("Use of directions", heads, rows))


@SECTIONS.add(
    "Do the raw vectors all lean one way?",
    "A heap far from 0 means that they lie in a narrow cone. A word has a second vector for when "
    "it stands near others, its covector. In skip-gram, these lean the other way.",
)
def cones(subject: Subject, section: Section) -> None:
    edges = np.linspace(-1, 1, 81)
    for model, found in subject.each(shape.cone, section.left_out).items():
        title = subject.about(model, "Lean of the raw vectors")
        figure = Figure(title, "cosine with the mean vector", "words", x_range=(-1, 1))
        for name, cosines in found._asdict().items():
            if cosines is not None:
                words, _ = np.histogram(cosines.clip(-1, 1), edges)
                figure.series.append(Series.of(name, "line", (edges[1:] + edges[:-1]) / 2, words))
        section.figures.append(figure)
        mean = float(found.vectors.mean())
        verdict = f"No. Their mean cosine with the mean vector is {mean:.2f}."
        if mean > NARROW_CONE:
            verdict = f"Yes: the mean cosine is {mean:.2f}. Centre them before you compare them."
        section.verdicts.append(subject.about(model, verdict))


@SECTIONS.add(
    "Does a vector's length show frequency?",
    "A dot is a word. Where it does, raw dot products measure frequency as well as meaning. This "
    "page compares words by their cosine, which ignores length.",
)
def norms(subject: Subject, section: Section) -> None:
    label = "ln frequency" if subject.counts else "−ln rank of frequency"
    found = subject.each(
        lambda m: shape.norm_against_frequency(m, subject.counts), section.left_out
    )
    for model, (x, y, correlation) in found.items():
        some = np.unique(np.geomspace(1, len(x), MOST_POINTS).astype(int) - 1)
        title = subject.about(model, "Length against frequency")
        series = [Series.of("word", "cloud", x[some], y[some])]
        section.figures.append(Figure(title, label, "squared length", series))
        answer = "Yes" if abs(correlation) >= STRONG_CORRELATION else "Not along a straight line"
        verdict = f"{answer}: the correlation is {correlation:.2f}."
        section.verdicts.append(subject.about(model, verdict))
