"""Settings of the whole process, which a command may change and a library call may not.

Outside `owning_process`, everything here leaves the process as it is.
"""

import contextlib
import gc
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from hilbert_tf.runtime.memory import use_one_heap

# A decompressor needs the GIL back every 8 kB, and by default waits 5 ms for it each time.
SWITCH_SECONDS = 2e-4
# TensorFlow and Keras import these wherever they are installed, for features that training lacks.
KERAS_EXTRAS = ("jax", "matplotlib", "pandas", "scipy.signal", "sklearn")

_is_owned = False
_only_trains = False


@contextlib.contextmanager
def owning_process() -> Iterator[None]:
    """For a command, which is all that its process runs."""
    global _is_owned
    usual_seconds = sys.getswitchinterval()
    sys.setswitchinterval(SWITCH_SECONDS)
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    _is_owned = True
    try:
        with _own_standard_error():
            yield
    finally:
        _is_owned = False
        sys.setswitchinterval(usual_seconds)


def _own_standard_error() -> contextlib.AbstractContextManager[object]:
    """Gives Python a descriptor of its own, so that our messages get past `quietly`."""
    usual = sys.__stderr__
    if usual is None or sys.stderr is not usual:
        return contextlib.nullcontext()
    own = os.fdopen(os.dup(2), "w", buffering=1, encoding=usual.encoding, errors=usual.errors)
    return contextlib.redirect_stderr(own)


def only_train() -> None:
    """Says that this process wants nothing of Keras but training, so that it can start leanly."""
    global _only_trains
    _only_trains = True
    use_one_heap()


@contextlib.contextmanager
def lean_imports() -> Iterator[None]:
    """After `only_train`, hides Keras's extras from imports, and what they make from the garbage
    collector.
    """
    if not _only_trains:
        yield
        return
    hidden = [name for name in KERAS_EXTRAS if name not in sys.modules]
    for name in hidden:
        sys.modules[name] = None  # type: ignore[assignment]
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
    """Drops what C++ writes to standard error. TensorFlow's first lines ignore every setting."""
    if not _is_owned:
        yield
        return
    standard_error = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)
