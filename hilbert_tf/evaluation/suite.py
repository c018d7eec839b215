"""Running sets of benchmark files on a model."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from hilbert_tf.counts.table import Counts
from hilbert_tf.errors import HilbertError
from hilbert_tf.evaluation.analogy import score_analogies
from hilbert_tf.evaluation.analogy_files import Analogy, read_categories
from hilbert_tf.evaluation.completion import score_completion
from hilbert_tf.evaluation.completion_files import read_completion
from hilbert_tf.evaluation.entailment import read_entailments, score_entailment
from hilbert_tf.evaluation.lookup import CaselessVectors
from hilbert_tf.evaluation.next_item import read_sequences, score_next
from hilbert_tf.evaluation.preference import relation_of, score_preference
from hilbert_tf.evaluation.rated_pairs import RatedPair, read_rated_pairs
from hilbert_tf.evaluation.result import Result, mean_result
from hilbert_tf.evaluation.similarity import score_similarity
from hilbert_tf.evaluation.substitution import is_companion, read_uses, score_substitution
from hilbert_tf.evaluation.texts import (
    Collection,
    read_collection,
    score_retrieval,
    score_sentences,
)
from hilbert_tf.io.files import plain_name
from hilbert_tf.io.finding import find_files
from hilbert_tf.io.storage import PathLike
from hilbert_tf.log import logger
from hilbert_tf.model.embeddings import Embeddings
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
    substitution: Sources = (),
    completion: Sources = (),
    next: Sources = (),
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
        substitution: Files, folders or globs of words in texts, with their substitutes.
        completion: The same, of texts with a blank and its answer, or of running text.
        next: The same, of sequences whose last item is to be predicted.

    Returns:
        {task: {benchmark: Result}}, for each task that has files. A benchmark is named after its
        file. Several files of rated pairs also get a "mean". Files in the layout of BATS are
        pooled, as "BATS".

    Raises:
        HilbertError: If there are no files, or one is missing or malformed.
    """
    suite = Suite(
        similarity,
        analogy,
        preference,
        entailment,
        sentences,
        retrieval,
        substitution,
        completion,
        next,
    )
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
        substitution: Sources = (),
        completion: Sources = (),
        next: Sources = (),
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
        use_files = [file for file in find_files(substitution) if not is_companion(file)]
        self._uses = {name: read_uses(file) for name, file in _named_files(use_files).items()}
        self._blanks = {
            name: read_completion(file) for name, file in _named_files(completion).items()
        }
        self._sequences = {name: read_sequences(file) for name, file in _named_files(next).items()}
        of_words = self.rated or self.questions or self.plausible or self._entailed
        of_order = self._uses or self._blanks or self._sequences
        if not (of_words or self._sentences or self._collections or of_order):
            raise HilbertError(
                "There is nothing to evaluate on. Pass --similarity, --analogy, --preference, "
                "--entailment, --sentences, --retrieval, --substitution, --completion or --next."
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
        report["substitution"] = {}
        for name, uses in self._uses.items():
            report["substitution"] |= score_substitution(model, name, uses)
        report["completion"] = self._completion(model)
        report["next"] = self._next(model)
        return {task: results for task, results in report.items() if results}

    def preference(self, source: WordVectors | Counts) -> dict[str, Result]:
        """Selectional preference of a model or, as a baseline, of raw counts."""
        results = {
            name: score_preference(source, given.relation, given.pairs)
            for name, given in self.plausible.items()
        }
        return _with_mean(results)

    def _completion(self, model: WordVectors) -> dict[str, Result]:
        results: dict[str, Result] = {}
        for name, given in self._blanks.items():
            if isinstance(model, Embeddings) and _knows_topics(model):
                results |= score_completion(model, name, given)
            else:
                logger.warning(
                    "%r has no score on %s, which needs a model of windows.", model, name
                )
                results[name] = Result(None, 0, len(given.questions or given.running_text))
        return results

    def _next(self, model: WordVectors) -> dict[str, Result]:
        results: dict[str, Result] = {}
        for name, sequences in self._sequences.items():
            if isinstance(model, Embeddings) and model.offsets:
                results |= score_next(model, name, sequences)
            else:
                message = "%r has no score on %s. For word order, train again without --noorder."
                logger.warning(message, model, name)
                results[name] = Result(None, 0, len(sequences))
        return results


def _knows_topics(model: Embeddings) -> bool:
    """Whether `fill` can rank by topic."""
    return model.gives_pmi and not model.relations and model.context_vocabulary is model.vocabulary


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
