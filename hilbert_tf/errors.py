"""Errors that a user can put right. Each message gives the cause and the remedy."""


class HilbertError(ValueError):
    """A mistake in the input or the options. Commands print it without a traceback."""

    def __reduce__(self) -> tuple[type, tuple]:
        """Dask would rebuild it with `__new__`, which fails for one that is an OSError too."""
        return type(self), self.args


class MissingFileError(HilbertError, FileNotFoundError):
    """An input path names nothing."""


class OutputExistsError(HilbertError, FileExistsError):
    """An output path is taken."""


class WriteError(HilbertError, OSError):
    """The disk is full, or will take no more for some other reason. What was finished is kept."""


class UnknownNameError(HilbertError, KeyError):
    """A word or relation is not in the vocabulary."""

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would print the message's repr


class UnknownOptionError(HilbertError, TypeError):
    """A function has no keyword argument of that name."""


class DivergedError(HilbertError):
    """Training blew up."""


class LostWorkerError(HilbertError):
    """A process that shared the work has gone. What was finished is kept."""
