"""A log folder for TensorBoard's embedding projector."""

from pathlib import Path

import numpy as np

from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.text.vocabulary import spaceless

_CONFIG = """\
embeddings {
  tensor_name: "words"
  tensor_path: "tensors.tsv"
  metadata_path: "metadata.tsv"
}
"""


def write_projector(folder: Path, model: Embeddings, table: np.ndarray) -> None:
    np.savetxt(folder / "tensors.tsv", table, fmt="%.9g", delimiter="\t")
    labels = "".join(f"{word}\n" for word in spaceless(model.words))
    (folder / "metadata.tsv").write_bytes(labels.encode())
    (folder / "projector_config.pbtxt").write_text(_CONFIG, encoding="utf-8")
