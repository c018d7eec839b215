"""A Hugging Face encoder as a function from sentences to a vector for each word and layer."""

import functools
import hashlib
import itertools
import math
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from hilbert_tf.distilling import encoder_files
from hilbert_tf.distilling.encoder_files import CONFIG, TOKENIZER, WEIGHTS, EncoderFiles
from hilbert_tf.distilling.transformer import batches_of_one_length
from hilbert_tf.io.storage import PathLike
from hilbert_tf.runtime.backend import backend_name, start_tensorflow
from hilbert_tf.text.tokenizer import Tokenizer

FILES = (CONFIG, TOKENIZER, WEIGHTS)


class WordEncoder:
    """A word's vector is the mean of its pieces', or zeros if it has none.

    Attributes:
        depth: The number of the last layer. The embeddings are layer 0.
    """

    tokenizer = Tokenizer(lowercase=False)  # of texts into words; case is the encoder's affair

    def __init__(self, name: PathLike) -> None:
        files = EncoderFiles(name, "encoder", "--model_dir")
        if backend_name() == "tensorflow":
            start_tensorflow()
        self._folder, self._network = files.open()
        self.depth, self.dim = self._network.depth, self._network.dim
        added = encoder_files.read(self._folder / TOKENIZER, encoder_files.dict_of)
        # So that "[SEP]" in a user's text is text.
        ordinary = [token for token in added.get("added_tokens", []) if not token.get("special")]
        self._pieces = encoder_files.read_tokenizer(
            self._folder, truncation=None, added_tokens=ordinary
        )
        marks = list(self._pieces.encode("").ids)
        self._opening, self._closing = marks[:1], marks[1:]

    def __call__(
        self, sentences: Sequence[Sequence[str]], layers: Sequence[int]
    ) -> Iterator[tuple[int, np.ndarray]]:
        """Each sentence's index and vectors, [words, layers, dim], in any order."""
        distinct = list(set(itertools.chain.from_iterable(sentences)))
        # RoBERTa knows the start of a word by the space before it.
        spaced = [f" {word}".encode(errors="replace").decode() for word in distinct]
        found = self._pieces.encode_batch(spaced, add_special_tokens=False)
        pieces = {word: list(one.ids) for word, one in zip(distinct, found, strict=True)}
        ids = [[piece for word in words for piece in pieces[word]] for words in sentences]
        for batch in batches_of_one_length(ids):
            states = self._states(np.array([ids[at] for at in batch], int), layers)
            for at, own in zip(batch, states, strict=True):
                yield at, _means(own, np.array([len(pieces[w]) for w in sentences[at]], int))

    @functools.cached_property
    def digests(self) -> list[str]:
        """What tells this encoder from any other."""
        return [_digest(self._folder / name) for name in FILES]

    def copy_to(self, folder: Path) -> None:
        folder.mkdir()
        for name in FILES:
            shutil.copyfile(self._folder / name, folder / name)

    def _states(self, ids: np.ndarray, layers: Sequence[int]) -> np.ndarray:
        """Pieces [texts, time] to [texts, time, layers, dim]."""
        states = np.empty((*ids.shape, len(layers), self.dim), np.float32)
        room = self._network.longest - len(self._opening) - len(self._closing)
        for start, first, last in windows(ids.shape[1], room):
            marked = [[*self._opening, *row[start : start + room], *self._closing] for row in ids]
            shift = len(self._opening) - start
            found = self._network.layers(np.array(marked), layers)
            states[:, first:last] = found[:, first + shift : last + shift]
        return states


def windows(length: int, room: int) -> list[tuple[int, int, int]]:
    """Windows that overlap by half or more: each one's start, and the places most central in it."""
    if length <= room:
        return [(0, 0, length)] if length else []
    starts = np.linspace(0, length - room, 1 + math.ceil((length - room) / (room // 2))).astype(int)
    cuts = [0, *(starts[:-1] + starts[1:] + room) // 2, length]
    return list(zip(starts, cuts, cuts[1:], strict=False))


def _means(states: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    means, starts = np.zeros((len(sizes), *states.shape[1:]), np.float32), np.cumsum(sizes) - sizes
    for word in np.flatnonzero(sizes):
        means[word] = states[starts[word] : starts[word] + sizes[word]].mean(axis=0)
    return means


def _digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
