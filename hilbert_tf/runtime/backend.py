"""Which Keras backend is in use, and starting it quietly. Importing this imports none of them."""

import contextlib
import gc
import importlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hilbert_tf.runtime.hardware import available_cores

# TensorFlow and Keras import these wherever they are installed, for features that training lacks.
_EXTRAS = ("jax", "matplotlib", "pandas", "scipy.signal", "sklearn")
_only_trains = False


class _Ops:
    """`keras.ops`, imported on first use, so that a formula can be declared beside its options."""

    def __getattr__(self, name: str) -> Any:
        return getattr(importlib.import_module("keras").ops, name)


ops = _Ops()


def backend_name() -> str:
    if "keras" in sys.modules:
        return str(sys.modules["keras"].backend.backend())
    return os.environ.get("KERAS_BACKEND") or "tensorflow"


def only_train() -> None:
    """Says that this process wants nothing of Keras but training, so that it can start leanly."""
    global _only_trains
    _only_trains = True


def start_tensorflow(threads: int | None = None) -> None:
    """Imports TensorFlow in silence, unless the program already has."""
    if "tensorflow" not in sys.modules:
        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
        with quietly(), _leanly() if _only_trains else contextlib.nullcontext():
            import tensorflow as tf

            tf.config.threading.set_intra_op_parallelism_threads(threads or available_cores())
            tf.config.list_physical_devices()


@contextlib.contextmanager
def _leanly() -> Iterator[None]:
    """Hides the extras from an import, and what it makes from the garbage collector."""
    hidden: dict[str, Any] = {name: None for name in _EXTRAS if name not in sys.modules}
    sys.modules.update(hidden)
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        for name in hidden:
            del sys.modules[name]


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """Drops what is written to standard error. TensorFlow's first lines ignore every setting."""
    standard_error = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)


def untuned(dataset: Any) -> Any:
    """Without tf.data's tuning thread, which naps for up to a minute while an exit waits for it."""
    import tensorflow as tf

    options = tf.data.Options()
    options.autotune.enabled = False
    return dataset.with_options(options)
