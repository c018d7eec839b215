"""A Hugging Face encoder, from the hub or a folder, as a function from texts to vectors."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import ArrayLike

from hilbert_tf.distilling.encoder_files import TOKENIZER, EncoderFiles, read
from hilbert_tf.distilling.modules import POOLINGS, read_recipe
from hilbert_tf.distilling.pieces import TextPieces
from hilbert_tf.distilling.transformer import batches_of_one_length
from hilbert_tf.io.storage import PathLike

Teacher = Callable[[list[str]], ArrayLike]

OTHER_WAY = "In Python, `ht.distil` also takes any function from texts to vectors as its teacher."


def load_teacher(name: PathLike, threads: int = 1) -> Callable[[Sequence[str]], np.ndarray]:
    """A function that gives what sentence-transformers' `encode` does, but never scales it to unit
    length: the length of a word's vector helps to predict its weight.

    A hub name with no owner, such as all-MiniLM-L6-v2, is one of sentence-transformers.
    """
    files = EncoderFiles(
        name, role="teacher", flag="--teacher", owner="sentence-transformers/", other_way=OTHER_WAY
    )
    recipe = read_recipe(files)
    network = files.network(recipe.subfolder)
    longest = int(min(network.longest, recipe.longest or network.longest))
    pieces = read(
        files.required(TOKENIZER, recipe.subfolder),
        lambda file: TextPieces(file, longest, recipe.lowercase, recipe.tokenizer_config),
    )
    pool = POOLINGS[recipe.pooling]
    first_pooled = 0
    if recipe.prompt and not recipe.pools_prompt:
        first_pooled = pieces.prompt_length(recipe.prompt)

    def encode(texts: Sequence[str]) -> np.ndarray:
        ids = pieces([recipe.prompt + text for text in texts])
        vectors = np.zeros((len(ids), network.dim), np.float32)

        def fill(rows: list[int]) -> None:
            batch = np.array([ids[row] for row in rows])
            if batch.shape[1] > first_pooled:
                vectors[rows] = pool(network(batch)[:, first_pooled:])

        with ThreadPoolExecutor(threads) as executor:
            list(executor.map(fill, batches_of_one_length(ids)))
        return vectors[:, : recipe.dim]

    return encode
