"""`tensorflow_adapter` for the other backends, which have only dense ids."""

from collections.abc import Callable
from typing import Any, NoReturn

import keras
import numpy as np
from keras import ops

from hilbert_tf.errors import HilbertError

WIDEST_FLOAT = "float32"
INDEX = "int32"

Tensor = Any  # JAX's or PyTorch's


def refuse_strings(*arguments: object) -> NoReturn:
    raise HilbertError(
        f"Keras's {keras.backend.backend()} backend has no strings. Give the layer ids, which are "
        "places in its get_vocabulary(), or set KERAS_BACKEND=tensorflow."
    )


WordLookup = refuse_strings


def map_tokens(function: Callable[..., Tensor], *tokens: Tensor) -> Tensor:
    return function(*tokens)


def compiles_unasked() -> bool:
    return False  # there are no strings to keep from the compiler


def as_tensor(tokens: Any) -> Tensor:
    if not ops.is_tensor(tokens) and np.asarray(tokens).dtype.kind in "OSU":
        refuse_strings()
    return ops.convert_to_tensor(tokens)


def take_rows(table: keras.Variable, ids: Tensor) -> Tensor:
    return ops.take(table, ids, axis=0)


def checked_ids(ids: Tensor, size: int, role: str) -> Tensor:
    """No id wraps round. One outside [0, size) raises, or gives NaN where JAX has compiled it."""
    ids = ops.cast(ids, "int32")
    if keras.backend.backend() == "jax":
        _check_known_values(ids, size, role)
    return ops.where(ids < 0, size, ids)


def by_relation(
    rows_of: Callable[[Tensor, int], Tensor], ids: Tensor, relations: Tensor, count: int
) -> Tensor:
    """Shapes must not depend on values, so each pair is worked out under every relation."""
    return sum(ops.where(relations[..., None] == k, rows_of(ids, k), 0) for k in range(count))


def _check_known_values(ids: Tensor, size: int, role: str) -> None:
    try:
        values = np.asarray(ids)
    except TypeError:  # a traced array has no values
        return
    wrong = values[(values < 0) | (values >= size)]
    if wrong.size:
        raise IndexError(f"A {role} id must be between 0 and {size - 1}, but got {wrong[0]}.")
