"""A model as plain values, and as the files of its folder."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from hilbert_tf.io import storage
from hilbert_tf.model.packing import unpacked

ASSETS = "assets.extra"
MODEL_FORMAT = storage.FolderFormat("model", version=3, metadata_file=f"{ASSETS}/metadata.json")
# On Windows, nobody could save over a model for as long as any program had its files mapped.
MAPS_ARRAYS = sys.platform != "win32"

PartFiles = dict[str, Any]  # under the name of each field, an array or what JSON can hold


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
    metadata: storage.Metadata
    parts: dict[str, PartFiles]


def write_assets(stored: StoredModel, assets: Path) -> None:
    """Writes all but the metadata, which the format adds once it has the checksums."""
    names = {"words": stored.words, "contexts": stored.contexts, "relations": stored.relations}
    _write_files({**stored.arrays, "vocabulary": names}, assets)
    for name, files in stored.parts.items():
        (assets / name).mkdir()
        _write_files(files, assets / name)


def read_folder(path: storage.PathLike, verify: bool) -> StoredModel:
    """The values of one model as they were written, even if its folder is being replaced."""
    return MODEL_FORMAT.read(path, _read_assets, verify or not MAPS_ARRAYS)


def _read_assets(folder: storage.StoredFolder) -> StoredModel:
    arrays = {}
    parts: dict[str, PartFiles] = {}
    for name in folder.files:
        match PurePosixPath(name).with_suffix("").parts:
            case (top, table) if top == ASSETS and name.endswith(".npy"):
                arrays[table] = _read_array(folder, name)
            case (top, part, field) if top == ASSETS:
                value = _read_array(folder, name) if name.endswith(".npy") else folder.json(name)
                parts.setdefault(part, {})[field] = value
    names = folder.json(f"{ASSETS}/vocabulary.json")
    return StoredModel(
        version=folder.version,
        words=names["words"],
        contexts=names["contexts"],
        relations=names["relations"],
        arrays=unpacked(arrays),
        metadata=folder.metadata,
        parts=parts,
    )


def _read_array(folder: storage.StoredFolder, name: str) -> np.ndarray:
    mapped = folder.array(name)
    if MAPS_ARRAYS:
        return mapped
    copy = mapped.copy()
    copy.flags.writeable = False
    return copy


def _write_files(files: Mapping[str, object], folder: Path) -> None:
    for name, value in files.items():
        if isinstance(value, np.ndarray):
            storage.write_array(folder / f"{name}.npy", value)
        else:
            storage.write_json(folder / f"{name}.json", value)
