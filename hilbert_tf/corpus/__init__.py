"""Files and iterables, read as streams of token ids; the vocabulary."""
