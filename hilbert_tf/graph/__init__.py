"""Strings in TensorFlow's own ops, which the layers and the SavedModel share."""
