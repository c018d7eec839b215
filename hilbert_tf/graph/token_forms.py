"""What a token looks like, as hashed features inside a TensorFlow graph."""

import tensorflow as tf

from hilbert_tf.graph.lookup import rewritten
from hilbert_tf.text.rewriting import Rewrite

PREFIX_LENGTHS = (1, 3)
SUFFIX_LENGTHS = (1, 2, 3, 4)

# "McCoy-2000" has the shape "XxXxx-dd".
_SHAPE = [
    Rewrite(r"[\pM\p{Cf}]", ""),
    Rewrite(r"[\p{Ll}\p{Lm}]", "x"),
    Rewrite(r"[\p{Lu}\p{Lt}]", "X"),
    Rewrite(r"\p{Lo}", "o"),
    Rewrite(r"\pN", "d"),
    Rewrite("(xx)x+|(XX)X+|(oo)o+|(dd)d+", r"\1\2\3\4"),
]
_CAPITALS = [Rewrite(r"^[^xX]*([xX]{0,2}).*", r"\1")]  # of a shape


def form_features(tokens: tf.Tensor, forms: tf.Tensor, rows: tf.Tensor, buckets: int) -> tf.Tensor:
    """[n, features] buckets: of a token's shape, case, rarity, affixes and whole form.

    Args:
        tokens: [n] strings as they were written.
        forms: The same in normal form.
        rows: Each one's row in a vocabulary that is in order of frequency, or -1.
    """
    shapes = rewritten(tokens, _SHAPE)
    capitals = rewritten(shapes, _CAPITALS)
    rarity = tf.cast(1.5 * tf.math.log(tf.cast(rows + 2, tf.float32)), tf.int32)
    marked = tf.strings.join([" " * max(SUFFIX_LENGTHS), forms])
    features = {
        "shape": shapes,
        "capitals": capitals,
        "rarity": tf.strings.join([capitals, tf.strings.as_string(rarity)]),
        "form": forms,
    }
    for length in PREFIX_LENGTHS:
        features[f"prefix {length}"] = tf.strings.substr(forms, 0, length, unit="UTF8_CHAR")
    for length in SUFFIX_LENGTHS:
        features[f"suffix {length}"] = tf.strings.substr(marked, -length, length, unit="UTF8_CHAR")
    named = tf.constant(list(features)) + tf.stack(list(features.values()), axis=1)
    return tf.strings.to_hash_bucket_fast(named, buckets)
