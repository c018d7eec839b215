"""Files with a vector for each text: NumPy's, with any ids in a table beside it, and Parquet."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from hilbert_tf.errors import HilbertError
from hilbert_tf.io import spreadsheets, storage

ROW_COLUMN = "row"
VECTOR_COLUMN = "embedding"
KIND = "a file of text vectors"

_PARQUET_MARK = {b"hilbert_tf": b"text vectors"}

AddRows = Callable[[list[str], np.ndarray], None]  # takes their ids and their vectors


class NumpyOutput(NamedTuple):
    """float32 [texts, dim]. With an `id_field`, NAME.ids.csv has the id of each row."""

    path: Path
    id_field: str | None

    @property
    def ids_path(self) -> Path:
        return self.path.with_suffix(".ids.csv")

    def check(self, overwrite: bool) -> None:
        storage.check_file_output(self.path, self._is_ours, KIND, overwrite)
        if self.id_field:
            spreadsheets.check_csv_output(self.ids_path, [ROW_COLUMN], overwrite)

    @contextlib.contextmanager
    def writing(self, dim: int) -> Iterator[AddRows]:
        with contextlib.ExitStack() as stack:
            if self.id_field:
                header = [ROW_COLUMN, self.id_field]
                add_ids = stack.enter_context(spreadsheets.writing_csv(self.ids_path, header))
            staged = stack.enter_context(storage.staged(self.path))
            file = stack.enter_context(staged.open("wb"))
            rows = 0

            def add_rows(ids: list[str], vectors: np.ndarray) -> None:
                nonlocal rows
                if self.id_field:
                    add_ids(enumerate(ids, rows))
                file.write(vectors.data)
                rows += len(vectors)

            _write_header(file, 0, dim)
            yield add_rows
            file.seek(0)
            _write_header(file, rows, dim)
            self._remove_earlier_ids()

    def _remove_earlier_ids(self) -> None:
        """They name the rows of the file that is about to be replaced."""
        if self.path.exists() and spreadsheets.starts_with_columns(self.ids_path, [ROW_COLUMN]):
            self.ids_path.unlink()

    def _is_ours(self) -> bool:
        """Whether its rows have length 1 or 0."""
        try:
            rows = storage.read_array(self.path)
        except (HilbertError, EOFError):
            return False
        if rows.ndim != 2 or rows.dtype != np.float32:
            return False
        lengths = np.linalg.norm(rows[:100], axis=1).round(3)
        return bool(np.isin(lengths, [0, 1]).all())


class ParquetOutput(NamedTuple):
    """A column of any `id_field`, as strings, and one of lists of float32."""

    path: Path
    id_field: str | None

    def check(self, overwrite: bool) -> None:
        if self.id_field == VECTOR_COLUMN:
            raise HilbertError(f"The vectors' column is {VECTOR_COLUMN}. Give another --id_field.")
        storage.check_file_output(self.path, self._is_ours, KIND, overwrite)

    @contextlib.contextmanager
    def writing(self, dim: int) -> Iterator[AddRows]:
        import pyarrow.parquet  # slow to import

        types = {self.id_field: pyarrow.string()} if self.id_field else {}
        types[VECTOR_COLUMN] = pyarrow.list_(pyarrow.float32(), dim)
        schema = pyarrow.schema(types, _PARQUET_MARK)
        with (
            storage.staged(self.path) as staged,
            pyarrow.parquet.ParquetWriter(staged, schema, use_dictionary=False) as writer,
        ):

            def add_rows(ids: list[str], vectors: np.ndarray) -> None:
                columns = {
                    VECTOR_COLUMN: pyarrow.FixedSizeListArray.from_arrays(vectors.ravel(), dim)
                }
                if self.id_field:
                    columns[self.id_field] = [name.encode(errors="replace") for name in ids]
                writer.write_table(pyarrow.table(columns, schema))

            yield add_rows

    def _is_ours(self) -> bool:
        import pyarrow.parquet

        try:
            return pyarrow.parquet.read_schema(self.path).metadata == _PARQUET_MARK
        except pyarrow.ArrowException:
            return False


def vector_output(output: storage.PathLike, id_field: str | None) -> NumpyOutput | ParquetOutput:
    """By the suffix. Raises a HilbertError for any other than .npy and .parquet."""
    path = Path(output).expanduser()
    if path.suffix == ".npy":
        return NumpyOutput(path, id_field)
    if path.suffix == ".parquet":
        return ParquetOutput(path, id_field)
    raise HilbertError(f"--output must name a .npy or a .parquet file, but got {output}.")


def _write_header(file: IO[bytes], rows: int, dim: int) -> None:
    """NumPy pads its header, so that the number of rows can be put in afterwards."""
    header = {"descr": np.dtype(np.float32).str, "fortran_order": False, "shape": (rows, dim)}
    np.lib.format.write_array_header_1_0(file, header)
