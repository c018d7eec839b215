"""Files from the Hugging Face hub, and why one could not be had."""

from http import HTTPStatus
from pathlib import Path, PurePosixPath

from hilbert_tf.errors import HilbertError, MissingFileError


class HubModel:
    """Fetches files of one revision. One at a time, since only those requests have timeouts.

    Args:
        name: OWNER/NAME.
        role, flag: What messages call the model, and the flag that named it.
    """

    def __init__(self, name: str, role: str, flag: str) -> None:
        self._name = name
        self._role = role
        self._flag = flag
        self._revision: str | None = None

    def find(self, file: str) -> Path | None:
        """The file in the hub's cache, or None if the model is known to have no such file."""
        from huggingface_hub import errors, hf_hub_download

        try:
            path = Path(hf_hub_download(self._name, file, revision=self._revision))
        except errors.LocalEntryNotFoundError as error:
            if self._is_known_to_lack(file):
                return None
            raise self._failure(file, error.__cause__ or error) from None
        except errors.EntryNotFoundError:
            return None
        except Exception as error:  # each version of the hub's client has another HTTP library
            raise self._failure(file, error) from None
        snapshot = path.parents[len(PurePosixPath(file).parts) - 1]
        self._revision = snapshot.name
        return path

    def _is_known_to_lack(self, file: str) -> bool:
        """The cache also remembers what the hub lacked, so that a model opens offline."""
        from huggingface_hub import try_to_load_from_cache

        return try_to_load_from_cache(self._name, file, revision=self._revision) is not None

    def _failure(self, file: str, error: BaseException) -> HilbertError:
        from huggingface_hub import errors

        subject = f"The {self._role} {self._name}"
        if isinstance(error, errors.GatedRepoError):
            return HilbertError(
                f"{subject} is gated. Accept its terms on its page of the Hugging Face hub, and "
                "run: hf auth login"
            )
        status = error.response.status_code if isinstance(error, errors.HfHubHTTPError) else None
        is_unknown = isinstance(error, errors.RepositoryNotFoundError | errors.HFValidationError)
        if is_unknown or status == HTTPStatus.NOT_FOUND:
            return MissingFileError(
                f"{subject} is not a folder, and the Hugging Face hub gives no model of that name. "
                f"Check {self._flag}: a model's name is OWNER/NAME. For a private model, run: "
                "hf auth login"
            )

        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            cause = f"the Hugging Face hub refused access (HTTP {status}). Run `hf auth login`"
        elif status is not None:
            cause = f"the Hugging Face hub is busy or down (HTTP {status}). Try again later"
        else:
            detail = " ".join(str(error).split()).rstrip(".")
            cause = (
                f"the Hugging Face hub cannot be reached, or the download of {file} broke off "
                f"({type(error).__name__}: {detail:.200}). Check the network and try again"
            )
        return HilbertError(
            f"{subject} was not downloaded: {cause}, or run `hf download {self._name} "
            f"--local-dir={self._role}` elsewhere and name that folder in {self._flag}."
        )
