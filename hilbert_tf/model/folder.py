"""A model as plain values, and as the files of its folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hilbert_tf.io import storage

ASSETS = "assets.extra"
MODEL_FORMAT = storage.FolderFormat("model", version=3, metadata_file=f"{ASSETS}/metadata.json")


@dataclass
class StoredModel:
    """All that a folder or a pickle holds.

    Attributes:
        version: That of the format. `migrations.upgrade` brings an earlier one up to date.
        contexts: What the covectors belong to, unless it is the words.
        arrays: Under the names of `Tables`.
        parts: The files of each part.
    """

    version: int
    words: list[str]
    contexts: list[str] | None
    relations: list[str]
    arrays: dict[str, np.ndarray]
    metadata: dict[str, Any]
    parts: dict[str, dict[str, Any]]


def write_assets(stored: StoredModel, assets: Path) -> None:
    """Writes all but the metadata, which the format adds once it has the checksums."""
    names = {"words": stored.words, "contexts": stored.contexts, "relations": stored.relations}
    _write_files(stored.arrays | {"vocabulary": names}, assets)
    for name, files in stored.parts.items():
        (assets / name).mkdir()
        _write_files(files, assets / name)


def read_folder(path: storage.PathLike, verify: bool) -> StoredModel:
    """The folder's values as they were written. Arrays are memory-mapped."""
    metadata = MODEL_FORMAT.read_metadata(path, verify)
    assets = storage.local(path) / ASSETS
    header = storage.read_json(assets / "metadata.json")
    arrays: dict[str, Any] = {}
    parts: dict[str, dict[str, Any]] = {}
    for name in header["files"]:
        if not name.startswith(f"{ASSETS}/"):
            continue
        file = storage.local(path) / name
        value = storage.read_array(file) if file.suffix == ".npy" else storage.read_json(file)
        if file.parent == assets:
            arrays[file.stem] = value
        else:
            parts.setdefault(file.parent.name, {})[file.stem] = value
    names = arrays.pop("vocabulary")
    return StoredModel(
        version=header["format_version"],
        words=names["words"],
        contexts=names["contexts"],
        relations=names["relations"],
        arrays=arrays,
        metadata=metadata,
        parts=parts,
    )


def _write_files(files: dict[str, Any], folder: Path) -> None:
    for name, value in files.items():
        if isinstance(value, np.ndarray):
            storage.write_array(folder / f"{name}.npy", value)
        else:
            storage.write_json(folder / f"{name}.json", value)
