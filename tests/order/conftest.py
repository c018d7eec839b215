import pytest

import hilbert_tf as ht


@pytest.fixture(scope="session")
def ordered(story):
    """The default context, which is symmetric: all that it knows of order is in the part."""
    return ht.train(story, dim=16, steps=200, subsample=0, tokenizer="whitespace", subwords=False)
