"""The continuous bag of words, which reads the corpus's token ids in order."""
