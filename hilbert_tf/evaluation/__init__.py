"""Scoring word vectors, ours or another tool's, on benchmarks."""
