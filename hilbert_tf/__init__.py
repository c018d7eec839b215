"""Word embeddings with a covector and a vector a word, whose product estimates PMI.

Names resolve on first use, so that loading and querying a model never imports TensorFlow.
Editors read `__init__.pyi`, which `make reference` writes.
"""

import importlib
from typing import Any

# The module that defines each public name.
_HOMES = {
    "Counts": "counts.table",
    "DualEmbedding": "layers",
    "Embeddings": "model.embeddings",
    "HilbertError": "errors",
    "SearchIndex": "texts.search",
    "WordVectors": "model.word_vectors",
    "add_counts": "counts.growing",
    "apply_classifier": "downstream.classifying",
    "apply_tagger": "downstream.tagging",
    "classify": "downstream.classifying",
    "classify_table": "downstream.tables",
    "compare_groups": "groups.changes",
    "compare_usage": "groups.usage",
    "count": "counts.counting",
    "count_to_folder": "counts.counting",
    "encode_corpus": "texts.encoded_corpus",
    "distil": "distilling.student",
    "evaluate": "evaluation.suite",
    "export_vectors": "export.formats",
    "load": "model.stored",
    "load_counts": "counts.table",
    "load_vectors": "model.foreign.loading",
    "near_duplicates": "texts.duplicates",
    "parse": "corpus.parse_store",
    "probe": "probing.layers",
    "search": "texts.search",
    "tag": "downstream.tagging",
    "train": "training.train",
    "transform": "model.transforms",
}
_PACKAGES = ("analysis", "layers", "sklearn")
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return importlib.import_module(f"{__name__}.{name}")
    if name in _HOMES:
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_PACKAGES]
