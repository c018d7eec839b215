"""Running sets of benchmark files on a model."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from hilbert_tf.counts.table import Counts
from hilbert_tf.errors import HilbertError
from hilbert_tf.evaluation.analogy import score_analogies
from hilbert_tf.evaluation.analogy_files import Analogy, read_categories
from hilbert_tf.evaluation.entailment import read_entailments, score_entailment
from hilbert_tf.evaluation.lookup import CaselessVectors
from hilbert_tf.evaluation.preference import relation_of, score_preference
from hilbert_tf.evaluation.rated_pairs import RatedPair, read_rated_pairs
from hilbert_tf.evaluation.result import Result, mean_result
from hilbert_tf.evaluation.similarity import score_similarity
from hilbert_tf.evaluation.texts import (
    Collection,
    read_collection,
    score_retrieval,
    score_sentences,
)
from hilbert_tf.io.files import plain_name
from hilbert_tf.io.finding import find_files
from hilbert_tf.io.storage import PathLike
from hilbert_tf.model.foreign.loading import Source, as_vectors
from hilbert_tf.model.word_vectors import WordVectors

Sources = PathLike | Iterable[PathLike]
Report = dict[str, dict[str, Result]]

MEAN = "mean"
BATS = "BATS"


class Preferences(NamedTuple):
    """Rated (head, dependent) pairs of one relation."""

    relation: str
    pairs: list[RatedPair]


def evaluate(
    model: Source,
    similarity: Sources = (),
    analogy: Sources = (),
    preference: Sources = (),
    entailment: Sources = (),
    sentences: Sources = (),
    retrieval: Sources = (),
) -> Report:
    """Scores a model on files of benchmarks.

    Args:
        model: A model, a model folder, or a word2vec or GloVe file.
        similarity: Files, folders or globs of rated pairs.
        analogy: The same, of analogies.
        preference: The same, of rated (head, dependent) pairs, each named after its relation.
        entailment: The same, of (specific, general) pairs with a rating or a relation.
        sentences: The same, of rated pairs of texts.
        retrieval: Folders laid out as BEIR's, or files of their qrels.

    Returns:
        {task: {benchmark: Result}}, for each task that has files. A benchmark is named after its
        file. Several files of rated pairs also get a "mean". Files in the layout of BATS are
        pooled, as "BATS".

    Raises:
        HilbertError: If there are no files, or one is missing or malformed.
    """
    suite = Suite(similarity, analogy, preference, entailment, sentences, retrieval)
    return suite.run(as_vectors(model))


class Suite:
    """Benchmark files, read and checked once, for any number of models. See `evaluate`.

    Attributes:
        rated: The pairs of each similarity benchmark.
        questions: Those of each analogy benchmark; `categories` has them by category.
    """

    def __init__(
        self,
        similarity: Sources = (),
        analogy: Sources = (),
        preference: Sources = (),
        entailment: Sources = (),
        sentences: Sources = (),
        retrieval: Sources = (),
    ) -> None:
        self.rated = {
            name: read_rated_pairs(file) for name, file in _named_files(similarity).items()
        }
        self.categories = _analogies_by_category(analogy)
        self.questions = {
            name: [analogy for analogies in categories.values() for analogy in analogies]
            for name, categories in self.categories.items()
        }
        self.plausible = {
            name.removesuffix("_annotation"): Preferences(relation_of(file), read_rated_pairs(file))
            for name, file in _named_files(preference).items()
        }
        self._entailed = {
            name: read_entailments(file) for name, file in _named_files(entailment).items()
        }
        self._sentences = {
            name: read_rated_pairs(file, sentences=True)
            for name, file in _named_files(sentences).items()
        }
        self._collections = _collections(retrieval)
        of_words = self.rated or self.questions or self.plausible or self._entailed
        if not (of_words or self._sentences or self._collections):
            raise HilbertError(
                "There is nothing to evaluate on. Pass --similarity, --analogy, --preference, "
                "--entailment, --sentences or --retrieval."
            )

    def run(self, model: WordVectors) -> Report:
        """{task: {benchmark: Result}}, for each task that has files."""
        report = {}
        if self.rated or self.questions or self._entailed:
            vectors = CaselessVectors(model)
            rated = {name: score_similarity(vectors, pairs) for name, pairs in self.rated.items()}
            report["similarity"] = _with_mean(rated)
            report["analogy"] = {
                name: score_analogies(vectors, questions)
                for name, questions in self.questions.items()
            }
            report["entailment"] = {}
            for name, given in self._entailed.items():
                report["entailment"] |= score_entailment(vectors, name, given)
        report["preference"] = self.preference(model)
        report["sentences"] = _with_mean(
            {name: score_sentences(model, pairs) for name, pairs in self._sentences.items()}
        )
        report["retrieval"] = {}
        for name, collection in self._collections.items():
            report["retrieval"] |= score_retrieval(model, name, collection)
        return {task: results for task, results in report.items() if results}

    def preference(self, source: WordVectors | Counts) -> dict[str, Result]:
        """Selectional preference of a model or, as a baseline, of raw counts."""
        results = {
            name: score_preference(source, given.relation, given.pairs)
            for name, given in self.plausible.items()
        }
        return _with_mean(results)


def _analogies_by_category(sources: Sources) -> dict[str, dict[str, list[Analogy]]]:
    benchmarks: dict[str, dict[str, list[Analogy]]] = {}
    for name, file in _named_files(sources).items():
        layout, categories = read_categories(file)
        benchmark = benchmarks.setdefault(BATS if layout == "bats" else name, {})
        for category, analogies in categories.items():
            benchmark.setdefault(category, []).extend(analogies)
    return benchmarks


def _collections(paths: Sources) -> dict[str, Collection]:
    """Each under its name, or under its path if that name is taken."""
    if isinstance(paths, str | os.PathLike):
        paths = [paths]
    collections: dict[str, Collection] = {}
    for path in paths:
        name, collection = read_collection(path)
        if name in collections:
            name = str(path)
        collections[name] = collection
    return collections


def _named_files(sources: Sources) -> dict[str, str]:
    """Each file under its bare name, or under its path where that would be ambiguous."""
    files = list(dict.fromkeys(find_files(sources)))
    names = [plain_name(file).stem for file in files]
    named = {}
    for name, file in zip(names, files, strict=True):
        is_ambiguous = name == MEAN or names.count(name) > 1
        named[file if is_ambiguous else name] = file
    return named


def _with_mean(results: dict[str, Result]) -> dict[str, Result]:
    if len(results) < 2:
        return results
    return results | {MEAN: mean_result(list(results.values()))}
