"""A scikit-learn transformer from raw strings to vectors."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from hilbert_tf.errors import HilbertError
from hilbert_tf.model.foreign.loading import Source, as_vectors
from hilbert_tf.texts.encoding import one_column, text_batches

__all__ = ["TextEncoder"]


class TextEncoder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """`encode`, as a step of a `Pipeline`. Its pickle holds the model, so it needs no folder.

    Args:
        model: A model, a model folder or a vector file. Without one, `fit` trains on its texts.
        dim: For training, as are `window` and `min_count`. None leaves the default.
        options: Any other arguments of `train`, by name.

    Attributes:
        model_: The model that encodes.

    Example:
        >>> encoder = ht.sklearn.TextEncoder("saved_models/news")
        >>> len(encoder.fit_transform(["a red apple", "a wild fox"]))
        2
    """

    def __init__(
        self,
        model: Source | None = None,
        *,
        dim: int | None = None,
        window: int | None = None,
        min_count: int | None = None,
        options: dict[str, Any] | None = None,
    ) -> None:
        self.model = model
        self.dim = dim
        self.window = window
        self.min_count = min_count
        self.options = options

    def fit(self, X: Iterable[str], y: object = None) -> Self:
        """Opens the model, or trains one on the texts `X`. `y` is not used.

        Returns:
            This encoder.

        Raises:
            HilbertError: If it has both a model and options for training.
        """
        options = self._training_options()
        if self.model is None:
            from hilbert_tf.training.train import train  # imports Keras

            if "context" not in options:
                options = {"order": False, **options}  # no text's vector depends on it
            self.model_ = as_vectors(train(_checked_texts(X), **options))
        elif options:
            raise HilbertError(f"{min(options)} is for training. Leave it out, or the model.")
        else:
            self.model_ = as_vectors(self.model)
        self._n_features_out = self.model_.dim
        return self

    def transform(self, X: Iterable[str]) -> np.ndarray:
        """Returns the vector of each text, as float32 [texts, dim]."""
        check_is_fitted(self)
        return self.model_.encode(text for batch in text_batches(X) for text in batch)

    def fit_transform(self, X: Iterable[str], y: object = None, **_: Any) -> np.ndarray:
        """Both steps, also for texts that can be read only once."""
        texts = list(one_column(X))
        return self.fit(texts).model_.encode(texts)  # `transform` could add an index of its own

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags

    def _training_options(self) -> dict[str, Any]:
        named = {"dim": self.dim, "window": self.window, "min_count": self.min_count}
        given = {name: value for name, value in named.items() if value is not None}
        return given | (self.options or {})


def _checked_texts(X: Iterable[str]) -> Iterator[str]:
    """The texts as they were given, each once it has passed the checks of `encode`.

    It is an iterator, since `train` may take a list of strings for paths.
    """
    given, copy = itertools.tee(one_column(X))
    checked = itertools.chain.from_iterable(text_batches(copy))
    return (text for _, text in zip(checked, given, strict=True))
