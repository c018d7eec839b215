"""This process's place in a training cluster. Importing this does not import TensorFlow."""

import json
import os

from hilbert_tf.errors import HilbertError

_EXAMPLE = '{"cluster": {"worker": ["a:2222", "b:2222"]}, "task": {"type": "worker", "index": 0}}'


def cluster_size() -> int:
    return _place()[1]


def is_chief() -> bool:
    """The chief alone writes checkpoints and the model."""
    return _place()[0] == 0


def _place() -> tuple[int, int]:
    try:
        config = json.loads(os.environ.get("TF_CONFIG") or "{}")
        cluster = config.get("cluster", {})
        tasks = [
            (job, at) for job in ("chief", "worker") for at in range(len(cluster.get(job, ())))
        ]
        if len(tasks) < 2:
            return 0, 1
        return tasks.index((config["task"]["type"], int(config["task"]["index"]))), len(tasks)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise HilbertError(
            f"TF_CONFIG does not name a worker of its cluster. Unset it, or follow {_EXAMPLE}"
        ) from None
