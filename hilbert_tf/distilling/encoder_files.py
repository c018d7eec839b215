"""A Hugging Face encoder's files, from the hub or a folder."""

import json
import os
import re
from collections.abc import Callable, Collection
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

from hilbert_tf.distilling.hub import HubModel
from hilbert_tf.distilling.transformer import FAMILIES, Transformer
from hilbert_tf.errors import HilbertError, MissingFileError
from hilbert_tf.extras import require
from hilbert_tf.io.storage import PathLike

CONFIG = "config.json"
TOKENIZER = "tokenizer.json"
WEIGHTS = "model.safetensors"

Json = dict[str, Any]  # an object in another program's file
Content = TypeVar("Content")

_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")


class EncoderFiles:
    """Files are fetched as they are needed, so a refusal comes before the large download.

    Args:
        name: A folder, or a model on the hub.
        role, flag: What messages call the encoder, and the flag that named it.
        owner: Goes before a name that has none.
        other_way: Ends the refusal of an encoder that we cannot run.
    """

    def __init__(
        self, name: PathLike, role: str, flag: str, owner: str = "", other_way: str = ""
    ) -> None:
        require("distil", f"The {role}", "huggingface_hub", "safetensors", "tokenizers")
        self._subject = f"The {role} {name}"
        self._other_way = other_way
        self._source: Path | HubModel
        folder = Path(name).expanduser()
        if name and folder.is_dir():
            self._source = folder
        elif isinstance(name, os.PathLike) or not _HUB_NAME.fullmatch(name):
            raise MissingFileError(f"{self._subject} is not a folder. Check {flag}.")
        else:
            self._source = HubModel(name if "/" in name else owner + name, role, flag)

    def find(self, file: str, subfolder: str = "") -> Path | None:
        """None if the encoder has no such file."""
        relative = PurePosixPath(subfolder, file)
        if isinstance(self._source, HubModel):
            return self._source.find(str(relative))
        path = self._source / relative
        return path if path.is_file() else None

    def required(self, file: str, subfolder: str = "") -> Path:
        path = self.find(file, subfolder)
        if path is None:
            raise MissingFileError(
                f"{self._subject} is incomplete: {PurePosixPath(subfolder, file)} is missing. "
                "`save_pretrained` writes all of an encoder's files."
            )
        return path

    def settings(self, file: str, subfolder: str = "") -> Json:
        """The content of an optional JSON file."""
        path = self.find(file, subfolder)
        return {} if path is None else read_json(path)

    def network(self, subfolder: str = "") -> Transformer:
        import ml_dtypes  # noqa: F401  # gives NumPy the bfloat16 that safetensors asks it for
        from safetensors.numpy import load_file

        config = read_json(self.required(CONFIG, subfolder))
        self.check("model_type", config.get("model_type"), FAMILIES)
        self.check("activation", config.get("hidden_act") or config.get("activation"), ["gelu"])
        self.check("positions", config.get("position_embedding_type", "absolute"), ["absolute"])
        weights = self.required(WEIGHTS, subfolder)
        return read(weights, lambda file: Transformer(config, load_file(file)))

    def check(self, what: str, found: object, known: Collection[str]) -> None:
        """Refuses an encoder whose `what` is none of those that we run."""
        if found not in list(known):
            raise HilbertError(
                f"{self._subject} has the {what} {found}, but we run only {', '.join(known)}. "
                f"Choose another. {self._other_way}".strip()
            )


def read_json(file: Path) -> Json:
    return read(file, lambda path: dict(json.loads(path.read_bytes())))


def read(file: Path, reader: Callable[[Path], Content]) -> Content:
    """What `reader` makes of the file. Any failure is blamed on the file."""
    try:
        return reader(file)
    except Exception as error:  # tokenizers raises nothing narrower
        raise HilbertError(f"Cannot read {file}: {error!r}. Download it again.") from None
