"""Parquet files, and Arrow's own (Feather, and those of Hugging Face's datasets), read by Arrow."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from hilbert_tf.errors import HilbertError
from hilbert_tf.io.files import InputFile
from hilbert_tf.io.tables.cells import Record

if TYPE_CHECKING:
    import pyarrow

ROWS_A_BATCH = 256
BUFFER_BYTES = 1 << 20  # without a buffer, Arrow holds a whole row group

_PARQUET = b"PAR1\x15"
_ARROW_FILE = b"ARROW1\0\0"
_ARROW_STREAM = b"\xff\xff\xff\xff"


def is_parquet(file: InputFile) -> bool:
    return file.suffix == ".parquet" or file.head.startswith((_PARQUET, _ARROW_FILE, _ARROW_STREAM))


def read_parquet(file: InputFile) -> Iterator[Record]:
    import pyarrow  # slow to import

    number = 0
    try:
        with file.on_disk() as path, pyarrow.OSFile(path) as stream:
            for batch in _batches(stream, file.head):
                for fields in batch.to_pylist():
                    number += 1
                    yield Record(fields, f"{file.name}, record {number}")
    except (pyarrow.ArrowException, OSError, UnicodeError, OverflowError) as error:
        cause = " ".join(str(error).split()).rstrip(".")
        raise HilbertError(
            f"Cannot read {file.name} as Parquet or Arrow: {cause}. Check that it is whole."
        ) from None


def _batches(stream: "pyarrow.NativeFile", head: bytes) -> Iterator["pyarrow.RecordBatch"]:
    import pyarrow.ipc
    import pyarrow.parquet

    if head.startswith(_ARROW_STREAM):
        return iter(pyarrow.ipc.open_stream(stream))
    if head.startswith(_ARROW_FILE):
        reader = pyarrow.ipc.open_file(stream)
        return map(reader.get_batch, range(reader.num_record_batches))
    table = pyarrow.parquet.ParquetFile(stream, buffer_size=BUFFER_BYTES, pre_buffer=False)
    return table.iter_batches(ROWS_A_BATCH, use_threads=False)
