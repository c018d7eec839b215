"""How two models differ."""

import numpy as np

from hilbert_tf.analysis import alignment, comparison
from hilbert_tf.errors import HilbertError
from hilbert_tf.evaluation.details import paired_test
from hilbert_tf.model.transforms import shared_words
from hilbert_tf.report.sections import Cell, Figure, Outline, Section, Series, Table, Words
from hilbert_tf.report.subject import Subject

LISTED_WORDS = 15
NEIGHBOURS = 10
BANDS = 20
TRANSPORTED_WORDS = 500
SIGNIFICANT = 0.05
CLOSE_COSINE = 0.8

SECTIONS = Outline()


@SECTIONS.add(
    "Which scores better?",
    "Both are scored on the items that both know. Trust a lead whose p is below 0.05.",
)
def leads(subject: Subject, section: Section) -> None:
    first, second = subject.models
    tests = paired_test(subject.answers[first], subject.answers[second])
    if not tests:
        raise HilbertError("The models have too few of the benchmarks' words in common.")
    sure = [test.lead for test in tests.values() if test.p_value < SIGNIFICANT]
    ahead = sum(lead > 0 for lead in sure)
    section.verdicts.append(
        f"{first} is surely ahead on {ahead} of the {len(tests)} files, and {second} on "
        f"{len(sure) - ahead}."
    )
    heads = ["File", "Lead", "Low", "High", "p", "Items"]
    rows: list[list[Cell]] = [[name, *test] for name, test in tests.items()]
    section.tables.append(Table(f"The lead of {first}", heads, rows))


@SECTIONS.add(
    "Do they give a word the same neighbours?",
    "If the models differ only in their seed, do not read much into the neighbours of a word with "
    "a low share.",
)
def stability(subject: Subject, section: Section) -> None:
    overlap = comparison.neighbour_overlap(*subject.models.values(), topn=NEIGHBOURS)
    shares = np.array(list(overlap.values()))
    section.verdicts.append(f"They share {shares.mean():.0%} of a word's nearest words on average.")
    words = np.bincount(np.rint(NEIGHBOURS * shares).astype(int), minlength=NEIGHBOURS + 1)
    series = [Series.of("words", "bars", range(len(words)), words)]
    section.figures.append(Figure("Neighbours in common", "of the ten nearest", "words", series))

    bands = np.array_split(np.arange(len(shares)), min(BANDS, len(shares)))
    ranks = [band.mean() + 1 for band in bands]
    series = [Series.of("share", "line", ranks, [shares[band].mean() for band in bands])]
    section.figures.append(
        Figure("Agreement by frequency", "rank of frequency", "share", series, y_range=(0, 1))
    )
    least = sorted(overlap, key=overlap.__getitem__)[:LISTED_WORDS]
    rows: list[list[Cell]] = [
        [Words([word]), overlap[word], *_neighbours(subject, word)] for word in least
    ]
    heads = ["Word", "Share", *(f"In {name}" for name in subject.models)]
    section.tables.append(Table("The least stable words", heads, rows, is_folded=True))


@SECTIONS.add(
    "How far apart are the spaces?",
    "None of these depends on how either space is turned. Gromov–Wasserstein matches words by "
    "their cosines alone, without their names.",
)
def distances(subject: Subject, section: Section) -> None:
    first, second = subject.models.values()
    shared = shared_words([first, second])
    cosine = float(np.mean(list(alignment.procrustes(first, second).cosines.values())))
    rows: list[list[Cell]] = [
        ["PIP distance, from 0 to 1.41", comparison.pip_distance(first, second)],
        ["Mean cosine of a word with itself, after the best rotation", cosine],
    ]
    transport = section.attempt(
        lambda: alignment.gromov_wasserstein(first, second, TRANSPORTED_WORDS)
    )
    if transport is not None:
        found = float(np.mean([word == match for word, match in transport.matches.items()]))
        rows.append(["Gromov–Wasserstein distance", transport.distance])
        rows.append([f"Share of {len(transport.matches)} words that it matches rightly", found])
    answer = "close" if cosine >= CLOSE_COSINE else "far apart"
    section.verdicts.append(
        f"They have {len(shared):,} words in common, and are {answer}: turned to match, a word has "
        f"a cosine of {cosine:.2f} with itself."
    )
    section.tables.append(Table("Distances", ["Measure", "Value"], rows))


@SECTIONS.add(
    "Which words moved most?",
    "After the best rotation, these are furthest from themselves. “Usual” is how far words of "
    "about that frequency move: a distance near it is noise. To find the words whose use differs "
    "between two corpora, train one model with --group_by.",
)
def moved(subject: Subject, section: Section) -> None:
    first, second = subject.models.values()
    found = alignment.moved_words(first, second, LISTED_WORDS)
    rows: list[list[Cell]] = []
    clear = 0
    for each in found:
        word, distance = each
        rows.append([Words([word]), distance, each.baseline, *_neighbours(subject, word)])
        clear += distance > 2 * each.baseline + 1e-6
    section.verdicts.append(f"{clear} of these {len(rows)} moved over twice as far as is usual.")
    heads = ["Word", "Distance", "Usual", *(f"In {name}" for name in subject.models)]
    section.tables.append(Table("Words that moved most", heads, rows))


def _neighbours(subject: Subject, word: str) -> list[Words]:
    return [
        Words(other for other, _ in model.most_similar(word, topn=4))
        for model in subject.models.values()
    ]
