"""A trained model."""

import dataclasses
import functools
import shlex
from typing import Any, Self

import numpy as np

from hilbert_tf.arrays import unit
from hilbert_tf.bilm.language_model import LANGUAGE_MODEL, LanguageModel
from hilbert_tf.composition.composer import composer_of, part_vectors
from hilbert_tf.corpus.labels import group_number
from hilbert_tf.counts.grouping import GROUPS
from hilbert_tf.errors import HilbertError
from hilbert_tf.groups.shifts import Shifts
from hilbert_tf.io import storage
from hilbert_tf.log import logger
from hilbert_tf.model.pooling import Pooling, fit_pooling
from hilbert_tf.model.queries.selection import Row, UsualAmong, selection_row, word_profile
from hilbert_tf.model.scored_vectors import ScoredVectors
from hilbert_tf.model.tables import Rows
from hilbert_tf.model.word_vectors import MODES, Words, in_step
from hilbert_tf.options import check_choice
from hilbert_tf.runtime.backend import backend_name, start_tensorflow
from hilbert_tf.text.tokenizer import Tokenizer
from hilbert_tf.text.values import listed_words
from hilbert_tf.text.vocabulary import Vocabulary

ASSETS = "assets.extra"
MODEL_FORMAT = storage.FolderFormat("model", version=2, metadata_file=f"{ASSETS}/metadata.json")

TOPN, AMONG = 5, UsualAmong(2000)  # the paper's selection tables
NEIGHBOURS = 10


class Embeddings(ScoredVectors):
    """A covector and a vector for each word, whose product estimates PMI.

    The context is the word whose covector is used, and the focal word the one whose vector is.

    Attributes:
        tables: Every learnt array.
        metadata: The options of counting and training, and how the default word vector is made.
        relations: The names of the relations; empty if untyped.
        context: What was counted: "symmetric", "right", and so on.
        score_name: The `--model` that was trained: "dual", "typed", and so on.
        covector_share: The default word vector starts from vector + covector_share * covector.
        estimates: What the objective's own score estimates.
        gives_pmi: Whether `score` converts that to PMI.
        shifts: How words move between groups, if it was trained with `group_by`.
        language_model: The LSTMs of `--model=bilm`, which `layers.ContextualEmbedding` runs.
    """

    shifts: Shifts | None = None
    language_model: LanguageModel | None = None

    @property
    def groups(self) -> list[str]:
        """The labels of `group_by`, in order."""
        return list(self.shifts.labels) if self.shifts else []

    def group(self, label: str | float) -> "Embeddings":
        """The model of one group. Its words, covectors and space are those of every other."""
        number = group_number(self.groups, label)
        assert self.shifts
        tables = self.shifts.tables(
            self.tables.with_pooling(self.pooling), self.word_vectors, number
        )
        metadata = {name: value for name, value in self.metadata.items() if name != "run"}
        metadata["training"] = {**metadata["training"], "model": "dual"}
        return Embeddings(self.words, tables, metadata | {"group": self.groups[number]})

    @functools.cached_property
    def tokenizer(self) -> Tokenizer:
        """What split the corpus."""
        return Tokenizer.from_options(self.metadata["counts"], self.words)

    @functools.cached_property
    def pooling(self) -> Pooling:
        """The weights, centre and map of `encode`: the model's own, or else fitted to its words."""
        tables = self.tables
        weights, centre, to = tables.text_weights, tables.text_centre, tables.text_map
        if weights is None or centre is None or to is None:
            return fit_pooling(self.words, self.word_vectors, self.frequencies)
        return Pooling(weights, centre, to)

    def selection_table(
        self,
        words: Words,
        topn: int = TOPN,
        among: int | None = AMONG,
        relation: str | None = None,
        rank_by: str | None = None,
    ) -> dict[str, Row]:
        """{word: {column head: its `topn` words}}, among the `among` most frequent.

        Args:
            among: If it is left out, "salience" ranks every word.
            rank_by: "score", "log_prob", or "salience", which is probability times PMI. The
                default is "salience" for a typed model and "score" for the others.
        """
        listed = listed_words(words)
        return {word: selection_row(self, word, topn, among, relation, rank_by) for word in listed}

    def profile(
        self, word: str, topn: int = TOPN, among: int | None = AMONG, rank_by: str | None = None
    ) -> dict[str, Row]:
        """{relation: {column head: words}} for the relations that a word takes part in most."""
        return word_profile(self, word, topn, among, rank_by)

    def compose(
        self, dependent: Words | np.ndarray, head: Words | np.ndarray, relation: str
    ) -> np.ndarray:
        """The vector of a phrase, in the space of `self[word]`, as long as its parts' mean length.

        Each part is a word or a vector, such as an earlier result. Lists of them are taken in step.
        The model must have been trained with `composition`.

        Args:
            relation: "amod", "compound", "dobj" (or "obj") or "nsubj".
        """
        composer = composer_of(self.tables, self.metadata.get("composition", []), relation)
        parts = in_step(part_vectors(self, dependent), part_vectors(self, head))
        first, second = (np.linalg.norm(part, axis=-1, keepdims=True) for part in parts)
        return composer(*map(unit, parts)) * (first + second) / 2

    def table(self, mode: str = "word") -> np.ndarray:
        """A row for each word. "concat" is the vector followed by the covector."""
        check_choice("mode", mode, MODES)
        if mode in ("word", "vector"):
            return self.word_vectors if mode == "word" else self.vectors
        if self.context_vocabulary is not self.vocabulary:
            raise HilbertError(
                f"mode {mode!r} needs a covector for each word, but those of a {self.context} "
                "model belong to its contexts. Use mode 'word' or 'vector'."
            )
        if mode == "concat":
            return np.hstack([self.vectors, self.covectors])
        return self.covectors if mode == "covector" else self.vectors + self.covectors

    def save(self, path: storage.PathLike, overwrite: bool = False, graph: bool = False) -> None:
        """Writes a folder that both `load` and `tf.saved_model.load` open.

        The second needs a graph, which is left out unless TensorFlow is Keras's backend.

        Args:
            graph: Write the graph whatever the backend, and fail if there is no TensorFlow.
        """
        own_contexts = None if self.context_vocabulary is self.vocabulary else self.contexts
        names = {"words": self.words, "contexts": own_contexts, "relations": self.relations}
        with MODEL_FORMAT.writing(path, self.metadata, overwrite) as folder:
            storage.write_json(folder / ASSETS / "vocabulary.json", names)
            self.tables.with_pooling(self.pooling).write(folder / ASSETS)
            if self.shifts:
                self.shifts.write(folder / ASSETS / GROUPS)
            if self.language_model:
                self.language_model.write(folder / ASSETS / LANGUAGE_MODEL)
            if write_graph := _graph_writer(path, graph):
                write_graph(self, folder)

    def __repr__(self) -> str:
        return f"Embeddings({len(self):,} words, dim={self.dim}, context={self.context!r})"

    def _with_table(
        self, vocabulary: Vocabulary, table: np.ndarray, frequencies: np.ndarray, pooling: Pooling
    ) -> Self:
        """For its scores, a new word takes the mean rows of its nearest old words."""
        near = [np.argsort(-(self._unit_vectors @ new))[:NEIGHBOURS] for new in table[len(self) :]]
        neighbours = np.array(near, int).reshape(-1, min(NEIGHBOURS, len(self)))
        shared = self.context_vocabulary is self.vocabulary
        tables = self.tables.with_rows(neighbours, shared).with_pooling(pooling)
        tables = dataclasses.replace(tables, word_vectors=table, frequencies=frequencies)
        metadata = {name: value for name, value in self.metadata.items() if name != "run"}
        metadata["transforms"] = [*metadata.get("transforms", []), {"added_words": len(near)}]
        contexts = None if shared else self.contexts
        grown = type(self)(vocabulary.words, tables, metadata, self.relations, contexts)
        grown.language_model = self.language_model
        return grown

    def _sides(self) -> tuple[np.ndarray, np.ndarray]:
        if self.gives_pmi and self.context_vocabulary is self.vocabulary:
            return self.covectors, self.vectors
        return super()._sides()

    def _word_vectors_at(self, rows: Rows) -> np.ndarray:
        if self.tables.word_vectors is not None:
            return self.tables.word_vectors[rows]
        centred = self.vectors[rows] - self.tables.word_centre
        if self.covector_share:
            centred += self.covector_share * self.covectors[rows]
        return centred


def _graph_writer(path: storage.PathLike, needed: bool) -> Any:
    try:
        if needed or backend_name() == "tensorflow":
            start_tensorflow()
            from hilbert_tf.export.saved_model import write_saved_model

            return write_saved_model
    except ImportError as error:
        if needed:
            raise HilbertError(
                f"A SavedModel needs TensorFlow ({error}). Run: pip install tensorflow"
            ) from None
    logger.warning(
        "The model is saved without TensorFlow's graph, which only tf.saved_model.load and Serving "
        "need. To add it, run: hilbert export --format=savedmodel --model_dir=%s",
        shlex.quote(str(path)),
    )
    return None
