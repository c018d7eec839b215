"""The stage that learns word order, unless there is `--noorder`."""

from dataclasses import dataclass
from typing import Any

from hilbert_tf.counts.table import Counts
from hilbert_tf.errors import HilbertError
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.options import option, option_fields
from hilbert_tf.training.method import FLOAT
from hilbert_tf.training.run import Choice, MemoryNeeds, OptionValues, Run, Stage
from hilbert_tf.training.tiles.objectives import OBJECTIVES

USUAL_DIM = 94  # with its two biases, a row fills the lanes of a product exactly
STEP_SHARE = 0.6  # of the steps that the word vectors get
TABLE_COPIES = 5  # two tables as they are trained, and as they are corrected; and one through a map


@dataclass(frozen=True)
class OrderStage(Stage):
    """`--order` is an option of counting, which must keep the pairs at each offset."""

    order_dim: int = option(
        None,
        f"Length of a row in the tables of word order. Default: {USUAL_DIM}, or --dim if less.",
        between=(1, 4096),
    )
    order_steps: int = option(
        None,
        f"Number of tiles for word order. Default: {2 * STEP_SHARE} times --steps, or {STEP_SHARE} "
        "if the model is not tied.",
        between=(1, 10**9),
    )

    @classmethod
    def is_wanted(cls, choice: Choice) -> bool:
        if choice.method_name in OBJECTIVES and choice.counting.keeps_order:
            return True
        for name in option_fields(cls):
            if name in choice.given:
                raise HilbertError(
                    f"--{name} does nothing, since this run learns no word order. That needs a "
                    "window counted with --order, and an objective on tiles, such as hilbert."
                )
        return False

    @classmethod
    def defaults(cls, counts: Counts, chosen: OptionValues) -> dict[str, Any]:
        steps = 2 * chosen["steps"] if chosen["tied"] else chosen["steps"]
        return {
            "order_dim": min(USUAL_DIM, chosen["dim"]),
            "order_steps": max(1, round(STEP_SHARE * steps)),
        }

    def memory_needs(self, run: Run) -> MemoryNeeds:
        offsets = run.counts.offsets
        if offsets is None:
            return {}
        tables = TABLE_COPIES * FLOAT * self.order_dim * offsets.codes
        cells = offsets.stacked.data.nbytes + offsets.stacked.indices.nbytes
        return {"Lower --order_dim, or pass --noorder": tables + cells}

    def fit(self, model: Embeddings, run: Run) -> Embeddings:
        from hilbert_tf.order.fitting import fit_order  # imports scipy.optimize

        offsets = run.counts.offsets
        if offsets is None:  # as in counts that were made by hand
            return model
        return model.with_part(fit_order(model, offsets, run, self.order_dim, self.order_steps))


STAGE = OrderStage
