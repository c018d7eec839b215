"""A Hugging Face encoder, from the hub or a folder, as a function from texts to vectors."""

import json
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from hilbert_tf.distilling.encoder_files import CONFIG, EncoderFiles, dict_of, read, read_tokenizer
from hilbert_tf.distilling.transformer import batches_of_one_length
from hilbert_tf.io.storage import PathLike

Teacher = Callable[[list[str]], Any]

MODULES, POOLING = "modules.json", "1_Pooling/config.json"  # of sentence-transformers
MOST_TOKENS = 128
OTHER_WAY = "In Python, `ht.distil` also takes any function from texts to vectors as its teacher."


def load_teacher(name: PathLike, threads: int = 1) -> Teacher:
    """A hub name with no owner, such as all-MiniLM-L6-v2, is one of sentence-transformers."""
    files = EncoderFiles(name, "teacher", "--teacher", "sentence-transformers/", OTHER_WAY)
    mode, modules = _pooling(files.folder(CONFIG, MODULES, POOLING))
    folder, network = files.open(
        ("pooling", mode, ["mean", "mean_tokens", "cls", "cls_token"]),
        *(("module", m["type"].split(".")[-1], ["Normalize"]) for m in modules[2:]),
    )
    longest = min(MOST_TOKENS, network.longest)
    cut = {"max_length": longest, "strategy": "LongestFirst", "direction": "Right", "stride": 0}
    tokenizer = read_tokenizer(folder, truncation=cut)

    def encode(texts: Sequence[str]) -> np.ndarray:
        ids = [encoding.ids for encoding in tokenizer.encode_batch(texts)]
        vectors = np.zeros((len(ids), network.dim), np.float32)

        def fill(rows: list[int]) -> None:
            states = network(np.array([ids[row] for row in rows]))
            vectors[rows] = states[:, 0] if mode.startswith("cls") else states.mean(axis=1)

        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(fill, (rows for rows in batches_of_one_length(ids) if ids[rows[0]])))
        return vectors

    return encode


def _pooling(folder: Path) -> tuple[str, list[dict[str, Any]]]:
    """How sentence-transformers makes a text's vector, and the modules that it runs."""
    listed = folder / MODULES
    modules = read(listed, lambda file: json.loads(file.read_bytes())) if listed.exists() else []
    pooling = read(folder / POOLING, dict_of) if (folder / POOLING).exists() else {}
    modes = [key.split("_", 2)[-1] for key, on in pooling.items() if on is True and "mode" in key]
    return pooling.get("pooling_mode") or "+".join(modes) or "mean", modules
