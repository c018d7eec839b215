"""A corpus that a program holds: texts, token lists, records, data frames and tf.data.

These come from many libraries and are known by what they can do, so their type here is `Any`.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import more_itertools

from hilbert_tf.corpus.formats import docs
from hilbert_tf.corpus.formats.records import DEFAULT_FIELD, TextFields, TextRecord, named_fields
from hilbert_tf.errors import HilbertError
from hilbert_tf.io.records import SAMPLE_RECORDS, field_names
from hilbert_tf.io.tables.cells import Record
from hilbert_tf.log import logger
from hilbert_tf.text.values import Text, as_text, plain

if TYPE_CHECKING:
    from hilbert_tf.corpus.formats.docs import Parsed

SPACES_IN_A_TEXT = 3  # a phrase seldom has as many
CITED_COLUMNS = 20  # the first of a table, which may say where a record is from


class ObjectRows(NamedTuple):
    names: Sequence[Hashable]  # of the columns; empty if they have none
    rows: Iterator[object]


def object_texts(corpus: object, field: str | None) -> Iterator["Text | Parsed"]:
    """Each item as a string, a list of tokens, or spaCy's own object."""
    items = more_itertools.peekable(_items(corpus, field, ()))
    chosen = None
    for number, item in enumerate(items):
        fields = None if isinstance(item, str) else as_mapping(item)
        if fields is not None:
            if chosen is None:
                chosen = _text_fields([item, *items[:SAMPLE_RECORDS]], field, ())
            yield chosen(Record(fields, f"Item {number}")).text
            continue
        is_ready = isinstance(item, str) or docs.is_spacy(type(item))
        text = item if is_ready else as_text(item, f"Item {number}")
        if number == 0:
            _warn_of_first_item(text, field)
        yield text


def object_records(
    corpus: object, field: str | None, others: Sequence[str]
) -> Iterator[TextRecord]:
    """The text of each item, with the values of some other fields."""
    sample, items = more_itertools.spy(_items(corpus, field, others), SAMPLE_RECORDS)
    chosen = None
    for number, item in enumerate(items):
        fields = as_mapping(item)
        if fields is None:
            raise HilbertError(
                f"Item {number} is {item!r:.60}, which has no fields. Give dicts or a data frame."
            )
        if chosen is None:
            chosen = _text_fields(sample, field, others)
        yield chosen(Record(fields, f"Item {number}"))


def object_rows(table: object) -> ObjectRows:
    """A mapping from tuples to numbers, such as a Counter, gives each key and then its number."""
    if isinstance(table, Mapping) and all(isinstance(key, tuple) for key in table):
        return ObjectRows((), ((*key, value) for key, value in table.items()))
    names = _column_names(table)
    if names is None:
        return ObjectRows((), _iterated(table))
    return ObjectRows(names, _zipped(table, names))


def as_mapping(item: Any) -> Mapping | None:
    """The fields of a dict, a named tuple or a database's row. None for anything else."""
    if isinstance(item, Mapping):
        return item
    if hasattr(type(item), "_asdict"):
        return dict(item._asdict())
    if hasattr(type(item), "keys") and not hasattr(item, "ndim"):
        return dict(item)
    return None


def _warn_of_first_item(text: object, field: str | None) -> None:
    if field:
        logger.warning("--text_field has no effect on a corpus that has no fields.")
    if isinstance(text, list) and any(token.count(" ") >= SPACES_IN_A_TEXT for token in text):
        advice = "To have texts split, give one string an item."
        logger.warning("Each string of %.80r is taken as one token. %s", text, advice)


def _text_fields(first_items: list[object], field: str | None, others: Sequence[str]) -> TextFields:
    sample = [fields for fields in map(as_mapping, first_items) if fields is not None]
    return TextFields("The corpus", field_names(sample), sample, field, others)


def _items(corpus: object, field: str | None, others: Sequence[str]) -> Iterator[Any]:
    """A table gives a dict for each row. To iterate over it would give the names of its columns."""
    columns = _column_names(corpus)
    if columns is None:
        return _iterated(docs.unpacked(corpus))
    by_name = {str(column): column for column in columns}
    asked = [named_fields(name, list(by_name)) for name in [field or DEFAULT_FIELD, *others]]
    # A wide table is slow to go through, so only what is asked for is read, if that is all there.
    names = list(more_itertools.flatten(asked)) if all(asked) else list(by_name)
    if others:
        cited = (str(column) for column in columns[:CITED_COLUMNS] if columns.count(column) == 1)
        names = list(dict.fromkeys([*cited, *names]))
    rows = _zipped(corpus, [by_name[name] for name in names])
    return (dict(zip(names, row, strict=True)) for row in rows)


def _column_names(table: Any) -> Sequence[Hashable] | None:
    """Of a data frame of pandas, Polars or Arrow, an array with fields, or a dict of columns."""
    if hasattr(type(table), "columns"):
        return tuple(table.column_names if hasattr(type(table), "column_names") else table.columns)
    if not isinstance(table, Mapping):
        dtype = getattr(table, "dtype", None)
        return getattr(dtype, "names", None)
    for name, column in table.items():
        if isinstance(column, str) or not isinstance(column, Iterable):
            raise HilbertError(
                f"A dict is read as columns, but {(name, column)!r:.60} is not a name and its "
                "list. Pass its .values(), its .items(), or a list of dicts."
            )
    return tuple(table)


def _zipped(table: Any, names: Sequence[Hashable]) -> Iterator[tuple]:
    columns = [table[name] for name in names]
    if any(hasattr(type(column), "columns") for column in columns):
        raise HilbertError(f"The table has several columns named {names!r:.60}. Rename them.")
    lengths = {len(column) for column in columns if hasattr(type(column), "__len__")}
    if len(lengths) > 1:
        raise HilbertError(
            f"The columns {names!r:.60} differ in length. Give each row all of them."
        )
    return zip(*columns, strict=False)


def _iterated(corpus: Any) -> Iterator[object]:
    is_one_text = isinstance(corpus, bytes | bytearray) or getattr(corpus, "ndim", 1) == 0
    if is_one_text:
        return iter([plain(corpus)])
    try:
        return iter(corpus)
    except TypeError:
        raise HilbertError(
            f"A corpus is a path, or an iterable of texts or of records, but got {corpus!r:.80}."
        ) from None
