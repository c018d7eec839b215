"""Refusing, before it trains, a run that cannot fit in memory."""

import sys
from typing import NamedTuple

from hilbert_tf.errors import HilbertError
from hilbert_tf.runtime.backend import backend_name
from hilbert_tf.runtime.memory import machine_memory, parse_size, resident_memory, size_text
from hilbert_tf.training.config import TrainConfig
from hilbert_tf.training.method import FLOAT
from hilbert_tf.training.methods import trainer_of
from hilbert_tf.training.run import MemoryNeeds, Run

# Resident bytes, as measured on Linux.
PYTHON_BYTES = 100e6  # with NumPy, SciPy and this package
WORKING_BYTES = 250e6  # numba, its compiler, and the blocks of arrays in hand
LEAST_BACKEND_BYTES = 600e6  # TensorFlow or JAX, once it is imported
MOST_BACKEND_BYTES = 1000e6  # with all that it imports if it finds it installed
GRAPH_BYTES = 150e6  # what it takes to compile a step, or to save a graph
BYTES_A_WORD = 1500  # its string, its priors, and its n-grams while spelling is fitted

ROOMY_BYTES = 3e9  # of a machine; counting leaves half of them, which then hold TensorFlow
TABLE_COPIES = 2  # of each of the two tables, once the word vectors are being made
LIBRARY_SHARE = 0.4  # of the program: pages of its files, which a full machine can drop


class Limit(NamedTuple):
    bytes: int
    is_given: bool


class MemoryBudget:
    """What one run may take: the program, its tables and all that its trainer and stages need.

    What a calling program already holds when the run begins is not counted.

    Args:
        saves: Whether the model will be saved, for which TensorFlow writes a graph.

    Raises:
        HilbertError: The program alone would pass the limit, whatever the corpus.
    """

    def __init__(self, config: TrainConfig, saves: bool) -> None:
        self._held_before = resident_memory()
        self._limit = _limit(config.given.get("memory"))
        self._has_backend = trainer_of(config.method).uses_backend or (
            saves and backend_name() == "tensorflow"
        )
        least = self._program_bytes(backend_to_come=LEAST_BACKEND_BYTES)
        if self._limit.is_given and least > self._limit.bytes:
            included = ", TensorFlow included" if self._has_backend else ""
            raise HilbertError(
                f"--memory={config.given['memory']} is too little: before any tables, this run "
                f"needs about {size_text(least)}{included}. Raise it, and give "
                "its unit, as in --memory=2G."
            )

    @property
    def can_start_tensorflow_early(self) -> bool:
        """Whether the run needs it, and has room for it beside what counting may take."""
        needs_it = self._has_backend and backend_name() == "tensorflow"
        has_room = not self._limit.is_given and self._limit.bytes > ROOMY_BYTES
        return needs_it and has_room

    def check(self, run: Run) -> None:
        """Raises if the run cannot fit the host's memory, or a GPU's."""
        _check_accelerator(run)
        needs = _memory_needs(run)
        remedy = max(needs, key=needs.__getitem__)
        run.counts.release()
        program = self._program_bytes(backend_to_come=MOST_BACKEND_BYTES)
        if self._limit.is_given:
            whose = "--memory allows"
            remedy += ", or raise --memory"
            needed = program + sum(needs.values()) + run.trainer.mapped_bytes(run)
        else:
            whose = "this machine has"
            needed = (1 - LIBRARY_SHARE) * program + sum(needs.values())
        if needed > self._limit.bytes:
            raise HilbertError(
                f"{_described(run)} needs about {size_text(needed)}, but {whose} "
                f"{size_text(self._limit.bytes)}. {remedy}."
            )

    def _program_bytes(self, backend_to_come: float) -> float:
        """What the process has taken since the run began, and what it has yet to load."""
        taken = max(0, resident_memory() - self._held_before)
        if not self._has_backend:
            return PYTHON_BYTES + taken + WORKING_BYTES
        if backend_name() in sys.modules:
            with_backend = max(taken, LEAST_BACKEND_BYTES)
        else:
            with_backend = taken + backend_to_come
        return PYTHON_BYTES + with_backend + GRAPH_BYTES + WORKING_BYTES


def _limit(memory: str | None) -> Limit:
    of_machine = machine_memory()
    if memory and parse_size(memory) < of_machine:
        return Limit(parse_size(memory), is_given=True)
    return Limit(of_machine, is_given=False)


def _check_accelerator(run: Run) -> None:
    gpu = run.replicas.accelerator
    if gpu is None or gpu.memory is None:
        return
    needs = run.trainer.accelerator_needs(run)
    needed = sum(needs.values())
    if needed > gpu.memory:
        remedy = max(needs, key=needs.__getitem__)
        raise HilbertError(
            f"{_described(run)} needs about {size_text(needed)} on {gpu.name}, which has "
            f"{size_text(gpu.memory)}. {remedy}, or train on the processor with "
            "CUDA_VISIBLE_DEVICES=-1."
        )


def _memory_needs(run: Run) -> MemoryNeeds:
    """They are added up, since allocators keep much of what an earlier phase has freed."""
    counts = run.counts
    rows = len(counts.contexts) + len(counts.words) + run.dim * len(counts.relations)
    tables = TABLE_COPIES * FLOAT * run.dim * rows + BYTES_A_WORD * len(counts.words)
    if run.earlier is not None:
        tables += 3 * FLOAT * run.dim * len(run.earlier)
    needs: MemoryNeeds = {"Lower --dim, or count with a lower --vocab_size": tables}
    others = [run.trainer.memory_needs(run), *(stage.memory_needs(run) for stage in run.stages)]
    if run.word_vector is not None:
        others.append({"Lower --subword_buckets": run.word_vector.bytes(run.dim)})
    for other in others:
        for remedy, size in other.items():
            needs[remedy] = needs.get(remedy, 0) + size
    return needs


def _described(run: Run) -> str:
    return f"Training {len(run.counts.words):,} words of {run.dim} dimensions"
