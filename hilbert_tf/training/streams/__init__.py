"""Methods that read the corpus's token ids in order, and not only its counts."""
