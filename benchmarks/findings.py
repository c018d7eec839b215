"""What the analyses find in some models, and what each step of the default word vector is worth."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from absl import app, flags
from scipy import stats

import hilbert_tf as ht
from benchmarks.measure import print_markdown
from hilbert_tf import analysis
from hilbert_tf.evaluation.analogy import RULES
from hilbert_tf.evaluation.details import ALL, Answers
from hilbert_tf.evaluation.suite import Suite
from hilbert_tf.training.word_vector.recipe import WordVectorOptions

_DATA = flags.DEFINE_string("data", None, "Folder with similarity and analogy.", required=True)
_COUNTS = flags.DEFINE_string("counts", None, "What the models were trained on.", required=True)
_MODELS = flags.DEFINE_list("models", None, "Ours first, then any others.", required=True)
_RESEEDED = flags.DEFINE_string("reseeded", None, "The first, with another seed.", required=True)

GOOGLE = "questions-words"
RANKS = (0, 1000, 10_000, 20_000)
STEPS = {"whitening": "whitened", "folding": "folded in", "frequency_axis": "with frequency"}
STEPS["spelling"] = "with spelling"


def findings(model: ht.WordVectors, counts: ht.Counts, suite: Suite) -> Iterator[tuple[str, float]]:
    for table, cosines in analysis.cone(model)._asdict().items():
        if cosines is not None:
            yield f"mean cosine of {table} with the mean vector", cosines.mean()
    yield "isotropy", analysis.isotropy(model)
    norms = analysis.norm_against_frequency(model, counts)
    yield "correlation of squared length with ln frequency", norms.correlation
    for name, vectors in ("", model), (" less two components", ht.transform(model, remove_top=2)):
        similarity = Suite(Path(_DATA.value, "similarity")).run(vectors)["similarity"]
        yield f"similarity{name}", similarity["mean"].score or 0
    categories = Answers(model, suite).by_category()
    for rule, result in categories[GOOGLE][ALL].items():
        yield f"Google, {rule}", result.score or 0
    for benchmark, results in categories.items():
        supports = analysis.analogy_support(counts, suite.categories[benchmark])
        deviations = [support.deviation for support in supports.values()]
        accuracies = [results[category][RULES[0]].score or 0 for category in supports]
        correlation = stats.spearmanr(deviations, accuracies).statistic
        yield f"{benchmark}: Spearman of csPMI's deviation and accuracy", correlation


def print_steps(model: ht.Embeddings, counts: ht.Counts, suite: Suite) -> None:
    tables = {"the raw vector": np.asarray(model.vectors)}
    for at, name in enumerate(["its mean with the rotated covector", *STEPS.values()]):
        later = dict.fromkeys(list(STEPS)[at:], 0.0)
        recipe = WordVectorOptions.among(model.metadata["training"] | later)
        tables[name] = recipe.make(
            vars(model.tables), counts, two_views=True, cores=counts.options.cores
        )[0]["word_vectors"]
    rows = []
    for name, table in tables.items():
        report = suite.run(ht.WordVectors(model.vocabulary, table))
        results = report["similarity"]["mean"], report["analogy"][GOOGLE], report["analogy"]["BATS"]
        rows.append([name, *(f"{result.score:.3f}" for result in results)])
    print_markdown(["", "similarity", "Google", "BATS"], rows)


def main(argv: list[str]) -> None:
    data = Path(_DATA.value)
    counts = ht.load_counts(_COUNTS.value)
    suite = Suite(data / "similarity", data / "analogy")
    ours = ht.load(_MODELS.value[0])
    found = {
        Path(path).stem: dict(findings(ht.load_vectors(path), counts, suite))
        for path in _MODELS.value
    }
    rows = [
        [key, *(f"{each[key]:.3f}" if key in each else "" for each in found.values())]
        for key in next(iter(found.values()))
    ]
    print_markdown(["", *found], rows)
    shares = list(analysis.neighbour_overlap(ours, _RESEEDED.value, among=RANKS[-1]).values())
    print("\nShare of ten neighbours kept across seeds, by rank of frequency:")
    for first, last in itertools.pairwise(RANKS):
        print(f"{first + 1:,} to {last:,}: {np.mean(shares[first:last]):.2f}")
    print(f"Recommended dimension: {analysis.recommend_dimension(counts).best}\n")
    print_steps(ours, counts, suite)


if __name__ == "__main__":
    app.run(main)
