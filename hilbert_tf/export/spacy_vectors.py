"""A blank spaCy pipeline that holds the vectors."""

from pathlib import Path

import numpy as np

from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.text.normal_form import Case
from hilbert_tf.text.splitters import blank_pipeline


def write_spacy(folder: Path, model: Embeddings, table: np.ndarray) -> None:
    from spacy.vectors import Vectors

    nlp = blank_pipeline(model.tokenizer.language, model.tokenizer.kind)
    vectors = Vectors(strings=nlp.vocab.strings, data=np.array(table), name="hilbert_tf.vectors")
    for row, word in enumerate(model.words):
        # spaCy can look vectors up by lower case, but forgets that setting when it saves them.
        for spelling in _capitalised(word, model.vocabulary.lowercase):
            if spelling != word and model.vocabulary.find(spelling) == row:
                vectors.add(nlp.vocab.strings.add(spelling), row=row)
        vectors.add(nlp.vocab.strings.add(word), row=row)  # spaCy names a row by its last key
    nlp.vocab.vectors = vectors
    nlp.to_disk(folder)


def _capitalised(word: str, lowercase: Case) -> list[str]:
    if lowercase == "turkic":
        upper = word.replace("i", "İ").upper()
        return [upper[:1] + word[1:], upper]
    if lowercase:
        return [word.capitalize(), word.title(), word.upper()]
    return []
