"""What can be counted: one file a context, and a line in this table.

Queries and `--help` read the table, so none of its files imports numba, SciPy or spaCy at the top.
"""

from hilbert_tf.counts.contexts import arcs, documents, labelled, pairs, window
from hilbert_tf.counts.contexts.context import Context

CONTEXTS: dict[str, type[Context]] = {
    "symmetric": window.Symmetric,
    "left": window.Left,
    "right": window.Right,
    "dependency": arcs.Dependency,
    "labelled": labelled.Labelled,
    "typed": arcs.Typed,
    "document": documents.Document,
    "pairs": pairs.GivenPairs,
}
