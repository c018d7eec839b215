"""Fuzzes the readers of vector files and of tables, under a cap on memory and on time.

    python -m tools.fuzz vectors --seconds=600
    python -m tools.fuzz tables --seconds=600 --first_seed=1000000

Each seed writes a file, which must read back as it was written, and then damages it. A damaged
file must be refused with a message, or else keep every row that lies away from the damage.
"""

import argparse
import collections
import contextlib
import csv
import io
import json
import logging
import random
import tempfile
import time
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hilbert_tf.corpus.formats.given_pairs import read_pairs
from hilbert_tf.corpus.options import SourceOptions
from hilbert_tf.corpus.sources import read_texts
from hilbert_tf.downstream.labelled_texts import read_table
from hilbert_tf.downstream.options import ClassifyOptions
from hilbert_tf.errors import HilbertError
from hilbert_tf.evaluation.entailment import read_entailments
from hilbert_tf.evaluation.rated_pairs import read_rated_pairs
from hilbert_tf.io.rows import read_rows
from hilbert_tf.model.foreign.vector_files import read_vector_file

MEMORY_BYTES = 2 << 30
SECONDS_A_SEED = 5

LETTERS = [*"abcdefgUS0129.-_#'<", "é", "ñ", "猫", "😀", "\xa0", "\x85"]
IN_A_CELL = [*"abcde", "é", "猫", *' ",;\t|\n15.']
DAMAGE = [b"", b"\0", b"\xff", b"\xc3", b"\r", b'""', b"1e999", b"nan", b"9" * 30, b"\0" * 64]
DAMAGE += [bytes([code]) for code in b'\n\t ",;|-.#{']


def check_vectors(chance: random.Random, folder: Path) -> str:
    """Files as word2vec, gensim, GloVe and fastText write them."""
    is_binary = chance.random() < 0.5
    dim = chance.choice([1, 2, 3, 8, 50, 300])
    row_end = chance.choice([b"", b"\n"] if is_binary else [b"\n", b" \n", b"\r\n"])
    has_header = is_binary or chance.random() < 0.7
    # Only the values tell where a phrase ends in a binary file, so there must be several.
    words = _words(chance, phrases=dim >= 8 or not is_binary)
    normal = np.random.default_rng(chance.getrandbits(32)).normal(size=(len(words), dim))
    scale = chance.choice([0.01, 1, 50])
    precision = chance.choice(["f2", "f4", "f4"])
    table = (normal * scale).astype(precision).astype("<f4")
    parts = [b"%d %d\n" % table.shape if has_header else b""]
    for word, vector in zip(words, table, strict=True):
        values = vector.tobytes() if is_binary else b" ".join(b"%.8e" % value for value in vector)
        parts.append(word.encode() + b" " + values + row_end)
    file = folder / ("v.bin" if is_binary else "v")

    def read() -> list[tuple[str, bytes]]:
        found, vectors = read_vector_file(str(file), None)
        assert np.isfinite(vectors).all()
        return [(word, vector.tobytes()) for word, vector in zip(found, vectors, strict=True)]

    expected = [(word, vector.tobytes()) for word, vector in zip(words, table, strict=True)]
    return _check(chance, file, parts, read, expected, must_keep=dim >= 8)


def check_tables(chance: random.Random, folder: Path) -> str:
    """Files as Python's csv writes them, and tab-separated ones with no quoting at all."""
    separator = chance.choice(",;\t\t")
    is_bare = separator == "\t" and chance.random() < 0.5
    width = chance.randint(2, 4)
    names = chance.sample(["label", "text", "id", "year"][:width], width)
    table = [
        [_text(chance, is_bare) if name == "text" else f"k{chance.randrange(3)}" for name in names]
        for _ in range(chance.randint(4, 30))
    ]
    dialect = _dialect(chance, separator, is_bare)
    parts = [_line(cells, dialect) for cells in [names, *table]]
    file = folder / ("t.tsv" if separator == "\t" else "t.csv")
    name = str(file)
    expected = [cells[names.index("text")] for cells in table]
    file.write_bytes(b"".join(parts))
    assert [row.cells for row in read_rows(name)] == [names, *table]
    assert [row.text for row in read_table(name, ClassifyOptions())] == expected

    def read() -> list[str]:
        return list(read_texts(name, SourceOptions(workers=1, text_field="text")))

    # A quote that is added or lost can make another valid file, which no reader could tell.
    outcome = _check(chance, file, parts, read, expected, must_keep=False)
    _read_otherwise(chance, name)
    return outcome


def check_json(chance: random.Random, folder: Path) -> str:
    """JSON Lines and JSON arrays."""
    expected = [_text(chance, is_bare=False) for _ in range(chance.randint(4, 30))]
    escapes = chance.random() < 0.5
    objects = [json.dumps({"label": 1, "text": text}, ensure_ascii=escapes) for text in expected]
    if chance.random() < 0.5:
        file = folder / "t.jsonl"
        parts = ["", *(f"{text}\n" for text in objects)]
    else:
        file = folder / "t.json"
        parts = ["[", *(f"{text}, " for text in objects[:-1]), f"{objects[-1]}]"]

    def read() -> list[str]:
        return list(read_texts(file, SourceOptions(workers=1)))

    encoded = [part.encode() for part in parts]
    outcome = _check(chance, file, encoded, read, expected, must_keep=False)
    _read_otherwise(chance, str(file))
    return outcome


CHECKS = {"vectors": check_vectors, "tables": check_tables, "json": check_json}


def _dialect(chance: random.Random, separator: str, is_bare: bool) -> type[csv.Dialect]:
    class Dialect(csv.excel):
        delimiter = separator
        lineterminator = chance.choice(["\n", "\r\n"])
        quoting: Any = csv.QUOTE_ALL if chance.random() < 0.5 else csv.QUOTE_MINIMAL

    class Bare(Dialect):
        quoting = csv.QUOTE_NONE
        quotechar = None

    return Bare if is_bare else Dialect


def _line(cells: list[str], dialect: type[csv.Dialect]) -> bytes:
    text = io.StringIO()
    csv.writer(text, dialect).writerow(cells)
    return text.getvalue().encode()


def _read_otherwise(chance: random.Random, file: str) -> None:
    """Any other reader of tables must give a result or a message."""
    readers: list[Callable[[], object]] = [
        lambda: read_rated_pairs(file, sentences=chance.random() < 0.5),
        lambda: read_entailments(file),
        lambda: list(read_pairs(file, SourceOptions(workers=1))),
        lambda: read_table(file, ClassifyOptions()),
        lambda: list(read_texts(file, SourceOptions(workers=1))),
    ]
    with contextlib.suppress(HilbertError):
        chance.choice(readers)()


def _words(chance: random.Random, phrases: bool) -> list[str]:
    def word() -> str:
        return "".join(chance.choices(LETTERS, k=chance.randint(1, 7)))

    def phrase() -> str:
        return f"{word()} {chance.choice('aUé')}{word()}"

    made = (phrase() if phrases and chance.random() < 0.2 else word() for _ in range(12))
    return list(dict.fromkeys(["the", *made]))[: chance.randint(1, 12)]


def _text(chance: random.Random, is_bare: bool) -> str:
    """A tab in a text is rare, and would be a separator if lines of it looked like rows."""
    text = "".join(chance.choices(IN_A_CELL, k=chance.randint(0, 12)))
    if is_bare:
        text = text.replace("\n", " ")
    if is_bare or "\n" in text:
        text = text.replace("\t", " ")
    text = text.strip() or "a"
    if is_bare and text.startswith('"') and text.endswith('"'):
        return f"a{text}"  # or it would be just what quoting makes of another text
    return text


def _check(
    chance: random.Random,
    file: Path,
    parts: Sequence[bytes],
    read: Callable[[], list],
    expected: list,
    must_keep: bool,
) -> str:
    """`parts` are the header and each row of `expected`."""
    data = b"".join(parts)
    file.write_bytes(data)
    assert read() == expected
    start = chance.randrange(len(data))
    stop = start + chance.choice([0, 1, 1, 2, 4, 40, len(data)])
    piece = chance.choice([*DAMAGE, chance.randbytes(4), data[start : start + 30] * 2])
    file.write_bytes(data[:start] + piece + data[stop:])
    try:
        found = read()
    except HilbertError as error:
        assert file.name in str(error)
        return "refused"
    ends = np.cumsum(list(map(len, parts)))
    first, last = np.searchsorted(ends, [start, stop], "right") - 1  # the damaged rows
    away = [row for at, row in enumerate(expected) if not first - 1 <= at <= last + 1]
    if must_keep:  # damage may make a later row's word, and of a repeated word the first stands
        touched = {word for word, _ in found[max(first - 1, 0) : last + 2]}
        touched -= {word for word, _ in expected[: last + 2]}
        away = [row for row in away if row[0] not in touched]
    if all(row in found for row in away):
        return "kept the other rows"
    assert not must_keep, found
    assert not _is_plain(data, piece, start, header_bytes=len(parts[0])), found
    return "read as another valid file"


def _is_plain(data: bytes, piece: bytes, start: int, header_bytes: int) -> bool:
    """Whether the damage is to the rows of a table that has no quotes."""
    return data[:1].isalpha() and b'"' not in data + piece and 0 < header_bytes <= start


@contextlib.contextmanager
def _capped() -> Iterator[Callable[[], object]]:
    import resource  # these two are for Unix
    import signal

    def stop(*_: object) -> None:
        raise AssertionError(f"More than {SECONDS_A_SEED} s")

    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    signal.signal(signal.SIGPROF, stop)
    yield lambda: signal.setitimer(signal.ITIMER_PROF, SECONDS_A_SEED)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("reader", choices=CHECKS)
    parser.add_argument("--seconds", type=float, default=60, help="of the processor's time")
    parser.add_argument("--first_seed", type=int, default=0)
    given = parser.parse_args()
    logging.disable()
    warnings.simplefilter("error")
    outcomes: collections.Counter[str] = collections.Counter()
    with tempfile.TemporaryDirectory() as folder, _capped() as restart_clock:
        while time.process_time() < given.seconds and outcomes["FAILED"] < 5:
            seed = given.first_seed + outcomes.total()
            restart_clock()
            try:
                outcomes[CHECKS[given.reader](random.Random(seed), Path(folder))] += 1
            except Exception:
                outcomes["FAILED"] += 1
                print(f"Seed {seed}: {traceback.format_exc(-2):.1500}")
    print(f"{outcomes.total():,} seeds from {given.first_seed}: {dict(outcomes)}")
    raise SystemExit(1 if outcomes["FAILED"] else 0)


if __name__ == "__main__":
    main()
