"""A frozen `DualEmbedding` on ids beside `keras.layers.Embedding` with the same table."""

import functools
import timeit

import keras
import numpy as np
import tensorflow as tf
from absl import app, flags

from benchmarks.measure import machine, print_markdown
from hilbert_tf import DualEmbedding

_MODEL = flags.DEFINE_string("model_dir", None, "A model folder.", required=True)
ROUNDS, CALLS = 31, 20


def main(argv: list[str]) -> None:
    rows = []
    for mode in "word", "concat":
        ours = DualEmbedding.from_pretrained(_MODEL.value, mode)
        theirs = keras.layers.Embedding(*ours.embeddings.shape, mask_zero=True, trainable=False)
        theirs.build()
        theirs.set_weights(ours.get_weights())
        for shape in (1, 16), (64, 128):
            ids = tf.constant(np.random.default_rng(0).integers(ours.input_dim, size=shape))
            for how, wrap in {"eager": lambda layer: layer, "tf.function": tf.function}.items():
                calls = [functools.partial(wrap(layer), ids) for layer in (ours, theirs)]
                # In turns, so that a slow spell of the machine falls on both.
                times = [
                    [timeit.timeit(call, number=CALLS) for call in calls] for _ in range(ROUNDS)
                ]
                mine, keras_own = np.median(times, axis=0) / CALLS * 1e6
                ratio = f"{mine / keras_own:.2f}"
                rows.append(
                    [
                        mode,
                        f"{shape[0]} × {shape[1]}",
                        how,
                        f"{mine:.0f}",
                        f"{keras_own:.0f}",
                        ratio,
                    ]
                )
    print(f"{machine()}\n")
    print_markdown(["mode", "batch", "called", "ours, µs", "Keras, µs", "ratio"], rows)


if __name__ == "__main__":
    app.run(main)
