"""The model2vec export beside `encode`: its size, its STS-B score, and how closely it agrees."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from absl import app, flags
from scipy import stats

import hilbert_tf as ht
from benchmarks.measure import print_markdown
from hilbert_tf.evaluation.rated_pairs import RatedPair, read_rated_pairs

_DATA = flags.DEFINE_string("data", None, "See docs/benchmarks.md.", required=True)
_MODELS = flags.DEFINE_list("models", None, "LANGUAGE=FOLDER, such as en=wiki.", required=True)
_SPLIT = flags.DEFINE_enum("split", "test", ["dev", "test"], "Of the STS Benchmark.")

EXPORTS = [(None, "float32"), (128, "int8")]


def cosines(encode: Callable[[list[str]], np.ndarray], pairs: list[RatedPair]) -> np.ndarray:
    first = encode([pair.first for pair in pairs])
    second = encode([pair.second for pair in pairs])
    return np.einsum("ij,ij->i", first, second, dtype=np.float64).round(6)


def compared(model: ht.Embeddings, pairs: list[RatedPair]) -> list[list[str]]:
    """A row for `encode`, and one for each export. Every pair counts."""
    from model2vec import StaticModel

    ratings = [pair.rating for pair in pairs]
    ours = cosines(model.encode, pairs)
    rows = [["`encode`", "", f"{stats.spearmanr(ours, ratings).statistic:.3f}", ""]]
    for dim, dtype in EXPORTS:
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary, "export")
            ht.export_vectors(model, folder, format="model2vec", dim=dim, dtype=dtype)
            size = sum(file.stat().st_size for file in folder.iterdir())
            theirs = cosines(StaticModel.from_pretrained(folder).encode, pairs)
        score = stats.spearmanr(theirs, ratings).statistic
        agreement = stats.pearsonr(theirs, ours).statistic
        name = f"{dim or model.dim}, {dtype}"
        rows.append([name, f"{size / 1e6:.1f}", f"{score:.3f}", f"{agreement:.3f}"])
    return rows


def main(argv: list[str]) -> None:
    rows = []
    for entry in _MODELS.value:
        language, _, model_dir = entry.partition("=")
        folder = Path(_DATA.value, "sentences" if language == "en" else f"languages/{language}")
        pairs = read_rated_pairs(str(folder / f"stsb-{_SPLIT.value}.tsv"), sentences=True)
        rows += [[language, *row] for row in compared(ht.load(model_dir), pairs)]
    print_markdown(["", "", "MB", "STS-B", "Correlation with `encode`'s cosines"], rows)


if __name__ == "__main__":
    app.run(main)
