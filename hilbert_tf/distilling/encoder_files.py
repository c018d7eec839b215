"""A Hugging Face encoder's files, from the hub or a folder."""

import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hilbert_tf.distilling.transformer import FIRST_POSITION, Transformer
from hilbert_tf.errors import HilbertError, MissingFileError
from hilbert_tf.extras import require
from hilbert_tf.io.storage import PathLike

CONFIG, TOKENIZER, WEIGHTS = "config.json", "tokenizer.json", "model.safetensors"


@dataclass(frozen=True)
class EncoderFiles:
    """Files are fetched as they are needed, so a refusal comes before the large download.

    Attributes:
        role, flag: What messages call the encoder, and the flag that named it.
        owner: Goes before a name that has none.
        other_way: Ends the refusal of an encoder that we cannot run.
    """

    name: PathLike
    role: str
    flag: str
    owner: str = ""
    other_way: str = ""

    def __post_init__(self) -> None:
        require("distil", f"The {self.role}", "huggingface_hub", "safetensors", "tokenizers")

    def folder(self, *files: str) -> Path:
        """The user's own folder, or the hub's cache with those of these files that it has."""
        from huggingface_hub import errors, snapshot_download

        name, absent = self.name, f"The {self.role} {self.name} is not a folder"
        if name and (folder := Path(name).expanduser()).is_dir():
            return folder
        if isinstance(name, os.PathLike) or not re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", name):
            raise MissingFileError(f"{absent}. Check {self.flag}.")
        model = name if "/" in name else self.owner + name
        try:
            return Path(snapshot_download(model, allow_patterns=list(files)))
        except errors.LocalEntryNotFoundError:
            raise HilbertError(
                f"{absent}, and the Hugging Face hub cannot be reached. Check the network, or run "
                f"`hf download {model} --local-dir={self.role}` elsewhere and name that folder in "
                f"{self.flag}."
            ) from None
        except (errors.HfHubHTTPError, ValueError):
            raise MissingFileError(
                f"{absent}, and the Hugging Face hub gives no model {model}. Check {self.flag}: a "
                "model's name is OWNER/NAME. For a private model, run: hf auth login"
            ) from None

    def open(self, *needs: tuple[str, Any, list[str]]) -> tuple[Path, Transformer]:
        """The whole folder and its network. Each need is (what, its value, those that we run)."""
        from safetensors.numpy import load_file

        config = read(self.folder(CONFIG) / CONFIG, dict_of)
        for what, found, known in [
            ("model_type", config.get("model_type"), list(FIRST_POSITION)),
            ("activation", config.get("hidden_act") or config.get("activation"), ["gelu"]),
            ("positions", config.get("position_embedding_type", "absolute"), ["absolute"]),
            *needs,
        ]:
            if found not in known:
                raise HilbertError(
                    f"The {self.role} {self.name} has the {what} {found}, but we run only "
                    f"{', '.join(known)}. Choose another. {self.other_way}".strip()
                )
        folder = self.folder(CONFIG, TOKENIZER, WEIGHTS)
        return folder, read(folder / WEIGHTS, lambda file: Transformer(config, load_file(file)))


def read_tokenizer(folder: Path, **changes: Any) -> Any:
    """Set up through its JSON, the one way that tokenizers has both before and after 1.0."""
    from tokenizers import Tokenizer

    def changed(file: Path) -> Any:
        found: Any = Tokenizer.from_str(json.dumps(dict_of(file) | {"padding": None, **changes}))
        return found.compile() if hasattr(found, "compile") else found

    return read(folder / TOKENIZER, changed)


def dict_of(file: Path) -> dict[str, Any]:
    return dict(json.loads(file.read_bytes()))


def read(file: Path, reader: Callable[[Path], Any]) -> Any:
    if not file.is_file():
        raise MissingFileError(
            f"An encoder needs {CONFIG}, {TOKENIZER} and {WEIGHTS}, but {file} is missing. "
            "transformers writes them with `save_pretrained`."
        )
    try:
        return reader(file)
    except Exception as error:  # tokenizers raises nothing narrower
        raise HilbertError(f"Cannot read {file}: {error!r}. Download it again.") from None
