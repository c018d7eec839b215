"""A bidirectional language model over a trained model's word vectors."""
