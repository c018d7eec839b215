"""Where a run works: its lock, its checkpoints, and the folder that its model goes to."""

import contextlib
from pathlib import Path
from types import TracebackType
from typing import Self

from hilbert_tf.errors import OutputExistsError
from hilbert_tf.io.staging import PathLike, digest, local, unfinished
from hilbert_tf.model.derived import check_nothing_is_lost
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.model.folder import ASSETS, MODEL_FORMAT
from hilbert_tf.model.stored import load
from hilbert_tf.runtime.progress import progress_bar
from hilbert_tf.runtime.tf_config import is_chief
from hilbert_tf.training.checkpoint import check_checkpoints, discard_checkpoints, has_checkpoints
from hilbert_tf.training.run import Run
from hilbert_tf.training.start import lost_from_start


class Workspace:
    """Holds the lock on an output while the `with` block runs.

    Attributes:
        output: The model's folder. None if there is none, and on workers other than the chief.
        folder: For shards and checkpoints: `work_dir`, or else OUTPUT.partial, or else None.

    Raises:
        OutputExistsError: The output is taken, or an interrupted run left a checkpoint.
    """

    def __init__(
        self, output: PathLike | None, work_dir: PathLike | None, overwrite: bool, resume: bool
    ) -> None:
        self.output = output if is_chief() else None
        self.folder: Path | None = local(work_dir) if work_dir else None
        self._overwrite = overwrite
        self._resume = resume
        self._was_interrupted = False
        self._lock = contextlib.ExitStack()
        if self.output is not None:
            # A run that was killed as it ended may have left its model.
            MODEL_FORMAT.check_output(self.output, overwrite or resume)

    def __enter__(self) -> Self:
        if self.output is None:
            return self
        with contextlib.ExitStack() as lock:
            partial = lock.enter_context(unfinished(self.output))
            self._was_interrupted = has_checkpoints(partial)
            if self._was_interrupted and not (self._resume or self._overwrite):
                raise OutputExistsError(
                    f"An interrupted run left a checkpoint in {partial}. Pass --resume to go on "
                    "from it, or --overwrite to start again."
                )
            self.folder = self.folder or partial
            self._lock = lock.pop_all()
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self._lock.__exit__(kind, error, traceback)

    def finished_model(self, run: Run) -> Embeddings | None:
        """With `resume`, the model that this very run has already saved."""
        if self.output is None or not self._resume or self._overwrite:
            return None
        if not (local(self.output) / ASSETS).exists():
            return None
        model = load(self.output)
        if model.metadata.get("run") == digest(run.identity):
            return model
        MODEL_FORMAT.check_output(self.output, overwrite=False)
        return None

    def prepare(self, run: Run) -> None:
        """Discards checkpoints that are not to be resumed.

        Raises:
            HilbertError: They are another run's, or the output is the model of --start_from and
                has a part that this run would not fit.
        """
        if self.output is not None:
            check_nothing_is_lost(lost_from_start(run), self.output)
        if self._resume:
            check_checkpoints(run)
        elif self._was_interrupted:
            discard_checkpoints(run)

    def save(self, model: Embeddings) -> bool:
        """Returns whether there was an output to save it to."""
        if self.output is None:
            return False
        with progress_bar("Saving", total=None, minor=True):
            model.save(self.output, self._overwrite)
        return True
