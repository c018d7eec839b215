"""What a model's signatures share inside the graph: its arrays, and its words' look-up tables."""

import re
from pathlib import Path

import tensorflow as tf

from hilbert_tf.export.order_graph import OrderTables, StoredOrder, order_tables
from hilbert_tf.export.stored_arrays import Arrays, StoredArrays
from hilbert_tf.graph.lemmas import Lemmatiser
from hilbert_tf.graph.lookup import UNKNOWN, WordLookup
from hilbert_tf.graph.subwords import spelt_vectors
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.folder import StoredModel
from hilbert_tf.model.packing import SCALES

# The names of the arrays that no signature reads.
_UNSERVED = re.compile(r".*_prior|.*_offset|counted_.*|covector_map|frequencies|keep_rates")


class ServedModel:
    """A model as TensorFlow resources.

    Attributes:
        lemmatise: Gives the lemmas of tokens, if the words are lemmas.
        words: Finds the row of a word.
        contexts: Finds the row of a context. It is `words`, unless contexts have a vocabulary.
        relations: Finds the place of a relation, if the model has any.
    """

    def __init__(self, model: Embeddings, stored: StoredModel, folder: Path) -> None:
        self.model = model
        names = [name for name in sorted(stored.arrays) if not _UNSERVED.fullmatch(name)]
        served = {name: stored.arrays[name] for name in names}
        if model.order is not None:
            served |= {f"order/{name}": stored.parts["order"][name] for name in StoredOrder._fields}
        self._arrays = StoredArrays(folder, served, _with_derived_arrays)

        lowercase = model.vocabulary.lowercase
        rules = model.vocabulary.rules
        self.lemmatise = Lemmatiser(model.tokenizer.lemmas, lowercase, rules)
        any_word = model.subwords or model.pooling.identity is not None
        self.words = WordLookup(model.words, lowercase, any_word, rules)
        self.contexts = self.words
        if model.context_vocabulary is not model.vocabulary:
            self.contexts = WordLookup(model.contexts, lowercase, rules=rules)
        self.relations = WordLookup(model.relations, lowercase=False) if model.relations else None

    def resources(self) -> tf.Module:
        """The object to save, which keeps all that the signatures use."""
        module = tf.Module()
        module.resources = [self._arrays, self.words, self.contexts, self.relations]
        module.lemmatise = self.lemmatise
        return module

    @property
    def arrays(self) -> Arrays:
        """By the names of their files, in the function that is being traced."""
        return self._arrays.read()

    @property
    def order(self) -> OrderTables:
        """The tables of word order, if the model has them."""
        return OrderTables(*(self.arrays[f"order/{name}"] for name in OrderTables._fields))

    def take(self, name: str, rows: tf.Tensor) -> tf.Tensor:
        """Rows of the array of that name, and zeros for UNKNOWN."""
        table = self.arrays[name]
        known = rows != UNKNOWN
        if table.shape.rank == 2:
            known = known[..., None]
        return tf.where(known, tf.gather(table, tf.maximum(rows, 0)), 0.0)

    def word_vectors(self, words: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The words' rows, and their default vectors."""
        forms = self.words.forms(words)
        rows = self.words.rows(forms, words)
        vectors = self.take("word_vectors", rows)
        if self.model.subwords:
            vectors += spelt_vectors(self.arrays["subword_vectors"], forms, rows == UNKNOWN)
        return rows, vectors


def _with_derived_arrays(stored: Arrays) -> Arrays:
    """Adds what a folder leaves out. It runs once, when the SavedModel is loaded."""
    arrays = dict(stored)
    for name, scales in SCALES.items():
        if scales in arrays:
            arrays[name] = tf.cast(arrays[name], tf.float32) * arrays.pop(scales)[:, None]
    if "covectors" not in arrays:
        arrays["covectors"] = arrays["vectors"]
    if "word_vectors" not in arrays:
        arrays["word_vectors"] = arrays["vectors"] - arrays["word_centre"]
    arrays["lengths"] = tf.maximum(tf.norm(arrays["word_vectors"], axis=1), 1e-12)
    if "order/maps" in arrays:
        order = StoredOrder(*(arrays.pop(f"order/{name}") for name in StoredOrder._fields))
        arrays |= {f"order/{name}": table for name, table in order_tables(order)._asdict().items()}
    return arrays
