"""A resource that reads a model folder's own .npy files when its SavedModel is loaded."""

import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from hilbert_tf.graph.tracing import for_any_size
from hilbert_tf.io import array_files
from hilbert_tf.model.folder import ASSETS

Arrays = dict[str, tf.Tensor]

_SLASH = "+"  # in the name of an asset, which cannot have a folder


class _ArrayFile(NamedTuple):
    """What the graph knows of an .npy file."""

    name: str
    dtype: np.dtype
    shape: tuple[int, ...]
    fingerprint: np.ndarray


class StoredArrays(tf.saved_model.experimental.TrackableResource):
    """Tensors by name, with floats as float32. The graph holds their fingerprints, and no copy.

    Args:
        arrays: Those to read from `folder`, under names such as "vectors" or "order/maps".
        complete: Makes the tensors to keep from those that were read.
    """

    def __init__(
        self, folder: Path, arrays: Mapping[str, np.ndarray], complete: Callable[[Arrays], Arrays]
    ) -> None:
        super().__init__()
        files = {name: _described(f"{name}.npy", array) for name, array in arrays.items()}
        # TensorFlow copies an asset only if it exists. `point_at_arrays` mends these paths.
        paths = {}
        for name, file in files.items():
            paths[name] = tf.saved_model.Asset(folder / file.name.replace("/", _SLASH))
            self._track_trackable(paths[name], name)

        def read_files() -> Arrays:
            return complete({name: _read(paths[name], files[name]) for name in files})

        self._read_files = tf.function(read_files, autograph=False).get_concrete_function()
        self._held = tf.function(self._held_tensors, autograph=False)
        self._in_graph: dict[tf.Graph, Arrays] = {}

    def read(self) -> Arrays:
        """The tensors, in the function that is being traced."""
        graph = tf.compat.v1.get_default_graph()
        if graph not in self._in_graph:
            self._in_graph[graph] = self._held()
        return self._in_graph[graph]

    def _held_tensors(self) -> Arrays:
        # Saving a loaded model again drops a copy of this resource, which frees the tensors.
        present = tf.raw_ops.VarIsInitializedOp(resource=self.resource_handle)
        tf.cond(present, lambda: None, self._initialize)
        specs = dict(sorted(self._read_files.structured_outputs.items()))
        tensors = tf.raw_ops.OptionalGetValue(
            optional=tf.raw_ops.ReadVariableOp(resource=self.resource_handle, dtype=tf.variant),
            output_types=[spec.dtype for spec in specs.values()],
            output_shapes=[spec.shape for spec in specs.values()],
        )
        return dict(zip(specs, tensors, strict=True))

    def _create_resource(self) -> tf.Tensor:
        return tf.raw_ops.VarHandleOp(dtype=tf.variant, shape=[], shared_name="stored_arrays")

    def _initialize(self) -> None:
        # An optional holds tensors of any shapes, and hands them out without a copy.
        held = tf.raw_ops.OptionalFromValue(components=tf.nest.flatten(self._read_files()))
        tf.raw_ops.AssignVariableOp(resource=self.resource_handle, value=held)

    def _destroy_resource(self) -> None:
        tf.raw_ops.DestroyResourceOp(resource=self.resource_handle)


def point_at_arrays(folder: Path) -> None:
    """Makes the assets of the SavedModel in `folder` the files that `ht.load` reads."""
    graph = SavedModel.FromString((folder / "saved_model.pb").read_bytes())
    for asset in graph.meta_graphs[0].asset_file_def:
        asset.filename = f"../{ASSETS}/{asset.filename.replace(_SLASH, '/')}"
    (folder / "saved_model.pb").write_bytes(graph.SerializeToString(deterministic=True))
    (folder / "fingerprint.pb").unlink()  # it is optional, and is that of the graph as it was
    # Git and archives drop an empty folder.
    (folder / "assets" / "README").write_text(f"The graph reads ../{ASSETS} through this folder.\n")


def _read(path: tf.saved_model.Asset, file: _ArrayFile) -> tf.Tensor:
    """The array, in the graph. Loading fails unless it is the one that the graph was saved with."""
    like = tf.constant(_as_moved(np.zeros(0, file.dtype)))
    values = like
    if math.prod(file.shape):
        message = (
            f"{file.name} is not the array that this graph was saved with. If the folder was being "
            "replaced, load it again. Otherwise it is damaged: copy it again, or make it anew."
        )
        values = _checked_values(
            tf.convert_to_tensor(path),
            like,
            tf.constant(file.shape, tf.int64),
            tf.constant(file.fingerprint),
            tf.constant(message),
        )
    table = tf.reshape(values, file.shape)
    if file.dtype == np.float16:
        table = tf.bitcast(table, tf.float16)
    return tf.cast(table, tf.float32) if table.dtype.is_floating else table


@for_any_size
def _checked_values(
    path: tf.Tensor, like: tf.Tensor, shape: tf.Tensor, fingerprint: tf.Tensor, message: tf.Tensor
) -> tf.Tensor:
    """The numbers of an .npy file, which have the type of `like`."""
    direct = tf.strings.regex_replace(path, r"assets[/\\]\.\./", "")  # a bucket has no ".."
    numbers = tf.io.decode_raw(tf.io.read_file(direct), like.dtype)
    size = tf.reduce_prod(shape)
    values = numbers[-size:]  # past the header
    with tf.control_dependencies([tf.Assert(tf.size(values, tf.int64) == size, [message])]):
        rows = tf.reshape(values, [shape[0], -1])
    is_the_same = tf.reduce_all(_fingerprint(tf.fingerprint(rows)) == fingerprint)
    with tf.control_dependencies([tf.Assert(is_the_same, [message])]):
        return tf.identity(rows)


def _described(name: str, array: np.ndarray) -> _ArrayFile:
    of_rows = [tf.fingerprint(_as_moved(block)) for block in array_files.blocks(array)]
    fingerprint = _fingerprint(tf.concat(of_rows, axis=0)).numpy() if of_rows else np.zeros(0)
    return _ArrayFile(name, array.dtype, array.shape, fingerprint)


def _as_moved(array: np.ndarray) -> np.ndarray:
    """float16 is moved as its bits. On many processors, oneDNN logs an error for any op on it."""
    return array.view(np.int16) if array.dtype == np.float16 else array


def _fingerprint(of_rows: tf.Tensor) -> tf.Tensor:
    """Eight bytes for a table, from those of its rows. TensorFlow promises never to change them."""
    return tf.fingerprint(of_rows[None])
