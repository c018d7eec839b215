"""The selection table: what a word's vector picks out, what its covector does, and its like."""

from typing import TYPE_CHECKING

import numpy as np

from hilbert_tf.corpus.relations import relation_index
from hilbert_tf.embeddings.word_vectors import top_words

if TYPE_CHECKING:
    from hilbert_tf.embeddings.model import Embeddings

# For each context: what the contexts of a word are to it, and what its focal words are.
COLUMN_HEADS = {
    "symmetric": ("occurs near (context)", "occurs near (focal)"),
    "right": ("comes after", "comes before"),
    "left": ("comes before", "comes after"),
}


def selection_row(
    model: "Embeddings", word: str, topn: int, among: int | None, relation: str | None
) -> dict[str, list[str]]:
    index = relation_index(model.relations, relation)
    row, top = model.vocabulary.rows([word]), slice(among)
    contexts, focals = COLUMN_HEADS[model.context]

    def best(scores: np.ndarray) -> list[tuple[str, float]]:
        return top_words(model.words, scores.ravel(), topn, row.tolist())

    columns = {
        contexts: best(model.tables.tile_scores(top, row, index)),
        focals: best(model.tables.tile_scores(row, top, index)),
        "similar": model.most_similar(word, topn=topn, among=among),
    }
    return {head: [other for other, _ in ranked] for head, ranked in columns.items()}
