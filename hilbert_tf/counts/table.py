"""Cooccurrence counts, in memory and on disk."""

import dataclasses
import functools
import math
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from hilbert_tf.corpus.labels import group_number
from hilbert_tf.counts import cells
from hilbert_tf.counts.grouping import GROUPS, Grouping
from hilbert_tf.counts.offsets import OffsetCounts
from hilbert_tf.counts.options import CountOptions
from hilbert_tf.counts.token_ids import TokenIds
from hilbert_tf.counts.unthinned import Unthinned
from hilbert_tf.io import array_files, storage
from hilbert_tf.io.staging import digest
from hilbert_tf.text.normal_form import FIRST_RULES
from hilbert_tf.text.relations import COMPOSED, relation_index
from hilbert_tf.text.vocabulary import Vocabulary

COUNTS_FORMAT = storage.FolderFormat("counts", version=4)

_SHARD_ARRAYS = ("data", "indices", "indptr")
_DOCUMENTS = "documents.npy"
_LEMMAS = "lemmas.json"
_OPTIONS_OF_A_GROUP = (
    "context",
    "window",
    "subsample",
    "seed",
    "lowercase",
    "dotless_i",
    "tokenizer",
    "language",
    "token_rules",
)
# The values that these options had in the formats that lack them.
_BEFORE_THEY_WERE_STORED = {"dotless_i": False, "token_rules": FIRST_RULES, "order": False}


@dataclass(frozen=True, eq=False, repr=False)
class Counts:
    """N_ij: how often context word i (the row) occurs with focal word j (the column).

    Counts have a third axis, the slice. In typed counts, a slice is a relation.

    Attributes:
        words: The vocabulary, most frequent first.
        frequencies: How often each word occurs in the corpus, before subsampling.
        shards: One sparse matrix a slice, of N_ij * `denominator`, with a row's columns in order.
        triangular: Whether N is symmetric, and a shard holds only its lower triangle.
        relations: The names of the slices; empty if there is only one, with no name.
        own_contexts: The names of the rows, where they are not the words.
        tokens: The corpus as ranks in `words`, if it was counted with `keep_tokens`.
        grouping: The documents of `tokens` and their groups, if it was counted with `group_by`.
        nearby: The uses of phrases under each relation, if it was counted with `composition`.
        lemmas: The word that each form stands for, if it was counted with `lemmas`.
        offsets: The pairs one and two places apart, if a window was counted with `order`.
        documents: A sample of the lines, if they are long documents.
        unthinned: What a window that was subsampled would have counted otherwise.
    """

    words: list[str]
    frequencies: np.ndarray
    shards: list[sparse.csr_array]
    options: CountOptions
    denominator: int = 1
    triangular: bool = False
    relations: list[str] = dataclasses.field(default_factory=list)
    own_contexts: list[str] | None = None
    tokens: TokenIds | None = None
    grouping: Grouping | None = None
    nearby: dict[str, np.ndarray] | None = None
    lemmas: dict[str, str] = dataclasses.field(default_factory=dict)
    offsets: OffsetCounts | None = None
    unthinned: Unthinned | None = None
    documents: TokenIds | None = None

    @property
    def groups(self) -> list[str]:
        """The labels of `group_by`, in order."""
        return list(self.grouping.labels) if self.grouping else []

    def group(self, label: str | float) -> "Counts":
        """The counts of one group's text, over the same words. It is counted from `tokens`.

        Raises:
            KeyError: There is no such group.
        """
        from hilbert_tf.counts.counting import count

        number = group_number(self.groups, label)
        assert self.grouping and self.tokens
        array_files.verify(self.tokens.codes)
        words = np.array(self.words, object)
        lines = (
            words[line[line >= 0]].tolist() for line in self.grouping.lines(self.tokens, number)
        )
        options = {name: getattr(self.options, name) for name in _OPTIONS_OF_A_GROUP}
        return count(lines, vocabulary=self.words, order=False, **options)

    @property
    def slices(self) -> list[str]:
        """The same as `relations`."""
        return self.relations

    @property
    def primary_slices(self) -> np.ndarray:
        """A mask, [slices], of those that together count each word of the corpus once."""
        repeating = self.options.chosen_context.repeating_slices()
        primary = np.array([name not in repeating for name in self.slices])
        return primary if primary.any() else np.ones(len(self.shards), bool)

    @property
    def contexts(self) -> list[str]:
        """Row r belongs to contexts[r]."""
        return self.own_contexts or self.words

    @functools.cached_property
    def margins(self) -> tuple[np.ndarray, np.ndarray]:
        """Row sums [slices, contexts] and column sums [slices, words] of N."""
        sums = [cells.margins(shard, self.triangular) for shard in self.shards]
        rows, columns = (np.stack(side) / self.denominator for side in zip(*sums, strict=True))
        return rows, columns

    @property
    def total(self) -> float:
        """N, the sum of all counts."""
        return float(self.margins[0].sum())

    @property
    def stored_options(self) -> dict[str, Any]:
        """The options that the counts depend on."""
        return self.options.stored()

    @functools.cached_property
    def digest(self) -> str:
        """Equal for equal counts, however they were made or stored."""
        names = self.words, self.own_contexts, self.slices, self.options.context
        layout = self.denominator, self.triangular, self.frequencies.tolist()
        groups = [self.grouping.fingerprint()] if self.grouping else []
        uses = [[name, zlib.crc32(rows.data)] for name, rows in (self.nearby or {}).items()]
        offsets = self.offsets.fingerprint() if self.offsets else []
        shards = list(map(cells.fingerprint, self.shards))
        return digest([names, layout, shards, *groups, *uses, *offsets])

    def pair(self, context: str, focal: str, relation: str | None = None) -> float:
        """N_ij, or N_ijk under a relation."""
        return self._cell(*self._locate(context, focal, relation))

    def pmi(self, context: str, focal: str, relation: str | None = None) -> float:
        """ln p_ij / (p_i p_j), within the relation if one is given; -inf for an unseen pair."""
        shard, row, column = self._locate(context, focal, relation)
        together = self._cell(shard, row, column)
        if not together:
            return -math.inf
        rows, columns = (side[shard] for side in self.margins)
        return math.log(together * rows.sum() / (rows[row] * columns[column]))

    def matrix(self, relation: str | None = None) -> sparse.csr_array:
        """A copy of N as a SciPy matrix of floats, [contexts, words]."""
        shard = self.shards[relation_index(self.relations, relation)]
        shard = cells.row_strip(shard, 0, shard.shape[0]).astype(np.float64)
        if self.triangular:
            shard = sparse.csr_array(shard + sparse.tril(shard, -1).T)
        shard.data /= self.denominator
        return shard

    def save(self, path: storage.PathLike, overwrite: bool = False) -> None:
        """Stores a folder for `load_counts`. Earlier counts are replaced only with `overwrite`."""
        metadata = {
            "options": self.stored_options,
            "denominator": self.denominator,
            "triangular": self.triangular,
        }
        names = {"words": self.words, "contexts": self.own_contexts, "relations": self.relations}
        with COUNTS_FORMAT.writing(path, metadata, overwrite) as folder:
            storage.write_json(folder / "vocabulary.json", names)
            storage.write_array(folder / "frequencies.npy", self.frequencies)
            if self.lemmas:
                storage.write_json(folder / _LEMMAS, self.lemmas)
            if self.tokens:
                storage.write_array(folder / "tokens.npy", self.tokens.codes)
            if self.tokens and self.documents:  # running text is stored only on request
                storage.write_array(folder / _DOCUMENTS, self.documents.codes)
            if self.offsets:
                self.offsets.write(folder)
            if self.unthinned:
                self.unthinned.write(folder)
            if self.grouping:
                self.grouping.write(folder / GROUPS)
            for name, uses in (self.nearby or {}).items():
                storage.write_array(folder / f"nearby-{name}.npy", uses)
            for number, shard in enumerate(self.shards):
                for name in _SHARD_ARRAYS:
                    storage.write_array(folder / _shard_file(number, name), getattr(shard, name))

    def verify(self) -> None:
        """Reads the files of loaded counts. Whatever copies or trains from them does this first.

        Raises:
            HilbertError: A file has changed since it was written.
        """
        array_files.verify(self.frequencies, *(self.nearby or {}).values())
        for shard in self.shards:
            array_files.verify(shard.data, shard.indices)
        if self.tokens:
            array_files.verify(self.tokens.codes)
        if self.documents:
            array_files.verify(self.documents.codes)
        if self.offsets:
            self.offsets.verify()
        if self.unthinned:
            array_files.verify(*vars(self.unthinned).values())

    def release(self) -> None:
        """Gives back the memory of memory-mapped cells. They are read again when next used."""
        for shard in self.shards:
            storage.release(shard.data, shard.indices)
        if self.offsets:
            self.offsets.release()

    def __add__(self, other: "Counts") -> "Counts":
        """See `add_counts`."""
        from hilbert_tf.counts.growing import add_counts

        if not isinstance(other, Counts):
            return NotImplemented
        return add_counts(self, other)

    def __getstate__(self) -> dict[str, Any]:
        self.verify()
        return vars(self)

    def __repr__(self) -> str:
        return f"Counts({len(self.words):,} words, context={self.options.context!r})"

    @functools.cached_property
    def _vocabularies(self) -> list[Vocabulary]:
        words = Vocabulary(self.words, self.options.case, self.options.token_rules)
        return [words.of_words(self.contexts), words]

    def _locate(self, context: str, focal: str, relation: str | None) -> tuple[int, int, int]:
        contexts, words = self._vocabularies
        return relation_index(self.relations, relation), contexts.row(context), words.row(focal)

    def _cell(self, shard: int, row: int, column: int) -> float:
        if self.triangular and column > row:
            row, column = column, row
        return cells.cell(self.shards[shard], row, column) / self.denominator


def load_counts(path: storage.PathLike, verify: bool = False) -> Counts:
    """Opens stored counts: the old or the new, whole, if another process is replacing them.

    Args:
        verify: As in `load`.

    Returns:
        The counts, with their cells memory-mapped.

    Raises:
        HilbertError: The folder is missing, holds no counts, is of a newer format, or is damaged.
    """
    return COUNTS_FORMAT.read(path, _read_counts, verify)


def as_counts(counts: Counts | storage.PathLike) -> Counts:
    """Verified, for work that reads every cell, so that checking them costs little more."""
    opened = counts if isinstance(counts, Counts) else load_counts(counts, verify=True)
    opened.verify()
    return opened


def _read_counts(folder: storage.StoredFolder) -> Counts:
    metadata = folder.metadata
    names = folder.json("vocabulary.json")
    slices = len(names["relations"]) or 1
    uses = {name: f"nearby-{name}.npy" for name in COMPOSED}
    nearby = {name: folder.array(file) for name, file in uses.items() if file in folder.files}
    of_groups = [name for name in folder.files if name.startswith(f"{GROUPS}/")]
    folder.check(of_groups)
    return Counts(
        words=names["words"],
        frequencies=folder.array("frequencies.npy"),
        shards=[_read_shard(folder, number, len(names["words"])) for number in range(slices)],
        options=CountOptions(**(_BEFORE_THEY_WERE_STORED | metadata["options"])),
        denominator=metadata["denominator"],
        triangular=metadata["triangular"],
        relations=names["relations"],
        own_contexts=names["contexts"],
        tokens=TokenIds(folder.array("tokens.npy")) if "tokens.npy" in folder.files else None,
        grouping=Grouping.read(folder.path / GROUPS) if of_groups else None,
        nearby=nearby or None,
        lemmas=folder.json(_LEMMAS) if _LEMMAS in folder.files else {},
        offsets=OffsetCounts.read(folder),
        unthinned=Unthinned.read(folder),
        documents=TokenIds(folder.array(_DOCUMENTS)) if _DOCUMENTS in folder.files else None,
    )


def _read_shard(folder: storage.StoredFolder, number: int, columns: int) -> sparse.csr_array:
    data, indices, offsets = (folder.array(_shard_file(number, name)) for name in _SHARD_ARRAYS)
    array_files.verify(offsets)  # they may be copied to another type, which could not be checked
    return cells.as_csr(data, indices, offsets, columns)


def _shard_file(number: int, array: str) -> str:
    return f"shard-{number:04d}.{array}.npy"
