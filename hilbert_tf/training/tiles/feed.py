"""Tiles as a tf.data pipeline, cut in the background while the step runs."""

import numpy as np
import tensorflow as tf

from hilbert_tf.training.hardware import has_gpu
from hilbert_tf.training.tiles.estimators import Estimator
from hilbert_tf.training.tiles.tile import Edge, Tile

_EDGE_TYPES = Edge(ids=np.int32, weight=np.float32, scale=np.float32)
_TYPES = tf.nest.flatten(Tile(_EDGE_TYPES, _EDGE_TYPES, relation=np.int32, counts=np.float32))


def as_tensors(tile: Tile) -> Tile:
    return tf.nest.pack_sequence_as(tile, list(map(tf.constant, _flat(tile))))


def tile_dataset(estimator: Estimator, steps: range) -> tf.data.Dataset:
    first = estimator(0)
    shapes = [part.shape for part in _flat(first)]

    def fetch(step: tf.Tensor) -> Tile:
        parts = tf.numpy_function(lambda at: _flat(estimator(int(at))), [step], _TYPES)
        return tf.nest.pack_sequence_as(first, list(map(tf.ensure_shape, parts, shapes)))

    # A GPU leaves the processor free, and outruns one of its cores.
    threads = tf.data.AUTOTUNE if has_gpu() else None
    numbers = tf.data.Dataset.range(steps.start, steps.stop, steps.step)
    return numbers.map(tf.autograph.experimental.do_not_convert(fetch), threads).prefetch(2)


def _flat(tile: Tile) -> list[np.ndarray]:
    return list(map(np.asarray, tf.nest.flatten(tile), _TYPES))
