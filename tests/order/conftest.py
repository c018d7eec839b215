import dataclasses

import pytest

import hilbert_tf as ht


@pytest.fixture(scope="session")
def ordered(story):
    """The default context, which is symmetric: all that it knows of order is in the part."""
    return ht.train(story, dim=16, steps=200, subsample=0, tokenizer="whitespace")


@pytest.fixture(scope="session")
def unspelt(ordered):
    """The same without subwords, so that an unknown word has no vector."""
    tables = dataclasses.replace(ordered.tables, subword_vectors=None)
    return ht.Embeddings(ordered.words, tables, ordered.metadata, parts=ordered.parts.values())
