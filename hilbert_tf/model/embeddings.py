"""A trained model and its stored form."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hilbert_tf.errors import HilbertError
from hilbert_tf.io import storage
from hilbert_tf.model.conditionals import pair_log_conditionals
from hilbert_tf.model.geometry import geometry_of
from hilbert_tf.model.selection import RANKINGS, Row, selection_row, word_profile
from hilbert_tf.model.tables import Tables
from hilbert_tf.model.word_vectors import MODES, Words, WordVectors, check_ranking
from hilbert_tf.options import check_choice
from hilbert_tf.provided import provided
from hilbert_tf.text.relations import relation_path
from hilbert_tf.text.vocabulary import Vocabulary

ASSETS = "assets.extra"
MODEL_FORMAT = storage.FolderFormat("model", version=2, metadata_file=f"{ASSETS}/metadata.json")

TOPN, AMONG = 5, 2000  # the paper's selection tables


class Embeddings(WordVectors):
    """A covector and a vector for each word, whose product estimates PMI.

    The context is the word whose covector is used, and the focal word the one whose vector is.

    Attributes:
        tables: Every learnt array.
        metadata: The options of counting and training, and how the default word vector is made.
        relations: The names of the relations; empty if untyped.
    """

    def __init__(
        self,
        words: Sequence[str],
        tables: Tables,
        metadata: dict[str, Any],
        relations: Sequence[str] = (),
        own_contexts: Sequence[str] | None = None,
    ) -> None:
        lowercase = metadata["counts"]["lowercase"]
        super().__init__(Vocabulary(words, lowercase), tables.vectors, tables.subword_vectors)
        self.context_vocabulary = (
            Vocabulary(own_contexts, lowercase) if own_contexts else self.vocabulary
        )
        self.tables = tables
        self.metadata = metadata
        self.relations = list(relations)
        self.geometry = geometry_of(metadata.get("training", {}))

    @property
    def vectors(self) -> np.ndarray:
        return self.tables.vectors

    @property
    def covectors(self) -> np.ndarray:
        return self.tables.covectors

    @property
    def contexts(self) -> list[str]:
        """Row r of `covectors` belongs to contexts[r]."""
        return self.context_vocabulary.words

    @property
    def context(self) -> str:
        """What was counted: "symmetric", "right", and so on."""
        return str(self.metadata["counts"]["context"])

    @property
    def covector_share(self) -> float:
        """The default word vector starts from vector + covector_share * covector."""
        return float(self.metadata["word_vector"]["covector_share"])

    @property
    def estimates(self) -> str:
        """What the objective's own score estimates."""
        return str(self.metadata.get("score", {}).get("estimates", "PMI"))

    @property
    def gives_pmi(self) -> bool:
        """Whether `score` converts that to PMI."""
        return bool(self.metadata.get("score", {}).get("gives_pmi", True))

    def score(
        self, context: Words, focal: Words, relation: Words | None = None, raw: bool = False
    ) -> Any:
        """The estimate of PMI: a float for two words, or an array if either is a list.

        For a two-hop path it is `log_prob` minus the context's log prior under the second hop.
        With `raw`, or unless the model `gives_pmi`, it is the score that `estimates` describes.
        """
        offsets = self.tables.context_offset, self.tables.focal_offset

        def along(path: list[int], rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
            if len(path) == 1:
                scores = self.pair_scores(rows, columns, path[0])
                for offset, words in zip(offsets, (rows, columns), strict=True):
                    if raw and offset is not None:
                        scores = scores + offset[path[0], words]
                return scores
            log_prob = pair_log_conditionals(self.tables, rows, columns, path, reverse=False)
            return log_prob - self.tables.context_log_prior[path[-1], rows]

        return self._for_pairs(along, context, focal, relation)

    def log_prob(
        self, context: Words, focal: Words, relation: Words | None = None, given: str = "focal"
    ) -> Any:
        """ln p(context | focal[, relation]), normalised over the vocabulary. Takes lists too.

        With `given="context"` it is ln p(focal | context). A relation such as "dobj_amod" is a
        two-hop path from the focal word: the adjectives of a verb's objects.
        """
        check_choice("given", given, ["focal", "context"])
        self.check_pmi("log_prob")

        def along(path: list[int], rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
            if given == "context":
                return pair_log_conditionals(self.tables, columns, rows, path, reverse=True)
            return pair_log_conditionals(self.tables, rows, columns, path, reverse=False)

        return self._for_pairs(along, context, focal, relation)

    def check_pmi(self, asker: str) -> None:
        if not self.gives_pmi:
            raise HilbertError(
                f"{asker} needs scores that estimate PMI, but this model's are {self.estimates}. "
                "Use a model of --objective=hilbert, sgns, glove, swivel, lds or ppmi-svd."
            )

    def pair_scores(self, context: np.ndarray, focal: np.ndarray, relation: int) -> np.ndarray:
        """The scores of rows that broadcast against each other."""
        return self.tables.pair_scores(context, focal, relation)

    def tile_scores(
        self, context: np.ndarray | slice, focal: np.ndarray | slice, relation: int
    ) -> np.ndarray:
        """The scores of every pair of some rows, [context, focal]."""
        return self.tables.tile_scores(context, focal, relation)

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
            rank_by: "score", "log_prob", or "salience", which is probability times PMI. The
                default is "salience" for a typed model and "score" for the others.
        """
        _check_selection(topn, among, rank_by)
        listed = [words] if isinstance(words, str) else words
        return {word: selection_row(self, word, topn, among, relation, rank_by) for word in listed}

    def profile(
        self, word: str, topn: int = TOPN, among: int | None = AMONG, rank_by: str | None = None
    ) -> dict[str, Row]:
        """{relation: {column head: words}} for the relations that a word takes part in most."""
        _check_selection(topn, among, rank_by)
        return word_profile(self, word, topn, among, rank_by)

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

    def save(self, path: storage.PathLike, overwrite: bool = False) -> None:
        """Writes a folder that both `load` and `tf.saved_model.load` open."""
        own_contexts = None if self.context_vocabulary is self.vocabulary else self.contexts
        names = {"words": self.words, "contexts": own_contexts, "relations": self.relations}
        with MODEL_FORMAT.writing(path, self.metadata, overwrite) as folder:
            provided("write_saved_model")(self, folder)
            storage.write_json(folder / ASSETS / "vocabulary.json", names)
            self.tables.write(folder / ASSETS)

    def __repr__(self) -> str:
        return f"Embeddings({len(self):,} words, dim={self.dim}, context={self.context!r})"

    def _word_vectors_at(self, rows: np.ndarray | slice) -> np.ndarray:
        if self.tables.word_vectors is not None:
            return self.tables.word_vectors[rows]
        centred = self.vectors[rows] - self.tables.word_centre
        if self.covector_share:
            centred += self.covector_share * self.covectors[rows]
        return centred

    def _for_pairs(
        self, along: Callable[..., np.ndarray], context: Words, focal: Words, relation: Words | None
    ) -> Any:
        """Calls along(path, context rows, focal rows) for the pairs of each relation."""
        names = np.array(relation if isinstance(relation, str | None) else list(relation), object)
        parts = self.context_vocabulary.rows(context), self.vocabulary.rows(focal), names
        if len({part.size for part in parts} - {1}) > 1:
            raise HilbertError(
                f"Got {parts[0].size} context words and {parts[1].size} focal words, under "
                f"{names.size} relations. Give lists of one length, or single values."
            )
        rows, columns, each = np.broadcast_arrays(*parts)
        values = np.empty(rows.shape, np.float32)
        for name in dict.fromkeys(names.flat):
            here = each == name
            values[here] = along(relation_path(self.relations, name), rows[here], columns[here])
        return values if values.ndim else float(values)


def load(path: storage.PathLike) -> Embeddings:
    """Opens a model folder, memory-mapped, without importing TensorFlow."""
    metadata = MODEL_FORMAT.read_metadata(path)
    folder = Path(path).expanduser() / ASSETS
    names = storage.read_json(folder / "vocabulary.json")
    tables = Tables.read(folder)
    return assembled(names["words"], tables, metadata, names["relations"], names["contexts"])


def assembled(
    words: Sequence[str], tables: Tables, metadata: dict[str, Any], *names: Any
) -> Embeddings:
    """`Embeddings`, of the class that suits the model's geometry."""
    from hilbert_tf.model.geometric import GeometricEmbeddings  # which extends this module

    kind = GeometricEmbeddings if geometry_of(metadata.get("training", {})) else Embeddings
    return kind(words, tables, metadata, *names)


def as_model(model: Embeddings | storage.PathLike) -> Embeddings:
    return model if isinstance(model, Embeddings) else load(model)


def _check_selection(topn: int, among: int | None, rank_by: str | None) -> None:
    check_ranking(topn, among)
    if rank_by is not None:
        check_choice("--rank_by", rank_by, RANKINGS)
