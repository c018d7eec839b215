"""The stage of `--composition`."""

from dataclasses import dataclass

from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.training.run import Choice, Run, Stage


@dataclass(frozen=True)
class CompositionStage(Stage):
    """Its option is one of counting, which must keep the words near each phrase."""

    @classmethod
    def is_wanted(cls, choice: Choice) -> bool:
        return bool(choice.counting.composition)

    def fit(self, model: Embeddings, run: Run) -> Embeddings:
        from hilbert_tf.composition.fitting import fit_composition  # imports scipy.special

        if not run.counts.nearby:  # the corpus has no phrase of any relation that composes
            return model
        return model.with_part(fit_composition(model, run.counts, run.seed))


STAGE = CompositionStage
