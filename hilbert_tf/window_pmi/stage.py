"""The stage that keeps the PMI of a window model in a typed model that was started from it."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from hilbert_tf.counts.contexts import CONTEXTS
from hilbert_tf.counts.contexts.window import Window
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.training.method import FLOAT
from hilbert_tf.training.run import Choice, MemoryNeeds, Run, Stage
from hilbert_tf.training.start import matched_rows
from hilbert_tf.window_pmi.part import WindowPMI

TABLE_COPIES = 2  # two tables of half the width, and one as it is made


@dataclass(frozen=True)
class WindowPMIStage(Stage):
    """It has no options: it follows from `--start_from` and typed counts."""

    @classmethod
    def is_wanted(cls, choice: Choice) -> bool:
        return choice.has_start and choice.counting.chosen_context.sliced is not False

    def memory_needs(self, run: Run) -> MemoryNeeds:
        return {"Lower --vocab_size": TABLE_COPIES * FLOAT * run.dim * len(run.counts.words)}

    def fit(self, model: Embeddings, run: Run) -> Embeddings:
        assert run.earlier is not None
        kept = kept_pmi(model, run.earlier) if model.relations else None
        return model if kept is None else model.with_part(kept)


def kept_pmi(model: Embeddings, earlier: Embeddings) -> WindowPMI | None:
    """That of a window model, or what an earlier typed model had kept of one."""
    source = earlier.parts.get(WindowPMI.name)
    if isinstance(source, WindowPMI):
        mixture = _same_words(model, earlier)
    elif _is_window_model(earlier):
        tables = earlier.tables
        bias = (tables.context_bias + tables.focal_bias) / 2
        source = WindowPMI(tables.covectors, tables.vectors, bias, np.ones(len(earlier), bool))
        mixture = _with_forms(model, earlier)
    else:
        return None
    return WindowPMI(
        covectors=(mixture @ np.asarray(source.covectors, np.float32)).astype(np.float16),
        vectors=(mixture @ np.asarray(source.vectors, np.float32)).astype(np.float16),
        bias=mixture @ source.bias,
        known=mixture @ source.known > 0,
    )


def _is_window_model(model: Embeddings) -> bool:
    context = CONTEXTS.get(model.context)
    return model.gives_pmi and context is not None and issubclass(context, Window)


def _same_words(model: Embeddings, earlier: Embeddings) -> sparse.csr_array:
    """[words, earlier words], with 1 where they are the same."""
    old, new = matched_rows(earlier.words, model.words, model.vocabulary.lowercase)
    ones = np.ones(len(new), np.float32)
    return sparse.csr_array((ones, (new, old)), shape=(len(model), len(earlier)))


def _with_forms(model: Embeddings, earlier: Embeddings) -> sparse.csr_array:
    """The same, but a lemma is half its own form and half the mean of all its forms."""
    same = _same_words(model, earlier)
    lemmas = model.tokenizer.lemmas
    if not lemmas:
        return same
    earlier_lemmas = [lemmas.get(form, form) for form in earlier.words]
    old = [row for row, lemma in enumerate(earlier_lemmas) if lemma in model]
    new = model.vocabulary.rows(earlier_lemmas[row] for row in old)
    evidence = np.sqrt(np.maximum(earlier.frequencies[old], 1), dtype=np.float32)
    forms = sparse.csr_array((evidence, (new, old)), shape=same.shape)
    return _shares(same + _shares(forms))


def _shares(weights: sparse.csr_array) -> sparse.csr_array:
    """Each row that has any, over its sum."""
    return sparse.diags_array(1 / np.maximum(weights.sum(axis=1), 1e-9)) @ weights


STAGE = WindowPMIStage
