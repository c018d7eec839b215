"""A Hugging Face encoder, from the hub or a folder, as a function from texts to vectors."""

import json
import os
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import more_itertools
import numpy as np

from hilbert_tf.distilling.transformer import FIRST_POSITION, Transformer
from hilbert_tf.errors import HilbertError, MissingFileError
from hilbert_tf.io.storage import PathLike

Teacher = Callable[[list[str]], Any]

CONFIG, TOKENIZER, WEIGHTS = "config.json", "tokenizer.json", "model.safetensors"
MODULES, POOLING = "modules.json", "1_Pooling/config.json"  # of sentence-transformers
MOST_TOKENS, TOKENS_A_BATCH = 128, 1024
OTHER_WAY = "In Python, `ht.distil` also takes any function from texts to vectors as its teacher."


def load_teacher(name: PathLike, threads: int = 1) -> Teacher:
    """A hub name with no owner, such as all-MiniLM-L6-v2, is one of sentence-transformers."""
    try:
        import huggingface_hub  # noqa: F401
        import tokenizers  # noqa: F401
        from safetensors.numpy import load_file
    except ImportError:
        raise HilbertError(
            'A teacher needs an extra. Run: pip install "hilbert-tf[distil]"'
        ) from None

    folder = _folder(name, CONFIG, MODULES, POOLING)
    config = _read(folder / CONFIG, _json)
    first_token = _pools_first_token(name, config, folder)  # before the large download
    folder = _folder(name, TOKENIZER, WEIGHTS)
    network = _read(folder / WEIGHTS, lambda file: Transformer(config, load_file(file)))
    longest = min(MOST_TOKENS, network.longest)
    tokenizer = _read(folder / TOKENIZER, lambda file: _tokenizer(file, longest))

    def encode(texts: Sequence[str]) -> np.ndarray:
        ids = [encoding.ids for encoding in tokenizer.encode_batch(texts)]
        vectors = np.zeros((len(ids), network.dim), np.float32)
        by_length = more_itertools.map_reduce(range(len(ids)), lambda row: len(ids[row]))
        sizes = {length: TOKENS_A_BATCH // length for length in by_length if length}
        batches = (
            b for n, size in sizes.items() for b in more_itertools.chunked(by_length[n], size)
        )

        def fill(rows: list[int]) -> None:
            states = network(np.array([ids[row] for row in rows]))
            vectors[rows] = states[:, 0] if first_token else states.mean(axis=1)

        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(fill, batches))
        return vectors

    return encode


def _folder(name: PathLike, *files: str) -> Path:
    """The user's own folder, or the hub's cache with those of these files that the model has."""
    from huggingface_hub import errors, snapshot_download

    if (folder := Path(name).expanduser()).is_dir():
        return folder
    if isinstance(name, os.PathLike) or not re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", name):
        raise MissingFileError(f"The teacher {name} is not a folder. Check --teacher.")
    model = name if "/" in name else f"sentence-transformers/{name}"
    try:
        return Path(snapshot_download(model, allow_patterns=list(files)))
    except errors.LocalEntryNotFoundError:
        raise HilbertError(
            f"The teacher {name} is not a folder, and the Hugging Face hub cannot be reached. "
            f"Check the network, or run `hf download {model} --local-dir=teacher` elsewhere and "
            "pass that folder as --teacher."
        ) from None
    except (errors.HfHubHTTPError, ValueError):
        raise MissingFileError(
            f"The teacher {name} is not a folder, and the Hugging Face hub gives no model {model}. "
            "Check --teacher, which is OWNER/NAME. For a private model, run: hf auth login"
        ) from None


def _pools_first_token(name: PathLike, config: dict[str, Any], folder: Path) -> bool:
    """Whether a text's vector is its first token's, or the mean. Refuses what we cannot run."""
    modules = _read(folder / MODULES, _json) if (folder / MODULES).exists() else []
    pooling = _read(folder / POOLING, _json) if (folder / POOLING).exists() else {}
    modes = [key.split("_", 2)[-1] for key, on in pooling.items() if on is True and "mode" in key]
    mode = pooling.get("pooling_mode") or "+".join(modes) or "mean"
    needs = [
        ("model_type", config.get("model_type"), list(FIRST_POSITION)),
        ("activation", config.get("hidden_act") or config.get("activation"), ["gelu"]),
        ("positions", config.get("position_embedding_type", "absolute"), ["absolute"]),
        ("pooling", mode, ["mean", "mean_tokens", "cls", "cls_token"]),
        *(("module", m["type"].split(".")[-1], ["Normalize"]) for m in modules[2:]),
    ]
    for what, found, known in needs:
        if found not in known:
            raise HilbertError(
                f"The teacher {name} has the {what} {found}, but we run only "
                f"{', '.join(known)}. Choose another. {OTHER_WAY}"
            )
    return mode.startswith("cls")


def _tokenizer(file: str, longest: int) -> Any:
    """Set up through its JSON, the one way that tokenizers has both before and after 1.0."""
    from tokenizers import Tokenizer

    cut = {"max_length": longest, "strategy": "LongestFirst", "direction": "Right", "stride": 0}
    found: Any = Tokenizer.from_str(json.dumps(_json(file) | {"padding": None, "truncation": cut}))
    return found.compile() if hasattr(found, "compile") else found


def _json(file: str) -> Any:
    return json.loads(Path(file).read_bytes())


def _read(file: Path, read: Callable[[str], Any]) -> Any:
    if not file.is_file():
        raise MissingFileError(
            f"A teacher needs {CONFIG}, {TOKENIZER} and {WEIGHTS}, but {file} is missing. "
            "transformers writes them with `save_pretrained`."
        )
    try:
        return read(str(file))
    except Exception as error:  # tokenizers raises nothing narrower
        raise HilbertError(f"Cannot read {file}: {error!r}. Download it again.") from None
