"""Adapters from the backends of Keras to the `Backend` that training uses."""

from hilbert_tf.errors import HilbertError
from hilbert_tf.runtime.backend import backend_name, start_tensorflow
from hilbert_tf.runtime.replicas import Replicas, Strategy
from hilbert_tf.runtime.tf_config import cluster_size
from hilbert_tf.training.tiles.backends.backend import Backend


def current_backend() -> Backend:
    """The adapter for Keras's backend, which this imports."""
    name = backend_name()
    if name == "tensorflow":
        import hilbert_tf.training.tiles.backends.on_tensorflow as on_tensorflow

        return on_tensorflow
    if name == "jax":
        import hilbert_tf.training.tiles.backends.on_jax as on_jax

        return on_jax
    raise HilbertError(
        f"Training on tiles needs KERAS_BACKEND=tensorflow or jax, but it is {name}. Train "
        "with one of those; the model and its layers then work with any backend."
    )


def start_replicas(strategy: Strategy = None, threads: int | None = None) -> Replicas:
    """Starts the backend, and joins the other workers if there are any."""
    if backend_name() == "tensorflow":
        start_tensorflow(threads)
    elif strategy is not None or cluster_size() > 1:
        raise HilbertError("Several workers need KERAS_BACKEND=tensorflow. Or unset TF_CONFIG.")
    return current_backend().replicas_of(strategy)
