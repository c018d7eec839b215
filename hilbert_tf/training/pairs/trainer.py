"""The trainer of the methods that learn from one pair at a time."""

import math

import numpy as np

from hilbert_tf.counts.table import Counts
from hilbert_tf.runtime.progress import progress_bar
from hilbert_tf.runtime.replicas import Replicas
from hilbert_tf.training.method import FLOAT, PRESETS, Defaults, diverged
from hilbert_tf.training.pairs.drawing import draw_pairs
from hilbert_tf.training.pairs.geometries import GEOMETRIES, Geometry, Learn
from hilbert_tf.training.run import Fitted, IterativeTrainer, MemoryNeeds, OptionValues, Run

PAIRS_A_STEP = 10_000
# The length of a pass: by the words for a corpus, and by the cells for given pairs.
PAIRS_A_WORD = 25
PAIRS_A_GIVEN_CELL = 5
FEWEST_STEPS = 50
FEWEST_ROUNDS = 40
MOST_STEPS_A_ROUND = 200
WORKING_TABLES = 6  # the points as they learn, and their first values in float64
BYTES_A_PAIR = 32  # of a round, with its noise
RUINED_LOSS = 1.1  # times that of the untrained points


class PairTrainer(IterativeTrainer[Geometry]):
    least_gain = 1e-2

    @classmethod
    def defaults(cls, counts: Counts, chosen: OptionValues, replicas: Replicas) -> Defaults:
        cells = counts.shards[0].nnz
        if counts.options.context == "pairs":
            pairs_a_pass = PAIRS_A_GIVEN_CELL * cells
        else:
            pairs_a_pass = PAIRS_A_WORD * len(counts.words)
        passes = PRESETS[chosen.get("preset", cls.preset)].passes
        steps = chosen.get("steps", max(FEWEST_STEPS, round(passes * pairs_a_pass / PAIRS_A_STEP)))
        rate = GEOMETRIES[chosen["model"]].usual_rate(steps * PAIRS_A_STEP / cells)
        return {"steps": steps, "learning_rate": rate}

    def memory_needs(self, run: Run[Geometry]) -> MemoryNeeds:
        pairs = PAIRS_A_STEP * min(MOST_STEPS_A_ROUND, math.ceil(self.steps / FEWEST_ROUNDS))
        table = FLOAT * run.dim * len(run.counts.words)
        return {"Lower --dim": WORKING_TABLES * table, "Lower --steps": BYTES_A_PAIR * pairs}

    def fit(self, run: Run[Geometry]) -> Fitted:
        probe = draw_pairs(run.counts, PAIRS_A_STEP, np.random.default_rng([run.seed, 2]))

        def probe_loss(learn: Learn) -> float:
            """At the end of a run the rate is 0, so nothing moves."""
            return learn(probe, 1.0, np.random.default_rng([run.seed, 3]))

        first_loss = probe_loss(run.method.start(run, rate=0.0).learn)
        curve = [[0, first_loss]]
        learner = run.method.start(run, self.learning_rate)
        random = np.random.default_rng([run.seed, 1])
        rounds = max(min(FEWEST_ROUNDS, self.steps), math.ceil(self.steps / MOST_STEPS_A_ROUND))
        with progress_bar("Training", rounds) as advance:
            for done in range(rounds):
                pairs = draw_pairs(run.counts, self.steps * PAIRS_A_STEP // rounds, random)
                loss = learner.learn(pairs, done / rounds, random)
                curve.append([(done + 1) * self.steps // rounds, loss])
                advance(note=f"loss {loss:.4f}")

        last_loss = probe_loss(learner.learn)
        curve[-1] = [self.steps, last_loss]
        if not last_loss <= RUINED_LOSS * first_loss:  # which NaN fails too
            raise diverged(f"the loss went from {first_loss:.3g} to {last_loss:.3g}")
        arrays = {
            name: np.ascontiguousarray(array, np.float32) for name, array in learner.arrays.items()
        }
        return Fitted(arrays, curve)
