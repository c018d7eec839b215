"""Methods that weigh each cell of the counts, and take a truncated SVD."""
