"""What can be counted: one file a context, and a line in this table.

Queries and `--help` read the table, so none of its files imports numba, SciPy or spaCy at the top.
"""

import pkgutil

from hilbert_tf.counts.contexts.context import Context

_HOMES = {
    "symmetric": "window:Symmetric",
    "left": "window:Left",
    "right": "window:Right",
    "dependency": "arcs:Dependency",
    "labelled": "labelled:Labelled",
    "typed": "arcs:Typed",
    "document": "documents:Document",
    "pairs": "pairs:GivenPairs",
}
CONTEXTS: dict[str, type[Context]] = {
    name: pkgutil.resolve_name(f"{__name__}.{home}") for name, home in _HOMES.items()
}
