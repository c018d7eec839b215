# Written by `make reference` from the source. Edit the source, not this file.

from hilbert_tf import analysis as analysis
from hilbert_tf import layers as layers
from hilbert_tf.corpus.parse_store import parse as parse
from hilbert_tf.counts.counting import count as count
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
from hilbert_tf.layers.dual_embedding import DualEmbedding as DualEmbedding
from hilbert_tf.model.embeddings import Embeddings as Embeddings
from hilbert_tf.model.foreign import load_vectors as load_vectors
from hilbert_tf.model.stored import load as load
from hilbert_tf.model.word_vectors import WordVectors as WordVectors
from hilbert_tf.training.trainer import train as train
import hilbert_tf.model.transforms as _transform

def transform(
    *models: _transform.Source,
    centre: bool = False,
    remove_top: int = 0,
    dim: int | None = None,
) -> _transform.Embeddings:
    r"""Concatenates models on the words that all have, then centres, removes and reduces.

    One model keeps its scores, as closely as `dim` allows. The result of several, of a geometry,
    of another tool's vectors or of a reduced typed model scores by the dot product of its words.

    Args:
        *models: Models, model folders, or word2vec or GloVe files.
        centre: Subtract the mean vector. The two options below imply it.
        remove_top: Remove this many leading principal components.
        dim: Then keep this many principal components. Default: all.
    """
