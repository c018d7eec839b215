"""The trainer of the methods that learn from one pair at a time."""

import math
from typing import Any

import numpy as np

from hilbert_tf.counts.table import Counts
from hilbert_tf.runtime.progress import progress_bar
from hilbert_tf.training.method import PRESETS, diverged
from hilbert_tf.training.pairs.drawing import draw_pairs
from hilbert_tf.training.pairs.geometries import GEOMETRIES, Geometry, Learn
from hilbert_tf.training.run import (
    Fitted,
    IterativeTrainer,
    OptionValues,
    Run,
)

PAIRS_A_STEP = 10_000
PAIRS_A_WORD, PAIRS_A_GIVEN_CELL = 25, 5  # times a preset's rows
FEWEST_STEPS = 50
FEWEST_ROUNDS, MOST_STEPS_A_ROUND = 40, 200
RUINED_LOSS = 1.1  # times that of the untrained points


class PairTrainer(IterativeTrainer[Geometry]):
    least_gain = 1e-2

    @classmethod
    def defaults(cls, counts: Counts, chosen: OptionValues, replicas: int) -> dict[str, Any]:
        pairs = PAIRS_A_WORD * len(counts.words)
        if counts.options.context == "pairs":
            pairs = PAIRS_A_GIVEN_CELL * counts.shards[0].nnz
        steps = PRESETS[chosen.get("preset", cls.preset)].passes * pairs / PAIRS_A_STEP
        steps = chosen.get("steps", max(FEWEST_STEPS, round(steps)))
        rate = GEOMETRIES[chosen["model"]].usual_rate(steps * PAIRS_A_STEP / counts.shards[0].nnz)
        return {"steps": steps, "learning_rate": rate}

    def fit(self, run: Run[Geometry]) -> Fitted:
        probe = draw_pairs(run.counts, PAIRS_A_STEP, np.random.default_rng([run.seed, 2]))

        def loss_of(learn: Learn) -> float:
            """At the end of a run the rate is 0, so nothing moves."""
            return learn(probe, 1.0, np.random.default_rng([run.seed, 3]))

        curve = [[0, first := loss_of(run.method.start(run, 0.0)[1])]]
        arrays, learn = run.method.start(run, self.learning_rate)
        random = np.random.default_rng([run.seed, 1])
        rounds = max(min(FEWEST_ROUNDS, self.steps), math.ceil(self.steps / MOST_STEPS_A_ROUND))
        with progress_bar("Training", rounds) as advance:
            for turn in range(rounds):
                pairs = draw_pairs(run.counts, self.steps * PAIRS_A_STEP // rounds, random)
                curve.append(
                    [(turn + 1) * self.steps // rounds, learn(pairs, turn / rounds, random)]
                )
                advance(note=f"loss {curve[-1][1]:.4f}")
        curve[-1][1] = last = loss_of(learn)
        if not last <= RUINED_LOSS * first:
            raise diverged(f"the loss went from {first:.3g} to {last:.3g}")
        return Fitted({n: np.ascontiguousarray(a, np.float32) for n, a in arrays.items()}, curve)
