"""The vectors of the words of sentences, layer by layer, from any `--model_dir`."""

import functools
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO, TypeGuard

import numpy as np

from hilbert_tf.distilling.encoder_files import CONFIG
from hilbert_tf.distilling.word_encoder import WordEncoder
from hilbert_tf.downstream.options import LayerOptions
from hilbert_tf.errors import HilbertError, WriteError
from hilbert_tf.io import staging, storage
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.foreign.loading import as_verified
from hilbert_tf.model.word_vectors import WordVectors
from hilbert_tf.runtime.backend import backend_name, ops, start_tensorflow
from hilbert_tf.runtime.memory import size_text
from hilbert_tf.runtime.progress import progress_bar

PREFIX = "hf:"
CACHE_FORMAT = storage.FolderFormat("cache", 1)
CACHE_FILE = "states.float16"

Opened = WordVectors | WordEncoder
Sentences = Sequence[Sequence[str]]


def open_start(
    model: WordVectors | storage.PathLike | None, options: LayerOptions
) -> Opened | None:
    """The model, once it is known to have the layer that the options ask for."""
    start: Opened | None
    if isinstance(model, str) and model.startswith(PREFIX):
        start = WordEncoder(model.removeprefix(PREFIX))
    elif options.cache is not None:
        raise HilbertError(f"--cache is for --model_dir={PREFIX}NAME alone. Leave it out.")
    elif isinstance(model, str | Path) and (Path(model).expanduser() / CONFIG).is_file():
        raise HilbertError(f"{model} looks like a Hugging Face encoder. Pass {PREFIX}{model}.")
    else:
        start = None if model is None else as_verified(model)
    chosen_layers(start, options)  # which checks --layer
    return start


def is_bilm(start: Opened | None) -> TypeGuard[Embeddings]:
    return isinstance(start, Embeddings) and start.language_model is not None


def chosen_layers(start: Opened | None, options: LayerOptions) -> list[int]:
    """Layer 0 is what a contextual model reads, and all that a static one has."""
    last = 0
    if isinstance(start, WordEncoder):
        last = start.depth
    elif isinstance(start, Embeddings) and start.language_model is not None:
        last = start.language_model.depth
    if options.layer is not None and options.layer > last:
        raise HilbertError(
            f"--layer is {options.layer}, but the last layer of --model_dir is {last}. Lower it."
        )
    return list(range(last + 1)) if options.layer is None else [options.layer]


def word_states(start: Opened, sentences: Sentences, options: LayerOptions) -> list[np.ndarray]:
    """[words, chosen layers, dim] for each sentence."""
    layers = chosen_layers(start, options)
    if isinstance(start, WordEncoder):
        return encoded(start, sentences, layers, options.cache)
    if is_bilm(start):
        return _read_by_lstms(start, sentences, layers)
    return _looked_up(start, sentences)


def encoded(
    encoder: WordEncoder, sentences: Sentences, layers: list[int], cache: str | None = None
) -> list[np.ndarray]:
    """An encoder's, in half precision and mapped from a file, since they are large."""
    ends = np.cumsum([len(words) for words in sentences])
    word_count = int(ends[-1])
    shape = (word_count, len(layers), encoder.dim)
    bytes_a_word = len(layers) * encoder.dim * np.dtype(np.float16).itemsize
    size = word_count * bytes_a_word

    def fill(file: IO[bytes], place: Path) -> None:
        if size > shutil.disk_usage(place).free:
            raise WriteError(
                f"The encoder's vectors need {size_text(size)}, which {place} lacks. Choose one "
                "--layer, or a --cache on a larger disk."
            )
        with staging.writing_to(place), progress_bar("Encoding", word_count) as advance:
            for at, vectors in encoder(sentences, layers):
                first_word = int(ends[at]) - len(vectors)
                file.seek(first_word * bytes_a_word)
                file.write(vectors.astype(np.float16).tobytes())
                advance(len(vectors))
            file.flush()

    if cache is None:
        with tempfile.TemporaryFile() as file:
            fill(file, Path(tempfile.gettempdir()))
            states = np.memmap(file, np.float16, "r", shape=shape)
    else:
        folder = storage.local(cache) / staging.digest([encoder.digests, layers, sentences])[:32]
        if folder.exists():
            CACHE_FORMAT.read_metadata(folder, verify=False)
        else:
            with (
                CACHE_FORMAT.writing(folder, {}, overwrite=True) as staged,
                (staged / CACHE_FILE).open("wb") as cache_file,
            ):
                fill(cache_file, folder.parent)
        states = np.memmap(folder / CACHE_FILE, np.float16, "r", shape=shape)
    return np.split(np.asarray(states), ends[:-1])


def _looked_up(model: WordVectors, sentences: Sentences) -> list[np.ndarray]:
    """A static model has one layer. A word that it has no vector for gets zeros."""

    @functools.cache
    def vector(word: str) -> np.ndarray:
        if model.subwords or word in model:
            return model[word]
        return np.zeros(model.dim, np.float32)

    return [np.stack([vector(word) for word in words])[:, None] for words in sentences]


def _read_by_lstms(model: Embeddings, sentences: Sentences, layers: list[int]) -> list[np.ndarray]:
    if backend_name() != "tensorflow":
        raise HilbertError("A biLM is given strings here. Set KERAS_BACKEND=tensorflow.")
    start_tensorflow()
    from hilbert_tf.downstream.batches import padded, prediction_batches
    from hilbert_tf.layers import ContextualEmbedding

    layer = ContextualEmbedding.from_pretrained(model, mixed=False)
    found = {}
    for batch in prediction_batches(sentences):
        states = ops.convert_to_numpy(layer(padded(sentences, batch)))[:, :, layers]
        for at, own in zip(batch, states, strict=True):
            found[at] = own[: len(sentences[at])].astype(np.float16)
    return [found[at] for at in range(len(sentences))]
