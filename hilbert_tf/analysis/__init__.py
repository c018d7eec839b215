"""What a model has learnt. Each function takes a model, its folder, or another tool's file."""

from typing import TYPE_CHECKING

from hilbert_tf.analysis.alignment import gromov_wasserstein, moved_words, procrustes
from hilbert_tf.analysis.comparison import neighbour_overlap, pip_distance
from hilbert_tf.analysis.dimension import recommend_dimension
from hilbert_tf.analysis.fit import analogy_support, held_out_likelihood, pmi_fit, training_curve
from hilbert_tf.analysis.senses import discourse_atoms
from hilbert_tf.analysis.shape import cone, isotropy, norm_against_frequency, spectrum
from hilbert_tf.analysis.tidy import write_csv
from hilbert_tf.groups.association import weat
from hilbert_tf.groups.axes import semantic_axis
from hilbert_tf.groups.changes import compare_groups
from hilbert_tf.groups.paths import word_paths
from hilbert_tf.groups.usage import compare_usage

if TYPE_CHECKING:
    from hilbert_tf.report.writing import write_report

__all__ = [
    "analogy_support",
    "compare_groups",
    "compare_usage",
    "cone",
    "discourse_atoms",
    "gromov_wasserstein",
    "held_out_likelihood",
    "isotropy",
    "moved_words",
    "neighbour_overlap",
    "norm_against_frequency",
    "pip_distance",
    "pmi_fit",
    "procrustes",
    "recommend_dimension",
    "semantic_axis",
    "spectrum",
    "training_curve",
    "weat",
    "word_paths",
    "write_csv",
    "write_report",
]


def __getattr__(name: str) -> object:
    """The report is built on this package, so it is imported when it is first asked for."""
    if name == "write_report":
        from hilbert_tf.report.writing import write_report

        return write_report
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
