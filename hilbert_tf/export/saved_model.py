"""Tracing signatures, and writing them as a SavedModel that needs TensorFlow alone."""

import inspect
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import tensorflow as tf

from hilbert_tf.export.geometric_signatures import GeometricSignatures
from hilbert_tf.export.served_model import ServedModel
from hilbert_tf.export.signatures import Signature, Signatures
from hilbert_tf.export.stored_arrays import point_at_arrays
from hilbert_tf.io.staging import DISK_FAULTS
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.folder import StoredModel

ShapeAndType = tuple[Sequence[int | None] | None, tf.DType]

_STRINGS: ShapeAndType = ([None], tf.string)
_OTHER_INPUTS: dict[str, ShapeAndType] = {
    "tokens": ([None, None], tf.string),
    # Of any shape: a server can batch requests only if there is one `topn` for each word.
    "topn": (None, tf.int32),
    "offset": (None, tf.int32),
}


def write_saved_model(model: Embeddings, stored: StoredModel, folder: Path) -> None:
    """Adds the graph to the folder that the model's `stored` arrays go to. It reads none there."""
    served = ServedModel(model, stored, folder)
    signatures = GeometricSignatures(served) if model.geometry else Signatures(served)
    save_signatures(served.resources(), signatures.by_name(), folder)
    point_at_arrays(folder)


def save_signatures(
    saved: tf.Module, functions: Mapping[str, Signature], folder: Path, **inputs: ShapeAndType
) -> None:
    """Writes a SavedModel with a signature for each function, whose parameters name its inputs.

    Args:
        saved: Holds the variables and other resources that the functions use.
        **inputs: The shape and type of any input that is neither [n] strings nor a usual one.

    Raises:
        OSError: If the files cannot be written, as on a full disk.
    """
    traced = {
        name: _traced(function, _OTHER_INPUTS | inputs) for name, function in functions.items()
    }
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    try:
        tf.saved_model.save(saved, str(folder), traced, options)
    except tf.errors.OpError as error:
        raise _as_os_error(error) from None


def _traced(
    function: Signature, inputs: Mapping[str, ShapeAndType]
) -> tf.types.experimental.ConcreteFunction:
    specs = []
    for name in inspect.signature(function).parameters:
        shape, dtype = inputs.get(name, _STRINGS)
        specs.append(tf.TensorSpec(shape, dtype, name))
    return tf.function(function, autograph=False).get_concrete_function(*specs)


def _as_os_error(error: tf.errors.OpError) -> OSError:
    """TensorFlow gives the system's message, but not its error number."""
    codes = (code for code in DISK_FAULTS if os.strerror(code) in error.message)
    first_line = error.message.splitlines()[0]
    return OSError(next(codes, None), f"Cannot write the SavedModel: {first_line}")
