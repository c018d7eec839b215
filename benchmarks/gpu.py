"""Training with the counts on the device, at several tile sizes, beside skip-gram in PyTorch.

It runs on whatever device the backend finds. Without TensorFlow, set KERAS_BACKEND=jax.
"""

import os
import time
from pathlib import Path

import numpy as np
from absl import app, flags

import hilbert_tf as ht
from benchmarks.measure import print_markdown
from benchmarks.step import timed_rounds
from hilbert_tf.runtime.backend import backend_name
from hilbert_tf.training.tiles.backends import start_replicas

_COUNTS = flags.DEFINE_string("counts", None, "Stored counts of windows.", required=True)
_DATA = flags.DEFINE_string(
    "data", None, "Folder with similarity and analogy, to score the models."
)
_SIZES = flags.DEFINE_list("tile_sizes", "1000,2000,4000", "Tile sizes to try.")
_DIM = flags.DEFINE_integer("dim", 300, "Length of a vector.")
_EPOCHS = flags.DEFINE_integer("peer_epochs", 5, "Passes of the skip-gram peer; 0 leaves it out.")
NEGATIVES, PAIRS_A_BATCH, LEARNING_RATE = 5, 1 << 17, 0.1


def skip_gram(counts: ht.Counts) -> tuple[float, ht.WordVectors]:
    """Negative sampling with sparse AdaGrad, on pairs that the device draws from the counts."""
    import torch

    device, cells = "cuda" if torch.cuda.is_available() else "cpu", counts.matrix().tocoo()
    arrays = cells.row, cells.col, cells.data.cumsum(), np.cumsum(counts.margins[0][0] ** 0.75)
    rows, columns, seen, noise = (torch.as_tensor(array, device=device) for array in arrays)
    tables = [torch.nn.Embedding(len(noise), _DIM.value, sparse=True, device=device) for _ in "cv"]
    weights = [torch.nn.init.normal_(table.weight, std=0.01) for table in tables]
    optimiser, batch = torch.optim.Adagrad(weights, LEARNING_RATE), min(PAIRS_A_BATCH, cells.nnz)
    signs = torch.tensor([1] + [-1] * NEGATIVES, device=device)

    def draw(totals: torch.Tensor, *shape: int) -> torch.Tensor:
        points = torch.rand(shape, dtype=totals.dtype, device=device) * totals[-1]
        return torch.searchsorted(totals, points)

    started = time.perf_counter()
    for _ in range(round(_EPOCHS.value * counts.total / batch)):
        pairs = draw(seen, batch)
        contexts = torch.cat([rows[pairs, None].long(), draw(noise, batch, NEGATIVES)], dim=1)
        scores = torch.einsum("bkd,bd->bk", tables[0](contexts), tables[1](columns[pairs].long()))
        optimiser.zero_grad()
        torch.nn.functional.softplus(-signs * scores).sum().backward()
        optimiser.step()
    vectors = weights[1].detach().cpu().numpy()
    return time.perf_counter() - started, ht.WordVectors(counts.words, vectors)


def quality(model: ht.WordVectors) -> list[str]:
    if not _DATA.value:
        return [""] * 3
    report = ht.evaluate(model, Path(_DATA.value, "similarity"), Path(_DATA.value, "analogy"))
    found = report["similarity"] | report["analogy"]
    return [f"{found[name].score:.3f}" for name in ("mean", "questions-words", "BATS")]


def main(argv: list[str]) -> None:
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # leave the peer some memory
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    counts, rows = ht.load_counts(_COUNTS.value), []
    for size in map(int, _SIZES.value):
        options: dict = {"feed": "device", "tile_size": size, "dim": _DIM.value}
        start, step, steps = timed_rounds(counts, **options)
        scores = quality(ht.train(counts, **options)) if _DATA.value else [""] * 3
        rows.append([f"tiles of {size}", f"{start:.1f}", f"{step * steps:.1f}", *scores])
    if _EPOCHS.value:
        seconds, vectors = skip_gram(counts)
        rows.append(["PyTorch skip-gram", "", f"{seconds:.1f}", *quality(vectors)])
    gpu = start_replicas().accelerator
    print(f"{backend_name()}, on {gpu.name if gpu else 'no GPU'}\n")
    heads = ["seconds to compile", "seconds to train", "similarity", "Google", "BATS"]
    print_markdown(["", *heads], rows)


if __name__ == "__main__":
    app.run(main)
