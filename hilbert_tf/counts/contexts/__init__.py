"""One module for each kind of context."""
