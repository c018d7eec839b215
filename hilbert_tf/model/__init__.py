"""The trained model in NumPy: queries, the default word vector, and the stored form."""

from hilbert_tf.model import pickled_names

pickled_names.register()
