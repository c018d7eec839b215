"""What a model is asked: neighbours, selection tables and conditional probabilities."""
