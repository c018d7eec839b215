"""One module for each format that a corpus can have."""
