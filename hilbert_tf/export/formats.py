"""Writing a model's vectors for other tools."""

import re
from pathlib import Path

import numpy as np

from hilbert_tf.errors import HilbertError
from hilbert_tf.export import word2vec
from hilbert_tf.export.model2vec_folder import Compression, write_model2vec
from hilbert_tf.export.projector import write_projector
from hilbert_tf.export.spacy_vectors import write_spacy
from hilbert_tf.io import storage
from hilbert_tf.io.files import compressed, open_bytes
from hilbert_tf.log import logger
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.foreign.loading import as_verified
from hilbert_tf.model.stored import as_model
from hilbert_tf.options import check_choice

FILE_WRITERS = {
    "word2vec": word2vec.write_text,
    "word2vec-binary": word2vec.write_binary,
    "glove": word2vec.write_glove,
}
FOLDER_WRITERS = {"spacy": write_spacy, "projector": write_projector}
FORMATS = (*FILE_WRITERS, *FOLDER_WRITERS, "model2vec", "savedmodel")

_EXPORT_FOLDER = storage.FolderFormat("export", version=1, metadata_file=".metadata.json")


def export_vectors(
    model: Embeddings | storage.PathLike,
    output: storage.PathLike | None = None,
    format: str = "word2vec",
    mode: str = "word",
    overwrite: bool = False,
    dim: int | None = None,
    dtype: str = "float32",
) -> None:
    """Writes one vector a word, to a file (which a suffix such as .gz compresses) or a folder.

    Args:
        format: "savedmodel" writes the whole model with its graph, and needs TensorFlow. Without
            `output`, it adds the graph to the model's own folder. "model2vec" writes a text encoder
            that model2vec and sentence-transformers load, also of another tool's vectors.
        mode: Which vector; see `Embeddings.table`.
        dim: For "model2vec": how many dimensions to keep. Default: all.
        dtype: For "model2vec": "float32", "float16" or "int8". For "savedmodel", "int8" rounds the
            large tables to a quarter of their size.

    Raises:
        HilbertError: If an option is unknown or does not suit the format, or `output` exists and
            is not an earlier export that `overwrite` lets it replace.
    """
    check_choice("--format", format, FORMATS)
    compression = Compression(dim, dtype)
    if dim is not None and format != "model2vec":
        raise HilbertError(f"--dim is for --format=model2vec, not for {format}.")
    if dtype != "float32" and format not in ("model2vec", "savedmodel"):
        raise HilbertError(f"--dtype is for --format=model2vec or savedmodel, not for {format}.")
    if output is None:
        if dtype != "float32":
            raise HilbertError(f"--dtype={dtype} rounds the tables, so give the copy an --output.")
        if format != "savedmodel" or isinstance(model, Embeddings):
            raise HilbertError("--output is required, except to add a SavedModel to its folder.")
        output = model
        overwrite = True
    if format == "savedmodel":
        if mode != "word":
            raise HilbertError("A SavedModel holds every table, so leave --mode out.")
        as_model(model).save(output, overwrite, graph=True, dtype=dtype)
        return
    if format == "model2vec":
        if mode != "word":
            raise HilbertError("A model2vec folder holds the terms of `encode`: leave --mode out.")
        with _EXPORT_FOLDER.writing(output, {"format": format}, overwrite) as folder:
            write_model2vec(folder, as_verified(model), compression)
        return
    if format in FOLDER_WRITERS:
        _EXPORT_FOLDER.check_output(storage.local(output), overwrite)
    else:
        _check_file_output(storage.local(output), overwrite)
    model = as_model(model)
    table = model.table(mode)
    if model.geometry:
        logger.warning(
            "This export misrepresents the words. It has %s.", model.geometry.lost_in_export
        )
    if format in FOLDER_WRITERS:
        with _EXPORT_FOLDER.writing(output, {"format": format, "mode": mode}, overwrite) as folder:
            FOLDER_WRITERS[format](folder, model, table)
    else:
        with (
            storage.staged(output) as file,
            file.open("wb") as raw,
            compressed(raw, "wb", str(output)) as stream,
        ):
            FILE_WRITERS[format](stream, model.words, table)


def _check_file_output(path: Path, overwrite: bool) -> None:
    if path.suffix.lower() == ".zip":
        raise HilbertError(f"Cannot write {path} as an archive. Name it .gz, .bz2, .xz or .zst.")
    storage.check_file_output(path, lambda: _is_export(path), "a file of word vectors", overwrite)


def _is_export(path: Path) -> bool:
    """Whether the file starts exactly as `FILE_WRITERS` would have written it."""
    with open_bytes(str(path)) as stream:
        start = stream.read(1 << 20)
    if not start:
        return True
    header = re.match(rb"\d+ (?P<dim>\d+)\n", start)
    rows = start[header.end() :] if header else start
    _, _, after_word = rows.partition(b" ")
    first_line, _, _ = after_word.partition(b"\n")
    numbers = first_line.split(b" ")
    if all(map(_is_written_number, numbers)):
        if header:
            return len(numbers) == int(header["dim"])
        return b"." in first_line  # whole numbers alone could be anything
    if header:  # the binary format ends a row with a newline too
        return after_word[4 * int(header["dim"]) :].startswith(b"\n")
    return False


def _is_written_number(text: bytes) -> bool:
    try:
        return b"%.9g" % np.float32(text.decode()) == text
    except ValueError:
        return False
