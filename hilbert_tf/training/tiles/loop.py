"""The loop around the step: rounds, the loss, exchanges between replicas, and checkpoints."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from hilbert_tf.errors import HilbertError
from hilbert_tf.io.staging import digest
from hilbert_tf.log import logger
from hilbert_tf.model.scores.score import Weight
from hilbert_tf.training.checkpoint import Checkpoints, Progress
from hilbert_tf.training.method import diverged
from hilbert_tf.training.run import Run
from hilbert_tf.training.tiles.estimators import Balanced
from hilbert_tf.training.tiles.feed import Feed
from hilbert_tf.training.tiles.objectives import Objective
from hilbert_tf.training.tiles.step import State, Step

PROBE_SIZE = 1000
HOPELESS_LOSS = 1000  # times the first loss


class Loop:
    """The state of each of this process's replicas, from the start or from a checkpoint.

    Args:
        feeds: One for each of them.
        initial: Gives the first values of a weight, whole.
    """

    def __init__(
        self,
        run: Run[Objective],
        step: Step,
        feeds: list[Feed],
        initial: Callable[[Weight], np.ndarray],
    ) -> None:
        self._replicas, self._step, self._feeds = run.replicas, step, feeds
        self._shares, self.schedule = feeds[0].shares, feeds[0].schedule
        self._checkpoints, self._backend = Checkpoints(run), step.backend
        self.done, self.curve = self._agreed_progress(run)
        self._round = max(0, self.done - 1)  # whose words the replicas hold
        self._states: list[State] = [{} for _ in feeds]
        for weight in step.score.weights:
            for number, array in enumerate(step.optimiser.init(initial(weight))):
                if self.done:
                    self._checkpoints.restore(f"{weight.name}-{number}", array)
                    self._shares.from_chief(array)
                parts = self._shares.split(weight, array, self._round)
                for state, device, part in zip(
                    self._states, run.replicas.devices, parts, strict=True
                ):
                    with self._backend.on_device(device):
                        state[weight.name] = (
                            *state.get(weight.name, ()),
                            self._backend.as_state(part),
                        )
        # The loss is always taken on one tile, so that steps and estimators can be compared. It
        # gets a small state of its own, since its words are spread over the replicas.
        probe = Balanced(feeds[0].target, PROBE_SIZE, [0])(0)
        self._probed = np.union1d(probe.context.ids, probe.focal.ids)
        context, focal = (s._replace(ids=np.searchsorted(self._probed, s.ids)) for s in probe[:2])
        self._probe = self._backend.as_tensors(probe._replace(context=context, focal=focal))
        self._loss = self._backend.compiled(step.loss)

    def __iter__(self) -> Iterator[float]:
        """Trains the rounds that are left, and yields the loss after each."""
        replicas, schedule = self._replicas, self.schedule
        runners: list[Callable[[State, int], State]] = []
        if self.done:
            steps = schedule.steps_of(self._round).stop * replicas.count
            logger.info("Training: going on from step %d.", steps)
        self.curve = self.curve or [[0, self._probe_loss()]]

        def train(place: int) -> State:
            with self._backend.on_device(replicas.devices[place]):
                return runners[place](self._states[place], self._round)

        with ThreadPoolExecutor(len(self._feeds)) as pool, self._checkpoints.holding_signals():
            for round in range(self.done, schedule.rounds):
                if round and replicas.count > 1:
                    for _, weight, table in self._tables():
                        self._shares.exchange(weight, table, round)
                for place in range(len(runners), len(self._feeds)):
                    with self._backend.on_device(replicas.devices[place]):
                        runners.append(
                            self._feeds[place].runner(self._step, self._states[place], round)
                        )
                self._round, self.done = round, round + 1
                self._states = list(pool.map(train, range(len(runners))))
                first, loss = self.curve[0][1], self._probe_loss()
                self.curve.append([schedule.steps_of(round).stop * replicas.count, loss])
                if not loss < (2 if self.done == schedule.rounds else HOPELESS_LOSS) * max(
                    first, 1
                ):
                    raise diverged(f"the loss went from {first:.3g} to {loss:.3g}")
                if replicas.of_chief(np.array(self._checkpoints.is_due)):
                    arrays = ((n, self._shares.collect(w, t, round)) for n, w, t in self._tables())
                    self._checkpoints.write(arrays, Progress(self.done, self.curve))
                yield loss

    def take_weights(self) -> dict[str, np.ndarray]:
        """Moves the weights to the host, one at a time, so that no table is held twice."""
        weights = {}
        for weight in self._step.score.weights:
            table = [state.pop(weight.name)[0] for state in self._states]
            if self._replicas.count == 1:
                weights[weight.name] = self._backend.to_host(table[0])
            else:
                weights[weight.name] = self._shares.collect(weight, table, self._round)
                list(map(self._backend.to_host, table))
        return weights

    def _tables(self) -> Iterator[tuple[str, Weight, list[Any]]]:
        for weight in self._step.score.weights:
            for number, table in enumerate(
                zip(*(s[weight.name] for s in self._states), strict=True)
            ):
                yield f"{weight.name}-{number}", weight, list(table)

    def _probe_loss(self) -> float:
        state = {}
        for weight in self._step.score.weights:
            words = self._probed.clip(max=self._shares.sizes.get(weight.axes[0], 1) - 1)
            table = [state[weight.name][0] for state in self._states]
            state[weight.name] = (self._shares.collect(weight, table, self._round, words),)
        return float(self._loss(self._backend.as_tensors(state), self._probe))

    def _agreed_progress(self, run: Run[Objective]) -> Progress:
        """That of the chief's checkpoint, if there is one to resume."""
        done, curve = (self._checkpoints.progress() if run.resume else None) or Progress(0, [])
        mine = [*bytes.fromhex(digest(run.identity)), done, len(curve)]
        *identity, done, points = self._replicas.of_chief(np.array(mine)).astype(int).tolist()
        if identity != mine[:-2]:
            raise HilbertError(
                "This worker has other counts or options than the chief. Give every worker the "
                "same command, and the same --precision if their processors differ."
            )
        losses = self._replicas.of_chief(np.array(curve or np.zeros((points, 2))))
        return Progress(done, curve or losses.tolist())
