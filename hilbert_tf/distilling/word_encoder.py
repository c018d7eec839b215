"""A Hugging Face encoder as a function from sentences to a vector for each word and layer."""

import functools
import hashlib
import itertools
import math
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hilbert_tf.distilling.encoder_files import CONFIG, TOKENIZER, WEIGHTS, EncoderFiles, read
from hilbert_tf.distilling.pieces import WordPieces
from hilbert_tf.distilling.transformer import batches_of_one_length
from hilbert_tf.io.storage import PathLike
from hilbert_tf.runtime.backend import backend_name, start_tensorflow
from hilbert_tf.text.tokenizer import Tokenizer

FILES = (CONFIG, TOKENIZER, WEIGHTS)


class Window(NamedTuple):
    """It is read from `start`, and gives the pieces from `first` up to but not including `last`."""

    start: int
    first: int
    last: int


class WordEncoder:
    """A word's vector is the mean of its pieces', or zeros if it has none.

    Attributes:
        depth: The number of the last layer. The embeddings are layer 0.
    """

    tokenizer = Tokenizer(lowercase=False)  # of texts into words; case is the encoder's affair

    def __init__(self, name: PathLike) -> None:
        files = EncoderFiles(name, role="encoder", flag="--model_dir")
        if backend_name() == "tensorflow":
            start_tensorflow()
        self._network = files.network()
        self._paths = {name: files.required(name) for name in FILES}
        self._pieces = read(self._paths[TOKENIZER], WordPieces)
        self.depth = self._network.depth
        self.dim = self._network.dim

    def __call__(
        self, sentences: Sequence[Sequence[str]], layers: Sequence[int]
    ) -> Iterator[tuple[int, np.ndarray]]:
        """Each sentence's index and vectors, [words, layers, dim], in any order."""
        distinct = list(set(itertools.chain.from_iterable(sentences)))
        pieces = dict(zip(distinct, self._pieces(distinct), strict=True))
        ids = [[piece for word in words for piece in pieces[word]] for words in sentences]
        for batch in batches_of_one_length(ids):
            states = self._states(np.array([ids[index] for index in batch], int), layers)
            for index, own_states in zip(batch, states, strict=True):
                yield index, _means(own_states, [len(pieces[word]) for word in sentences[index]])

    @functools.cached_property
    def digests(self) -> list[str]:
        """What tells this encoder from any other."""
        return [_digest(path) for path in self._paths.values()]

    def copy_to(self, folder: Path) -> None:
        folder.mkdir()
        for name, path in self._paths.items():
            shutil.copyfile(path, folder / name)

    def _states(self, ids: np.ndarray, layers: Sequence[int]) -> np.ndarray:
        """Pieces [texts, time] to [texts, time, layers, dim]."""
        opening = self._pieces.opening
        closing = self._pieces.closing
        room = self._network.longest - len(opening) - len(closing)
        states = np.empty((*ids.shape, len(layers), self.dim), np.float32)
        for start, first, last in windows(ids.shape[1], room):
            marked = [[*opening, *row[start : start + room], *closing] for row in ids]
            found = self._network.layers(np.array(marked), layers)
            shift = len(opening) - start
            states[:, first:last] = found[:, first + shift : last + shift]
        return states


def windows(length: int, room: int) -> list[Window]:
    """Windows that overlap by half or more. Each gives the pieces that are most central in it."""
    if length == 0:
        return []
    if length <= room:
        return [Window(start=0, first=0, last=length)]
    count = 1 + math.ceil((length - room) / (room // 2))
    starts = np.linspace(0, length - room, count).astype(int).tolist()
    cuts = [(start + following + room) // 2 for start, following in itertools.pairwise(starts)]
    return list(map(Window, starts, [0, *cuts], [*cuts, length]))


def _means(states: np.ndarray, sizes: list[int]) -> np.ndarray:
    """Of each word's run of pieces, where the words have `sizes` pieces."""
    means = np.zeros((len(sizes), *states.shape[1:]), np.float32)
    start = 0
    for word, size in enumerate(sizes):
        if size:
            means[word] = states[start : start + size].mean(axis=0)
        start += size
    return means


def _digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
