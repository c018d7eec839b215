"""The loop around the step: rounds, the loss, exchanges between replicas, and checkpoints."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np

from hilbert_tf.log import logger
from hilbert_tf.model.scores.score import Weight
from hilbert_tf.runtime.replicas import Replicas
from hilbert_tf.training.checkpoint import Checkpoints, Progress
from hilbert_tf.training.method import diverged
from hilbert_tf.training.tiles.estimators import Balanced
from hilbert_tf.training.tiles.feed import Feed, Runner
from hilbert_tf.training.tiles.optimiser import Rows
from hilbert_tf.training.tiles.shares import Held
from hilbert_tf.training.tiles.step import State, Step

PROBE_SIZE = 300  # too few cells to be worth compiling
# A run has diverged if its loss is so many times the first: at any time, or at its end.
HOPELESS_LOSS = 1000
RUINED_LOSS = 2


@dataclass
class LocalReplica:
    """One of this process's replicas. Its `runner` is made as it starts its first round."""

    device: str
    feed: Feed
    state: State = field(default_factory=dict)
    runner: Runner | None = None


class Loop:
    """Trains this process's replicas, from the start or from a checkpoint.

    Args:
        feeds: One for each of them.
        initial: Gives the first values of a weight, whole.

    Attributes:
        done: How many rounds have been trained.
        curve: The loss after each of them, and before the first.
    """

    def __init__(
        self,
        step: Step,
        feeds: list[Feed],
        replicas: Replicas,
        checkpoints: Checkpoints,
        initial: Callable[[Weight], np.ndarray],
    ) -> None:
        self._step = step
        self._backend = step.backend
        self._replicas = replicas
        self._checkpoints = checkpoints
        self._shares = feeds[0].shares
        self.schedule = feeds[0].schedule
        self.done, self.curve = checkpoints.progress() or Progress(rounds=0, curve=[])
        self._round = max(0, self.done - 1)  # whose words the replicas hold
        self._local = [
            LocalReplica(device, feed) for device, feed in zip(replicas.devices, feeds, strict=True)
        ]
        for weight in step.score.weights:
            self._share_out(weight, step.optimiser.init(initial(weight)))

        # The loss is always taken on one tile, so that steps and estimators can be compared. It
        # gets small tables of its own, since its words are spread over the replicas.
        tile = Balanced(feeds[0].target, PROBE_SIZE, seed=[0])(turn=0)
        self._probed_words = np.union1d(tile.context.ids, tile.focal.ids)
        context = tile.context._replace(ids=np.searchsorted(self._probed_words, tile.context.ids))
        focal = tile.focal._replace(ids=np.searchsorted(self._probed_words, tile.focal.ids))
        self._probe = self._backend.as_tensors(tile._replace(context=context, focal=focal))
        self._loss = self._backend.compiled(step.loss)

    def __iter__(self) -> Iterator[float]:
        """Trains the rounds that are left, and yields the loss after each."""
        if self.done:
            logger.info("Training: going on from step %d.", self._tiles_done())
        else:
            self.curve = [[0, self._probe_loss()]]
        with ThreadPoolExecutor(len(self._local)) as pool:
            for round in range(self.done, self.schedule.rounds):
                self._begin(round)
                list(pool.map(self._train_round, self._local))
                self.done = round + 1
                loss = self._probe_loss()
                self.curve.append([self._tiles_done(), loss])
                self._check(loss)
                if self._replicas.of_chief(np.array(self._checkpoints.is_due)):
                    self._checkpoints.write(self._whole_arrays(), Progress(self.done, self.curve))
                yield loss

    def take_weights(self) -> dict[str, np.ndarray]:
        """Moves the weights to the host, one at a time, so that no table is held twice."""
        weights = {}
        for weight in self._step.score.weights:
            parts = [replica.state.pop(weight.name).values for replica in self._local]
            if self._shares.are_split:
                weights[weight.name] = self._shares.collect(
                    Held(weight, "values", parts), self._round
                )
                for part in parts:
                    self._backend.to_host(part)  # which frees it
            else:
                weights[weight.name] = self._backend.to_host(parts[0])
        return weights

    def _share_out(self, weight: Weight, whole: Rows) -> None:
        """Gives each replica its rows of a weight: those given, or else the checkpoint's."""
        held: list[dict[str, np.ndarray]] = [{} for _ in self._local]
        for name, array in whole.arrays().items():
            if self.done:
                self._checkpoints.restore(f"{weight.name}-{name}", array)
                self._shares.from_chief(array)
            parts = self._shares.split(weight, array, self._round)
            for replica, arrays, part in zip(self._local, held, parts, strict=True):
                with self._backend.on_device(replica.device):
                    arrays[name] = self._backend.as_state(part)
        for replica, arrays in zip(self._local, held, strict=True):
            replica.state[weight.name] = Rows(**arrays)

    def _begin(self, round: int) -> None:
        if round > 0 and self._shares.are_split:
            self._shares.exchange(self._held(), round)
        self._round = round
        for replica in self._local:
            if replica.runner is None:
                with self._backend.on_device(replica.device):
                    replica.runner = replica.feed.runner(self._step, replica.state, round)

    def _train_round(self, replica: LocalReplica) -> None:
        assert replica.runner is not None
        with self._backend.on_device(replica.device):
            replica.state = replica.runner(replica.state, self._round)

    def _tiles_done(self) -> int:
        """By all replicas."""
        return self.schedule.steps_of(self._round).stop * self._replicas.count

    def _probe_loss(self) -> float:
        values = [held for held in self._held() if held.field == "values"]
        rows = self._shares.rows_of(values, self._round, self._probed_words)
        tables = {held.weight.name: table for held, table in zip(values, rows, strict=True)}
        return float(self._loss(self._backend.as_tensors(tables), self._probe))

    def _check(self, loss: float) -> None:
        _, first_loss = self.curve[0]
        most = RUINED_LOSS if self.done == self.schedule.rounds else HOPELESS_LOSS
        if not loss < most * max(first_loss, 1):  # which NaN fails too
            raise diverged(f"the loss went from {first_loss:.3g} to {loss:.3g}")

    def _whole_arrays(self) -> Iterator[tuple[str, np.ndarray]]:
        """The state for a checkpoint, an array at a time."""
        for held in self._held():
            yield held.name, self._shares.collect(held, self._round)

    def _held(self) -> list[Held]:
        """Each field of each weight's `Rows`, with what each local replica holds of it."""
        state = []
        for weight in self._step.score.weights:
            of_replicas = [replica.state[weight.name].arrays() for replica in self._local]
            for name in of_replicas[0]:
                state.append(Held(weight, name, [arrays[name] for arrays in of_replicas]))
        return state
