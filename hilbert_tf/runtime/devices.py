"""The kind of device that trains, and why."""

import os
import shutil
from dataclasses import dataclass

from hilbert_tf.log import logger


@dataclass(frozen=True)
class Accelerator:
    """A GPU, or each of several.

    Attributes:
        memory: The bytes that a backend may use on it. None if it shares the host's.
        has_xla: Whether XLA compiles for it.
    """

    name: str
    memory: int | None
    has_xla: bool

    def announce(self) -> None:
        note = "" if self.has_xla else ", without XLA, which cannot compile for it"
        logger.info("Training: on %s%s.", self.name, note)


@dataclass(frozen=True)
class Processor:
    """The host's own.

    Attributes:
        reason: Why no accelerator trains.
        remedy: The command that would put the machine's card to work, if it has an idle one.
    """

    reason: str
    remedy: str | None = None

    def announce(self) -> None:
        if self.remedy is None:
            logger.info("Training: on the processor, since %s.", self.reason)
        else:
            logger.warning(
                "Training: on the processor, since %s. Run: %s", self.reason, self.remedy
            )


def idle_card(remedy: str) -> Processor | None:
    """Why a backend that finds no GPU does not use this machine's NVIDIA card, if it has one."""
    if shutil.which("nvidia-smi") is None:  # it comes with the driver
        return None
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return Processor("CUDA_VISIBLE_DEVICES hides every GPU")
    return Processor("this machine has NVIDIA's driver, but CUDA does not start", remedy)
