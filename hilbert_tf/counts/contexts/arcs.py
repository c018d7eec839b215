"""The two contexts that count dependency arcs as they are: dependency and typed."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from hilbert_tf.corpus.lexicon import NO_HEAD
from hilbert_tf.counts.contexts.context import Cells, Context, Pairs
from hilbert_tf.errors import HilbertError, UnknownNameError
from hilbert_tf.log import logger
from hilbert_tf.options import option
from hilbert_tf.text.relations import OBJECTS, PASSIVE_SUBJECTS, listed_names, relation_path

if TYPE_CHECKING:
    from hilbert_tf.corpus.token_store import TokenShard
    from hilbert_tf.counts.treebank import Treebank


@dataclass(frozen=True)
class Dependency(Context):
    """N_ij is how often i is a dependent of j."""

    drop_relations: str = option("punct", "Relations whose arcs are not counted, with commas.")

    heads: ClassVar[tuple[str, ...]] = ("its dependents", "its heads")
    reads = "trees"

    def count(self, treebank: "Treebank") -> Cells:
        pairs = functools.partial(_pairs, treebank, False, {})
        return Cells([treebank.add_pairs(pairs, len(treebank.words))])

    def dropped_labels(self, labels: Sequence[str]) -> list[str]:
        dropped = listed_names(self.drop_relations)
        absent = set(dropped) - {*labels, Dependency.drop_relations}
        if absent:
            logger.warning("--drop_relations: the corpus has no %s.", ", ".join(sorted(absent)))
        return dropped


@dataclass(frozen=True)
class Typed(Dependency):
    """N_ijk is how often i is a dependent of j under relation k, the most frequent first."""

    paths: str = option(
        "dobj_amod,obj_amod,nsubj_amod,prep_pobj,agent_pobj",
        "Two-hop paths that typed counts keep as relations of their own, with commas.",
    )
    min_relation_share: float = option(
        1e-4, "Typed counts leave out a relation with a smaller share of arcs.", between=(0, 1)
    )
    passive_objects: bool = option(False, "Count the subject of a passive verb as its object.")
    composition: bool = option(
        False, "Also count the words near each phrase, from which a model learns to compose."
    )

    sliced = True

    def count(self, treebank: "Treebank") -> Cells:
        from hilbert_tf.counts.cells import margins, row_range

        size = len(treebank.words)
        paths = self._path_labels(treebank.labels)
        names = [*treebank.labels, *paths]
        pairs = functools.partial(_pairs, treebank, True, paths)
        stacked = treebank.add_pairs(pairs, len(names) * size, made_of=names)
        row_sums, _ = margins(stacked, triangular=False)
        arcs = row_sums.reshape(-1, size).sum(axis=1)
        seen = sorted(np.flatnonzero(arcs).tolist(), key=lambda kind: (-arcs[kind], names[kind]))
        fewest = min(self.min_relation_share * arcs.sum(), arcs.max())
        kept = [kind for kind in seen if arcs[kind] >= fewest]
        rare = [names[kind] for kind in seen if arcs[kind] < fewest]
        if rare:
            logger.info("Counting: left out under --min_relation_share: %s", ", ".join(rare))
        shards = [row_range(stacked, kind * size, (kind + 1) * size) for kind in kept]
        return Cells(shards, slices=[names[kind] for kind in kept])

    def counted_label(self, label: str) -> str:
        is_kept = label not in listed_names(self.drop_relations)
        if self.passive_objects and label in PASSIVE_SUBJECTS and is_kept:
            return OBJECTS[PASSIVE_SUBJECTS.index(label)]
        return label

    def repeating_slices(self) -> list[str]:
        return listed_names(self.paths)

    def _path_labels(self, labels: list[str]) -> dict[str, list[int]]:
        """A default path is left out if the corpus lacks one of its labels."""
        paths = {}
        for name in listed_names(self.paths):
            try:
                paths[name] = relation_path(labels, name)
            except UnknownNameError as error:
                if name not in listed_names(Typed.paths):
                    raise HilbertError(f"--paths: {error}") from None
        return {name: hops for name, hops in paths.items() if len(hops) == 2}


def _pairs(
    treebank: "Treebank", typed: bool, paths: dict[str, list[int]], shard: "TokenShard"
) -> Pairs:
    """Rows are relation * words + dependent, and columns are heads."""
    size = len(treebank.words)
    for trees in treebank.trees(shard):
        heads, labels, ranks = trees.heads, trees.labels, trees.ranks
        links = [(heads, labels if typed else np.zeros_like(labels))]
        for kind, (first, second) in enumerate(paths.values(), len(treebank.labels)):
            ends = (heads != NO_HEAD) & (labels == second) & (labels[heads] == first)
            links.append((np.where(ends, heads[heads], NO_HEAD), np.full(len(heads), kind)))
        for above, kinds in links:
            arcs = (above != NO_HEAD) & (ranks >= 0) & (ranks[above] >= 0)
            yield ranks[arcs] + size * kinds[arcs].astype(np.int64), ranks[above[arcs]]
