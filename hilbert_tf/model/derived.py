"""What a model that is made from another keeps of it: its parts, or a record of their loss."""

from collections.abc import Iterable
from typing import Any

from hilbert_tf.errors import OutputExistsError
from hilbert_tf.io import storage
from hilbert_tf.io.staging import digest
from hilbert_tf.model.folder import MODEL_FORMAT, read_folder
from hilbert_tf.model.migrations import upgrade
from hilbert_tf.model.part import Part

Metadata = dict[str, Any]
Losses = dict[str, list[str]]  # under the digest of a model's metadata, what a copy lacks of it


def derived_metadata(metadata: Metadata, lost: Iterable[Part] = ()) -> Metadata:
    """That of a copy, which no run made and which lacks some parts of the original."""
    copy = {name: value for name, value in metadata.items() if name != "run"}
    copy["made_from"] = _lineage(metadata)
    losses = lost_parts(metadata, [part.described for part in lost])
    if losses:
        copy["lost_parts"] = losses
    return copy


def lost_parts(metadata: Metadata, described: list[str]) -> Losses:
    """What a copy lacks of a model and of that model's own sources."""
    losses = dict(metadata.get("lost_parts", {}))
    if described:
        for source in _lineage(metadata):
            losses[source] = [*losses.get(source, []), *described]
    return losses


def check_nothing_is_lost(losses: Losses, path: storage.PathLike) -> None:
    """Raises if the model at `path` has a part that was lost in making another from it."""
    if not losses or not (storage.local(path) / MODEL_FORMAT.metadata_file).is_file():
        return
    there = upgrade(read_folder(path, verify=False))
    lost = losses.get(digest(there.metadata))
    if lost:
        raise OutputExistsError(
            f"Replacing {path} would delete its {' and '.join(lost)}, which the new model could "
            "not keep. Choose another --output."
        )


def _lineage(metadata: Metadata) -> list[str]:
    """The digest of each model that this one is a copy of, and then its own."""
    return [*metadata.get("made_from", []), digest(metadata)]
