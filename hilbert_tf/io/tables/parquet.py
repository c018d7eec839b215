"""Parquet files, read by Arrow."""

from collections.abc import Iterator

from hilbert_tf.errors import HilbertError
from hilbert_tf.io.files import InputFile
from hilbert_tf.io.tables.cells import Record

ROWS_A_BATCH = 256
BUFFER_BYTES = 1 << 20  # without a buffer, Arrow holds a whole row group


def is_parquet(file: InputFile) -> bool:
    return file.suffix == ".parquet" or file.head.startswith(b"PAR1\x15")


def read_parquet(file: InputFile) -> Iterator[Record]:
    import pyarrow  # slow to import
    import pyarrow.parquet

    number = 0
    try:
        with file.on_disk() as path, pyarrow.OSFile(path) as stream:
            table = pyarrow.parquet.ParquetFile(stream, buffer_size=BUFFER_BYTES, pre_buffer=False)
            for batch in table.iter_batches(ROWS_A_BATCH, use_threads=False):
                for fields in batch.to_pylist():
                    number += 1
                    yield Record(fields, f"{file.name}, record {number}")
    except (pyarrow.ArrowException, OSError, UnicodeError, OverflowError) as error:
        cause = " ".join(str(error).split()).rstrip(".")
        raise HilbertError(
            f"Cannot read {file.name} as Parquet: {cause}. Check that it is whole."
        ) from None
