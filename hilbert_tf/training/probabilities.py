"""What `log_prob` needs of the counts, beside the scores, to give the text's own probabilities."""

import numpy as np

from hilbert_tf.counts.as_given import AsGiven, CountedCells, Totals
from hilbert_tf.model.queries.counted_pairs import conditional_shares
from hilbert_tf.model.queries.sharpness import sharpness
from hilbert_tf.training.run import Run

# A pair takes 16 bytes, so they add a few percent to a model.
PAIRS_A_WORD = 4
FEWEST_PAIRS = 20_000
# Taken off each count for the pairs that were not counted; less, the fewer of those there are.
DISCOUNT = 0.5


def probability_arrays(run: Run) -> dict[str, np.ndarray]:
    """The keep rates, the sharpness and the most frequent pairs, under the names of `Tables`."""
    counts = run.counts
    as_given = AsGiven(counts)
    arrays = {}
    if as_given.is_thinned:
        arrays["keep_rates"] = as_given.keep_rates
        if counts.own_contexts:
            arrays["context_keep_rates"] = as_given.context_keep_rates
    if as_given.window is not None and run.earlier is None:  # a start knows more than the counts
        rates = as_given.keep_rates
        tied = run.stored_options().get("tied", False)
        arrays["sharpness"] = sharpness(as_given.window, counts.frequencies, rates, run.dim, tied)
    if counts.options.chosen_context.reads != "pairs":  # whose weights need not be counts
        arrays |= counted_pair_arrays(as_given)
    return arrays


def counted_pair_arrays(as_given: AsGiven) -> dict[str, np.ndarray]:
    """Those of `CountedPairs`, or none if no pair is frequent enough."""
    counts = as_given.counts
    arrays: dict[str, np.ndarray] = {}
    cells = as_given.largest_cells(max(FEWEST_PAIRS, PAIRS_A_WORD * len(counts.words)))
    if len(cells.counts) == 0:
        return arrays
    if counts.relations:
        arrays["counted_relations"] = cells.slices.astype(np.int32)
    arrays["counted_contexts"] = cells.contexts.astype(np.int32)
    arrays["counted_words"] = cells.words.astype(np.int32)
    totals = as_given.totals
    reweighted = as_given.reweighted_totals
    if as_given.is_thinned and as_given.exact is None:  # they are less sure than the cells' own sum
        totals = Totals(np.zeros_like(totals.contexts), np.zeros_like(totals.words))
    arrays["counted_given_focal"] = _shares(
        cells, cells.words, totals.words, reweighted.words, partners=len(counts.contexts)
    )
    arrays["counted_given_context"] = _shares(
        cells, cells.contexts, totals.contexts, reweighted.contexts, partners=len(counts.words)
    )
    return arrays


def _shares(
    cells: CountedCells,
    given: np.ndarray,
    totals: np.ndarray,
    reweighted_totals: np.ndarray,
    partners: int,
) -> np.ndarray:
    """Each cell's share of its given word's total in its slice.

    Estimates that are too high must not crowd out the pairs that were not counted, so a total is
    no less than its cells and an estimate of the rest.
    """
    places = np.ravel_multi_index((cells.slices, given), totals.shape)
    counted = np.bincount(places, cells.counts, totals.size)
    rest = reweighted_totals.ravel() - np.bincount(places, cells.reweighted, totals.size)
    totals = np.maximum(totals.ravel(), counted + rest)
    uncounted = 1 - np.bincount(places)[places] / partners
    return conditional_shares(places, cells.counts - DISCOUNT * uncounted, totals)
