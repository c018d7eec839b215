"""Tracing a function once a process. Tracing takes most of the time of saving a small model."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

import tensorflow as tf

Tensors = ParamSpec("Tensors")
Result = TypeVar("Result")


def for_any_size(function: Callable[Tensors, Result]) -> Callable[Tensors, Result]:
    """`function`, with one trace for all positional tensors of the same ranks and types."""
    traced = tf.function(function, autograph=False)

    def call(*arguments: Tensors.args, **keywords: Tensors.kwargs) -> Result:
        specs = tf.nest.map_structure(_without_sizes, arguments)
        return traced.get_concrete_function(*specs)(*arguments, **keywords)

    return call


def _without_sizes(tensor: tf.Tensor) -> tf.TensorSpec:
    rank = tensor.shape.rank
    return tf.TensorSpec(None if rank is None else [None] * rank, tensor.dtype)
