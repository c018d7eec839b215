"""A corpus that a program holds: texts, token lists, records, data frames and tf.data."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from hilbert_tf.corpus.formats import docs
from hilbert_tf.corpus.formats.records import Record, chosen_keys, mapping_record
from hilbert_tf.errors import HilbertError
from hilbert_tf.log import logger
from hilbert_tf.text.values import as_text, plain

SPACES_IN_A_TEXT = 3  # a phrase seldom has as many


def object_texts(corpus: Any, field: str | None) -> Iterator[Any]:
    """Each item as a string, a list of tokens, or spaCy's own object."""
    for number, item in enumerate(_items(corpus, field, ())):
        record = None if isinstance(item, str) else as_mapping(item)
        if record is not None:
            text = mapping_record(record, f"Item {number}", field, ()).text
        elif isinstance(item, str) or docs.is_spacy(type(item)):
            text = item
        else:
            text = as_text(item, f"Item {number}")
        if not number:
            if field and record is None:
                logger.warning("--text_field has no effect on a corpus that has no fields.")
            if isinstance(text, list) and any(t.count(" ") >= SPACES_IN_A_TEXT for t in text):
                advice = "To have texts split, give one string an item."
                logger.warning("Each string of %.80r is taken as one token. %s", text, advice)
        yield text


def object_records(corpus: Any, field: str | None, others: Sequence[str]) -> Iterator[Record]:
    for number, item in enumerate(_items(corpus, field, others)):
        if (record := as_mapping(item)) is None:
            raise HilbertError(
                f"Item {number} is {item!r:.60}, which has no fields. Give dicts or a data frame."
            )
        yield mapping_record(record, f"Item {number}", field, others)


def object_rows(table: Any) -> tuple[Sequence[Any], Iterator[Any]]:
    """The names of a table's columns, if it has any, and its rows.

    A mapping from tuples to numbers, such as a Counter, gives each key and then its number.
    """
    if isinstance(table, Mapping) and all(isinstance(key, tuple) for key in table):
        return (), ((*key, value) for key, value in table.items())
    if (names := _column_names(table)) is not None:
        return names, _zipped(table, names)
    return (), _iterated(table)


def as_mapping(item: Any) -> Mapping | None:
    """A dict, a named tuple or a database's row."""
    if isinstance(item, Mapping):
        return item
    if hasattr(type(item), "_asdict"):
        return dict(item._asdict())
    return dict(item) if hasattr(type(item), "keys") and not hasattr(item, "ndim") else None


def _items(corpus: Any, field: str | None, others: Sequence[str]) -> Iterator[Any]:
    """To iterate over a table would give the names of its columns."""
    if (names := _column_names(corpus)) is None:
        return _iterated(docs.unpacked(corpus))
    text_keys, other_keys = chosen_keys(names, "The table", field, tuple(others))
    keys = [*text_keys, *other_keys]
    return (dict(zip(keys, row, strict=True)) for row in _zipped(corpus, keys))


def _column_names(table: Any) -> tuple | None:
    """Of a data frame of pandas, Polars or Arrow, an array with fields, or a dict of columns."""
    if hasattr(type(table), "columns"):
        return tuple(table.column_names if hasattr(type(table), "column_names") else table.columns)
    if not isinstance(table, Mapping):
        return getattr(getattr(table, "dtype", None), "names", None)
    if any(isinstance(value, str) or not isinstance(value, Iterable) for value in table.values()):
        raise HilbertError(
            f"A dict is read as columns, but {next(iter(table.items()))!r:.60} is not a name and "
            "its list. Pass its .values(), its .items(), or a list of dicts."
        )
    return tuple(table)


def _zipped(table: Any, names: Sequence[Any]) -> Iterator[tuple]:
    columns = [table[name] for name in names]
    if any(hasattr(type(column), "columns") for column in columns):
        raise HilbertError(f"The table has several columns named {names!r:.60}. Rename them.")
    if len({len(column) for column in columns if hasattr(type(column), "__len__")}) > 1:
        raise HilbertError(
            f"The columns {names!r:.60} differ in length. Give each row all of them."
        )
    return zip(*columns, strict=False)


def _iterated(corpus: Any) -> Iterator[Any]:
    if isinstance(corpus, bytes | bytearray) or getattr(corpus, "ndim", 1) == 0:
        return iter([plain(corpus)])
    try:
        return iter(corpus)
    except TypeError:
        raise HilbertError(
            f"A corpus is a path, or an iterable of texts or of records, but got {corpus!r:.80}."
        ) from None
