"""The stage of `--group_by`."""

from dataclasses import dataclass

from hilbert_tf.errors import HilbertError
from hilbert_tf.groups.fitting import check_groups, fit_shifts, shifts_bytes
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.training.methods import GEOMETRIES
from hilbert_tf.training.run import Choice, MemoryNeeds, Run, Stage


@dataclass(frozen=True)
class GroupsStage(Stage):
    """Its options are those of counting, which must keep each document's group."""

    @classmethod
    def is_wanted(cls, choice: Choice) -> bool:
        if choice.counting.group_by is None:
            return False
        if choice.model in GEOMETRIES:
            raise HilbertError(f"--model={choice.model} cannot have groups. Leave out --group_by.")
        return True

    def check(self, run: Run) -> None:
        check_groups(run.counts)

    def memory_needs(self, run: Run) -> MemoryNeeds:
        remedy = "Lower --dim or --vocab_size, or raise --group_width"
        return {remedy: shifts_bytes(run.counts, run.dim)}

    def fit(self, model: Embeddings, run: Run) -> Embeddings:
        return model.with_part(fit_shifts(model, run.counts, run.cores))


STAGE = GroupsStage
