"""The report's answer to "what shape is it, and can I trust it?"."""

import numpy as np

from hilbert_tf.analysis import alignment, comparison, shape
from hilbert_tf.model.transforms import shared_words
from hilbert_tf.model.word_vectors import WordVectors
from hilbert_tf.report.sections import Outline, Section, Subject, Table

MOST_POINTS = 5000
LISTED_WORDS = 15
TRANSPORTED_WORDS = 500
SECTIONS = Outline()
COMPARISONS = Outline()  # for a report of two models


@SECTIONS.add(
    "Cone",
    "A heap far from 0 means that the raw vectors all lean one way. In skip-gram the covectors "
    "lean the other way.",
)
def cones(subject: Subject, section: Section) -> None:
    rows = []
    for model, found in subject.each(section, shape.cone).items():
        with section.chart("cosine with the mean vector", "words", model) as axes:
            for name, cosines in found._asdict().items():
                if cosines is not None:
                    axes.hist(cosines, np.linspace(-1, 1, 81), alpha=0.7, label=name)
                    rows.append([model, name, float(cosines.mean())])
    section.tables.append(Table(["model", "table", "mean cosine"], rows))


@SECTIONS.add(
    "Spectrum and isotropy",
    "A flat line, and an isotropy near 1, mean that the word vectors use every direction. A few "
    "large components sway every cosine; hilbert transform --remove_top takes them out.",
)
def spectra(subject: Subject, section: Section) -> None:
    rows = []
    with section.chart("principal component", "share of the variance") as axes:
        for model, values in subject.each(section, shape.spectrum).items():
            shares = values**2 / max(np.sum(values**2), 1e-300)
            axes.semilogx(np.arange(1, len(shares) + 1), shares, label=model)
            half = int(np.searchsorted(np.cumsum(shares), 0.5)) + 1
            rows.append([model, half, shape.isotropy(subject.models[model])])
        axes.set_ylim(bottom=0)
    section.tables.append(Table(["model", "components for half the variance", "isotropy"], rows))


@SECTIONS.add(
    "Length against frequency",
    "A dot is a word. A slope means that raw dot products measure frequency as well as meaning, "
    "so compare words by cosine.",
)
def norms(subject: Subject, section: Section) -> None:
    label = "ln frequency" if subject.counts else "−ln rank of frequency"
    found = subject.each(section, lambda m: shape.norm_against_frequency(m, subject.counts))
    for model, (x, y, correlation) in found.items():
        title = f"{model}: correlation {correlation:.2f}"
        with section.chart(label, "squared length of the vector", title) as axes:
            some = np.unique(np.geomspace(1, len(x), MOST_POINTS).astype(int) - 1)
            axes.scatter(x[some], y[some], 5, alpha=0.4, lw=0, rasterized=True)


@COMPARISONS.add(
    "Stability of neighbours",
    "How many of a word's nearest neighbours both models have. If they differ only in their seed, "
    "do not interpret the neighbours of a word with a low share.",
)
def stability(subject: Subject, section: Section) -> None:
    overlap = comparison.neighbour_overlap(*subject.models.values())
    shares = np.array(list(overlap.values()))
    title = f"Mean {shares.mean():.2f}"
    with section.chart("share of 10 neighbours in common", "words", title) as axes:
        axes.hist(shares, np.linspace(-0.05, 1.05, 12), rwidth=0.9)
    with section.chart("rank of frequency", "mean share in common") as axes:
        bands = np.array_split(np.arange(len(shares)), min(20, len(shares)))
        axes.plot([band.mean() + 1 for band in bands], [shares[band].mean() for band in bands])
        axes.set_ylim(0, 1.02)
    least = sorted(overlap, key=overlap.__getitem__)[:LISTED_WORDS]
    section.tables.append(
        _neighbour_table(subject, {w: overlap[w] for w in least}, "share", "The least stable words")
    )


@COMPARISONS.add(
    "Distance between the spaces",
    "None of these depends on how either space is turned. Gromov–Wasserstein matches words by "
    "their cosines alone, without their names.",
)
def distances(subject: Subject, section: Section) -> None:
    first, second = subject.models.values()
    shared = shared_words([first, second])
    cosines = list(alignment.procrustes(first, second).cosines.values())
    transport = alignment.gromov_wasserstein(first, second, TRANSPORTED_WORDS)
    found = np.mean([word == match for word, match in transport.matches.items()])
    rows = [
        ["words in common", len(shared)],
        ["PIP distance, from 0 to 1.41", comparison.pip_distance(first, second)],
        ["mean cosine of a word with itself, after the best rotation", float(np.mean(cosines))],
        ["Gromov–Wasserstein distance", transport.distance],
        [f"share of {len(transport.matches)} words that it matches with themselves", float(found)],
    ]
    section.tables.append(Table(["measure", "value"], rows))


@COMPARISONS.add(
    "Words that moved most",
    "After the best rotation, these are furthest from themselves. The baseline is how far "
    "words of about that frequency move: a distance near it is noise. To find the words whose use "
    "differs between two corpora, train one model with --group_by.",
)
def moved(subject: Subject, section: Section) -> None:
    first, second = subject.models.values()
    words = alignment.moved_words(first, second, LISTED_WORDS)
    heads, rows, _ = _neighbour_table(subject, dict(words), "1 − cosine")
    rows = [[*row[:2], word.baseline, *row[2:]] for row, word in zip(rows, words, strict=True)]
    section.tables.append(Table([*heads[:2], "baseline", *heads[2:]], rows))


def _neighbour_table(
    subject: Subject, words: dict[str, float], head: str, summary: str = ""
) -> Table:
    def near(model: WordVectors, word: str) -> str:
        return ", ".join(other for other, _ in model.most_similar(word, topn=4))

    rows = [
        [w, value, *(near(model, w) for model in subject.models.values())]
        for w, value in words.items()
    ]
    return Table(["word", head, *(f"in {name}" for name in subject.models)], rows, summary)
