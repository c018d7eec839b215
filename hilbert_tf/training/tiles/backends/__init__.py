"""The few things that a step needs from its backend, and `keras.ops` does not give."""

import importlib
from typing import Any

from hilbert_tf.errors import HilbertError
from hilbert_tf.runtime.backend import backend_name, start_tensorflow
from hilbert_tf.runtime.replicas import Replicas
from hilbert_tf.runtime.tf_config import cluster_size


def current_backend() -> Any:
    """The module of this package that serves Keras's backend."""
    if (name := backend_name()) not in ("tensorflow", "jax"):
        raise HilbertError(
            f"Training on tiles needs KERAS_BACKEND=tensorflow or jax, but it is {name}. Train "
            "with one of those; the model and its layers then work with any backend."
        )
    return importlib.import_module(f"{__name__}.on_{name}")


def start_replicas(strategy: Any = None, threads: int | None = None) -> Replicas:
    """Starts the backend, and joins the other workers if there are any."""
    if backend_name() == "tensorflow":
        start_tensorflow(threads)
    elif strategy is not None or cluster_size() > 1:
        raise HilbertError("Several workers need KERAS_BACKEND=tensorflow. Or unset TF_CONFIG.")
    return current_backend().replicas_of(strategy)
