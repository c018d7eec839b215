"""The module paths of earlier releases, which programs and pickled models still name."""

import importlib
import sys
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

_MOVES = [  # the old package, the new one, and modules as "name" or "old name:new name"
    ("", "io.", "staging storage"),
    ("", "runtime.", "memory progress"),
    ("corpus.", "io.", "files finding rows"),
    ("corpus.", "runtime.", "cluster read_ahead workers"),
    ("corpus.", "text.", "relations tokenizers:splitters vocabulary"),
    ("corpus.", "corpus.formats.", "conll datasets docs given_pairs records"),
    ("counts.", "counts.contexts.", "arcs documents labelled pairs window"),
    ("embeddings.", "text.", "subwords:ngrams"),
    ("embeddings.", "model.", "conditionals foreign geometric geometry model:stored"),
    ("embeddings.", "model.", "selection tables transforms word_vectors"),
    ("evaluation.downstream.", "downstream.", "examples fitting labelled_texts network options"),
    ("evaluation.downstream.", "downstream.", "stored tables tagged_files tasks"),
]
MOVED = {
    f"hilbert_tf.{old}{name.split(':')[0]}": f"hilbert_tf.{new}{name.split(':')[-1]}"
    for old, new, names in _MOVES
    for name in names.split()
}


class OldPaths(MetaPathFinder, Loader):
    """Gives the module itself under its old name, and an empty package for one that is gone."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        is_package = any(old.startswith(f"{name}.") for old in MOVED)
        found = is_package or name in MOVED
        return ModuleSpec(name, self, is_package=is_package) if found else None

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ in MOVED:
            sys.modules[module.__name__] = importlib.import_module(MOVED[module.__name__])
