"""What the counts of word order and its model agree on. A word's code is its rank + FIRST_WORD."""

EDGE = 0  # either end of a line
OTHER = 1  # any word outside the vocabulary
FIRST_WORD = 2

DISTANCES = (1, 2)
REACH = 10  # of a passage, on either side of its middle word
