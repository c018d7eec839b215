"""Word order: the scores of pairs at each offset, and the calls that use them."""
