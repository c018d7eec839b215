"""The part of a model with which blanks.js fills a blank as `Embeddings.fill` does."""

import numpy as np

from hilbert_tf.counts.codes import DISTANCES, FIRST_WORD, REACH
from hilbert_tf.errors import HilbertError
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.word_vectors import WordVectors
from hilbert_tf.order import blanks
from hilbert_tf.order.part import Order
from hilbert_tf.report.packing import Data, packed_size

FEWEST_WORDS = 500  # however full the page is
LARGEST_INT16 = np.iinfo(np.int16).max
BYTES_A_PAIR = 4
OTHER_BYTES_A_WORD = 48  # its scales, biases and prior


def fillable(model: WordVectors) -> Embeddings:
    """The model, unless it cannot fill a blank."""
    if not isinstance(model, Embeddings) or model.order is None:
        raise HilbertError("It needs a model that has learnt word order, as a default one has.")
    model.check_pmi("Filling a blank")
    return model


def blank_tables(model: Embeddings, most_words: int, room: int) -> Data:
    """For as many of the most frequent words as fit in `room` bytes of the page."""
    order = model.required_order("fill")
    size = min(most_words, max(FEWEST_WORDS, _words_that_fit(model, order, room)))
    codes = size + FIRST_WORD
    tables = model.tables
    return {
        "size": size,
        "reach": REACH,
        "frequent_share": blanks.FREQUENT_SHARE,
        "distance_power": blanks.DISTANCE_POWER,
        "terms": blanks.TERMS,
        "weights": order.weights,
        "hidden": [row for row in model.twins if row < size],
        "log_prior": blanks.Blanks(model, order).log_prior[:size],
        "bias": (tables.context_bias + tables.focal_bias)[:size].astype(np.float32),
        "vectors": _scaled(tables.vectors[:size]),
        "covectors": _scaled(tables.covectors[:size]),
        "later": {
            "rows": order.later[:codes],
            "scales": order.later_scales[:codes],
            "bias": order.later_bias[:, :codes].astype(np.float32),
        },
        "earlier": {
            "rows": order.earlier[:codes],
            "scales": order.earlier_scales[:codes],
            "bias": order.earlier_bias[:, :codes].astype(np.float32),
        },
        "maps": order.maps.astype(np.float32),
        "corrections": [_corrections(order, distance, codes) for distance in DISTANCES],
    }


def _words_that_fit(model: Embeddings, order: Order, room: int) -> int:
    own_bytes = 4 * model.dim + 2 * order.later.shape[1] + OTHER_BYTES_A_WORD
    costs = np.full(order.codes, own_bytes)
    for distance in DISTANCES:
        later, earlier = np.divmod(order.corrections(-distance).keys, order.codes)
        costs += BYTES_A_PAIR * np.bincount(np.maximum(later, earlier), minlength=order.codes)
    codes = np.searchsorted(np.cumsum(costs), room / packed_size(1) - order.maps.nbytes, "right")
    return int(codes) - FIRST_WORD


def _scaled(table: np.ndarray) -> Data:
    """Rows of int16, and what each is multiplied by. Eight bits would swap close candidates."""
    scales = np.abs(table).max(axis=1, initial=1e-12).astype(np.float32) / LARGEST_INT16
    return {"rows": np.rint(table / scales[:, None]).astype(np.int16), "scales": scales}


def _corrections(order: Order, distance: int, codes: int) -> Data:
    """Where each later code's pairs start, the earlier code of each, and their values as a row."""
    keys, values = order.corrections(-distance)
    later, earlier = np.divmod(keys, order.codes)
    is_held = (later < codes) & (earlier < codes)
    return {
        "starts": np.searchsorted(later[is_held], np.arange(codes + 1)).astype(np.uint32),
        "partners": earlier[is_held].astype(np.min_scalar_type(codes)),
        "values": _scaled(values[None, is_held]),
    }
