"""A resource that reads a model folder's own .npy files when its SavedModel is loaded."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from hilbert_tf.model.folder import ASSETS

Arrays = dict[str, tf.Tensor]


class StoredArrays(tf.saved_model.experimental.TrackableResource):
    """Float32 tensors by name. Saving it reads none of them, and copies none.

    Args:
        names: The arrays in `folder` to read.
        complete: Makes the tensors to keep from those that were read.
    """

    def __init__(
        self, folder: Path, names: Iterable[str], complete: Callable[[Arrays], Arrays]
    ) -> None:
        super().__init__()
        files = {name: folder / ASSETS / f"{name}.npy" for name in names}
        # TensorFlow copies an asset only if it exists. `point_at_arrays` mends these paths.
        paths = {name: tf.saved_model.Asset(folder / file.name) for name, file in files.items()}
        for name, path in paths.items():
            self._track_trackable(path, name)
        self._read_files = tf.function(
            lambda: complete({name: _read(paths[name], files[name]) for name in paths}),
            autograph=False,
        ).get_concrete_function()
        self._held = tf.function(self._held_tensors, autograph=False)
        self._in_graph: dict[tf.Graph, Arrays] = {}

    def read(self) -> Arrays:
        """The tensors, in the function that is being traced."""
        if (graph := tf.compat.v1.get_default_graph()) not in self._in_graph:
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
        asset.filename = f"../{ASSETS}/{asset.filename}"
    (folder / "saved_model.pb").write_bytes(graph.SerializeToString(deterministic=True))
    (folder / "fingerprint.pb").unlink()  # it is optional, and is that of the graph as it was
    # Git and archives drop an empty folder.
    (folder / "assets" / "README").write_text(f"The graph reads ../{ASSETS} through this folder.\n")


def _read(path: tf.saved_model.Asset, file: Path) -> tf.Tensor:
    like = np.load(file, mmap_mode="r")
    direct = tf.strings.regex_replace(path, r"assets[/\\]\.\./", "")  # a bucket has no ".."
    values = tf.io.decode_raw(tf.io.read_file(direct), like.dtype)[-like.size :]  # past the header
    if like.flags.c_contiguous:
        return tf.cast(tf.reshape(values, like.shape), tf.float32)
    return tf.cast(tf.transpose(tf.reshape(values, like.shape[::-1])), tf.float32)
