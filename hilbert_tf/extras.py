"""The packages that only one feature needs, which setup.py lists as extras."""

import importlib

from hilbert_tf.errors import HilbertError


def require(extra: str, feature: str, *modules: str) -> None:
    """Imports these modules, or raises a HilbertError with the command that installs them."""
    for module in modules:
        try:
            importlib.import_module(module)
        except ImportError:
            raise HilbertError(
                f'{feature} needs an extra. In a clone of hilbert_tf, run: pip install ".[{extra}]"'
            ) from None
