"""A part: what a stage of training adds to a model, such as its groups."""

import dataclasses
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Change:
    """How a new model was made from an old one, whose words are the first of the new one's.

    Attributes:
        neighbours: For each added word, the rows of the old words that are nearest to it,
            [added, k]. A part with a row for each word can give it the mean of theirs.
        vector_map: What takes a difference of two old word vectors nearest to that of the new
            ones, [old dim, new dim]. None if the old words keep their space.
        word_vectors: The new model's default vectors.
        vectors: The new model's raw vectors.
    """

    neighbours: np.ndarray
    vector_map: np.ndarray | None
    word_vectors: np.ndarray
    vectors: np.ndarray

    @property
    def added(self) -> int:
        """The number of new words."""
        return len(self.neighbours)


@dataclass(frozen=True, eq=False)
class Part:
    """A frozen dataclass with a folder of its own in a stored model, and a file for each field.

    An array is stored as FIELD.npy, and any other value as FIELD.json.

    Attributes:
        name: That of its folder, and its key in `Embeddings.parts` and in `hilbert_tf.parts`.
        described: What a message calls it.
        is_inherited: Whether its stage takes it over from the model of --start_from.
    """

    name: ClassVar[str]
    described: ClassVar[str]
    is_inherited: ClassVar[bool] = False

    def after(self, change: Change) -> Self | None:
        """The part that suits the new model, or None if it would have to be trained again."""
        raise NotImplementedError

    def files(self) -> dict[str, Any]:
        """The value of each field. The constructor takes them back."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
