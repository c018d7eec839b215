"""The memory that training takes: refusing what cannot fit, and streaming counts that do not."""

import psutil

from hilbert_tf.counts.table import Counts
from hilbert_tf.errors import HilbertError
from hilbert_tf.io.storage import release
from hilbert_tf.runtime.memory import machine_memory, parse_size, size_text
from hilbert_tf.training.recipe import Recipe
from hilbert_tf.training.tiles.estimators import Estimator
from hilbert_tf.training.tiles.tile import Tile

FLOAT = 4
TABLE_COPIES = 4  # with the optimiser's state; later with the word vectors and the SavedModel's
TILE_COPIES = 6
NAIVE_BYTES_A_CELL = 50
SPECTRAL_BYTES_A_CELL = 16
MOST_ASSOCIATED_WORDS = 30_000  # its time grows with their cube
RELEASE_AT = 0.9  # of the limit, which leaves room for the rows of a few more tiles


def check_fits(counts: Counts, recipe: Recipe) -> None:
    """TensorFlow's own memory is left out, and so are counts, which can stay on disk."""
    rows, columns = counts.shards[0].shape
    width = FLOAT * recipe.dim
    tile = min(recipe.tile_size, rows) * min(recipe.tile_size, columns)
    cells = sum(shard.nnz for shard in counts.shards)
    spelt = 2 if recipe.subwords else bool(recipe.spelling) / 2  # copies of the n-grams' table
    needs = {
        "Lower --dim or --vocab_size": TABLE_COPIES
        * width
        * (rows + columns + recipe.dim * len(counts.relations)),
        "Lower --tile_size": TILE_COPIES * FLOAT * tile,
        "Lower --subword_buckets": spelt * width * recipe.subword_buckets,
        "Use --estimator=balanced": NAIVE_BYTES_A_CELL * cells * (recipe.estimator == "naive"),
    }
    limit = min(machine_memory(), parse_size(recipe.memory)) if recipe.memory else machine_memory()
    if recipe.method.trainer == "spectral":
        needs["Lower --vocab_size"] = SPECTRAL_BYTES_A_CELL * cells
    if recipe.objective == "association":
        if columns > MOST_ASSOCIATED_WORDS:
            raise HilbertError(
                f"Spreading activation takes at most {MOST_ASSOCIATED_WORDS:,} words, but the "
                f"counts have {columns:,}. Count with a lower --vocab_size or a higher --min_count."
            )
        needs["Lower --vocab_size"] += 3 * FLOAT * rows * columns
    if (needed := sum(needs.values())) > limit:
        by_flag = limit < machine_memory()
        raise HilbertError(
            f"Training {columns:,} words of {recipe.dim} dimensions needs about "
            f"{size_text(needed)}, but {'--memory allows' if by_flag else 'this machine has'} "
            f"{size_text(limit)}. {max(needs, key=needs.__getitem__)}"
            f"{', or raise --memory' * by_flag}."
        )


def streamed(estimator: Estimator, counts: Counts, memory: str | None) -> Estimator:
    """Gives back the pages of stored counts whenever the process nears `memory`.

    With no limit, the system does that when it must.
    """
    if not memory:
        return estimator
    most, process = RELEASE_AT * parse_size(memory), psutil.Process()

    def tile(step: int) -> Tile:
        if process.memory_info().rss > most:
            release_counts(counts)
        return estimator(step)

    return tile


def release_counts(counts: Counts) -> None:
    for shard in counts.shards:
        release(shard.data, shard.indices)
