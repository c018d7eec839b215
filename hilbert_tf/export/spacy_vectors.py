"""A blank spaCy pipeline that holds the vectors."""

from pathlib import Path

import numpy as np

from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.text.splitters import blank_pipeline


def write_spacy(folder: Path, model: Embeddings, table: np.ndarray) -> None:
    from spacy.vectors import Vectors

    nlp = blank_pipeline(model.metadata["counts"]["language"])
    nlp.vocab.vectors = Vectors(
        strings=nlp.vocab.strings,
        data=np.array(table),
        keys=[nlp.vocab.strings.add(word) for word in model.words],
        name="hilbert_tf.vectors",
    )
    if model.vocabulary.lowercase:
        # spaCy can look vectors up by lower case, but forgets that setting when it saves them.
        for row, word in enumerate(model.words):
            for spelling in word.capitalize(), word.title(), word.upper():
                if spelling != word and model.vocabulary.find(spelling) == row:
                    nlp.vocab.vectors.add(nlp.vocab.strings.add(spelling), row=row)
    nlp.to_disk(folder)
