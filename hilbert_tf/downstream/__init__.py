"""What embeddings are worth in a tagger and a text classifier."""
