"""The options of `hilbert distil`."""

from dataclasses import dataclass

from hilbert_tf.corpus.options import VOCAB_SIZE, CorpusOptions
from hilbert_tf.options import option

MOST = 2**31 - 1


@dataclass(frozen=True)
class DistilOptions(CorpusOptions):
    dim: int | None = option(None, "Dimensions to keep. Default: the teacher's.", between=(1, MOST))
    passages: int = option(
        20_000, "Sentences of the corpus that the teacher reads, at most.", between=(1, MOST)
    )
    subwords: bool = option(True, "Give unknown words a vector from their spelling.")
    seed: int = option(0, "Seed of the choice of passages.", between=(0, MOST))
    vocab_size: int = option(VOCAB_SIZE, "Keep at most this many words.", between=(1, MOST))
    min_count: int = option(1, "Drop words seen fewer times than this.", between=(1, 2**62))
