"""Refusing, before it trains, a run that cannot fit in memory."""

from hilbert_tf.errors import HilbertError
from hilbert_tf.runtime.memory import machine_memory, parse_size, size_text
from hilbert_tf.training.method import FLOAT
from hilbert_tf.training.run import MemoryNeeds, Run

TABLE_COPIES = 2  # of each of the two tables, once the word vectors are being made


def check_memory(run: Run) -> None:
    """TensorFlow's own memory is left out, and so are counts, which can stay on disk."""
    _check_accelerator(run)
    needs = _memory_needs(run)
    needed = sum(needs.values())
    remedy = max(needs, key=needs.__getitem__)
    limit = machine_memory()
    whose = "this machine has"
    if run.memory and parse_size(run.memory) < limit:
        limit = parse_size(run.memory)
        whose = "--memory allows"
        remedy += ", or raise --memory"
    if needed > limit:
        raise HilbertError(
            f"Training {len(run.counts.words):,} words of {run.dim} dimensions needs about "
            f"{size_text(needed)}, but {whose} {size_text(limit)}. {remedy}."
        )


def _check_accelerator(run: Run) -> None:
    gpu = run.replicas.accelerator
    if gpu is None or gpu.memory is None:
        return
    needs = run.trainer.accelerator_needs(run)
    needed = sum(needs.values())
    if needed > gpu.memory:
        remedy = max(needs, key=needs.__getitem__)
        raise HilbertError(
            f"Training {len(run.counts.words):,} words of {run.dim} dimensions needs about "
            f"{size_text(needed)} on {gpu.name}, which has {size_text(gpu.memory)}. {remedy}, or "
            "train on the processor with CUDA_VISIBLE_DEVICES=-1."
        )


def _memory_needs(run: Run) -> MemoryNeeds:
    counts = run.counts
    rows = len(counts.contexts) + len(counts.words) + run.dim * len(counts.relations)
    needs: MemoryNeeds = {
        "Lower --dim, or count with a lower --vocab_size": TABLE_COPIES * FLOAT * run.dim * rows
    }
    if run.word_vector is not None:
        needs["Lower --subword_buckets"] = run.word_vector.bytes(run.dim)
    needs |= run.trainer.memory_needs(run)
    for stage in run.stages:
        needs |= stage.memory_needs(run)
    return needs
