"""A trained model."""

import dataclasses
import functools
import shlex
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np

from hilbert_tf.arrays import row_blocks
from hilbert_tf.corpus.labels import group_number
from hilbert_tf.errors import HilbertError
from hilbert_tf.io import array_files, storage
from hilbert_tf.log import logger
from hilbert_tf.model import packing
from hilbert_tf.model.cut_vectors import CutVectors
from hilbert_tf.model.derived import Losses, check_nothing_is_lost, derived_metadata, lost_parts
from hilbert_tf.model.folder import ASSETS, MODEL_FORMAT, StoredModel, write_assets
from hilbert_tf.model.migrations import from_attributes, upgrade
from hilbert_tf.model.part import Change, Part
from hilbert_tf.model.pooling import Pooling
from hilbert_tf.model.queries.counted_pairs import with_counted_pairs_moved
from hilbert_tf.model.queries.plausibility import Plausibility, WindowScores
from hilbert_tf.model.queries.selection import Ranking, Row, UsualAmong, selection_row, word_profile
from hilbert_tf.model.tables import Rows, Tables
from hilbert_tf.model.text_scores import TextScores
from hilbert_tf.model.word_vectors import MODES, Values, Words, WordVectors
from hilbert_tf.options import check_choice
from hilbert_tf.runtime.backend import backend_name, start_tensorflow
from hilbert_tf.text.tokenizer import Tokenizer
from hilbert_tf.text.values import listed_words
from hilbert_tf.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from gensim.models import KeyedVectors

    from hilbert_tf.bilm.part import LanguageModel
    from hilbert_tf.composition.part import Composition
    from hilbert_tf.groups.part import Shifts

# As in the paper's selection tables.
TOPN = 5
AMONG = UsualAmong(2000)

NEIGHBOURS = 10  # the old words from which a new one takes its scores
VECTORS_AT_ONCE = 64


class Embeddings(TextScores):
    """A covector and a vector for each word, whose product estimates PMI.

    The context is the word whose covector is used, and the focal word the one whose vector is.

    Attributes:
        tables: Every learnt array.
        metadata: The options of counting and training, and how the default word vector is made.
        relations: The names of the relations; empty if untyped.
        context: What was counted: "symmetric", "right", and so on.
        symmetric: Whether the counts know no order, so that `score` is the same in both.
        score_name: The `--model` that was trained: "dual", "typed", and so on.
        estimates: What the objective's own score estimates.
        gives_pmi: Whether `score` converts that to PMI.
        parts: What the stages of training added, such as the groups, each under its name.
    """

    @property
    def shifts(self) -> "Shifts | None":
        """How words move between groups, if it was trained with `group_by`."""
        return cast("Shifts | None", self.parts.get("groups"))

    @property
    def language_model(self) -> "LanguageModel | None":
        """The LSTMs of `--model=bilm`, which `layers.ContextualEmbedding` runs."""
        return cast("LanguageModel | None", self.parts.get("language_model"))

    def with_part(self, part: Part) -> Self:
        """A model of the same tables that has this part too, in place of any of its name."""
        parts = [*self.parts.values(), part]
        return type(self)(
            self.words, self.tables, self.metadata, self.relations, self._own_contexts, parts
        )

    @property
    def groups(self) -> list[str]:
        """The labels of `group_by`, in order."""
        return list(self.shifts.labels) if self.shifts else []

    def group(self, label: str | float) -> "Embeddings":
        """The model of one group. Its words, covectors and space are those of every other.

        Raises:
            HilbertError: The model has no such group.
        """
        number = group_number(self.groups, label)
        assert self.shifts
        self.verify()
        overall = self.tables.with_pooling(self.pooling)
        tables = self.shifts.tables(overall, self.word_vectors, number)
        tables = with_counted_pairs_moved(tables, overall, self.symmetric)
        metadata = derived_metadata(self.metadata, lost=[self.shifts])
        metadata["training"] = {**metadata["training"], "model": "dual"}
        metadata["group"] = self.groups[number]
        others = [part for part in self.parts.values() if part is not self.shifts]
        return Embeddings(self.words, tables, metadata, parts=others)

    @functools.cached_property
    def tokenizer(self) -> Tokenizer:
        """What split the corpus."""
        return Tokenizer.from_options(
            self.metadata["counts"], self.words, self.metadata.get("lemmas")
        )

    @functools.cached_property
    def pooling(self) -> Pooling:
        """What makes the vectors of `encode`: the model's own, or else one fitted to its words."""
        return self.tables.pooling or self._fitted_pooling()

    def selection_table(
        self,
        words: Words,
        topn: int = TOPN,
        among: int | None = AMONG,
        relation: str | None = None,
        rank_by: str | None = None,
    ) -> dict[str, Row]:
        """The words that each word occurs with, on either side, and the words most like it.

        A symmetric model that knows word order adds the words that come next, and just before.

        >>> list(ht.load("saved_models/news").selection_table("apple")["apple"])
        ['comes after', 'comes before', 'similar']

        Args:
            among: Rank only this many of the most frequent words. If it is left out, the similar
                words and a ranking by "salience" come from the whole vocabulary.
            rank_by: "score", "log_prob", or "salience", which is probability times PMI. The
                default is "salience" for a typed model and "score" for the others.

        Returns:
            {word: {column head: its `topn` words}}.

        Raises:
            KeyError: A word or the relation is unknown.
            HilbertError: The model cannot rank by `rank_by`.
        """
        ranking = Ranking(topn, among, rank_by)
        return {word: selection_row(self, word, relation, ranking) for word in listed_words(words)}

    def profile(
        self, word: str, topn: int = TOPN, among: int | None = AMONG, rank_by: str | None = None
    ) -> dict[str, Row]:
        """The selection table of a word under each relation that it takes part in most.

        Returns:
            {relation: {column head: words}}, the commonest relation first.

        Raises:
            KeyError: The word is unknown.
            HilbertError: The model is not typed.
        """
        return word_profile(self, word, Ranking(topn, among, rank_by))

    def plausibility(self, context: Words, focal: Words, relation: Words) -> Values:
        """How plausible a dependent is for a head, as people would rank it. Higher is more so.

        It is `log_prob` plus evidence from other relations and from similar words and, if the model
        was started from a window model, that one's PMI. Compare values under one relation only.

        For example, `plausibility(context=["apple", "idea"], focal="eat", relation="dobj")`.

        Args:
            context: The dependent.
            focal: The head.
            relation: One of `relations`, or a path such as "dobj_amod".

        Returns:
            A float for two words, or an array if any argument is a list.

        Raises:
            KeyError: A word or a relation is unknown.
            HilbertError: The model is not typed, or the lists differ in length.
        """
        if not self.relations:
            raise HilbertError(
                "plausibility needs a model with relations. Train with --context=typed, or use "
                "log_prob."
            )
        self.check_pmi("plausibility")
        window = cast("WindowScores | None", self.parts.get("window_pmi"))
        return self._for_pairs(Plausibility(self, window).of_pairs, context, focal, relation)

    def compose(
        self, dependent: Words | np.ndarray, head: Words | np.ndarray, relation: str
    ) -> np.ndarray:
        """The vector of a phrase, in the space of `self[word]`, and near the sum of its parts.

        Each part is a word or a vector, such as an earlier result. Lists of them are taken in step.
        The model must have been trained with `composition`.

        Args:
            relation: "amod", "compound", "dobj" (or "obj") or "nsubj".

        Returns:
            [dim] for two parts, or [n, dim] if either is a list.

        Raises:
            KeyError: A word is unknown.
            HilbertError: The model has not learnt to compose, or not under this relation.
        """
        composition = cast("Composition | None", self.parts.get("composition"))
        if composition is None:
            raise HilbertError(
                "This model has not learnt to compose. Train with --context=typed --composition."
            )
        return composition.compose(self, dependent, head, relation)

    def table(self, mode: str = "word") -> np.ndarray:
        """A row for each word. "concat" is the vector followed by the covector.

        "order" is a word's two rows in the tables of word order, which say much about its grammar.

        Raises:
            HilbertError: The mode needs word order or a covector for each word, and the model
                lacks it.
        """
        check_choice("mode", mode, MODES)
        if mode == "order":
            return self.required_order("mode 'order'").vectors()
        if mode == "word":
            return self.word_vectors
        if mode == "vector":
            return self.vectors
        if self.context_vocabulary is not self.vocabulary:
            raise HilbertError(
                f"mode {mode!r} needs a covector for each word, but those of a {self.context} "
                "model belong to its contexts. Use mode 'word' or 'vector'."
            )
        if mode == "concat":
            return np.hstack([self.vectors, self.covectors])
        if mode == "sum":
            return self.vectors + self.covectors
        return self.covectors

    def verify(self) -> None:
        """Reads every number. Whatever saves, copies or trains from the model does this first.

        Raises:
            HilbertError: A number is not finite, or a file has changed since it was written.
        """
        tables = self.tables.arrays()
        array_files.verify(*tables.values())
        for part in self.parts.values():
            files = part.files().values()
            array_files.verify(*(value for value in files if isinstance(value, np.ndarray)))
        for name, table in tables.items():
            is_logarithm = name.endswith(("_log_prior", "_offset"))
            array_files.check_finite(name, table, allow_infinity=is_logarithm)

    def to_gensim(self) -> "KeyedVectors":
        """`WordVectors.to_gensim`, once the vectors are verified."""
        self.verify()
        return super().to_gensim()

    def save(
        self,
        path: storage.PathLike,
        overwrite: bool = False,
        graph: bool = False,
        dtype: str = "float32",
    ) -> None:
        """Writes a folder that both `load` and `tf.saved_model.load` open.

        The second needs a graph, which is left out unless TensorFlow is Keras's backend.

        Args:
            graph: Write the graph whatever the backend, and fail if there is no TensorFlow.
            dtype: "int8" rounds the large tables to a quarter of their size on disk.

        Raises:
            HilbertError: `path` is taken and `overwrite` is false, or it cannot be written, or
                the model is damaged.
        """
        check_choice("--dtype", dtype, packing.DTYPES)
        if dtype != "float32" and self.geometry:
            raise HilbertError("The points of a geometry are too fine to round. Leave --dtype out.")
        check_nothing_is_lost(self.metadata.get("lost_parts", {}), path)
        self.verify()
        stored = self._stored(self.tables.with_pooling(self.pooling))
        if dtype == "int8":
            stored.arrays = packing.packed(stored.arrays)
        with MODEL_FORMAT.writing(path, self.metadata, overwrite) as folder:
            write_graph = _graph_writer(path, graph)
            with ThreadPoolExecutor(1) as pool:
                writing = pool.submit(write_assets, stored, folder / ASSETS)
                try:
                    if write_graph is not None:
                        write_graph(self, stored, folder)
                finally:
                    writing.result()  # its error says more, if both fail

    def __repr__(self) -> str:
        return f"Embeddings({len(self):,} words, dim={self.dim}, context={self.context!r})"

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds what a folder does, as plain values, so later releases can convert it."""
        self.verify()
        return vars(self._stored(self.tables))

    def __setstate__(self, state: dict[str, Any]) -> None:
        stored = StoredModel(**state) if "version" in state else from_attributes(state)
        stored = upgrade(stored)
        Embeddings.__init__(
            self,
            stored.words,
            Tables.of(stored.arrays),
            stored.metadata,
            stored.relations,
            stored.contexts,
            parts_of(stored),
        )

    @property
    def _own_contexts(self) -> list[str] | None:
        return None if self.context_vocabulary is self.vocabulary else self.contexts

    def _stored(self, tables: Tables) -> StoredModel:
        return StoredModel(
            version=MODEL_FORMAT.version,
            words=self.words,
            contexts=self._own_contexts,
            relations=self.relations,
            arrays=tables.arrays(),
            metadata=self.metadata,
            parts={name: part.files() for name, part in self.parts.items()},
        )

    def _with_table(
        self, vocabulary: Vocabulary, table: np.ndarray, frequencies: np.ndarray, pooling: Pooling
    ) -> Self:
        """For its scores, a new word takes the mean rows of its nearest old words."""
        self.verify()
        neighbours = self._nearest_rows(table[len(self) :])
        tables = self.tables.with_rows(neighbours, as_contexts=self._own_contexts is None)
        tables = dataclasses.replace(tables, word_vectors=table, frequencies=frequencies)
        tables = tables.with_pooling(pooling)
        change = Change(neighbours, vector_map=None, word_vectors=table, vectors=tables.vectors)
        parts, metadata = carried_over(self, change)
        step = {"added_words": change.added}
        metadata["transforms"] = [*metadata.get("transforms", []), step]
        return type(self)(
            vocabulary.words, tables, metadata, self.relations, self._own_contexts, parts
        )

    def _nearest_rows(self, vectors: np.ndarray) -> np.ndarray:
        """The rows of the words that are nearest to each vector, [vectors, NEIGHBOURS]."""
        count = min(NEIGHBOURS, len(self))
        nearest = np.empty((len(vectors), count), int)
        for block in row_blocks(len(vectors), VECTORS_AT_ONCE):
            closeness = vectors[block] @ self._unit_vectors.T
            nearest[block] = np.argpartition(closeness, -count, axis=1)[:, -count:]
        return nearest

    def _sides(self) -> tuple[np.ndarray, np.ndarray]:
        if self.gives_pmi and self.context_vocabulary is self.vocabulary:
            return self.covectors, self.vectors
        return super()._sides()

    def _word_vectors_at(self, rows: Rows) -> np.ndarray:
        if self.tables.word_vectors is not None:
            return self.tables.word_vectors[rows].astype(np.float32, copy=False)
        return self.vectors[rows] - self.tables.word_centre

    def _narrow_word_vectors(self) -> np.ndarray:
        stored = self.tables.word_vectors
        return self.word_vectors if stored is None else stored


def parts_of(stored: StoredModel) -> list[Part]:
    """Each stored part, as an object of its class."""
    from hilbert_tf.parts import part_class

    return [part_class(name)(**files) for name, files in stored.parts.items()]


def beyond_word_vectors(model: WordVectors) -> list[str]:
    """What a copy of its word vectors alone lacks of it, or of the model that it was cut from."""
    if not isinstance(model, Embeddings):
        return [name for names in left_behind(model).values() for name in names]
    described = [part.described for part in model.parts.values()]
    if model.relations:
        described.append("relations")
    if model.geometry:
        described.append("geometry")
    return described


def left_behind(model: WordVectors) -> Losses:
    """The record of that loss, which keeps such a copy from being saved over its source."""
    if isinstance(model, Embeddings):
        return lost_parts(model.metadata, beyond_word_vectors(model))
    return model.lost_parts if isinstance(model, CutVectors) else {}


def carried_over(model: Embeddings, change: Change) -> tuple[list[Part], dict[str, Any]]:
    """The parts and the metadata of a changed copy. It warns of each part that is lost."""
    kept = []
    lost = []
    for part in model.parts.values():
        changed = part.after(change)
        if changed is None:
            logger.warning(
                "The result has no %s, which only suit the vectors as they were.", part.described
            )
            lost.append(part)
        else:
            kept.append(changed)
    return kept, derived_metadata(model.metadata, lost)


def _graph_writer(
    path: storage.PathLike, needed: bool
) -> Callable[[Embeddings, StoredModel, Path], None] | None:
    """What adds the SavedModel to a folder. None, with a warning, if it is to be left out."""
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
