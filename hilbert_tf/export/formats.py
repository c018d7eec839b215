"""Writing a model's vectors for other tools."""

from pathlib import Path

import smart_open

from hilbert_tf import storage
from hilbert_tf.corpus.files import open_bytes
from hilbert_tf.embeddings.foreign import WORD2VEC_HEADER
from hilbert_tf.embeddings.model import Embeddings, load
from hilbert_tf.errors import OutputExistsError
from hilbert_tf.export import word2vec
from hilbert_tf.options import check_choice

WRITERS = {"word2vec": word2vec.write_text, "word2vec-binary": word2vec.write_binary}


def export_vectors(
    model: Embeddings | storage.PathLike,
    output: storage.PathLike,
    format: str = "word2vec",
    mode: str = "word",
    overwrite: bool = False,
) -> None:
    """Writes one vector a word. A suffix such as .gz compresses the file.

    Args:
        mode: Which vector; see `Embeddings.table`.
    """
    check_choice("--format", format, WRITERS)
    _check_output(Path(output).expanduser(), overwrite)
    model = model if isinstance(model, Embeddings) else load(model)
    table = model.table(mode)
    with storage.staged(output) as file, smart_open.open(file, "wb") as stream:
        WRITERS[format](stream, model.words, table)


def _check_output(path: Path, overwrite: bool) -> None:
    if path.exists():
        if not _is_export(path):
            raise OutputExistsError(
                f"{path} exists and is not a file of word vectors, so it is never replaced. "
                "Choose another --output."
            )
        storage.check_overwrite(path, overwrite)
    storage.check_writable(path)


def _is_export(path: Path) -> bool:
    if not path.is_file():
        return False
    with open_bytes(str(path)) as stream:
        start = stream.read(64)
    return not start or bool(WORD2VEC_HEADER.match(start))
