"""Strings to words: normalisation, tokenising, n-grams and the vocabulary."""
