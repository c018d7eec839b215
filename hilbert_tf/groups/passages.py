"""Groups with too few documents to show how much documents disagree.

Passages stand in for their documents, which is enough to rank words. But passages of one document
are not independent, so such a group gets no p-value and no interval.
"""

import numpy as np

from hilbert_tf.counts.grouping import Grouping

FEWEST_DOCUMENTS = 3
PASSAGE_TOKENS = 200


def has_few_documents(grouping: Grouping) -> np.ndarray:
    """For each group."""
    return grouping.document_counts() < FEWEST_DOCUMENTS


def with_passages(grouping: Grouping) -> Grouping:
    """Cuts up the documents of the groups that have too few."""
    thin_groups = np.flatnonzero(has_few_documents(grouping))
    if len(thin_groups) == 0:
        return grouping

    def group_at(places: np.ndarray) -> np.ndarray:
        return grouping.groups[np.searchsorted(grouping.ends, places)]

    cuts = np.arange(PASSAGE_TOKENS, grouping.ends[-1], PASSAGE_TOKENS)
    ends = np.union1d(grouping.ends, cuts[np.isin(group_at(cuts), thin_groups)])
    return Grouping(grouping.labels, ends, group_at(ends))
