"""Which Keras backend is in use, and starting it. Importing this imports none of them."""

import contextlib
import importlib
import os
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from hilbert_tf.runtime.hardware import available_cores
from hilbert_tf.runtime.process import lean_imports, quietly

if TYPE_CHECKING:
    import tensorflow as tf

ONEDNN = "TF_ENABLE_ONEDNN_OPTS"


class _Ops:
    """`keras.ops`, imported on first use, so that a formula can be declared beside its options."""

    def __getattr__(self, name: str) -> Any:
        return getattr(importlib.import_module("keras").ops, name)


ops = _Ops()


def backend_name() -> str:
    if "keras" in sys.modules:
        return str(sys.modules["keras"].backend.backend())
    return os.environ.get("KERAS_BACKEND") or "tensorflow"


def start_tensorflow(threads: int | None = None) -> None:
    """Imports TensorFlow, with oneDNN and so many threads, unless the program already has."""
    if "tensorflow" in sys.modules:
        return
    with quietly(), lean_imports(), _asking_for_onednn():
        import tensorflow as tf

        tf.config.threading.set_intra_op_parallelism_threads(threads or available_cores())
        tf.config.list_physical_devices()
        has_onednn()  # which settles it, while the variable is there


def has_onednn() -> bool:
    """Whether TensorFlow multiplies with oneDNN. No public call tells."""
    from tensorflow.python.util import _pywrap_util_port

    return bool(_pywrap_util_port.IsMklEnabled())


@contextlib.contextmanager
def _asking_for_onednn() -> Iterator[None]:
    """TensorFlow leaves it off on AMD processors, and has no switch but a variable read once."""
    if ONEDNN in os.environ:
        yield
        return
    os.environ[ONEDNN] = "1"
    try:
        yield
    finally:
        del os.environ[ONEDNN]


def untuned(dataset: "tf.data.Dataset") -> "tf.data.Dataset":
    """Without tf.data's tuning thread, which naps for up to a minute while an exit waits for it."""
    import tensorflow as tf

    options = tf.data.Options()
    options.autotune.enabled = False
    return dataset.with_options(options)
