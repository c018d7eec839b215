"""Word embeddings with a covector and a vector a word, whose product estimates PMI.

Names resolve on first use, so that loading and querying a model never imports TensorFlow.
"""

import importlib
import os
import sys
from typing import TYPE_CHECKING, Any

from hilbert_tf import provided

if TYPE_CHECKING:
    from hilbert_tf.corpus.parse_store import parse as parse
    from hilbert_tf.counts.counting import count as count
    from hilbert_tf.counts.counting import count_to_folder as count_to_folder
    from hilbert_tf.counts.growing import add_counts as add_counts
    from hilbert_tf.counts.table import Counts as Counts
    from hilbert_tf.counts.table import load_counts as load_counts
    from hilbert_tf.downstream.tasks import apply_classifier as apply_classifier
    from hilbert_tf.downstream.tasks import apply_tagger as apply_tagger
    from hilbert_tf.downstream.tasks import classify as classify
    from hilbert_tf.downstream.tasks import tag as tag
    from hilbert_tf.errors import HilbertError as HilbertError
    from hilbert_tf.evaluation.suite import evaluate as evaluate
    from hilbert_tf.export.formats import export_vectors as export_vectors
    from hilbert_tf.layers import DualEmbedding as DualEmbedding
    from hilbert_tf.model.embeddings import Embeddings as Embeddings
    from hilbert_tf.model.foreign import load_vectors as load_vectors
    from hilbert_tf.model.stored import load as load
    from hilbert_tf.model.transforms import transform as transform
    from hilbert_tf.model.word_vectors import WordVectors as WordVectors
    from hilbert_tf.training.trainer import train as train

# TensorFlow reads this once, on import, and leaves oneDNN off on AMD processors without it.
if "tensorflow" not in sys.modules:
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")

_HOMES = {
    "Counts": "counts.table",
    "DualEmbedding": "layers",
    "Embeddings": "model.embeddings",
    "HilbertError": "errors",
    "WordVectors": "model.word_vectors",
    "add_counts": "counts.growing",
    "apply_classifier": "downstream.tasks",
    "apply_tagger": "downstream.tasks",
    "classify": "downstream.tasks",
    "count": "counts.counting",
    "count_to_folder": "counts.counting",
    "evaluate": "evaluation.suite",
    "export_vectors": "export.formats",
    "load": "model.stored",
    "load_counts": "counts.table",
    "load_vectors": "model.foreign",
    "parse": "corpus.parse_store",
    "tag": "downstream.tasks",
    "train": "training.trainer",
    "transform": "model.transforms",
}
_PACKAGES = ("analysis", "layers")
__all__ = list(_HOMES)

provided.HOMES |= {
    "add_counts": "hilbert_tf.counts.growing:add_counts",
    "write_saved_model": "hilbert_tf.export.saved_model:write_saved_model",
}


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return importlib.import_module(f"{__name__}.{name}")
    if name in _HOMES:
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_PACKAGES]
